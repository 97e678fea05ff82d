"""What every attribute head learns by."""

import torch
from torch import Tensor
from torch.nn import functional


def attribute_loss(logits: Tensor, truth: Tensor, weights: Tensor, columns: Tensor) -> Tensor:
    """The cross-entropy of each attribute among its classes and its absence, summed.

    Args:
        logits: (entities, classes). The logit of an absence is always 0.
        truth: (entities, classes), true on the classes that an entity has.
        weights: (entities, attributes), 0 where nobody annotated that attribute.
        columns: (attributes, classes), true on the classes of each attribute.
    """
    by_attribute = logits.float()[:, None].masked_fill(
        ~columns, -torch.inf
    )  # (entities, attributes, classes)
    log_totals = functional.pad(by_attribute, (1, 0)).logsumexp(2)  # (entities, attributes)
    right_logits = by_attribute.masked_fill(~(truth[:, None] & columns), 0).sum(2)
    return (weights * (log_totals - right_logits)).sum()
