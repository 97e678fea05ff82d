"""``nerkit terms`` on tables."""

import pyarrow
import pyarrow.parquet
import pytest
import xlsxwriter

import nerkit
from tests.cli import output_of, refusal_of

ROWS = [["Concept ID", "Term", "Type"], [1191, "aspirin", "Drug"], [None, "rash, mild", "ADR"]]
BOTH = [("Drug", "aspirin", {"concepts": ["1191"]}), ("ADR", "rash, mild", {})]
HEADERLESS = 'aspirin,Drug,1191\n"rash, mild",ADR,\n'


def found_with(table, *options):
    output_of("terms", table, "--output", table.parent / "model", *options)
    entities = nerkit.load(table.parent / "model")("Aspirin: a term for rash, mild.").entities
    return [(entity.label, entity.text.lower(), entity.meta) for entity in entities]


def options_of(*assignments):
    return [word for assignment in assignments for word in ("--option", assignment)]


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("a.csv", 'term,label,concept_id\naspirin,Drug,1191\n\n"rash, mild",ADR,\n', []),
        ("a.csv", "Our terms\n\nName;Category;Code\n aspirin ;Drug;1191\nrash, mild;ADR;\n", []),
        ("a.tsv", "cui\tterm\tlabel\n1191\taspirin\tDrug\n\trash, mild\tADR\n", []),
        ("a.txt", "cui\tterm\tlabel\n1191\taspirin\tDrug\n\trash, mild\tADR\n", ["--format", "tsv"]),
        ("a.csv", "a,b,c\n" + HEADERLESS, options_of("term_column=a", "label_column=b", "concept_column=c")),
        (
            "a.csv",
            HEADERLESS,
            options_of("header_row=0", "term_column=0", "label_column=1", "concept_column=2"),
        ),
    ],
)
def test_delimited_tables(tmp_path, name, content, options):
    (tmp_path / name).write_text(content)
    assert found_with(tmp_path / name, *options) == BOTH


def test_parquet(tmp_path):
    records = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), tmp_path / "a.parquet")
    assert found_with(tmp_path / "a.parquet") == BOTH


def test_the_sheet_that_has_terms(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        book.add_worksheet("About").write_column(0, 0, ["Notes", "Made in May."])
        sheet = book.add_worksheet("List")
        for number, row in enumerate(ROWS):
            sheet.write_row(number, 0, row)
    assert found_with(tmp_path / "a.xlsx") == BOTH


def test_labels_are_kept_and_renamed(tmp_path):
    (tmp_path / "a.csv").write_text("term,label,id\n" + HEADERLESS)
    found = found_with(tmp_path / "a.csv", "--label", "ADR", "--rename", "ADR=Effect")
    assert found == [("Effect", "rash, mild", {})]


def test_a_column_that_is_not_read_is_named(tmp_path, caplog):
    (tmp_path / "a.csv").write_text("term,family,id\n" + HEADERLESS)
    found = found_with(tmp_path / "a.csv", "--label", "X", *options_of("concept_column=null"))
    assert found == [("X", "aspirin", {}), ("X", "rash, mild", {})]
    assert "'family', 'id' are not read" in caplog.text


def test_a_broken_row_can_be_skipped(tmp_path, caplog):
    (tmp_path / "a.csv").write_text("term,label,id\nfor,,\n" + HEADERLESS)
    assert found_with(tmp_path / "a.csv", "--skip-broken") == BOTH
    assert "line 2: skipped" in caplog.text


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("a,b\nrash,ADR\n", [], "The columns are 'a', 'b'. Choose one with --option term_column=NAME."),
        ("term,type,class\nrash,A,B\n", [], "--option label_column=type or --option label_column=class"),
        ("id,label\n1,Drug\n2,Dose\n3,Route\n", [], "not obvious which column holds the terms"),
        ("aspirin\nrash\n", [], "where there is none"),
        (HEADERLESS, options_of("term_column=0", "label_column=1"), "header_row=0"),
        ("Ann,Name\nBob,Name\n", [], "header_row=0"),
        ("term,label\nrash,\n", [], "line 2: the term 'rash' has no label"),
        ("term\nrash\n", options_of("text_column=term"), "term_column"),
        ("term\nrash\n", ["--format", "brat"], "--from-entities"),
        ("term,label\n", [], "has no terms"),
    ],
)
def test_what_is_not_obvious_is_asked(tmp_path, content, options, message):
    (tmp_path / "a.csv").write_text(content)
    assert message in refusal_of("terms", tmp_path / "a.csv", "--output", tmp_path / "model", *options)
    assert not (tmp_path / "model").exists()
