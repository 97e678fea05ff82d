"""The columns of concepts and attributes in a table of entities, written and read."""

import csv
import io
import json
import zipfile
from dataclasses import replace

import pytest
from pyarrow import parquet

import nerkit
import tests.plugin  # noqa: F401 (It registers a source and stages.)
from nerkit import Document, Entity, NerkitError
from nerkit.data.records import to_record
from nerkit.data.writers.opening import writer_for
from tests.cli import output_of, refusal_of
from tests.data.tables.test_writing_tables import SUFFIXES, Pipe, rows_of
from tests.documents import described
from tests.samples import write
from tests.tables import as_csv, rows_as_workbook
from tests.tiny import experiment

TEXT = "No rash today. All was well. Then joint and muscle pain."
RASH = {
    "concepts": ["00123", "A|B"],
    "concept_name": "=Rash",
    "concept_score": 0.75,
    "attributes": {"negated": True, "label": "mild"},
}
NO_CONCEPT = {"concepts": [], "concept_name": None, "concept_score": None, "attributes": {"negated": False}}
ENTITIES = [
    Entity("ADR", [(3, 7)], 0.5, RASH),
    Entity("ADR", [(34, 39), (51, 55)], 0.25, NO_CONCEPT),
    Entity("Part", [(44, 50)], 0.5),
]
USUAL = ["document", "label", "text", "start", "end", "fragments", "score", "sentence", "entity_meta"]
USUAL += ["verdict", "corrected_label", "corrected_concept", "sentence_start"]


def added_columns(names):
    return [name for name in names if name not in USUAL]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_each_has_a_column_that_clashes_with_no_other(tmp_path, suffix):
    documents = [Document("Nothing.", []), Document(TEXT, ENTITIES, meta={"negated": "own"})]
    nerkit.write(documents, path := tmp_path / f"found.{suffix}", rows="entities")
    rash, pain, part = rows_of(path)
    assert added_columns(rash) == [
        *("concepts", "concept_name", "concept_score", "other_concepts"),
        *("attribute_label", "negated", "input_negated"),
    ]
    assert (rash["concepts"], float(rash["concept_score"]), rash["attribute_label"]) == (
        "00123",
        0.75,
        "mild",
    )
    assert not pain["concepts"]
    is_typed = suffix in ("xlsx", "parquet")
    flags = [row["negated"] for row in (rash, pain, part)]
    assert flags == ([True, False, False] if is_typed else ["True", "False", "False"])
    assert rash["concept_name"] == ("=Rash" if is_typed else "'=Rash")
    assert json.loads(rash["entity_meta"]) == RASH
    if suffix == "xlsx":
        assert b"<f>" not in zipfile.ZipFile(path).read("xl/worksheets/sheet1.xml")


def test_a_data_frame_can_be_filtered_and_grouped():
    pytest.importorskip("pandas")
    frame = nerkit.to_frame([Document(TEXT, ENTITIES), described("A rash", rash={"concepts": ["00123"]})])
    assert frame.groupby("concepts").size().to_dict() == {"00123": 2}
    assert frame[~frame.negated].groupby("concepts").size().to_dict() == {"00123": 1}


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("rows", ["entities", "documents"])
def test_a_table_of_posts_is_read_back_whole(tmp_path, suffix, rows):
    [post] = nerkit.read(write(tmp_path, {"posts.csv": f"id,body,drug\n007,{TEXT},L\n"}))
    found = replace(post, entities=ENTITIES)
    nerkit.write([found], path := tmp_path / f"found.{suffix}", rows=rows)
    [again] = nerkit.read(path)
    assert (again.id, again.text, again.meta["drug"]) == ("007", TEXT, "L")
    assert to_record(again)["entities"] == to_record(found)["entities"]


