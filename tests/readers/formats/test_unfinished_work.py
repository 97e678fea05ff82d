"""What was skipped, rejected, left as a draft or never looked at does not pass for annotation."""

import pytest

from nerkit import Coverage, Entity
from nerkit.data import DataError
from nerkit.data.readers.opening import Reading
from tests.readers.formats.test_argilla import DRUG, flattened, nested, token_classification
from tests.readers.formats.test_knowtator import annotations
from tests.readers.formats.test_label_studio import region
from tests.samples import BOTH, FIRST, found, json_lines, knowtator1_mention, read, webanno_sentence, write

RASH = region(2, 6, "rash", labels=["X"])
SPAN = {"start": 2, "end": 6, "label": "X"}


@pytest.fixture
def saved(tmp_path):
    return lambda *records: write(tmp_path, {"a.jsonl": json_lines(*records)})


@pytest.mark.parametrize(
    "record",
    [
        {"data": {"text": "a rash"}, "completions": [{"result": [], "skipped": True}]},
        {"data": {"text": "a rash"}, "annotations": [{"result": [RASH], "last_action": "rejected"}]},
        {"data": {"text": "a rash"}, "annotations": [{"result": [RASH], "reviews": [{"accepted": False}]}]},
        {"data": {"text": "a rash"}, "annotations": [], "drafts": [{"result": [RASH]}]},
        {"text": "a rash", "annotation_id": None, "annotator": "", "lead_time": None},
        {"text": "a rash", "_task_hash": 1, "_view_id": "choice", "answer": "accept"},
        {"text": "a rash", "spans": [SPAN | {"answer": "ignore"}], "answer": "accept"},
        nested(DRUG) | {"status": "pending"},
        token_classification(DRUG, "Edited"),
    ],
)
def test_it_is_unannotated(saved, record):
    assert [document.entities for document in read(saved(record))[0]] == [None]


def test_label_studio_reads_the_latest_annotation_that_stands(saved):
    reviews = [{"accepted": True, "created_at": "2024-05"}, {"accepted": False, "created_at": "2024-04"}]
    made = [
        {"result": [RASH], "created_at": "2024-02", "reviews": reviews},
        {"result": [], "created_at": "2024-01"},
        {"result": [], "created_at": "2024-03", "skipped": True},
    ]
    assert found(read(saved({"data": {"text": "a rash"}, "annotations": made}))[0]) == [("X", "rash")]


def test_argilla_reads_pending_records_on_request(saved):
    documents, _ = read(saved(nested(DRUG) | {"status": "pending"}), unfinished=True)
    assert found(documents) == [("Drug", "aspirin")]


def test_argilla_asks_where_the_spans_fit_another_field(saved):
    with pytest.raises(DataError, match="--option field=post"):
        read(saved(nested(DRUG, fields={"text": "An unrelated heading", "post": FIRST})))


@pytest.mark.parametrize(
    ("view", "known"), [("ner", Coverage(None, [], [Entity("X", [(2, 6)])])), ("ner_manual", None)]
)
def test_a_yes_to_one_span_says_nothing_of_the_rest(saved, view, known):
    (document,), _ = read(
        saved({"text": "a rash, an itch", "spans": [SPAN], "_view_id": view, "answer": "accept"})
    )
    assert (found([document]), document.annotated_only) == ([("X", "rash")], known)


@pytest.mark.parametrize(
    "task",
    [{"spans": [SPAN], "answer": "reject"}, {"spans": [SPAN | {"answer": "reject"}], "answer": "accept"}],
)
def test_a_no_to_one_span_rejects_only_that_entity(saved, task):
    (document,), _ = read(saved({"text": "a rash, an itch", "_view_id": "ner", **task}))
    assert (document.entities, document.rejected) == ([], [Entity("X", [(2, 6)])])
    assert document.has_only_verdicts


@pytest.mark.parametrize(
    "record", [{"text": FIRST, "spans": [SPAN], "answer": "ignore"}, flattened(DRUG, "discarded")]
)
def test_a_text_that_was_set_aside_is_still_tagged(saved, record):
    assert [(d.text, d.entities) for d in Reading(purpose="tagging").read(saved(record))] == [(FIRST, None)]


def test_spacys_unknown_tokens_and_wrong_spans(tmp_path):
    spacy = pytest.importorskip("spacy", reason="needs the spacy extra")
    doc = spacy.blank("en")("Ida saw Lund and Oslo")
    doc.set_ents([doc.char_span(0, 3, "PER")], missing=[doc[2:3]])
    doc.spans["incorrect_spans"] = [doc.char_span(4, 7, "PER")]
    (document,), _ = read(write(tmp_path, {"a.spacy": spacy.tokens.DocBin(docs=[doc]).to_bytes()}))
    assert (found([document]), document.annotated_only.stretches) == ([("PER", "Ida")], ((0, 7), (13, 21)))


def test_columns_whose_tags_are_withheld(tmp_path):
    documents, _ = read(write(tmp_path, {"a.conll": "Ida _ _ _\nleft _ _ _\n"}))
    assert [(document.text, document.entities) for document in documents] == [("Ida left", None)]


def test_a_tag_on_a_contraction_is_kept(tmp_path):
    rows = [
        ("1-2", "Idas", "_", "B-PER"),
        ("1", "Ida", "PROPN", "O"),
        ("2", "s", "PART", "O"),
        ("3", "hat", "NOUN", "O"),
    ]
    lines = [f"{id}\t{word}\t_\t{pos}\t_\t_\t_\t_\t_\tNE={tag}\n" for id, word, pos, tag in rows]
    (document,), _ = read(write(tmp_path, {"a.conllu": "".join(lines)}))
    assert (document.text, found([document])) == ("Idas hat", [("PER", "Idas")])


def test_poor_predictions_beside_gold_are_not_merged_into_it(tmp_path):
    with pytest.raises(DataError, match="--option side=gold"):
        read(write(tmp_path, {"a.conll": "Ida B-PER O\nleft O B-PER\nit O O\n"}))


def test_webannos_initial_state_and_a_file_that_is_cut_short(tmp_path):
    content = (
        f"#FORMAT=WebAnno TSV 3.3\n#T_SP=webanno.custom.A|value\n\n\n{webanno_sentence('a rash', 0, '_ _')}"
    )
    assert read(write(tmp_path, {"INITIAL_CAS.tsv": content}))[0][0].entities is None
    assert read(write(tmp_path, {"ida.tsv": content}))[0][0].entities == []
    with pytest.raises(DataError, match="cut short"):
        read(write(tmp_path, {"ida.tsv": content[: content.index("1-2\t")]}))


def test_two_annotators_of_one_knowtator_text_are_not_merged(tmp_path):
    both = [knowtator1_mention(label, "aspirin", (9, 16), annotator=who) for label, who in ("Aa", "Bb")]
    path = write(tmp_path, {"a.xml": annotations(*both), "a.txt": BOTH})
    with pytest.raises(DataError, match="--option annotator=a or --option annotator=b"):
        read(path)
    assert found(read(path, annotator="b")[0]) == [("B", "aspirin")]
