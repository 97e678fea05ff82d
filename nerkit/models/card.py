"""The model card: a README that makes a model folder ready for the Hugging Face Hub."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import yaml

from nerkit.config import Configurable
from nerkit.errors import NerkitError
from nerkit.metrics.scoring import without_false_recall
from nerkit.models.folder import CARD

if TYPE_CHECKING:
    from nerkit.decision.decision import Decision
    from nerkit.decision.promise import Promise

_TASK = "token-classification"
_METRICS = ("precision", "recall", "f1")
_MARKUP = re.compile(r"[^\w .,/-]|_")
_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")
_DECISION_TITLE = "## Thresholds and calibration"
_PROMISE_TITLE = "## Promised precision"
_LOAD_HERE = 'nerkit.load(".")  # Run this in the model\'s folder, or give its name on the Hub.'


@dataclass(kw_only=True)
class CardSettings(Configurable):
    """What only you can tell the model's card. Whatever you leave out, the card leaves out.

    Args:
        name: The ``OWNER/NAME`` under which you will upload the model. The card's example loads that.
        license: The Hub's id of the model's licence, such as ``apache-2.0`` or ``other``.
        language: The ISO 639 code of the texts' language, such as ``en``, or a list of them.
        datasets: The Hub's ids of the data. The scores are filed under the first.
    """

    name: str | None = None
    license: str | None = None
    language: str | list[str] | None = None
    datasets: Sequence[str] = ()

    @classmethod
    def check_config(cls, config: dict[str, Any]) -> Iterator[str]:
        for name in filter(None, [config["name"], *config["datasets"]]):
            if not _HUB_NAME.fullmatch(name):
                yield f"'{name}' is not a name on the Hugging Face Hub, which is written OWNER/NAME."


class Scores(NamedTuple):
    """The exact-match scores on one split. A ``caveat`` says why they do not measure accuracy on new text."""

    split: str
    values: Mapping[str, Any]
    caveat: str = ""


def model_card(
    settings: CardSettings,
    *,
    description: str,
    labels: Sequence[str],
    decision: "Decision",
    fitted_on: int = 0,
    threshold_was_given: bool = False,
    scores: Sequence[Scores] = (),
    stages: Sequence[str] = (),
    plugins: Sequence[str] = (),
    base_models: Sequence[str] = (),
    made_from: str | None = None,
) -> str:
    """The card of a model of any kind. It is meant to be published, so no argument may hold a local path.

    Args:
        settings: The config's ``card`` section.
        description: What the source is and how it was made, in Markdown.
        labels: The model's labels.
        decision: The model's thresholds and calibration.
        fitted_on: The number of validation documents that the decision has just been fitted to, if any.
        threshold_was_given: Whether the config fixed the threshold, so that fitting did not choose it.
        scores: Those of the finished model.
        stages: The registered names of its stages.
        plugins: The modules that must be imported before it is loaded.
        base_models: The Hub's names of the models whose weights it began with.
        made_from: The card of the model whose source and decision this one keeps. It is quoted.
    """
    metadata = {
        "library_name": "nerkit",
        "pipeline_tag": _TASK,
        "tags": ["named-entity-recognition"],
        "license": settings.license,
        "language": settings.language,
        "datasets": list(settings.datasets),
        "base_model": list(base_models),
        "model-index": _model_index(settings, [own for own in scores if not own.caveat]),
    }
    metadata = _metadata_to_keep(made_from or "") | {key: value for key, value in metadata.items() if value}
    header = yaml.safe_dump(metadata, sort_keys=False)
    paragraphs = [f"---\n{header}---", "# A nerkit model for named entities", description]
    for title, names in (("Labels", labels), ("Stages, in order", stages)):
        if names:
            paragraphs.append(f"{title}: {', '.join(map(as_text, names))}")
    paragraphs += ["## Use", *_use(settings.name, plugins), _DECISION_TITLE]
    paragraphs.append(" ".join(_decision(decision, fitted_on, threshold_was_given, made_from is not None)))
    if decision.promise:
        paragraphs.append(_promise_section(decision.promise))
    if scores:
        paragraphs += ["## Exact-match scores", _table(scores), *(own.caveat for own in scores)]
    paragraphs.append("The licences of the data and of any model that this one was made from apply.")
    if made_from:
        # Its scores in the metadata, and its example, are those of another model.
        prose = re.sub(r"(?ms)\A---\n.*?^---\n|^## Use\n.*?^```\n", "", made_from)
        # A promise, and a decision that has been fitted again, are true only as this card gives them.
        outdated = f"{_PROMISE_TITLE}|{_DECISION_TITLE}" if fitted_on else _PROMISE_TITLE
        prose = re.sub(rf"(?m)^(> )*({outdated})\n.*\n.+\n.*\n", "", prose).strip()
        paragraphs += ["## The model that it was made from", re.sub(r"(?m)^", "> ", prose)]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def exported_card(original: str, precision: str, decision: "Decision", is_standalone: bool) -> str:
    """The original's card, which its owner may have edited, without what is not true of an export."""
    card = re.sub(r"(?m)^model-index:\n([ -] .*\n)*", "", original)
    card = re.sub(r'(?m)(?<=^predictor = )nerkit\.load\(".*', _LOAD_HERE, card)
    if promise := decision.promise:
        card = re.sub(rf"(?m)^{_PROMISE_TITLE}\n\n.+", lambda _: _promise_section(promise), card)
    form = "It is standalone, so it runs without torch." if is_standalone else "It is not standalone."
    return (
        f"{card}\n## This export\n\nThis is an export for ONNX Runtime, in {precision}. nerkit's `onnx` "
        f"extra installs that. {form} The thresholds and any scores above are the original's.\n"
    )


