"""The flat baseline with a conditional random field (CRF) over its tags.

The tags are those of ``tagger.py``, and the other shapes those of ``layers/crf.py`` and ``layers/grid.py``.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from overrides import override
from torch import Tensor, nn
from torch.nn import functional

from nerkit.config import Positive
from nerkit.data.document import Span
from nerkit.features.vocabulary import Vocabulary
from nerkit.modules.decoders.base import Decoder
from nerkit.modules.decoders.decoded import Decoded
from nerkit.modules.decoders.detections import Cap
from nerkit.modules.decoders.gold import annotated_in
from nerkit.modules.decoders.listed_spans import add_entities
from nerkit.modules.decoders.tagger import Tagger, flat_subset
from nerkit.modules.layers.crf import FORBIDDEN, backward_scores, forward_scores
from nerkit.modules.layers.grid import spans_in_grid
from nerkit.modules.layers.spans import Rows
from nerkit.modules.layers.transfer import to_device, to_lists
from nerkit.text.sentence import Sentence, TokenEntity

# Where the B tags and the I tags are among all tags, each in the order of the labels.
_BEGIN_TAGS = slice(1, None, 2)
_INSIDE_TAGS = slice(2, None, 2)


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


@Decoder.register("crf")
class CrfTagger(Tagger):
    """BIO tags under a linear-chain CRF. Of gold entities that overlap, it learns the longest.

    An entity's score is its marginal: the probability of all tag sequences that have just that entity there.
    So candidates that overlap add up to at most 1, and a threshold over a half keeps no two of them. The
    selector ``flat`` keeps none at any threshold.

    Args:
        max_spans: The most candidates in one sentence, or in one window of a long sentence.
    """

    supports_soft_targets = True
    may_follow: Tensor

    def __init__(self, input_dim: int, vocabulary: Vocabulary, max_spans: Positive = 512) -> None:
        super().__init__(input_dim, vocabulary)
        self.cap = Cap("max_spans", max_spans)
        self.tags = ["O", *(f"{prefix}-{label}" for label in self.labels for prefix in "BI")]
        self.transitions = nn.Parameter(torch.zeros(len(self.tags), len(self.tags)))
        # An I tag follows only its own label's tags, so that each set of entities has one sequence.
        may_follow = [
            [not tag.startswith("I-") or tag[2:] == previous[2:] for tag in self.tags]
            for previous in self.tags
        ]
        self.register_buffer("may_follow", torch.tensor(may_follow), persistent=False)

    @override
    def forward(self, states: Tensor, mask: Tensor, floor: float, trace: bool = False) -> list[Decoded]:
        span_marginals, tag_marginals = self.marginals(states, mask)
        spans = spans_in_grid(span_marginals, Rows(states, mask), floor)
        decoded = [Decoded() for _ in range(len(states))]
        add_entities(self.cap.list_best(spans), self.labels, decoded)
        if trace:
            self._record_tags(tag_marginals, mask, decoded)
        return decoded

    @override
    def loss(self, states: Tensor, mask: Tensor, gold: Sequence[Sequence[TokenEntity]]) -> Tensor:
        emissions, transitions, openings = self._scores(states)
        agrees = self._agreeing_tags(gold, mask, annotated_in(gold))  # (sentences, words, tags)
        # The sum over all sequences, and that over those which agree with the gold, in one pass.
        both = torch.cat([emissions, emissions.masked_fill(~agrees, FORBIDDEN)])
        sums = forward_scores(both, transitions, openings, mask.repeat(2, 1))[:, -1].logsumexp(1)
        log_partition, log_agreeing = sums.chunk(2)  # (sentences,) each
        return (log_partition - log_agreeing).sum()

    @override
    def log_probabilities(
        self, states: Tensor, mask: Tensor, entities: Sequence[tuple[int, TokenEntity]]
    ) -> Tensor:
        cells = [(row, self.labels.index(own.label), own.start, own.end - 1) for row, own in entities]
        span_marginals, _ = self.marginals(states, mask)  # (sentences, labels, first, last)
        probabilities = span_marginals[to_device(cells, states.device).unbind(1)]
        return probabilities.clamp(min=torch.finfo(probabilities.dtype).tiny).log()

    def marginals(self, states: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """The probability of each span's being an entity, and of each word's tags.

        Returns:
            (sentences, labels, first, last) and (sentences, words, tags). Both are arbitrary on padding,
            and the first is so under its diagonal.
        """
        emissions, transitions, openings = self._scores(states)
        before = forward_scores(emissions, transitions, openings, mask)  # (sentences, words, tags)
        before = before - before[:, -1].logsumexp(1)[:, None, None]  # Divided by the partition.
        after = backward_scores(emissions, transitions, mask)  # (sentences, words, tags)
        # An entity ends only where no I tag follows. These are the ways to tag the rest that say so.
        to_no_inside = transitions.masked_fill(~self.may_follow[0], FORBIDDEN)
        ahead = (emissions + after)[:, 1:, None, :]  # (sentences, words - 1, 1, tags)
        after_end = (to_no_inside + ahead).logsumexp(3).masked_fill(~mask[:, 1:, None], 0)
        after_end = functional.pad(after_end, (0, 0, 0, 1))  # (sentences, words, tags)

        def by_label(scores: Tensor, tags: slice) -> Tensor:
            return scores[:, :, tags].transpose(1, 2)  # (sentences, labels, words)

        begun = by_label(before, _BEGIN_TAGS)
        one_word = begun + by_label(after_end, _BEGIN_TAGS)
        # A longer span has an I tag on each later word. Prefix sums add those up, each as if it followed
        # another I tag, and the step from B to I is then put right.
        begin_to_inside = transitions[_BEGIN_TAGS, _INSIDE_TAGS].diagonal()[:, None]  # (labels, 1)
        inside_to_inside = transitions[_INSIDE_TAGS, _INSIDE_TAGS].diagonal()[:, None]
        inside_up_to = (by_label(emissions, _INSIDE_TAGS) + inside_to_inside).cumsum(2)
        as_first = begun + begin_to_inside - inside_to_inside - inside_up_to
        as_last = inside_up_to + by_label(after_end, _INSIDE_TAGS)
        longer = as_first[:, :, :, None] + as_last[:, :, None, :]  # (sentences, labels, first, last)

        is_one_word = torch.eye(mask.shape[1], dtype=torch.bool, device=mask.device)
        log_spans = torch.where(is_one_word, one_word[:, :, :, None], longer)
        return log_spans.clamp(max=0).exp(), (before + after).clamp(max=0).exp()

    def _scores(self, states: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The emissions, the transitions and the openings. A sentence opens as if after an O tag."""
        # Shifting a word's emissions changes no probability, and this keeps long sums precise.
        emissions = self.output(states).float().log_softmax(-1)
        transitions = self.transitions.masked_fill(~self.may_follow, FORBIDDEN)
        return emissions, transitions, transitions[0]

    def _agreeing_tags(
        self, gold: Sequence[Sequence[TokenEntity]], mask: Tensor, annotated: Tensor | None
    ) -> Tensor:
        """(sentences, words, tags), true on the tags that the gold leaves possible."""
        drawn = [_draw(entities) for entities in gold]
        is_gold = self._targets(drawn, mask.shape[1]) > 0  # (sentences, words, labels, 2)
        is_outside = to_device(~is_gold.any((2, 3)), mask.device)[..., None]  # (sentences, words, 1)
        possible = to_device(is_gold, mask.device)
        if annotated is not None:
            # An unannotated word may have either tag of the label, unless it would lengthen a gold entity.
            lengthens = np.zeros_like(is_gold)
            lengthens[:, 1:, :, 1] = is_gold[:, :-1].any(3)
            is_open = (is_outside & ~annotated)[..., None] & to_device(~lengthens, mask.device)
            possible = possible | is_open
        return torch.cat([is_outside, possible.flatten(2)], 2)

    def _record_tags(self, tag_marginals: Tensor, mask: Tensor, decoded: Sequence[Decoded]) -> None:
        row, word = mask.nonzero(as_tuple=True)  # Host sync.
        scores, tags = tag_marginals[row, word].max(1)  # (real words,) each
        for sentence, position, tag, score in zip(*to_lists([row, word, tags, scores]), strict=True):
            decoded[sentence].trace.setdefault("tags", []).append(WordTag(position, self.tags[tag], score))


def _draw(entities: Sequence[TokenEntity]) -> list[TokenEntity]:
    """The entities to learn in this step. Each is kept as often as its score says, so gold always is."""
    return [
        entity
        for entity in flat_subset(entities)
        if entity.score == 1 or float(torch.rand((), device="cpu")) < entity.score
    ]
