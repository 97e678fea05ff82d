"""The documents of a run's splits, once they have been read."""

import copy
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from nerkit.data.document import Document
from nerkit.runs.absent_labels import Absence
from nerkit.runs.holding_out import Sources
from nerkit.runs.portions import Portion


class WeightedDocuments(NamedTuple):
    """The training documents of one `DataSource`, with its ``weight`` and ``soft``."""

    documents: Sequence[Document]
    weight: float = 1.0
    soft: bool = False

    def likely(self) -> Sequence[Document]:
        """The documents, without those of the soft entities that are more likely wrong than right."""
        return list(map(with_likely_entities, self.documents)) if self.soft else self.documents


class Splits(dict[str, list[Document]]):
    """The documents of each split, by its name.

    Attributes:
        sources: The documents of ``train`` again, divided by `DataSource`.
        portions: All that was read, before it was divided into splits.
        held_out_of: The documents that validation was drawn from, if it was not given.
    """

    sources: Sequence[WeightedDocuments] = ()
    portions: Sequence[Portion] = ()
    held_out_of: Sources | None = None

    def marked(self, absences: Iterable[Absence]) -> "Splits":
        """A copy whose documents say which labels they were not annotated for."""
        by_portion = {(absence.source, absence.name): absence for absence in absences}
        # By identity, since two sources may hold equal documents.
        marked = {
            id(document): absence.marked(document)
            for portion in self.portions
            if (absence := by_portion.get((portion.source, portion.name)))
            for document in portion.documents
        }

        def mark(documents: Iterable[Document]) -> list[Document]:
            return [marked.get(id(document), document) for document in documents]

        splits = copy.copy(self)
        splits.update({name: mark(documents) for name, documents in self.items()})
        splits.sources = [source._replace(documents=mark(source.documents)) for source in self.sources]
        return splits

    def likely(self, split: str) -> list[Document]:
        """A split's documents, without those of the soft entities that are more likely wrong than right."""
        if split != "train":
            return self[split]
        return [document for source in self.sources for document in source.likely()]


def with_likely_entities(document: Document) -> Document:
    """The document with only those entities that have no score, or one of at least 0.5."""
    entities = [entity for entity in document.entities or () if entity.score is None or entity.score >= 0.5]
    return replace(document, entities=entities)
