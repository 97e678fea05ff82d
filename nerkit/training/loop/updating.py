"""One update of the weights, shared among the processes."""

import random
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from functools import partial

import torch
from accelerate import Accelerator
from accelerate.utils import set_seed
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.parallel import DistributedDataParallel

from nerkit.features.batch import Batch
from nerkit.models.devices import attention_kernels
from nerkit.models.model import Model
from nerkit.training.callbacks.base import Callback, TrainerState
from nerkit.training.inputs.loader import StepBatches
from nerkit.training.loop.settings import TrainerSettings
from nerkit.training.lora import pretrained_without_adapters


class Updater:
    """Owns the optimizer, and makes the forward pass, the backward pass and the update of each step.

    Attributes:
        optimizer: The torch optimizer.
        highest_rate: The highest of its learning rates, before the schedule scales them.
    """

    def __init__(self, model: Model, settings: TrainerSettings, accelerator: Accelerator, seed: int) -> None:
        self.model = model
        self.accelerator = accelerator
        pretrained = pretrained_without_adapters(model) if settings.lora else model.pretrained_parameters()
        self.optimizer = settings.optimizer.build().create(model, pretrained)
        self._base_rates = [group["lr"] for group in self.optimizer.param_groups]
        self.highest_rate = max(self._base_rates)
        self._seed = seed
        self._max_norm = settings.clip or torch.inf
        # An attribute head is clipped apart, so that its gradient does not scale down that of the rest.
        self._of_head = list(model.attribute_head.parameters()) if model.attribute_head else []
        apart = set(self._of_head)
        self._of_rest = [parameter for parameter in model.parameters() if parameter not in apart]
        self._callbacks: list[tuple[Callback, TrainerState]] = []
        # These add autocast, loss scaling and the averaging of gradients over the processes.
        self._wrapped_model, self._wrapped_optimizer = accelerator.prepare(model, self.optimizer)
        if isinstance(self._wrapped_model, DistributedDataParallel):
            # Processes may differ in their number of forward passes, so none may wait for another's buffers.
            # The constructor's argument for this has been renamed, but the attribute is in every release.
            self._wrapped_model.broadcast_buffers = False

    def call_around_backward(self, callbacks: Sequence[Callback], state: TrainerState) -> None:
        self._callbacks = [(callback, state) for callback in callbacks]

    def __call__(self, own: StepBatches, step: int, rate_factor: float) -> Tensor:
        """Make one update, without waiting for the device.

        Args:
            own: This process's batches.
            step: How many updates have been made before.
            rate_factor: What the schedule multiplies the learning rates by.

        Returns:
            The loss, summed over those batches. It is not finite if the gradient was not.
        """
        accelerator = self.accelerator
        # Seeded at each step, so that a recovered run draws the same numbers with no state to restore.
        set_seed(random.Random(f"{self._seed}/{step}/{accelerator.process_index}").getrandbits(32))
        self._wrapped_model.train()
        for group, rate in zip(self.optimizer.param_groups, self._base_rates, strict=True):
            group["lr"] = rate * rate_factor
        # Dividing makes the loss one per word. Multiplying undoes the averaging of gradients over processes.
        weight = 0.0 if own.is_stand_in else accelerator.num_processes / own.words

        losses = []
        with training_kernels(self.model.device, accelerator.mixed_precision):
            for number, batch in enumerate(own.batches, 1):
                is_last = number == len(own.batches)
                with nullcontext() if is_last else accelerator.no_sync(self._wrapped_model):
                    losses.append(self._add_gradients(batch, weight))
                    for callback, state in self._callbacks:
                        callback.after_backward(state, partial(self._run_again, batch, weight))
        gradient_norm = accelerator.clip_grad_norm_(self._of_rest, self._max_norm)
        if self._of_head:
            # The accelerator has just undone the loss scaling, and must not be asked to again.
            gradient_norm = gradient_norm + torch.nn.utils.clip_grad_norm_(self._of_head, self._max_norm)
        self._wrapped_optimizer.step()
        self._wrapped_optimizer.zero_grad()

        loss = torch.stack(losses).sum() * (not own.is_stand_in)
        if accelerator.scaler:
            # With loss scaling, a gradient that overflows is routine, and its step is skipped.
            return loss
        return torch.where(gradient_norm.isfinite(), loss, torch.nan)

    def _add_gradients(self, batch: Batch, weight: float) -> Tensor:
        loss = self._wrapped_model(batch)
        for callback, state in self._callbacks:
            loss = callback.before_backward(state, loss)
        self.accelerator.backward(loss * weight)
        return loss.detach()

    def _run_again(self, batch: Batch, weight: float) -> None:
        self._add_gradients(batch, weight)


@contextmanager
def training_kernels(device: torch.device, mixed_precision: str) -> Iterator[None]:
    """Choose the kernels of a training step, and give the process its own settings back afterwards.

    Args:
        device: Where the model is.
        mixed_precision: ``bf16``, ``fp16``, or ``no`` for float32.
    """
    with ExitStack() as stack:
        stack.enter_context(attention_kernels(device))
        if device.type == "cpu" and mixed_precision == "bf16":
            # There, the backward pass of fused attention is several times slower.
            stack.enter_context(sdpa_kernel(SDPBackend.MATH))
        if device.type == "cuda" and mixed_precision != "no":
            # TF32, for what autocast leaves in float32. It moves scores, so prediction leaves it off.
            stack.callback(torch.set_float32_matmul_precision, torch.get_float32_matmul_precision())
            torch.set_float32_matmul_precision("high")
        yield
