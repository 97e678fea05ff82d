"""A small corpus whose entities have a flag and a choice, and a network that learns them in seconds."""

from dataclasses import replace

from nerkit.data.entity_meta import attributes_of
from tests.documents import annotated
from tests.tiny import BIAFFINE, experiment

GAPS = {"type": "gaps", "detector": BIAFFINE, "hidden": 16}
_SYMPTOMS = ("rash", "cough", "fever", "nausea")


def described(text, *entities, **fields):
    """Like `annotated`, but each entity ends with its attributes: ``("ADR", "rash", {"negated": True})``."""
    with_meta = [
        replace(annotated(text, parts).entities[0], meta={"attributes": attributes} if attributes else {})
        for *parts, attributes in entities
    ]
    return replace(annotated(text, **fields), entities=with_meta)


def _corpus():
    no, mild, bad = {"negated": True}, {"severity": "mild"}, {"severity": "bad"}
    for one in _SYMPTOMS:
        yield described(f"a slight {one} today", ("ADR", one, mild))
        yield described(f"an awful {one} today", ("ADR", one, bad))
        for other in set(_SYMPTOMS) - {one}:
            yield described(f"no {one} but {other}", ("ADR", one, no), ("ADR", other, {}))
        yield described(f"{one} and then some", ("ADR", one, {}))
        for cue, own in (("no", no), ("had", {})):
            text = f"{cue} joint or muscle pain after {one}"
            yield described(
                text, ("ADR", "joint", "pain", own), ("ADR", "muscle pain", own), ("ADR", one, {})
            )


CORPUS = sorted(_corpus(), key=lambda document: document.text)


def with_head(train=CORPUS * 8, encoder=None, decoder=GAPS, **trainer):
    config = experiment(CORPUS, encoder, decoder, **{"epochs": 5, "batch_pieces": 64, **trainer})
    config["data"]["train"] = train
    config["model"]["attributes"] = {"head": {"hidden": 32, "dropout": 0.05}}
    return config


def without(documents, *names):
    """The documents, as if nobody had annotated these attributes."""

    def stripped(entity):
        kept = {name: value for name, value in attributes_of(entity).items() if name not in names}
        return replace(entity, meta={"attributes": kept})

    return [replace(document, entities=list(map(stripped, document.entities))) for document in documents]


def findings(documents):
    """Each entity with the attributes that it has, which leaves out the false flags."""
    return [
        {
            entity: {name: value for name, value in attributes_of(entity).items() if value}
            for entity in own.entities
        }
        for own in documents
    ]
