"""Between a Hugging Face encoder and an ONNX graph, which takes and gives nothing but tensors.

The graph's inputs are ``ids`` and ``attention``, each (rows, pieces). Its outputs are the states of the
last layers, in order, each (rows, pieces, hidden size).
"""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from torch import Tensor, nn

from nerkit.modules.token_embedders.onnx_graph import OnnxGraph
from nerkit.modules.token_embedders.transformer.compiling import run_encoder
from nerkit.modules.token_embedders.transformer.unpadded import run_by_row


class LastLayers(nn.Module):
    """What is traced: an encoder with the graph's inputs and outputs.

    Args:
        encoder: A Hugging Face encoder.
        layer_count: How many of the last layers' states to give.
    """

    def __init__(self, encoder: Any, layer_count: int) -> None:
        super().__init__()
        self.encoder = encoder
        self.layer_count = layer_count

    def forward(self, ids: Tensor, attention: Tensor) -> tuple[Tensor, ...]:
        layers = run_encoder(self.encoder, ids, attention, self.layer_count)
        # No word reads the states of padding, so they are zeroed to keep them out of the export's check.
        return tuple(states * attention[..., None] for states in layers)


class RowEncoder(nn.Module):
    """What a standalone export in int8 traces: an encoder that reads one row, and so needs no mask.

    Args:
        encoder: A Hugging Face encoder.
        layer_count: How many of the last layers' states to mix.
        mix: Makes one tensor of those.
    """

    def __init__(self, encoder: Any, layer_count: int, mix: Callable[[list[Tensor]], Tensor]) -> None:
        super().__init__()
        self.encoder = encoder
        self.layer_count = layer_count
        self.mix = mix

    def forward(self, ids: Tensor) -> dict[str, Tensor]:
        """From (1, pieces) to (1, pieces, hidden size)."""
        return {"piece_states": self.mix(run_encoder(self.encoder, ids, None, self.layer_count))}


class ExportedEncoder(nn.Module):
    """A graph that is called like the Hugging Face encoder that it was traced from.

    Args:
        graph: Runs what `LastLayers` computed.
        config: The encoder's Hugging Face config.
    """

    def __init__(self, graph: nn.Module, config: Any) -> None:
        super().__init__()
        self.graph = graph
        self.config = config

    def forward(self, input_ids: Tensor, attention_mask: Tensor, output_hidden_states: bool = False) -> Any:
        if isinstance(self.graph, OnnxGraph) and self.graph.depends_on_batch:
            layers = tuple(run_by_row(self._run, input_ids, attention_mask, self.graph.threads))
        else:
            layers = self._run(input_ids, attention_mask)
        return SimpleNamespace(last_hidden_state=layers[-1], hidden_states=layers)

    def _run(self, ids: Tensor, attention: Tensor) -> tuple[Tensor, ...]:
        outputs = self.graph(ids, attention)
        return outputs if isinstance(outputs, tuple) else (outputs,)
