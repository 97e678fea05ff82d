"""Documents on their way from a command's input to the predictor."""

import re
import sys
import time
from collections.abc import Iterable, Iterator
from queue import Empty, Queue
from threading import Thread

from nerkit.data.document import Document
from nerkit.data.io.problems import DataError, Place, Problems
from nerkit.data.readers.base import DatasetReader
from nerkit.data.readers.opening import read_with

MAX_TEXT = 10_000_000
"""Characters in one document."""

_HALF_CHARACTER = re.compile("[\ud800-\udfff]")
_READ_AHEAD = 256


def check_length(document: Document, number: int) -> None:
    if len(document.text) > MAX_TEXT:
        raise DataError(
            f"Document {document.id or f'number {number}'} has {len(document.text):,} characters, and the "
            f"limit is {MAX_TEXT:,}. Split it into several."
        )


def read_inputs(
    reader: DatasetReader,
    sources: Iterable[str],
    skip_broken: bool,
    *,
    for_table: bool = False,
    quietly: bool = False,
) -> Iterator[Document]:
    """The documents to tag. One that is too long is a broken record like any other.

    Args:
        reader: Reads each source.
        sources: Files, folders or globs.
        skip_broken: Skip and list broken records, instead of stopping at the first.
        for_table: Whether the answers go to a table, so that a text which none can hold is broken too.
        quietly: Report nothing, as on a second reading.
    """
    for source in sources:
        problems = Problems(skip_broken, keep=quietly)
        yield from problems.watch(_checked(reader, source, problems, for_table))


def _checked(reader: DatasetReader, source: str, problems: Problems, for_table: bool) -> Iterator[Document]:
    for number, document in enumerate(read_with(reader, source, problems=problems), 1):
        with problems.latest or Place(source):
            check_length(document, number)
            if for_table and _HALF_CHARACTER.search(document.text):
                raise DataError("this holds half of a character, which a table cannot store. Write jsonl.")
            yield document


def bursts(documents: Iterable[Document], patience: float = 0.1) -> Iterator[Iterator[Document]]:
    """Runs of the documents, each ending after a wait of ``patience`` seconds in all. Exhaust each in turn.

    So a pipe that trickles is answered as it goes, and one that keeps up still gets full batches.
    """
    queue: Queue[Document | Exception | None] = Queue(_READ_AHEAD)
    Thread(target=_read, args=(documents, queue, sys.stdin), daemon=True).start()
    ended = False

    def burst() -> Iterator[Document]:
        nonlocal ended
        item, waited = queue.get(), 0.0
        while isinstance(item, Document):
            yield item
            began, was_empty = time.monotonic(), queue.empty()
            try:
                item = queue.get(timeout=max(0.0, patience - waited))
            except Empty:
                return
            waited += was_empty * (time.monotonic() - began)
        ended = True
        if item is not None:
            raise item

    while not ended:
        yield burst()


def _read(documents: Iterable[Document], queue: Queue[Document | Exception | None], stdin: object) -> None:
    """Holds on to ``stdin``: if Python closed that at exit while this thread waits in it, it would abort."""
    try:
        for document in documents:
            queue.put(document)
    except Exception as error:
        queue.put(error)
    else:
        queue.put(None)
