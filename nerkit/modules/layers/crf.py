"""The sums over tag sequences that a linear-chain conditional random field needs, in log space.

A sequence's score is the sum of its emissions, its first tag's opening, and its transitions. Its probability
is the exponential of that, divided by the *partition*, which is the same sum over all sequences.

Shapes:
    rows, tokens: As in ``spans.py``.
    emissions: (rows, tokens, tags), the score of each tag on each token.
    transitions: (tags, tags), the score of tag j after tag i at ``[i, j]``.
    openings: (tags,), the score of each tag on a row's first token.
    mask: (rows, tokens), true on real tokens, which come first.
"""

import torch
from torch import Tensor

FORBIDDEN = -1e4
"""The score of what cannot happen. Minus infinity would give gradients that are NaN."""


def forward_scores(emissions: Tensor, transitions: Tensor, openings: Tensor, mask: Tensor) -> Tensor:
    """(rows, tokens, tags), the sum over all ways to tag a row up to each token, ending with each tag.

    The padding repeats the last real token's sums, so the last column adds up to the partition.
    """
    first, *later = emissions.unbind(1)
    scores = [openings + first]
    for emission, is_real in zip(later, mask.unbind(1)[1:], strict=True):
        advanced = (scores[-1][:, :, None] + transitions).logsumexp(1) + emission  # (rows, tags)
        scores.append(torch.where(is_real[:, None], advanced, scores[-1]))
    return torch.stack(scores, 1)