@pytest.mark.parametrize("is_a_table", [False, True])
def test_without_the_whole_text_the_sentences_keep_their_offsets(tmp_path, caplog, is_a_table):
    text = f"{TEXT}{' Fine.' * 200} A painful pain, a rash and a rash."
    late = [Entity("ADR", [(len(text) - start, len(text) - start + 4)]) for start in (24, 16, 5)]
    [post] = nerkit.read(write(tmp_path, {"posts.csv": as_csv([["text"], [text]])}))
    found = replace(post if is_a_table else Document(text), entities=ENTITIES + late)
    nerkit.write([found], path := tmp_path / "found.csv", rows="entities")
    [again] = nerkit.read(path)
    assert to_record(again)["entities"] == to_record(found)["entities"]
    assert ("All was well" in again.text) == is_a_table
    assert "lacks the documents that have no entities" in caplog.text


def test_an_entity_whose_place_is_in_doubt_is_refused(tmp_path):
    document = Document("That was a long day. A rash, no rash.", [Entity("ADR", [(32, 36)])])
    nerkit.write([document], path := tmp_path / "found.csv", rows="entities")
    with pytest.raises(NerkitError, match=r"line 2: .*'rash' in its sentence is not certain"):
        nerkit.read(path)
    nerkit.write([document], gold := tmp_path / "gold.jsonl")
    assert "--rows documents" in refusal_of("score", gold, path)


def test_a_reviewers_corrections_count(tmp_path):
    nerkit.write([Document(TEXT, ENTITIES)], path := tmp_path / "found.csv", rows="entities")
    rash, pain, part = rows_of(path)
    corrected = [part, pain | {"concepts": "P1", "negated": "TRUE"}, rash | {"concepts": "", "negated": "no"}]
    path.write_text(as_csv([list(rash), *(row.values() for row in corrected)]), newline="")
    assert [entity.meta for entity in nerkit.read(path)[0].entities] == [
        {"concepts": [], "attributes": {"negated": False, "label": "mild"}},
        {"concepts": ["P1"], "attributes": {"negated": True}},
        {},
    ]


OWN = [
    ["post_id", "text", "start", "end", "label", "concept_id", "Negated", "attribute_grade", "drug"],
    ["a", "No rash or itch", 3, 7, "ADR", "007|008", "yes", "", "L"],
    ["b", "All is well here", "", "", "", "", "", "", "Z"],
    ["c", "A bad cough today", 6, 11, "ADR", "", 0, "2", "Z"],
    ["a", "No rash or itch", 11, 15, "ADR", "[]", 1, "", "L"],
]


@pytest.mark.parametrize("name", ["own.csv", "own.xlsx"])
def test_a_users_own_table_is_read_and_trains(tmp_path, name):
    path = write(tmp_path, {name: as_csv(OWN) if name == "own.csv" else rows_as_workbook(OWN)})
    documents = nerkit.read(path)
    assert [(d.id, d.meta["drug"], len(d.entities)) for d in documents] == [
        ("a", "L", 2),
        ("b", "Z", 0),
        ("c", "Z", 1),
    ]
    assert [entity.meta for document in documents for entity in document.entities] == [
        {"concepts": ["007", "008"], "attributes": {"negated": True}},
        {"concepts": [], "attributes": {"negated": True}},
        {"attributes": {"negated": False, "grade": "2"}},
    ]
    metrics = nerkit.train(experiment(str(path), epochs=1), tmp_path / "run", device="cpu")
    assert metrics["data"]["train"]["entities"] == 3


def test_a_column_of_mentions_shows_that_the_rows_are_entities(tmp_path, caplog):
    rows = [["id", "text", "start", "end", "type", "post", "grade"]]
    rows += [
        [1, "rash", 3, 7, "ADR", "No rash or itch", "x"],
        [2, "itch", 11, 15, "ADR", "No rash or itch", "y"],
    ]
    [document] = nerkit.read(write(tmp_path, {"own.csv": as_csv(rows)}))
    assert [entity.text for entity in document.entities] == ["rash", "itch"]
    assert "name the column 'attribute_grade'" in caplog.text


