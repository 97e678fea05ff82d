"""A record of a job's answers, kept beside its output, from which a job that was cut off goes on."""

import hashlib
import json
import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from nerkit import __version__
from nerkit.atomic import writing
from nerkit.data.document import Document, Entity
from nerkit.outputs import sole_writer

logger = logging.getLogger(__name__)

RESUME = "run the same command again, which goes on from where it stopped"

Tag = Callable[[Iterable[Document]], Iterator[Document]]


def job_key(model: Path, *settings: object) -> str:
    """Differs if the answers might: with the model's files, the settings or nerkit's version."""
    return hashlib.sha256(repr((__version__, settings, model_digest(model))).encode()).hexdigest()


def model_digest(model: Path) -> str:
    """A hash of the files of a model folder."""
    digest = hashlib.sha256()
    for file in sorted(model.rglob("*")):
        if file.is_file() and not any(part.startswith(".") for part in file.relative_to(model).parts):
            with file.open("rb") as stream:
                digest.update(hashlib.file_digest(stream, "sha256").digest())
    return digest.hexdigest()


@contextmanager
def journaled(tag: Tag, output: Path, key: str, trace: bool) -> Iterator[Tag]:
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
                yield lambda documents: _resume(tag, iter(documents), stream, trace)
        except BaseException:
            if path.exists() and path.stat().st_size <= len(header):
                path.unlink()
            raise
        path.unlink()


def _resume(tag: Tag, documents: Iterator[Document], journal: BinaryIO, trace: bool) -> Iterator[Document]:
    for done, document in enumerate(documents):
        position = journal.tell()
        if (known := _recall(journal.readline(), document, trace)) is None:
            if done:
                logger.warning("Going on after the %s documents that an earlier job tagged.", f"{done:,}")
            journal.truncate(journal.seek(position))
            for found in tag(chain([document], documents)):
                entities = [(e.label, e.fragments, e.score, e.meta) for e in found.entities or ()]
                line = json.dumps([_digest(found), entities, found.meta["trace"] if trace else None])
                journal.write(f"{line}\n".encode())
                journal.flush()
                yield found
            return
        yield known


def _recall(line: bytes, document: Document, trace: bool) -> Document | None:
    """None if the line is missing, torn or about another document."""
    try:
        digest, entities, working = json.loads(line)
    except (ValueError, TypeError):
        return None
    if digest != _digest(document) or not line.endswith(b"\n"):
        return None
    meta = {**document.meta, "trace": working} if trace else document.meta
    return replace(document, entities=[Entity(*own) for own in entities], meta=meta, annotated_only=None)


def _digest(document: Document) -> str:
    """Of all that a prediction depends on."""
    read = f"{document.tokens} {document.sentences} {document.text}"
    return hashlib.blake2b(read.encode(errors="surrogatepass"), digest_size=8).hexdigest()
