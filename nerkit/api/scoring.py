"""Scoring predictions, and models."""

import logging
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nerkit.advice import for_python, in_shell
from nerkit.api.data import Data, documents_of, path_of, predictions_of, reading_from
from nerkit.data.readers.predictions import read_sides
from nerkit.errors import NerkitError
from nerkit.metrics.linking import seen_in
from nerkit.metrics.pairing import pair_documents
from nerkit.metrics.scoring import (
    NO_RECALL,
    REVIEWED_DOCUMENTS,
    score_documents,
    standard_metrics,
    with_concepts_and_attributes,
    without_false_recall,
)
from nerkit.reporting.progress import counted

if TYPE_CHECKING:
    from nerkit.prediction.predictor import Predictor

logger = logging.getLogger(__name__)


@for_python
def score(
    gold: Data,
    predicted: Data | None = None,
    *,
    metrics: Sequence[str] = (),
    train: Data | None = None,
    predicted_format: str | None = None,
    predicted_options: Mapping[str, Any] | None = None,
    **reading: Any,
) -> dict[str, Any]:
    """Score predictions against gold data, and return what ``nerkit score --json`` prints.

    Args:
        gold: The annotated data: a path, documents or a table.
        predicted: Predictions on the same texts, given likewise. Without them, ``gold`` is the path
            of a file in conlleval's columns, with a gold and a predicted tag on each line.
        metrics: The names of metrics to add to the standard ones.
        train: The training data, read as the gold is, for the linking accuracy on mentions that it lacks.
        predicted_format: The reader of the predictions. By default it is detected.
        predicted_options: Arguments of that reader. By default the gold's, where the format is the same.
        **reading: How to read the gold data: the keywords of `nerkit.read`, such as ``format``.
            ``labels`` and ``rename`` apply to the predictions too.
    """
    how = reading_from(**reading)
    has_seen = None if train is None else seen_in(documents_of(train, how))
    chosen_metrics = with_concepts_and_attributes(standard_metrics(metrics), has_seen)
    gold_path = path_of(gold)
    if predicted is None:
        if gold_path is None or predicted_format or predicted_options:
            raise NerkitError("There is nothing to score. Give the predictions after the gold data.")
        return in_shell(score)(*read_sides(gold_path, how), metrics=metrics)
    predictions = predictions_of(predicted, gold, how, predicted_format, predicted_options)
    predicted_name = path_of(predicted) or "the prediction"
    pairs = pair_documents(documents_of(gold, how), predictions, gold_path or "the gold data", predicted_name)
    return _for_the_user(score_documents(counted(pairs, "Scoring"), chosen_metrics))


@for_python
def evaluate(
    model: "str | os.PathLike[str] | Predictor",
    data: Data | None = None,
    *,
    split: str | None = None,
    metrics: Sequence[str] = (),
    train: Data | None = None,
    threshold: float | None = None,
    device: str | None = None,
    precision: str | None = None,
    selector: str | Mapping[str, Any] | None = None,
    given_entities: bool = False,
    **reading: Any,
) -> dict[str, Any]:
    """Score a model on annotated data, and return what ``nerkit evaluate --json`` prints.

    Args:
        model: What `nerkit.load` takes, or what it returns.
        data: The annotated data: a path, documents or a table.
        split: In place of ``data``: train, validation or test of the run's own data.
        metrics: The names of metrics to add to the usual ones.
        train: The training data, read as ``data`` is, for the linking accuracy on mentions that it lacks.
            By default the model's linker says which those are.
        threshold: The lowest score to keep. By default, the model's own.
        device: Where to load the model.
        precision: The encoder's precision: fp32, bf16 or fp16.
        selector: The name or the config of a selector to use in place of the model's own.
        given_entities: Score only what the model says of the gold entities, with their ``meta`` hidden.
        **reading: How to read the data: the keywords of `nerkit.read`, such as ``format``.
            ``labels`` and ``rename`` apply to the model's entities too.
    """
    from nerkit.prediction.predictor import NOTHING_TO_DECIDE
    from nerkit.sources.locating import find_model

    how = reading_from(**reading)
    if (data is None) == (split is None):
        raise NerkitError("Give either a file of annotated data, or --split with train, validation or test.")
    if split and (how.format or how.options or how.skip_broken):
        raise NerkitError(
            "--split reads the data as the run did. Leave out --format, --option and --skip-broken."
        )
    if given_entities and (threshold is not None or selector):
        raise NerkitError(NOTHING_TO_DECIDE)
    located = find_model(os.fspath(model)) if isinstance(model, str | os.PathLike) else model
    if not isinstance(located, Path) and (split or device or precision or selector):
        raise NerkitError("split, device, precision and selector need the model's path, not a loaded model.")

    from nerkit import load
    from nerkit.api.own_splits import own_split
    from nerkit.prediction import evaluating

    if data is None:
        assert split is not None and isinstance(located, Path)
        data, chosen_metrics = own_split(located, split, metrics)
    else:
        chosen_metrics = standard_metrics(["proposals", *metrics])
    gold = list(documents_of(data, how))
    has_seen = None if train is None else seen_in(documents_of(train, how))
    if isinstance(located, Path):
        located = load(located, device=device, threshold=threshold, precision=precision, selector=selector)
    if given_entities:
        return evaluating.evaluate_given(located, gold, metrics, has_seen)
    return _for_the_user(evaluating.evaluate(located, gold, chosen_metrics, how.labels, threshold, has_seen))


def _for_the_user(scores: dict[str, Any]) -> dict[str, Any]:
    if REVIEWED_DOCUMENTS in scores:
        logger.warning(NO_RECALL)
    return without_false_recall(scores)
