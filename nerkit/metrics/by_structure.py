from collections.abc import Iterator, Mapping, Set
from functools import partial

from overrides import override

from nerkit.data.document import Document, Entity
from nerkit.data.structure import Layout, nested_entities, overlap_classes, overlapping_pairs
from nerkit.metrics.base import Metric
from nerkit.metrics.counts import Counts, SliceMetric, count_slices


@Metric.register("by_structure")
class ByStructure(SliceMetric):
    """Exact match on flat, nested and discontinuous entities, and by how discontinuous ones overlap."""

    key = "by_structure"

    def __init__(self) -> None:
        overlaps = [f"{side}_overlap" for side in ("no", "left", "right", "multiple")]
        names = ["flat", "nested", "discontinuous_only", *overlaps, "sentences_with_discontinuous"]
        self.totals = dict.fromkeys(names, Counts())

    @override
    def count(self, gold: Document, predicted: Document) -> Mapping[str, Counts]:
        gold_entities = gold.entities or []
        predictions = predicted.entities or []
        layout = Layout(gold)
        sentences = {layout.sentence_of(entity) for entity in gold_entities if entity.discontinuous}

        def slices_of(entity: Entity, nested: Set[Entity], overlaps: Mapping[Entity, str]) -> Iterator[str]:
            if entity in nested:
                yield "nested"
            if entity.discontinuous:
                yield from ("discontinuous_only", f"{overlaps[entity]}_overlap")
            elif entity not in nested:
                yield "flat"
            if sentences and layout.sentence_of(entity) in sentences:
                yield "sentences_with_discontinuous"

        nested_gold = nested_entities(gold_entities)
        of_gold = partial(slices_of, nested=nested_gold, overlaps=overlap_classes(gold_entities))
        # The gold alone says where the text is nested. Wrong answers that nest in one another over flat gold
        # are errors on flat entities.
        on_nested_gold = {predictions[i] for i, _ in overlapping_pairs(predictions, list(nested_gold))}
        of_wrong = partial(slices_of, nested=on_nested_gold, overlaps=overlap_classes(predictions))
        return count_slices(gold, predicted, of_gold, of_wrong)
