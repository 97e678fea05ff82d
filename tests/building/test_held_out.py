"""Scores and fits use only documents that the models were not trained on."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import nerkit
from tests.cli import output_of, refusal_of
from tests.documents import annotated
from tests.tiny import AWKWARD, experiment, write_corpus

UNSEEN = [replace(document, text=f"{document.text} today") for document in AWKWARD]


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """Two runs with the same validation data. The training file holds one of its documents too."""
    folder = tmp_path_factory.mktemp("held_out")
    config = experiment(write_corpus(folder / "dev.jsonl", UNSEEN), decoder="br", batch_pieces=64)
    config["data"]["train"] = write_corpus(folder / "train.jsonl", AWKWARD * 30 + UNSEEN[:1])
    nerkit.train(config, folder / "one", device="cpu")
    return folder / "one", shutil.copytree(folder / "one", folder / "two")


@pytest.fixture
def terms(tmp_path):
    (tmp_path / "terms.csv").write_text("term,label\naspirin,Drug\ntoday,Time\n")
    output_of("terms", tmp_path / "terms.csv", "--output", tmp_path / "terms")
    return tmp_path / "terms"


def test_an_ensemble_is_fitted_to_the_validation_data_that_the_runs_share(runs, tmp_path):
    report = json.loads(output_of("ensemble", *runs, "--output", tmp_path / "both", "--json"))
    assert report["validation"]["gold"] == sum(len(document.entities) for document in UNSEEN)


def test_each_members_own_score_is_beside_the_ensembles(runs, terms, tmp_path):
    data = write_corpus(tmp_path / "dev.jsonl", UNSEEN)
    command = ("ensemble", runs[0], terms, "--validation", data, "--output")
    report = json.loads(output_of(*command, tmp_path / "both", "--json"))
    printed = output_of(*command, tmp_path / "again")
    for model, own in zip((runs[0], terms), report["member_validation"], strict=True):
        alone = nerkit.evaluate(nerkit.load(model, device="cpu"), data)
        assert own["f1"] == alone["f1"] > 0
        (line,) = (line for line in printed.splitlines() if line.startswith(f"For {model}"))
        assert line.endswith(f"F1 {100 * alone['f1']:.1f}.")
    assert report["validation"]["f1"] == nerkit.evaluate(nerkit.load(tmp_path / "both"), data)["f1"]
    # The data has no Time, so all of the list's count as wrong.
    assert f"The ensemble is worse than {runs[0]}" in printed


def test_a_label_that_the_validation_data_lacks_does_not_sway_the_fit(runs, terms, tmp_path):
    (tmp_path / "drugs.csv").write_text("term,label\naspirin,Drug\n")
    output_of("terms", tmp_path / "drugs.csv", "--output", tmp_path / "drugs")
    data = write_corpus(tmp_path / "dev.jsonl", UNSEEN)
    calibrations = []
    for listed in (terms, tmp_path / "drugs"):
        output = tmp_path / f"with_{listed.name}"
        output_of("ensemble", runs[0], listed, "--validation", data, "--output", output)
        calibrations.append(json.loads((output / "nerkit.json").read_text())["calibration"])
    assert calibrations[0] == calibrations[1]


def test_documents_that_a_member_was_trained_on_are_left_out(runs, terms, tmp_path, caplog):
    seen = [replace(document, text=f"{document.text}\r\n") for document in AWKWARD[:3]]
    data = write_corpus(tmp_path / "dev.jsonl", seen + UNSEEN[3:])
    arguments = ("--validation", data, "--output", tmp_path / "both", "--json")
    report = json.loads(output_of("ensemble", terms, runs[0], *arguments))
    assert "was trained on 3 of 7 validation documents" in caplog.text
    assert report["validation"]["gold"] == sum(len(document.entities) for document in UNSEEN[3:])


def test_a_members_training_data_is_refused_even_when_its_file_has_moved(runs, terms, tmp_path):
    run = shutil.copytree(runs[0], tmp_path / "run")
    config = json.loads((run / "config.json").read_text())
    data = config["data"]["train"]
    command = ("ensemble", run, terms, "--output", tmp_path / "both", "--validation")
    assert "was trained on 7 of 7" in refusal_of(*command, write_corpus(tmp_path / "seen.jsonl"))
    config["data"]["train"] = str(tmp_path / "gone.jsonl")
    (run / "config.json").write_text(json.dumps(config))
    assert "was trained on" in refusal_of(*command, data)
    assert not (tmp_path / "both").exists()


def test_a_held_out_split_is_not_drawn_again_from_changed_data(tmp_path):
    documents = [annotated(f"rash number {number}", ("ADR", "rash")) for number in range(60)]
    config = experiment(write_corpus(tmp_path / "all.jsonl", documents[:30]), decoder="tagger", epochs=1)
    data = Path(config["data"].pop("validation"))
    trained = nerkit.train(config, tmp_path / "run", device="cpu")["validation"]
    write_corpus(data, documents)
    scored = json.loads(output_of("evaluate", tmp_path / "run", "--split", "validation", "--json"))
    assert scored["gold"] == trained["gold"] == 3
