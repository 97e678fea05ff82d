"""The end of a run: scoring the model as it was saved, and writing its card."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from nerkit.atomic import replacing, write_json
from nerkit.data.document import Document
from nerkit.data.readers.opening import read_documents
from nerkit.decision.fitting import ENOUGH_TO_TUNE, count_to_tune_on
from nerkit.metrics.analysis.resampling import f1_intervals
from nerkit.models.card import Scores, as_text, model_card
from nerkit.models.folder import ModelFolder
from nerkit.models.local_paths import HIDDEN
from nerkit.models.saving import saved_config
from nerkit.prediction.evaluating import evaluate_and_write
from nerkit.prediction.loading import load
from nerkit.prediction.predictor import Predictor
from nerkit.runs.fingerprints import training_fingerprints
from nerkit.runs.folder import RunFolder
from nerkit.runs.split_documents import Splits
from nerkit.training.experiment import Experiment

logger = logging.getLogger(__name__)


def finish(
    place: RunFolder, experiment: Experiment, splits: Splits, metrics: dict[str, Any], device: str
) -> None:
    """Add the kept model's scores to ``metrics``, write them, and delete the checkpoint."""
    predictor = load(place.model, device=device)
    metrics["threshold"] = predictor.threshold
    metrics["discontinuous_threshold"] = predictor.discontinuous_threshold
    for split in ("validation", "test"):
        if split in splits:
            fresh_metrics = [metric.build() for metric in experiment.metrics]
            metrics[split] = evaluate_and_write(predictor, splits[split], fresh_metrics, place, split)
    folder = ModelFolder(place.model)
    with replacing(folder.card) as draft:
        draft.write_text(_card(folder, experiment, predictor, metrics), "utf-8")
    folder.record_training_data(training_fingerprints(metrics["data"]))
    write_json(place.metrics, metrics)
    place.checkpoint.unlink(missing_ok=True)
    logger.info("Kept epoch %d in %s.", metrics["best_epoch"], place.model)
    for split in ("validation", "test"):
        if split in splits and (seen := metrics["data"][split]["trained_on"]):
            logger.warning(
                "%s of the %s %s documents are in the training data too, so their score says nothing "
                "about new text.",
                f"{seen:,}",
                f"{len(splits[split]):,}",
                split,
            )
    predicted = read_documents(str(place.predicted("validation")), "jsonl")
    is_a_fold = experiment.data.folds is not None
    _warn_if_too_small(splits["validation"], predicted, _use_of_validation(experiment), is_a_fold)


def _card(folder: ModelFolder, experiment: Experiment, predictor: Predictor, metrics: dict[str, Any]) -> str:
    # The saved config has no local paths.
    model = saved_config(folder.path)["model"]
    encoders = [embedder["name"] for embedder in model["embedders"] if embedder["type"] == "transformer"]
    is_tuned = experiment.trainer.config["tune"]
    notes = [stage.note for stage in predictor.stages if stage.note]
    if names := predictor.source.attribute_names:
        notes.insert(0, f"It has learned these attributes of entities: {as_text(', '.join(names))}.")
    return model_card(
        experiment.card.build(),
        description=" ".join([*_how_it_was_trained(experiment, model, metrics), *notes]),
        labels=predictor.labels,
        decision=predictor.decision,
        stages=folder.stage_names(),
        fitted_on=metrics["data"]["validation"]["documents"] if is_tuned else 0,
        threshold_was_given=model["selector"].get("threshold") is not None,
        scores=[
            Scores(split, metrics[split], _caveat(experiment, split, metrics))
            for split in ("validation", "test")
            if split in metrics
        ],
        plugins=folder.manifest["plugins"],
        base_models=[name for name in encoders if name != HIDDEN],
    )


