"""Saying which labels and stretches of a corpus were annotated."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from nerkit.data.document import Coverage, Document, Span
from nerkit.data.unanswered import stretches_outside
from nerkit.errors import NerkitError, suggest

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Marking:
    """The options of `nerkit.mark`. A document keeps the part of its own `Coverage` that they do not set."""

    labels: Collection[str] | None = None
    own_labels: bool = False
    until_last_entity: bool = False
    done_label: str | None = None
    todo_label: str | None = None

    def __post_init__(self) -> None:
        stretch_options = sum(map(bool, (self.until_last_entity, self.done_label, self.todo_label)))
        if stretch_options > 1 or not (stretch_options or self.labels or self.own_labels):
            raise NerkitError(
                "Say which labels were annotated, with --annotated-label or --own-labels; or which "
                "stretches, with one of --until-last-entity, --done-label and --todo-label; or both."
            )

    @property
    def marker(self) -> str | None:
        """The label of the spans that are no entities, but mark stretches."""
        return self.done_label or self.todo_label

    def apply(self, documents: Sequence[Document], data_name: str) -> list[Document]:
        if all(document.entities is None for document in documents):
            raise NerkitError(f"{data_name} has no annotated documents, so there is nothing to mark.")
        present = {entity.label for document in documents for entity in document.entities or ()}
        if self.marker and self.marker not in present:
            raise NerkitError(
                f"{data_name} has no span labelled '{self.marker}'. {suggest(self.marker, present)}"
            )
        labels = {*(self.labels or ()), *(present - {self.marker} if self.own_labels else ())}
        for label in sorted(labels - present):
            logger.warning(
                "%s has no entity labelled %r, which it will teach never occurs.", data_name, label
            )
        annotated_labels = list(labels) if self.labels or self.own_labels else None
        return [self._marked(document, annotated_labels) for document in documents]

    def _marked(self, document: Document, annotated_labels: Sequence[str] | None) -> Document:
        if document.entities is None:
            return document
        earlier = document.annotated_only or Coverage()
        marker = self.marker
        entities = [entity for entity in document.entities if entity.label != marker]
        marked = [span for entity in document.entities if entity.label == marker for span in entity.fragments]
        stretches: Sequence[Span] | None = earlier.stretches
        if self.until_last_entity:
            stretches = [(0, max(entity.end for entity in entities))] if entities else []
        elif self.done_label:
            stretches = marked
        elif marked:
            unknown_before = [] if stretches is None else stretches_outside(document.text, stretches)
            stretches = stretches_outside(document.text, [*unknown_before, *marked])
        labels = earlier.labels if annotated_labels is None else annotated_labels
        reviewed = [entity for entity in earlier.reviewed if entity.label != marker]
        return replace(document, entities=entities, annotated_only=Coverage(labels, stretches, reviewed))


def annotated_share(documents: Sequence[Document]) -> float:
    """The share of the documents' characters that lie in annotated stretches."""
    annotated = 0
    for document in documents:
        stretches = (document.annotated_only or Coverage()).stretches
        if stretches is not None:
            annotated += sum(end - start for start, end in stretches)
        elif document.entities is not None:
            annotated += len(document.text)
    return annotated / max(1, sum(len(document.text) for document in documents))
