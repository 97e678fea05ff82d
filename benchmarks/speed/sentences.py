"""GENIA's sentences as raw text, each a document with its gold."""

import random
from functools import cache

import nerkit
from nerkit.data.document import shifted


def genia(split: str, count: int | None = None, discontinuous: bool = False) -> list[nerkit.Document]:
    """A fixed sample of a split, in file order. With ``discontinuous``, coordinations are resolved."""
    documents = _read(split, discontinuous)
    chosen = random.Random(0).sample(range(len(documents)), min(count or len(documents), len(documents)))
    return [documents[number] for number in sorted(chosen)]


@cache
def _read(split: str, discontinuous: bool) -> list[nerkit.Document]:
    documents = nerkit.read(split, "genia", resolve_coordination=discontinuous)
    return [_part(document, *span) for document in documents for span in document.sentences or ()]


def _part(document: nerkit.Document, start: int, end: int) -> nerkit.Document:
    entities = [
        shifted(entity, -start)
        for entity in document.entities or ()
        if start <= entity.start and entity.end <= end
    ]
    return nerkit.Document(document.text[start:end], entities)
