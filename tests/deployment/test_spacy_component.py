import importlib.util
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import nerkit
from nerkit import Document, Entity
from tests.documents import DENIED_NAUSEA, annotated

TEXT = "Severe joint and muscle pain from antiTNF"
DOCUMENT = annotated(
    TEXT,
    ("ADR", "joint", "pain", 0.75),
    ("ADR", "joint and muscle pain", 0.5),
    ("ADR", "muscle pain", 0.875),
    ("Drug", "TNF", 0.625),
)


@pytest.fixture
def spacy():
    return pytest.importorskip("spacy", reason="needs the spacy extra")


@pytest.fixture
def nlp(spacy, monkeypatch):
    class Known:
        def pipe(self, texts):
            return (DOCUMENT if text == TEXT else Document(text, []) for text in texts)

    monkeypatch.setattr(nerkit, "load", lambda *_, **__: Known(), raising=False)
    pipeline = spacy.blank("en")
    pipeline.add_pipe("nerkit", config={"model": "unused"})
    return pipeline


def described(doc, key="sc"):
    return [(span._.nerkit, span._.nerkit.score, span._.nerkit.text) for span in doc.spans[key]]


def test_spans_keep_their_fragments_even_when_they_share_bounds(nlp):
    doc = nlp(TEXT)
    assert described(doc) == [(entity, entity.score, entity.text) for entity in DOCUMENT.entities]
    whole = doc.spans["sc"][0]
    assert (whole.text, whole.label_) == (doc.spans["sc"][1].text, "ADR")
    assert [span.text for span in doc.spans["sc_fragments"] if span.id == whole.id] == ["joint", "pain"]
    assert doc.spans["sc"].attrs["scores"] == [0.75, 0.5, 0.875, 0.625]
    assert doc[:2]._.nerkit is None


def test_an_entity_inside_a_token_widens_its_span_and_keeps_its_offsets(nlp):
    doc = nlp(TEXT)
    span = doc.spans["sc"][-1]
    assert (span.text, span._.nerkit.text) == ("antiTNF", "TNF")


def test_documents_survive_saving(spacy, nlp):
    docs = list(nlp.pipe([TEXT, "", "nothing here", TEXT], batch_size=3))
    stored = spacy.tokens.DocBin(docs=docs).to_bytes()
    restored = spacy.tokens.DocBin().from_bytes(stored).get_docs(spacy.blank("en").vocab)
    assert [len(doc.spans["sc"]) for doc in docs] == [4, 0, 0, 4]
    assert list(map(described, restored)) == list(map(described, docs))
    assert described(spacy.tokens.Doc(spacy.blank("en").vocab).from_bytes(docs[0].to_bytes())) == described(
        docs[0]
    )


def test_a_saved_pipeline_finds_what_the_predictor_finds(spacy, tiny_run, tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("nerkit", config={"model": str(tiny_run), "spans_key": "found", "threshold": 0.01})
    nlp.to_disk(tmp_path / "pipeline")
    expected = nerkit.load(tiny_run, threshold=0.01)(TEXT).entities
    doc = spacy.load(tmp_path / "pipeline")(TEXT)
    assert expected and [span._.nerkit for span in doc.spans["found"]] == expected


PROCESSES = """
import multiprocessing, sys

def found(docs):
    return [[span._.nerkit for span in doc.spans["sc"]] for doc in docs]

if __name__ == "__main__":
    import spacy, torch

    torch.set_num_threads(2)
    texts = ["Severe joint and muscle pain. " * 20, "", "No rash.", "Severe joint and muscle pain"]
    for model in sys.argv[1:]:
        nlp = spacy.blank("en")
        nlp.add_pipe("nerkit", config={"model": model, "threshold": 0.02})
        # This starts torch's threads, which a fork leaves behind.
        expected = found(nlp.pipe(texts, batch_size=2))
        assert expected[0]
        # A spawn is slow to start, so only the model that cannot be pickled gets one.
        for method in ["fork", "spawn"] if model == sys.argv[-1] else ["fork"]:
            multiprocessing.set_start_method(method, force=True)
            assert found(nlp.pipe(texts, n_process=2, batch_size=2)) == expected
            print(method)
    assert torch.get_num_threads() == 2
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_several_processes_find_the_same_with_a_model_and_with_an_export(spacy, tmp_path):
    (script := tmp_path / "several.py").write_text(PROCESSES)
    if not importlib.util.find_spec("onnxruntime"):
        pytest.skip("needs the onnx extra")
    stored = Path(__file__).parents[1] / "stored"
    command = [sys.executable, script, stored / "v1/run/model", stored / "v1-models/export"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, start_new_session=True) as process:
        try:
            assert process.communicate(timeout=300)[0].split() == ["fork", "fork", "spawn"]
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            raise
    assert process.returncode == 0


def test_a_span_has_its_concept_and_attributes(nlp):
    entities = [Entity("ADR", [(3, 9)], 0.5, DENIED_NAUSEA), Entity("ADR", [(13, 18)], 0.5)]
    nlp.get_pipe("nerkit")._loaded.pipe = lambda texts: (Document(text, entities) for text in texts)
    doc = nlp("No nausea or aches")
    stored = type(doc)(nlp.vocab).from_bytes(doc.to_bytes())
    nausea, aches = stored.spans["sc"]
    assert (nausea.kb_id_, aches.kb_id_, aches._.nerkit_concepts) == ("C1", "", None)
    assert {key: nausea._.get(f"nerkit_{key}") for key in DENIED_NAUSEA} == DENIED_NAUSEA
    assert doc[:1]._.nerkit_attributes is None
