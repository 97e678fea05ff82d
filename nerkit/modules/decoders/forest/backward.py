"""The forest on sentences in reverse order. ``decoder.py`` has the legend of terms and shapes."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from overrides import override
from torch import Tensor

from nerkit.modules.decoders.base import Decoder
from nerkit.modules.decoders.decoded import Decoded
from nerkit.modules.decoders.forest.decoder import ForestDecoder
from nerkit.modules.decoders.forest.mirroring import mirror, turn_round
from nerkit.modules.decoders.gold import Gold, annotated_in
from nerkit.modules.layers.tracing import Traceable
from nerkit.text.sentence import TokenEntity


@Decoder.register("backward_forest")
class BackwardForestDecoder(ForestDecoder, Traceable):
    """A forest whose paths start at an entity's last fragment, and go on to the earlier ones.

    In "joint and muscle pain", the fragment that is easy to see is the last. Its arguments are those
    of ``forest``, with "last" for "first".
    """

    @property
    def supports_soft_targets(self) -> bool:
        # A subclass that overrides `loss` must say this again.
        return super().supports_soft_targets

    @override
    def forward(self, states: Tensor, mask: Tensor, floor: float, trace: bool = False) -> list[Decoded]:
        decoded = super().forward(_reverse(states, mask), mask, floor, trace)
        return turn_round(decoded, mask.sum(1).tolist(), trace)  # Host sync.

    @override
    def graph_outputs(self, states: Tensor, mask: Tensor, floor: float | Tensor) -> dict[str, Tensor]:
        return super().graph_outputs(_reverse(states, mask), mask, floor)

    @override
    def exported_config(self, longest: int) -> dict[str, Any]:
        return super().exported_config(longest) | {"type": "backward_forest"}

    @override
    def loss(self, states: Tensor, mask: Tensor, gold: Sequence[Sequence[TokenEntity]]) -> Tensor:
        lengths = mask.sum(1).tolist()  # Host sync.
        mirrored = [
            [mirror(entity, length) for entity in entities]
            for entities, length in zip(gold, lengths, strict=True)
        ]
        annotated = annotated_in(gold)
        if annotated is not None:
            annotated = _reverse(annotated, mask)
        return super().loss(_reverse(states, mask), mask, Gold(mirrored, annotated))

    @override
    def log_probabilities(
        self, states: Tensor, mask: Tensor, entities: Sequence[tuple[int, TokenEntity]]
    ) -> Tensor:
        lengths = mask.sum(1).tolist()  # Host sync.
        mirrored = [(sentence, mirror(entity, lengths[sentence])) for sentence, entity in entities]
        return super().log_probabilities(_reverse(states, mask), mask, mirrored)

    @override
    def out_of_reach(self, entities: Sequence[TokenEntity]) -> Mapping[TokenEntity, str]:
        length = max((entity.end for entity in entities), default=0)
        reasons = super().out_of_reach([mirror(entity, length) for entity in entities])
        return {
            mirror(entity, length): reason.replace("first part", "last part")
            for entity, reason in reasons.items()
        }


def _reverse(by_token: Tensor, mask: Tensor) -> Tensor:
    """Reverse the real tokens of (sentences, tokens, features), and leave the padding last."""
    positions = torch.arange(mask.shape[1], device=mask.device)
    source = torch.where(mask, mask.sum(1, keepdim=True) - 1 - positions, positions)  # (sentences, tokens)
    return by_token.gather(1, source[..., None].expand_as(by_token))
