"""A detector's spans once they are on the host, as plain lists. Nothing here needs torch."""

import logging
from collections.abc import Iterable, Sequence
from itertools import groupby, islice

from nerkit.modules.decoders.decoded import Decoded
from nerkit.text.sentence import TokenEntity

logger = logging.getLogger(__name__)

ListedSpan = tuple[int, int, int, int, float]
"""A sentence, a start, an end, a label and a score."""


class ListedCap:
    """A limit on the candidates of one sentence, which warns the first time that it drops any.

    Args:
        key: The decoder's argument that sets the limit, for the warning.
        most: The limit.
    """

    def __init__(self, key: str, most: int) -> None:
        self.key = key
        self.most = most
        self._has_warned = False

    def keep_best_listed(self, spans: Sequence[ListedSpan]) -> list[ListedSpan]:
        """The best spans of each sentence, by sentence and then from the highest score down."""
        ordered = sorted(spans, key=lambda span: (span[0], -span[-1]))
        by_sentence = groupby(ordered, key=lambda span: span[0])
        kept = [span for _, own in by_sentence for span in islice(own, self.most)]
        if len(kept) < len(spans):
            self._warn()
        return kept

    def _warn(self) -> None:
        if not self._has_warned:
            self._has_warned = True
            logger.warning(
                "A sentence had more than %d candidates, and only the best were kept. That is usual for a "
                "barely trained model or a threshold near 0. Otherwise raise %s under model.decoder.",
                self.most,
                self.key,
            )


def add_entities(spans: Iterable[ListedSpan], labels: Sequence[str], decoded: Sequence[Decoded]) -> None:
    """Add each span, as a continuous entity, to the result of its sentence."""
    for sentence, start, end, label, score in spans:
        decoded[sentence].entities.append(TokenEntity(labels[label], ((start, end),), score))


def add_proposals(boxes: Iterable[Sequence[int]], decoded: Sequence[Decoded]) -> None:
    """Add boxes to their sentences' traces. Each is a sentence, and its edges before and after moving."""
    for sentence, start, end, moved_start, moved_end in boxes:
        decoded[sentence].proposals.append((start, end, moved_start, moved_end))
