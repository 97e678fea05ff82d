"""Gold entities as trees of fragments, a depth at a time. Nothing here needs torch.

Entities that have one label and begin with the same fragments share those nodes. So "pain in knees" and
"pain in ... hips" are two trees, since their first fragments differ, while "left knee ... swollen" and
"left knee ... stiff" are one root with two children.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from nerkit.text.sentence import TokenEntity

_Fragment = tuple[int, int, int, int]


class Level(NamedTuple):
    """The nodes at one depth, and what the forest should learn of each.

    The targets are chosen so that their product along a path, with the last node's stop, is the entity's
    score. An annotated entity has the score 1, so every score here is 1 and every stop is 0 or 1. In
    distillation an entity has its teacher's score. If that is 0.9 for A and 0.3 for A ... B, then the node
    A has the score 0.9 and the stop 1, and its child B has the score 1/3 and the stop 1. Stopping and
    going on are not alternatives, since both can be entities, so the two need not add up to 1.

    Attributes:
        spans: Each node's fragment as ``(row, start, end, label)``. A root's row is its sentence. Any other
            node's row is the index of its parent in the level above.
        scores: The probability of each fragment, given its parent.
        stops: The probability that an entity ends at each node, given the node.
    """

    spans: list[_Fragment]
    scores: list[float]
    stops: list[float]


@dataclass
class _Node:
    index: int  # Among the nodes of its level.
    parent: "_Node | None"
    best_through: float = 0.0  # The highest score of an entity whose path ends here or passes through.
    best_ending: float = 0.0  # The highest score of an entity whose path ends here.


def levels(gold: Sequence[Sequence[TokenEntity]], labels: Sequence[str], depth: int) -> list[Level]:
    """Merge the entities of a batch into a trie.

    Args:
        gold: The entities of each sentence. Those with more than ``depth`` fragments are left out.
        labels: The model's labels.
        depth: How many levels to return. The deeper ones may be empty.
    """
    nodes_by_depth: list[dict[_Fragment, _Node]] = [{} for _ in range(depth)]
    for sentence, entities in enumerate(gold):
        for entity in entities:
            if len(entity.fragments) <= depth and entity.score > 0:
                _insert(nodes_by_depth, entity, sentence, labels.index(entity.label))
    return [_level_of(nodes) for nodes in nodes_by_depth]


def best_children(level: Level, next_level: Level) -> list[float]:
    """For each node of ``level``, the score of its best child, or 0 if it has none."""
    best = [0.0] * len(level.spans)
    for (parent, *_), score in zip(next_level.spans, next_level.scores, strict=True):
        best[parent] = max(best[parent], score)
    return best


def _insert(
    nodes_by_depth: list[dict[_Fragment, _Node]], entity: TokenEntity, sentence: int, label: int
) -> None:
    node = None
    for nodes, (start, end) in zip(nodes_by_depth, entity.fragments, strict=False):
        row = sentence if node is None else node.index
        node = nodes.setdefault((row, start, end, label), _Node(index=len(nodes), parent=node))
        node.best_through = max(node.best_through, entity.score)
    assert node is not None
    node.best_ending = max(node.best_ending, entity.score)


def _level_of(nodes: dict[_Fragment, _Node]) -> Level:
    scores = [node.best_through / (node.parent.best_through if node.parent else 1) for node in nodes.values()]
    stops = [node.best_ending / node.best_through for node in nodes.values()]
    return Level(list(nodes), scores, stops)
