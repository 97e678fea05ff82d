"""What the proposers that learn have in common."""

import torch
from torch import Tensor
from torch.nn import functional

from nerkit.modules.layers.spans import Rows


def likeliest_cells(
    logits: Tensor, allowed: Tensor, rows: Rows, per_word: int
) -> tuple[Tensor, Tensor, Tensor]:
    """The best allowed cells of each row, ``per_word`` of them for each of its words.

    Args:
        logits: (rows, tokens, columns), a score for each span that starts at each token.
        allowed: The same shape, true on the cells that may be chosen.
        rows: The rows that were scored.
        per_word: How many cells to choose for each word.

    Returns:
        The row, the token and the column of each chosen cell, each (chosen,).
    """
    # With the further columns, even a grid of one token has as many cells as are asked of it.
    padded = functional.pad(logits.masked_fill(~allowed, -torch.inf), (0, per_word), value=-torch.inf)
    _, tokens, columns = padded.shape
    best, cells = _highest(padded.flatten(1), per_word * tokens)  # (rows, per_word * tokens) each
    ranks = torch.arange(per_word * tokens, device=best.device)
    is_chosen = (ranks < per_word * rows.lengths[:, None]) & (best > -torch.inf)
    row, rank = is_chosen.nonzero(as_tuple=True)  # Host sync.
    chosen = cells[row, rank]
    token = chosen // columns
    return row, token, chosen - token * columns


def _highest(logits: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Each row's highest logits and their places. Of equal ones the first wins, whatever the padding."""
    if torch.compiler.is_exporting():
        return logits.topk(count)  # ONNX's operator breaks ties in that way. torch's own does not.
    ordered, places = logits.sort(descending=True, stable=True)
    return ordered[:, :count], places[:, :count]
