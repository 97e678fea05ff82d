"""The device, the precision and the other processes of a run."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs, InitProcessGroupKwargs
from accelerate.state import AcceleratorState
from accelerate.utils import broadcast_object_list, patch_environment

from nerkit.cores import usable_cores
from nerkit.errors import NerkitError
from nerkit.models.devices import choose_device, has_bf16

# The others wait while the main process downloads, reads and prepares. NCCL alone would give it ten minutes.
_LONGEST_WAIT = timedelta(hours=12)


def start_accelerator(device: str | None, precision: str) -> tuple[Accelerator, torch.device]:
    """Join the run's other processes, if it has any, and give the device of this one."""
    chosen = choose_device(device)
    alone = int(os.environ.get("WORLD_SIZE", "1")) == 1
    if chosen.index is not None and not alone:
        raise NerkitError(
            f"Each process takes its own GPU, so --device cannot be {device}. Set CUDA_VISIBLE_DEVICES."
        )
    if precision == "auto":
        precision = "bf16" if has_bf16(chosen) else "fp16" if chosen.type == "cuda" else "fp32"
    if precision == "fp16" and chosen.type == "cpu":
        raise NerkitError("trainer.precision: fp16 needs a GPU. Use fp32, bf16 or auto.")
    if alone:
        # accelerate would hold a second run in this process to the first one's device and precision.
        AcceleratorState._reset_state(reset_partial_state=True)
    accelerator = Accelerator(
        cpu=chosen.type == "cpu",
        mixed_precision="no" if precision == "fp32" else precision,
        # The trainer accumulates and compiles nothing itself, whatever a launcher's config says.
        dynamo_backend="no",
        device_placement=False,
        kwargs_handlers=[
            # A width's MLP and the forest's later steps get no gradient from some batches.
            DistributedDataParallelKwargs(find_unused_parameters=True),
            InitProcessGroupKwargs(timeout=_LONGEST_WAIT),
        ],
    )
    accelerator.gradient_accumulation_steps = 1
    return accelerator, chosen if alone or chosen.type == "cpu" else accelerator.device


@contextmanager
def main_first(accelerator: Accelerator) -> Iterator[None]:
    """Run the block in the main process and then in the others, which find its results on the disk.

    A launcher gives each process one thread. While the others wait, the main one takes all the cores.
    """
    with accelerator.main_process_first():
        if accelerator.num_processes == 1 or not accelerator.is_main_process:
            yield
            return
        own_threads = torch.get_num_threads()
        cores = usable_cores()
        torch.set_num_threads(cores)
        try:
            # A standalone export has no torch to ask, and reads this variable.
            with patch_environment(OMP_NUM_THREADS=cores):
                yield
        finally:
            torch.set_num_threads(own_threads)


@contextmanager
def main_decides() -> Iterator[None]:
    """The other processes wait for the main one, and leave quietly if it refuses to go on."""
    try:
        yield
    except NerkitError:
        broadcast_object_list([True])
        raise
    main_refused = broadcast_object_list([False])[0]
    if main_refused:
        sys.exit(2)
