"""Letting better entities lower the scores of those that they overlap."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Sequence

from nerkit.features.overlaps import words_of
from nerkit.text.sentence import TokenEntity

Penalty = Callable[[TokenEntity, TokenEntity], float]


def iou(one: TokenEntity, other: TokenEntity) -> float:
    ours, theirs = words_of(one), words_of(other)
    return len(ours & theirs) / len(ours | theirs)


def suppress(candidates: Sequence[TokenEntity], penalty: Penalty) -> list[TokenEntity]:
    """Keep the best, multiply each rival's score by ``penalty(best, rival)``, and repeat. 0 removes it.

    Rivals share a word. A discontinuous entity and one that shares a whole fragment with it are not rivals.
    """
    holders = defaultdict(list)
    for number, entity in enumerate(candidates):
        for word in words_of(entity):
            holders[word].append(number)
    scores = {number: entity.score for number, entity in enumerate(candidates)}
    queue = sorted((-score, number) for number, score in scores.items())
    kept = []
    while queue:
        negated, number = heapq.heappop(queue)
        if scores.get(number) != -negated:
            continue
        best = candidates[number]._replace(score=scores.pop(number))
        kept.append(best)
        for rival in {other for word in words_of(best) for other in holders[word] if other in scores}:
            factor = 1.0 if _related(best, candidates[rival]) else penalty(best, candidates[rival])
            if factor == 0:
                del scores[rival]
            elif factor != 1:
                scores[rival] *= factor
                heapq.heappush(queue, (-scores[rival], rival))
    return kept


def _related(one: TokenEntity, other: TokenEntity) -> bool:
    """Whether they share a whole fragment, and at least one of them is discontinuous."""
    is_either_discontinuous = len(one.fragments) > 1 or len(other.fragments) > 1
    return is_either_discontinuous and not set(one.fragments).isdisjoint(other.fragments)
