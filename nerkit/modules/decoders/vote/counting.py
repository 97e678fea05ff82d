"""Counting the members' votes, on the host and without torch. A standalone export runs this too."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from nerkit.data.document import Span
from nerkit.modules.decoders.decoded import Decoded
from nerkit.text.sentence import Sentence, TokenEntity

LOWEST_VOTE = 0.02
"""A member's vote under this counts as 0. It is fixed, so that no score depends on the threshold."""

Reaches = Callable[[TokenEntity], bool]
"""Whether a member could find an entity."""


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


def count_votes(
    by_member: Sequence[Sequence[Decoded]], reaches: Sequence[Reaches], floor: float, trace: bool
) -> list[Decoded]:
    """Give each candidate of each sentence the mean of its votes.

    Args:
        by_member: What each member found in each sentence, down to `LOWEST_VOTE`.
        reaches: One for each member, which abstains on what it could not find.
        floor: The lowest mean to keep.
        trace: Whether to record the votes too.
    """
    decoded = []
    for answers in zip(*by_member, strict=True):
        ballots = [ballot for ballot in _ballots(answers, reaches) if ballot.candidate.score >= floor]
        found = Decoded([ballot.candidate for ballot in ballots])
        if trace:
            found.trace["members"] = [*ballots]
        decoded.append(found)
    return decoded


def _ballots(answers: Sequence[Decoded], reaches: Sequence[Reaches]) -> Iterable[Ballot]:
    """A ballot for each candidate that any member found in one sentence."""
    scores: dict[TokenEntity, dict[int, float]] = defaultdict(dict)
    for number, answer in enumerate(answers):
        for label, fragments, score in answer.entities:
            if score >= LOWEST_VOTE:
                scores[TokenEntity(label, fragments)][number] = score
    for candidate, by_member in scores.items():
        votes: list[float | None] = []
        for number, could_find in enumerate(reaches):
            abstains = number not in by_member and not could_find(candidate)
            votes.append(None if abstains else by_member.get(number, 0.0))
        mean = fmean(vote for vote in votes if vote is not None)
        yield Ballot(candidate._replace(score=mean), votes)
