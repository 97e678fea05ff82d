"""``predict --ray``. One test starts Ray; the others call the workers in this process."""

import csv
import datetime
import gzip
import importlib.util
import json
import subprocess
import sys

import pytest

from tests.cli import output_of, refusal_of, run
from tests.jobs import LINES, entities

if not importlib.util.find_spec("ray"):
    pytest.skip("needs the ray extra", allow_module_level=True)

import pyarrow as pa
from pyarrow import parquet

from nerkit.data.writers.tables.columns import InputColumns
from nerkit.deployment.cluster.worker import Task, Worker
from nerkit.prediction.jobs.job import Job

# Kills the first worker that reaches document 13, with its part half written, and notes what Ray listens on.
PLUGIN = """
import os, pathlib, psutil
from nerkit.prediction import groups
from nerkit.deployment.cluster import shards

shards._SMALLEST, here, check = 300, pathlib.Path(__file__).parent, groups.check_length

def check_or_die(document, number):
    if document.id == "13" and not (here / "killed").exists():
        driver = next(p for p in psutil.Process().parents() if "--ray" in p.cmdline())
        family = [driver, *driver.children(recursive=True)]
        sockets = [s for s in psutil.net_connections() if s.pid in {p.pid for p in family}]
        (here / "killed").write_text(" ".join({end.ip for s in sockets for end in (s.laddr, s.raddr) if end}))
        (here / "processes").write_text(repr([p.cmdline() for p in family if p.is_running()]))
        os.kill(os.getpid(), 9)
    check(document, number)

groups.check_length = check_or_die
"""


def joined(folder):
    return entities("".join(part.read_text() for part in sorted(folder.iterdir())))


@pytest.mark.skipif(sys.platform != "linux", reason="lists other processes' sockets")
def test_ray_keeps_to_loopback_outlives_a_worker_and_agrees_with_one_process(light_run, source, tmp_path):
    (plugin := tmp_path / "plugin.py").write_text(PLUGIN)
    options = ["--ray", "local", "--workers", "2", "--output", tmp_path / "out", "--include-package", plugin]
    command = [sys.executable, "-m", "nerkit", "predict", light_run, source, *options]
    result = subprocess.run(command, capture_output=True, text=True, timeout=900)
    assert (result.returncode, result.stdout) == (0, ""), result.stderr
    assert set((tmp_path / "killed").read_text().split()) <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
    assert "UsageStats" not in (tmp_path / "processes").read_text()
    assert len(list((tmp_path / "out").iterdir())) > 2
    assert joined(tmp_path / "out") == entities(output_of("predict", light_run, source))


@pytest.mark.parametrize("rows", ["entities", "documents"])
def test_the_parts_of_a_table_are_the_table_that_one_process_writes(rows, light_run, tmp_path, done):
    lines = [f'"took aspirin,\nthen {number} more",a {number},note\n' for number in range(20)]
    (posts := tmp_path / "posts.csv").write_text("".join(["first,second,third\n", *lines]))
    command = ("predict", light_run, posts, "--option", "text_column=first", "--rename", "Drug=Pill")
    command += ("--rows", rows, "--threshold", 0.01)
    output_of(*command, "--output", tmp_path / "whole.csv")
    result = run(*command, "--ray", "local", "--output", tmp_path / "parts.csv")

    def table(path):
        with path.open(newline="") as file:
            return [
                {k: v for k, v in row.items() if k not in ("score", "entities")}
                for row in csv.DictReader(file)
            ]

    assert len(done) > 2
    parts = sorted((tmp_path / "parts.csv").iterdir())
    assert [row for part in parts for row in table(part)] == table(tmp_path / "whole.csv")
    assert "Pill" in parts[0].read_text()
    assert "Wrote 20 documents with" in result.err


