"""A record of a job's answers, kept beside its output, from which a job that was cut off goes on."""

import hashlib
import json
import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from nerkit import __version__
from nerkit.atomic import writing
from nerkit.data.document import Document, Entity
from nerkit.data.io.cells import as_json_value
from nerkit.data.unanswered import UNANSWERED, without_answer_keys
from nerkit.models.folder import file_digest
from nerkit.outputs import sole_writer

logger = logging.getLogger(__name__)

RESUME = "run the same job again, which goes on from where it stopped"

Tag = Callable[[Iterable[Document]], Iterator[Document]]


def job_key(model: Path, *settings: object) -> str:
    """Differs if the answers might: with the model's files, the settings or nerkit's version."""
    return hashlib.sha256(repr((__version__, settings, model_digest(model))).encode()).hexdigest()


def model_digest(model: Path) -> str:
    """A hash of the files of a model folder."""
    digest = hashlib.sha256()
    for file in sorted(model.rglob("*")):
        if file.is_file() and not any(part.startswith(".") for part in file.relative_to(model).parts):
            digest.update(bytes.fromhex(file_digest(file)))
    return digest.hexdigest()


@contextmanager
def journaled(tag: Tag, output: Path, key: str) -> Iterator[Tag]:
    """``tag``, but taking from the journal what it holds. It is deleted if the block ends without an error.

    Each answer is stored with a digest of its document, so the input may be a pipe, or may have been mended.
    """
    place = output.resolve()
    path = place.with_name(f".{place.name}.journal")
    header = f"{key}\n".encode()
    with sole_writer(output), writing(output, RESUME):
        try:
            # The output may be a private file.
            path.touch(mode=0o600)
            with path.open("a+b") as stream:
                stream.seek(0)
                if (earlier := stream.readline()) != header:
                    if earlier:
                        logger.warning("The unfinished job had another model or settings. Starting again.")
                    stream.truncate(stream.seek(0))
                    stream.write(header)
                yield lambda documents: _resume(tag, iter(documents), stream)
        except BaseException as error:
            if path.exists() and path.stat().st_size <= len(header):
                path.unlink()
            elif isinstance(error, KeyboardInterrupt):
                logger.warning("The answers so far are kept, and the job goes on when it is run again.")
            raise
        path.unlink()


def _resume(tag: Tag, documents: Iterator[Document], journal: BinaryIO) -> Iterator[Document]:
    for done, document in enumerate(documents):
        position = journal.tell()
        if (known := _recall(journal.readline(), document)) is None:
            if done:
                logger.warning("Going on after the %s documents that an earlier job tagged.", f"{done:,}")
            journal.truncate(journal.seek(position))
            yield from _record(tag, chain([document], documents), journal)
            return
        yield known


def _record(tag: Tag, documents: Iterable[Document], journal: BinaryIO) -> Iterator[Document]:
    """Tag the documents, and write a line for each: its digest, its entities and what its meta gained."""
    unanswered: deque[tuple[str, set[str]]] = deque()

    def noted(document: Document) -> Document:
        # A trace that the input has from an earlier job is replaced.
        unanswered.append((_digest(document), without_answer_keys(document.meta).keys() - {"trace"}))
        return document

    for found in tag(map(noted, documents)):
        digest, own_keys = unanswered.popleft()
        rows = [(e.label, e.fragments, e.score, e.meta) for e in found.entities or ()]
        entities = None if found.entities is None else rows
        gained = {key: value for key, value in found.meta.items() if key not in own_keys}
        line = json.dumps([digest, entities, gained, bool(found.annotated_only)], default=as_json_value)
        journal.write(f"{line}\n".encode())
        journal.flush()
        yield found


def _recall(line: bytes, document: Document) -> Document | None:
    """None if the line is missing, torn or about another document, or if its answer is not whole."""
    try:
        digest, entities, gained, keeps_coverage = json.loads(line)
    except (ValueError, TypeError):
        return None
    if digest != _digest(document) or not line.endswith(b"\n") or UNANSWERED in gained:
        return None
    return replace(
        document,
        entities=entities and [Entity(*own) for own in entities],
        meta=without_answer_keys(document.meta) | gained,
        annotated_only=document.annotated_only if keeps_coverage else None,
    )


def _digest(document: Document) -> str:
    """Of the whole document, since a source or a stage may read any part of it."""
    return hashlib.blake2b(repr(document).encode(), digest_size=8).hexdigest()
