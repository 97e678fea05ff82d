"""The decoder of W2NER, "Unified Named Entity Recognition as Word-Word Relation Classification" (2022).

A grid has a cell for each pair of words (``grid.py``), and its two halves say different things:

- Above the diagonal, a *link* at ``[i, j]`` says that word j is the next word of an entity after word i.
  The paper calls it Next-Neighboring-Word.
- On and below it, a *closing* at ``[j, i]`` says that an entity of some label has the last word j and the
  first word i. The paper calls it Tail-Head-Word.

An entity is a chain of links from a closing's first word to its last (``reading.py``).

Shapes:
    sentences, tokens: The sentences in the batch, and the length of the longest.
    labels: The model's labels.
    first, last: Both are ``tokens``. They name a grid's sides once its cells are laid out as spans, as in
        ``layers/grid.py``.
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import torch
from overrides import override
from torch import Tensor
from torch.nn import functional

from nerkit.config import Positive, Rate
from nerkit.features.vocabulary import Vocabulary
from nerkit.modules.decoders.base import Decoder
from nerkit.modules.decoders.chains import AMBIGUOUS, unambiguous
from nerkit.modules.decoders.decoded import Decoded
from nerkit.modules.decoders.detections import Cap, as_graph_outputs
from nerkit.modules.decoders.gold import annotated_in
from nerkit.modules.decoders.word_pairs.grid import WordPairGrid
from nerkit.modules.decoders.word_pairs.reading import read_grids, words_in_order
from nerkit.modules.layers.grid import spans_in_grid
from nerkit.modules.layers.grid_targets import grid_targets
from nerkit.modules.layers.spans import Rows, Spans
from nerkit.modules.layers.tracing import Traceable
from nerkit.modules.losses.base import Loss
from nerkit.modules.losses.binary_cross_entropy import BinaryCrossEntropy
from nerkit.modules.span_detectors.base import Detections
from nerkit.text.sentence import TokenEntity


@Decoder.register("word_pairs")
class WordPairDecoder(Decoder, Traceable):
    """Classifies every pair of words, as W2NER does: the usual baseline for discontinuous entities.

    Each relation has a sigmoid, where the paper has one softmax, so that one span can have two labels. An
    entity's score is that of the weakest of its links and its closing.

    Args:
        hidden: The size of a word's vector, and of a pair's before the convolutions.
        channels: The features of a pair in each convolution.
        dilations: There is a 3 by 3 convolution for each of these.
        dropout: The dropout rate on the words' vectors.
        loss: Compares the logits with their targets. By default, it is ``binary_cross_entropy``.
        max_spans: The most closings in one sentence, or in one window of a long sentence.
    """

    supports_soft_targets = True

    def __init__(
        self,
        input_dim: int,
        vocabulary: Vocabulary,
        hidden: Positive = 128,
        channels: Positive = 64,
        dilations: Sequence[Positive] = (1, 2, 3),
        dropout: Rate = 0.1,
        loss: Loss | None = None,
        max_spans: Positive = 512,
    ) -> None:
        super().__init__()
        self.labels = vocabulary.labels
        closing_priors = vocabulary.prior_logits(spans_per_word=(vocabulary.sentence_length + 1) / 2)
        # Links are at least as common as the closings of the commonest label.
        priors = [max(closing_priors), *closing_priors]
        self.grid = WordPairGrid(input_dim, hidden, channels, dilations, priors, dropout)
        self.label_loss = BinaryCrossEntropy() if loss is None else loss
        self.cap = Cap("max_spans", max_spans)

    @override
    def forward(self, states: Tensor, mask: Tensor, floor: float, trace: bool = False) -> list[Decoded]:
        closings, links = self._find(states, mask, floor)
        listed = self.cap.list_best(closings)
        return read_grids(listed, links.cpu().numpy(), self.labels, floor, trace)  # Host sync.

    @override
    def graph_outputs(self, states: Tensor, mask: Tensor, floor: float | Tensor) -> dict[str, Tensor]:
        closings, links = self._find(states, mask, floor)
        return as_graph_outputs(Detections(closings)) | {"links": links}

    @override
    def exported_config(self, longest: int) -> dict[str, Any]:
        return {"type": "word_pairs", "max_spans": self.cap.most}

    @override
    def loss(self, states: Tensor, mask: Tensor, gold: Sequence[Sequence[TokenEntity]]) -> Tensor:
        rows = Rows(states, mask, annotated=annotated_in(gold))
        link_logits, closing_logits = self._logits(states, mask)
        links, closings = self._gold_cells(gold, states)
        link_targets, link_mask = grid_targets(rows, links, labels=1)
        # No word links to itself.
        link_mask = link_mask.view_as(link_logits).triu(1).flatten(2)
        link_loss = self.label_loss(link_logits.flatten(2), link_targets, link_mask)
        closing_targets, closing_mask = grid_targets(rows, closings, len(self.labels))
        return link_loss + self.label_loss(closing_logits.flatten(2), closing_targets, closing_mask)

    @override
    def log_probabilities(
        self, states: Tensor, mask: Tensor, entities: Sequence[tuple[int, TokenEntity]]
    ) -> Tensor:
        log_links, log_closings = map(functional.logsigmoid, self._logits(states, mask))
        totals = []
        for sentence, entity in entities:
            closing = log_closings[sentence, self.labels.index(entity.label), entity.start, entity.end - 1]
            links = [log_links[sentence, 0, word, after] for word, after in pairwise(words_in_order(entity))]
            totals.append(torch.stack([closing, *links]).sum())
        return torch.stack(totals)

    @override
    def out_of_reach(self, entities: Sequence[TokenEntity]) -> Mapping[TokenEntity, str]:
        learned = set(unambiguous(entities, words_in_order))
        return {entity: AMBIGUOUS for entity in entities if entity not in learned}

    def _find(self, states: Tensor, mask: Tensor, floor: float | Tensor) -> tuple[Spans, Tensor]:
        """The closings that score ``floor`` or more, and the links' scores, (sentences, first, last)."""
        link_logits, closing_logits = self._logits(states, mask)
        closings = spans_in_grid(closing_logits.sigmoid(), Rows(states, mask), floor)
        return closings, link_logits[:, 0].sigmoid()

    def _logits(self, states: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """The links, (sentences, 1, first, last), and the closings, (sentences, labels, first, last)."""
        logits = self.grid(states, mask)  # (sentences, 1 + labels, tokens, tokens)
        return logits[:, :1], logits[:, 1:].transpose(2, 3)

    def _gold_cells(self, gold: Sequence[Sequence[TokenEntity]], states: Tensor) -> tuple[Spans, Spans]:
        """The links and the closings, each as the span between its two words, with its entity's score."""
        links = []
        link_scores = []
        closings = []
        closing_scores = []
        for sentence, entities in enumerate(gold):
            for entity in unambiguous([entity for entity in entities if entity.score > 0], words_in_order):
                closings.append((sentence, entity.start, entity.end, self.labels.index(entity.label)))
                closing_scores.append(entity.score)
                for word, next_word in pairwise(words_in_order(entity)):
                    links.append((sentence, word, next_word + 1, 0))
                    link_scores.append(entity.score)
        return Spans.of(links, states.device, link_scores), Spans.of(closings, states.device, closing_scores)
