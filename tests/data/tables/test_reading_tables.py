"""CSV, TSV, Parquet and Excel as input."""

import datetime
import io
import zipfile

import pyarrow as pa
import pytest
import xlsxwriter
from pyarrow import parquet

from nerkit.data.io import limits
from nerkit.errors import NerkitError
from tests.samples import found, read, write

HEADER = ["post_id", "body", "drug"]
ROWS = [
    ["007", 'Sévère pain; "again", after a day.\nAlso a rash.', "Lipitor"],
    ["008", "All is fine so far, thanks.", "Zocor"],
    ["009", "", "Zocor"],
]
EXPECTED = [(id, text, {"drug": drug}) for id, text, drug in ROWS]


def delimited(rows, delimiter=",", line_end="\n"):
    def cell(text):
        return '"' + text.replace('"', '""') + '"' if set(text) & {delimiter, '"', "\n"} else text

    return "".join(delimiter.join(map(cell, row)) + line_end for row in rows)


def workbook(**sheets):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return content.getvalue()


def parquet_bytes(**columns):
    content = io.BytesIO()
    parquet.write_table(pa.table(columns), content)
    return content.getvalue()


def contents(tmp_path, name, content, **options):
    documents, problems = read(write(tmp_path, {name: content}), **options)
    return [(d.id, d.text, d.meta) for d in documents], [problem.kind for problem in problems]


TABLE = [HEADER, *ROWS]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("plain.csv", delimited(TABLE)),
        ("semicolons.csv", delimited(TABLE, ";")),
        ("tabs.csv", delimited(TABLE, "\t")),
        ("posts.tsv", delimited(TABLE, "\t")),
        ("semicolons.tsv", delimited(TABLE, ";")),
        ("windows.csv", "\ufeff" + delimited(TABLE, line_end="\r\n")),
        ("utf16.csv", delimited(TABLE, "\t").encode("utf-16")),
        ("declared.csv", "sep=;\n" + delimited(TABLE, ";")),
        ("spaced_out.csv", delimited([HEADER, ["", "", ""], *ROWS, ["", "", ""], []])),
        ("empty_columns.csv", delimited([[*row, "", ""] for row in TABLE])),
        ("CAPITALS.CSV", delimited(TABLE)),
        ("no_suffix", delimited(TABLE)),
        ("posts.xlsx", workbook(posts=TABLE)),
        ("moved.xlsx", workbook(empty=[], posts=[[], *(["", *row] for row in TABLE)])),
        ("posts.parquet", parquet_bytes(**{name: cells for name, *cells in zip(*TABLE, strict=True)})),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_a_row_is_a_document_however_the_table_was_saved(tmp_path, name, content):
    assert contents(tmp_path, name, content) == (EXPECTED, [])


@pytest.mark.parametrize("save", [delimited, lambda rows: workbook(posts=rows)], ids=["csv", "xlsx"])
def test_a_title_above_the_header_is_reported(tmp_path, save):
    content = save([["Posts of March", "", ""], ["", "", ""], *TABLE])
    name = "posts.csv" if isinstance(content, str) else "posts.xlsx"
    assert contents(tmp_path, name, content) == (EXPECTED, ["rows above the header"])


def test_another_encoding_is_named_and_then_read(tmp_path):
    content = delimited(TABLE, ";").encode("cp1252")
    with pytest.raises(NerkitError, match=r"line 2: this is not valid UTF-8.*encoding=cp1252"):
        contents(tmp_path, "posts.csv", content)
    assert contents(tmp_path, "posts.csv", content, encoding="cp1252") == (EXPECTED, [])


def test_two_columns_of_prose_are_a_question_that_the_options_settle(tmp_path):
    content = delimited([["key", "question", "answer"], ["k", "Is it safe for me?", "Yes, for most of us."]])
    with pytest.raises(NerkitError, match=r"'key', 'question', 'answer'.*text_column=question or .*=answer"):
        contents(tmp_path, "faq.csv", content)
    documents, _ = contents(tmp_path, "faq.csv", content, text_column="Answer", id_column="key")
    assert documents == [("k", "Yes, for most of us.", {"question": "Is it safe for me?"})]
    with pytest.raises(NerkitError, match="there is no column 'reply'"):
        contents(tmp_path, "faq.csv", content, text_column="reply")


def test_a_first_row_that_is_no_header_is_not_lost(tmp_path):
    content = "1,The first post is about a rash\n2,The second post is about pain\n"
    with pytest.raises(NerkitError, match="header_row=0 if there is no header"):
        contents(tmp_path, "posts.csv", content)
    documents, _ = contents(tmp_path, "posts.csv", content, header_row=0, text_column="1", id_column="0")
    assert [(id, text[:9]) for id, text, _ in documents] == [("1", "The first"), ("2", "The secon")]


def test_an_unquoted_delimiter_is_an_error_at_its_line(tmp_path):
    with pytest.raises(NerkitError, match=r"line 3: the row has 3 cells where the header has 2"):
        contents(tmp_path, "posts.csv", "id,text\n1,All is fine\n2,Pain, and a rash\n3,No more\n")


def test_a_tsv_that_quotes_nothing_keeps_its_quotes(tmp_path):
    documents, _ = contents(tmp_path, "posts.tsv", 'id\ttext\n1\t"Never again" she said\n2\t"It hurts\n')
    assert [text for _, text, _ in documents] == ['"Never again" she said', '"It hurts']


