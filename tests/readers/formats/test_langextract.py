import pytest

import nerkit
from nerkit.data import DataError
from tests.samples import extraction, found, json_lines, read, write

TEXT = "😀 A rash on Monday, no rash on Friday. Then joint and muscle pain."
MONDAY, FRIDAY, PAIN = (4, 8), (23, 27), (54, 65)


@pytest.fixture
def reading(tmp_path):
    def document_and_kinds(extractions, text=TEXT):
        record = {"extractions": extractions, "text": text, "document_id": "doc_7"}
        (document,), problems = read(write(tmp_path, {"a.jsonl": json_lines(record)}))
        return document, [problem.kind for problem in problems]

    return document_and_kinds


def attributes_by_span(document):
    return {(entity.start, entity.end): entity.meta.get("attributes") for entity in document.entities}


def test_an_exact_match_keeps_its_interval_and_attributes(reading):
    item = extraction("ADR", "Rash", *FRIDAY, sites=["arm", "leg"]) | {
        "description": "gone",
        "group_index": 0,
    }
    document, kinds = reading([item])
    (entity,) = document.entities
    assert (document.id, document.meta, entity.fragments, kinds) == ("doc_7", {}, (FRIDAY,), [])
    assert entity.meta == {"attributes": {"sites": ["arm", "leg"]}, "description": "gone", "group_index": 0}


@pytest.mark.parametrize("extractions", [None, []])
def test_null_is_not_annotated_and_an_empty_list_is(reading, extractions):
    document, kinds = reading(extractions)
    assert (document.id, document.entities, kinds) == ("doc_7", extractions, [])


@pytest.mark.parametrize("interval", [None, {"start_pos": None, "end_pos": None}])
def test_an_extraction_with_no_interval_is_placed_by_its_words(reading, interval):
    document, kinds = reading([extraction("ADR", "Muscle-pain") | {"char_interval": interval}])
    assert (attributes_by_span(document), kinds) == ({PAIN: None}, [])


@pytest.mark.parametrize("status", ["match_lesser", "match_fuzzy", "match_greater"])
def test_the_interval_of_an_inexact_match_is_not_believed(reading, status):
    items = [
        extraction("ADR", "rash on the arm", 4, 11, status),
        extraction("ADR", "muscle pain", 54, 60, status),
    ]
    document, kinds = reading(items)
    assert (found([document]), kinds) == ([("ADR", "muscle pain")], ["quote not in the text"])
    assert document.meta == {"dropped_quotes": 1}


def test_a_fuzzy_match_does_not_choose_among_mentions(reading):
    document, kinds = reading([extraction("ADR", "rash", *MONDAY, "match_fuzzy", negated="true")])
    assert (document.entities, kinds) == (None, ["ambiguous quote", "no quote placed"])


@pytest.mark.parametrize("status", ["match_exact", "match_fuzzy"])
def test_a_repeated_interval_gives_way_to_the_free_mention(reading, status):
    first = extraction("ADR", "rash", *MONDAY)
    document, kinds = reading([first, extraction("ADR", "rash", *MONDAY, status, negated="true")])
    assert (attributes_by_span(document), kinds) == ({MONDAY: None, FRIDAY: {"negated": "true"}}, [])
    assert list(attributes_by_span(reading([first, first])[0])) == [MONDAY, FRIDAY]


def test_two_classes_may_share_an_interval(reading):
    document, _ = reading([extraction("ADR", "rash", *MONDAY), extraction("Sign", "rash", *MONDAY)])
    assert [entity.fragments for entity in document.entities] == [(MONDAY,), (MONDAY,)]


def test_an_interval_in_a_text_that_was_changed(reading):
    document, kinds = reading([extraction("ADR", "muscle pain", *PAIN)], text=TEXT[2:])
    assert (found([document]), kinds) == ([("ADR", "muscle pain")], ["interval without its words"])


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"char_interval": {"start_pos": 4, "end_pos": None}}, "'end_pos' is null"),
        ({"extraction_text": None}, "an extraction has no 'extraction_text'"),
        ({"attributes": "mild"}, "'attributes' holds 'mild'"),
    ],
)
def test_a_broken_extraction(reading, keys, message):
    with pytest.raises(DataError, match=f"line 1: {message}"):
        reading([extraction("ADR", "rash") | keys])


def test_records_in_python():
    record = {"extractions": [extraction("ADR", "rash", *FRIDAY)], "text": TEXT, "document_id": "a"}
    (document,) = nerkit.read([record])
    assert (document.id, attributes_by_span(document)) == ("a", {FRIDAY: None})
