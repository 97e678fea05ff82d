"""Learning a score for each gold path, where some tokens may not have been annotated.

``decoder.py`` has the legend of terms and shapes.
"""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from nerkit.modules.layers.spans import Rows, Spans
from nerkit.modules.layers.transfer import to_device


def path_loss(logits: Tensor, probabilities: Sequence[float], annotated: Tensor | None) -> Tensor:
    """The binary cross-entropy of one score for each gold path, summed.

    Args:
        logits: (paths,), for the paths at one depth.
        probabilities: The target for each.
        annotated: What `annotated_for_children` gives for their last fragments.
    """
    targets = to_device(probabilities, logits.device, logits.dtype)
    losses = functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")
    if annotated is not None:
        # A path that touches an unannotated token has a row that is all false. Such a path may be, or begin,
        # an entity that nobody marked, so it is no negative.
        is_annotated = annotated.flatten(1).any(1)  # (paths,)
        losses = losses * (is_annotated | (targets > 0))
    return losses.sum()


def annotated_for_children(rows: Rows, fragments: Spans) -> Tensor | None:
    """Which tokens can hold a negative among the children of each fragment.

    Args:
        rows: The rows in which the fragments lie.
        fragments: Gold fragments, each of which ends a path.

    Returns:
        (paths, tokens, 1), for the path's own label, or None if everything was annotated. If a path itself
        touches an unannotated token, so does every entity that continues it, and its whole row is false.
    """
    if rows.annotated is None:
        return None
    assert fragments.label is not None
    column = fragments.label if rows.label is None else torch.zeros_like(fragments.label)  # (paths,)
    for_own_label = rows.annotated[fragments.row, :, column]  # (paths, tokens)
    fragment_is_annotated = rows.covers(fragments).gather(1, column[:, None])  # (paths, 1)
    return (for_own_label & fragment_is_annotated)[:, :, None]
