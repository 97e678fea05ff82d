"""What a table's cells and first rows must not be mistaken for."""

import datetime
import io
import json
import subprocess
import sys
import zipfile

import pyarrow as pa
import pytest
from pyarrow import parquet

import nerkit
from nerkit import Document, Entity
from nerkit.data.io.problems import Problems
from nerkit.data.readers.opening import Reading
from nerkit.errors import NerkitError
from tests.samples import found, read, write
from tests.tables import as_csv, as_parquet, as_workbook, rows_as_workbook

TEXT = "Zocor gave me cramps."
ADR = [("ADR", "cramps")]
CELLS = {
    "native": [{"label": "ADR", "start": 14, "end": 20}],
    "label studio": [{"start": 14, "end": 20, "text": "cramps", "labels": ["ADR"]}],
    "doccano": [{"label": "ADR", "start_offset": 14, "end_offset": 20}],
    "triples": [(14, 20, "ADR")],
    "spacy": {"entities": [(14, 20, "ADR")]},
    "pipeline": [{"entity_group": "ADR", "word": "cramps", "start": 14, "end": 20, "score": 0.5}],
    "pair": [{"type": "ADR", "span": [14, 20]}],
    "length": [{"category": "ADR", "offset": 14, "length": 6}],
    "fields": {"start": [14], "end": [20], "label": ["ADR"]},
}


def texts(tmp_path, name, content, **options):
    return [document.text for document in read(write(tmp_path, {name: content}), **options)[0]]


@pytest.mark.parametrize("cell", CELLS.values(), ids=CELLS)
@pytest.mark.parametrize(
    "header", [["text", "entities"], ["text", "label"], ["body", "gold_spans"]], ids="-".join
)
@pytest.mark.parametrize("rows_before", [0, 150])
def test_entities_in_a_cell_are_read_wherever_they_start(tmp_path, cell, header, rows_before):
    for spell in (json.dumps, repr):
        rows = [
            header,
            *[["Not looked at yet.", ""]] * rows_before,
            [TEXT, spell(cell)],
            ["All is well.", "[]"],
        ]
        documents, problems = read(write(tmp_path, {"a.csv": as_csv(rows)}))
        assert (found(documents), problems) == (ADR, [])
        assert [document.entities for document in documents[:rows_before]] == [None] * rows_before
        assert (documents[-2].meta, documents[-1].entities) == ({}, [])


def test_label_studios_csv_has_one_document_for_a_task(tmp_path):
    regions = json.dumps(CELLS["label studio"])
    rows = [
        ["annotation_id", "id", "ner", "text"],
        [1, 5, "", TEXT],
        [2, 5, regions, TEXT],
        [3, 6, "", "Fine."],
    ]
    documents, _ = read(write(tmp_path, {"a.csv": as_csv(rows)}))
    assert [(document.id, found([document])) for document in documents] == [("5", ADR), ("6", [])]
    assert documents[1].entities == []


def test_numbered_labels_of_spans_get_their_names(tmp_path):
    rows = [{"text": TEXT, "marks": [{"start": 14, "end": 20, "label": 1}]}]
    features = {"marks": [{"label": {"names": ["Drug", "ADR"], "_type": "ClassLabel"}}]}
    assert found(read(write(tmp_path, {"a.parquet": as_parquet(rows, features)}))[0]) == ADR


def test_two_columns_of_entities_are_a_question_but_not_for_tagging(tmp_path):
    path = write(tmp_path, {"a.csv": as_csv([["text", "ann", "bo"], [TEXT, [[0, 5, "X"]], CELLS["native"]]])})
    with pytest.raises(NerkitError, match="entities_column=ann or --option entities_column=bo"):
        read(path)
    assert found(read(path, entities_column="bo")[0]) == ADR
    assert [list(document.meta) for document in Reading(purpose="tagging").read(path)] == [["ann", "bo"]]


def test_spans_that_lack_labels_or_may_count_tokens_are_refused(tmp_path):
    with pytest.raises(NerkitError, match="each with a start, an end and a label"):
        texts(tmp_path, "a.parquet", as_parquet([{"text": TEXT, "entities": [{"start": 0, "end": 5}]}]))
    row = {"text": "Flu is no fun", "tokens": ["Flu", "is", "no", "fun"]}
    path = write(tmp_path, {"b.parquet": as_parquet([row | {"ner": [{"start": 0, "end": 3, "label": "X"}]}])})
    with pytest.raises(NerkitError, match=r"seem to count tokens.*--option entities_column=ner"):
        read(path)
    assert found(read(path, entities_column="ner")[0]) == [("X", "Flu")]


