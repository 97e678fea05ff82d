"""The one data model: a text and its entities, in characters."""

import operator
from bisect import bisect_right
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import starmap
from typing import Any, SupportsIndex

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
        given = self.fragments
        # A model makes millions of entities, and nearly all have one fragment that needs no change.
        if type(given) is tuple and len(given) == 1 and type(given[0]) is tuple:
            start, end = given[0]
            if 0 <= start < end:
                return
        fragments = tuple(sorted([(start, end) for start, end in self.fragments]))
        if not fragments or fragments[0][0] < 0 or any(starmap(operator.ge, fragments)):
            raise ValueError(f"an entity needs fragments with 0 <= start < end, not {list(fragments)}")
        object.__setattr__(self, "fragments", fragments)

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        if type(self) is not Entity:
            return object.__reduce_ex__(self, protocol)
        # Workers send every entity back pickled, and a frozen dataclass's own way is much slower.
        return Entity, (self.label, self.fragments, self.score, self.meta, self.text)

    @property
    def start(self) -> int:
        return self.fragments[0][0]

    @property
    def end(self) -> int:
        if len(self.fragments) == 1:
            return self.fragments[0][1]
        return max(end for _, end in self.fragments)

    @property
    def discontinuous(self) -> bool:
        return len(self.fragments) > 1


@dataclass(frozen=True, slots=True)
class Coverage:
    """What the annotators of a partly annotated document looked for, and where.

    Only there does the absence of an entity mean that there is none. The entities that the document has
    are right wherever they lie.

    Attributes:
        labels: The labels that were annotated. None stands for every label.
        stretches: The ``(start, end)`` character spans that were annotated. None stands for the whole text.
        reviewed: Single entities that a reviewer has judged, wherever they lie. Those that the document does
            not have were rejected.
    """

    labels: Sequence[str] | None = None
    stretches: Sequence[Span] | None = None
    reviewed: Collection[Entity] = frozenset()

    def __post_init__(self) -> None:
        if isinstance(self.labels, str):
            raise ValueError(f"the annotated labels must be a list, such as [{self.labels!r}]")
        if self.labels is not None:
            object.__setattr__(self, "labels", tuple(sorted(set(self.labels))))
        if self.stretches is not None:
            object.__setattr__(self, "stretches", tuple(sorted((a, b) for a, b in self.stretches)))
        object.__setattr__(self, "reviewed", frozenset(self.reviewed))

    def includes(self, span: Span) -> bool:
        """Whether all of ``span`` lies in one annotated stretch."""
        if self.stretches is None:
            return True
        following = bisect_right(self.stretches, span[0], key=lambda stretch: stretch[0])
        return following > 0 and span[1] <= self.stretches[following - 1][1]


@dataclass(frozen=True)
class Document:
    """A text and what is known about it. Use `dataclasses.replace` to make a changed copy.

    Entities are put in order, and fragments that touch or have only white space between them are joined.
    Of duplicates, the best scored is kept. Those without scores become one entity, with the concept ids and
    attributes of all. ``entities`` is None when nobody has annotated the text, and empty when somebody found
    nothing in it. ``tokens`` and ``sentences`` are character spans; ``pos`` has a tag for each token.
    ``annotated_only`` says which labels or stretches were annotated, if not all were.
    """

    text: str
    entities: list[Entity] | None = None
    id: str | None = None
    tokens: list[Span] | None = None
    sentences: list[Span] | None = None
    pos: list[str] | None = None
    meta: dict[str, Any] = field(default_factory=dict)
    annotated_only: Coverage | None = None

    def __post_init__(self) -> None:
        if self.entities is not None:
            object.__setattr__(self, "entities", _normalize(self.text, self.entities))
        if self.tokens is not None:
            object.__setattr__(self, "tokens", _in_order("tokens", self.tokens, len(self.text)))
        if self.sentences is not None:
            object.__setattr__(self, "sentences", _in_order("sentences", self.sentences, len(self.text)))
        if self.pos is not None and len(self.pos) != len(self.tokens or ()):
            raise ValueError(f"there are {len(self.pos)} POS tags for {len(self.tokens or ())} tokens")
        if self.annotated_only is not None:
            is_partial = self.entities is not None and self.annotated_only != Coverage()
            coverage = _checked_coverage(self.text, self.annotated_only) if is_partial else None
            object.__setattr__(self, "annotated_only", coverage)

    def covers(self, entity: Entity) -> bool:
        """Whether the annotators looked for such an entity, so that it is wrong unless they marked it."""
        coverage = self.annotated_only
        if coverage is None:
            return self.entities is not None
        if entity in coverage.reviewed:
            return True
        if coverage.labels is not None and entity.label not in coverage.labels:
            return False
        return all(map(coverage.includes, entity.fragments))

    @property
    def rejected(self) -> list[Entity]:
        """The entities that a reviewer judged to be wrong, in order."""
        if self.annotated_only is None:
            return []
        return sorted(set(self.annotated_only.reviewed).difference(self.entities or ()), key=reading_order)

    @property
    def has_only_verdicts(self) -> bool:
        """Whether single entities were judged and nobody searched the text, so that it cannot show recall."""
        coverage = self.annotated_only
        return coverage is not None and bool(coverage.reviewed) and coverage.stretches == ()

    def _repr_html_(self) -> str:
        """The picture that a notebook shows."""
        from nerkit.reporting.html import STYLESHEET, render_document

        return f"<style>{STYLESHEET}</style>{render_document(self)}"


