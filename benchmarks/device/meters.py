"""Time, memory and host syncs on a device. All of the benchmark's calls to ``torch.cuda`` are here."""

import gc
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch

from device.syncs import SyncCounter

# From torch's c10/cuda/CUDAFunctions.cpp.
_SYNC_WARNING = "called a synchronizing CUDA operation"


class OutOfTimeError(Exception):
    """The benchmark's time budget is spent."""


@dataclass
class Syncs:
    """How often the host waited for the device.

    Attributes:
        in_python: As `SyncCounter` counts them on any device, from the calls that Python makes.
        by_cuda: As torch reports them on CUDA, those inside its own operations included. None elsewhere.
    """

    in_python: int = 0
    by_cuda: int | None = None


class Meters:
    """Measures work on one device, until a deadline.

    Args:
        device: Where the work runs.
        deadline: When to stop, by ``time.monotonic``.
    """

    def __init__(self, device: torch.device, deadline: float) -> None:
        self.device = device
        self._deadline = deadline
        self._on_cuda = device.type == "cuda"

    @property
    def device_name(self) -> str:
        return torch.cuda.get_device_name(self.device) if self._on_cuda else "CPU"

    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def check_time(self) -> None:
        if self.seconds_left() <= 0:
            raise OutOfTimeError

    def clock(self) -> float:
        """Read the time, once the device has done all that was queued for it."""
        if self._on_cuda:
            torch.cuda.synchronize(self.device)
        return time.perf_counter()

    def reset_peak_memory(self) -> None:
        gc.collect()  # An earlier run's model may be held in a cycle.
        if self._on_cuda:
            torch.cuda.init()
            torch.cuda.reset_peak_memory_stats(self.device)

    def peak_gigabytes(self) -> float | None:
        """Give the most that tensors have taken since the reset. torch tracks that only on a GPU."""
        return torch.cuda.max_memory_allocated(self.device) / 1e9 if self._on_cuda else None

    @contextmanager
    def counting_syncs(self, syncs: Syncs) -> Iterator[None]:
        """Write the syncs of the block into ``syncs`` when it ends."""
        with warnings.catch_warnings(record=True, action="always") as caught, SyncCounter() as counter:
            self._set_sync_warnings("warn")
            try:
                yield
            finally:
                self._set_sync_warnings("default")
        syncs.in_python = counter.count
        if self._on_cuda:
            syncs.by_cuda = sum(_SYNC_WARNING in str(warning.message) for warning in caught)

    def _set_sync_warnings(self, mode: str) -> None:
        if self._on_cuda:
            torch.cuda.set_sync_debug_mode(mode)
