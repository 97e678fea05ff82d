"""What the commands do, as functions. Only `evaluate` imports torch, when it loads a model that needs it."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, cast, overload

from nerkit.advice import advising, in_python, predicted_in_python
from nerkit.data.document import Document
from nerkit.data.io.tables.frames import is_series, is_table, name_of
from nerkit.data.readers.base import Purpose
from nerkit.data.readers.opening import LabelChoice, Reading
from nerkit.data.readers.predictions import read_predictions, read_sides
from nerkit.data.readers.tables.memory import MemoryReader, documents_if_table
from nerkit.data.records import only_documents
from nerkit.data.writers.opening import write_documents
from nerkit.errors import NerkitError
from nerkit.metrics.pairing import pair_documents
from nerkit.metrics.scoring import score_documents, standard_metrics
from nerkit.reporting.progress import tracked

if TYPE_CHECKING:
    from nerkit.inference.predictor import Predictor

Table = Iterable[Any]
"""A table in memory: a ``datasets.Dataset``, a data frame, a dict of columns or a list of rows as dicts."""

Data = str | os.PathLike[str] | Iterable[Document] | Table
"""A file, folder or glob, or documents or a table that are already in memory."""


@overload
def read(
    source: Data,
    format: str | None = None,
    *,
    stream: Literal[False] = False,
    **options: Any,
) -> list[Document]: ...


@overload
def read(
    source: Data, format: str | None = None, *, stream: Literal[True], **options: Any
) -> Iterator[Document]: ...


def read(
    source: Data,
    format: str | None = None,
    *,
    labels: Collection[str] | None = None,
    rename: Mapping[str, str] | None = None,
    skip_broken: bool = False,
    stream: bool = False,
    **options: Any,
) -> list[Document] | Iterator[Document]:
    """Read documents, as ``nerkit data convert`` does.

    Args:
        source: A file, a folder, a glob, a dataset or a data frame. For a corpus, the name of a split.
        format: The reader's name. By default each file's format is detected.
        labels: Keep only these labels.
        rename: From a label in the data to the one to use.
        skip_broken: Skip and log broken records, instead of raising an error at the first.
        stream: Return an iterator that reads as it goes, instead of a list.
        **options: Arguments of the reader, such as ``text_column``.
    """
    reading = _reading(format, options, labels, rename, skip_broken)
    documents = _documents(source, reading, purpose=None)
    return documents if stream else list(documents)


def write(
    documents: Iterable[Document] | Table,
    output: str | os.PathLike[str],
    format: str | None = None,
    *,
    drop: bool = False,
    rows: Literal["entities", "documents"] | None = None,
    force: bool = False,
) -> int:
    """Write documents, whole or not at all, and return how many there were.

    Args:
        documents: Any iterable of them, a dataset or a data frame. They are written as they come.
        output: The file, or for brat a new folder.
        format: The writer's name. By default the one that the suffix stands for, or with none ``jsonl``.
        drop: Leave out the entities that the format cannot hold, instead of raising an error.
        rows: What a table has a row for. By default each document, but for a model's answers in CSV, TSV
            or Excel each entity.
        force: Replace the output, even if it has content.
    """
    documents = only_documents(documents_if_table(documents))
    with advising(in_python):
        return write_documents(
            documents, Path(output).expanduser(), format, drop=drop, rows=rows, force=force
        )


def score(
    gold: Data,
    predicted: Data | None = None,
    *,
    metrics: Sequence[str] = (),
    format: str | None = None,
    predicted_format: str | None = None,
    predicted_options: Mapping[str, Any] | None = None,
    labels: Collection[str] | None = None,
    rename: Mapping[str, str] | None = None,
    skip_broken: bool = False,
    **options: Any,
) -> dict[str, Any]:
    """Score predictions against gold data, and return what ``nerkit score --json`` prints.

    Args:
        gold: The annotated data: a path, documents or a table.
        predicted: Predictions on the same texts, given likewise. Without them, ``gold`` is the path
            of a file in conlleval's columns, with a gold and a predicted tag on each line.
        metrics: The names of metrics to add to the standard ones.
        format: The reader of the gold data. By default it is detected.
        predicted_format: The reader of the predictions. By default it is detected.
        predicted_options: Arguments of that reader. By default the gold's, where the format is the same.
        labels: Score only these labels.
        rename: From a label in either to the one to use.
        skip_broken: Skip and log broken records, instead of raising an error at the first.
        **options: Arguments of the reader of the gold data.
    """
    reading = _reading(format, options, labels, rename, skip_broken)
    return score_as_read(gold, predicted, reading, metrics, predicted_format, predicted_options)


def score_as_read(
    gold: Data,
    predicted: Data | None,
    reading: Reading,
    metrics: Sequence[str] = (),
    predicted_format: str | None = None,
    predicted_options: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """`score`, with the way of reading the gold data in one argument."""
    chosen_metrics = standard_metrics(metrics)
    gold_path = os.fspath(gold) if isinstance(gold, str | os.PathLike) else None
    if predicted is None:
        if gold_path is None or predicted_format or predicted_options:
            raise NerkitError("There is nothing to score. Give the predictions after the gold data.")
        return score_as_read(*read_sides(gold_path, reading), Reading(), metrics)
    if isinstance(predicted, str | os.PathLike):
        predicted_name = os.fspath(predicted)
        predictions = read_predictions(
            predicted_name, gold_path, reading, predicted_format, predicted_options
        )
    else:
        predicted_name = "the prediction"
        options = predicted_options or {}
        labels = reading.labels.for_predictions()
        in_memory = Reading(predicted_format, options, labels, spelling=predicted_in_python(options))
        predictions = _documents(predicted, in_memory, "predictions")
    pairs = pair_documents(
        _documents(gold, reading), predictions, gold_path or "the gold data", predicted_name
    )
    return score_documents(tracked(pairs, "Scoring"), chosen_metrics)


def evaluate(
    model: "str | os.PathLike[str] | Predictor",
    data: Data | None = None,
    *,
    split: str | None = None,
    metrics: Sequence[str] = (),
    threshold: float | None = None,
    device: str | None = None,
    precision: str | None = None,
    selector: str | Mapping[str, Any] | None = None,
    format: str | None = None,
    labels: Collection[str] | None = None,
    rename: Mapping[str, str] | None = None,
    skip_broken: bool = False,
    **options: Any,
) -> dict[str, Any]:
    """Score a model on annotated data, and return what ``nerkit evaluate --json`` prints.

    Args:
        model: What `nerkit.load` takes, or what it returns.
        data: The annotated data: a path, documents or a table.
        split: In place of ``data``: train, validation or test of the run's own data.
        metrics: The names of metrics to add to the usual ones.
        threshold: The lowest score to keep. By default, the model's own.
        device: Where to load the model.
        precision: The encoder's precision: fp32, bf16 or fp16.
        selector: The name or the config of a selector to use in place of the model's own.
        format: The reader of the data. By default it is detected.
        labels: Score only these labels.
        rename: From a label of the data or the model to the one to use.
        skip_broken: Skip and log broken records, instead of raising an error at the first.
        **options: Arguments of the reader.
    """
    reading = _reading(format, options, labels, rename, skip_broken)
    return evaluate_as_read(
        model,
        data,
        reading,
        split,
        metrics,
        threshold=threshold,
        device=device,
        precision=precision,
        selector=selector,
    )


def evaluate_as_read(
    model: "str | os.PathLike[str] | Predictor",
    data: Data | None,
    reading: Reading,
    split: str | None = None,
    metrics: Sequence[str] = (),
    *,
    threshold: float | None = None,
    device: str | None = None,
    precision: str | None = None,
    selector: str | Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """`evaluate`, with the way of reading the data in one argument."""
    from nerkit.models.locating import find_model

    if (data is None) == (split is None):
        raise NerkitError("Give either a file of annotated data, or --split with train, validation or test.")
    if split and (reading.format or reading.options or reading.skip_broken):
        raise NerkitError(
            "--split reads the data as the run did. Leave out --format, --option and --skip-broken."
        )
    located = find_model(os.fspath(model)) if isinstance(model, str | os.PathLike) else model
    if not isinstance(located, Path) and (split or device or precision or selector):
        raise NerkitError("split, device, precision and selector need the model's path, not a loaded model.")

    from nerkit import load
    from nerkit.inference import evaluating

    if data is None:
        assert split is not None and isinstance(located, Path)
        data, chosen_metrics = evaluating.own_split(located, split, metrics)
    else:
        chosen_metrics = standard_metrics(["proposals", *metrics])
    gold = list(_documents(data, reading))
    if isinstance(located, Path):
        predictor = load(located, device=device, threshold=threshold, precision=precision, selector=selector)
        return evaluating.evaluate(predictor, gold, chosen_metrics, reading.labels)
    return evaluating.evaluate(located, gold, chosen_metrics, reading.labels, threshold)


def _reading(
    format: str | None,
    options: Mapping[str, Any],
    labels: Collection[str] | None,
    rename: Mapping[str, str] | None,
    skip_broken: bool,
) -> Reading:
    kept = [labels] if isinstance(labels, str) else labels
    return Reading(format, options, LabelChoice(kept, rename or {}), skip_broken, spelling=in_python)


def _documents(data: Data, reading: Reading, purpose: Purpose | None = "gold") -> Iterator[Document]:
    if isinstance(data, str | os.PathLike):
        return replace(reading, purpose=purpose).read(os.fspath(data))
    if is_series(data) and not any(isinstance(item, Document) for item in data):
        data = {"text": list(documents_if_table(data))}
    if is_table(data):
        reader = MemoryReader(data, reading.format, reading.options).used_for(purpose)
        return reading.read_with(reader, name_of(data))
    if reading.format or reading.options:
        given = ", ".join(reading.options) or "the format"
        raise NerkitError(f"Documents were given, so no file is read. Leave out {given}.")
    return map(reading.labels.apply, only_documents(cast(Iterable[Document], data)))
