"""Documents on their way from a command's input to the predictor."""

import re
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from queue import Empty, Queue
from threading import Thread

from nerkit.data.document import Document
from nerkit.data.io.problems import DataError, Place, Problems
from nerkit.data.readers.opening import LabelChoice, Reading, files_on_disk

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


def input_reading(reading: Reading, given_entities: bool) -> Reading:
    """How a job reads its input. Given entities are read as strictly as any data, and others are ignored."""
    if given_entities:
        return reading
    # The choice of labels is then for the answers.
    return replace(reading, labels=LabelChoice(), purpose="tagging")


class Intake:
    """The documents to tag, which can be iterated once. One that is too long is a broken record.

    Args:
        reading: How to read each source.
        sources: Files, folders or globs.
        for_table: Whether the answers go to a table, so that a text which none can hold is broken too.
        given_entities: Whether the documents' own entities are wanted.
    """

    def __init__(
        self,
        reading: Reading,
        sources: Sequence[str],
        *,
        for_table: bool = False,
        given_entities: bool = False,
    ) -> None:
        self._reading = replace(input_reading(reading, given_entities), is_shared=len(sources) > 1)
        self._reader = self._reading.reader()
        self._sources = sources
        self._for_table = for_table
        self._problems = Problems()
        self._count = 0

    def __iter__(self) -> Iterator[Document]:
        for source in self._sources:
            self._problems = Problems(self._reading.skip_broken)
            yield from self._problems.watch(self._checked(source))

    def estimated_total(self) -> int | None:
        """How many documents there are in all, going by the share of the input's bytes that has been read.

        None for input that is not read from start to end as files of text, such as a workbook or an archive.
        """
        path, stream = self._problems.opened or (None, None)
        starts, total_bytes = self._layout
        if path is None or stream is None or path not in starts:
            return None
        bytes_read = starts[path] + (path.stat().st_size if stream.closed else stream.tell())
        return round(self._count * total_bytes / bytes_read) if bytes_read else None

    @cached_property
    def _layout(self) -> tuple[dict[Path, int], int]:
        """Where each file starts among the bytes of the whole input, and how many those are."""
        starts, total_bytes = {}, 0
        for path in filter(Path.is_file, files_on_disk(self._sources)):
            starts[path] = total_bytes
            total_bytes += path.stat().st_size
        return starts, total_bytes

    def _checked(self, source: str) -> Iterator[Document]:
        for number, document in enumerate(self._reading.read_with(self._reader, source, self._problems), 1):
            with self._problems.latest or Place(source):
                check_length(document, number)
                if self._for_table and _HALF_CHARACTER.search(document.text):
                    raise DataError(
                        "this holds half of a character, which a table cannot store. Write jsonl."
                    )
                self._count += 1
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
