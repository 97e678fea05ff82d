"""Learning that single entities are wrong, where nothing is known of the words around them."""

from collections.abc import Sequence

import torch
from torch import Tensor

from nerkit.errors import NerkitError
from nerkit.modules.decoders.base import Decoder
from nerkit.modules.layers.transfer import to_device
from nerkit.text.sentence import TokenEntity

# Keeps the loss finite for an entity whose probability has been rounded to 1.
_LEAST_DOUBT = 1e-6


def rejection_loss(
    decoder: Decoder, states: Tensor, mask: Tensor, rejected: Sequence[tuple[int, TokenEntity]]
) -> Tensor:
    """The sum of ``-log(1 - p)`` over the rejected entities, where ``p`` is each one's probability.

    A decoder may find an entity in steps, such as an outer span and then its gaps. The verdict does not say
    which step was wrong, so no step is given the target 0. Only their product is.

    Args:
        decoder: Scores the entities.
        states: (sentences, words, the decoder's input_dim)
        mask: (sentences, words), true on real words.
        rejected: Each entity after the index of its sentence.
    """
    reachable = [(sentence, entity) for sentence, entity in rejected if not decoder.out_of_reach([entity])]
    if not reachable:
        return states.new_zeros((), dtype=torch.float32)
    # The decoder reads only the sentences that have any.
    sentences = sorted({sentence for sentence, _ in reachable})
    index = to_device(sentences, states.device)
    entities = [(sentences.index(sentence), entity) for sentence, entity in reachable]
    try:
        log_probabilities = decoder.log_probabilities(states[index], mask[index], entities)  # (entities,)
    except NotImplementedError as error:
        raise NerkitError(
            f"The decoder {type(decoder).__name__}, or a detector in it, cannot learn rejected entities, "
            "since it does not define log_probabilities. Use another, or leave out the reviewed data."
        ) from error
    doubts = -torch.expm1(log_probabilities.clamp(max=0) - _LEAST_DOUBT)
    return -doubts.log().sum()
