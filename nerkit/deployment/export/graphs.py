"""Turning an encoder or a whole network into an ONNX graph, and comparing the two.

An *example* is a batch of the encoder's arguments, by name, as `TokenEmbedder.exportable_encoder` gives it.
"""

import logging
import operator
import shutil
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from nerkit.data.io.hub import first_line
from nerkit.deployment.export.quantizing import quantize, scale_each_vector
from nerkit.errors import NerkitError
from nerkit.modules.layers.onnx_runtime import import_runtime

Example = Mapping[str, Tensor]

_OPSET = 20
# A file of protocol buffers holds under 2 GiB. Weights past that go in a file beside it.
_MAX_BYTES_IN_ONE_FILE = 2_000_000_000


def write_graph(
    module: nn.Module, examples: Sequence[Example], path: Path, int8: bool, for_batches: bool = False
) -> None:
    """Write a module's graph, in standard operators alone, so that any release of ONNX Runtime runs it.

    Args:
        module: What to trace. Its outputs are numbered, unless it returns them by name.
        examples: The first is traced. A dimension whose size differs among them is left free.
        path: The graph's file.
        int8: Whether to quantize the weights of matrix products.
        for_batches: In int8, whether to give each vector a scale of its own. That takes more steps, but
            spares the graph from being run on one sentence at a time.
    """
    import_runtime()
    import onnx

    outputs = _outputs(module, examples[0])
    names = list(outputs) if isinstance(outputs, dict) else [f"states_{n}" for n in range(len(outputs))]
    graph = _trace(module, examples, names)
    is_large = sum(parameter.nbytes for parameter in module.parameters()) > _MAX_BYTES_IN_ONE_FILE
    if int8:
        with _quiet_exporter():
            graph = quantize(graph, is_large, path.parent)
        if for_batches:
            scale_each_vector(graph)
    weights = path.with_name(f"{path.name}.data")
    onnx.save(graph, path, save_as_external_data=is_large, location=weights.name)
    if weights.exists():
        # onnx makes this file private, and a model is often served by another user.
        shutil.copymode(path, weights)


@contextmanager
def running_graph() -> Iterator[None]:
    """Turn a failure to open or run a new graph into one message."""
    try:
        yield
    except Exception as failure:  # ONNX Runtime's errors have no other base in common.
        raise NerkitError(
            f"ONNX Runtime cannot run the export on every shape of input ({first_line(failure):.200}), "
            "so nothing was written. Use the model as it is."
        ) from failure


def graph_error(encoder: nn.Module, graph: nn.Module, examples: Sequence[Example]) -> float:
    """Find the greatest relative error of the graph's outputs, in any row of any example."""
    return max(
        relative_error(_outputs_by_row(encoder, example), _outputs_by_row(graph, example))
        for example in examples
    )


def relative_error(expected: Tensor, found: Tensor) -> float:
    """The greatest error in any row of two (rows, numbers) tensors, as a share of that row's norm."""
    # A row of padding alone may be all zeros in both, which is no error.
    sizes = expected.norm(dim=1).clamp(min=torch.finfo(expected.dtype).tiny)  # (rows,)
    return ((found - expected).norm(dim=1) / sizes).nan_to_num(torch.inf).max().item()


def _outputs(module: nn.Module, example: Example) -> Any:
    with torch.no_grad():
        outputs = module(**example)
    return [outputs] if isinstance(outputs, Tensor) else outputs


def _outputs_by_row(module: nn.Module, example: Example) -> Tensor:
    return torch.cat([output.reshape(len(output), -1) for output in _outputs(module, example)], dim=1)


class _ByPosition(nn.Module):
    """Takes a module's arguments as one tuple, since torch cannot free the dimensions of ``**arguments``."""

    def __init__(self, module: nn.Module, names: Sequence[str]) -> None:
        super().__init__()
        self.module = module
        self.names = names

    def forward(self, arguments: tuple[Tensor, ...]) -> Any:
        return self.module(**dict(zip(self.names, arguments, strict=True)))


def _trace(module: nn.Module, examples: Sequence[Example], output_names: Sequence[str]) -> Any:
    input_names = list(examples[0])
    free_dimensions = tuple(_free_dimensions(name, examples) for name in input_names)
    try:
        with _quiet_exporter():
            program: Any = torch.onnx.export(
                _ByPosition(module, input_names).eval(),
                (tuple(examples[0].values()),),
                input_names=input_names,
                output_names=list(output_names),
                dynamic_shapes=(free_dimensions,),
                custom_translation_table={operator.le: _at_most},
                opset_version=_OPSET,
                dynamo=True,
                verbose=False,
            )
    except RuntimeError as error:
        raise NerkitError(
            f"torch cannot export the model ({first_line(error.__cause__ or error):.200}). "
            "Use the model as it is."
        ) from error
    graph = program.model_proto
    body = graph.graph
    # The exporter notes stack traces, with the paths of source files, on all that it makes.
    for part in (graph, body, *body.node, *body.input, *body.output, *body.initializer, *body.value_info):
        del part.metadata_props[:]
    # The quantizer transposes some weights, and then trips on their recorded shapes.
    del body.value_info[:]
    return graph


def _at_most(size: Any, bound: Any) -> Any:
    """torch bounds the size of a joined list by the sum of its parts' bounds, which no int64 can hold."""
    from onnxscript import opset18

    if isinstance(bound, int):
        bound = min(bound, torch.iinfo(torch.int64).max)
    return opset18.LessOrEqual(size, bound)


def _free_dimensions(name: str, examples: Sequence[Example]) -> dict[int, Any]:
    sizes_by_dimension = zip(*(example[name].shape for example in examples), strict=True)
    return {
        dimension: torch.export.Dim.DYNAMIC
        for dimension, sizes in enumerate(sizes_by_dimension)
        if len(set(sizes)) > 1
    }


@contextmanager
def _quiet_exporter() -> Iterator[None]:
    """Hide warnings. The exporter and the quantizer give many, and a user can act on none."""
    disabled_level = logging.root.manager.disable
    logging.disable(logging.WARNING)
    # The quantizer logs through the root logger, which would then get a handler and repeat later messages.
    silent = logging.NullHandler()
    logging.root.addHandler(silent)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.root.removeHandler(silent)
        logging.disable(disabled_level)
