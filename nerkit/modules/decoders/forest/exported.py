"""The decoders ``forest`` and ``backward_forest`` in a standalone export. Nothing here needs torch.

``decoder.py`` has the legend of terms and shapes, and ``graphs.py`` says what the graphs take and give.
"""

from collections.abc import Sequence
from functools import partial
from typing import Literal

import numpy as np
from overrides import override

from nerkit.config import Positive
from nerkit.modules.decoders.decoded import Decoded
from nerkit.modules.decoders.exported import Arrays, ExportedDecoder, OpenGraph
from nerkit.modules.decoders.forest.mirroring import mirror, turn_round
from nerkit.modules.decoders.forest.reading import ForestReader, Step
from nerkit.modules.decoders.listed_spans import ListedCap, SpanArrays, read_detections, start_results
from nerkit.text.sentence import TokenEntity

STEP_GRAPH = "step"
PATH_ARRAYS = ("path_sentence", "path_state", "path_cell", "path_memory")
"""The outputs in which a graph leaves its paths. The next step reads them with ``parent_`` before each."""


@ExportedDecoder.register("forest")
class ExportedForest(ExportedDecoder):
    """Follows the paths from the roots, with one run of the step's graph for each depth of a batch.

    Args:
        depth: The most fragments in an entity.
        ending: Whether the step's graph scores the end of a path, or its best child does.
        max_paths: The most live paths at one depth in one sentence.
        missed_root_widths: The widths of the spans that the root detector can never find.
        missed_later_widths: The same for the continuation detector.
    """

    def __init__(
        self,
        labels: Sequence[str],
        open_graph: OpenGraph,
        depth: Positive,
        ending: Literal["score", "childless"],
        max_paths: Positive,
        missed_root_widths: Sequence[int] = (),
        missed_later_widths: Sequence[int] = (),
    ) -> None:
        self.reader = ForestReader(labels, depth, ending, ListedCap("max_paths", max_paths))
        if depth > 1:
            self.step = open_graph(STEP_GRAPH)
        self.missed_root_widths = set(missed_root_widths)
        self.missed_later_widths = set(missed_later_widths)

    @override
    def decode(self, outputs: Arrays, floor: float, trace: bool) -> list[Decoded]:
        decoded = start_results(outputs, trace)
        found = SpanArrays(outputs["spans"], outputs["scores"])
        distinct = found.best_of_each_place()
        roots, passes_gate = found.at(distinct), outputs["passes_gate"][distinct]
        self.reader.add_entities(roots, passes_gate, partial(self._take_step, outputs), floor, trace, decoded)
        return decoded

    @override
    def reaches(self, entity: TokenEntity) -> bool:
        root_width, *later_widths = (end - start for start, end in entity.fragments)
        return (
            len(entity.fragments) <= self.reader.depth
            and root_width not in self.missed_root_widths
            and self.missed_later_widths.isdisjoint(later_widths)
        )

    def _take_step(
        self, outputs: Arrays, parents: Arrays | None, fragments: np.ndarray, floor: float
    ) -> Step:
        """Given the outputs of the main graph, which holds the empty paths, this is a `TakeStep`."""
        stepped = self.step(
            **{f"parent_{name}": (parents or outputs)[name] for name in PATH_ARRAYS},
            fragments=fragments,
            prepared=outputs["prepared"],
            mask=outputs["mask"],
            floor=np.array(floor, np.float32),
        )
        return Step(stepped, read_detections(stepped), stepped.get("stops"))


@ExportedDecoder.register("backward_forest")
class ExportedBackwardForest(ExportedForest):
    """A forest whose graphs read each sentence in reverse order. Its arguments are those of ``forest``."""

    @override
    def decode(self, outputs: Arrays, floor: float, trace: bool) -> list[Decoded]:
        return turn_round(super().decode(outputs, floor, trace), outputs["mask"].sum(1).tolist(), trace)

    @override
    def reaches(self, entity: TokenEntity) -> bool:
        return super().reaches(mirror(entity, entity.end))
