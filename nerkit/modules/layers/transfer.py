"""Copies between the host and the device that make the host wait as seldom as possible."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor


def to_device(values: Any, device: torch.device, dtype: torch.dtype | None = None) -> Tensor:
    """Copy a list, an array or a CPU tensor to the device, without waiting for the work queued there.

    ``torch.tensor(values, device=device)`` gives the same result, but on CUDA it waits.
    """
    tensor = torch.as_tensor(values, dtype=dtype, device="cpu")
    if device.type == "cuda":
        tensor = tensor.pin_memory()
    # Only pinned memory is sure to outlive a copy that has not been waited for.
    return tensor.to(device, non_blocking=device.type in ("cuda", "cpu"))


def to_arrays(tensors: Sequence[Tensor]) -> list[np.ndarray]:
    """Bring tensors of any shapes to the host, in a single transfer.

    They travel as float32, which holds whole numbers up to 2 ** 24 exactly: enough for any row, position
    or label. Floats come back as float32, and the others with the type that they had.
    """
    joined = torch.cat([tensor.detach().flatten().float() for tensor in tensors]).cpu()
    parts = joined.split([tensor.numel() for tensor in tensors])
    return [
        (part if tensor.is_floating_point() else part.to(tensor.dtype)).reshape(tensor.shape).numpy()
        for part, tensor in zip(parts, tensors, strict=True)
    ]


def to_lists(vectors: Sequence[Tensor]) -> list[list[Any]]:
    """What `to_arrays` gives for one-dimensional tensors, as lists."""
    return [array.tolist() for array in to_arrays(vectors)]
