"""Faster matrix products for prediction, on the processors where torch's default is slow."""

from functools import cache, partial
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

# oneDNN compiles a kernel for each shape and keeps it, at half a megabyte each. So it gets only products
# of a size that is worth that, with their rows rounded up to four significant bits.
_ROWS, _NARROWEST, _BITS = range(512, 8193), 128, 4


def use_fast_kernels(model: nn.Module) -> None:
    """Send the linear layers through oneDNN, if that is faster here. For use without gradients."""
    for layer in model.modules() if _mkl_is_slow() else ():
        if type(layer) is nn.Linear and layer.weight.dtype == torch.float32 and layer.weight.is_cpu:
            layer.forward = partial(linear, weight=layer.weight, bias=layer.bias)  # type: ignore[method-assign]


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    count = inputs.shape[:-1].numel()
    if count not in _ROWS or min(weight.shape) < _NARROWEST:
        return functional.linear(inputs, weight, bias)
    rows = inputs.reshape(count, -1)
    if spare := -count % (1 << (count.bit_length() - _BITS)):
        rows = torch.cat([rows, rows.new_zeros(spare, rows.shape[1])])
    product = torch.ops.mkldnn._linear_pointwise(rows, weight, bias, "none", [], "")
    return product[:count].view(*inputs.shape[:-1], -1)


@cache
def _mkl_is_slow() -> bool:
    """On an AMD processor with AVX-512, oneDNN's products are up to half as fast again as MKL's."""
    about = Path("/proc/cpuinfo")
    return (
        torch.backends.cpu.get_cpu_capability() == "AVX512"
        and torch.backends.mkldnn.is_available()
        and hasattr(torch.ops.mkldnn, "_linear_pointwise")
        and about.is_file()
        and "AuthenticAMD" in about.read_text()
    )