def _how_it_was_trained(
    experiment: Experiment, model: dict[str, Any], metrics: dict[str, Any]
) -> Iterator[str]:
    trainer, train = experiment.trainer.config, metrics["data"]["train"]
    embedders = as_text(", ".join(embedder["type"] for embedder in model["embedders"]))
    yield f"A network with the decoder {as_text(model['decoder']['type'])} over these embedders: {embedders}."
    if trainer["start_from"]:
        yield "It is fine-tuned from an earlier nerkit model, whose data no count here includes."
    yield f"It was trained on {train['sentences']:,} sentences with {train['entities']:,} entities,"
    yield f"for {len(metrics['history'])} epoch(s), with seed {metrics['seed']}."
    if any(source.teacher for source in experiment.data.sources):
        yield "It is a student: some or all of those entities are another model's answers."
    if experiment.data.validation is None:
        yield "No validation data was given, so some of the training data was held out for that."
    if experiment.trainer.build().keeps_best:
        yield f"Epoch {metrics['best_epoch']} was kept, since it had the best F1 on validation."
    else:
        yield "The last epoch was kept."
    if trainer["patience"]:
        yield f"Training was to stop after {trainer['patience']} epoch(s) with no better F1 on validation."
    yield "Expect less on text unlike the training data. The folder may list words that recur in that data."


def _caveat(experiment: Experiment, split: str, metrics: dict[str, Any]) -> str:
    """Why the scores on a split do not measure accuracy on new text, if they do not."""
    counts = metrics["data"][split]
    if seen := counts["trained_on"]:
        return f"{seen:,} of the {counts['documents']:,} {split} documents were in the training data."
    is_held_out = getattr(experiment.data, split) is None
    # A fold is always taken from the first source.
    drawn_from = counts["held_out_of"]["sources"] if "held_out_of" in counts else [0]
    if is_held_out and not all(experiment.data.sources[number].is_gold for number in drawn_from):
        return f"The {split} entities are another model's answers, so those scores measure agreement with it."
    absences = [own["absent"] for own in metrics["not_annotated"] if own["source"] == split]
    if labels := sorted({label for absent in absences for label in absent}):
        return (
            f"Some or all of the {split} data was taken as not annotated for {as_text(', '.join(labels))}, "
            "so predictions of that were not scored there."
        )
    return ""


def _use_of_validation(experiment: Experiment) -> str:
    """What the run chose on its validation data, and so how far the score there can be trusted."""
    trainer = experiment.trainer.build()
    if trainer.keeps_best:
        return (
            "The epoch was chosen partly by luck, and the score flatters it. "
            "-o trainer.keep_epoch=last keeps the last epoch instead."
        )
    if trainer.patience is not None:
        return "With trainer.patience, it still decided when training stopped, partly by luck."
    if trainer.tune and trainer.calibrate:
        return "The calibration leans on what is usual, and 'nerkit calibrate' can fit it to more documents."
    return "Nothing was chosen on it, but its score is uncertain."


def _warn_if_too_small(
    gold: Sequence[Document], predicted: Iterable[Document], consequence: str, is_a_fold: bool
) -> None:
    entity_count = count_to_tune_on(gold)
    # Verdicts alone have no F1, and a warning of their own.
    if entity_count >= ENOUGH_TO_TUNE or all(document.has_only_verdicts for document in gold):
        return
    counts = []
    for truth, answer in zip(gold, predicted, strict=True):
        expected = set(filter(truth.covers, truth.entities or ()))
        found = set(filter(truth.covers, answer.entities or ()))
        counts.append([[len(expected), len(found), len(expected & found)]])
    by_document = np.array(counts, float)  # (documents, 1, 3)
    low, high = f1_intervals(by_document)[0]
    # Documents are what is resampled, so one alone has no interval.
    interval = f" The 95% interval of its F1 is {100 * low:.0f} to {100 * high:.0f}." if len(gold) > 1 else ""
    advice = (
        "The held-out fold had no part in any choice."
        if is_a_fold
        else "For a steadier figure, cross-validate with 'nerkit sweep --folds 5'."
    )
    logger.warning(
        "Validation is too small to tune on, with %s entities in %s document(s) where that takes %d.%s %s %s",
        f"{entity_count:,}",
        f"{len(gold):,}",
        ENOUGH_TO_TUNE,
        interval,
        consequence,
        advice,
    )
