"""A teacher's answers on unlabelled text, from which a student learns. They are computed once and kept."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from nerkit.data.document import Coverage, Document
from nerkit.data.readers.opening import read_documents
from nerkit.data.unanswered import dropped_from, unanswered_in
from nerkit.data.writers.opening import write_documents
from nerkit.errors import NerkitError
from nerkit.prediction.jobs.journal import journaled, model_digest
from nerkit.prediction.predictor import Predictor
from nerkit.reporting.progress import Tally, counted
from nerkit.runs.fingerprints import fingerprint
from nerkit.runs.splits import Teach
from nerkit.sources.base import Runtime
from nerkit.sources.cost import Cost
from nerkit.sources.locating import find_folder
from nerkit.sources.opening import open_source
from nerkit.stages.saving import open_stages

logger = logging.getLogger(__name__)

# What a teacher thinks less likely than this is taught as no entity.
_LOWEST_SCORE = 0.02


class UnpaidTeacher(NerkitError):
    """The answers are not at hand, and getting them would cost money."""

    def __init__(self, teacher: str, cost: Cost) -> None:
        super().__init__(
            f"The answers of the teacher {teacher} on these texts were not kept, and asking it again would "
            f"send {cost}. To do so, run 'nerkit predict' with the teacher on the texts."
        )
        self.cost = cost


class Teachers:
    """Gives documents a teacher's scored entities, from a file in ``folder`` if they were computed before.

    A file's name is a hash of the teacher and the texts, so the teacher is asked again if either changes.
    A teacher that would send requests to a server is asked only with ``may_pay``. With ``asks_again``,
    answers that are not whole are not used again, since the server may only have been down.
    """

    def __init__(
        self, folder: Path, device: str | None = None, *, may_pay: bool = False, asks_again: bool = False
    ) -> None:
        self.asks_again = asks_again
        self.may_pay = may_pay
        self.folder = folder
        self.device = device
        self._used: set[Path] = set()

    def __call__(self, teacher: str, documents: Sequence[Document]) -> list[Document]:
        model = find_folder(teacher)
        open_stages(model)  # So that a missing plugin is reported before the teacher is asked.
        texts = [replace(document, entities=None, meta={}) for document in documents]
        key = f"{model_digest(model.path)[:16]}-{fingerprint(texts)[:16]}"
        path = self.folder / f"{key}.jsonl"
        self._used.add(path)
        if not self._is_kept(path, len(texts)):
            source = open_source(model, Runtime(self.device), as_one_of_several=True)
            # The student learns only the spans and their scores. It is given the stages as they are.
            predictor = Predictor(source, replace(source.saved_decision(model), promise=None))
            cost = predictor.cost(texts)
            if cost.requests and not self.may_pay:
                raise UnpaidTeacher(teacher, cost)
            price = f", which sends {cost}" if cost.requests else ""
            logger.info("Asking the teacher %s about %s documents%s.", teacher, f"{len(texts):,}", price)
            with journaled(partial(predictor.pipe, threshold=_LOWEST_SCORE), path, key) as resuming:
                lessons = _lessons(teacher, resuming(texts), predictor.labels)
                write_documents(counted(lessons, "Teaching", total=len(texts)), path, force=True)
        return list(read_documents(str(path), "jsonl"))

    def _is_kept(self, path: Path, text_count: int) -> bool:
        """Whether the file holds answers that can be used."""
        if not (self.asks_again and path.is_file()):
            return path.is_file()
        whole_count = sum(not unanswered_in(answer) for answer in read_documents(str(path), "jsonl"))
        return whole_count == text_count

    def cost_of(self, read: Callable[[Teach], object]) -> Cost:
        """What all the teachers would send that ``read`` asks for."""
        costs = []

        def count(teacher: str, documents: Sequence[Document]) -> list[Document]:
            try:
                return self(teacher, documents)
            except UnpaidTeacher as unpaid:
                costs.append(unpaid.cost)
                return []

        # With no answers, there may be nothing to hold out for validation.
        with suppress(NerkitError):
            read(count)
        return sum(costs, Cost())

    def delete_unused(self) -> None:
        """Delete the answers of the teachers and texts of an earlier run in the same folder."""
        for path in set(self.folder.glob("*.jsonl")) - self._used:
            path.unlink()


def _lessons(teacher: str, answers: Iterable[Document], labels: Sequence[str]) -> Iterator[Document]:
    """The answers as partly annotated documents, so that what the teacher did not say is not learned.

    Its silence is no evidence about a label that it does not know, nor where it gave no answer. Nor has
    a text no entities if the teacher named some, and all were dropped.
    """
    tally = Tally()
    for answer in tally.of(answers):
        if answer.entities or (answer.entities is not None and not dropped_from(answer)):
            stretches = answer.annotated_only.stretches if answer.annotated_only else None
            yield replace(answer, annotated_only=Coverage(labels, stretches))
    if tally.unanswered_documents and not tally.entities:
        raise NerkitError(
            f"The teacher {teacher} found no entities, and left {tally.unanswered_documents:,} of "
            f"{tally.documents:,} documents unanswered. To see why, run 'nerkit predict' with it."
        )
    if tally.unanswered_documents:
        logger.warning(
            "The teacher left %s of %s documents unanswered in whole or in part. That text is not learned.",
            *(f"{tally.unanswered_documents:,}", f"{tally.documents:,}"),
        )
    if tally.dropped_quotes:
        logger.warning("%s of the teacher's quotes were dropped.", f"{tally.dropped_quotes:,}")
