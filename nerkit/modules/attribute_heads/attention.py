"""A head in which an entity looks along its sentence for cues, such as "no" or "may cause".

A small LSTM first reads the sentence, once for all of its entities, so that a word's state can say whether
it is within a cue's scope. Each entity then attends to those states.

Shapes:
    sentences, words: The sentences in the batch, and the length of the longest.
    entities: The entities of all those sentences.
    glances: How many weighted means of the sentence an entity takes.
"""

import torch
from overrides import override
from torch import Tensor, nn
from torch.nn import functional

from nerkit.config import Positive, Rate
from nerkit.features.vocabulary import Vocabulary
from nerkit.modules.attribute_heads.base import AttributeHead
from nerkit.modules.layers.recurrent import BiLstm
from nerkit.modules.layers.tracing import Traceable

# Distances from this on share one vector.
_FARTHEST = 24
_GLANCES = 4
# Most entities lack most attributes. A head that starts from there learns its cues in far fewer steps.
_FIRST_LOGIT = -3.0


@AttributeHead.register("attention")
class AttentionHead(AttributeHead, Traceable):
    """Attends from an entity's fragments to the words of its sentence, each marked with its distance.

    Args:
        hidden: The size of a word's vector in the head.
        dropout: The dropout rate in the head.
    """

    def __init__(
        self, input_dim: int, vocabulary: Vocabulary, hidden: Positive = 64, dropout: Rate = 0.2
    ) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.project = nn.Linear(input_dim, 2 * hidden)
        self.lstm = BiLstm(2 * hidden, hidden)
        self.norm = nn.LayerNorm(2 * hidden, elementwise_affine=False)
        self.as_context = nn.Linear(2 * hidden, hidden)
        self.as_member = nn.Linear(2 * hidden, hidden)
        self.labels = nn.Embedding(1 + len(vocabulary.labels), hidden)
        self.places = nn.Embedding(2 * _FARTHEST + 2, hidden)
        for embedding in (self.labels, self.places):
            nn.init.normal_(embedding.weight, std=0.5)  # About as large as what a word adds to them.
        self.attention = nn.Linear(hidden, _GLANCES)
        self.combine = nn.Linear((2 + _GLANCES) * hidden, hidden)
        self.output = nn.Linear(hidden, len(vocabulary.attributes))
        nn.init.constant_(self.output.bias, _FIRST_LOGIT)

    @override
    def forward(self, vectors: Tensor, mask: Tensor, rows: Tensor, labels: Tensor, members: Tensor) -> Tensor:
        projected = functional.gelu(self.project(self.dropout(vectors)))  # (sentences, words, 2 * hidden)
        states = self.dropout(self.norm(projected + self.lstm(projected, mask.sum(1))))
        # Unlike indexing, this adds up its gradient in a fixed order. Both are (entities, words, hidden).
        as_member = self.as_member(states).index_select(0, rows)
        as_context = self.as_context(states).index_select(0, rows)

        if self.training:
            # A given entity may have a label that the model does not know, so it learns to do without.
            labels = labels * (self.dropout(torch.ones_like(labels, dtype=torch.float32)) > 0)
        shares = members / members.sum(1, keepdim=True)  # (entities, words)
        entity = (shares[:, None] @ as_member)[:, 0] + self.labels(labels)  # (entities, hidden)

        # Each word as this entity sees it: (entities, words, hidden).
        seen = functional.relu(as_context + entity[:, None] + self.places(_places(members)))
        is_padding = ~mask[rows][..., None]  # (entities, words, 1)
        logits = self.attention(seen).masked_fill(is_padding, -torch.inf)
        glances = logits.softmax(1).transpose(1, 2) @ seen  # (entities, glances, hidden)
        strongest = seen.masked_fill(is_padding, 0).amax(1)  # (entities, hidden)
        joined = torch.cat([entity, strongest, glances.flatten(1)], 1)
        return self.output(functional.gelu(self.combine(self.dropout(joined))))


def _places(members: Tensor) -> Tensor:
    """(entities, words), a number for each distance before and after the entity, for inside and for a gap."""
    so_far = members.long().cumsum(1)  # (entities, words), the entity's words up to and including this one.
    first = (so_far == 0).sum(1, keepdim=True)  # (entities, 1)
    last = (so_far < so_far[:, -1:]).sum(1, keepdim=True)
    positions = torch.arange(members.shape[1], device=members.device)
    distances = (positions - first).clamp(-_FARTHEST, 0) + (positions - last).clamp(0, _FARTHEST)
    is_gap = (distances == 0) & ~members
    return torch.where(is_gap, 0, 1 + _FARTHEST + distances)
