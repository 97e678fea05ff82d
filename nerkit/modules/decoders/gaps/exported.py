"""The decoder ``gaps`` in a standalone export. Nothing here needs torch."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from overrides import override

from nerkit.config import Positive
from nerkit.modules.decoders.decoded import Decoded
from nerkit.modules.decoders.exported import Arrays, ExportedDecoder, OpenGraph
from nerkit.modules.decoders.gaps.outer_spans import add_with_gaps
from nerkit.modules.decoders.listed_spans import ListedCap, read_detections, start_results
from nerkit.text.sentence import TokenEntity

POINTER_GRAPH = "gaps"


@ExportedDecoder.register("gaps")
class ExportedGaps(ExportedDecoder):
    """Lists the continuous entities, and runs a graph that places gaps on the outer spans.

    Args:
        max_spans: The most spans of both kinds in one sentence.
        max_outer_spans: The most of those in which gaps are placed.
        missed_widths: The widths of the spans that the detector can never find.
    """

    def __init__(
        self,
        labels: Sequence[str],
        open_graph: OpenGraph,
        max_spans: Positive,
        max_outer_spans: Positive,
        missed_widths: Sequence[int] = (),
    ) -> None:
        self.labels = labels
        self.pointers = open_graph(POINTER_GRAPH)
        self.cap = ListedCap("max_spans", max_spans)
        self.outer_cap = ListedCap("max_outer_spans", max_outer_spans)
        self.missed_widths = set(missed_widths)

    @override
    def decode(self, outputs: Arrays, floor: float, trace: bool) -> list[Decoded]:
        decoded = start_results(outputs, trace)
        spans = self.cap.keep_best_arrays(read_detections(outputs)).listed()
        point = partial(self._point, outputs["states"])
        add_with_gaps(spans, point, self.outer_cap, self.labels, floor, trace, decoded)
        return decoded

    @override
    def reaches(self, entity: TokenEntity) -> bool:
        return entity.end - entity.start not in self.missed_widths

    def _point(
        self, states: np.ndarray, outer_spans: list[tuple[int, int, int, int]], width: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Given the token states, this is a `Point`."""
        places = np.array(outer_spans, np.int64)  # (outer, 4)
        # The graph projects every state that it is given, and most sentences have no outer span.
        sentences, places[:, 0] = np.unique(places[:, 0], return_inverse=True)
        positions = np.arange(width, dtype=np.int64)
        placed = self.pointers(states=states[sentences], outer_spans=places, positions=positions)
        return placed["pointers"], placed["counts"]
