"""What ``auto`` chooses from the data: the decoder, the selector, a head, a linker, tuning and augmenting."""

import logging
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import torch

from nerkit.data.document import Document, count_entities
from nerkit.data.entity_meta import concepts_of
from nerkit.data.io.problems import excerpt
from nerkit.decision.fitting import ENOUGH_TO_TUNE, count_to_tune_on
from nerkit.runs.split_documents import Splits
from nerkit.training.inputs.attributes import survey_attributes, tell_of_unlearned
from nerkit.training.inputs.repeats import without_scored_texts

logger = logging.getLogger(__name__)

# With a smaller share of discontinuous entities, a decoder that looks for them finds mostly wrong ones.
_DISCONTINUOUS_SHARE = 0.01
# With fewer training entities than this, a model soon memorizes them.
_FEW_ENTITIES = 2000
_SMALL_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_BASE_SIZE_ENCODERS = ("FacebookAI/roberta-base", "google-bert/bert-base-cased")


class Choice(NamedTuple):
    """The value for one dotted key of the config, and a sentence that says what it is and why."""

    key: str
    value: Any
    reason: str


def choose_from_data(
    config: dict[str, Any],
    splits: Splits,
    device: torch.device,
    leaves_open: Callable[[str], bool],
    inherited_stages: Sequence[str] = (),
) -> dict[str, Any]:
    """Make the choices that a config leaves open, and tell the user of each.

    Args:
        config: The checked config, before the choices.
        splits: Its data. The test split is not looked at.
        device: Where it will be trained.
        leaves_open: Says whether the config gives no value to a dotted key.
        inherited_stages: The names of the stages that the model has from a teacher, or from where it starts.

    Returns:
        The chosen values, by dotted key.
    """
    choices = [*_choices(config, splits, leaves_open), *_linker(splits, "link" in inherited_stages)]
    open_choices = [choice for choice in choices if leaves_open(choice.key)]
    for choice in open_choices:
        logger.info(choice.reason)
    encoders = {embedder.get("name") for embedder in config["model"]["embedders"]}
    if device.type == "cpu" and encoders & {*_BASE_SIZE_ENCODERS}:
        logger.info(
            "This is a CPU. The small encoder does an eighth of this one's arithmetic, at some cost in "
            "accuracy. To use it, add --var encoder=%s",
            _SMALL_ENCODER,
        )
    return {choice.key: choice.value for choice in open_choices}


def _choices(config: dict[str, Any], splits: Splits, leaves_open: Callable[[str], bool]) -> Iterator[Choice]:
    training = splits.likely("train")
    in_training = count_entities(training)
    discontinuous_share = _count_discontinuous(training) / max(1, in_training)
    needs_gaps = discontinuous_share >= _DISCONTINUOUS_SHARE

    # Both detectors reach every span and gaps can be any in number, so no width or depth is chosen.
    decoder = "gaps" if needs_gaps else "spans"
    if needs_gaps:
        reason = (
            f"Chose the decoder gaps, since {discontinuous_share:.1%} of the entities are discontinuous. "
            "It reaches any width and any number of fragments."
        )
    else:
        how_many = "hardly any" if discontinuous_share else "no"
        reason = f"Chose the decoder spans, since {how_many} entity is discontinuous. It reaches any width."
    detector = "biaffine"
    if any(embedder.get("layers") == 0 for embedder in config["model"]["embedders"]):
        detector = "likely_ends"
        reason += " Its detector is likely_ends, since scoring every span would slow so small a network."
    yield Choice("model.decoder", {"type": decoder, "detector": {"type": detector}}, reason)

    reason = (
        "Chose the selector seen_overlaps, so entities will overlap only as those in the training data do."
    )
    yield Choice("model.selector", {"type": "seen_overlaps"}, reason)

    if config["model"]["attributes"] is None and leaves_open("model.attributes"):
        yield from _attribute_head(splits)

    # A student of soft scores does not memorize them.
    if in_training < _FEW_ENTITIES and not any(source.soft for source in splits.sources):
        reason = (
            f"Chose to swap mentions between sentences, since training has only {in_training:,} entities."
        )
        yield Choice("trainer.augmenters", [{"type": "mention_replacement", "rate": 0.5}], reason)

    if config["trainer"]["tune"]:
        yield from _use_of_validation(config, splits, leaves_open, needs_gaps)


def _use_of_validation(
    config: dict[str, Any], splits: Splits, leaves_open: Callable[[str], bool], needs_gaps: bool
) -> Iterator[Choice]:
    trainer = config["trainer"]
    in_validation = count_to_tune_on(splits["validation"])
    # Whoever asks for early stopping, or for tuning in so many words, wants the best epoch.
    if in_validation < ENOUGH_TO_TUNE and leaves_open("trainer.patience") and leaves_open("trainer.tune"):
        reason = (
            f"Chose to keep the last epoch, since validation has {in_validation:,} entities, and choosing "
            f"one takes {ENOUGH_TO_TUNE}."
        )
        yield Choice("trainer.keep_epoch", "last", reason)

    calibrates = trainer["calibrate"]
    has_gold = config["data"]["validation"] is not None or not all(own.soft for own in splits.sources)
    if not has_gold and leaves_open("trainer.calibrate") and not trainer["discontinuous_threshold"]:
        calibrates = False
        reason = (
            "Chose to leave the scores as they are learned, since validation has only another model's "
            "answers. To calibrate them on annotated documents, run 'nerkit calibrate'."
        )
        yield Choice("trainer.calibrate", False, reason)

    selector = config["model"]["selector"]
    is_tuned = selector.get("threshold") is None and leaves_open("model.selector.threshold")
    if needs_gaps and calibrates and is_tuned:
        reason = (
            "Chose a second threshold for discontinuous entities. Validation has "
            f"{_count_discontinuous(splits['validation']):,}, and with few it stays near the common one."
        )
        yield Choice("trainer.discontinuous_threshold", True, reason)


def _attribute_head(splits: Splits) -> Iterator[Choice]:
    survey = survey_attributes(splits.sources)
    if survey.names:
        reason = (
            f"Chose to learn the attributes {', '.join(map(excerpt, survey.names))}, since the training "
            "entities have them. That does not change which entities are found."
        )
        yield Choice("model.attributes", {}, reason)
    else:
        # Where there is a head, this is said as it is built.
        tell_of_unlearned(survey)


def _linker(splits: Splits, inherits_one: bool) -> Iterator[Choice]:
    # What a teacher's linker has answered, the inherited copy of it knows already.
    used = without_scored_texts(splits, quietly=True)
    used.sources = [source for source in used.sources if not (inherits_one and source.soft)]
    linked = sum(bool(concepts_of(e)) for document in used.likely("train") for e in document.entities or ())
    if linked and inherits_one:
        reason = (
            f"Chose to learn the concepts of {linked:,} training entities, beside the inherited linker's."
        )
        yield Choice("stages", [{"type": "link", "existing": "compare"}], reason)
    elif linked:
        reason = (
            f"Chose to link entities to concepts, since {linked:,} training entities have ids. It will know "
            "only their concepts, since no terminology is given."
        )
        yield Choice("stages", [{"type": "link"}], reason)


def _count_discontinuous(documents: Sequence[Document]) -> int:
    return sum(entity.discontinuous for document in documents for entity in document.entities or ())
