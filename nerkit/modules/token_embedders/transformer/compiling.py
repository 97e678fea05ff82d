"""Running an encoder, as it is or through ``torch.compile``."""

import math
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from nerkit.data.io.hub import first_line
from nerkit.errors import NerkitError

# Attention kernels want lengths that are multiples of this, and torch compiles anew for those that are not.
_BUCKET = 8


def run_encoder(encoder: Any, ids: Tensor, attention: Tensor | None, layer_count: int) -> list[Tensor]:
    """Run an encoder on (rows, pieces), and give its last layers, each (rows, pieces, hidden size)."""
    output = encoder(input_ids=ids, attention_mask=attention, output_hidden_states=layer_count > 1)
    return list(output.hidden_states[-layer_count:]) if layer_count > 1 else [output.last_hidden_state]


class CompiledRun:
    """Is called like `run_encoder`. Rows are padded up to a bucket, so that few graphs serve all batches.

    Args:
        padding: The id of the padding piece.
        row_length: The most pieces that the encoder may be given in a row.
    """

    def __init__(self, padding: int, row_length: int) -> None:
        self._padding = padding
        self._row_length = row_length
        self._compiled = torch.compile(run_encoder, dynamic=True)

    def __call__(self, encoder: Any, ids: Tensor, attention: Tensor, layer_count: int) -> list[Tensor]:
        from torch._dynamo.exc import TorchDynamoException

        pieces = ids.shape[1]
        bucket = min(math.ceil(pieces / _BUCKET) * _BUCKET, self._row_length)
        ids = functional.pad(ids, (0, bucket - pieces), value=self._padding)  # (rows, bucket)
        attention = functional.pad(attention, (0, bucket - pieces))
        try:
            layers = self._compiled(encoder, ids, attention, layer_count)
        except TorchDynamoException as error:
            cause = first_line(error)
            raise NerkitError(
                f"torch cannot compile this encoder here ({cause:.200}). It needs a C++ compiler, and on a "
                "GPU Triton too. Install those, or leave out --compile and trainer.compile."
            ) from error
        return [states[:, :pieces] for states in layers]
