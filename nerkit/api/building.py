"""Making models that need no training."""

import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, cast, get_args

from nerkit.advice import for_python
from nerkit.api.data import Data, documents_of, reading_from
from nerkit.building.blueprint import Blueprint, check_blueprint
from nerkit.building.calibrating import refit
from nerkit.building.held_out import annotated, unseen_documents
from nerkit.building.making import make_model
from nerkit.config import building
from nerkit.config.loading import load_config, name_in_errors
from nerkit.data.document import Document
from nerkit.data.readers.opening import files_on_disk
from nerkit.data.readers.terminologies.opening import read_terminology
from nerkit.data.readers.terms import terms_of_concepts, terms_of_entities
from nerkit.errors import NerkitError, suggest
from nerkit.metrics.criterion import Match
from nerkit.outputs import check_output
from nerkit.prediction.predictor import Predictor
from nerkit.printable import printable
from nerkit.runs.fingerprints import fingerprint
from nerkit.runs.given import GivenDocuments
from nerkit.scratch import scratch_folder
from nerkit.sources.base import Runtime, Source
from nerkit.sources.terms.source import TermSource
from nerkit.stages.saving import open_stages
from nerkit.text.folding import Case, is_acronym

logger = logging.getLogger(__name__)


@for_python
def build(
    config: str | Path | Mapping[str, Any],
    output: str | os.PathLike[str],
    *,
    variables: Mapping[str, Any] | None = None,
    overrides: Mapping[str, Any] | None = None,
    device: str | None = None,
    force: bool = False,
) -> dict[str, Any]:
    """Make a model from a source and stages, and return what ``nerkit build --json`` prints.

    Wherever the config takes the path of data, it also takes documents, as in `nerkit.train`.

    Args:
        config: A config's path, the name of a shipped one, or a dict.
        output: A new folder for the model.
        variables: The arguments of a Jsonnet config.
        overrides: Values to replace, by dotted key.
        device: Where to run the source, if it has to be fitted.
        force: Replace the output, even if it has content.

    Returns:
        The model's ``labels``, ``stages`` and thresholds. If its decision was fitted, also the exact-match
        scores under ``validation``, and those of an ensemble's members under ``member_validation``.
    """
    with scratch_folder() as scratch:
        given = GivenDocuments(scratch)
        loaded = load_config(*given.take_from([config, variables or {}, overrides or {}]))
        checked = check_blueprint(loaded, name_in_errors(config))
        blueprint = building.build(Blueprint, checked)
        data = blueprint.data.build()
        folder = _output(output, force, [config, data.train, data.validation], checked)
        training, held_out = data.read(data.train, given), data.read(data.validation, given)
    source = _open(blueprint, device, folder, force, examples=training)
    return make_model(blueprint, source, folder, train=training, validation=held_out, force=force)


@for_python
def ensemble(
    models: Sequence[str | os.PathLike[str]],
    output: str | os.PathLike[str],
    *,
    validation: Data | None = None,
    selector: str | Mapping[str, Any] | None = None,
    device: str | None = None,
    force: bool = False,
    **reading: Any,
) -> dict[str, Any]:
    """Make one model that averages the scores of several, and return `build`'s report with ``members``.

    Args:
        models: Two or more run folders, model folders or names on the Hugging Face Hub.
        output: A new folder for the ensemble.
        validation: Annotated data to fit it to. By default, the validation data that the runs share.
        selector: The name or the config of its selector. By default, the one that all members have.
        device: Where to run the members.
        force: Replace the output, even if it has content.
        **reading: How to read the validation data: the keywords of `nerkit.read`, such as ``format``.
    """
    how = reading_from(**reading)
    if validation is None and (how.format or how.options or not how.labels.changes_nothing):
        raise NerkitError(
            "--format, --option, --label and --rename say how to read --validation. "
            "Give that, or leave them out."
        )
    members = [os.fspath(model) for model in ([models] if isinstance(models, str | os.PathLike) else models)]
    config = {"source": {"type": "ensemble", "members": members}, "selector": selector}
    blueprint = building.build(Blueprint, config)
    folder = _output(output, force, [validation], config)
    documents = None if validation is None else list(documents_of(validation, how))
    source = _open(blueprint, device, folder, force)
    return {
        "members": len(members),
        **make_model(blueprint, source, folder, validation=documents, force=force),
    }


