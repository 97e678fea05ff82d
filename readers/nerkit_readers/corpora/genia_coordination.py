"""The terms that a GENIA coordination stands for: "B and T cells" is "B cells" and "T cells"."""

import itertools
import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

_CLASS = re.compile(r"G#[^\s()]+")
_CONJUNCTION = re.compile(r"[^\s-]")


def terms(coordination: Element) -> list[tuple[str, list[Element]]] | None:
    """The class and the pieces of each term, or None where the markup does not spell them out.

    ``lex`` lists the terms and ``sem`` their classes, as in ``(AND B_cell T_cell)``. The pieces are the
    child elements, whose ``lex`` has a star where the rest of a term attaches.
    """
    classes = _CLASS.findall(coordination.get("sem", ""))
    pieces = list(_pieces(coordination))
    spelled = [word for word in coordination.get("lex", "").split() if not re.fullmatch(r"\([A-Z_/]+", word)]
    found = [_spelling(_letters(word), pieces) for word in spelled]
    if len(found) != len(classes) or not all(found) or len(set(map(tuple, found))) < len(found):
        found = _combinations(coordination)
    return list(zip(classes, found, strict=True)) if len(found) == len(classes) else None


def _pieces(element: Element) -> Iterator[Element]:
    for child in element:
        yield from _pieces(child) if child.get("sem", "").startswith("(") else [child]


def _letters(lex: str) -> str:
    return re.sub(r"[\W_]", "", lex).lower()


def _spelling(term: str, pieces: list[Element]) -> list[Element]:
    """The first pieces, in order, that together spell ``term``."""
    for index, piece in enumerate(pieces):
        letters = _letters(piece.get("lex", ""))
        if letters == term:
            return [piece]
        if (
            letters
            and term.startswith(letters)
            and (rest := _spelling(term[len(letters) :], pieces[index + 1 :]))
        ):
            return [piece, *rest]
    return []


def _combinations(coordination: Element) -> list[list[Element]]:
    """Where ``lex`` is misspelled: pieces with a conjunction between them are alternatives for one place."""
    places: list[list[Element]] = []
    for piece in coordination:
        if places and _CONJUNCTION.search(places[-1][-1].tail or ""):
            places[-1].append(piece)
        else:
            places.append([piece])
    return list(map(list, itertools.product(*places))) if places else []
