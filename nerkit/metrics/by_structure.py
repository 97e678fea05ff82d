from collections.abc import Callable, Iterator, Mapping, Sequence

from overrides import override

from nerkit.data.document import Document, Entity
from nerkit.data.structure import Layout, nested_entities, overlap_classes
from nerkit.metrics.base import Metric
from nerkit.metrics.counts import Counts, SliceMetric, count_slices


@Metric.register("by_structure")
class ByStructure(SliceMetric):
    """Exact match on flat, nested and discontinuous entities, and by how discontinuous ones overlap."""

    key = "by_structure"

    def __init__(self) -> None:
        overlaps = [f"{side}_overlap" for side in ("no", "left", "right", "multiple")]
        super().__init__(["flat", "nested", "discontinuous_only", "sentences_with_discontinuous", *overlaps])

    @override
    def count(self, gold: Document, predicted: Document) -> Mapping[str, Counts]:
        layout = Layout(gold)
        sentences = {layout.sentence_of(entity) for entity in gold.entities or () if entity.discontinuous}

        def among(entities: Sequence[Entity]) -> Callable[[Entity], Iterator[str]]:
            nested, overlaps = nested_entities(entities), overlap_classes(entities)

            def slices_of(entity: Entity) -> Iterator[str]:
                if entity in nested:
                    yield "nested"
                if entity.discontinuous:
                    yield from ("discontinuous_only", f"{overlaps[entity]}_overlap")
                elif entity not in nested:
                    yield "flat"
                if sentences and layout.sentence_of(entity) in sentences:
                    yield "sentences_with_discontinuous"

            return slices_of

        # Among the gold, a wrong prediction would count as nested in the very entity that it nearly matches.
        return count_slices(gold, predicted, among(gold.entities or ()), among(predicted.entities or ()))
