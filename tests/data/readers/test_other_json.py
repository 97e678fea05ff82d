"""JSON that no reader knows is refused with the options that read it."""

import json
import shlex

import pytest

from nerkit.config.assignments import parse_assignments
from nerkit.data import DataError
from nerkit.data.readers.opening import Reading
from tests.samples import found, json_array, json_lines, read, write

TEXT = "Ida Berg moved to Lund."
ENTITIES = [("PER", 0, 8), ("LOC", 18, 22)]
EXPECTED = [("PER", "Ida Berg"), ("LOC", "Lund")]
SPANS = {
    "named": lambda t, a, b: {"kind": t, "surface": TEXT[a:b], "from_char": a, "to": b},
    "camel case": lambda t, a, b: {"BeginOffset": a, "EndOffset": b, "Type": t, "Text": TEXT[a:b]},
    "length": lambda t, a, b: {"text": TEXT[a:b], "category": t, "offset": a, "length": b - a},
    "a pipeline's": lambda t, a, b: {"entity_group": t, "word": TEXT[a:b], "start": a, "end": b, "score": 1},
    "label and begin": lambda t, a, b: {"label": t, "begin": a, "end": b},
    "tokens first": lambda t, a, b: {"token_from": 0, "token_end": 1, "tag": t, "start": a, "end": b},
    "nested": lambda t, a, b: {"class": {"name": t}, "where": {"start_pos": a, "end_pos": b}},
    "a pair": lambda t, a, b: {"id": 9, "types": [t], "range": [a, b]},
    "a list": lambda t, a, b: [t, a, b],
    "odd names": lambda t, a, b: {"was ist's": t, "von": a, "bis": b, "wort": TEXT[a:b]},
}
RECORDS = {
    "own keys": lambda spans: {
        "source": "a page of the town's long register",
        "body_text": TEXT,
        "found": spans,
    },
    "entities": lambda spans: {"text": TEXT, "entities": spans},
    "spans": lambda spans: {"text": TEXT, "spans": spans},
    "deep": lambda spans: {"text": TEXT, "gold": {"items": spans}},
}


def advised_options(path):
    with pytest.raises(DataError) as refusal:
        read(path)
    words = shlex.split(str(refusal.value)[str(refusal.value).index("--option") :])
    assert set(words[::2]) == {"--option"}
    return parse_assignments(words[1::2])


@pytest.mark.parametrize("record", RECORDS.values(), ids=RECORDS)
@pytest.mark.parametrize("span", SPANS.values(), ids=SPANS)
def test_the_options_of_the_refusal_read_the_file(tmp_path, record, span):
    records = record([]), record([span(*entity) for entity in ENTITIES])
    path = write(tmp_path, {"a.json": json_array(*records)})
    documents, problems = read(path, **advised_options(path))
    assert (documents[0].entities, found(documents), problems) == ([], EXPECTED, [])


@pytest.mark.parametrize("span", [SPANS["named"], lambda t, a, b: {"label": t, "start": a, "end": b}])
def test_records_under_one_key(tmp_path, span):
    record = {"id": 3, "text": TEXT, "entities": [span(*entity) for entity in ENTITIES]}
    path = write(tmp_path, {"a.json": json.dumps({"version": "2", "notes": [record]})})
    (document,), _ = read(path, **advised_options(path))
    assert (document.id, found([document])) == ("3", EXPECTED)


def test_a_text_under_another_key(tmp_path):
    path = write(tmp_path, {"a.jsonl": json_lines({"author": "Bo", "body": TEXT})})
    (document,), _ = read(path, **advised_options(path))
    assert (document.text, document.entities, document.meta) == (TEXT, None, {"author": "Bo"})


@pytest.mark.parametrize("record", RECORDS.values(), ids=RECORDS)
def test_for_tagging_the_texts_are_read_without_options(tmp_path, record):
    path = write(tmp_path, {"a.jsonl": json_lines(record([SPANS["named"](*ENTITIES[0])]))})
    assert [(d.text, d.entities) for d in Reading(purpose="tagging").read(path)] == [(TEXT, None)]


def test_annotations_without_offsets_do_not_pass_as_unannotated(tmp_path):
    annotations = [{"type": "LOC", "text": "Lund"}]
    path = write(tmp_path, {"a.jsonl": json_lines({"text": TEXT, "answer": annotations})})
    assert read(path, **advised_options(path))[0][0].entities is None


def test_what_was_passed_on_in_meta_is_not_taken_for_annotations(tmp_path):
    meta = {"found": [SPANS["named"](*ENTITIES[0])]}
    assert read(write(tmp_path, {"a.jsonl": json_lines({"text": TEXT, "meta": meta})}))[0][0].meta == meta


def test_a_misspelt_key_is_refused_and_the_quote_checks_the_offsets(tmp_path):
    span = {"label": "LOC", "start": 18, "end": 21, "word": "Lund"}
    path = write(tmp_path, {"a.jsonl": json_lines({"text": TEXT, "found": [span]})})
    with pytest.raises(DataError, match="no record has 'fund'"):
        read(path, spans_key="fund")
    assert found(read(path, spans_key="found", quote_key="word")[0]) == [("LOC", "Lund")]


@pytest.mark.parametrize(
    "tokens",
    [{"sentence": ["Lund"]}, {"tokenized_text": ["Lund"]}, {"doc_key": "a", "sentences": [["Lund"]]}],
)
def test_formats_of_tokens_do_not_pass_over_annotations_under_another_key(tmp_path, tokens):
    path = write(tmp_path, {"a.jsonl": json_lines(tokens | {"found": [[0, 0, "LOC"]]})})
    with pytest.raises(DataError, match="'found' looks like annotations"):
        read(path)
    assert [document.text for document in Reading(purpose="tagging").read(path)] == ["Lund"]


def test_spans_without_their_text_are_not_taken_for_records(tmp_path):
    record = {"entities": [{"label": "LOC", "start": 0, "end": 4, "text": "Lund"}]}
    with pytest.raises(DataError, match="no 'text'"):
        read(write(tmp_path, {"a.jsonl": json_lines(record)}))


def test_a_tools_settings_in_a_folder_are_left_out(tmp_path):
    write(tmp_path, {"a.jsonl": json_lines({"text": TEXT}), "tool.project": json_lines({"name": "trial"})})
    documents, problems = read(tmp_path)
    assert (len(documents), [problem.kind for problem in problems]) == (1, ["file left out"])
