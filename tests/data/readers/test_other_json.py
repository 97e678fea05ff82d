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
    "no telling label": lambda t, a, b: {"id": "T7", "span": {"begin": a, "end": b}, "what": t},
    "a list of pairs": lambda t, a, b: {"type": t, "text": [TEXT[a:b]], "places": [[a, b]]},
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
    "in a string": lambda spans: {"note": TEXT, "marks": json.dumps(spans)},
    "in a string beside text": lambda spans: {"text": TEXT, "marks": repr(spans)},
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
    with pytest.raises(DataError, match="as unannotated, add --option spans_key=entities"):
        read(path)
    assert read(path, spans_key="entities")[0][0].entities is None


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


@pytest.mark.parametrize(
    "span",
    [
        {"type": "PER", "text": ["Ida", "Lund"], "offsets": [[0, 3], [18, 22]]},
        {
            "type": "PER",
            "parts": [{"start": 0, "end": 3, "is": "Ida"}, {"start": 18, "end": 22, "is": "Lund"}],
        },
        {"type": "PER", "locations": [{"offset": 0, "length": 3}, {"offset": 18, "length": 4}]},
        [[[0, 3], [18, 22]], "PER"],
    ],
)
def test_the_advice_keeps_every_fragment(tmp_path, span):
    path = write(tmp_path, {"a.jsonl": json_lines({"text": TEXT, "found": [span]})})
    (document,), problems = read(path, **advised_options(path))
    assert ([entity.fragments for entity in document.entities], problems) == ([((0, 3), (18, 22))], [])


@pytest.mark.parametrize("first_count", [1, 2])
def test_offsets_that_run_on_from_a_title(tmp_path, first_count):
    spans = [{"type": "PER", "text": "Ida", "at": [0, 3]}, {"type": "LOC", "text": "Lund", "at": [22, 26]}]
    texts = {"title": "Ida left", "abstract": "She moved to Lund last year."}
    records = texts | {"found": spans[:first_count]}, texts | {"found": spans}
    path = write(tmp_path, {"a.jsonl": json_lines(*records)})
    (_, document), problems = read(path, **advised_options(path))
    assert (found([document]), document.meta, problems) == ([("PER", "Ida"), ("LOC", "Lund")], {}, [])


def test_spans_labelled_o_are_not_entities(tmp_path):
    record = {"text": "Oh Lund", "marks": json.dumps([[0, 2, "O"], [3, 7, "LOC"]])}
    path = write(tmp_path, {"a.jsonl": json_lines(record)})
    assert found(read(path, **advised_options(path))[0]) == [("LOC", "Lund")]


@pytest.mark.parametrize(
    "others",
    [
        {"where": {"town": {"start_char": [18], "end_char": [22]}}},
        {"where": {"label": ["LOC"], "start": [18], "end": [22]}},
        {"town": "Lund", "where": {"start": 18, "end": 22}},
    ],
)
def test_offsets_outside_a_list_of_spans_do_not_pass_as_unannotated(tmp_path, others):
    path = write(tmp_path, {"a.jsonl": json_lines({"text": TEXT, **others})})
    with pytest.raises(DataError, match="'where' holds offsets"):
        read(path)
    assert read(path, **advised_options(path))[0][0].entities is None
    assert [document.text for document in Reading(purpose="tagging").read(path)] == [TEXT]


def test_other_numbers_and_bracketed_texts_are_not_annotations(tmp_path):
    record = {
        "text": "[1, 2]",
        "page": {"start": 1, "end": 4},
        "turns": [{"start": 0, "end": 900, "by": "A"}],
    }
    assert read(write(tmp_path, {"a.jsonl": json_lines(record)}))[0][0].entities is None


@pytest.mark.parametrize("entities", [[{"label": "LOC", "start": 18, "end": 99}], "[{'entity': 'Lund'}]"])
def test_broken_annotations_do_not_stop_tagging(tmp_path, entities):
    path = write(tmp_path, {"a.jsonl": json_lines({"text": TEXT, "entities": entities})})
    assert [(d.text, d.entities) for d in Reading(purpose="tagging").read(path)] == [(TEXT, None)]


@pytest.mark.parametrize("format", [None, "jsonl"])
def test_an_id_or_a_version_is_not_advised_as_the_text(tmp_path, format):
    record = {"text_id": "doc-17", "tool": {"version": "2.0.1"}, "parts": [{"words": ["Lund"]}]}
    with pytest.raises(DataError, match="'text'") as refusal:
        read(write(tmp_path, {"a.jsonl": json_lines(record)}), format)
    assert "text_key" not in str(refusal.value)


@pytest.mark.parametrize(
    "table",
    [
        {"text": {"0": TEXT, "1": TEXT}},
        {"id": {"a": 1}, "body": {"a": TEXT}},
        {"id": [1, 2], "tokens": [["Ida"], ["Lund"]], "tags": [["B-PER"], ["O"]]},
        {"columns": ["text"], "index": [0], "data": [[TEXT]]},
        {"schema": {"pandas_version": "1.4.0"}, "data": [{"tokens": ["Lund"]}]},
    ],
)
def test_a_table_saved_as_one_object_is_named_as_such(tmp_path, table):
    with pytest.raises(DataError, match='orient="records", lines=True'):
        read(write(tmp_path, {"a.json": json.dumps(table)}))
