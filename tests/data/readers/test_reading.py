import gzip
import logging

import pytest

from nerkit import Document, Entity
from nerkit.data import DataError
from nerkit.data.io import files, json_values, xml_elements
from nerkit.data.readers.opening import LabelChoice, Reading, read_documents
from tests.samples import SAMPLES, found, json_lines, read, write

GOOD = json_lines({"text": "rash", "entities": [{"label": "ADR", "start": 0, "end": 4}]})


def test_the_data_model_sorts_joins_and_drops_duplicates():
    entities = [Entity("X", ((4, 5), (0, 1), (2, 3))), Entity("X", ((0, 5),)), Entity("X", ((4, 5), (0, 1)))]
    assert [entity.fragments for entity in Document("a b c", entities).entities] == [
        ((0, 1), (4, 5)),
        ((0, 5),),
    ]


def test_two_annotations_of_one_entity_keep_what_both_say():
    first = Entity("X", ((0, 3),), meta={"concepts": ["A"], "attributes": {"severity": "mild"}})
    second_meta = {"concepts": ["B", "A"], "concept_name": "b", "attributes": {"negated": True}}
    (entity,) = Document("a b", [first, Entity("X", ((0, 1), (2, 3)), meta=second_meta)]).entities
    assert entity.meta == {"concepts": ["A", "B"], "attributes": {"severity": "mild", "negated": True}}
    assert first.meta == {"concepts": ["A"], "attributes": {"severity": "mild"}}


def test_of_two_predictions_of_one_entity_the_better_stands_alone():
    guesses = [Entity("X", ((0, 1),), score, {"concepts": [id]}) for score, id in ((0.2, "A"), (0.9, "B"))]
    for order in (guesses, guesses[::-1]):
        assert [entity.meta for entity in Document("a", order).entities] == [{"concepts": ["B"]}]


def test_a_line_separator_inside_a_string_ends_no_record(tmp_path):
    documents, _ = read(write(tmp_path, {"a.jsonl": json_lines({"text": "a\u2028b\x85c"})}))
    assert documents == [Document("a\u2028b\x85c")]


def test_unknown_keys_are_kept_in_meta(tmp_path):
    others = {"ward": "B", "visits": [{"at": 0}], "paragraphs": [[0, 4]]}
    (document,), problems = read(write(tmp_path, {"a.jsonl": json_lines({"id": 7, "text": "rash"} | others)}))
    assert (document.id, document.meta, problems) == ("7", others, [])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"text": "rash"', "not valid JSON"),
        ('{"txt": "rash"}', "'text' is missing"),
        ('{"text": 4}', "where a string belongs"),
        (GOOD.replace("4", "9").strip(), "outside the text's 4 characters"),
        (GOOD.replace("ADR", "").strip(), "no label"),
    ],
)
def test_a_broken_record_stops_the_reading_or_is_skipped_and_listed(tmp_path, caplog, line, cause):
    path = str(write(tmp_path, {"a.jsonl": f"{GOOD}\n{line}\n{GOOD}"}))
    with pytest.raises(DataError, match=f"a.jsonl, line 3: .*{cause}"):
        list(read_documents(path))
    assert len(list(Reading(skip_broken=True).read(path))) == 2
    assert "a.jsonl, line 3: skipped" in caplog.text


def test_labels_are_renamed_and_filtered_and_what_is_left_out_is_counted(tmp_path, caplog):
    caplog.set_level(logging.INFO)
    path = SAMPLES["conll"].save(tmp_path)
    documents = Reading(labels=LabelChoice(["Effect", "Drugg"], {"ADR": "Effect"})).read(path)
    assert found(documents) == [("Effect", "muscle pain")]
    assert "Did you mean 'Drug'" in caplog.text and "Drug (1), Part (1)" in caplog.text


