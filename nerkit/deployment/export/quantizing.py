"""Turning a network's large tables, and a graph's matrix products, into int8 numbers."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

_INT8_MAX = 127
# Activations are unsigned, which x86 multiplies fastest, so this number stands for 0.
_ZERO_POINT = 128
# A table with fewer numbers than this saves nothing worth its error.
_LARGE_TABLE = 100_000


def quantize_tables(model: nn.Module) -> None:
    """Change a model's large embeddings in place, before it is traced."""
    for table in model.modules():
        if type(table) is nn.Embedding and table.weight.numel() >= _LARGE_TABLE:
            weights = table.weight.detach()
            # Each row gets a scale of its own, so that one with large numbers costs the others nothing.
            scales = (
                weights.abs().amax(1, keepdim=True).clamp(min=torch.finfo(weights.dtype).tiny) / _INT8_MAX
            )
            table.register_buffer("rounded", (weights / scales).round().to(torch.int8))
            table.register_buffer("scales", scales)
            vars(table)["forward"] = partial(_look_up_in_int8, table)


def _look_up_in_int8(table: nn.Module, ids: Tensor) -> Tensor:
    rounded = nn.functional.embedding(ids, table.get_buffer("rounded"))
    return rounded.float() * nn.functional.embedding(ids, table.get_buffer("scales"))


def quantize(graph: Any, is_large: bool, folder: Path) -> Any:
    """The graph with its products' weights in int8. Their inputs are rounded as it runs, with one scale each.

    Args:
        graph: An ONNX model.
        is_large: Whether its weights are too many for one file.
        folder: Where to put scratch files.
    """
    import onnx
    from onnxruntime.quantization import QuantType, quantize_dynamic

    with TemporaryDirectory(dir=folder) as scratch:
        float32_file = Path(scratch, "float32.onnx")
        int8_file = Path(scratch, "int8.onnx")
        onnx.save(graph, float32_file, save_as_external_data=is_large)
        quantize_dynamic(
            float32_file,
            int8_file,
            op_types_to_quantize=["MatMul"],
            per_channel=True,
            # Weights of 7 bits: with all 8, sums overflow on the x86 processors that lack VNNI.
            reduce_range=True,
            weight_type=QuantType.QInt8,
            use_external_data_format=is_large,
        )
        return onnx.load(int8_file)


def scale_each_vector(graph: Any) -> None:
    """Change a quantized graph in place, so that it rounds each vector with a scale of that vector's own.

    A word's rounding then owes nothing to other sentences or to padding, so the graph can run on batches.

    The quantizer writes a product as DynamicQuantizeLinear, MatMulInteger, Cast and Mul. The first is
    replaced, and the vectors' scales are applied after the last. They cannot take the place of the one scale
    in that Mul: ONNX Runtime fuses it with the bias that follows, and would scale the bias too.
    """
    from onnx.helper import make_node

    nodes = []
    # For each tensor from the rounding up to the last Mul, the name of the scales that it still lacks.
    lacking: dict[str, str] = {}
    for node in graph.graph.node:
        result = node.output[0]
        if node.op_type == "DynamicQuantizeLinear":
            lacking[result] = f"{result}_scales"
            nodes += _rounding_by_vector(node, lacking[result])
            continue
        nodes.append(node)
        scales = lacking.get(node.input[0]) if node.input else None
        if scales and node.op_type == "Mul":
            node.output[0] = f"{result}_unscaled"
            nodes.append(make_node("Mul", [node.output[0], scales], [result]))
        elif scales:
            lacking[result] = scales
    del graph.graph.node[:]
    graph.graph.node.extend(nodes)


def _rounding_by_vector(node: Any, scales: str) -> list[Any]:
    """Nodes that give a DynamicQuantizeLinear's outputs, with its scale at 1, and ``scales``, (..., 1)."""
    from onnx import TensorProto
    from onnx.helper import make_node
    from onnx.numpy_helper import from_array

    (vectors,) = node.input  # (..., features)
    rounded, one, zero_point = node.output
    steps = ("last_axis", "tiny", "int8_max", "sizes", "largest", "divisors", "in_steps")
    last_axis, tiny, int8_max, sizes, largest, divisors, in_steps = (f"{rounded}_{step}" for step in steps)
    fixed_one, count, float_count = (f"{rounded}_{step}" for step in ("fixed_one", "count", "float_count"))
    constants = {
        last_axis: np.array([-1], np.int64),
        tiny: np.array(1e-20, np.float32),
        fixed_one: np.array(1, np.float32),
        int8_max: np.array(_INT8_MAX, np.float32),
        zero_point: np.array(_ZERO_POINT, np.uint8),
    }
    return [
        *(make_node("Constant", [], [name], value=from_array(value)) for name, value in constants.items()),
        make_node("Abs", [vectors], [sizes]),
        make_node("ReduceMax", [sizes, last_axis], [largest]),
        # A vector of zeros must not be divided by zero.
        make_node("Max", [largest, tiny], [divisors]),
        make_node("Div", [divisors, int8_max], [scales]),
        make_node("Div", [vectors, scales], [in_steps]),
        # A 1 that ONNX Runtime cannot tell is one. It folds a constant away, and then fuses no product.
        make_node("Size", [scales], [count]),
        make_node("Cast", [count], [float_count], to=TensorProto.FLOAT),
        make_node("Clip", [float_count, fixed_one, fixed_one], [one]),
        make_node("QuantizeLinear", [in_steps, fixed_one, zero_point], [rounded]),
    ]
