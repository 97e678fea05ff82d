"""Growing a forest and reading its entities, on the host and without torch. An export runs this too.

``decoder.py`` has the legend of terms and shapes.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from nerkit.modules.decoders.decoded import Decoded
from nerkit.modules.decoders.listed_spans import ListedCap, SpanArrays
from nerkit.text.sentence import TokenEntity

CHILDLESS_FLOOR = 0.01
"""With the ending ``childless``, a child that is too weak to be reported still lowers its parent's score."""


class Step(NamedTuple):
    """What the network makes of the fragments at one depth, each of which ends a path.

    Attributes:
        paths: The network's state for those paths. The host only hands it to the next step.
        children: The next fragments, each with its own score. The row of each is the index of its path.
        stops: (paths,), the probability that an entity ends with each path. With the ending ``childless``,
            the network has none.
    """

    paths: Any
    children: SpanArrays
    stops: np.ndarray | None


TakeStep = Callable[[Any, np.ndarray, float], Step]
"""Runs steps 2 and 3 on all live paths of a batch.

It is given the last `Step.paths`, or None before the first step; the (paths, 4) places of the fragments that
extend those; and the lowest score of a child to return.
"""


class _Level(NamedTuple):
    """The nodes at one depth.

    Attributes:
        fragments: Each node's fragment, with the score of its whole path from the root. A root's row is its
            sentence. Any other node's row is the index of its parent in the level above.
        stops: (nodes,), the probability that an entity ends at each node.
    """

    fragments: SpanArrays
    stops: np.ndarray


@dataclass(frozen=True)
class ForestReader:
    """Follows the paths from a batch's roots, and turns each into a candidate.

    Attributes:
        labels: The model's labels.
        depth: The most fragments in an entity.
        ending: ``score`` or ``childless``, as the decoder has it.
        cap: Limits a sentence's paths at each depth.
    """

    labels: Sequence[str]
    depth: int
    ending: str
    cap: ListedCap

    def add_entities(
        self,
        roots: SpanArrays,
        passes_gate: np.ndarray,
        take_step: TakeStep,
        floor: float,
        trace: bool,
        decoded: Sequence[Decoded],
    ) -> None:
        """Add each path as a candidate, scored by the path's score times its stop.

        Args:
            roots: What the root detector found.
            passes_gate: (roots,), true on those that may have children.
            take_step: Is called once for each depth at which a path is still live.
            floor: The lowest score to keep, for a path as for an entity.
            trace: Whether to record every node too.
            decoded: The result of each sentence.
        """
        kept = self.cap.choose(roots.rows, roots.scores)
        leaves, followed = roots.at(kept[~passes_gate[kept]]), roots.at(kept[passes_gate[kept]])
        self._read([_without_children(leaves)], floor, trace, decoded)
        self._read(list(self._grow(followed, take_step, floor)), floor, trace, decoded)

    def _grow(self, roots: SpanArrays, take_step: TakeStep, floor: float) -> Iterator[_Level]:
        """The levels from the roots down, until no path goes on."""
        child_floor = floor if self.ending == "score" else min(floor, CHILDLESS_FLOOR)
        paths = None
        fragments = roots
        sentences = roots.rows  # (paths,), the sentence that each fragment is in.
        for _ in range(self.depth - 1):
            if not len(sentences):
                break
            paths, children, stops = take_step(paths, fragments.places, child_floor)
            if stops is None:
                best_child = np.zeros_like(fragments.scores)  # (paths,)
                np.maximum.at(best_child, children.rows, children.scores)
                stops = 1 - best_child
            yield _Level(fragments, stops)

            path_scores = children.scores * fragments.scores[children.rows]  # (children,)
            children = SpanArrays(children.places, path_scores).at(path_scores >= floor)
            fragments = children.at(self.cap.choose(sentences[children.rows], children.scores))
            sentences = sentences[fragments.rows]
        # A path at the greatest depth cannot go on.
        yield _without_children(fragments)

    def _read(self, levels: Sequence[_Level], floor: float, trace: bool, decoded: Sequence[Decoded]) -> None:
        # The sentence, the fragments and the score of each path in the level above. At first, all are empty.
        parents: list[tuple[int, tuple, float]] = [(sentence, (), 1.0) for sentence in range(len(decoded))]
        for level in levels:
            nodes = []
            listed = zip(level.fragments.listed(), level.stops.tolist(), strict=True)
            for (parent, start, end, label, path_score), stop in listed:
                sentence, earlier_fragments, parent_score = parents[parent]
                fragments = (*earlier_fragments, (start, end))
                nodes.append((sentence, fragments, path_score))
                name, score = self.labels[label], path_score * stop
                if score >= floor:
                    decoded[sentence].entities.append(TokenEntity(name, fragments, score))
                if trace:
                    fragment_score = path_score / parent_score if path_score else 0.0
                    decoded[sentence].nodes.append((TokenEntity(name, fragments, fragment_score), stop))
            parents = nodes


def _without_children(fragments: SpanArrays) -> _Level:
    """Nodes at which an entity is sure to end."""
    return _Level(fragments, stops=np.ones_like(fragments.scores))
