"""Reading entities off a CRF's scores, on the host and without torch. A standalone export runs this too.

A *marginal* is the probability of all the tag sequences that have something in common, such as an entity.
The forward-backward algorithm finds them, in log space. The shapes are those of ``layers/crf.py``.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from nerkit.data.document import Span
from nerkit.modules.decoders.decoded import Decoded
from nerkit.modules.decoders.listed_spans import ListedCap, SpanArrays, add_entities
from nerkit.modules.decoders.tagging.tags import BEGIN, INSIDE, OUTSIDE, tag_names, tag_of
from nerkit.text.sentence import Sentence

# Is added to a probability before its log is taken, since that of a forbidden tag is 0.
_TINY = 1e-300


class WordTag(NamedTuple):
    """A trace item: a word's likeliest tag, with its probability."""

    word: int
    tag: str
    score: float

    @property
    def anchor(self) -> Span:
        return self.word, self.word + 1

    def shifted(self, by: int) -> "WordTag":
        return self._replace(word=self.word + by)

    def to_json(self, sentence: Sentence) -> dict[str, Any]:
        return {
            "span": list(sentence.characters(self.anchor)),
            "tag": self.tag,
            "score": round(self.score, 6),
        }


class _Sums(NamedTuple):
    """Sums over tag sequences, for each tag on each token. Each is (rows, tokens, tags).

    Attributes:
        before: Over the ways to tag the row up to and with this token, divided by the partition.
        after: Over the ways to tag the rest of the row.
        after_end: Over those of ``after`` that do not go on with an I tag, so that an entity ends here.
    """

    before: np.ndarray
    after: np.ndarray
    after_end: np.ndarray


def read_marginals(
    emissions: np.ndarray,
    transitions: np.ndarray,
    mask: np.ndarray,
    labels: Sequence[str],
    cap: ListedCap,
    floor: float,
    trace: bool,
) -> list[Decoded]:
    """Each row's best entities whose marginals are ``floor`` or more, and with ``trace`` its words' tags."""
    emissions, transitions = emissions.astype(np.float64), transitions.astype(np.float64)
    sums = _sum_over_sequences(emissions, transitions, mask)
    tag_marginals = _probabilities(sums.before + sums.after)  # (rows, tokens, tags)
    # An entity is no likelier than the B tag on its first word, so few places need a closer look.
    begin_marginals = tag_marginals[:, :, tag_of(0, BEGIN) :: 2]  # (rows, tokens, labels)
    beginnings = np.argwhere((begin_marginals >= floor) & mask[:, :, None])
    spans = _spans_from(beginnings, emissions, transitions, mask, sums, floor)

    decoded = [Decoded() for _ in mask]
    add_entities(cap.keep_best_arrays(spans).listed(), labels, decoded)
    if trace:
        names = tag_names(labels)
        for own, by_word, is_real in zip(decoded, tag_marginals, mask, strict=True):
            own.trace["tags"] = [
                WordTag(word, names[by_tag.argmax()], float(by_tag.max()))
                for word, by_tag in enumerate(by_word[is_real])
            ]
    return decoded


def _sum_over_sequences(emissions: np.ndarray, transitions: np.ndarray, mask: np.ndarray) -> _Sums:
    tokens = mask.shape[1]
    weights = np.exp(transitions)  # (tags, tags)
    before = np.empty_like(emissions)
    # A row opens as if after an O tag.
    before[:, 0] = transitions[OUTSIDE] + emissions[:, 0]
    for token in range(1, tokens):
        before[:, token] = _log_product(before[:, token - 1], weights) + emissions[:, token]
    at_last_token = before[np.arange(len(mask)), mask.sum(1) - 1]  # (rows, tags)
    log_partitions = np.logaddexp.reduce(at_last_token, axis=1)  # (rows,)

    weights_of_ending = weights.copy()
    weights_of_ending[:, tag_of(0, INSIDE) :: 2] = 0
    # Both stay 0 on a row's last token, where nothing is left to tag.
    after, after_end = np.zeros_like(emissions), np.zeros_like(emissions)
    for token in range(tokens - 1, 0, -1):
        is_real = mask[:, token]
        ahead = emissions[is_real, token] + after[is_real, token]  # (rows that have this token, tags)
        after[is_real, token - 1] = _log_product(ahead, weights.T)
        after_end[is_real, token - 1] = _log_product(ahead, weights_of_ending.T)
    return _Sums(before - log_partitions[:, None, None], after, after_end)


def _spans_from(
    beginnings: np.ndarray,
    emissions: np.ndarray,
    transitions: np.ndarray,
    mask: np.ndarray,
    sums: _Sums,
    floor: float,
) -> SpanArrays:
    """The entities that score ``floor`` or more, given (beginnings, 3) rows, first words and labels."""
    row, first, label = beginnings.T
    begin, inside = tag_of(label, BEGIN), tag_of(label, INSIDE)  # (beginnings,) each
    further_words = np.arange(mask.shape[1]) - first[:, None]  # (beginnings, tokens), given the last word.
    # Each word after the first has the I tag. That follows the B tag once, and from then on itself.
    steps = np.where(further_words == 1, transitions[begin, inside, None], transitions[inside, inside, None])
    inside_scores = np.where(further_words > 0, steps + emissions[row, :, inside], 0).cumsum(1)
    endings = np.where(further_words == 0, sums.after_end[row, :, begin], sums.after_end[row, :, inside])
    marginals = _probabilities(sums.before[row, first, begin, None] + inside_scores + endings)

    index, last = np.nonzero((marginals >= floor) & (further_words >= 0) & mask[row])  # (found,) each
    return SpanArrays(np.stack([row[index], first[index], last + 1, label[index]], 1), marginals[index, last])


def _log_product(log_vectors: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """The log of ``exp(log_vectors) @ matrix``, without overflow."""
    greatest = log_vectors.max(1, keepdims=True)
    return np.log(np.exp(log_vectors - greatest) @ matrix + _TINY) + greatest


def _probabilities(logs: np.ndarray) -> np.ndarray:
    """On padding the logs are arbitrary, and could overflow."""
    return np.exp(logs.clip(max=0))
