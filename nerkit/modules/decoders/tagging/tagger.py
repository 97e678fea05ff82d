"""The flat baseline.

Shapes:
    tags: 1 + 2 * labels. Tag 0 is O, for a word outside any entity. Label i has the tag 2i + 1 (B) for an
        entity's first word, and 2i + 2 (I) for its other words.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from overrides import override
from torch import Tensor, nn

from nerkit.features.vocabulary import Vocabulary
from nerkit.modules.decoders.base import Decoder
from nerkit.modules.decoders.decoded import Decoded
from nerkit.modules.decoders.gold import annotated_in
from nerkit.modules.decoders.tagging.tags import BEGIN, INSIDE, OUTSIDE, read_tags
from nerkit.modules.layers.softmax import softmax_losses
from nerkit.modules.layers.tracing import Traceable
from nerkit.modules.layers.transfer import to_device
from nerkit.text.sentence import TokenEntity


@Decoder.register("tagger")
class Tagger(Decoder, Traceable):
    """A BIO tag for each word: the flat baseline. Of gold entities that overlap, it learns the longest.

    An entity's score is the probability of its least certain tag.
    """

    supports_soft_targets = True

    def __init__(self, input_dim: int, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.labels = vocabulary.labels
        self.output = nn.Linear(input_dim, 1 + 2 * len(self.labels))
        priors = vocabulary.prior_logits(spans_per_word=1)
        self.output.bias.data = torch.tensor([0.0, *(prior for prior in priors for _ in "BI")])

    @override
    def forward(self, states: Tensor, mask: Tensor, floor: float, trace: bool = False) -> list[Decoded]:
        best = self.graph_outputs(states, mask, floor)
        rows = zip(best["tags"].tolist(), best["scores"].tolist(), strict=True)
        return [Decoded(list(read_tags(tags, scores, self.labels))) for tags, scores in rows]

    @override
    def graph_outputs(self, states: Tensor, mask: Tensor, floor: float | Tensor) -> dict[str, Tensor]:
        """Each word's best tag, which is O on padding, and its probability: (sentences, words) each."""
        probabilities = self.output(states).float().softmax(-1)  # (sentences, words, tags)
        scores, tags = probabilities.max(-1)
        return {"tags": tags.masked_fill(~mask, OUTSIDE), "scores": scores}

    @override
    def exported_config(self, longest: int) -> dict[str, Any]:
        return {"type": "tagger"}

    @override
    def loss(self, states: Tensor, mask: Tensor, gold: Sequence[Sequence[TokenEntity]]) -> Tensor:
        logits = self.output(states).float()  # (sentences, words, tags)
        words = mask.shape[1]
        targets = to_device(self._targets(gold, words), states.device)  # (sentences, words, labels, 2)
        annotated = annotated_in(gold)
        known = None
        if annotated is not None:
            known_labels = annotated | (targets > 0).any(-1)  # (sentences, words, labels)
            known = known_labels[..., None].expand_as(targets).flatten(2)  # (sentences, words, tags - 1)
        losses = softmax_losses(logits, targets.flatten(2), known)  # (sentences, words)
        return losses.masked_fill(~mask, 0).sum()

    @override
    def log_probabilities(
        self, states: Tensor, mask: Tensor, entities: Sequence[tuple[int, TokenEntity]]
    ) -> Tensor:
        log_tags = self.output(states).float().log_softmax(-1)  # (sentences, words, tags)
        lengths = mask.sum(1).tolist()  # Host sync.
        totals = []
        for sentence, entity in entities:
            begin_tag = 1 + 2 * self.labels.index(entity.label)
            inside_tag = begin_tag + 1
            own = log_tags[sentence]  # (words, tags)
            total = own[entity.start, begin_tag] + own[entity.start + 1 : entity.end, inside_tag].sum()
            if entity.end < lengths[sentence]:
                # The entity ends here only if the next word has another tag than its I.
                following = own[entity.end]
                total = total + torch.cat([following[:inside_tag], following[inside_tag + 1 :]]).logsumexp(0)
            totals.append(total)
        return torch.stack(totals)

    @override
    def out_of_reach(self, entities: Sequence[TokenEntity]) -> Mapping[TokenEntity, str]:
        learned = set(flat_subset(entities))
        return {
            entity: "discontinuous" if len(entity.fragments) > 1 else "overlapping another"
            for entity in entities
            if entity not in learned
        }

    def _targets(self, gold: Sequence[Sequence[TokenEntity]], words: int) -> np.ndarray:
        """(sentences, words, labels, 2), the probability to learn for each label's B and I tags."""
        targets = np.zeros((len(gold), words, len(self.labels), 2), np.float32)
        for sentence, entities in enumerate(gold):
            for entity in flat_subset(entities):
                label = self.labels.index(entity.label)
                targets[sentence, entity.start, label, BEGIN] = entity.score
                targets[sentence, entity.start + 1 : entity.end, label, INSIDE] = entity.score
        return targets


def flat_subset(entities: Sequence[TokenEntity]) -> Iterator[TokenEntity]:
    """Continuous entities that share no word. The highest scoring go first, and then the longest."""
    taken: set[int] = set()
    for entity in sorted(entities, key=lambda entity: (-entity.score, entity.start - entity.end, entity)):
        words = range(entity.start, entity.end)
        if len(entity.fragments) == 1 and taken.isdisjoint(words):
            taken.update(words)
            yield entity
