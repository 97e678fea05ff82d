"""What the terminal's picture and the HTML one share: the things to underline, their lanes and colours."""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from nerkit.data.document import Document, Entity, Span
from nerkit.data.entity_meta import attributes_of
from nerkit.data.entity_words import attribute_in_words, concept_in_words
from nerkit.data.io.cells import STATUS
from nerkit.data.unanswered import describe_unanswered

COLOURS = 8
_LONGEST_CONCEPT_NAME = 32


@dataclass(frozen=True)
class Mark:
    """Fragments to underline as one thing. ``note`` is shown where there is room, or on hovering.

    ``detail``, such as a concept, goes after or under the caption. The words of a denied mark are struck out.
    """

    fragments: tuple[Span, ...]
    caption: str
    colour: int
    note: str = ""
    detail: str = ""
    is_denied: bool = False

    def counted_from(self, offset: int) -> "Mark":
        """The same mark in a part of the text that starts at ``offset``."""
        return replace(self, fragments=tuple((start - offset, end - offset) for start, end in self.fragments))


def entity_marks(document: Document, colours: Mapping[str, int] | None = None) -> list[Mark]:
    entities = document.entities or []
    colours = assign_colours((entity.label for entity in entities), colours)
    return [_mark(entity, colours[entity.label]) for entity in entities]


def _mark(entity: Entity, colour: int) -> Mark:
    attributes = {name: value for name, value in attributes_of(entity).items() if value is not False}
    in_words = [attribute_in_words(name, value) for name, value in attributes.items()]
    if entity.meta.get(STATUS) == "review":
        in_words.append("to review")
    return Mark(
        entity.fragments,
        ", ".join([caption(entity.label, entity.score), *in_words]),
        colour,
        note=entity.text,
        detail=concept_in_words(entity, longest_name=_LONGEST_CONCEPT_NAME),
        is_denied=any(str(name).lower() == "negated" and value is True for name, value in attributes.items()),
    )


def struck_out(marks: Sequence[Mark]) -> set[int]:
    """The offsets of the denied text. A word that is also part of an affirmed entity stays as it is."""

    def offsets(is_denied: bool) -> set[int]:
        fragments = [fragment for mark in marks if mark.is_denied == is_denied for fragment in mark.fragments]
        return {offset for start, end in fragments for offset in range(start, end)}

    denied = offsets(is_denied=True)
    return denied and denied - offsets(is_denied=False)


def caption(label: str, score: float | None) -> str:
    return label if score is None else f"{label} {score:.2f}"


def assign_colours(labels: Iterable[str], known: Mapping[str, int] | None = None) -> dict[str, int]:
    """A label's colour comes from its name, to be the same everywhere, unless another label has it."""
    colours = dict(known or {})
    for label in sorted(set(labels) - set(colours)):
        wish, taken = zlib.crc32(label.encode(errors="replace")), set(colours.values())
        free = (colour for step in range(COLOURS) if (colour := (wish + step) % COLOURS) not in taken)
        colours[label] = next(free, wish % COLOURS)
    return colours


def assign_lanes(extents: Sequence[Span], sizes: Sequence[int]) -> list[int]:
    """A lane for each extent, so that none in a lane overlap. Smaller things lie nearer the text."""
    lanes: list[int] = []  # Each is a bit mask of the positions in use.
    chosen = [0] * len(extents)
    for index in sorted(range(len(extents)), key=lambda i: (sizes[i], extents[i])):
        start, end = extents[index]
        wanted = ((1 << (end - start)) - 1) << start
        lane = next((i for i, used in enumerate(lanes) if not used & wanted), len(lanes))
        if lane == len(lanes):
            lanes.append(0)
        lanes[lane] |= wanted
        chosen[index] = lane
    return chosen


def state_of(document: Document) -> str:
    """What to say under a document whose marks do not tell it all, or nothing."""
    if unanswered := describe_unanswered(document):
        return unanswered
    if document.entities is None:
        return "not annotated"
    return "" if document.entities else "no entities"
