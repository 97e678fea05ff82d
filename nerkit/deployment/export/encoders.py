"""Writing the encoder-only form of a network, in which all but the encoders stays in torch."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from torch import nn

from nerkit.deployment.export.graphs import Example, graph_error, write_graph
from nerkit.errors import NerkitError
from nerkit.models.saving import Pipeline, save_pipeline
from nerkit.modules.token_embedders.onnx_graph import GRAPH_FILE, OnnxGraph

logger = logging.getLogger(__name__)


def write_encoders(pipeline: Pipeline, manifest: Mapping[str, Any], output: Path, int8: bool) -> float | None:
    """Write a model whose encoders are graphs, and return their greatest error.

    If no embedder offers an encoder, nothing is written and the result is None.

    Args:
        pipeline: The network, whose encoders are replaced.
        manifest: The keys of the manifest that the pipeline does not give.
        output: The new folder.
        int8: Whether to quantize the graphs.
    """
    exportable = {
        embedder: offered
        for embedder in pipeline.model.embedders
        if (offered := embedder.exportable_encoder())
    }
    if not exportable:
        return None
    # Beside the output, since the system's temporary folder is often too small for an encoder.
    with TemporaryDirectory(prefix=output.name, dir=output.parent) as scratch:
        errors = []
        for number, (embedder, (encoder, examples)) in enumerate(exportable.items()):
            logger.info("Exporting the encoder of the %s.", type(embedder).__name__)
            graph_folder = Path(scratch, str(number))
            graph_folder.mkdir()
            write_graph(encoder.eval(), examples, graph_folder / GRAPH_FILE, int8=int8)
            graph, error = _open_and_check(graph_folder, encoder, examples)
            embedder.use_exported_encoder(graph)
            errors.append(error)
        save_pipeline(pipeline, output, manifest)
    return max(errors)


def _open_and_check(
    graph_folder: Path, encoder: nn.Module, examples: Sequence[Example]
) -> tuple[OnnxGraph, float]:
    """Open a graph and give its error against the encoder."""
    try:
        graph = OnnxGraph(graph_folder)
        error = graph_error(encoder, graph, examples)
    except Exception as failure:  # ONNX Runtime's errors have no other base in common.
        raise NerkitError(
            f"ONNX Runtime cannot run the exported encoder on every shape of input ({failure!s:.200}), so "
            "nothing was written. Use the model as it is."
        ) from failure
    return graph, error