def test_parquet_goes_in_and_out_with_its_other_columns(light_run, source, tmp_path, done):
    rows = [json.loads(line) | {"day": datetime.date(2024, 5, 1)} for line in LINES]
    parquet.write_table(pa.Table.from_pylist(rows), tmp_path / "in.parquet", row_group_size=7)
    output_of(
        "predict", light_run, tmp_path / "in.parquet", "--ray", "local", "--output", tmp_path / "out.parquet"
    )
    assert len(done) > 3
    table, expected = (
        parquet.read_table(tmp_path / "out.parquet"),
        entities(output_of("predict", light_run, source)),
    )
    assert [[e | {"score": 0} for e in own] for own in table["entities"].to_pylist()] == [
        [e | {"meta": None} for e in r["entities"]] for r in expected
    ]
    output_of("predict", light_run, tmp_path / "out.parquet", "--ray", "local", "--output", tmp_path / "back")
    assert joined(tmp_path / "back") == [r | {"meta": r["meta"] | {"day": "2024-05-01"}} for r in expected]


def test_a_broken_record_stops_the_job_before_it_begins_or_is_skipped(
    light_run, source, tmp_path, done, caplog
):
    source.write_text("".join([*LINES[:17], '{"text": 1}\n', *LINES[18:]]))
    command = ("predict", light_run, source, "--ray", "local", "--output", tmp_path / "out")
    assert "in.jsonl, line 18: 'text' holds 1" in refusal_of(*command)
    assert not done
    output_of(*command, "--skip-broken")
    assert "line 18" in caplog.text
    assert [record["id"] for record in joined(tmp_path / "out")] == [str(n) for n in range(20) if n != 17]
    assert "exists" in refusal_of(*command)


def test_a_stopped_job_goes_on_from_its_parts(light_run, source, tmp_path, done, monkeypatch):
    command = ("predict", light_run, source, "--ray", "local", "--output", tmp_path / "out")
    with monkeypatch.context() as patch:
        patch.setattr(Worker, "_count_try", lambda _, number: number == 2 and sys.exit(9))
        assert run(*command).status == 9
    assert "another model, input or settings" in refusal_of(*command, "--threshold", 0.9)
    done.clear()
    assert "Wrote 20 documents" in run(*command).err
    assert done[0] == 2
    assert joined(tmp_path / "out") == entities(output_of("predict", light_run, source))


def test_force_replaces_a_folder_but_only_once_the_input_is_sound(light_run, source, tmp_path, done):
    (tmp_path / "out").mkdir()
    (mine := tmp_path / "out" / "mine.txt").write_text("a week's work")
    (broken := tmp_path / "broken.jsonl").write_text(source.read_text() + "{broken\n")
    ray = ("--ray", "local", "--output", tmp_path / "out")
    assert "add --force" in refusal_of("predict", light_run, source, *ray)
    assert "line 21" in refusal_of("predict", light_run, broken, *ray, "--force")
    assert mine.exists()
    output_of("predict", light_run, source, *ray, "--force")
    assert len(joined(tmp_path / "out")) == 20 and not mine.exists()


def test_a_shard_that_keeps_killing_workers_is_given_up(source, tmp_path, monkeypatch):
    monkeypatch.setattr(Job, "load", lambda _: sys.exit(9))
    task = Task(Job(model="model"), tmp_path, "jsonl", InputColumns())
    task.scratch.mkdir()
    shard = {"number": 0, "path": source, "first_document": 1}
    for _ in range(4):
        with pytest.raises(SystemExit):
            Worker(task)(shard)
    assert "4 workers died on part 0" in Worker(task)(shard)["error"]


def test_gzip_is_read(light_run, source, tmp_path, done):
    (tmp_path / "in.jsonl.gz").write_bytes(gzip.compress(source.read_bytes()))
    output_of("predict", light_run, tmp_path / "in.jsonl.gz", "--ray", "local", "--output", tmp_path / "out")
    assert len(joined(tmp_path / "out")) == 20


def test_mistakes(light_run, source, tmp_path, done):
    ray = ("--ray", "local", "--output", tmp_path / "out")
    assert "--output folder" in refusal_of("predict", light_run, source, "--ray", "local")
    assert "tsv or excel" in refusal_of("predict", light_run, source, *ray, "--output-format", "brat")
    assert "cpu or cuda" in refusal_of("predict", light_run, source, *ray, "--device", "cuda:1")
    assert "from 0 to 1" in refusal_of("predict", light_run, source, *ray, "--threshold", 2)
    (tmp_path / "a.parquet").write_text("took aspirin")
    assert "cannot be read as Parquet" in refusal_of("predict", light_run, tmp_path / "a.parquet", *ray)
