"""``train`` and ``sweep``"""

import json
import shutil
import statistics
from pathlib import Path

import pytest

import nerkit
from nerkit.training.sweeps.grid import grid
from tests.cli import output_of, refusal_of, run
from tests.samples import json_lines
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
    assert "parameters" in lines[-4]
    assert "On a GPU in fp32, training takes roughly" in lines[-3]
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
    assert rows[0]["validation"]["f1"] == {
        "mean": statistics.fmean(scores),
        "sd": statistics.stdev(scores),
        "count": 2,
    }
    assert f"{100 * statistics.fmean(scores):.1f} ± " in output_of(*command, "--seed", 2)
    assert [Path(row["runs"][0]).parent.name for row in rows] == ["dropout-0", "dropout-0.5"]

    # The config does not list the second metric, so the finished models are scored with it now.
    [row, _] = json.loads(
        output_of(*command, "--metric", "by_length", "--metric", "by_exact_length", "--json")
    )
    again = nerkit.evaluate(row["runs"][0], split="validation", metrics=["by_exact_length"])
    for metric, name in [("by_length", "1-6"), ("by_exact_length", "1")]:
        assert row["validation"][f"{metric}.{name}.f1"]["mean"] == again[metric][name]["f1"]
    mistyped = run(*command, "--metric", "by_lenght")
    assert mistyped.status == 2 and "nothing for --metric by_lenght" in mistyped.err and "F1" in mistyped.out
    assert all(path.stat().st_mtime_ns == time for path, time in before.items())


def test_a_sweep_cross_validates_on_the_same_folds_and_resumes(config, tiny_corpus, caplog):
    settings = json.loads(Path(config).read_text())
    # Near copies, so that a tiny model finds something in the documents that it has not seen.
    records = [json.loads(line) for line in Path(tiny_corpus).read_text("utf-8").splitlines()]
    copies = [
        {"text": f"{record['text']} {number}", "entities": record["entities"]}
        for record in records
        for number in range(4)
    ]
    Path("notes.jsonl").write_text(json_lines(*copies), "utf-8")
    settings["data"] = {"train": "notes.jsonl", "test": "never read.jsonl"}
    settings["trainer"]["epochs"] = 5
    Path(config).write_text(json.dumps(settings))
    command = "sweep", config, "-o", "model.dropout=0", "-o", "model.dropout=0.1", "--folds", 2, "--seed", 1
    first = run(*command)
    assert first.status == 0 and "2 held-out folds" in first.out and "with the best F1" in first.out
    assert "test data is not read" in caplog.text and "--folds 5" not in caplog.text
    before = {path: path.stat().st_mtime_ns for path in Path("runs").rglob("metrics.json")}
    rows = json.loads(output_of(*command, "--seed", 2, "--json"))
    assert len(before) == 4
    assert all(path.stat().st_mtime_ns == time for path, time in before.items())

    names = [Path(folder).name for folder in rows[0]["runs"]]
    assert names == ["seed-1-fold-0", "seed-1-fold-1", "seed-2-fold-0", "seed-2-fold-1"]
    metrics = [json.loads(Path(folder, "metrics.json").read_text()) for row in rows for folder in row["runs"]]
    held_out = [each["data"]["test"] for each in metrics]
    hashes = [fold["sha256"] for fold in held_out]
    assert hashes == hashes[:2] * 4 and hashes[0] != hashes[1]
    assert held_out[0]["documents"] + held_out[1]["documents"] == 28
    assert rows[0]["test"]["f1"]["mean"] == statistics.fmean(each["test"]["f1"] for each in metrics[:4])
    [tested] = [row["against_best"]["test"] for row in rows if "against_best" in row]
    means = [row["test"]["f1"]["mean"] for row in rows]
    assert 0 < min(means) < max(means)
    assert (tested["over"], tested["count"]) == ("folds", 2)
    assert tested["difference"] == pytest.approx(min(means) - max(means))

    table = output_of(*command, "--seed", 2, "--table", "csv").splitlines()
    assert [line.split(",")[6] for line in table] == ["F1", *(f"{100 * mean:.2f}" for mean in means)]
    again = output_of("evaluate", rows[0]["runs"][0], "--split", "test", "--table", "csv").splitlines()
    assert again[1].split(",")[5] == str(metrics[0]["test"]["gold"])
    assert "seed-2-fold-1" in refusal_of("report", Path(rows[0]["runs"][0]).parent)
    assert Path(output_of("report", rows[0]["runs"][0]).strip()).is_file()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-o", "data.fold=1"], "--folds sets data.fold"),
        (["-o", "data.train=a.jsonl", "-o", "data.train=b.jsonl"], "differ in 'path'"),
        (["-o", 'data.labels=["A"]', "-o", "data.labels=null"], "differ in 'labels'"),
        (["--json", "--table", "csv"], "only one of them"),
    ],
)
def test_cross_validation_refuses_before_it_trains(config, arguments, message):
    assert message in refusal_of("sweep", config, "--folds", 2, *arguments)
    assert not Path("runs").exists()


def test_points_may_differ_in_their_later_sources(config):
    sources = ["a.jsonl", [{"path": "a.jsonl", "weight": 2}, "b.jsonl"], ["a.jsonl"]]
    assert len(grid([config], {}, {"data.train": sources}, folds=2)) == 3


def test_a_sweep_runs_the_named_variants_of_a_config(config):
    Path("both.jsonnet").write_text(
        "local base = import 'mine.json'; function(epochs) { variants: ["
        "base { name: 'plain', trainer+: { epochs: epochs } }, "
        "base { name: '../half data', data+: { train_share: 0.5 } }] }"
    )
    command = "sweep", "both.jsonnet", "--var", "epochs=1", "--json"
    [half] = json.loads(output_of(*command, "--variant", "../half data"))
    assert Path(half["runs"][0]).parents[1] == Path("runs/both_sweep")
    assert json.loads(Path(half["runs"][0], "metrics.json").read_text())["data"]["train"]["documents"] == 4
    assert (
        json.loads(Path(half["runs"][0]).with_name("settings.json").read_text())["variant"] == "../half data"
    )
    plain, again = json.loads(output_of(*command))
    assert (plain["settings"], again) == ({"variant": "plain"}, half)
    checked = json.loads(output_of("validate", *command[1:], "-o", "seed=4"))["variants"]
    assert [(each["name"], each["seed"]) for each in checked] == [("plain", 4), ("../half data", 4)]
    assert "Did you mean 'plain'" in refusal_of(*command, "--variant", "plan")
    assert "nerkit sweep both.jsonnet" in refusal_of("train", "both.jsonnet", "--var", "epochs=1")


@pytest.mark.parametrize("variants", [[], {"a": {}}, [{}], [{"name": "a"}, {"name": "a"}], [7]])
def test_variants_need_names_of_their_own(config, variants):
    Path(config).write_text(json.dumps({"variants": variants}))
    assert "each with a 'name' of its own" in refusal_of("sweep", config)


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
