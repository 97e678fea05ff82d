"""The stages of a training config, and the linker that ``auto`` chooses."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

import nerkit
from nerkit import NerkitError
from tests.attributes import CORPUS, without
from tests.tiny import experiment

IDS = {"rash": "C1", "cough": "C2", "fever": "C3", "nausea": "C4", "joint pain": "C5", "muscle pain": "C6"}
SPANS = without(CORPUS, "negated", "severity")
LINKED = [
    replace(own, entities=[replace(e, meta={"concepts": [IDS[e.text]]}) for e in own.entities])
    for own in SPANS
]
HICCUPS = nerkit.Document("hiccups", [nerkit.Entity("ADR", [(0, 7)])])


@pytest.fixture(autouse=True)
def terminology(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [f"{concept_id},{name}" for name, concept_id in (IDS | {"hiccups": "C7"}).items()]
    Path("concepts.csv").write_text("\n".join(["id,term", *rows]))


def auto(documents, encoder, overrides=None, **variables):
    variables = {"train": documents, "encoder": encoder, "epochs": 1, **variables}
    nerkit.train("auto", "run", variables=variables, overrides=overrides)
    return nerkit.load("run")


def concepts(predictor, document):
    bare = replace(document, entities=[replace(entity, meta={}) for entity in document.entities])
    return [entity.meta["concepts"] for entity in predictor(bare, given_entities=True).entities]


def test_auto_links_if_the_annotations_do(tiny_encoder):
    predictor = auto(LINKED, tiny_encoder, {"stages.0.top": 2})
    assert [(ids[0], len(ids)) for ids in concepts(predictor, LINKED[0])] == [("C2", 2)]
    assert "Stages, in order: link" in Path("run/model/README.md").read_text()


@pytest.mark.parametrize(("documents", "overrides"), [(SPANS, None), (LINKED, {"stages": []})])
def test_auto_adds_no_linker_without_concepts_or_against_the_config(documents, overrides, tiny_encoder):
    assert not auto(documents, tiny_encoder, overrides).stages


def test_a_terminology_needs_no_annotated_concepts_and_a_student_inherits_it(tiny_encoder):
    assert concepts(auto(SPANS, tiny_encoder, terminology="concepts.csv"), HICCUPS) == [["C7"]]
    variables = {
        "teacher": "run",
        "text": [],
        "train": SPANS,
        "encoder": tiny_encoder,
        "layers": 0,
        "epochs": 1,
    }
    nerkit.write([nerkit.Document("more rash")], "text.jsonl")
    nerkit.train("distill", "student", variables=variables | {"text": "text.jsonl"})
    student = nerkit.load("student")
    assert len(student.stages) == 1 and concepts(student, HICCUPS) == [["C7"]]


def with_linker(documents, terminology="concepts.csv"):
    return experiment(documents, epochs=1) | {"stages": [{"type": "link", "terminology": terminology}]}


def test_a_bad_terminology_is_refused_before_the_old_run_is_replaced():
    nerkit.train(with_linker(LINKED), "run")
    metrics = Path("run/metrics.json").read_text()
    Path("list.txt").write_text("rash\ncough\n")
    with pytest.raises(NerkitError, match="has no ids"):
        nerkit.train(with_linker(LINKED, "list.txt"), "run", force=True)
    assert Path("run/metrics.json").read_text() == metrics and "best_epoch" in json.loads(metrics)


def test_a_run_is_not_recovered_with_another_terminology_or_other_concepts():
    nerkit.write(LINKED, "data.jsonl")
    nerkit.train(with_linker("data.jsonl"), "run")
    nerkit.train(with_linker("data.jsonl"), "run", recover=True)
    Path("concepts.csv").write_text("id,term\nC1,rash\n")
    nerkit.write([*SPANS[:1], *LINKED[1:]], "data.jsonl", force=True)
    with pytest.raises(NerkitError, match=r"(?s)the concept data has changed.*concepts\.csv has changed"):
        nerkit.train(with_linker("data.jsonl"), "run", recover=True)


def test_going_on_from_a_model_learns_new_concepts_and_keeps_the_old(tiny_encoder):
    auto(SPANS, tiny_encoder, terminology="concepts.csv")
    Path("run").rename("first")
    renamed = {"rash": "N1", "cough": "N2"}
    documents = [
        replace(
            own,
            entities=[
                replace(e, meta={"concepts": [renamed[e.text]]} if e.text in renamed else {})
                for e in own.entities
            ],
        )
        for own in SPANS
    ]
    predictor = auto(documents, tiny_encoder, {"trainer.start_from": "first"})
    rash = nerkit.Document("rash", [nerkit.Entity("ADR", [(0, 4)])])
    assert (concepts(predictor, rash), concepts(predictor, HICCUPS)) == ([["N1"]], [["C7"]])


def test_auto_adds_no_linker_for_concepts_that_only_validation_will_have(tiny_encoder):
    assert not auto([LINKED[0], *SPANS[1:]], tiny_encoder, validation=LINKED[:2]).stages


def test_a_dry_run_notices_a_missing_terminology():
    with pytest.raises(NerkitError, match="no file or folder 'absent"):
        nerkit.train(with_linker(LINKED, "absent.csv"), "run", dry_run=True)
