"""The decoder ``spans`` in a standalone export. Nothing here needs torch."""

from collections.abc import Sequence

from overrides import override

from nerkit.config import Positive
from nerkit.modules.decoders.decoded import Decoded
from nerkit.modules.decoders.exported import Arrays, ExportedDecoder
from nerkit.modules.decoders.listed_spans import ListedCap, add_entities, read_detections, start_results
from nerkit.text.sentence import TokenEntity


@ExportedDecoder.register("spans")
class ExportedSpans(ExportedDecoder):
    """Lists the spans that the detector found.

    Args:
        max_spans: The most candidates in one sentence.
        missed_widths: The widths of the spans that the detector can never find.
    """

    def __init__(self, labels: Sequence[str], max_spans: Positive, missed_widths: Sequence[int] = ()) -> None:
        self.labels = labels
        self.cap = ListedCap("max_spans", max_spans)
        self.missed_widths = set(missed_widths)

    @override
    def decode(self, outputs: Arrays, floor: float, trace: bool) -> list[Decoded]:
        decoded = start_results(outputs, trace)
        add_entities(self.cap.keep_best_arrays(read_detections(outputs)).listed(), self.labels, decoded)
        return decoded

    @override
    def reaches(self, entity: TokenEntity) -> bool:
        return len(entity.fragments) == 1 and entity.end - entity.start not in self.missed_widths
