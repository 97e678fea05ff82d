"""The English cues, on model-labelled sentences."""

from pathlib import Path

import pytest

from nerkit import Document, Entity
from nerkit.stages.context import ContextRules
from tests.stages.context.sentences import lines_of, mistakes, parse

RULES = ContextRules()


def wrong_flags(lines):
    documents = RULES.pipe([parse(line) for line in lines])
    return {document.text: wrong for document in documents if (wrong := mistakes(document))}


@pytest.mark.parametrize("name", ["notes", "reports", "forums"])
@pytest.mark.parametrize("line_end", ["\\n", "\r\\n"])
def test_the_sentences_get_their_flags(name, line_end):
    lines = lines_of(Path(__file__).with_name(f"{name}.txt"))
    assert len(lines) > 100
    assert wrong_flags([line.replace("\\n", line_end) for line in lines]) == {}


@pytest.mark.parametrize("spelling", ["didn't", "didnt", "didn’t", "didn`t", "didnʼt", "DIDN'T", "did n't"])
def test_an_apostrophe_may_be_of_any_kind_or_missing(spelling):
    assert wrong_flags([f"I {spelling} get a [n:rash]"]) == {}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("no joint or muscle pain", {"joint pain": True, "muscle pain": True}),
        ("joint but no muscle pain", {"joint pain": False, "muscle pain": True}),
        ("no joint but some muscle pain", {"joint pain": True, "muscle pain": False}),
        ("pain in hips but not knees", {"pain hips": False, "pain knees": True}),
        ("no aching hips, just knees", {"aching hips": True, "aching knees": False}),
        ("my legs don't hurt", {"legs hurt": True}),
        ("no appetite or energy", {"no appetite": False, "no energy": False}),
        ("joint and muscle pain were denied", {"joint pain": True, "muscle pain": True}),
    ],
)
def test_a_discontinuous_entity_is_judged_from_its_fragments(text, expected):
    entities = [
        Entity("ADR", [(text.index(word), text.index(word) + len(word)) for word in mention.split()])
        for mention in expected
    ]
    [document] = RULES.pipe([Document(text, entities)])
    assert {e.text: e.meta["attributes"]["negated"] for e in document.entities} == expected


def test_a_cue_inside_an_entity_reaches_those_nested_in_it():
    entities = [Entity("Disease", [(0, 21)]), Entity("Symptom", [(17, 21)]), Entity("Symptom", [(23, 29)])]
    [document] = RULES.pipe([Document("migraine without aura, nausea", entities)])
    assert [entity.meta["attributes"]["negated"] for entity in document.entities] == [False, True, False]


def test_a_list_may_be_of_any_length_but_a_run_of_other_words_ends_a_scope():
    assert wrong_flags(["Denies " + "[n:fever], " * 200, "denies " + "[n:fever] " * 200]) == {}
    assert wrong_flags(["no [n:fever] " + "word " * 20 + "[cough]"]) == {}


def test_the_documents_own_sentences_end_scopes():
    document = Document("no rash fever", [Entity("ADR", [(8, 13)])], sentences=[(0, 7), (8, 13)])
    assert next(iter(RULES.pipe([document]))).entities[0].meta["attributes"]["negated"] is False
