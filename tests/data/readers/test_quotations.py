"""Entities that are given by their words, in JSON and in Python."""

import json
import shlex

import pytest

import nerkit
from nerkit.config.assignments import parse_assignments
from nerkit.data import DataError
from tests.cli import output_of
from tests.samples import found, json_lines, read, write

TEXT = "A rash on Monday, no rash on Friday. Then joint and muscle pain."
MONDAY, FRIDAY = ((2, 6),), ((21, 25),)
JOINT_PAIN = ((42, 47), (59, 63))
RASH = {"label": "ADR", "text": "rash"}
DENIED = RASH | {"attributes": {"negated": True}}


@pytest.fixture
def reading(tmp_path):
    def document_and_kinds(*entities, text=TEXT, **keys):
        record = {"id": "a", "text": text, "entities": entities, **keys}
        (document,), problems = read(write(tmp_path, {"a.jsonl": json_lines(record)}))
        return document, [problem.kind for problem in problems]

    return document_and_kinds


def places(document):
    return [entity.fragments for entity in document.entities]


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"text": "Muscle-Pain"}, ((52, 63),)),
        ({"text": "muscle pain", "start": None, "end": None, "fragments": None}, ((52, 63),)),
        ({"text": ["joint", "pain"]}, JOINT_PAIN),
        ({"fragments": ["joint", "pain"], "text": "joint pain"}, JOINT_PAIN),
        ({"text": "rash", "context": "No rash on friday"}, FRIDAY),
    ],
)
def test_a_quote_is_placed_and_keeps_what_it_says(reading, keys, expected):
    document, kinds = reading({"label": "ADR", "score": 0.5, "meta": {"by": "x"}, "start_year": 2020, **keys})
    (entity,) = document.entities
    assert (entity.fragments, entity.score, kinds) == (expected, 0.5, [])
    assert (entity.meta, document.meta) == ({"by": "x", "start_year": 2020}, {})


def test_a_script_with_no_spaces(reading):
    given = {"label": "ADR", "start": 0, "end": 2}
    document, kinds = reading(given, {"label": "ADR", "text": "头痛"}, text="头痛之后发热又头痛")
    assert (places(document), kinds) == ([((0, 2),), ((7, 9),)], [])


@pytest.mark.parametrize("keys", [{}, {"attributes": {"negated": False}}])
def test_a_quote_that_stands_for_several_mentions_is_told(reading, keys):
    document, kinds = reading(RASH | keys)
    assert (places(document), kinds) == ([MONDAY, FRIDAY], ["quote of several mentions"])


@pytest.mark.parametrize(
    "keys",
    [
        {"attributes": {"negated": True}},
        {"meta": {"attributes": {"severity": "mild"}}},
        {"attributes": {"sites": ["arm", "leg"]}},
        {"negated": True},
    ],
)
def test_what_holds_of_one_mention_is_not_spread(reading, keys):
    document, kinds = reading(RASH | keys, {"label": "ADR", "text": "muscle pain"})
    assert (found([document]), kinds) == ([("ADR", "muscle pain")], ["ambiguous quote"])
    assert document.meta == {"dropped_quotes": 1}


@pytest.mark.parametrize(("taken", "free"), [(MONDAY, FRIDAY), (FRIDAY, MONDAY)])
def test_a_quote_keeps_off_an_entity_that_has_offsets(reading, taken, free):
    document, kinds = reading(DENIED, {"label": "ADR", "fragments": taken})
    metas = {entity.fragments: entity.meta for entity in document.entities}
    assert (metas, kinds) == ({taken: {}, free: {"attributes": {"negated": True}}}, [])


def test_a_free_mention_counts_before_one_that_is_spelled_alike(reading):
    given = {"label": "ADR", "start": 0, "end": 4}
    document, _ = reading(given, {"label": "ADR", "text": "Rash"}, text="Rash, and then a rash.")
    assert places(document) == [((0, 4),), ((17, 21),)]


def test_two_quotes_share_out_the_two_free_mentions(reading):
    given = {"label": "ADR", "start": 6, "end": 10}
    document, kinds = reading(DENIED, given, DENIED, text="rash, rash, rash")
    assert ([bool(entity.meta) for entity in document.entities], kinds) == ([True, False, True], [])


def test_a_quote_joins_an_entity_where_no_other_mention_is_free_or_meant(reading):
    given = {"label": "ADR", "fragments": MONDAY}
    for quote, text in [(DENIED, "A rash."), (DENIED | {"context": "rash on Monday"}, TEXT)]:
        document, kinds = reading(given, quote, text=text)
        assert (places(document), kinds) == ([MONDAY], [])
        assert document.entities[0].meta == {"attributes": {"negated": True}}


def test_another_label_does_not_take_a_place(reading):
    document, _ = reading({"label": "Sign", "fragments": MONDAY}, RASH)
    assert found([document]) == [("ADR", "rash"), ("Sign", "rash"), ("ADR", "rash")]


