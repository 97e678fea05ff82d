"""An exported encoder: a graph that ONNX Runtime runs, and its files in an embedder's folder."""

import shutil
from pathlib import Path

import torch
from torch import Tensor, nn

from nerkit.cores import usable_cores
from nerkit.modules.layers.onnx_runtime import Graph, depends_on_batch
from nerkit.modules.token_embedders.base import TokenEmbedder

GRAPH_FILE = "encoder.onnx"
GRAPH_WEIGHTS_FILE = "encoder.onnx.data"
"""Holds the weights of a graph that is too large for one file."""


class OnnxGraph(nn.Module):
    """Stands in for the module that it was traced from.

    It has no parameters, runs on the CPU, and takes as many threads as torch does, if there are the cores.

    Args:
        folder: Holds the graph's files.

    Attributes:
        depends_on_batch: Whether a row's states move with the other rows and with padding, as in int8.
            A call then runs on one thread, and the caller should make `threads` calls at once.
    """

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.folder = folder
        self.depends_on_batch = depends_on_batch(folder / GRAPH_FILE)
        self._cores = usable_cores()
        self._graph = Graph(folder / GRAPH_FILE, 1 if self.depends_on_batch else self.threads)

    @property
    def threads(self) -> int:
        return min(torch.get_num_threads(), self._cores)

    def forward(self, *inputs: Tensor, **named_inputs: Tensor) -> Tensor | tuple[Tensor, ...]:
        """Run the graph. It gives a tensor if it has one output, and a tuple if it has more."""
        named_inputs |= zip(self._graph.input_names, inputs, strict=False)
        arrays = self._graph(**{name: tensor.numpy() for name, tensor in named_inputs.items()})
        outputs = tuple(map(torch.from_numpy, arrays.values()))
        return outputs[0] if len(outputs) == 1 else outputs


def save_graph(embedder: TokenEmbedder, folder: Path) -> None:
    """If the embedder's encoder is exported, copy the graph's files into the embedder's folder."""
    graph = _graph_of(embedder)
    if graph is not None:
        shutil.copyfile(graph.folder / GRAPH_FILE, folder / GRAPH_FILE)
        if (graph.folder / GRAPH_WEIGHTS_FILE).is_file():
            shutil.copyfile(graph.folder / GRAPH_WEIGHTS_FILE, folder / GRAPH_WEIGHTS_FILE)


def load_graph(embedder: TokenEmbedder, folder: Path) -> None:
    """If the embedder's folder holds a graph that it has not opened itself, hand that to the embedder."""
    if (folder / GRAPH_FILE).is_file() and _graph_of(embedder) is None:
        embedder.use_exported_encoder(OnnxGraph(folder))


def _graph_of(embedder: TokenEmbedder) -> OnnxGraph | None:
    return next((module for module in embedder.modules() if isinstance(module, OnnxGraph)), None)
