import json
import subprocess
import sys

import pytest

from nerkit.data.document import Document
from nerkit.data.readers.opening import read_documents
from nerkit.training import run as training
from tests.cli import output_of, refusal_of
from tests.documents import annotated
from tests.tiny import experiment, write_corpus

DRUG = ("Drug", "aspirin")


@pytest.fixture
def data(tmp_path):
    documents = [annotated(f"took aspirin on day {n}", DRUG, id=f"note-{n}") for n in range(30)]
    documents.append(annotated("took aspirin today", ("Food", "aspirin"), id="odd\x1b[31m"))
    return write_corpus(tmp_path / "data.jsonl", [Document("aspirin"), *documents])


def test_json_is_printed_and_written(data, tmp_path):
    printed = json.loads(output_of("audit", data, "--json", "--output", tmp_path / "found.json"))
    assert printed == json.loads((tmp_path / "found.json").read_text())
    assert printed == [
        {
            "id": "odd\x1b[31m",
            "document": 32,
            "kind": "wrong label",
            "score": pytest.approx(0.868, abs=0.001),
            "text": "aspirin",
            "fragments": [[5, 12]],
            "label": "Food",
            "suggested": "Drug",
            "suggested_text": "aspirin",
            "suggested_fragments": [[5, 12]],
            "reasons": ["“aspirin” is Drug 30 times, and Food once."],
        }
    ]


def test_the_terminal_draws_the_first_findings(data):
    assert output_of("audit", data).splitlines()[:4] == [
        "1. wrong label (0.87) in odd␛[31m, character 5",
        "took aspirin today",
        "     └─────┘ marked Food",
        "     └─────┘ suggested Drug",
    ]
    assert output_of("audit", data, "--top", 0).startswith("Findings: 1 (1 wrong label).")
    assert output_of("audit", data, "--rename", "Food=Drug").startswith("Nothing was found.")


def test_the_data_alone_needs_no_torch(data, tmp_path):
    script = "import sys; sys.modules['torch'] = None; from nerkit.commands.main import main; main()"
    subprocess.run([sys.executable, "-c", script, "audit", data, "--output", f"{tmp_path}/"], check=True)
    assert (tmp_path / "audit.html").is_file()


def test_mistakes(data, tmp_path):
    assert "leave out --config" in refusal_of("audit", data, "--config", "br")
    assert "must end in .html" in refusal_of("audit", data, "--output", data)
    precious = tmp_path / "tasks.json"
    precious.write_text('[{"text": "a"}]')
    assert "already exists" in refusal_of("audit", data, "--output", precious)
    assert "no entities" in refusal_of("audit", write_corpus(tmp_path / "raw.jsonl", [Document("a")]))
    folds = ("audit", data, "-s", tmp_path / "runs", "--folds")
    assert "at least 40 different documents" in refusal_of(*folds, 40)
    assert "Leave out --var train" in refusal_of(*folds, 2, "--var", "train=other")
    assert "Use --label" in refusal_of(*folds, 2, "-o", 'data.labels=["Drug"]')
    assert not (tmp_path / "runs").exists()


def test_folds_add_evidence_and_go_on_where_they_stopped(data, tmp_path, monkeypatch):
    config = experiment("unused", decoder={"type": "tagger"}, epochs=12, batch_pieces=24)
    config["data"]["validation"] = None
    (tmp_path / "tiny.json").write_text(json.dumps(config))
    runs = tmp_path / "runs"
    command = ("audit", data, "--json", "--config", tmp_path / "tiny.json", "-s", runs, "--device", "cpu")
    finish = training.finish

    def fail_in_the_second(place, *arguments):
        if place.path.name == "fold-1":
            raise RuntimeError("killed")
        finish(place, *arguments)

    with monkeypatch.context() as patch, pytest.raises(RuntimeError, match="killed"):
        patch.setattr(training, "finish", fail_in_the_second)
        output_of(*command, "--folds", 2)
    first_finished = (runs / "fold-0/metrics.json").stat().st_mtime_ns
    first, *_ = json.loads(output_of(*command, "--folds", 2))
    assert (runs / "fold-0/metrics.json").stat().st_mtime_ns == first_finished
    assert (first["document"], first["kind"], first["suggested"]) == (32, "wrong label", "Drug")
    assert first["score"] > 0.9 and "did not see" in first["reasons"][1]
    tested = [
        one.id for path in runs.glob("*/predictions/test.gold.jsonl") for one in read_documents(str(path))
    ]
    assert len(tested) == len(set(tested)) == 31
    assert "another number of folds" in refusal_of(*command, "--folds", 3)
    assert "other data" in refusal_of(*command, "--folds", 2, "--rename", "Food=Drug")


def test_the_default_config_is_auto(data, tmp_path, tiny_encoder, monkeypatch):
    monkeypatch.chdir(tmp_path)
    variables = ("--var", f"encoder={tiny_encoder}", "--var", "epochs=1")
    findings = json.loads(output_of("audit", data, "--json", "--folds", 2, *variables, "--device", "cpu"))
    assert 32 in [finding["document"] for finding in findings]
    assert (tmp_path / "runs/auto_audit/fold-1/predictions/test.candidates.jsonl").is_file()
