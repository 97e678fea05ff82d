"""What each of Ray's actors does."""

import copy
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from nerkit.atomic import write_json, writing
from nerkit.data.document import Document
from nerkit.data.readers.opening import read_documents
from nerkit.data.writers.base import DatasetWriter
from nerkit.data.writers.opening import write_with, writer_for
from nerkit.data.writers.tables.columns import InputColumns
from nerkit.data.writers.tables.meta_columns import MetaColumns
from nerkit.data.writers.tables.table import TableWriter
from nerkit.errors import NerkitError
from nerkit.prediction.jobs.columns import meta_columns_of
from nerkit.prediction.jobs.job import Job
from nerkit.prediction.jobs.journal import RESUME
from nerkit.prediction.predictor import Predictor
from nerkit.reporting.progress import Tally

_TRIES = 4


@dataclass(frozen=True)
class Task:
    """What is the same for every shard. Its paths must mean the same on every node.

    Args:
        job: What to do with the documents.
        output: The folder of the parts.
        format: The writer of the parts.
        columns: The columns of the whole input.
        meta_columns: The columns of concepts and attributes that other parts are known to have.
    """

    job: Job
    output: Path
    format: str
    columns: InputColumns
    meta_columns: MetaColumns = field(default_factory=MetaColumns)

    @property
    def scratch(self) -> Path:
        return scratch_of(self.output)

    def part(self, number: int) -> Path:
        return self.output / f"part-{number:06}{DatasetWriter.by_name(self.format).suffixes[0]}"

    def tally_file(self, number: int) -> Path:
        return self.scratch / f"tally-{number:06}.json"

    def tally(self, number: int) -> Tally:
        """What a finished part holds."""
        return Tally(**json.loads(self.tally_file(number).read_text(encoding="utf-8")))

    def columns_file(self, number: int) -> Path:
        return self.scratch / f"columns-{number:06}.json"

    def meta_columns_of(self, number: int) -> MetaColumns:
        """Those of a finished part. One that is not a table has no record of any."""
        file = self.columns_file(number)
        return MetaColumns.from_json(json.loads(file.read_bytes())) if file.exists() else MetaColumns()


def scratch_of(output: Path) -> Path:
    """Where an unfinished job keeps its shards and its counts."""
    return output / ".scratch"


class Worker:
    """Tags a shard into a file of its own, whole or not at all, so that doing one twice does no harm."""

    def __init__(self, task: Task) -> None:
        self.task = task

    def __call__(self, shard: dict[str, Any]) -> dict[str, Any]:
        try:
            with writing(self.task.output, RESUME):
                self._tag(int(shard["number"]), str(shard["path"]), int(shard["first_document"]))
        except (NerkitError, OSError) as error:
            # Returned, since Ray would bury it in a traceback.
            return {"error": str(error)}
        return {"error": ""}

    @cached_property
    def _predictor(self) -> Predictor:
        return self.task.job.load()

    def _count_try(self, number: int) -> None:
        """Ray tries again without end, so a shard that kills every worker would hold the job for ever."""
        with (self.task.scratch / f"tries-{number:06}").open("ab") as marks:
            if marks.tell() >= _TRIES:
                raise NerkitError(
                    f"{_TRIES} workers died on part {number}. If they ran out of memory, lower --workers. "
                    "The same job goes on from the finished parts."
                )
            marks.write(b"|")

    def _tag(self, number: int, path: str, first_document: int) -> None:
        task = self.task
        job = task.job
        if not task.scratch.is_dir():
            raise NerkitError(f"A worker cannot see {task.output}. Use a file system that all nodes share.")
        if task.part(number).exists():
            return
        self._count_try(number)

        def found() -> Iterator[Document]:
            tally = Tally()
            documents = read_documents(path, "jsonl")
            answers = self._predictor.pipe(documents, trace=job.trace, given_entities=job.given_entities)
            yield from tally.of(map(job.answer_labels.apply, answers))
            # Before the part appears, so that every finished part has one.
            write_json(task.tally_file(number), asdict(tally))
            if isinstance(writer, TableWriter):
                write_json(task.columns_file(number), writer.meta_columns.to_json())

        writer = writer_for(task.part(number), task.format, job.rows, force=True, for_findings=True)
        if isinstance(writer, TableWriter):
            writer.input_columns = copy.deepcopy(task.columns)
            writer.meta_columns.include(task.meta_columns)
            writer.meta_columns.include(meta_columns_of(self._predictor))
            writer.first_number = first_document
            if job.trace:
                writer.input_columns.kinds["trace"] = {"text"}
        write_with(writer, found(), task.part(number), force=True)
