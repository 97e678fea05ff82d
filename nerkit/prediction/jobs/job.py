"""What ``nerkit predict`` is asked to do, and doing it on one machine."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from nerkit.config.plugin_code import code_fingerprint
from nerkit.config.plugins import include_package
from nerkit.data.document import Document
from nerkit.data.io.files import STDIN
from nerkit.data.readers.opening import LabelChoice, Reading, files_on_disk
from nerkit.data.writers.opening import write_with, writer_for
from nerkit.data.writers.tables.table import TableWriter
from nerkit.errors import NerkitError
from nerkit.outputs import is_stream
from nerkit.prediction.jobs.columns import meta_columns_of
from nerkit.prediction.jobs.intake import Intake, bursts
from nerkit.prediction.jobs.journal import Tag, job_key, journaled
from nerkit.prediction.jobs.plugins import packed, plugins_used, register_packed
from nerkit.prediction.jobs.workers import Workers, started_workers
from nerkit.prediction.predictor import NOTHING_TO_DECIDE, Predictor
from nerkit.reporting.progress import Tally, counted
from nerkit.sources.cost import Cost
from nerkit.sources.locating import find_model

# Workers are idle at the end of each burst of a pipe, so for them a burst must hold many groups.
_WORKERS_PATIENCE = 2.0


@dataclass(frozen=True, kw_only=True)
class Job:
    """The arguments of ``nerkit predict``.

    ``sources`` are its input files and ``documents`` its input in memory. ``trace`` is ``--explain``, and
    ``packages`` is ``--include-package``. ``packed_plugins`` is set by `for_workers`.
    """

    model: str
    sources: Sequence[str] = ()
    documents: Iterable[Document] = ()
    reading: Reading = field(default_factory=Reading)
    output: Path | None = None
    output_format: str | None = None
    rows: str | None = None
    drop: bool = False
    force: bool = False
    threshold: float | None = None
    selector: str | Mapping[str, Any] | None = None
    trace: bool = False
    given_entities: bool = False
    device: str | None = None
    precision: str | None = None
    compile: bool = False
    workers: int | None = None
    packages: Sequence[str] = ()
    packed_plugins: bytes | None = None

    def __post_init__(self) -> None:
        if self.workers is not None and self.workers < 1:
            raise NerkitError(f"--workers is at least 1, not {self.workers}.")
        if self.given_entities and (self.threshold is not None or self.selector or self.trace):
            raise NerkitError(NOTHING_TO_DECIDE)

    @property
    def answer_labels(self) -> LabelChoice:
        """The choice of labels to apply to the answers. To given entities, it is applied as they are read."""
        return LabelChoice() if self.given_entities else self.reading.labels

    @property
    def is_piped(self) -> bool:
        """Whether some of the input can be read only once."""
        return any(source == STDIN or is_stream(Path(source)) for source in self.sources)

    def key(self, *settings: object) -> str:
        """Is the same for two jobs only if one can go on from the other's answers."""
        model = find_model(self.model)
        code = sorted(code_fingerprint(component) for *_, component in plugins_used(model, self.selector))
        own = (self.threshold, self.precision, self.selector, self.trace, self.given_entities)
        return job_key(model, code, *own, *settings)

    def for_workers(self) -> "Job":
        """A copy to send to other processes, with the user's components and without the documents."""
        plugins = plugins_used(find_model(self.model), self.selector)
        return replace(self, documents=(), packed_plugins=packed(plugins))

    def load(self) -> Predictor:
        # Imported only now, so that a mistake in the arguments is reported without a wait.
        from nerkit.prediction.loading import load

        # A worker is a new process, in which no command has imported the plugins.
        for package in self.packages:
            include_package(package)
        if self.packed_plugins:
            register_packed(self.packed_plugins)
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

    def intake(self, for_table: bool = False) -> Intake:
        return Intake(self.reading, self.sources, for_table=for_table, given_entities=self.given_entities)

    def answers(self) -> Iterator[Document]:
        """The tagged documents, for a caller that shows them itself."""
        with ExitStack() as stack:
            tag, _ = self._tagger(stack)
            yield from map(self.answer_labels.apply, tag(chain(self.documents, self.intake())))

    def cost(self) -> Cost:
        """What the job would ask of a language model's server. Nothing is sent, and nothing is written."""
        if self.given_entities:
            raise NerkitError(
                "--dry-run counts the requests for finding entities. Leave out --given-entities."
            )
        return self.load().cost(counted(chain(self.documents, self.intake()), "Counting"))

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
        intake = self.intake(for_table=isinstance(writer, TableWriter))
        documents = chain(self.documents, intake)
        tally = Tally()
        with ExitStack() as stack:
            tag, model = self._tagger(stack)
            writer.labels = () if self.given_entities else self.reading.labels.chosen_from(model.labels)
            if isinstance(writer, TableWriter):
                writer.meta_columns = (
                    model.meta_columns if isinstance(model, Workers) else meta_columns_of(model)
                )
            if self.output is not None and not is_stream(self.output):
                tag = stack.enter_context(journaled(tag, self.output, self.key()))
            found: Iterable[Document] = tally.of(map(self.answer_labels.apply, tag(documents)))
            # On one terminal, the bar and the answers would overwrite each other.
            if self.output is not None or not sys.stdout.isatty():
                found = counted(found, "Predicting", total=None if self.is_piped else intake.estimated_total)
            write_with(writer, found, self.output, drop=self.drop, force=self.force)
        return tally

    def _tagger(self, stack: ExitStack) -> tuple[Tag, Predictor | Workers]:
        """What tags documents, and the model. Any workers run until ``stack`` closes."""
        predictor: Predictor | Workers
        if self.workers is None or self.workers == 1:
            predictor = self.load()
            divide = bursts
        else:
            divide = partial(bursts, patience=_WORKERS_PATIENCE)
            predictor = stack.enter_context(started_workers(self.for_workers().load, self.workers))
        self.answer_labels.warn_of_unknown(predictor.labels, "The model")

        def tag(documents: Iterable[Document]) -> Iterator[Document]:
            for run in divide(documents) if self.is_piped else [documents]:
                yield from predictor.pipe(run, trace=self.trace, given_entities=self.given_entities)

        return tag, predictor