@for_python
def calibrate(
    model: str | os.PathLike[str],
    data: Data,
    output: str | os.PathLike[str],
    *,
    min_precision: float | None = None,
    match: str = "exact",
    device: str | None = None,
    force: bool = False,
    **reading: Any,
) -> dict[str, Any]:
    """Copy a model with its scores and thresholds fitted to new gold, and return what ``--json`` prints.

    Args:
        model: A run folder, a model folder or a name on the Hugging Face Hub.
        data: Annotated documents that the model did not learn: a path, documents or a table.
        output: A new folder for the model.
        min_precision: Give each entity a ``status``, so that those to ``accept`` have this precision.
        match: What is right: the ``exact`` span, an ``overlap``, or with ``full`` concept and attributes too.
        device: Where to run the model.
        force: Replace the output, even if it has content.
        **reading: How to read the data: the keywords of `nerkit.read`, such as ``format``.

    Returns:
        `build`'s report, with the ``calibration_error`` on the data and, for a promise, its ``acceptance``.
    """
    if match not in get_args(Match):
        raise NerkitError(f"--match cannot be '{match}'. {suggest(match, get_args(Match))}")
    if min_precision is not None and not 0 < min_precision < 1:
        raise NerkitError(
            f"--min-precision is {min_precision:g}. Give a number above 0 and under 1, such as 0.9 for 90%."
        )
    if match == "full" and min_precision is None:
        raise NerkitError("--match full says what a promise covers. Add --min-precision, or leave it out.")
    config = {"source": {"type": "model", "path": os.fspath(model)}}
    blueprint = building.build(Blueprint, config)
    folder = _output(output, force, [data], config)
    gold = annotated(list(documents_of(data, reading_from(**reading))), "given")
    source = _open(blueprint, device, folder, force)
    [original] = source.parts
    assert source.own_decision is not None
    predictor = Predictor(source, source.own_decision, open_stages(original))
    fitted = refit(predictor, unseen_documents(original.path, gold), cast(Match, match), min_precision)
    return make_model(blueprint, source, folder, fitted=fitted, force=force)


@for_python
def terms(
    terminology: Data,
    output: str | os.PathLike[str],
    *,
    case: str = "acronyms",
    ignore_accents: bool = False,
    keep_hyphens: bool = False,
    keep_spaces: bool = False,
    inside_words: bool = False,
    all_matches: bool = False,
    from_entities: bool = False,
    force: bool = False,
    **reading: Any,
) -> dict[str, Any]:
    """Make a model that finds the terms of a list, and return `build`'s report with the count of ``terms``.

    The arguments from ``case`` to ``all_matches`` are the keys of the source ``terms``.

    Args:
        terminology: The path of a terminology. For terms in memory, give `build` a source that lists them.
        output: A new folder for the model.
        from_entities: ``terminology`` is annotated data, or its path, and its entities are the terms.
        force: Replace the output, even if it has content.
        **reading: How to read it: the keywords of `nerkit.read`. ``labels`` names the label of a plain list.
    """
    if case not in get_args(Case):
        raise NerkitError(f"--case cannot be '{case}'. {suggest(case, get_args(Case))}")
    folder = _output(output, force, [terminology], {})
    how = reading_from(**reading)
    learned = []
    if from_entities:
        documents = list(documents_of(terminology, how, purpose=None))
        found = terms_of_entities(documents)
        learned = [fingerprint(document for document in documents if document.entities is not None)]
    elif isinstance(terminology, str | os.PathLike):
        found = terms_of_concepts(read_terminology(os.fspath(terminology), how))
    else:
        raise NerkitError(
            "Give the path of a terminology. For terms in memory, call nerkit.build with "
            "{'source': {'type': 'terms', 'terms': [('aspirin', 'Drug'), ...]}}."
        )
    distinct = list(dict.fromkeys(found))
    if not distinct:
        name = terminology if isinstance(terminology, str | os.PathLike) else "The data"
        raise NerkitError(f"{name} has no terms{' with those labels' if how.labels.keep else ''}.")
    # Made directly, so that a million terms need not be checked as a config.
    source = TermSource(
        distinct, cast(Case, case), ignore_accents, keep_hyphens, keep_spaces, inside_words, all_matches
    )
    source.training_data = learned
    blueprint = building.build(Blueprint, {"source": {"type": "terms", "terms": []}})
    report = make_model(blueprint, source, folder, force=force)
    if case == "acronyms" and (acronyms := [term.text for term in distinct if is_acronym(term.text)]):
        logger.warning(
            "%s acronym(s), such as %s, match only in capitals. To ignore their case, add --case fold.",
            f"{len(acronyms):,}",
            printable(acronyms[0]),
        )
    return {"terms": len(distinct), **report}


def _output(output: str | os.PathLike[str], force: bool, data: Sequence[Any], config: dict[str, Any]) -> Path:
    """The output's path, if it may be written: not even ``force`` replaces what the model is made from."""
    folder = Path(output).expanduser()
    paths = [os.fspath(item) for item in data if isinstance(item, str | os.PathLike)]
    named = [text for text in map(os.path.expanduser, _texts_in(config)) if text and os.path.exists(text)]  # noqa: PTH110 (Path.exists raises for a long text)
    check_output(folder, force, folder=True, inputs=[*files_on_disk(paths), *map(Path, named)])
    return folder


def _texts_in(config: Any) -> Iterator[str]:
    """The values of a config that may be paths."""
    if isinstance(config, str):
        yield config
    elif isinstance(config, dict):
        for key in config.keys() - {"type", "labels"}:
            yield from _texts_in(config[key])
    elif isinstance(config, list):
        for item in config:
            # A list within a list is a row of data, such as a term and its label.
            yield from _texts_in([] if isinstance(item, list) else item)


def _open(
    blueprint: Blueprint,
    device: str | None,
    output: Path,
    force: bool,
    examples: Sequence[Document] | None = None,
) -> Source:
    source = blueprint.source.build(device=device, runtime=Runtime(device), examples=examples)
    # A config names a run, and the output may be the model inside it.
    check_output(output, force, folder=True, inputs=[part.path for part in source.parts])
    return source
