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
from nerkit.data.io.files import STDIN, find_files
from nerkit.data.readers.opening import Reading
from nerkit.data.writers.opening import write_with, writer_for
from nerkit.data.writers.tables.table import TableWriter
from nerkit.errors import NerkitError
from nerkit.inference.jobs.intake import bursts, read_inputs
from nerkit.inference.jobs.journal import Tag, job_key, journaled
from nerkit.inference.jobs.workers import Workers, started_workers
from nerkit.models.locating import find_model
from nerkit.reporting.progress import Tally, counted

if TYPE_CHECKING:
    from nerkit.inference.predictor import Predictor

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
        return any(source == STDIN or _is_stream(Path(source)) for source in self.sources)

    def key(self, *settings: object) -> str:
        """Is the same for two jobs only if one can go on from the other's answers."""
        own = (self.threshold, self.precision, self.trace, *([self.selector] if self.selector else []))
        return job_key(find_model(self.model), *own, *settings)

    def load(self) -> "Predictor":
        # Imported only now, so that a mistake in the arguments is reported without a wait.
        from nerkit.inference.loading import load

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

    def documents(self, *, for_table: bool = False, quietly: bool = False) -> Iterator[Document]:
        """The documents to tag. The arguments are those of `read_inputs`."""
        reader = self.reading.reader().used_for("tagging")
        read = read_inputs(
            reader, self.sources, self.reading.skip_broken, for_table=for_table, quietly=quietly
        )
        return chain(map(Document, self.texts), read)

    def answers(self) -> Iterator[Document]:
        """The tagged documents, for a caller that shows them itself."""
        self._check_paths()
        documents = self.documents()
        with ExitStack() as stack:
            yield from map(self.reading.labels.apply, self._tagger(stack)(documents))

    def write(self) -> Tally:
        """Tag the documents and write them. A job that writes a file goes on from where it was cut off."""
        self._check_paths()
        writer = writer_for(self.output, self.output_format, self.rows)
        documents = self.documents(for_table=isinstance(writer, TableWriter))
        tally = Tally()
        with ExitStack() as stack:
            tag = self._tagger(stack)
            if self.output is not None and not _is_stream(self.output):
                tag = stack.enter_context(journaled(tag, self.output, self.key(), self.trace))
            found: Iterable[Document] = tally.of(map(self.reading.labels.apply, tag(documents)))
            # On one terminal, the bar and the answers would overwrite each other.
            if self.output is not None or not sys.stdout.isatty():
                again = None if self.is_piped else lambda: self.documents(quietly=True)
                found = counted(found, "Predicting", again=again)
            write_with(writer, found, self.output, drop=self.drop)
        return tally

    def _check_paths(self) -> None:
        paths = [source for source in self.sources if source != STDIN]
        files = (file.path for path in paths for file in find_files(path, unpack=False)[0])
        if self.output and self.output.is_file() and any(map(self.output.samefile, files)):
            raise NerkitError(
                f"--output {self.output} is also an input, whose annotations would be lost. "
                "Name another file."
            )

    def _tagger(self, stack: ExitStack) -> Tag:
        """Any workers run until ``stack`` closes."""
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

        return tag


def _is_stream(path: Path) -> bool:
    return path.exists() and not path.is_file() and not path.is_dir()
