"""Choosing the device, the precision and the kernels that a model runs with."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from nerkit.cores import usable_cores
from nerkit.errors import NerkitError, suggest

_DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


def choose_device(name: str | None) -> torch.device:
    """Give the named device, or else CUDA if there is any. MPS must be named: it lacks some operations."""
    if name is None:
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        device = torch.device(name)
    except RuntimeError as error:
        raise NerkitError(f"'{name}' is not a device. Give cpu, cuda, cuda:NUMBER or mps.") from error
    counts = {"cpu": 1, "cuda": torch.cuda.device_count(), "mps": int(torch.backends.mps.is_available())}
    if (device.index or 0) >= counts.get(device.type, 0):
        raise NerkitError(
            f"There is no device '{name}': torch {torch.__version__} sees {counts['cuda']} CUDA devices. "
            "Leave the device out to use the best there is."
        )
    # Torch counts the host's cores, even where a container's quota allows fewer.
    if torch.get_num_threads() > usable_cores():
        torch.set_num_threads(usable_cores())
    return device


def has_bf16(device: torch.device) -> bool:
    """Whether the hardware is faster in bf16 than in float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    # Earlier releases of torch do not say.
    capabilities: dict[str, object] = getattr(torch.cpu, "get_capabilities", dict)()
    # Intel's AVX-512 multiplies bf16 at half the rate of float32, and virtual machines often hide its AMX.
    needed = "amx_bf16" if "Intel" in str(capabilities.get("cpu_name")) else "avx512_bf16"
    return device.type == "cpu" and bool(capabilities.get(needed))


@contextmanager
def flat_memory(wanted: bool) -> Iterator[None]:
    """Turn oneDNN off if ``wanted``. It keeps a kernel for each new shape, so memory grows in a long job."""
    # The switch is the whole process's. Only a thread that finds it on may turn it back on.
    turns_it_off = wanted and torch.backends.mkldnn.enabled
    if turns_it_off:
        torch.backends.mkldnn.enabled = False  # type: ignore[assignment]
    try:
        yield
    finally:
        if turns_it_off:
            torch.backends.mkldnn.enabled = True  # type: ignore[assignment]


@contextmanager
def attention_kernels(device: torch.device) -> Iterator[None]:
    """Allow only flash, efficient and math attention on CUDA. On other devices, change nothing.

    On H100 and B200 cards, recent releases of torch try cuDNN's attention first (``priority_order`` in its
    ``sdp_utils.cpp``). cuDNN builds a plan for each new shape, and batches of sentences have hundreds of
    shapes. In training, wrap the backward pass too: gradient checkpointing runs attention again there.
    """
    # The switches are the whole process's. Only a thread that finds cuDNN allowed may allow it again.
    if device.type != "cuda" or not torch.backends.cuda.cudnn_sdp_enabled():
        yield
        return
    with sdpa_kernel([SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]):
        yield


def choose_dtype(precision: str, device: torch.device) -> torch.dtype:
    """Give the type that a precision names, unless the device cannot run in it."""
    if precision == "auto":
        # Never fp16, in which some encoders overflow.
        return torch.bfloat16 if has_bf16(device) else torch.float32
    if precision not in _DTYPES:
        raise NerkitError(f"There is no precision '{precision}'. {suggest(precision, [*_DTYPES, 'auto'])}")
    if precision == "fp16" and device.type == "cpu":
        raise NerkitError(
            "The precision fp16 needs a GPU. On a CPU, use fp32, bf16 or 'nerkit export --int8'."
        )
    return _DTYPES[precision]
