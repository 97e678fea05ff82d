"""CSV, TSV, Parquet and Excel as output. What is written is read back by the format's own library."""

import codecs
import csv
import io
import json
import zipfile
from dataclasses import replace

import pytest
from pyarrow import parquet
from python_calamine import CalamineWorkbook

import nerkit
from nerkit import Coverage, Document, Entity
from nerkit.data.records import to_record
from nerkit.data.writers.opening import writer_for
from tests.cli import run
from tests.samples import write

SUFFIXES = ["csv", "tsv", "xlsx", "parquet"]
TEXT = "I was fine. Then came joint and muscle pain.\nNo more."
PAIN = Entity("ADR", [(22, 27), (39, 43)], score=0.5, meta={"concept": "C1"})
DOCUMENTS = [Document(TEXT, [PAIN], "007", meta={"stars": 4}), Document("All is well.", [], "008")]


def rows_of(path):
    if path.suffix == ".parquet":
        return parquet.read_table(path).to_pylist()
    if path.suffix == ".xlsx":
        header, *rows = (
            CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False).to_python()
        )
        return [dict(zip(header, row, strict=True)) for row in rows]
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t" if path.suffix == ".tsv" else ","))


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_row_for_each_entity_has_its_sentence_and_the_inputs_columns(tmp_path, suffix, caplog):
    nerkit.write(DOCUMENTS, path := tmp_path / f"found.{suffix}", rows="entities")
    [row] = rows_of(path)
    assert list(row)[:7] == ["document", "label", "text", "start", "end", "fragments", "score"]
    assert (row["document"], row["text"], row["fragments"]) == ("007", "joint pain", "22 27;39 43")
    assert [float(row[name]) for name in ("start", "end", "score", "stars")] == [22, 43, 0.5, 4]
    assert row["sentence"] == "Then came joint and muscle pain."
    assert json.loads(row["entity_meta"]) == {"concept": "C1"}
    assert "1 document(s) have no entities" in caplog.text


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_row_for_each_document_is_read_back(tmp_path, suffix):
    documents = [Document(TEXT, [PAIN], "007"), Document("=1+1", [], "008"), Document("", None, "009")]
    nerkit.write(documents, path := tmp_path / f"found.{suffix}", rows="documents")
    assert list(map(to_record, nerkit.read(path))) == list(map(to_record, documents))


def test_partial_annotation_is_kept_by_parquet_and_refused_by_csv(tmp_path):
    documents = [Document(TEXT, [PAIN], "1", annotated_only=Coverage(["ADR"])), Document("No.", [], "2")]
    nerkit.write(documents, tmp_path / "gold.parquet")
    assert list(map(to_record, nerkit.read(tmp_path / "gold.parquet"))) == list(map(to_record, documents))
    with pytest.raises(nerkit.NerkitError, match="partly annotated"):
        nerkit.write(documents, tmp_path / "gold.csv", rows="documents")


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_predict_keeps_every_row_and_column_of_a_table(tiny_run, tmp_path, suffix):
    posts = write(tmp_path, {"posts.csv": "post_id,body,drug\n007,Lipitor gave me pain.,L\n008,,Z\n"})
    output = tmp_path / f"found.{suffix}"
    result = run("predict", tiny_run, posts, "--output", output, "--rows", "documents")
    assert "Wrote 2 documents" in result.err
    cells = [(row["post_id"], row["body"], row["drug"]) for row in rows_of(output)]
    assert cells == [("007", "Lipitor gave me pain.", "L"), ("008", "", "Z")]


@pytest.mark.parametrize("cell", ["=A1", "+A1", "-A1", "@SUM(A1)", "\t=A1", "<r>x</r>"])
def test_no_cell_becomes_a_formula(tmp_path, cell):
    documents = [Document(cell, [], cell.strip(), meta={cell.strip(): cell})]
    nerkit.write(documents, tmp_path / "a.csv", rows="documents")
    [row] = rows_of(tmp_path / "a.csv")
    assert not any(text.lstrip().startswith(tuple("=+-@")) for text in (*row, *row.values()))
    nerkit.write(documents, tmp_path / "a.xlsx", rows="documents")
    assert rows_of(tmp_path / "a.xlsx")[0]["text"] == cell
    assert b"<f>" not in zipfile.ZipFile(tmp_path / "a.xlsx").read("xl/worksheets/sheet1.xml")


