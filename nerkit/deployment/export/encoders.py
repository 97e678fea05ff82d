"""Writing the encoder-only form of a network, in which all but the encoders stays in torch."""

import logging
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from nerkit.deployment.export.graphs import graph_error, running_graph, write_graph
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
            with running_graph():
                graph = OnnxGraph(graph_folder)
                errors.append(graph_error(encoder, graph, examples))
            embedder.use_exported_encoder(graph)
        save_pipeline(pipeline, output, manifest)
    return max(errors)
