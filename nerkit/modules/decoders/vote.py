"""Several decoders that read the same token states."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple, cast

import torch
from overrides import override
from torch import Tensor, nn

from nerkit.config import Lazy
from nerkit.data.document import Span
from nerkit.features.vocabulary import Vocabulary
from nerkit.modules.decoders.base import Decoder
from nerkit.modules.decoders.decoded import Decoded
from nerkit.modules.layers.transfer import to_device
from nerkit.text.sentence import Sentence, TokenEntity

# A member's vote under this counts as 0. It is fixed, so that no score depends on the threshold asked for.
_LOWEST_VOTE = 0.02


class Ballot(NamedTuple):
    """A trace item: a candidate with its mean score, and each member's vote, or None where it abstains."""

    candidate: TokenEntity
    votes: list[float | None]

    @property
    def anchor(self) -> Span:
        return self.candidate.start, self.candidate.end

    def shifted(self, by: int) -> "Ballot":
        return Ballot(self.candidate.shifted(by), self.votes)

    def to_json(self, sentence: Sentence) -> dict[str, Any]:
        return {
            "label": self.candidate.label,
            "fragments": [list(sentence.characters(fragment)) for fragment in self.candidate.fragments],
            "votes": [None if vote is None else round(vote, 6) for vote in self.votes],
        }


@Decoder.register("vote")
class VotingDecoder(Decoder):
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
        by_member = [member(states, mask, _LOWEST_VOTE) for member in self.members]
        decoded = []
        for answers in zip(*by_member, strict=True):
            ballots = [ballot for ballot in self._count_votes(answers) if ballot.candidate.score >= floor]
            found = Decoded([ballot.candidate for ballot in ballots])
            if trace:
                found.trace["members"] = [*ballots]
            decoded.append(found)
        return decoded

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
            reached = [i for i, (_, entity) in enumerate(entities) if not member.out_of_reach([entity])]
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

    def _count_votes(self, answers: Sequence[Decoded]) -> Iterable[Ballot]:
        """A ballot for each candidate that any member found in one sentence."""
        scores: dict[TokenEntity, dict[int, float]] = defaultdict(dict)
        for number, answer in enumerate(answers):
            for label, fragments, score in answer.entities:
                if score >= _LOWEST_VOTE:
                    scores[TokenEntity(label, fragments)][number] = score
        for candidate, by_member in scores.items():
            votes: list[float | None] = []
            for number, member in enumerate(self.members):
                abstains = number not in by_member and member.out_of_reach([candidate])
                votes.append(None if abstains else by_member.get(number, 0.0))
            mean = fmean(vote for vote in votes if vote is not None)
            yield Ballot(candidate._replace(score=mean), votes)
