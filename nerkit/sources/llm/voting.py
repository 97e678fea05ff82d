"""From several samples of a language model to one score for each entity."""

from collections import defaultdict
from collections.abc import Sequence

from nerkit.data.document import Entity
from nerkit.data.unanswered import shared_unanswered, touches
from nerkit.decision.candidates import Candidate, Candidates
from nerkit.sources.ensemble.attributes import by_majority
from nerkit.sources.llm.asking import Answer


def vote(samples: Sequence[Answer], attribute_names: Sequence[str]) -> Candidates:
    """An entity's score is the share of the samples that give it, among those that answered where it lies."""
    finders: dict[Entity, dict[int, Entity]] = defaultdict(dict)
    for number, sample in enumerate(samples):
        for entity in sample.entities:
            finders[entity].setdefault(number, entity)
    found = []
    for entity, by_sample in finders.items():
        silent = [sample for number, sample in enumerate(samples) if number not in by_sample]
        against = sum(not touches(sample.unanswered, entity) for sample in silent)
        opinions = [(attribute_names, own.meta.get("attributes", {})) for own in by_sample.values()]
        meta = {"attributes": by_majority(opinions)} if attribute_names else None
        found.append(
            Candidate(entity.label, entity.fragments, len(by_sample) / (len(by_sample) + against), meta)
        )
    unanswered = shared_unanswered([sample.unanswered for sample in samples])
    return Candidates(found, unanswered=unanswered, dropped_quotes=sum(sample.dropped for sample in samples))