def test_a_column_that_begins_late_or_has_the_name_of_ours_is_kept(tmp_path):
    documents = [Document(TEXT, [PAIN]), Document(TEXT, [PAIN], meta={"label": "spam"})]
    nerkit.write(documents, tmp_path / "a.csv")
    assert [(row["label"], row["input_label"]) for row in rows_of(tmp_path / "a.csv")] == [
        ("ADR", ""),
        ("ADR", "spam"),
    ]


def test_a_cell_that_excel_would_cut_is_refused(tmp_path):
    with pytest.raises(nerkit.NerkitError, match=r"document long needs a cell of 40,000 characters"):
        nerkit.write([Document("a" * 40_000, [], "long")], tmp_path / "a.xlsx", rows="documents")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("end_of_sentence", [". ", " "])
def test_a_table_of_entities_grows_in_step_with_its_input(tmp_path, end_of_sentence):
    def found_in(repeats):
        part = f"Then a rash came and went{end_of_sentence}"
        posts = write(tmp_path, {f"{repeats}.csv": f"text,notes\n{part * repeats},{'x' * 20 * repeats}\n"})
        [document] = nerkit.read(posts)
        starts = range(7, len(document.text), len(part))
        entities = [Entity("ADR", [(start, start + 4)]) for start in starts]
        # Its gap is nearly the whole document.
        entities.append(Entity("Far", [(0, 4), (starts[-1], starts[-1] + 4)]))
        path = tmp_path / f"found-{repeats}.csv"
        nerkit.write([replace(document, entities=entities)], path, rows="entities")
        return path

    small, large = found_in(200), found_in(400)
    assert large.stat().st_size < 2.1 * small.stat().st_size
    rows = rows_of(large)
    assert all("rash" in row["sentence"] and len(row["sentence"]) < 1000 for row in rows)
    assert {row["notes"] for row in rows} == {"x" * 1000 + "…"}
    [far] = [row["sentence"] for row in rows if row["label"] == "Far"]
    assert far.startswith("Then a rash") and far.count("…") == 1 and "went" in far[-8:]


@pytest.mark.parametrize("suffix", ["csv", "tsv"])
def test_a_file_starts_with_the_mark_by_which_excel_knows_utf8(tmp_path, suffix):
    documents = [Document("Ménière, 头痛", id="1")]
    nerkit.write(documents, path := tmp_path / f"found.{suffix}")
    assert path.read_bytes().startswith(codecs.BOM_UTF8)
    assert [(document.id, document.text) for document in nerkit.read(path)] == [("1", "Ménière, 头痛")]


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("other", [1.5, 7, None])
def test_a_long_integer_stays_exact(tmp_path, suffix, other):
    documents = [Document("A.", meta={"n": 987654321098765432}), Document("B.", meta={"n": other})]
    nerkit.write(documents, path := tmp_path / f"found.{suffix}")
    assert str(rows_of(path)[0]["n"]) == "987654321098765432"


def test_in_python_only_a_models_answers_get_a_row_for_each_entity_by_default(tmp_path):
    nothing = Document("All is well.", [])
    kinds = {
        "answers": ([nothing, Document(TEXT, [PAIN])], "document"),
        "answers with no entity": ([nothing], "document"),
        "gold": ([nothing, Document(TEXT, [replace(PAIN, score=None)])], "id"),
        "texts": ([nothing, Document(TEXT)], "id"),
    }
    for name, (documents, first_column) in kinds.items():
        assert nerkit.write(iter(documents), path := tmp_path / f"{name}.csv") == len(documents)
        assert path.read_text("utf-8-sig").startswith(f'"{first_column}"')


class Pipe(io.StringIO):
    def seekable(self):
        return False


def test_a_pipe_loses_no_column_that_begins_late():
    documents = [Document(TEXT, [PAIN]), Document(TEXT, [PAIN], meta={"stars": 4})]
    writer = writer_for(None, "csv")
    writer.write(documents, pipe := Pipe())
    assert [row["stars"] for row in csv.DictReader(io.StringIO(pipe.getvalue()))] == ["", "4"]
    assert pipe.getvalue().startswith('"id"')

    writer = writer_for(None, "csv")
    writer.is_awaited = True
    with pytest.raises(nerkit.NerkitError, match=r"\['stars'\] begin after the header"):
        writer.write(documents, Pipe())
