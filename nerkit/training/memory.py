"""Estimating the GPU memory that training takes, from a few forward passes on the CPU."""

import logging
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from nerkit.models.model import Model
from nerkit.text.sentence import Sentence
from nerkit.training.loop.settings import TrainerSettings

logger = logging.getLogger(__name__)

_GIGABYTE = 1e9
_LARGE_CARD_GIGABYTES = 80
# The rest is left for the backward pass's own tensors, the kernels' workspace and fragmentation.
_USABLE_SHARE = 2 / 3
# A trained parameter has a gradient, and two moments in AdamW.
_EXTRA_COPIES = 3
_TYPICAL_SENTENCES = 8
# A large card can hold a good part of a corpus at once, which would leave too few updates to learn from.
_MIN_BATCHES_PER_EPOCH = 100


def estimate_memory(
    model: Model, sentences: Sequence[Sentence], settings: TrainerSettings
) -> dict[str, Any] | None:
    """Estimate what one GPU must hold, and suggest ``batch_pieces`` for a large one.

    Args:
        model: The model, on the CPU.
        sentences: The training sentences.
        settings: Give the precision and the size of a batch.

    Returns:
        Figures for `describe_memory`, or None if the model cannot run on the CPU in that precision.
    """
    sizes = model.batcher.sizes(sentences)
    by_size = [sentences[number] for number in sorted(range(len(sizes)), key=sizes.__getitem__)]
    typical = by_size[len(by_size) // 2 :][:_TYPICAL_SENTENCES]
    precision = "bf16" if settings.precision == "auto" else settings.precision
    try:
        # Attention and span grids cost most in long sentences, and a forest's paths often in short ones.
        costs = [_activation_costs(model, sample, precision) for sample in (typical, by_size[-1:])]
    except RuntimeError as error:
        logger.warning("The GPU memory cannot be estimated: in %s on the CPU, %s", precision, error)
        return None
    bytes_per_piece, bytes_per_batch = max(costs)

    copies = {p: 1 + _EXTRA_COPIES * p.requires_grad for p in model.parameters()}
    weight_bytes = sum(parameter.nbytes * count for parameter, count in copies.items())
    most_sentences = min(len(sentences), settings.batch_sentences or len(sentences))
    # A sentence that is over the budget still makes a batch, alone.
    batch_pieces = max(max(sizes), min(settings.batch_pieces, most_sentences * max(sizes)))

    free_bytes = _USABLE_SHARE * _LARGE_CARD_GIGABYTES * _GIGABYTE - weight_bytes - bytes_per_batch
    filling = _power_of_two_below(free_bytes / bytes_per_piece)
    for_enough_updates = _power_of_two_below(sum(sizes) / _MIN_BATCHES_PER_EPOCH)
    return {
        "precision": precision,
        "weight_bytes": weight_bytes,
        "activation_bytes": round(bytes_per_batch + bytes_per_piece * batch_pieces),
        "filling_batch_pieces": filling,
        "suggested_batch_pieces": min(filling, max(for_enough_updates, settings.batch_pieces)),
        "batch_sentences": settings.batch_sentences,
    }


def describe_memory(estimate: Mapping[str, Any]) -> Iterator[str]:
    """Put what `estimate_memory` found in sentences."""
    weights = estimate["weight_bytes"] / _GIGABYTE
    activations = estimate["activation_bytes"] / _GIGABYTE
    yield (
        f"On a GPU in {estimate['precision']}, training takes roughly {weights + activations:.1f} GB: "
        f"{weights:.1f} for the weights, gradients and optimizer, and {activations:.1f} for a batch."
    )
    filling = estimate["filling_batch_pieces"]
    suggested = estimate["suggested_batch_pieces"]
    if not filling:
        yield f"That is too much for a card of {_LARGE_CARD_GIGABYTES} GB. Freeze layers of the encoder."
        return
    lifted_limit = " -o trainer.batch_sentences=null" if estimate["batch_sentences"] else ""
    overrides = f"-o trainer.batch_pieces={filling}{lifted_limit}"
    yield f"A card of {_LARGE_CARD_GIGABYTES} GB has room for {overrides}."
    if suggested < filling:
        yield f"Larger batches mean fewer updates, so on this much data go no higher than about {suggested}."


def _activation_costs(model: Model, sentences: Sequence[Sentence], precision: str) -> tuple[float, float]:
    """Measure the bytes that backward needs for each padded piece, and those that any batch needs besides.

    The latter are mostly the half-precision copies of the weights.
    """
    once = _saved_bytes(model, sentences, precision)
    twice = _saved_bytes(model, [*sentences, *sentences], precision)
    padded_pieces = len(sentences) * max(model.batcher.sizes(sentences))
    growth = max(1, twice - once)
    return growth / padded_pieces, max(0, once - growth)


def _saved_bytes(model: Model, sentences: Sequence[Sentence], precision: str) -> int:
    """Run one forward pass, and add up the memory that autograd keeps for backward, the weights aside."""
    # By address, since views share memory. They are held here so that no address is used twice.
    storages = {}

    def keep(tensor: Tensor) -> None:
        storages[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage()

    with (
        torch.enable_grad(),
        # bf16 stands in for fp16 too: it is as large, and CPUs have all of its operations.
        torch.autocast("cpu", torch.bfloat16, enabled=precision != "fp32"),
        _FusedAttention(),
        # Backward is never run, so nothing need be unpacked.
        torch.autograd.graph.saved_tensors_hooks(keep, lambda _: torch.empty(0)),
    ):
        model.train()(model.batcher(sentences))
    for parameter in model.parameters():
        storages.pop(parameter.untyped_storage().data_ptr(), None)
    return sum(storage.nbytes() for storage in storages.values())


class _FusedAttention(TorchFunctionMode):
    """Turns attention's dropout off. With it, a CPU keeps the attention matrices, which a GPU never does."""

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        keywords = dict(kwargs or {})
        if func is functional.scaled_dot_product_attention:
            keywords.pop("dropout_p", None)
        return func(*args, **keywords)


def _power_of_two_below(number: float) -> int:
    return 2 ** math.floor(math.log2(number)) if number >= 1 else 0
