"""``train`` and ``sweep``"""

import json
import shutil
import statistics
from pathlib import Path

import pytest

from tests.cli import output_of, refusal_of, run
from tests.tiny import experiment


@pytest.fixture
def config(tiny_corpus, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.json").write_text(json.dumps(experiment(tiny_corpus, decoder="br", batch_pieces=8)))
    return "mine.json"


def test_the_default_folder_is_named_after_the_config(config):
    assert "Scores on validation" in output_of("train", config)
    assert Path("runs/mine/model/nerkit.json").is_file()


def test_a_dry_run_prints_the_sizes_and_writes_nothing(config):
    lines = output_of("train", config, "--dry-run").splitlines()
    assert lines[1].split() == ["train", "7", "7", "14", "64.3%"]
    assert "5 discontinuous" in lines[3]
    assert "parameters" in lines[-1]
    assert not Path("runs").exists()


def test_all_mistakes_come_at_once_before_any_download():
    message = refusal_of(
        "train", "br_genia", "-o", "model.dropuot=0.2", "-o", "model.decoder.detector.proposer=mine"
    )
    assert "model.dropuot" in message
    assert "Did you mean 'dropout'" in message
    assert "--include-package" in message
    assert "series" in message


def test_a_sweep_averages_over_seeds_and_resumes(config):
    command = (
        "sweep",
        config,
        "-o",
        "model.dropout=0",
        "-o",
        "model.dropout=0.5",
        "-o",
        "trainer.epochs=1",
        "--seed",
        1,
    )
    output_of(*command)
    before = {path: path.stat().st_mtime_ns for path in Path("runs").rglob("metrics.json")}
    rows = json.loads(output_of(*command, "--seed", 2, "--json"))
    assert len(before) == 2
    assert all(path.stat().st_mtime_ns == time for path, time in before.items())
    assert [row["settings"] for row in rows] == [{"model.dropout": 0}, {"model.dropout": 0.5}]
    scores = [
        json.loads(Path(run, "metrics.json").read_text())["validation"]["f1"] for run in rows[0]["runs"]
    ]
    assert rows[0]["validation"]["f1"] == {"mean": statistics.fmean(scores), "sd": statistics.stdev(scores)}
    assert f"{100 * statistics.fmean(scores):.1f} ± " in output_of(*command, "--seed", 2)


def test_a_sweep_checks_every_point_first_and_outlives_a_failed_run(config):
    assert "dropout" in refusal_of("sweep", config, "-o", "model.dropout=0", "-o", "model.dropout=7")
    assert not Path("runs").exists()
    result = run(
        "sweep", config, "-o", "trainer.optimizer.lr=1e30", "-o", "trainer.optimizer.lr=0.01", "--json"
    )
    assert (result.status, [len(row["runs"]) for row in json.loads(result.out)]) == (2, [0, 1])
    assert "1 of the runs failed" in result.err


def test_the_log_starts_at_the_start_and_held_out_data_is_found_from_elsewhere(
    config, tiny_corpus, monkeypatch
):
    shutil.copy(tiny_corpus, "notes.jsonl")
    output_of("train", config, "-o", "data.train=notes.jsonl", "-o", "data.validation=null")
    monkeypatch.chdir("runs")
    assert "holding out 1 of 7" in Path("mine/log").read_text()
    again = json.loads(output_of("evaluate", "mine", "--split", "validation", "--json"))
    assert again["gold"] == json.loads(Path("mine/metrics.json").read_text())["validation"]["gold"]
