"""How the members of an ensemble agree on an entity's attributes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from nerkit.data.document import Document, Entity
from nerkit.data.entity_meta import Attributes, attributes_of
from nerkit.decision.candidates import Candidates
from nerkit.sources.base import Source

Opinion = tuple[Sequence[str], Attributes]
"""The names of the attributes that a member has learned, and what it says of one entity."""


def ask_all(
    members: Sequence[Source], documents: Sequence[Document]
) -> Iterator[Sequence[Attributes | None]]:
    """For each document, what the majority says of each of its own entities."""
    asked = [member for member in members if member.attribute_names]
    names = [member.attribute_names for member in asked]
    for by_member in zip(*(member.predict_attributes(documents) for member in asked), strict=True):
        by_entity = (
            [(learned, own) for learned, own in zip(names, given, strict=True) if own is not None]
            for given in zip(*by_member, strict=True)
        )
        yield [by_majority(opinions) if opinions else None for opinions in by_entity]


def with_agreed_attributes(
    members: Sequence[Source], voted: Sequence[tuple[Sequence[Document], Candidates]]
) -> Iterator[Candidates]:
    """Each document's candidates, with the attributes that the members which found them agree on.

    Args:
        members: The members' sources.
        voted: For each document, each member's answer, and the ensemble's candidates.
    """
    all_names = {name for member in members for name in member.attribute_names}
    opinions_by_document, unjudged = [], []
    for answers, candidates in voted:
        opinions: dict[Entity, list[Opinion]] = defaultdict(list)
        for member, answer in zip(members, answers, strict=True):
            for entity in answer.entities or ():
                opinions[entity].append((member.attribute_names, attributes_of(entity)))
        # What only a list of terms found may be negated too, so the others are asked about it.
        entities = (Entity(candidate.label, candidate.fragments) for candidate in candidates.found)
        lacking = [e for e in entities if all_names.difference(*(learned for learned, _ in opinions[e]))]
        opinions_by_document.append(opinions)
        unjudged.append(replace(answers[0], entities=lacking))

    asked = zip(voted, opinions_by_document, unjudged, ask_all(members, unjudged), strict=True)
    for (_, candidates), opinions, document, afterwards in asked:
        late = dict(zip(document.entities or (), afterwards, strict=True))
        found = []
        for candidate in candidates.found:
            entity = Entity(candidate.label, candidate.fragments)
            attributes = (late.get(entity) or {}) | by_majority(opinions[entity])
            found.append(candidate._replace(meta={**(candidate.meta or {}), "attributes": attributes}))
        yield replace(candidates, found=found)


def by_majority(opinions: Sequence[Opinion]) -> Attributes:
    """Each attribute's commonest value among the members that know it. A tie goes to the earliest of them.

    A member that has learned a choice and does not make it votes for leaving it out.
    """
    agreed = {}
    for name in names_in([*learned, *given] for learned, given in opinions):
        votes = Counter(given.get(name) for learned, given in opinions if name in learned or name in given)
        value, _ = votes.most_common(1)[0]
        if value is not None:
            agreed[name] = value
    return agreed


def names_in(lists: Iterable[Iterable[str]]) -> list[str]:
    """Each name once, in the order in which they first come."""
    return list(dict.fromkeys(name for names in lists for name in names))
