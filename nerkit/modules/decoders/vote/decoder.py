"""Several decoders that read the same token states."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any, cast

import torch
from overrides import override
from torch import Tensor, nn

from nerkit.config import Lazy
from nerkit.features.vocabulary import Vocabulary
from nerkit.modules.decoders.base import Decoder
from nerkit.modules.decoders.decoded import Decoded
from nerkit.modules.decoders.vote.counting import LOWEST_VOTE, count_votes
from nerkit.modules.decoders.vote.exported import member_prefix
from nerkit.modules.layers.tracing import Traceable
from nerkit.modules.layers.transfer import to_device
from nerkit.text.sentence import TokenEntity


@Decoder.register("vote")
class VotingDecoder(Decoder, Traceable):
    """Trains several decoders on one encoder, and gives each candidate the mean of their scores.

    A member abstains on a candidate of a shape that it can never find, as ``spans`` does on a discontinuous
    one. The loss is the mean of the members' losses.

    Args:
        members: The decoders.
    """

    def __init__(
        self,
        input_dim: int,
        vocabulary: Vocabulary,
        members: Sequence[Lazy[Decoder]] = (Lazy("forest"), Lazy("backward_forest"), Lazy("gaps")),
    ) -> None:
        super().__init__()
        built = [member.build(input_dim=input_dim, vocabulary=vocabulary) for member in members]
        self.members = cast(list[Decoder], nn.ModuleList(built))

    @classmethod
    def check_config(cls, config: dict[str, Any]) -> Iterable[str]:
        if not config["members"]:
            yield "list at least one decoder in 'members'."

    @property
    def supports_soft_targets(self) -> bool:
        return all(member.supports_soft_targets for member in self.members)

    @override
    def forward(self, states: Tensor, mask: Tensor, floor: float, trace: bool = False) -> list[Decoded]:
        by_member = [member(states, mask, LOWEST_VOTE) for member in self.members]
        return count_votes(by_member, [partial(_reaches, member) for member in self.members], floor, trace)

    @override
    def graph_outputs(self, states: Tensor, mask: Tensor, floor: float | Tensor) -> dict[str, Tensor]:
        return {
            member_prefix(number) + name: tensor
            for number, member in enumerate(self.members)
            for name, tensor in member.graph_outputs(states, mask, LOWEST_VOTE).items()
        }

    @override
    def further_graphs(self) -> dict[str, tuple[nn.Module, list[dict[str, Tensor]]]]:
        return {
            member_prefix(number) + name: graph
            for number, member in enumerate(self.members)
            for name, graph in member.further_graphs().items()
        }

    @override
    def exported_config(self, longest: int) -> dict[str, Any]:
        return {"type": "vote", "members": [member.exported_config(longest) for member in self.members]}

    @override
    def loss(self, states: Tensor, mask: Tensor, gold: Sequence[Sequence[TokenEntity]]) -> Tensor:
        return torch.stack([member.loss(states, mask, gold) for member in self.members]).mean()

    @override
    def log_probabilities(
        self, states: Tensor, mask: Tensor, entities: Sequence[tuple[int, TokenEntity]]
    ) -> Tensor:
        # The votes are averaged as in prediction, where a member abstains on what it cannot find.
        totals = states.new_zeros(len(entities), dtype=torch.float32)
        voters = torch.zeros_like(totals)
        for member in self.members:
            reached = [i for i, (_, entity) in enumerate(entities) if _reaches(member, entity)]
            if reached:
                index = to_device(reached, states.device)
                votes = member.log_probabilities(states, mask, [entities[i] for i in reached]).exp()
                totals = totals.index_add(0, index, votes)
                voters[index] += 1
        return (totals / voters).clamp(min=torch.finfo(totals.dtype).tiny).log()

    @override
    def out_of_reach(self, entities: Sequence[TokenEntity]) -> Mapping[TokenEntity, str]:
        first, *others = (member.out_of_reach(entities) for member in self.members)
        return {entity: reason for entity, reason in first.items() if all(entity in own for own in others)}


def _reaches(member: Decoder, entity: TokenEntity) -> bool:
    return not member.out_of_reach([entity])
