"""Dividing the input, whatever its format, into files of JSON Lines that the workers read."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from nerkit.data.document import Document
from nerkit.data.io.files import find_files
from nerkit.data.writers.opening import write_documents
from nerkit.data.writers.tables.columns import InputColumns
from nerkit.prediction.jobs.job import Job

# There are about this many shards. It does not follow the number of workers, which may change on a rerun.
_SHARDS = 1024
# The bounds of a shard's size, in characters. A document counts for more than its text, since it has a cost
# even when that is empty.
_SMALLEST = 1 << 17
_LARGEST = 1 << 24
_DOCUMENT_SIZE = 32


@dataclass
class Shards:
    """The input of a job, divided.

    Attributes:
        paths: The files, in the order of the input.
        first_numbers: The number of each file's first document, counted from 1 through the whole input.
        columns: The columns of the whole input, so that every part of a table has the same ones.
        digest: A hash of the files.
    """

    paths: list[Path] = field(default_factory=list)
    first_numbers: list[int] = field(default_factory=list)
    columns: InputColumns = field(default_factory=InputColumns)
    digest: str = ""


def write_shards(documents: Iterable[Document], job: Job, folder: Path) -> Shards:
    """Fill ``folder`` with the ``documents``, which are the job's input."""
    files = [file for source in job.sources for file in find_files(source, unpack=False)[0]]
    input_bytes = sum(file.path.stat().st_size for file in files)
    shard_size = min(_LARGEST, max(_SMALLEST, input_bytes // _SHARDS))
    shards = Shards()
    digest = hashlib.sha256()
    if not job.given_entities:
        documents = (replace(document, entities=None) for document in documents)
    remaining = enumerate(documents, 1)
    for number, first in remaining:
        path = folder / f"{len(shards.paths):06}.jsonl"
        from_here = chain([first], (document for _, document in remaining))
        write_documents(_one_shard(from_here, shard_size, shards.columns), path, force=True)
        digest.update(hashlib.sha256(path.read_bytes()).digest())
        shards.paths.append(path)
        shards.first_numbers.append(number)
    shards.columns.is_complete = True
    shards.digest = digest.hexdigest()
    return shards


def _one_shard(documents: Iterator[Document], shard_size: int, columns: InputColumns) -> Iterator[Document]:
    size = 0
    for document in documents:
        columns.add(document)
        yield document
        size += _DOCUMENT_SIZE + len(document.text)
        if size >= shard_size:
            return