def count_entities(documents: Iterable[Document]) -> int:
    """The number of entities in all the documents. One that is not annotated adds none."""
    return sum(len(document.entities or ()) for document in documents)


def shifted(entity: Entity, by: int) -> Entity:
    """The entity in a text that has ``by`` more characters before it, or fewer if that is negative."""
    return replace(entity, fragments=tuple((start + by, end + by) for start, end in entity.fragments))


def covered_text(text: str, fragments: Sequence[Span]) -> str:
    """The fragments' texts, joined by a space."""
    if len(fragments) == 1:
        start, end = fragments[0]
        return text[start:end]
    return " ".join([text[start:end] for start, end in fragments])


def reading_order(entity: Entity) -> tuple[int, int, tuple[Span, ...], str]:
    """The key that sorts entities as a document does: by their starts, and then the longest first."""
    return entity.start, -entity.end, entity.fragments, entity.label


def _normalize(text: str, entities: Iterable[Entity]) -> list[Entity]:
    distinct: dict[tuple[int, int, tuple[Span, ...], str], Entity] = {}
    for entity in entities:
        fragments = joined(text, entity.fragments) if len(entity.fragments) > 1 else entity.fragments
        start, end = fragments[0][0], fragments[-1][1]
        covered = covered_text(text, fragments)
        if end > len(text):
            raise ValueError(f"an entity ends at {end}, past the text's {len(text)} characters")
        if covered != entity.text or fragments != entity.fragments:
            entity = replace(entity, fragments=fragments, text=covered)
        place = (start, -end, fragments, entity.label)  # As `reading_order` gives it.
        first = distinct.setdefault(place, entity)
        if first is entity:
            continue
        if (entity.score or 0) > (first.score or 0):
            distinct[place] = entity
        elif entity.meta and first.score is None:
            distinct[place] = replace(first, meta=_merged_meta(first.meta, entity.meta))
    return [distinct[place] for place in sorted(distinct)]


def _merged_meta(first: dict[str, Any], second: dict[str, Any]) -> dict[str, Any]:
    """What two annotations of one entity say. Lists, such as concept ids, are joined; else the first wins."""
    merged = dict(first)
    for key, value in second.items():
        kept = merged.setdefault(key, value)
        if isinstance(kept, list) and isinstance(value, list):
            merged[key] = kept + [item for item in value if item not in kept]
        elif isinstance(kept, dict) and isinstance(value, dict):
            merged[key] = _merged_meta(kept, value)
    if first.get("concepts") and "concept_name" not in first:
        # The second's name would pass for that of the first id.
        merged.pop("concept_name", None)
    return merged


def _checked_coverage(text: str, coverage: Coverage) -> Coverage:
    """The coverage with its spans joined as the document's entities are, so that the two can be compared."""
    if coverage.reviewed:
        places = [Entity(entity.label, entity.fragments) for entity in coverage.reviewed]
        coverage = replace(coverage, reviewed=_normalize(text, places))
    if coverage.stretches is None:
        return coverage
    for start, end in coverage.stretches:
        if not 0 <= start < end <= len(text):
            raise ValueError(
                f"an annotated stretch must have 0 <= start < end <= {len(text)}, the length of the text; "
                f"[{start}, {end}] does not"
            )
    return replace(coverage, stretches=joined(text, coverage.stretches))


def joined(text: str, spans: Iterable[Span]) -> tuple[Span, ...]:
    """Of spans that are in order, join those that overlap or have only white space between them."""
    kept: list[Span] = []
    for start, end in spans:
        if kept and not text[kept[-1][1] : start].strip():
            kept[-1] = (kept[-1][0], max(end, kept[-1][1]))
        else:
            kept.append((start, end))
    return tuple(kept)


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
