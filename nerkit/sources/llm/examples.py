"""Choosing the annotated examples of a prompt. They are sent with every request, so they must be short."""

import logging
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from nerkit.data.document import Document, Entity, shifted
from nerkit.data.entity_meta import attributes_of
from nerkit.errors import NerkitError
from nerkit.sources.llm.parts import parts_of
from nerkit.sources.llm.prompt import Prompt

logger = logging.getLogger(__name__)

_PART_SIZE = 400  # Short, so that several different examples fit.


def choose_examples(documents: Sequence[Document], prompt: Prompt, size: int) -> list[Document]:
    """Parts of the documents that show every kind of entity, in at most ``size`` characters of the prompt."""
    labels = prompt.labels
    parts = [part for document in documents for part in _parts(document, labels, prompt.attributes)]
    if not any(part.entities for part in parts):
        raise NerkitError(
            f"The examples have no entity with one of the labels ({', '.join(labels)}) in text that is "
            "annotated for them all. Give other examples, or name the labels as the examples do."
        )
    if others := {entity.label for own in documents for entity in own.entities or ()}.difference(labels):
        logger.warning("The examples' labels %s have no description, and are left out.", sorted(others))
    sizes = [sum(len(message["content"]) for message in prompt.turn_of(part)) for part in parts]
    if sum(sizes) <= size:
        return parts

    kinds = [set().union(*map(_kinds, part.entities or ())) for part in parts]
    chosen: list[int] = []
    shown: set[object] = set()
    room = size
    while fitting := [n for n, own_size in enumerate(sizes) if own_size <= room and n not in chosen]:
        best = max(fitting, key=lambda number: (len(kinds[number] - shown), len(kinds[number])))
        chosen.append(best)
        shown |= kinds[best]
        room -= sizes[best]
    logger.warning(
        "The prompt has room for %d of the examples' %s parts. They are chosen to show each kind of entity. "
        "For more, add -o source.examples_size=%d",
        *(len(chosen), f"{len(parts):,}", max(2 * size, min(sizes))),
    )
    return [parts[number] for number in sorted(chosen)]


def _parts(document: Document, labels: Collection[str], attributes: Collection[str]) -> Iterator[Document]:
    """The document's parts, with nothing but what the prompt shows. A model folder will hold them."""
    if document.entities is None:
        return
    wanted = [entity for entity in document.entities if entity.label in labels]
    for start, end, _ in parts_of(document.text, _PART_SIZE):
        entities = [entity for entity in wanted if entity.start < end and entity.end > start]
        # An example that lacks some of its entities would teach the model to leave entities out.
        is_annotated = all(document.covers(Entity(label, ((start, end),))) for label in labels)
        if is_annotated and all(start <= entity.start and entity.end <= end for entity in entities):
            yield Document(document.text[start:end], [_moved(own, start, attributes) for own in entities])


def _moved(entity: Entity, origin: int, attributes: Collection[str]) -> Entity:
    values = {name: value for name, value in attributes_of(entity).items() if name in attributes}
    return replace(shifted(entity, -origin), score=None, meta={"attributes": values} if values else {})


def _kinds(entity: Entity) -> set[object]:
    """What an example shows the model by having this entity."""
    attributes = {(name, value) for name, value in attributes_of(entity).items() if value}
    return {entity.label, ("discontinuous", entity.discontinuous), *attributes}
