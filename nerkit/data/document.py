"""The one data model: a text and its entities, in characters."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

Span = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Entity:
    """A label and one or more fragments, each ``(start, end)`` in code points with the end exclusive.

    Two entities are equal when their labels and fragments are. ``text`` is filled in by the `Document`
    that holds the entity: the fragments' texts, joined by a space.
    """

    label: str
    fragments: tuple[Span, ...]
    score: float | None = field(default=None, compare=False)
    meta: dict[str, Any] = field(default_factory=dict, compare=False)
    text: str = field(default="", compare=False)

    def __post_init__(self) -> None:
        fragments = tuple(sorted((start, end) for start, end in self.fragments))
        if not fragments or any(not 0 <= start < end for start, end in fragments):
            raise ValueError(f"an entity needs fragments with 0 <= start < end, not {list(fragments)}")
        object.__setattr__(self, "fragments", fragments)

    @property
    def start(self) -> int:
        return self.fragments[0][0]

    @property
    def end(self) -> int:
        return max(end for _, end in self.fragments)

    @property
    def discontinuous(self) -> bool:
        return len(self.fragments) > 1


@dataclass(frozen=True)
class Document:
    """A text and what is known about it. Use `dataclasses.replace` to make a changed copy.

    Entities are put in order, duplicates are dropped, and fragments that touch or have only white space
    between them are joined. ``entities`` is None when nobody has annotated the text, and empty when
    somebody found nothing in it. ``tokens`` and ``sentences`` are character spans; ``pos`` has a tag
    for each token.
    """

    text: str
    entities: list[Entity] | None = None
    id: str | None = None
    tokens: list[Span] | None = None
    sentences: list[Span] | None = None
    pos: list[str] | None = None
    meta: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.entities is not None:
            object.__setattr__(self, "entities", _normalize(self.text, self.entities))
        for name in ("tokens", "sentences"):
            if (spans := getattr(self, name)) is not None:
                object.__setattr__(self, name, _in_order(name, spans, len(self.text)))
        if self.pos is not None and len(self.pos) != len(self.tokens or ()):
            raise ValueError(f"there are {len(self.pos)} POS tags for {len(self.tokens or ())} tokens")

    def _repr_html_(self) -> str:
        """The picture that a notebook shows."""
        from nerkit.reporting.html import STYLESHEET, render_document

        return f"<style>{STYLESHEET}</style>{render_document(self)}"


def _normalize(text: str, entities: Iterable[Entity]) -> list[Entity]:
    distinct: dict[Entity, Entity] = {}
    for entity in entities:
        if entity.end > len(text):
            raise ValueError(f"an entity ends at {entity.end}, past the text's {len(text)} characters")
        fragments = [entity.fragments[0]]
        for start, end in entity.fragments[1:]:
            if text[fragments[-1][1] : start].strip():
                fragments.append((start, end))
            else:
                fragments[-1] = (fragments[-1][0], max(end, fragments[-1][1]))
        covered = " ".join(text[start:end] for start, end in fragments)
        if covered != entity.text or len(fragments) != len(entity.fragments):
            entity = replace(entity, fragments=tuple(fragments), text=covered)
        if entity not in distinct or (entity.score or 0) > (distinct[entity].score or 0):
            distinct[entity] = entity
    return sorted(distinct.values(), key=lambda e: (e.start, -e.end, e.fragments, e.label))


def _in_order(name: str, spans: Iterable[Span], length: int) -> list[Span]:
    checked, position = [], 0
    for start, end in spans:
        if not position <= start <= end <= length:
            raise ValueError(
                f"{name} must be in order, apart, and within the text's {length} characters; "
                f"[{start}, {end}] is not"
            )
        checked.append((start, end))
        position = end
    return checked
