"""The forest on sentences in reverse order. ``decoder.py`` has the legend of terms and shapes."""

from collections.abc import Mapping, Sequence

import torch
from overrides import override
from torch import Tensor

from nerkit.modules.decoders.base import Decoder
from nerkit.modules.decoders.decoded import Decoded, Node
from nerkit.modules.decoders.forest.decoder import ForestDecoder
from nerkit.modules.decoders.gold import Gold, annotated_in
from nerkit.text.sentence import TokenEntity


@Decoder.register("backward_forest")
class BackwardForestDecoder(ForestDecoder):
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
        lengths = mask.sum(1).tolist()  # Host sync.
        return [_turn_round(own, length, trace) for own, length in zip(decoded, lengths, strict=True)]

    @override
    def loss(self, states: Tensor, mask: Tensor, gold: Sequence[Sequence[TokenEntity]]) -> Tensor:
        lengths = mask.sum(1).tolist()  # Host sync.
        mirrored = [
            [_mirror(entity, length) for entity in entities]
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
        mirrored = [(sentence, _mirror(entity, lengths[sentence])) for sentence, entity in entities]
        return super().log_probabilities(_reverse(states, mask), mask, mirrored)

    @override
    def out_of_reach(self, entities: Sequence[TokenEntity]) -> Mapping[TokenEntity, str]:
        length = max((entity.end for entity in entities), default=0)
        reasons = super().out_of_reach([_mirror(entity, length) for entity in entities])
        return {
            _mirror(entity, length): reason.replace("first part", "last part")
            for entity, reason in reasons.items()
        }


def _reverse(by_token: Tensor, mask: Tensor) -> Tensor:
    """Reverse the real tokens of (sentences, tokens, features), and leave the padding last."""
    positions = torch.arange(mask.shape[1], device=mask.device)
    source = torch.where(mask, mask.sum(1, keepdim=True) - 1 - positions, positions)  # (sentences, tokens)
    return by_token.gather(1, source[..., None].expand_as(by_token))


def _mirror(entity: TokenEntity, length: int) -> TokenEntity:
    """The entity's place once a sentence of ``length`` tokens is reversed. Doing it twice undoes it."""
    fragments = tuple((length - end, length - start) for start, end in reversed(entity.fragments))
    return entity._replace(fragments=fragments)


def _turn_round(decoded: Decoded, length: int, trace: bool) -> Decoded:
    """From what was found in a reversed sentence to the same in the sentence itself."""
    turned = Decoded([_mirror(entity, length) for entity in decoded.entities])
    for start, end, moved_start, moved_end in decoded.proposals:
        turned.proposals.append((length - end, length - start, length - moved_end, length - moved_start))
    # The nodes get a key of their own, since a drawing of a forest expects its paths to run forwards.
    if trace:
        turned.trace["backward_nodes"] = []
    for path, stop in decoded.nodes:
        # A node lists its fragments from the root down, which here is from the last to the first.
        from_root = _mirror(path, length).fragments[::-1]
        turned.trace["backward_nodes"].append(Node(path._replace(fragments=from_root), stop))
    return turned
