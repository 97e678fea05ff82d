"""What every terminology is read as."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple


class Concept(NamedTuple):
    """One thing that a terminology names.

    Attributes:
        names: The preferred name, and then the synonyms.
        id: Its id, if the terminology has ids.
        label: The label of its mentions. A format's reader leaves it None where the file has no labels.
        related: Names that an ontology calls broader, narrower or merely related.
    """

    names: tuple[str, ...]
    id: str | None = None
    label: str | None = None
    related: tuple[str, ...] = ()


def merged(concepts: Iterable[Concept]) -> Iterator[Concept]:
    """One concept for each id and label, with each of its names once. The first name is the preferred one."""
    by_id: dict[tuple[str | int, str | None], list[Concept]] = {}
    for number, concept in enumerate(concepts):
        by_id.setdefault((concept.id or number, concept.label), []).append(concept)
    for parts in by_id.values():
        names = dict.fromkeys(chain.from_iterable(part.names for part in parts))
        related = dict.fromkeys(name for part in parts for name in part.related if name not in names)
        yield Concept(tuple(names), parts[0].id, parts[0].label, tuple(related))
