"""Reading the predictions that are scored against gold data."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from nerkit.advice import second_input
from nerkit.data.document import Document
from nerkit.data.io.files import STDIN, find_files
from nerkit.data.io.problems import DataError, Problems
from nerkit.data.readers.auto import detect
from nerkit.data.readers.opening import Reading
from nerkit.scratch import scratch_folder


def read_predictions(
    source: str | Path,
    gold: str | Path | None,
    reading: Reading,
    format: str | None = None,
    options: Mapping[str, Any] | None = None,
) -> Iterator[Document]:
    """The documents of ``source``, with the labels that were chosen for the gold data.

    Args:
        source: The predictions.
        gold: The gold data, if it is read from a path.
        reading: How the gold data is read.
        format: The format of the predictions. None detects it.
        options: Arguments of their reader. By default they are the gold's where the format is the same.
    """
    if not options and reading.options and gold is not None:
        gold_formats = {reading.format} if reading.format else _detected(str(gold))
        own_formats = {format} if format else _detected(str(source))
        if gold_formats and gold_formats == own_formats:
            options = reading.options
    options = options or {}
    spelling = second_input("predicted", options, reading.spelling)
    own_reading = Reading(
        format, options, skip_broken=reading.skip_broken, purpose="predictions", spelling=spelling
    )
    return map(reading.labels.for_predictions().apply, own_reading.read(source))


def read_sides(source: str, reading: Reading) -> tuple[list[Document], list[Document]]:
    """The gold and the predictions of conlleval's file, which has a tag of each on every line."""
    formats = {reading.format} if reading.format else _detected(source)
    if formats - {"conll"}:
        raise DataError(
            f"'{source}' is not in columns of a token, a gold tag and a predicted tag, so it cannot be "
            "scored alone. Give the gold data, and then the predictions."
        )
    with _rereadable(source) as path:
        gold, predicted = (
            list(replace(reading, format="conll", options={**reading.options, "side": side}).read(path))
            for side in ("gold", "predicted")
        )
    return gold, predicted


@contextmanager
def _rereadable(source: str) -> Iterator[str]:
    """``source``, or a copy of it if it is a pipe, which can be read only once."""
    piped = source == STDIN or Path(source).is_fifo()
    if not piped:
        yield source
        return
    with scratch_folder() as folder:
        copy = folder / "piped input"
        copy.write_bytes(sys.stdin.buffer.read() if source == STDIN else Path(source).read_bytes())
        yield str(copy)


def _detected(source: str) -> set[str]:
    """The formats of a source, or none for a pipe, which detecting would use up."""
    try:
        if source == STDIN or not all(file.path.is_file() for file in find_files(source, unpack=False)[0]):
            return set()
        # What is wrong with the source is reported once, when it is read.
        return next(Problems(keep=True).watch(set(detect(path)) for path in [source]))
    except DataError:
        return set()