def test_plain_text_is_a_document_a_file_or_a_line(tmp_path):
    path = write(tmp_path, {"note.txt": "I took it.\r\n\r\nO dear."})
    assert read(path)[0] == [Document("I took it.\r\n\r\nO dear.", id="note")]
    assert [document.text for document in read(path, "lines")[0]] == ["I took it.", "", "O dear."]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.dat", "rash|ADR\n", "Name it with --format"),
        ("a.parquet", b"PAR1\0\0\0", "Parquet"),
        ("a.xlsx", b"PK\x03\x04\0\0", "damaged"),
        ("a.txt", "no mark".encode("utf-16-le"), "UTF-16 without a byte-order mark"),
        ("a.jsonl.gz", gzip.compress(GOOD.encode())[:-9], "cut short"),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, name, content, cause):
    with pytest.raises(DataError, match=cause):
        read(write(tmp_path, {name: content}))


def test_a_missing_path_and_an_empty_folder_are_errors(tmp_path):
    for source in (tmp_path / "nothing", tmp_path / "*.txt", tmp_path, ""):
        with pytest.raises(DataError):
            read(source)


def test_control_characters_in_a_message_are_spelled_out(tmp_path):
    with pytest.raises(DataError) as error:
        read(write(tmp_path, {"\x1b[2J.jsonl": "{"}))
    assert "␛[2J" in str(error.value) and "\x1b" not in str(error.value)


@pytest.mark.parametrize(
    ("format", "start", "record"),
    [
        ("jsonl", "", GOOD),
        ("jsonl", "[", f"{GOOD},"),
        ("conll", "", "rash B-ADR\n\n"),
        ("pubtator", "", "1|t|rash\n\n"),
        ("bioc", "<collection>", "<document><id>1</id></document>"),
        ("bioc", '{"documents": [', '{"passages": []},'),
    ],
)
def test_the_first_document_comes_before_the_end_is_read(tmp_path, format, start, record):
    path = write(tmp_path, {"a": (start + record * 30_000).encode() + b"\xff"})
    assert isinstance(next(read_documents(str(path), format)), Document)


@pytest.mark.parametrize(
    ("format", "content"),
    [
        ("text", "a" * 300_000),
        ("conll", "a O\n" * 75_000),
        ("jsonl", json_lines({"text": "a" * 300_000})),
        ("jsonl", f"[{json_lines({'text': 'a' * 300_000})}]"),
        ("bioc", f"<collection><document>{'a' * 300_000}</document></collection>"),
    ],
    ids=lambda value: value[:8],
)
def test_a_record_past_the_limit_is_refused(tmp_path, monkeypatch, format, content):
    for module in (files, json_values, xml_elements):
        monkeypatch.setattr(module, "MAX_RECORD", 100_000)
    with pytest.raises(DataError, match="longer than the limit"):
        read(write(tmp_path, {"a.gz": gzip.compress(content.encode())}), format)


@pytest.mark.parametrize("depth", [200, 100_000])
def test_nesting_past_the_limit_is_refused(tmp_path, depth):
    nested = {
        "a.jsonl": f'{{"text": "a", "meta": {{"a": {"[" * depth}{"]" * depth}}}}}',
        "a.xml": f"<collection><document>{'<passage>' * depth}",
    }
    for name, content in nested.items():
        with pytest.raises(DataError, match="nested deeper than the limit"):
            read(write(tmp_path, {name: content}))


def test_entities_that_cover_the_text_too_many_times_are_refused(tmp_path):
    entities = [{"label": str(number), "start": 0, "end": 1000} for number in range(201)]
    with pytest.raises(DataError, match="200 times over"):
        read(write(tmp_path, {"a.jsonl": json_lines({"text": "a" * 1000, "entities": entities})}))


def test_xml_entities_are_never_resolved(tmp_path):
    private = write(tmp_path, {"private": "not for the corpus"})
    passage = "<passage><offset>0</offset><text>&e;</text></passage>"
    xml = f'<!DOCTYPE c [<!ENTITY e SYSTEM "{private.as_uri()}">]><collection><document>{passage}</document>'
    with pytest.raises(DataError, match="declares entities"):
        read(write(tmp_path, {"a.xml": f"{xml}</collection>"}))
