"""The device, the precision and the other processes of a run."""

import os

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from accelerate.state import AcceleratorState

from nerkit.errors import NerkitError
from nerkit.models.devices import choose_device, has_bf16


def start_accelerator(device: str | None, precision: str) -> tuple[Accelerator, torch.device]:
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
    if chosen.type == "cuda":
        torch.set_float32_matmul_precision("high")
    accelerator = Accelerator(
        cpu=chosen.type == "cpu",
        mixed_precision="no" if precision == "fp32" else precision,
        # The trainer accumulates and compiles nothing itself, whatever a launcher's config says.
        dynamo_backend="no",
        device_placement=False,
        # A width's MLP and the forest's later steps get no gradient from some batches.
        kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True, broadcast_buffers=False)],
    )
    accelerator.gradient_accumulation_steps = 1
    return accelerator, chosen if alone or chosen.type == "cpu" else accelerator.device
