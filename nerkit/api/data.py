"""Reading and writing documents."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, cast, overload

from nerkit.advice import advising, in_python, second_input
from nerkit.data.document import Document
from nerkit.data.io.problems import Problems
from nerkit.data.readers.base import Purpose
from nerkit.data.readers.opening import LabelChoice, Reading, files_on_disk
from nerkit.data.readers.predictions import read_predictions
from nerkit.data.readers.tables.memory import MemoryReader, documents_if_table, is_series, is_table, name_of
from nerkit.data.records import only_documents
from nerkit.data.writers.opening import write_documents
from nerkit.errors import NerkitError

StrPath = str | os.PathLike[str]

Table = Iterable[Any]
"""A table in memory: a ``datasets.Dataset``, a data frame, a dict of columns or a list of rows as dicts."""

Data = StrPath | Iterable[Document] | Table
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
    reading = reading_from(format=format, labels=labels, rename=rename, skip_broken=skip_broken, **options)
    documents = documents_of(source, reading, purpose=None)
    return documents if stream else list(documents)


def write(
    documents: Iterable[Document] | Table,
    output: StrPath,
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


def reading_from(
    *,
    reading: Reading | None = None,
    format: str | None = None,
    labels: Collection[str] | None = None,
    rename: Mapping[str, str] | None = None,
    skip_broken: bool = False,
    **options: Any,
) -> Reading:
    """How to read, from the ``**reading`` of a public function.

    A Python caller gives the keywords of `read`. A command gives only ``reading``, made of its flags.
    """
    if reading is not None:
        return reading
    kept = [labels] if isinstance(labels, str) else labels
    return Reading(format, options, LabelChoice(kept, rename or {}), skip_broken, spelling=in_python)


def documents_of(
    data: Data, reading: Reading, purpose: Purpose | None = "gold", problems: Problems | None = None
) -> Iterator[Document]:
    if isinstance(data, str | os.PathLike):
        return replace(reading, purpose=purpose).read(os.fspath(data), problems)
    if is_series(data) and not any(isinstance(item, Document) for item in data):
        data = {"text": list(documents_if_table(data))}
    if is_table(data):
        reader = MemoryReader(data, reading.format, reading.options).used_for(purpose)
        return reading.read_with(reader, name_of(data), problems)
    if reading.format or reading.options:
        given = ", ".join(reading.options) or "the format"
        raise NerkitError(f"Documents were given, so no file is read. Leave out {given}.")
    return map(reading.labels.apply, only_documents(cast(Iterable[Document], data)))


def predictions_of(
    predicted: Data, gold: Data, reading: Reading, format: str | None, options: Mapping[str, Any] | None
) -> Iterator[Document]:
    """The predictions, with the labels that ``reading`` chooses for ``gold``. The rest sets their reader."""
    if path := path_of(predicted):
        return read_predictions(path, path_of(gold), reading, format, options)
    spelling = second_input("predicted", options or {}, reading.spelling)
    own_reading = Reading(format, options or {}, reading.labels.for_predictions(), spelling=spelling)
    return documents_of(predicted, own_reading, "predictions")


def path_of(data: object) -> str | None:
    """The path that was given, or None for something in memory."""
    return os.fspath(data) if isinstance(data, str | os.PathLike) else None


def files_of(*inputs: object) -> Iterator[Path]:
    """The files that these inputs are read from, which no output may replace."""
    return files_on_disk(filter(None, map(path_of, inputs)))
