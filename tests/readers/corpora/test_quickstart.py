import re

import pytest

from nerkit import DatasetReader, Entity
from nerkit.config.building import build
from nerkit.data import DataError
from nerkit.data.entity_meta import attributes_of
from nerkit.text.tokenizers.words import WordTokenizer
from nerkit_readers.corpora.quickstart import parse

READER = build(DatasetReader, "quickstart")
TRAIN, VALIDATION = list(READER.read("train")), list(READER.read("validation"))
BOTH = TRAIN + VALIDATION


def names(documents, label):
    return {e.text.lower() for document in documents for e in document.entities if e.label == label}


def labels_at(document, position):
    return {e.label for e in document.entities for start, end in e.fragments if start <= position < end}


def test_markup():
    document = parse("[12:Severe] [1:{joint}] and [2:{muscle}] [12:pain], [rash] on <X>", "a")
    assert document.text == "Severe joint and muscle pain, rash on X"
    assert set(document.entities) == {
        Entity("ADR", ((0, 12), (24, 28))),
        Entity("ADR", ((0, 6), (17, 28))),
        Entity("ADR", ((30, 34),)),
        Entity("BodyPart", ((7, 12),)),
        Entity("BodyPart", ((17, 23),)),
        Entity("Drug", ((38, 39),)),
    }


def test_the_mark_of_a_denial():
    document = parse("No <~X>, [~rash] or [~1:{joint}] but [2:{muscle}] [12:pain] on <Y>", "a")
    assert document.text == "No X, rash or joint but muscle pain on Y"
    denied = [entity.text for entity in document.entities if attributes_of(entity) == {"negated": True}]
    assert denied == ["X", "rash", "joint pain"]


@pytest.mark.parametrize("line", ["[rash", "rash]", "[{skin] rash}"])
def test_unbalanced_markup(line):
    with pytest.raises(DataError, match="quickstart, a: "):
        parse(line, "a")


def test_splits():
    assert (len(TRAIN), len(VALIDATION)) == (652, 120)
    assert list(READER.read("dev")) == VALIDATION
    assert len({document.id for document in BOTH}) == len(BOTH)
    with pytest.raises(DataError, match="train, validation"):
        list(READER.read("test"))


def test_no_sentence_is_repeated_or_is_one_that_the_readme_tries():
    tried = [
        "Severe joint and muscle pain after Lipitor.",
        "Joint and muscle pain after Lipitor, but no nausea.",
        "I took ibuprofen and got stomach and chest pain, but no rash.",
        "I never had any nausea or headaches",
    ]
    texts = [re.sub(r"\W", "", text.lower()) for text in [*tried, *(document.text for document in BOTH)]]
    assert len(set(texts)) == len(texts)


@pytest.mark.parametrize("label", ["Drug", "ADR"])
def test_validation_has_new_words_and_known_ones(label):
    train, validation = (set(" ".join(names(split, label)).split()) for split in (TRAIN, VALIDATION))
    assert len(train) > 150
    assert 0.15 < len(validation - train) / len(validation) < 0.75


@pytest.mark.parametrize("split", [TRAIN, VALIDATION], ids=["train", "validation"])
def test_each_split_has_every_structure(split):
    def share(condition):
        return sum(any(map(condition, document.entities)) for document in split) / len(split)

    assert 0.25 < share(lambda entity: entity.discontinuous) < 0.35
    assert share(lambda entity: len(entity.fragments) == 3) > 0.01
    assert share(lambda entity: entity.label == "BodyPart") > 0.4
    assert 0.03 < 1 - share(lambda entity: True) < 0.1


@pytest.mark.parametrize(("split", "count"), [(TRAIN, 143), (VALIDATION, 32)], ids=["train", "validation"])
def test_each_split_denies_drugs_and_reactions_of_both_shapes(split, count):
    denied = [entity for document in split for entity in document.entities if attributes_of(entity)]
    assert len(denied) == count
    assert {(e.label, e.discontinuous) for e in denied} == {("Drug", False), ("ADR", False), ("ADR", True)}


def test_every_entity_has_one_concept_and_every_concept_one_name():
    entities = [entity for document in BOTH for entity in document.entities]
    named = {(*entity.meta["concepts"], entity.meta["concept_name"]) for entity in entities}
    assert len(named) == len(dict(named)) and all(re.fullmatch(r"QS:\d{4}", id) for id, _ in named)
    name_of = {entity.text.lower(): entity.meta["concept_name"] for entity in entities}
    assert {name_of[text] for text in ("joint pain", "aching joints", "severe joint pain")} == {"arthralgia"}
    assert (name_of["muscle pain"], name_of["lipitor"]) == ("myalgia", "atorvastatin")


def test_labels_are_consistent():
    drugs, parts = names(BOTH, "Drug"), names(BOTH, "BodyPart")
    tokenizer = WordTokenizer()
    for document in BOTH:
        tokens = tokenizer.tokenize(document.text)
        for start, end in tokens:
            word, labels = document.text[start:end].lower(), labels_at(document, start)
            assert word not in drugs or labels == {"Drug"}, document.text
            assert ("BodyPart" in labels) == (word in parts and "ADR" in labels), document.text
        starts, ends = zip(*tokens, strict=True)
        for entity in document.entities:
            assert all(start in starts and end in ends for start, end in entity.fragments), document.text
            assert entity.text.lower().split()[0] not in {"a", "an", "the", "my", "some"}, document.text


def test_a_discontinuous_entity_shares_words_with_another():
    for document in BOTH:
        effects = [entity for entity in document.entities if entity.label == "ADR"]
        for entity in (effect for effect in effects if effect.discontinuous):
            others = [other for other in effects if other != entity]
            assert any(entity.start == other.start or entity.end == other.end for other in others), (
                document.text
            )