def without_stages(card: str) -> str:
    return re.sub(r"(?m)^Stages, in order: .*\n\n", "", card)


def as_text(text: str) -> str:
    """Markdown that shows a user's text as it is."""
    return _MARKUP.sub(lambda match: f"&#{ord(match[0])};", text)


def licence_and_language(card: str) -> CardSettings:
    """What a card that nerkit did not write says of those. All else in it may hold local paths."""
    metadata = _metadata_to_keep(card)
    return CardSettings(license=metadata.get("license"), language=metadata.get("language"))


def _metadata_to_keep(card: str) -> dict[str, Any]:
    """What stays true of a copy of the card's model, such as its licence."""
    try:
        metadata = dict(yaml.safe_load(card.split("---\n")[1])) if card.startswith("---\n") else {}
    except (yaml.YAMLError, TypeError, ValueError) as error:
        raise NerkitError(f"The metadata of the model's {CARD} is not valid YAML. Mend it.") from error
    return {key: value for key, value in metadata.items() if key != "model-index"}


def _model_index(settings: CardSettings, scores: Sequence[Scores]) -> list[dict[str, Any]]:
    # The Hub requires a dataset's type and name, even for data that it does not have.
    dataset = settings.datasets[0] if settings.datasets else "unknown"
    results = [
        {
            "task": {"type": _TASK, "name": "Named entity recognition"},
            "dataset": {"type": dataset, "name": dataset, "split": split},
            "metrics": [{"type": metric, "value": round(rate, 4)} for metric, rate in _rates(values).items()],
        }
        for split, values, _ in scores
    ]
    return [{"name": settings.name or "nerkit model", "results": results}] if results else []


def _use(name: str | None, plugins: Sequence[str]) -> Iterator[str]:
    modules = [plugin for plugin in plugins if plugin != "__main__"]
    if modules:
        yield f"Install these plugins first, since the folder has no code: {as_text(', '.join(modules))}."
    if "__main__" in plugins:
        yield "First define the components that were defined in the script or notebook that made this model."
    # A plugin that was given as a file may have a name that the import statement does not take.
    imports = [
        f"import {module}" if all(map(str.isidentifier, module.split("."))) else f"__import__({module!r})"
        for module in ["nerkit", *modules]
    ]
    load = f'nerkit.load("{name}")' if name else _LOAD_HERE
    example = [
        f"predictor = {load}",
        'for entity in predictor("Your text here.").entities:',
        "    print(entity.label, entity.fragments, entity.text, entity.score)",
    ]
    yield "\n".join(["```python", *imports, "", *example, "```"])


def _decision(decision: "Decision", fitted_on: int, was_given: bool, is_kept: bool) -> Iterator[str]:
    common, own = decision.thresholds
    second = f" ({own} for discontinuous entities)" if own != common else ""
    yield f"An entity is kept if its score reaches {common}{second}."
    data = f"{fitted_on:,} validation document(s)"
    if fitted_on and not was_given:
        yield f"That was fitted to {data}, so the scores on validation may lean high."
    elif is_kept and not was_given:
        yield "That comes from the model that this one was made from."
    else:
        yield "That was not tuned."
    # A slope of 1 and an intercept of 0 leave the scores as they are.
    lines = asdict(decision.calibration)
    if kinds := " and ".join(kind for kind, line in lines.items() if line != (1, 0)):
        where = data if fitted_on else "the earlier model's validation data"
        yield f"The scores of {kinds} entities were calibrated by Platt scaling on {where}."
    else:
        yield (
            "**Its scores are not probabilities**, since no calibration was fitted to them. "
            "`nerkit calibrate` fits one to annotated documents."
        )


def _promise_section(promise: "Promise") -> str:
    if not promise.thresholds:
        return f"{_PROMISE_TITLE}\n\nNothing is promised, so the status of every entity is review."
    thresholds = ", ".join(f"{as_text(label)} from {score}" for label, score in promise.thresholds.items())
    rank = "its score, times that of its concept," if promise.criterion.concept else "its score"
    criterion = as_text(str(promise.criterion))
    return (
        f"{_PROMISE_TITLE}\n\nAn entity's status is accept if {rank} is high enough for its label: "
        f"{thresholds}. All others are to review. With 95% confidence for each label, at least "
        f"{100 * promise.precision:g}% of the accepted entities are right in {criterion}, "
        "on text like that which the model was calibrated on."
    )


def _rates(values: Mapping[str, Any]) -> dict[str, float]:
    """Those of precision, recall and F1 that the data can measure."""
    measured = without_false_recall(dict(values))
    return {metric: float(measured[metric]) for metric in _METRICS if measured[metric] is not None}


def _table(scores: Sequence[Scores]) -> str:
    rows = ["| split | entities | precision | recall | F1 |", "|---|---|---|---|---|"]
    for split, values, _ in scores:
        rates = _rates(values)
        percentages = " | ".join(f"{100 * rates[name]:.1f}" if name in rates else "n/a" for name in _METRICS)
        rows.append(f"| {split} | {values['gold']:,} | {percentages} |")
    return "\n".join(rows)
