"""A detector's spans once they are on the host, as arrays or plain lists. Nothing here needs torch."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from nerkit.modules.decoders.decoded import Decoded
from nerkit.text.sentence import TokenEntity

logger = logging.getLogger(__name__)

ListedSpan = tuple[int, int, int, int, float]
"""A sentence, a start, an end, a label and a score."""


class SpanArrays(NamedTuple):
    """Scored spans.

    Attributes:
        places: (spans, 4), with a row, a start, an end and a label for each.
        scores: (spans,)
    """

    places: np.ndarray
    scores: np.ndarray

    @property
    def rows(self) -> np.ndarray:
        return self.places[:, 0]

    def at(self, index: np.ndarray) -> "SpanArrays":
        """The spans at some indices, or those where a mask is true."""
        return SpanArrays(self.places[index], self.scores[index])

    def listed(self) -> list[ListedSpan]:
        return list(zip(*self.places.T.tolist(), self.scores.tolist(), strict=True))

    def best_of_each_place(self) -> np.ndarray:
        """The index of each labelled span's best score, since several boxes may land in one place."""
        order = np.lexsort((-self.scores, *self.places.T))  # By place, and then from the highest score down.
        ordered = self.places[order]
        is_first = np.ones(len(order), bool)
        is_first[1:] = (ordered[1:] != ordered[:-1]).any(1)
        return np.sort(order[is_first])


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

    def choose(self, sentences: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """The indices of each sentence's best items, by sentence and then from the highest score down."""
        order = np.lexsort((-scores, sentences))
        ordered = sentences[order]
        rank_in_sentence = np.arange(len(order)) - np.searchsorted(ordered, ordered)
        kept = order[rank_in_sentence < self.most]
        if len(kept) < len(order):
            self._warn()
        return kept

    def keep_best_arrays(self, spans: SpanArrays) -> SpanArrays:
        """The spans that `choose` keeps, given that their rows are sentences."""
        return spans.at(self.choose(spans.rows, spans.scores))

    def keep_best_listed(self, spans: Sequence[ListedSpan]) -> list[ListedSpan]:
        """The spans that `choose` keeps."""
        kept = self.choose(np.array([span[0] for span in spans]), np.array([span[-1] for span in spans]))
        return [spans[index] for index in kept.tolist()]

    def _warn(self) -> None:
        if not self._has_warned:
            self._has_warned = True
            logger.warning(
                "A sentence had more than %d candidates, and only the best were kept. That is usual for a "
                "barely trained model, a threshold near 0 or a member of an ensemble. Otherwise raise %s "
                "under model.decoder.",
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


def read_detections(outputs: Mapping[str, np.ndarray]) -> SpanArrays:
    """The distinct labelled spans among what `as_graph_outputs` had a graph give."""
    found = SpanArrays(outputs["spans"], outputs["scores"])
    return found.at(found.best_of_each_place())


def start_results(outputs: Mapping[str, np.ndarray], trace: bool) -> list[Decoded]:
    """A result for each sentence of a graph's batch. It holds only the proposals, and those in a trace."""
    decoded = [Decoded() for _ in range(len(outputs["mask"]))]
    if trace and "proposals" in outputs:
        add_proposals(outputs["proposals"].tolist(), decoded)
    return decoded
