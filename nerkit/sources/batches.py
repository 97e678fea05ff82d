"""Running rows of word pieces through a network in torch, in batches that fit the device."""

import logging
from collections.abc import Callable, Sequence
from typing import TypeVar

import torch

from nerkit.errors import NerkitError
from nerkit.features.batching import sorted_batches
from nerkit.sources.pausing import pause

logger = logging.getLogger(__name__)

T = TypeVar("T")

# The most padded word pieces in a batch.
_CPU_BUDGET = 1024
_GPU_BUDGET = 8192


class DeviceBatches:
    """Batches rows of like length, and makes the batches smaller for good once the memory runs out."""

    def __init__(self, device: torch.device) -> None:
        self.budget = _CPU_BUDGET if device.type == "cpu" else _GPU_BUDGET

    def map(self, run: Callable[[Sequence[int]], Sequence[T]], sizes: Sequence[int]) -> list[T]:
        """The result for each row. ``run`` takes the numbers of a batch's rows, and gives their results."""
        results: dict[int, T] = {}
        pending = sorted_batches(sizes, self.budget)
        while pending:
            pause()
            # The longest first, so that a lack of memory shows at once.
            numbers = pending.pop()
            try:
                results.update(zip(numbers, run(numbers), strict=True))
            except torch.OutOfMemoryError as error:
                if len(numbers) == 1:
                    message = "One sentence does not fit in the device's memory. Use the CPU."
                    raise NerkitError(message) from error
                logger.warning("The device ran out of memory. Going on with batches of half the size.")
                self.budget = len(numbers) * sizes[numbers[-1]] // 2
                left = [number for number in range(len(sizes)) if number not in results]
                pending = sorted_batches(sizes, self.budget, among=left)
        return [results[number] for number in range(len(sizes))]
