"""The forest's recurrent step: from a path and its next fragment to a new state and a new memory.

``decoder.py`` has the legend of terms and shapes.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from nerkit.modules.layers.spans import Rows, Spans
from nerkit.modules.scratchpads.base import Scratchpad
from nerkit.modules.span_extractors.base import SpanExtractor

# A token after a fragment is in bucket b if b of these numbers are at most the tokens between the two.
_GAP_BOUNDS = (1, 2, 3, 4, 5, 6, 8, 11, 16, 24, 32, 48, 64)
_INSIDE_BUCKET = len(_GAP_BOUNDS) + 1
_BEFORE_BUCKET = len(_GAP_BOUNDS) + 2
_LABEL_DIM = 32


class Paths(NamedTuple):
    """The paths of one depth, from all sentences of a batch.

    Attributes:
        sentence: (paths,), the sentence that each path is in.
        state: (paths, dim), the LSTM's hidden state, once it has read the path's fragments.
        cell: (paths, dim), the LSTM's cell state.
        rows: What the next detector reads, a row for each path. Its ``states`` are the path's own memory of
            the sentence, (paths, tokens, dim).
    """

    sentence: Tensor
    state: Tensor
    cell: Tensor
    rows: Rows


class PathStep(nn.Module):
    """Reads one more fragment of each path, and rewrites the path's memory: equations 4 to 7.

    Args:
        input_dim: The size of a token's state.
        dim: The size of the LSTM's state, and of a token's vector in the memory.
        labels: How many labels the model has.
        extractor: Gives a fragment its vector.
        scratchpad: Rewrites the memory.
        distance: Whether to tell each token in the memory how far it is from the fragment.
    """

    gap_bounds: Tensor

    def __init__(
        self,
        input_dim: int,
        dim: int,
        labels: int,
        extractor: SpanExtractor,
        scratchpad: Scratchpad,
        distance: bool,
    ) -> None:
        super().__init__()
        self.input_dim = input_dim
        self.extractor = extractor
        self.scratchpad = scratchpad
        self.memory = nn.Sequential(nn.Linear(input_dim, dim), nn.LayerNorm(dim))
        self.first_state = nn.Linear(dim, dim)
        self.labels = nn.Embedding(labels, _LABEL_DIM)
        # The LSTM's input before any fragment, which the paper calls BOS.
        self.opening = nn.Parameter(torch.zeros(extractor.output_dim + _LABEL_DIM))
        self.cell = nn.LSTMCell(len(self.opening), dim)
        self.distances = nn.Embedding(_BEFORE_BUCKET + 1, dim) if distance else None
        self.register_buffer("gap_bounds", torch.tensor(_GAP_BOUNDS), persistent=False)

    def begin(self, states: Tensor, mask: Tensor, rewrite: bool) -> Paths:
        """One empty path for each sentence.

        Args:
            states: (sentences, tokens, input_dim)
            mask: (sentences, tokens), true on real tokens.
            rewrite: Whether the scratchpad rewrites the memory already.
        """
        memory = self.memory(states)  # (sentences, tokens, dim)
        sentence = torch.arange(states.shape[0], device=states.device)
        last_token = memory[sentence, mask.sum(1) - 1]  # (sentences, dim)
        state = self.first_state(last_token).tanh()
        state, cell = self._advance(self.opening.expand(states.shape[0], -1), state, torch.zeros_like(state))
        if rewrite:
            memory = self.scratchpad(memory, mask, state)
        return Paths(sentence, state, cell, Rows(memory, mask))

    def forward(self, parents: Paths, fragments: Spans, prepared: Tensor) -> Paths:
        """Make a new path from each fragment.

        Args:
            parents: The paths that are one fragment shorter.
            fragments: Labelled spans. The ``row`` of each is the index of the parent that it extends.
            prepared: What ``extractor.prepare`` made of the sentences' token states.
        """
        assert fragments.label is not None
        # Each new path starts as a copy of its parent.
        sentence = parents.sentence.index_select(0, fragments.row)  # (paths,)
        state = parents.state.index_select(0, fragments.row)  # (paths, dim)
        cell = parents.cell.index_select(0, fragments.row)  # (paths, dim)
        memory = parents.rows.states.index_select(0, fragments.row)  # (paths, tokens, dim)
        mask = parents.rows.mask.index_select(0, fragments.row)  # (paths, tokens)

        fragment_vectors = self.extractor(prepared, Spans(sentence, fragments.start, fragments.end))
        inputs = torch.cat([fragment_vectors, self.labels(fragments.label)], 1)  # Equation 5.
        state, cell = self._advance(inputs, state, cell)  # Equation 4.

        if self.distances is not None:
            # The memory is inherited, so it also keeps the distances from the path's earlier fragments.
            memory = memory + self.distances(self._distance_buckets(fragments, mask.shape[1]))
        memory = self.scratchpad(memory, mask, state)  # Equations 6 and 7.
        # The next fragment has this one's label, and starts after a gap of at least one token. Gold
        # always has one, since a `Document` joins fragments that touch.
        rows = Rows(memory, mask, label=fragments.label, earliest=fragments.end + 1)
        return Paths(sentence, state, cell, rows)

    def _advance(self, inputs: Tensor, state: Tensor, cell: Tensor) -> tuple[Tensor, Tensor]:
        """One step of the LSTM. Under autocast its inputs may differ in precision, so all are cast."""
        return self.cell(inputs.float(), (state.float(), cell.float()))

    def _distance_buckets(self, fragments: Spans, tokens: int) -> Tensor:
        """(paths, tokens), whether each token is before the fragment, inside it, or how far after it."""
        positions = torch.arange(tokens, device=fragments.row.device)
        gaps = positions - fragments.end[:, None]  # 0 for the token right after the fragment.
        buckets = torch.bucketize(gaps, self.gap_bounds, right=True)
        buckets = buckets.masked_fill(gaps < 0, _INSIDE_BUCKET)
        return buckets.masked_fill(positions < fragments.start[:, None], _BEFORE_BUCKET)