def test_numbers_and_dates_keep_their_kind_in_meta_and_are_text_in_ids(tmp_path):
    columns = {"id": [12], "text": [404], "day": [datetime.date(2024, 3, 1)], "stars": [4.5]}
    rows = [list(columns), [cells[0] for cells in columns.values()]]
    expected = [("12", "404", {"day": "2024-03-01", "stars": 4.5})]
    assert contents(tmp_path, "a.xlsx", workbook(posts=rows)) == (expected, [])
    assert contents(tmp_path, "a.parquet", parquet_bytes(**columns)) == (expected, [])


def test_which_sheet_is_read(tmp_path):
    with_notes = workbook(about=[["Exported in March"]], posts=TABLE)
    assert contents(tmp_path, "a.xlsx", with_notes) == (EXPECTED, ["sheet left out"])
    two_tables = workbook(march=TABLE, april=TABLE[:2])
    with pytest.raises(NerkitError, match=r"'march', 'april'.*sheet=march or --option sheet=april"):
        contents(tmp_path, "b.xlsx", two_tables)
    assert contents(tmp_path, "b.xlsx", two_tables, sheet="april") == (EXPECTED[:1], [])


TOKENS = [
    ["Sentence #", "Word", "POS", "Tag"],
    ["Sentence: 1", "Mira", "NNP", "B-per"],
    ["", "Solen", "NNP", "I-per"],
    ["", ",", ",", "O"],
    ["", "NA", "NN", "O"],
    ["Sentence: 2", "In", "IN", "O"],
    ["", "Oslo", "NNP", "B-geo"],
]


@pytest.mark.parametrize(
    "files",
    [{"a.csv": delimited(TOKENS)}, {"a.tsv": delimited(TOKENS, "\t")}, {"a.xlsx": workbook(words=TOKENS)}],
    ids=lambda files: next(iter(files)),
)
def test_a_table_of_tokens_is_annotated_data(tmp_path, files):
    documents, problems = read(write(tmp_path, files))
    assert [document.text for document in documents] == ["Mira Solen , NA", "In Oslo"]
    assert (found(documents), problems) == ([("per", "Mira Solen"), ("geo", "Oslo")], [])


def test_tokens_that_nothing_divides_into_sentences_are_a_question(tmp_path):
    with pytest.raises(NerkitError, match="sentence_column=NAME"):
        read(write(tmp_path, {"a.csv": delimited([row[1:] for row in TOKENS])}))


def test_a_workbook_past_the_limits_is_refused_before_it_is_opened(tmp_path, monkeypatch):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["text", "A rash."])
        sheet.write("XFD1048576", "stray")
    with pytest.raises(NerkitError, match=r"column XFD and row 1,048,576.*limit of 50,000,000 cells"):
        contents(tmp_path, "stray.xlsx", content.getvalue())

    monkeypatch.setattr(limits, "MAX_UNPACKED", 100_000)
    content = io.BytesIO(workbook(posts=TABLE))
    with zipfile.ZipFile(content, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", " " * 100_000)
    with pytest.raises(NerkitError, match="unpacks to more than the limit of 100,000 bytes"):
        contents(tmp_path, "large.xlsx", content.getvalue())


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.xlsx", workbook(posts=TABLE)[:-200]), ("a.parquet", parquet_bytes(text=["a"])[:-20])],
    ids=["xlsx", "parquet"],
)
def test_a_file_that_is_cut_short_is_one_message(tmp_path, name, content):
    with pytest.raises(NerkitError, match=rf"{name}.*(damaged|cut short)"):
        contents(tmp_path, name, content)


@pytest.mark.parametrize(
    ("remark", "id"),
    [(["Total", "", "3"], "Total"), (["Grand total:", "", "3"], "Grand total:"), (["", "", "mg"], None)],
)
@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
def test_a_row_of_totals_or_units_is_kept_with_a_warning(tmp_path, name, remark, id):
    rows = [*TABLE, remark]
    content = delimited(rows) if name == "a.csv" else workbook(Posts=rows)
    documents, problems = contents(tmp_path, name, content)
    assert documents == [*EXPECTED, (id, "", {"drug": remark[2]})]
    assert problems == ["row of totals or units"]


def test_a_text_column_that_is_all_empty_is_reported(tmp_path):
    documents, problems = contents(tmp_path, "a.csv", "id,body,title\n1,,Rash\n2,,Pain\n")
    assert documents == [("1", "", {"title": "Rash"}), ("2", "", {"title": "Pain"})]
    assert problems == ["empty text column"]


@pytest.mark.parametrize("column", ["Sentence #", "doc_id"])
def test_a_column_left_empty_does_not_make_one_sentence_of_all_tokens(tmp_path, column):
    undivided = f"{column},Word,Tag\n,Mira,B-PER\n,left,O\n,Oslo,B-LOC\n,slept,O\n"
    with pytest.raises(NerkitError, match="neither a filled column nor an empty row"):
        contents(tmp_path, "a.csv", undivided)
    documents, _ = read(write(tmp_path, {"b.csv": undivided.replace(",Oslo", ",,\n,Oslo")}))
    assert [document.text for document in documents] == ["Mira left", "Oslo slept"]
    assert found(documents) == [("PER", "Mira"), ("LOC", "Oslo")]


def test_a_table_of_tokens_with_only_its_header_has_no_documents(tmp_path):
    assert contents(tmp_path, "a.csv", "Sentence #,Word,POS,Tag\n") == ([], [])
