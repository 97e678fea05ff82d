"""``nerkit train distill``"""

import json
from pathlib import Path

import pytest

import nerkit
from nerkit.annotation.teaching import Teachers
from tests.cli import output_of
from tests.deployment.test_export import needs_onnx
from tests.samples import found
from tests.tiny import AWKWARD, write_corpus


@needs_onnx
@pytest.mark.parametrize("layers", [0, 1])
def test_a_student_learns_a_forests_answers_from_text_alone(tiny_run, tiny_encoder, tmp_path, layers):
    texts = [document.text for document in AWKWARD]
    # The copies differ in their spaces, so that those which are held out take no others with them.
    copies = [nerkit.Document(text + " " * spaces) for spaces in range(30) for text in texts]
    variables = {
        "teacher": str(tiny_run),
        "text": str(write_corpus(tmp_path / "texts.jsonl", copies)),
        "encoder": tiny_encoder,
        "layers": layers,
        "epochs": 6,
    }
    nerkit.train("distill", tmp_path / "run", variables=variables, overrides={"trainer.batch_pieces": 64})
    output_of("export", tmp_path / "run", tmp_path / "student", "--standalone")
    by_teacher = list(nerkit.load(tiny_run).pipe(texts))
    by_student = list(nerkit.load(tmp_path / "student").pipe(texts))
    assert nerkit.score(by_teacher, by_student)["f1"] > 0.9, (found(by_teacher), found(by_student))
    assert any(entity.discontinuous for document in by_student for entity in document.entities)


@needs_onnx
def test_an_export_teaches_a_student_that_is_on_a_gpu(tmp_path):
    export = str(Path(__file__).parents[1] / "stored" / "v1-models" / "export")
    on_cpu = Teachers(tmp_path / "cpu", "cpu")(export, AWKWARD)
    assert Teachers(tmp_path / "cuda", "cuda")(export, AWKWARD) == on_cpu
    assert any(document.entities for document in on_cpu)


def test_gold_comes_before_any_number_of_texts():
    variables = ["teacher=t", 'text=["a", "b"]', "train=gold", "text_format=lines"]
    config = json.loads(output_of("validate", "distill", "--json", *(f"--var={own}" for own in variables)))
    sources = [(source["path"], source["teacher"]) for source in config["data"]["train"]]
    assert sources == [("gold", None), ("a", "t"), ("b", "t")]