def test_a_bad_row_breaks_its_whole_document(tmp_path):
    path = write(
        tmp_path, {"own.csv": as_csv([*OWN, ["a", "No rash or itch", "x", 2, "ADR", "", "", "", "L"]])}
    )
    with pytest.raises(NerkitError, match=r"line 6: 'x 2' is not a start and an end"):
        nerkit.read(path)
    assert [document.id for document in nerkit.read(path, skip_broken=True)] == ["b", "c"]


def test_a_pipe_has_the_columns_of_its_first_row_and_loses_nothing_later(caplog):
    writer = writer_for(None, "csv", "entities")
    writer.is_awaited = True
    first, late = described("A rash", rash={"concepts": ["C1"]}), described("A rash", rash=RASH)
    writer.write([Document("Fine.", []), first, late], pipe := Pipe())
    rows = list(csv.DictReader(io.StringIO(pipe.getvalue())))
    assert [row["concepts"] for row in rows] == ["C1", "00123"]
    assert json.loads(rows[1]["entity_meta"]) == RASH and "only in entity_meta" in caplog.text


def built(folder, *stages):
    source = {"type": "test_patterns", "patterns": {"ADR": "rash|fever"}}
    nerkit.build({"source": source, "stages": list(stages)}, folder)
    return folder


@pytest.mark.parametrize("workers", [1, 2])
def test_what_a_model_declares_has_a_column_though_nothing_is_found(tmp_path, own_registry, workers):
    @nerkit.Stage.register("declaring")
    class Declaring(nerkit.Stage):
        attribute_names = ("negated",)

        def has_seen(self, entity):
            return False

    model = built(tmp_path / "model", "declaring")
    nerkit.predict(model, ["All is well."], output=tmp_path / "found.csv", workers=workers)
    header = next(csv.reader((tmp_path / "found.csv").read_text("utf-8-sig").splitlines()))
    assert added_columns(header) == ["concepts", "concept_name", "concept_score", "negated"]


def test_every_part_of_a_job_on_ray_has_the_same_columns(tmp_path, done):
    (codes := tmp_path / "codes.json").write_text('{"fever": ["C2"]}')
    model = built(tmp_path / "model", "test_denial", {"type": "test_codes", "table": str(codes)})
    texts = ["All is well."] * 10 + ["No rash."] * 10 + ["A fever."] * 10
    nerkit.write(map(Document, texts), source := tmp_path / "in.jsonl")
    command = ("predict", model, source, "--rows", "entities", "--output")
    output_of(*command, tmp_path / "whole.parquet")
    output_of(*command, tmp_path / "parts.parquet", "--ray", "local")
    parts = [parquet.read_table(path) for path in sorted((tmp_path / "parts.parquet").iterdir())]
    whole = parquet.read_table(tmp_path / "whole.parquet")
    assert len(parts) > 2 and all(part.schema == whole.schema for part in parts)
    assert [row for part in parts for row in part.to_pylist()] == whole.to_pylist()


def test_ids_that_pandas_took_for_numbers_are_no_corrections(tmp_path):
    pd = pytest.importorskip("pandas", reason="needs pandas")
    metas = [{"concepts": [id], "concept_name": "Rash", "concept_score": 0.9} for id in ("10037844", "007")]
    metas.append({"concepts": [], "concept_name": None, "concept_score": None})
    entities = [nerkit.Entity("ADR", [(n, n + 1)], 0.9, meta) for n, meta in enumerate(metas)]
    nerkit.write([nerkit.Document("abc", entities)], tmp_path / "found.csv", rows="entities")
    pd.read_csv(tmp_path / "found.csv").to_csv(tmp_path / "saved.csv", index=False)
    assert [entity.meta for entity in nerkit.read(tmp_path / "saved.csv")[0].entities] == metas


def test_a_word_for_no_concept_is_no_id(tmp_path):
    rows = ["text,start,end,label,cui", "abc,0,1,ADR,CUI-less", "abc,1,2,ADR,-1", "abc,2,3,ADR,250.0"]
    (tmp_path / "gold.csv").write_text("\n".join(rows))
    assert [e.meta["concepts"] for e in nerkit.read(tmp_path / "gold.csv")[0].entities] == [[], [], ["250.0"]]