def test_a_damaged_cell_of_entities_is_a_broken_record(tmp_path):
    rows = [["body", "entities"], [TEXT, CELLS["native"]], [TEXT, '[{"label": "ADR", "sta']]
    with pytest.raises(NerkitError, match=r"line 3: 'entities' holds .* where a list of entities belongs"):
        texts(tmp_path, "a.csv", as_csv(rows))


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_a_table_of_entities_is_not_taken_for_documents(tmp_path, suffix):
    path = tmp_path / f"found.{suffix}"
    nerkit.write([Document(TEXT, [Entity("ADR", [(14, 20)])])], path, rows="entities")
    with pytest.raises(NerkitError, match=r"is an entity.*--rows documents.*--option text_column=text"):
        list(Reading(purpose="tagging").read(path))
    assert [document.text for document in nerkit.read(path, text_column="text")] == ["cramps"]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([["Text", "Fragments", "ok?", "Label"], ["cramp", "14 20", "y", "ADR"]], "is an entity"),
        ([["end", "start", "text", "label"], [20.0, 14.0, "cramps", "ADR"]], "is an entity"),
        ([["text", "start", "end", "label"], [TEXT, 14, 20, "ADR"]], "start, end and label of one entity"),
    ],
)
def test_nor_is_one_that_was_edited_or_made_elsewhere(tmp_path, rows, cause):
    with pytest.raises(NerkitError, match=cause):
        texts(tmp_path, "a.csv", as_csv(rows, ";"))


def test_a_transcripts_times_are_not_offsets(tmp_path):
    rows = [["start", "end", "label", "text"], [0, 3, "doctor", "Any pain?"], [3, 40, "patient", TEXT]]
    assert texts(tmp_path, "a.csv", as_csv(rows)) == ["Any pain?", TEXT]


def test_quotes_in_a_tsv_do_not_join_its_rows(tmp_path):
    posts = ['"Never again', "A rash", 'It was 2"', "Fine"]
    lines = [f"{number}\t{post}\n" for number, post in enumerate(posts)]
    assert texts(tmp_path, "a.tsv", "".join(["id\ttext\n", *lines])) == posts
    late = "".join(["id\ttext\n", *[f"9\t{TEXT * 40}\n"] * 100, *lines])
    with pytest.raises(
        NerkitError, match=r"line 102: a quote opens here and closes on line 104.*quoted=false"
    ):
        texts(tmp_path, "a.tsv", late)
    assert texts(tmp_path, "a.tsv", late, quoted=False)[100:] == posts
    assert len(texts(tmp_path, "a.tsv", late, quoted=True)) == 102


def test_a_text_that_runs_over_lines_without_quotes_is_an_error(tmp_path):
    with pytest.raises(NerkitError, match=r"line 3: .*put it in double quotes"):
        texts(tmp_path, "a.csv", "id,text\n1,It began well\nbut ended badly\n2,Fine\n")


POSTS = ["My knee hurt all week.", "The rash is gone at last."]


@pytest.mark.parametrize("first", [["Cramps!"], ["Bad cramps again"], ["7", "Cramps"], ["p1", "Bad cramps"]])
def test_a_first_row_that_may_be_a_text_is_a_question(tmp_path, first):
    content = as_csv([first, *([f"p{n}", post][-len(first) :] for n, post in enumerate(POSTS, 2))])
    for options in ({}, {"text_column": str(len(first) - 1)}):
        with pytest.raises(NerkitError, match=r"--option header_row=0 .* --option header_row=1 "):
            texts(tmp_path, "a.csv", content, **options)
    assert texts(tmp_path, "a.csv", content, header_row=0) == [first[-1], *POSTS]
    assert texts(tmp_path, "a.csv", content, header_row=1) == POSTS


@pytest.mark.parametrize(
    "top",
    [
        [["Export"], ["text"]],
        [["Posts from the forum in March"], ["Text"]],
        [["Made by", "Mira"], ["Comment", "first draft"], ["id", "body"]],
        [["Source", "forum"], ["nr", "review"]],
        [["patient_story"]],
        [["Nr", "Was ist passiert?"]],
    ],
)
@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
def test_the_header_is_told_from_titles_and_from_texts(tmp_path, top, name):
    rows = [*top, *([n, post][-len(top[-1]) :] for n, post in enumerate(POSTS))]
    assert texts(tmp_path, name, as_csv(rows) if name == "a.csv" else rows_as_workbook(rows)) == POSTS


