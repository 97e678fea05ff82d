"""From the detector's spans to entities, on the host and without torch. A standalone export runs this too.

``decoder.py`` has the legend of terms and shapes, and ``numbering.py`` that of labels and nodes.
"""

import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from nerkit.data.document import Span
from nerkit.modules.decoders.chains import best_chains
from nerkit.modules.decoders.decoded import Decoded
from nerkit.modules.decoders.gaps.numbering import CONTINUOUS, END, START, join, split
from nerkit.modules.decoders.listed_spans import ListedCap, ListedSpan, add_entities
from nerkit.text.sentence import Sentence, TokenEntity

# Keeps out the forbidden pointers, whose probability is 0, even with a floor of 0.
_LEAST_PROBABILITY = 1e-9
# Two fragments and the gap between them.
_NARROWEST_OUTER_SPAN = 3

Point = Callable[[list[tuple[int, int, int, int]], int], tuple[np.ndarray, np.ndarray]]
"""Runs the pointers on outer spans, each ``(sentence, start, end, label)``, given the width of the widest.

It gives their probabilities, (outer, 2, width, width), and the spans' counts, (outer,).
"""


class OuterSpan(NamedTuple):
    """An outer span and what was found in it. It is also an item of a trace.

    Attributes:
        outer: The span, with the detector's score.
        expected_count: How many entities it is expected to hold.
        placements: The ways to place its gaps, each scored by its probability given the outer span.
    """

    outer: TokenEntity
    expected_count: float
    placements: list[TokenEntity]

    def entities(self) -> list[TokenEntity]:
        return [own._replace(score=own.score * self.outer.score) for own in self.placements]

    @property
    def anchor(self) -> Span:
        return self.outer.fragments[0]

    def shifted(self, by: int) -> "OuterSpan":
        placements = [placement.shifted(by) for placement in self.placements]
        return OuterSpan(self.outer.shifted(by), self.expected_count, placements)

    def to_json(self, sentence: Sentence) -> dict[str, Any]:
        placements = [
            {"fragments": [list(sentence.characters(own)) for own in fragments], "score": round(score, 6)}
            for _, fragments, score in self.placements
        ]
        return {
            "label": self.outer.label,
            "span": list(sentence.characters(self.anchor)),
            "score": round(self.outer.score, 6),
            "count": round(self.expected_count, 6),
            "placements": placements,
        }


def add_with_gaps(
    spans: Iterable[ListedSpan],
    point: Point,
    outer_cap: ListedCap,
    labels: Sequence[str],
    floor: float,
    trace: bool,
    decoded: Sequence[Decoded],
) -> None:
    """Add the continuous entities, and those inside each outer span, to the results of their sentences.

    Args:
        spans: What the detector found, with its own labels.
        point: Is called once, if there is any outer span.
        outer_cap: Limits the outer spans in which gaps are placed.
        labels: The model's labels.
        floor: The lowest score of an entity to keep.
        trace: Whether to record each outer span too.
        decoded: The result of each sentence.
    """
    continuous = []
    outer_spans = []
    for sentence, start, end, detector_label, score in spans:
        label, kind = split(detector_label)
        if kind == CONTINUOUS:
            continuous.append((sentence, start, end, label, score))
        elif end - start >= _NARROWEST_OUTER_SPAN:
            outer_spans.append((sentence, start, end, label, score))
    add_entities(continuous, labels, decoded)
    for own in decoded if trace else ():
        own.trace["outer_spans"] = []
    if not outer_spans:
        return

    outer_spans = outer_cap.keep_best_listed(outer_spans)
    width = max(end - start for _, start, end, _, _ in outer_spans)
    pointers, counts = point([span[:4] for span in outer_spans], width)
    for index, (sentence, start, end, label, score) in enumerate(outer_spans):
        outer = TokenEntity(labels[label], ((start, end),), score)
        found = _read_outer_span(outer, pointers[index], float(counts[index]), floor)
        decoded[sentence].entities += found.entities()
        if trace:
            decoded[sentence].trace["outer_spans"].append(found)


def _read_outer_span(outer: TokenEntity, pointers: np.ndarray, count: float, floor: float) -> OuterSpan:
    """Find the entities of one outer span.

    The probabilities of all chains from its first word to its last add up to 1. Multiplied by the count,
    they say how likely each chain is to be among the entities.

    Args:
        outer: The span, with the detector's score.
        pointers: (2, width, width), the probabilities whose logs `GapPointers` gives for it.
        count: How many entities it is expected to hold, which is at least 1.
        floor: The lowest score of an entity to keep.
    """
    least = max(floor / count / max(outer.score, _LEAST_PROBABILITY), _LEAST_PROBABILITY)

    def links_from(node: int) -> list[tuple[int, float]]:
        word, kind = split(node)
        probabilities = pointers[kind, word]  # (width,)
        destinations = np.flatnonzero(probabilities >= least).tolist()
        next_kind = END if kind == START else START
        return [(join(to_word, next_kind), float(probabilities[to_word])) for to_word in destinations]

    last_node = join(outer.end - outer.start - 1, END)
    placements = []
    for probability, nodes in best_chains(0, last_node, links_from, operator.mul, least).get(last_node, ()):
        words = [outer.start + split(node)[0] for node in nodes]
        fragments = tuple((first, last + 1) for first, last in zip(words[::2], words[1::2], strict=True))
        placements.append(TokenEntity(outer.label, fragments, min(1.0, count * probability)))
    return OuterSpan(outer, count, placements)
