"""The decoders ``tagger`` and ``crf`` in a standalone export. Nothing here needs torch."""

from collections.abc import Sequence

from overrides import override

from nerkit.config import Positive
from nerkit.modules.decoders.decoded import Decoded
from nerkit.modules.decoders.exported import Arrays, ExportedDecoder
from nerkit.modules.decoders.listed_spans import ListedCap
from nerkit.modules.decoders.tagging.marginals import read_marginals
from nerkit.modules.decoders.tagging.tags import read_tags
from nerkit.text.sentence import TokenEntity


@ExportedDecoder.register("tagger")
class ExportedTagger(ExportedDecoder):
    """Reads entities off each word's best tag."""

    def __init__(self, labels: Sequence[str]) -> None:
        self.labels = labels

    @override
    def decode(self, outputs: Arrays, floor: float, trace: bool) -> list[Decoded]:
        rows = zip(outputs["tags"].tolist(), outputs["scores"].tolist(), strict=True)
        return [Decoded(list(read_tags(tags, scores, self.labels))) for tags, scores in rows]

    @override
    def reaches(self, entity: TokenEntity) -> bool:
        return len(entity.fragments) == 1


@ExportedDecoder.register("crf")
class ExportedCrf(ExportedTagger):
    """Sums over the tag sequences, to find each entity's probability.

    Args:
        max_spans: The most candidates in one sentence.
    """

    def __init__(self, labels: Sequence[str], max_spans: Positive) -> None:
        super().__init__(labels)
        self.cap = ListedCap("max_spans", max_spans)

    @override
    def decode(self, outputs: Arrays, floor: float, trace: bool) -> list[Decoded]:
        emissions, transitions = outputs["emissions"], outputs["transitions"]
        return read_marginals(emissions, transitions, outputs["mask"], self.labels, self.cap, floor, trace)
