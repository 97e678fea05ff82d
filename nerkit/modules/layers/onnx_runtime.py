"""Running a graph with ONNX Runtime. Nothing here needs torch."""

import mmap
import os
from pathlib import Path
from types import ModuleType

import numpy as np

from nerkit.errors import import_extra

_FATAL_ERRORS_ONLY = 4
# On a CPU, this fused operator is several times slower than the sum and the normalization that it replaces.
_SLOWER_FUSIONS = ["SkipLayerNormFusion"]


def import_runtime() -> ModuleType:
    """Import ONNX Runtime. Use no other way, since by default it sends telemetry to its makers."""
    turn_off_telemetry()
    return import_extra("onnxruntime", "onnx")


def turn_off_telemetry() -> None:
    """Call this before importing a library that imports ONNX Runtime itself."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


def depends_on_batch(graph: Path) -> bool:
    """Whether a graph rounds its activations to int8, with one scale for all rows and their padding.

    Such a graph must be given one sentence at a time, or each sentence's states would move with the others'.
    """
    # A search for the operator's name, since parsing the file would need the package onnx.
    with graph.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return content.find(b"DynamicQuantizeLinear") >= 0


class Graph:
    """Runs a graph on the CPU, on arrays by name. Several threads may call it at once.

    Args:
        path: The graph's file.
        threads: How many share the work of each call.
    """

    def __init__(self, path: Path, threads: int) -> None:
        runtime = import_runtime()
        options = runtime.SessionOptions()
        options.intra_op_num_threads = threads
        # Threads that spin while they wait would hold the cores that the host's own work runs on next.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        options.log_severity_level = _FATAL_ERRORS_ONLY
        try:
            self._session = runtime.InferenceSession(
                path, options, ["CPUExecutionProvider"], disabled_optimizers=_SLOWER_FUSIONS
            )
        except Exception as error:  # Its errors have no other base in common.
            raise RuntimeError(str(error)) from error
        self.input_names = [argument.name for argument in self._session.get_inputs()]
        self._output_names = [output.name for output in self._session.get_outputs()]

    def __call__(self, **inputs: np.ndarray) -> dict[str, np.ndarray]:
        # A graph lacks the inputs that it never reads, such as the attention of an encoder with no layers.
        wanted = {name: inputs[name] for name in self.input_names}
        return dict(zip(self._output_names, self._session.run(self._output_names, wanted), strict=True))