def test_a_category_that_is_also_a_name_of_texts_is_no_header(tmp_path):
    rows = [["nr", "art", "inhalt"], [1, "post", POSTS[0]], [2, "review", "Fine"], [3, "post", POSTS[1]]]
    assert texts(tmp_path, "a.csv", as_csv(rows), text_column="inhalt") == [POSTS[0], "Fine", POSTS[1]]


def test_an_empty_column_named_text_beside_prose_is_a_question(tmp_path):
    with pytest.raises(NerkitError, match="text_column=story"):
        texts(tmp_path, "a.csv", as_csv([["text", "story"], *(["", post] for post in POSTS)]))


def test_a_cell_without_a_value_is_a_problem_with_its_address(tmp_path):
    def fill(_, sheet):
        sheet.write_row("C2", ["id", "text", "dose"])
        sheet.write_row("C3", [1, TEXT])
        sheet.write_formula("E3", "=1/0", None, "#DIV/0!")
        sheet.write("C4", 2)
        sheet.write_formula("D4", "=-cramps", None, "#NAME?")
        sheet.write_formula("D5", "=D3", None, "")

    path = write(tmp_path, {"a.xlsx": as_workbook(fill)})
    with pytest.raises(NerkitError, match=r"row 4: the cell D4 holds the error #NAME\?.*--skip-broken"):
        read(path)
    problems = Problems(skip_broken=True, keep=True)
    assert [(d.text, d.meta) for d in Reading().read(path, problems)] == [(TEXT, {"dose": None})]
    assert [problem.message.split("the cell ")[1][:18] for problem in problems.kept] == [
        "E3 holds the error",
        "D4 holds the error",
        "D5 holds a formula",
    ]


def test_ids_in_a_workbook_are_read_as_they_are_shown(tmp_path):
    formats = {"0000": "0042", '"P-"000': "P-042", "00\\-000": "00-042", "0.00": "42", '0" mg"': "42"}

    def fill(book, sheet):
        sheet.write_row("B1", ["id", "text"])
        for row, code in enumerate(formats, 1):
            sheet.write(row, 1, 42, book.add_format({"num_format": code}))
            sheet.write(row, 2, TEXT)

    documents, _ = read(write(tmp_path, {"a.xlsx": as_workbook(fill)}))
    assert [document.id for document in documents] == list(formats.values())


def test_a_long_integer_stays_exact(tmp_path):
    number = 1234567890123456789
    # XlsxWriter rounds it, as other programs do not.
    content = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(rows_as_workbook([["id", "text", "n"], [777, TEXT, 777]]))) as rounded:
        members = {name: rounded.read(name) for name in rounded.namelist()}
    with zipfile.ZipFile(content, "w") as exact:
        for name, xml in members.items():
            exact.writestr(name, xml.replace(b"<v>777<", b"<v>%d<" % number))
    rows = [{"id": number, "text": TEXT, "n": number}, {"id": None, "text": TEXT, "n": None}]
    for files in ({"a.xlsx": content.getvalue()}, {"a.parquet": as_parquet(rows)}):
        document = read(write(tmp_path, files))[0][0]
        assert (document.id, document.meta) == (str(number), {"n": number})


def test_a_stray_cell_far_from_the_table_is_refused_before_the_sheet_is_loaded(tmp_path):
    def fill(_, sheet):
        sheet.write_column("A1", ["text", TEXT])
        sheet.write("Z900000", "stray")

    with pytest.raises(NerkitError, match="column Z and row 900,000, with only 3 cells filled"):
        texts(tmp_path, "a.xlsx", as_workbook(fill))


WITHOUT_PANDAS = """
import sys

class NoPandas:
    def find_spec(self, name, *_):
        if name in ("pandas", "datasets"):
            raise ModuleNotFoundError(name)

sys.meta_path.insert(0, NoPandas())
import json, nerkit
print(json.dumps(nerkit.read(sys.argv[1])[0].meta))
"""


def test_nanoseconds_are_read_without_pandas(tmp_path):
    moment = pa.timestamp("ns")
    columns = {
        "text": [TEXT],
        "at": pa.array([1_000_001_001], moment),
        "edits": pa.array([[{"at": 1_000_001_001}]], pa.list_(pa.struct({"at": moment}))),
        "took": pa.array([1_001], pa.duration("ns")),
    }
    parquet.write_table(pa.table(columns), tmp_path / "a.parquet")
    command = [sys.executable, "-c", WITHOUT_PANDAS, tmp_path / "a.parquet"]
    meta = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    at = "1970-01-01T00:00:01.000001"
    assert meta == {"at": at, "edits": [{"at": at}], "took": str(datetime.timedelta(microseconds=1))}
