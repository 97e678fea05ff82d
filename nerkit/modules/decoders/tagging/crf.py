"""The flat baseline with a conditional random field (CRF) over its tags.

The tags are those of ``tagger.py``, and the other shapes those of ``layers/crf.py``.
In prediction, the network only scores the tags, and ``marginals.py`` sums over their sequences.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from overrides import override
from torch import Tensor, nn

from nerkit.config import Positive
from nerkit.features.vocabulary import Vocabulary
from nerkit.modules.decoders.base import Decoder
from nerkit.modules.decoders.decoded import Decoded
from nerkit.modules.decoders.gold import annotated_in
from nerkit.modules.decoders.listed_spans import ListedCap
from nerkit.modules.decoders.tagging.marginals import read_marginals
from nerkit.modules.decoders.tagging.tagger import Tagger, flat_subset
from nerkit.modules.decoders.tagging.tags import BEGIN, INSIDE, tag_names, tag_of
from nerkit.modules.layers.crf import FORBIDDEN, forward_scores
from nerkit.modules.layers.tracing import Traceable
from nerkit.modules.layers.transfer import to_arrays, to_device
from nerkit.text.sentence import TokenEntity


@Decoder.register("crf")
class CrfTagger(Tagger, Traceable):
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
        self.cap = ListedCap("max_spans", max_spans)
        self.tags = tag_names(self.labels)
        self.transitions = nn.Parameter(torch.zeros(len(self.tags), len(self.tags)))
        # An I tag follows only its own label's tags, so that each set of entities has one sequence.
        may_follow = [
            [not tag.startswith("I-") or tag[2:] == previous[2:] for tag in self.tags]
            for previous in self.tags
        ]
        self.register_buffer("may_follow", torch.tensor(may_follow), persistent=False)

    @override
    def forward(self, states: Tensor, mask: Tensor, floor: float, trace: bool = False) -> list[Decoded]:
        emissions, transitions, _ = self._scores(states)
        tag_scores, steps, is_real = to_arrays([emissions, transitions, mask])  # Host sync.
        return read_marginals(tag_scores, steps, is_real, self.labels, self.cap, floor, trace)

    @override
    def graph_outputs(self, states: Tensor, mask: Tensor, floor: float | Tensor) -> dict[str, Tensor]:
        emissions, transitions, _ = self._scores(states)
        return {"emissions": emissions, "transitions": transitions}

    @override
    def exported_config(self, longest: int) -> dict[str, Any]:
        return {"type": "crf", "max_spans": self.cap.most}

    @override
    def loss(self, states: Tensor, mask: Tensor, gold: Sequence[Sequence[TokenEntity]]) -> Tensor:
        agrees = self._agreeing_tags(gold, mask, annotated_in(gold))  # (sentences, words, tags)
        return -self._log_probability_of(agrees, states, mask).sum()

    @override
    def log_probabilities(
        self, states: Tensor, mask: Tensor, entities: Sequence[tuple[int, TokenEntity]]
    ) -> Tensor:
        # Each entity gets a copy of its sentence, in which only the tags that spell it out are allowed.
        allowed = np.ones((len(entities), mask.shape[1], len(self.tags)), bool)
        for own, (_, entity) in zip(allowed, entities, strict=True):
            begin, inside = (tag_of(self.labels.index(entity.label), kind) for kind in (BEGIN, INSIDE))
            own[entity.start : entity.end] = False
            own[entity.start, begin] = own[entity.start + 1 : entity.end, inside] = True
            # It ends there only if the next word, if there is any, has another tag than its I.
            own[entity.end : entity.end + 1, inside] = False
        rows = to_device([row for row, _ in entities], states.device)
        own_states = states.index_select(0, rows)  # (entities, words, input_dim)
        return self._log_probability_of(to_device(allowed, states.device), own_states, mask[rows])

    def _log_probability_of(self, allowed: Tensor, states: Tensor, mask: Tensor) -> Tensor:
        """(sentences,), for all sequences that keep to the (sentences, words, tags) ``allowed`` tags."""
        emissions, transitions, openings = self._scores(states)
        # The sum over all sequences, and that over the allowed ones, in one pass.
        both = torch.cat([emissions, emissions.masked_fill(~allowed, FORBIDDEN)])
        sums = forward_scores(both, transitions, openings, mask.repeat(2, 1))[:, -1].logsumexp(1)
        log_partition, log_allowed = sums.chunk(2)  # (sentences,) each
        return log_allowed - log_partition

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


def _draw(entities: Sequence[TokenEntity]) -> list[TokenEntity]:
    """The entities to learn in this step. Each is kept as often as its score says, so gold always is."""
    return [
        entity
        for entity in flat_subset(entities)
        if entity.score == 1 or float(torch.rand((), device="cpu")) < entity.score
    ]
