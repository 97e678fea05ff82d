"""What a model did not answer never comes back as a text that has no entities."""

import csv
from dataclasses import replace

import pytest

import nerkit
from nerkit import Coverage, Document, Entity, NerkitError
from nerkit.data.unanswered import Unanswered, unanswered_in, with_unanswered
from tests.cli import output_of
from tests.samples import read, write

TEXT = "A rash came up on Monday. Then came a fever as well."
RASH, FEVER = Entity("ADR", [(2, 6)], 0.5), Entity("ADR", [(38, 43)])
ALL, REST = [Unanswered(0, len(TEXT), "it refused")], [Unanswered(26, len(TEXT), "it was cut off")]
TABLES = ["csv", "xlsx", "parquet"]


def answers_to(documents):
    whole, refused, half, half_with_none = documents
    return [
        replace(whole, entities=[RASH]),
        with_unanswered(replace(refused, entities=[]), ALL),
        with_unanswered(replace(half, entities=[RASH]), REST),
        with_unanswered(replace(half_with_none, entities=[]), REST),
    ]


@pytest.fixture(params=["texts", "a table"])
def answers(request, tmp_path):
    """A table of entities repeats the whole text only if that was a column of the input."""
    if request.param == "texts":
        return answers_to([Document(TEXT, id=id) for id in "abcd"])
    table = "id,body\n" + "".join(f"{id},{TEXT}\n" for id in "abcd")
    return answers_to(read(write(tmp_path, {"input.csv": table}))[0])


def assert_same_is_unknown(documents):
    whole, refused, half, half_with_none = documents
    assert (whole.entities, whole.annotated_only, "unanswered_parts" in whole.meta) == ([RASH], None, False)
    assert (refused.entities, unanswered_in(refused)) == (None, ALL)
    assert (half.entities, unanswered_in(half)) == ([RASH], REST)
    assert (half.covers(Entity("Day", [(18, 24)])), half.covers(FEVER)) == (True, False)
    assert (half_with_none.covers(FEVER), unanswered_in(half_with_none)) == (False, REST)


@pytest.mark.parametrize("rows", ["entities", "documents"])
@pytest.mark.parametrize("suffix", TABLES)
def test_a_table_is_read_back_and_converted(answers, tmp_path, suffix, rows):
    nerkit.write(answers, path := tmp_path / f"found.{suffix}", rows=rows)
    assert_same_is_unknown(read(path)[0])
    for name in ("again.jsonl", "again.csv"):
        output_of("data", "convert", path, tmp_path / name)
        assert_same_is_unknown(read(tmp_path / name)[0])


@pytest.mark.parametrize("rows", ["entities", "documents"])
def test_a_frame_is_read_back(answers, rows):
    pytest.importorskip("pandas")
    frame = nerkit.to_frame(answers, rows)
    assert_same_is_unknown(list(nerkit.read(frame)))
    assert list(frame["unanswered_parts"].notna()) == [False, True, True, True]
    assert rows == "entities" or list(frame["entities"].isna()) == [False, True, False, True]


def edited(answers, tmp_path, edit):
    nerkit.write(answers, path := tmp_path / "found.csv", rows="entities")
    with path.open(encoding="utf-8-sig", newline="") as stream:
        rows = [edit(row) for row in csv.DictReader(stream)]
    with path.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.DictWriter(stream, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


@pytest.mark.parametrize("suffix", TABLES)
def test_verdicts_say_nothing_of_what_was_not_answered(answers, tmp_path, suffix):
    pytest.importorskip("pandas")
    frame = nerkit.to_frame(answers)
    frame["verdict"] = ["no", None, "no", None]
    save = {"csv": frame.to_csv, "xlsx": frame.to_excel, "parquet": frame.to_parquet}[suffix]
    save(path := tmp_path / f"reviewed.{suffix}", index=False)
    whole, half = read(path)[0]
    assert [(own.id, own.rejected, own.covers(FEVER)) for own in (whole, half)] == [
        ("a", [RASH], False),
        ("c", [RASH], False),
    ]
    # The column would bring back only the unanswered parts, and not that the rest is unknown too.
    with pytest.raises(NerkitError, match="Write jsonl"):
        nerkit.write([half], tmp_path / "again.csv", rows="entities")


def test_a_row_with_no_entity_is_not_annotated_even_without_the_column(answers, tmp_path):
    path = edited(answers, tmp_path, lambda row: {key: row[key] for key in row if key != "unanswered_parts"})
    documents, problems = read(path)
    assert [document.entities for document in documents] == [[RASH], None, [RASH], None]
    assert [problem.kind for problem in problems].count("row with no entity") == 2


def test_a_cell_that_was_too_long_to_repeat_leaves_all_unknown(tmp_path):
    answer = with_unanswered(Document(TEXT, [RASH]), [Unanswered(26, len(TEXT), "why " * 300)])
    nerkit.write([answer], path := tmp_path / "found.csv", rows="entities")
    (document,), problems = read(path)
    assert (document.entities, document.annotated_only) == ([RASH], Coverage(stretches=[]))
    assert "unanswered parts not readable" in [problem.kind for problem in problems]


def test_a_table_of_nothing_but_unanswered_documents(answers, tmp_path):
    nerkit.write(answers[1:2], path := tmp_path / "found.csv", rows="entities")
    assert [(document.id, document.entities) for document in read(path)[0]] == [("b", None)]


@pytest.mark.parametrize("format", ["brat", "conll", "label_studio", "w2ner"])
def test_other_formats_refuse_or_leave_it_unannotated(tmp_path, format):
    texts = ["A rash came up.", TEXT, TEXT, TEXT]
    answers = answers_to([Document(text, id=id) for text, id in zip(texts, "abcd", strict=True)])
    with pytest.raises(NerkitError, match="document c has no answer for a part"):
        nerkit.write(answers, tmp_path / "refused", format=format)
    nerkit.write(answers, path := tmp_path / "found", format=format, drop=True)
    annotated = [document for document in read(path, format)[0] if document.entities is not None]
    assert [document.entities for document in annotated] == [[RASH]]


def test_a_page_does_not_say_no_entities(answers, tmp_path):
    nerkit.write(answers, path := tmp_path / "found.html", drop=True)
    page = path.read_text(encoding="utf-8")
    assert (page.count("no answer"), "no entities" in page) == (3, False)
