"""How the members of an ensemble vote on a candidate, and when they abstain."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

from overrides import override

from nerkit.data.document import Document, Entity
from nerkit.data.entity_meta import Attributes
from nerkit.data.unanswered import DROPPED, Unanswered, shared_unanswered, touches, unanswered_in
from nerkit.decision.candidates import Candidate, Candidates
from nerkit.decision.decision import UNTUNED_THRESHOLD, Decision
from nerkit.decision.fitting import above
from nerkit.modules.selectors.base import Selector
from nerkit.sources.base import Source
from nerkit.sources.cost import Cost
from nerkit.sources.ensemble.attributes import ask_all, names_in, with_agreed_attributes
from nerkit.text.sentence import TokenEntity

# A member's vote under this counts as 0. It is fixed, so that no score depends on the threshold asked for.
_LOWEST_VOTE = 0.02


class Member:
    """A model of an ensemble. Its own selector and calibration apply to its votes, but not its thresholds."""

    def __init__(self, source: Source, decision: Decision) -> None:
        self.source = source
        self.decision = decision
        self._labels = set(source.labels)
        self._inner: Sequence[Member] = source.members if isinstance(source, Voting) else ()

    @property
    def holds_a_list(self) -> bool:
        """Whether it is, or has among its own members, a source whose silence is no evidence."""
        return not self.source.silence_is_evidence or any(member.holds_a_list for member in self._inner)

    def answers(self, documents: Sequence[Document]) -> Iterator[Document]:
        """Each document with all the entities that this member votes for."""
        lenient = self.decision.with_threshold(_LOWEST_VOTE)
        return map(lenient, documents, self.source.candidates(documents, lenient.floor(), False))

    def judges(self, label: str, discontinuous: bool) -> bool:
        """Whether its silence on an entity of this kind is a vote against that entity."""
        if self._inner:
            return any(member.judges(label, discontinuous) for member in self._inner)
        could_find = label in self._labels and (self.source.finds_discontinuous or not discontinuous)
        return could_find and self.source.silence_is_evidence

    def judges_beside(self, entity: Entity, chosen: Entity) -> bool:
        """Whether it still judges an entity that overlaps one which it has ``chosen``."""
        # A selector counts in words. Characters overlap in the same ways.
        pair = [TokenEntity(own.label, own.fragments, 1.0) for own in (chosen, entity)]
        if len(self.decision.selector.resolve(pair)) < len(pair):
            return False
        if self._inner:
            return any(member.judges_beside(entity, chosen) for member in self._inner)
        return self.source.finds_overlapping and self.judges(entity.label, entity.discontinuous)


class Voting(Source):
    """Scores each candidate by the mean of the members' calibrated scores.

    Candidates are matched in characters, so the members may tokenize as they like. A member that did not
    find a candidate votes 0, unless it abstains. It abstains:

    - always, if its silence is no evidence, as that of a list of terms is not;
    - where it gave no answer, as when a language model refuses;
    - on a label that it does not know, and on a discontinuous candidate if it can find no such entity;
    - on "joint" inside its own "joint pain", if it cannot give both and another member does give both.

    A candidate's attributes are the majority's, among the members that found it and have learned them.

    Args:
        members: The models.
        abstain_on_overlaps: Whether the last of those holds. A decision fits only the votes that it was
            fitted to, so a stored ensemble says which.
    """

    def __init__(self, members: Sequence[Member], abstain_on_overlaps: bool = True) -> None:
        self.members = members
        self.abstain_on_overlaps = abstain_on_overlaps
        self.labels = sorted({label for member in members for label in member.source.labels})
        self.attribute_names = names_in(member.source.attribute_names for member in members)
        self.finds_discontinuous = any(member.source.finds_discontinuous for member in members)
        self.holds_a_list = any(member.holds_a_list for member in members)

    @override
    def candidates(self, documents: Sequence[Document], floor: float, trace: bool) -> Iterator[Candidates]:
        by_document = zip(*(member.answers(documents) for member in self.members), strict=True)
        sources = [member.source for member in self.members]
        voted = ((answers, self._vote(answers, floor, trace)) for answers in by_document)
        if self.attribute_names:
            return with_agreed_attributes(sources, list(voted))
        return (candidates for _, candidates in voted)

    @override
    def predict_attributes(self, documents: Sequence[Document]) -> Iterator[Sequence[Attributes | None]]:
        return ask_all([member.source for member in self.members], documents)

    @override
    def cost(self, documents: Sequence[Document]) -> Cost:
        return sum((member.source.cost(documents) for member in self.members), Cost())

    def _vote(self, answers: Sequence[Document], floor: float, trace: bool) -> Candidates:
        """Join the members' answers to one document."""
        scores: dict[Entity, dict[int, float]] = defaultdict(dict)
        metas: dict[Entity, dict[str, Any]] = defaultdict(dict)
        for number, answer in enumerate(answers):
            for entity in answer.entities or ():
                scores[entity][number] = entity.score or 0.0
                # Where two members set the same key, the first one's value stays.
                metas[entity] = entity.meta | metas[entity]

        # What each member would give if it were used alone.
        alone = [above(own, m.decision.thresholds) for m, own in zip(self.members, answers, strict=True)]
        chosen = [set(answer.entities or ()) for answer in alone]
        partners = _overlapping_partners(chosen if self.abstain_on_overlaps else [])
        unanswered = list(map(unanswered_in, answers))

        def vote_of_silent(number: int, entity: Entity) -> float | None:
            if touches(unanswered[number], entity):
                return None
            member = self.members[number]
            in_the_way = partners[entity] & chosen[number]
            is_against = member.judges(entity.label, entity.discontinuous) and all(
                member.judges_beside(entity, own) for own in in_the_way
            )
            return 0.0 if is_against else None

        found, ballots = [], []
        for entity, by_member in scores.items():
            votes = [
                by_member[number] if number in by_member else vote_of_silent(number, entity)
                for number in range(len(answers))
            ]
            mean = fmean(vote for vote in votes if vote is not None)
            if mean >= floor:
                found.append(Candidate(entity.label, entity.fragments, mean, metas[entity]))
                fragments = [list(fragment) for fragment in entity.fragments]
                ballots.append({"label": entity.label, "fragments": fragments, "votes": votes})
        dropped = [answer.meta[DROPPED] for answer in answers if DROPPED in answer.meta]
        return Candidates(
            found,
            trace={"members": ballots} if trace else None,
            by_part=alone,
            unanswered=self._left_unanswered(unanswered),
            dropped_quotes=sum(dropped) if dropped else None,
        )

    def _left_unanswered(self, by_member: Sequence[Sequence[Unanswered]]) -> list[Unanswered]:
        """The stretches in which some label has no answer from any of the members that judge it."""
        left: set[Unanswered] = set()
        for label in self.labels if any(by_member) else ():
            pairs = zip(self.members, by_member, strict=True)
            if of_judges := [parts for member, parts in pairs if member.judges(label, False)]:
                left.update(shared_unanswered(of_judges))
        return sorted(left)

    @override
    def unfitted_decision(self, selector: Selector) -> Decision:
        """The decision for when there is no data to fit one to, unless the selector has a threshold.

        Each label asks for the mean threshold of the members that judge it. The lowest of those is taken, so
        a member that alone judges a label loses none of its entities.
        """
        if selector.threshold is not None:
            return Decision(selector)

        def threshold(discontinuous: bool) -> float:
            means = [UNTUNED_THRESHOLD]
            for label in self.labels:
                judges = [own.decision.thresholds for own in self.members if own.judges(label, discontinuous)]
                if judges:
                    means.append(fmean(t.discontinuous if discontinuous else t.continuous for t in judges))
            return round(min(means), 6)

        common, own = threshold(discontinuous=False), threshold(discontinuous=True)
        decision = Decision(selector).with_threshold(common)
        return replace(decision, discontinuous_threshold=own if own < common else None)


def _overlapping_partners(chosen: Sequence[set[Entity]]) -> dict[Entity, set[Entity]]:
    """For each entity, those that share characters with it and that one member has chosen along with it."""
    partners: dict[Entity, set[Entity]] = defaultdict(set)
    for entities in chosen:
        fragments = [(start, end, entity) for entity in entities for start, end in entity.fragments]
        still_open: list[tuple[int, Entity]] = []
        for start, end, entity in sorted(fragments, key=lambda fragment: fragment[0]):
            still_open = [(own_end, own) for own_end, own in still_open if own_end > start]
            for _, other in still_open:
                partners[entity].add(other)
                partners[other].add(entity)
            still_open.append((end, entity))
    return partners
