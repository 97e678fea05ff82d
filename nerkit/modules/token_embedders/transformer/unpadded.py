"""Running an encoder without padding, where its rounding is so coarse that padding would move the states."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from nerkit.cores import map_on_threads

Run = Callable[[Tensor, Tensor], Sequence[Tensor]]
"""From ``ids`` and ``attention``, each (rows, pieces), to each layer's (rows, pieces, hidden size)."""


def run_by_length(run: Run, ids: Tensor, attention: Tensor) -> list[Tensor]:
    """What ``run`` gives, from one call for the rows of each length."""
    lengths = attention.sum(1)  # (rows,)
    groups = [(lengths == length).nonzero()[:, 0] for length in lengths.unique()]
    return _run_groups(run, ids, attention, groups, threads=1)


def run_by_row(run: Run, ids: Tensor, attention: Tensor, threads: int) -> list[Tensor]:
    """What ``run`` gives, from one call for each row, and with this many calls at once."""
    return _run_groups(run, ids, attention, torch.arange(len(ids)).split(1), threads)


def _run_groups(
    run: Run, ids: Tensor, attention: Tensor, groups: Sequence[Tensor], threads: int
) -> list[Tensor]:
    """Each of the ``groups`` holds the numbers of rows that have the same length."""
    lengths = [int(attention[rows[0]].sum()) for rows in groups]
    inputs = [(ids[rows, :n], attention[rows, :n]) for rows, n in zip(groups, lengths, strict=True)]
    by_group = list(map_on_threads(lambda own: run(*own), inputs, threads))
    layers = [states.new_zeros(*ids.shape, states.shape[-1]) for states in by_group[0]]
    for rows, length, own_layers in zip(groups, lengths, by_group, strict=True):
        for layer, states in zip(layers, own_layers, strict=True):
            layer[rows, :length] = states
    return layers