def test_a_quote_means_the_mention_outside_a_longer_entity(reading):
    given = {"label": "ADR", "start": 0, "end": 10}
    document, _ = reading(given, {"label": "ADR", "text": "pain"}, text="chest pain, then pain")
    assert places(document) == [((0, 10),), ((17, 21),)]


def test_a_document_that_loses_every_quote_is_not_annotated(reading, tmp_path):
    document, kinds = reading({"label": "ADR", "text": "fever"}, DENIED)
    assert (document.entities, document.meta["dropped_quotes"]) == (None, 2)
    assert kinds == ["quote not in the text", "ambiguous quote", "no quote placed"]
    report = json.loads(output_of("data", "check", tmp_path / "a.jsonl", "--json"))
    assert [problem["kind"] for problem in report["problems"]] == kinds


def test_its_verdicts_still_count(reading):
    coverage = {"reviewed": [{"label": "ADR", "fragments": FRIDAY}]}
    document, _ = reading({"label": "ADR", "text": "fever"}, annotated_only=coverage)
    assert (document.has_only_verdicts, [entity.fragments for entity in document.rejected]) == (
        True,
        [FRIDAY],
    )


@pytest.mark.parametrize(
    "keys",
    [
        {"start": 2},
        {"end": 6},
        {"start": "two", "end": "six"},
        {"start": -1, "end": -1},
        {"fragments": []},
        {"fragments": ["2", "6"]},
        {"fragments": ["rash", [2, 6]]},
        {"fragments": ["rash"], "start": 2},
        {"span": [2, 6]},
        {"startOffset": 2},
        {"label": None},
        {"label": " "},
        {"context": 5},
        {"text": None},
        {"text": []},
        {"score": float("nan")},
    ],
)
def test_a_broken_entity_is_still_an_error(reading, keys):
    for before in ([], [RASH]):
        with pytest.raises(DataError, match=r"a\.jsonl, line 1"):
            reading(*before, RASH | keys)


def test_misspelt_keys_of_offsets_do_not_turn_spans_into_quotes(tmp_path):
    path = write(tmp_path, {"a.jsonl": json_lines({"text": TEXT, "found": [RASH | {"begin": 2, "stop": 6}]})})
    with pytest.raises(DataError, match="'bgein' is missing"):
        read(path, spans_key="found", start_key="bgein")


FOREIGN = [
    {"type": "ADR", "surface": "rash", "sentence": "no rash on Friday", "score": 0.5},
    {"type": "ADR", "surface": ["joint", "pain"]},
]
NATIVE = [
    RASH | {"context": "no rash on Friday", "score": 0.5},
    {"label": "ADR", "fragments": ["joint", "pain"]},
]


@pytest.mark.parametrize(
    "record",
    [
        {"text": TEXT, "answer": FOREIGN},
        {"text": TEXT, "answer": json.dumps(FOREIGN)},
        {"text": TEXT, "entities": FOREIGN},
        {"body": TEXT, "result": {"items": FOREIGN}},
        {"body": TEXT, "entities": NATIVE},
        {"text": TEXT, "spans": NATIVE},
        {"notes": [{"text": TEXT, "entities": NATIVE}]},
        {"notes": [{"text": TEXT, "found": FOREIGN}]},
    ],
)
def test_the_options_of_the_refusal_place_the_quotes(tmp_path, record):
    path = write(tmp_path, {"a.jsonl": json_lines(record)})
    with pytest.raises(DataError) as refusal:
        read(path)
    last_sentence = str(refusal.value).rpartition(". ")[2]
    words = shlex.split(last_sentence[last_sentence.index("--option") :])
    (document,), problems = read(path, **parse_assignments(words[1::2]))
    assert (places(document), problems) == ([FRIDAY, JOINT_PAIN], [])
    assert [(entity.score, entity.meta) for entity in document.entities] == [(0.5, {}), (None, {})]


def test_named_keys_mix_offsets_and_quotes(tmp_path):
    spans = [{"is": "ADR", "says": "rash", "at": None}, {"is": "ADR", "says": "rash", "at": [2, 6]}]
    path = write(tmp_path, {"a.jsonl": json_lines({"text": TEXT, "found": spans})})
    keys = {"label_key": "is", "quote_key": "says", "start_key": "at.0", "end_key": "at.1"}
    (document,), problems = read(path, spans_key="found", **keys)
    assert (places(document), problems) == ([MONDAY, FRIDAY], [])


def test_dicts_and_frames():
    pandas = pytest.importorskip("pandas")
    rows = [{"text": TEXT, "entities": NATIVE}, {"text": "All is well.", "entities": []}]
    for table in (rows, pandas.DataFrame(rows)):
        assert list(map(places, nerkit.read(table))) == [[FRIDAY, JOINT_PAIN], []]
