"""What a decoder returns for a sentence. Nothing here needs torch."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from nerkit.data.document import Span
from nerkit.data.entity_meta import Attributes
from nerkit.text.sentence import Sentence, TokenEntity


class TraceItem(Protocol):
    """One step of a decoder's working, in tokens. The predictor moves and converts it without reading it."""

    @property
    def anchor(self) -> Span:
        """In a long sentence, the item is taken from the window in which this span is most central."""

    def shifted(self, by: int) -> "TraceItem":
        """The same item, ``by`` tokens further on."""

    def to_json(self, sentence: Sentence) -> Any:
        """The item as it appears in a document's ``meta["trace"]``, in characters."""


@dataclass
class Decoded:
    """What a decoder found in one sentence, in tokens.

    Attributes:
        entities: The candidates, from which the selector chooses.
        proposals: A shorthand for trace items: each proposal's ``(start, end, moved start, moved end)``.
        nodes: A shorthand for trace items: each path, scored by its last fragment, and its score for
            ending there.
        trace: Any other working that was asked for, under the key that it gets in ``meta["trace"]``.
        attributes: Those of each candidate. The model's attribute head fills this in, after the decoder.
    """

    entities: list[TokenEntity] = field(default_factory=list)
    proposals: list[tuple[int, int, int, int]] = field(default_factory=list)
    nodes: list[tuple[TokenEntity, float]] = field(default_factory=list)
    trace: dict[str, list[TraceItem]] = field(default_factory=dict)
    attributes: dict[TokenEntity, Attributes] = field(default_factory=dict)

    def trace_items(self) -> dict[str, Sequence[TraceItem]]:
        """The whole trace, with the two shorthands spelled out."""
        return {
            "proposals": [_Proposal(*proposal) for proposal in self.proposals],
            "nodes": [Node(*node) for node in self.nodes],
            **self.trace,
        }


class _Proposal(NamedTuple):
    start: int
    end: int
    moved_start: int
    moved_end: int

    @property
    def anchor(self) -> Span:
        return self.start, self.end

    def shifted(self, by: int) -> "_Proposal":
        return _Proposal(*(edge + by for edge in self))

    def to_json(self, sentence: Sentence) -> list[int]:
        return [*sentence.characters(self.anchor), *sentence.characters((self.moved_start, self.moved_end))]


class Node(NamedTuple):
    """A node of a forest, as a trace item. Its path lists the fragments from the root down."""

    path: TokenEntity
    stop: float

    @property
    def anchor(self) -> Span:
        # A tree stays whole, in the window of its root.
        return self.path.fragments[0]

    def shifted(self, by: int) -> "Node":
        return Node(self.path.shifted(by), self.stop)

    def to_json(self, sentence: Sentence) -> dict[str, Any]:
        return {
            "label": self.path.label,
            "fragments": [list(sentence.characters(fragment)) for fragment in self.path.fragments],
            "score": round(self.path.score, 6),
            "stop": round(self.stop, 6),
        }
