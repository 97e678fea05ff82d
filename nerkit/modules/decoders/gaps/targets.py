"""What the detector and the pointers learn. ``decoder.py`` has the legend of terms and shapes."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from nerkit.modules.decoders.chains import unambiguous
from nerkit.modules.decoders.gaps.numbering import CONTINUOUS, OUTER, join, nodes_of, split
from nerkit.text.sentence import TokenEntity


@dataclass
class GapTargets:
    """The targets of a batch.

    Attributes:
        spans: For the detector, each as ``(sentence, start, end, the detector's label)``.
        scores: The probability to learn for each of those.
        outer_spans: For the pointers, each as ``(sentence, start, end, label)``.
        outer_scores: The highest score of an entity in each.
        counts: How many entities each holds. Beside the best, one counts by its share of the best's score.
        pointers: Those of each entity, as ``(outer span's index, kind, from word, to word)``. Entities that
            part at a word teach it to divide its probability among them.
        pointer_weights: For each pointer, its entity's score.
    """

    spans: list[tuple[int, int, int, int]] = field(default_factory=list)
    scores: list[float] = field(default_factory=list)
    outer_spans: list[tuple[int, int, int, int]] = field(default_factory=list)
    outer_scores: list[float] = field(default_factory=list)
    counts: list[float] = field(default_factory=list)
    pointers: list[tuple[int, int, int, int]] = field(default_factory=list)
    pointer_weights: list[float] = field(default_factory=list)


def gap_targets(gold: Sequence[Sequence[TokenEntity]], labels: Sequence[str]) -> GapTargets:
    """The targets for the entities of each sentence, given the model's labels."""
    targets = GapTargets()
    for sentence, entities in enumerate(gold):
        to_learn = [entity for entity in entities if entity.score > 0]
        for entity in to_learn:
            if len(entity.fragments) == 1:
                detector_label = join(labels.index(entity.label), CONTINUOUS)
                targets.spans.append((sentence, entity.start, entity.end, detector_label))
                targets.scores.append(entity.score)
        for (label, start, end), group in group_by_outer_span(to_learn).items():
            _add_outer_span(targets, (sentence, start, end, labels.index(label)), group)
    return targets


def group_by_outer_span(entities: Sequence[TokenEntity]) -> dict[tuple[str, int, int], list[TokenEntity]]:
    """The discontinuous entities that pointers can give back, by their label, start and end."""
    groups = defaultdict(list)
    for entity in entities:
        if len(entity.fragments) > 1:
            groups[entity.label, entity.start, entity.end].append(entity)
    return {outer: unambiguous(group, nodes_of) for outer, group in groups.items()}


def pointers_of(entity: TokenEntity) -> list[tuple[int, int, int]]:
    """The pointers that lead through a discontinuous entity, each as ``(kind, from word, to word)``."""
    nodes = map(split, nodes_of(entity))
    return [(kind, word, next_word) for (word, kind), (next_word, _) in pairwise(nodes)]


def _add_outer_span(
    targets: GapTargets, outer: tuple[int, int, int, int], entities: Sequence[TokenEntity]
) -> None:
    sentence, start, end, label = outer
    best_score = max(entity.score for entity in entities)
    targets.spans.append((sentence, start, end, join(label, OUTER)))
    targets.scores.append(best_score)
    for entity in entities:
        for pointer in pointers_of(entity):
            targets.pointers.append((len(targets.outer_spans), *pointer))
            targets.pointer_weights.append(entity.score)
    targets.outer_spans.append(outer)
    targets.outer_scores.append(best_score)
    targets.counts.append(sum(entity.score for entity in entities) / best_score)
