"""Counting, on any device, the calls that would make the host wait for a CUDA device.

The host waits when it reads a value from the device, when it needs the size of a result that depends on the
data, and when it makes a blocking copy. Until then it runs ahead and keeps the device's queue full.
"""

import inspect
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils.weak import WeakIdKeyDictionary

_READS = {
    *("item", "tolist", "numpy", "cpu", "equal", "allclose", "is_nonzero"),
    *("__bool__", "__int__", "__float__", "__index__", "__array__", "__contains__"),
}
_SIZED_BY_DATA = {"nonzero", "argwhere", "masked_select", "unique", "unique_consecutive", "isin", "bincount"}
_FROM_HOST_DATA = {"tensor", "as_tensor", "asarray"}


class SyncCounter(TorchFunctionMode):
    """A context manager that records each such call made inside it.

    On a CPU all tensors are in one place, so it goes by how each was made. A tensor is on the host if it was
    made with no device or with ``device="cpu"`` spelled as a string, if it came from ``.cpu()``, or if it
    was computed from such tensors alone. Every other tensor counts as being on the device.

    It sees calls from Python, and counts each once. It does not see waits inside torch's own kernels.

    Attributes:
        syncs: For each call, its name and the file and line that made it.
    """

    def __init__(self) -> None:
        super().__init__()
        self.syncs: list[str] = []
        self._on_host = WeakIdKeyDictionary()

    @property
    def count(self) -> int:
        return len(self.syncs)

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        name = getattr(function, "__name__", "")
        inputs = _tensors_in([*args, *kwargs.values()])
        from_host = all(tensor in self._on_host for tensor in inputs)
        destination = _destination(name, args, kwargs)
        sends = from_host and destination is not None and destination != "cpu"
        fetches = not from_host and (name == "cpu" or destination == "cpu")

        if sends:
            copies_data = name in _FROM_HOST_DATA or name == "to"
            waits = copies_data and not kwargs.get("non_blocking")
        else:
            waits = not from_host and ((fetches and name == "to") or self._waits(name, args, kwargs))
        if waits:
            self.syncs.append(f"{name} at {_caller()}")

        result = function(*args, **kwargs)
        if (sends or fetches) and any(result is tensor for tensor in inputs):
            result = result.clone()  # A real copy would be another tensor.
        if fetches or (from_host and not sends):
            for tensor in _tensors_in([result]):
                self._on_host[tensor] = True
        return result

    def _waits(self, name: str, args: Sequence[Any], kwargs: dict[str, Any]) -> bool:
        """Whether a call waits, given that some of its tensors are on the device."""
        if name in _READS or name in _SIZED_BY_DATA or name == "new_tensor":
            return True
        if name == "where":
            return len(args) + len(kwargs) == 1  # That form is `nonzero`.
        if name == "repeat_interleave":
            repeats = kwargs.get("repeats", args[1] if len(args) > 1 else args[0])
            return isinstance(repeats, Tensor) and kwargs.get("output_size") is None
        if name in ("__getitem__", "__setitem__"):
            return self._indexing_waits(args[1], values=args[2:])
        return False

    def _indexing_waits(self, index: Any, values: Sequence[Any]) -> bool:
        """For ``tensor[index]``, or with one item in ``values`` for ``tensor[index] = value``."""
        parts = index if isinstance(index, tuple) else (index,)
        tensors = [part for part in parts if isinstance(part, Tensor)]
        has_mask = any(tensor.dtype == torch.bool for tensor in tensors)
        sets_a_number = any(not isinstance(value, Tensor) for value in values)
        if sets_a_number and has_mask and len(tensors) == 1:
            return False  # Torch turns that into `masked_fill_`.
        copies_index = any(tensor in self._on_host for tensor in tensors) or list in map(type, parts)
        return has_mask or copies_index or (sets_a_number and bool(tensors))


def _destination(name: str, args: Sequence[Any], kwargs: dict[str, Any]) -> torch.device | str | None:
    """The device that a call names, if any. A ``torch.device`` never equals the string "cpu"."""
    if name == "to" and len(args) > 1 and isinstance(args[1], torch.device | str):
        return args[1]
    return kwargs.get("device")


def _tensors_in(values: Sequence[Any]) -> list[Tensor]:
    tensors = []
    for value in values:
        if isinstance(value, Tensor):
            tensors.append(value)
        elif isinstance(value, list | tuple):
            tensors.extend(_tensors_in(value))
    return tensors


def _caller() -> str:
    """The innermost line on the stack that is neither torch's nor this file's."""
    torch_folder = Path(torch.__file__).parent
    frame = inspect.currentframe()
    while frame is not None:
        path = Path(frame.f_code.co_filename)
        if path != Path(__file__) and not path.is_relative_to(torch_folder):
            return f"{path.parent.name}/{path.name}:{frame.f_lineno}"
        frame = frame.f_back
    return "an unknown line"
