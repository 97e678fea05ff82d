"""The decoder ``word_pairs`` in a standalone export. Nothing here needs torch."""

from collections.abc import Sequence

from overrides import override

from nerkit.config import Positive
from nerkit.modules.decoders.decoded import Decoded
from nerkit.modules.decoders.exported import Arrays, ExportedDecoder
from nerkit.modules.decoders.listed_spans import ListedCap, read_detections
from nerkit.modules.decoders.word_pairs.reading import read_grids


@ExportedDecoder.register("word_pairs")
class ExportedWordPairs(ExportedDecoder):
    """Follows the links from each closing's first word to its last.

    Args:
        max_spans: The most closings in one sentence.
    """

    def __init__(self, labels: Sequence[str], max_spans: Positive) -> None:
        self.labels = labels
        self.cap = ListedCap("max_spans", max_spans)

    @override
    def decode(self, outputs: Arrays, floor: float, trace: bool) -> list[Decoded]:
        closings = self.cap.keep_best_arrays(read_detections(outputs)).listed()
        return read_grids(closings, outputs["links"], self.labels, floor, trace)
