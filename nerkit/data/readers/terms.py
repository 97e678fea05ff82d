"""The terms that ``nerkit terms`` makes a model of: a terminology's names, or the texts of entities."""

import logging
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from nerkit.data.document import Document
from nerkit.data.readers.terminologies.concept import Concept

logger = logging.getLogger(__name__)


class Term(NamedTuple):
    text: str
    label: str
    concept_id: str | None = None


def terms_of_concepts(concepts: Iterable[Concept]) -> Iterator[Term]:
    """The preferred name and the synonyms of each concept that `read_terminology` gives."""
    for concept in concepts:
        assert concept.label is not None
        yield from (Term(name, concept.label, concept.id) for name in concept.names)


def terms_of_entities(documents: Iterable[Document]) -> Iterator[Term]:
    """The texts of the continuous entities, with the ids that readers put in ``meta["concepts"]``."""
    discontinuous = 0
    for document in documents:
        for entity in document.entities or ():
            if entity.discontinuous:
                discontinuous += 1
            elif text := entity.text.strip():
                concepts = entity.meta.get("concepts")
                ids: list[str | None] = list(map(str, concepts)) if isinstance(concepts, list) else []
                yield from (Term(text, entity.label, concept_id) for concept_id in ids or [None])
    if discontinuous:
        logger.warning("%s discontinuous entities are left out: a term has no gaps.", f"{discontinuous:,}")
