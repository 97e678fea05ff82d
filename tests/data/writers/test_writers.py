import csv
import json
import tempfile
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nerkit import Document, Entity, NerkitError
from nerkit.data import DataError, Mention, Place, from_tokens
from nerkit.data.entity_meta import attributes_of
from nerkit.data.records import to_record
from nerkit.data.writers.opening import write_documents
from tests.documents import DENIED_NAUSEA, annotated, described, entity_lists
from tests.samples import found, read

quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)
PAIN = annotated("joint and muscle pain", ("ADR", "joint", "pain"), ("ADR", "muscle pain", 0.5), id="p")


def round_trip(documents, format, **options):
    with tempfile.TemporaryDirectory() as folder:
        write_documents(documents, Path(folder, "out"), format, **options)
        return read(Path(folder, "out"), format)[0]


@st.composite
def raw_documents(draw, continuous=False):
    text = draw(st.text('ab é😷\n\r\t\u2028\ufeff\xa0"\\.#', min_size=2, max_size=24))
    entities = [
        entity
        for entity in draw(entity_lists(len(text)))
        if all(text[start:end] == text[start:end].strip() for start, end in entity.fragments)
        if not (continuous and entity.discontinuous)
    ]
    return Document(text, entities if draw(st.integers(0, 5)) else None, id="a")


@st.composite
def token_documents(draw, most_sentences, continuous):
    word = st.sampled_from(["a", "Zoë", "#", "#flu", "O", "B-A", "1", "\xa0", '"', "😷", "word"])
    sentences = draw(st.lists(st.lists(word, min_size=1, max_size=6), min_size=1, max_size=most_sentences))
    mentions, before = [], 0
    for words in sentences:
        for entity in draw(entity_lists(len(words))):
            fragments = [(before + start, before + end) for start, end in entity.fragments]
            mentions.append(Mention(entity.label, fragments[:1] if continuous else fragments, Place("")))
        before += len(words)
    return from_tokens(
        sentences, mentions, pos=["NN"] * before if continuous and draw(st.booleans()) else None
    )


@quick
@given(raw_documents())
@pytest.mark.parametrize("format", ["jsonl", "brat", "label_studio"])
def test_write_then_read_is_the_identity_in_characters(format, document):
    assert round_trip([document], format) == [document]


@quick
@given(st.lists(token_documents(3, continuous=True), min_size=1, max_size=3))
def test_write_then_read_is_the_identity_for_conll(documents):
    documents = [replace(d, pos=documents[0].pos and ["NN"] * len(d.tokens)) for d in documents]
    assert round_trip(documents, "conll") == documents


@quick
@given(st.lists(token_documents(1, continuous=False), max_size=3))
def test_write_then_read_is_the_identity_for_w2ner(documents):
    assert round_trip(documents, "w2ner") == documents


@quick
@given(raw_documents())
def test_raw_text_keeps_every_entity_when_it_becomes_tokens(document):
    def squeezed(documents):
        return sorted((label, "".join(text.split())) for label, text in found(documents))

    assert squeezed(round_trip([document], "w2ner")) == squeezed([document])


def test_jsonl_keeps_everything():
    entity = Entity("X", ((0, 1),), 0.25, {"concepts": ["C1"]})
    document = Document("a \ud83d", [entity], "id", [(0, 1), (2, 3)], [(0, 3)], ["A", "B"], {"k": [1]})
    assert list(map(to_record, round_trip([document], "jsonl"))) == [to_record(document)]


def test_brat_splits_at_a_line_break_and_keeps_attributes(tmp_path):
    meta = {"attributes": {"Negated": True, "Grade": "2"}, "concepts": ["MESH:D1"], "notes": ["see above"]}
    write_documents([Document("chest\npain", [Entity("ADR", ((0, 10),), meta=meta)], "a")], tmp_path, "brat")
    assert (tmp_path / "a.ann").read_text().startswith("T1\tADR 0 5;6 10\tchest pain\n")
    assert read(tmp_path)[0][0].entities[0].meta == meta


def test_an_id_is_never_a_path_outside_the_folder_and_none_is_lost(tmp_path, caplog):
    odd = [
        "../up",
        str(tmp_path / "abs"),
        "..\\up",
        ".hidden",
        "",
        "same",
        "same",
        "same.txt/x",
        "NUL",
        "é" * 400,
    ]
    ids = [*odd, "a\0b", "README", "ward/1", "x/" * 3000, None]
    documents = [annotated(f"rash {number}", ("X", "rash"), id=id) for number, id in enumerate(ids)]
    write_documents(documents, tmp_path / "deep/out", "brat")
    assert all(path.is_relative_to(tmp_path / "deep/out") for path in tmp_path.rglob("*") if path.is_file())
    back = read(tmp_path / "deep/out")[0]
    assert sorted(document.text for document in back) == sorted(document.text for document in documents)
    assert "ward/1" in [document.id for document in back] and "renamed" in caplog.text


