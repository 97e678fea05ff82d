"""What the terminal's picture and the HTML one share: the things to underline, their lanes and colours."""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from nerkit.data.document import Document, Span

COLOURS = 8


@dataclass(frozen=True)
class Mark:
    """Fragments to underline as one thing. ``note`` is shown where there is room, or on hovering."""

    fragments: tuple[Span, ...]
    caption: str
    colour: int
    note: str = ""

    def counted_from(self, offset: int) -> "Mark":
        """The same mark in a part of the text that starts at ``offset``."""
        return replace(self, fragments=tuple((start - offset, end - offset) for start, end in self.fragments))


def entity_marks(document: Document, colours: Mapping[str, int] | None = None) -> list[Mark]:
    entities = document.entities or []
    colours = assign_colours((entity.label for entity in entities), colours)
    return [
        Mark(entity.fragments, caption(entity.label, entity.score), colours[entity.label], entity.text)
        for entity in entities
    ]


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
