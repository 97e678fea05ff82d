"""What ``nerkit predict`` is asked to do, and doing it on one machine."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nerkit.config.plugins import include_package
from nerkit.data.document import Document
from nerkit.data.io.files import STDIN
from nerkit.data.readers.opening import Reading, files_on_disk
from nerkit.data.writers.opening import write_with, writer_for
from nerkit.data.writers.tables.table import TableWriter
from nerkit.outputs import is_stream
from nerkit.prediction.jobs.intake import Intake, bursts
from nerkit.prediction.jobs.journal import Tag, job_key, journaled
from nerkit.prediction.jobs.workers import Workers, started_workers
from nerkit.reporting.progress import Tally, counted
from nerkit.sources.locating import find_model

if TYPE_CHECKING:
    from nerkit.prediction.predictor import Predictor

# Workers are idle at the end of each burst of a pipe, so for them a burst must hold many pools.
_WORKERS_PATIENCE = 2.0


@dataclass(frozen=True, kw_only=True)
class Job:
    """The arguments of ``nerkit predict``.

    ``sources`` are its inputs, ``trace`` is ``--explain``, and ``packages`` is ``--include-package``.
    """

    model: str
    sources: Sequence[str] = ()
    texts: Sequence[str] = ()
    reading: Reading = field(default_factory=Reading)
    output: Path | None = None
    output_format: str | None = None
    rows: str | None = None
    drop: bool = False
    force: bool = False
    threshold: float | None = None
    selector: str | Mapping[str, Any] | None = None
    trace: bool = False
    device: str | None = None
    precision: str | None = None
    compile: bool = False
    workers: int | None = None
    packages: Sequence[str] = ()

    @property
    def is_piped(self) -> bool:
        """Whether some of the input can be read only once."""
        return any(source == STDIN or is_stream(Path(source)) for source in self.sources)

    def key(self, *settings: object) -> str:
        """Is the same for two jobs only if one can go on from the other's answers."""
        own = (self.threshold, self.precision, self.trace, *([self.selector] if self.selector else []))
        return job_key(find_model(self.model), *own, *settings)

    def load(self) -> "Predictor":
        # Imported only now, so that a mistake in the arguments is reported without a wait.
        from nerkit.prediction.loading import load

        # A worker is a new process, in which no command has imported the plugins.
        for package in self.packages:
            include_package(package)
        return load(
            self.model,
            device=self.device,
            threshold=self.threshold,
            precision=self.precision,
            selector=self.selector,
            compile=self.compile,
        )

    def inputs(self) -> Iterator[Path]:
        """What the job reads, and so must not write over."""
        return chain(files_on_disk(self.sources), [Path(self.model).expanduser()])

    def answers(self) -> Iterator[Document]:
        """The tagged documents, for a caller that shows them itself."""
        documents = chain(map(Document, self.texts), Intake(self.reading, self.sources))
        with ExitStack() as stack:
            tag, _ = self._tagger(stack)
            yield from map(self.reading.labels.apply, tag(documents))

    def write(self) -> Tally:
        """Tag the documents and write them. A job that writes a file goes on from where it was cut off."""
        writer = writer_for(
            self.output,
            self.output_format,
            self.rows,
            force=self.force,
            inputs=self.inputs(),
            for_findings=True,
        )
        if isinstance(writer, TableWriter):
            writer.is_awaited = self.is_piped
        intake = Intake(self.reading, self.sources, for_table=isinstance(writer, TableWriter))
        documents = chain(map(Document, self.texts), intake)
        tally = Tally()
        with ExitStack() as stack:
            tag, labels = self._tagger(stack)
            writer.labels = self.reading.labels.chosen_from(labels)
            if self.output is not None and not is_stream(self.output):
                tag = stack.enter_context(journaled(tag, self.output, self.key(), self.trace))
            found: Iterable[Document] = tally.of(map(self.reading.labels.apply, tag(documents)))
            # On one terminal, the bar and the answers would overwrite each other.
            if self.output is not None or not sys.stdout.isatty():
                found = counted(found, "Predicting", total=None if self.is_piped else intake.estimated_total)
            write_with(writer, found, self.output, drop=self.drop, force=self.force)
        return tally

    def _tagger(self, stack: ExitStack) -> tuple[Tag, list[str]]:
        """What tags documents, and the model's labels. Any workers run until ``stack`` closes."""
        predictor: Predictor | Workers
        if self.workers is None or self.workers == 1:
            predictor = self.load()
            divide = bursts
        else:
            divide = partial(bursts, patience=_WORKERS_PATIENCE)
            predictor = stack.enter_context(started_workers(self.load, self.workers))
        self.reading.labels.warn_of_unknown(predictor.labels, "The model")

        def tag(documents: Iterable[Document]) -> Iterator[Document]:
            for run in divide(documents) if self.is_piped else [documents]:
                yield from predictor.pipe(run, trace=self.trace)

        return tag, predictor.labels