def test_a_format_that_cannot_hold_an_entity_refuses_and_keeps_the_old_file(tmp_path, caplog):
    (tmp_path / "out").write_text("old")
    with pytest.raises(DataError, match=r"cannot hold 2 of the entities \(2 discontinuous\).*--drop"):
        write_documents([PAIN, PAIN], tmp_path / "out", "conll", force=True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
    assert found(round_trip([PAIN], "conll", drop=True)) == [("ADR", "muscle pain")]
    assert "1 discontinuous" in caplog.text


def test_brat_refuses_a_label_with_a_space_and_a_folder_in_use(tmp_path):
    with pytest.raises(DataError, match="white space in the label"):
        write_documents([annotated("rash", ("side effect", "rash"))], tmp_path / "out", "brat")
    (tmp_path / "mine.txt").touch()
    with pytest.raises(NerkitError, match="already exists"):
        write_documents([PAIN], tmp_path, "brat")
    assert [path.name for path in tmp_path.iterdir()] == ["mine.txt"]


def test_conll_cuts_tokens_and_joins_sentences_to_fit_entities(caplog):
    document = annotated("Took anti-TNFalpha. It hurt. Then fine.", ("P", "TNF"), ("X", "hurt. Then"))
    (back,) = round_trip([document], "conll")
    assert back.text == "Took anti - TNF alpha .\nIt hurt . Then fine ."
    assert found([back]) == [("P", "TNF"), ("X", "hurt . Then")]
    assert "tokens cut" in caplog.text and "sentences joined" in caplog.text


@pytest.mark.parametrize("format", ["conll", "csv", "jsonl"])
def test_control_characters_never_reach_a_terminal(capsys, monkeypatch, format):
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    write_documents([annotated("a\x1b[2J", ("X", "a\x1b[2J"))], None, format)
    shown = capsys.readouterr().out
    assert "2J" in shown and "\x1b" not in shown


def test_label_studio_gets_predictions_with_scores():
    (back,) = round_trip([PAIN], "label_studio")
    assert [(e, e.score) for e in back.entities] == [(e, e.score) for e in PAIN.entities]


def test_csv_has_a_row_for_each_entity_and_no_formula(tmp_path):
    risky = [annotated(text, (text, text), id=text) for text in ("=1+1", "+1", "-1", "@A1", " =1", "\t=1")]
    write_documents([PAIN, *risky], tmp_path / "out.csv", rows="entities")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as handle:
        header, first, second, *others = csv.reader(handle)
    assert header[:7] == ["document", "label", "text", "start", "end", "fragments", "score"]
    assert (first[:7], second[6]) == (["p", "ADR", "joint pain", "0", "21", "0 5;17 21", ""], "0.5")
    assert [row[:3] for row in others] == [[f"'{document.text}"] * 3 for document in risky]


@pytest.mark.parametrize("format", ["brat", "conll", "csv"])
def test_half_a_character_is_a_clear_error_outside_json(tmp_path, format):
    with pytest.raises(DataError, match="half of a character"):
        write_documents([annotated("\ud83d", ("X", "\ud83d"))], tmp_path / "out", format)


def test_brat_has_only_a_linkers_answer_and_the_flags_that_are_true(tmp_path):
    gold = {"concepts": ["MESH:D1", "MESH:D2"]}
    document = described("nausea rash itch", nausea=DENIED_NAUSEA, rash=gold, itch={"concepts": []})
    write_documents([replace(document, id="a")], tmp_path, "brat")
    assert [line for line in (tmp_path / "a.ann").read_text().splitlines() if line[0] != "T"] == [
        "A1\tnegated T1",
        "A2\tgrade T1 mild",
        "N1\tReference T1 concept:C1\tNausea",
        "N2\tReference T2 MESH:D1\tMESH:D1",
        "N3\tReference T2 MESH:D2\tMESH:D2",
        "N4\tReference T3 concept:NIL\tno concept",
    ]
    answer = {"concepts": ["C1"], "concept_name": "Nausea", "attributes": {"negated": True, "grade": "mild"}}
    assert [entity.meta for entity in read(tmp_path)[0][0].entities] == [answer, gold, {"concepts": []}]


def test_label_studio_declares_attributes_and_reads_them_back(tmp_path):
    entities = [
        Entity("ADR", [(0, 5), (16, 20)], meta=DENIED_NAUSEA),
        Entity("ADR", [(9, 20)], meta=DENIED_NAUSEA),
    ]
    write_documents([Document("joint or muscle pain", entities)], tmp_path / "next.json", "label_studio")
    config = ElementTree.parse(tmp_path / "next.config.xml")
    declared = {tag.get("name"): [choice.get("value") for choice in tag] for tag in config.iter("Choices")}
    assert declared == {"grade": ["mild"], "historical": ["no", "yes"], "negated": ["no", "yes"]}
    [task] = json.loads((tmp_path / "next.json").read_text())
    task["annotations"] = task.pop("predictions")
    (tmp_path / "done.json").write_text(json.dumps([task]))
    [done] = read(tmp_path / "done.json")[0]
    assert done.entities == entities
    assert list(map(attributes_of, done.entities)) == [DENIED_NAUSEA["attributes"]] * 2
