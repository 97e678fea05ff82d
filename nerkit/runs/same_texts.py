"""Telling whether two sets of documents share a text, also where one has only excerpts of it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from nerkit.data.document import Document
from nerkit.data.readers.rows.excerpts import is_excerpted_from
from nerkit.runs.fingerprints import comparable_text

# An excerpt is looked up by so many of its first characters.
_KEY_LENGTH = 16


def without_texts_of(others: Sequence[Document], documents: Sequence[Document]) -> list[Document]:
    """Those of the ``documents`` whose texts are not among the ``others``."""
    texts = set(map(comparable_text, others))
    shared = {excerpted for excerpted, _ in _excerpts_in(documents, others)}
    shared.update(whole for _, whole in _excerpts_in(others, documents))
    return [
        document
        for number, document in enumerate(documents)
        if number not in shared and comparable_text(document) not in texts
    ]


def _excerpts_in(excerpted: Sequence[Document], wholes: Sequence[Document]) -> Iterator[tuple[int, int]]:
    """The positions of each document that was read from a reviewed table, and of a text that it is from.

    Such a document may have only the sentences with an entity, at their offsets, and line breaks elsewhere.
    """
    by_place: dict[tuple[int, int], dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for number, document in enumerate(excerpted):
        if document.has_only_verdicts and (first := re.search(f".{{1,{_KEY_LENGTH}}}", document.text)):
            by_place[first.span()][first[0]].append(number)
    for whole_number, whole in enumerate(wholes):
        for (start, end), by_key in by_place.items():
            for number in by_key.get(whole.text[start:end], ()):
                if is_excerpted_from(excerpted[number].text, whole.text):
                    yield number, whole_number
