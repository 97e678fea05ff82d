"""``predict --ray``. One test starts Ray; the others call the workers in this process."""

import datetime
import gzip
import importlib.util
import json
import subprocess
import sys
from contextlib import nullcontext

import pytest

from tests.cli import output_of, refusal_of
from tests.inference.jobs import LINES, entities

if not importlib.util.find_spec("ray"):
    pytest.skip("needs the ray extra", allow_module_level=True)

import pyarrow as pa
from pyarrow import parquet

from nerkit.inference.cluster import job, shards
from nerkit.inference.cluster.worker import Task, Worker

# Kills the first worker that reaches document 13, with its part half written, and notes what Ray listens on.
PLUGIN = """
import os, pathlib, psutil
from nerkit.inference.cluster import shards

shards._SMALLEST, here, check = 300, pathlib.Path(__file__).parent, shards.check_length

def check_or_die(document, number):
    if document.id == "13" and not (here / "killed").exists():
        driver = next(p for p in psutil.Process().parents() if "--ray" in p.cmdline())
        family = [driver, *driver.children(recursive=True)]
        sockets = [s for s in psutil.net_connections() if s.pid in {p.pid for p in family}]
        (here / "killed").write_text(" ".join({end.ip for s in sockets for end in (s.laddr, s.raddr) if end}))
        (here / "processes").write_text(repr([p.cmdline() for p in family if p.is_running()]))
        os.kill(os.getpid(), 9)
    check(document, number)

shards.check_length = check_or_die
"""


@pytest.fixture
def done(monkeypatch):
    """Puts one worker in place of Ray, and gives the numbers of the shards that it is handed."""
    numbers = []

    def distribute(ray, task, rows, workers):
        worker = Worker(task)
        for row in rows:
            numbers.append(row["number"])
            if error := worker(row)["error"]:
                raise job.NerkitError(error)

    monkeypatch.setattr(job, "ray_session", lambda *_: nullcontext())
    monkeypatch.setattr(job, "_distribute", distribute)
    monkeypatch.setattr(shards, "_SMALLEST", 300)
    return numbers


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


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_shards_of_any_size_hold_each_line_once_and_know_its_number(ending, tmp_path, monkeypatch):
    lines = ['\ufeff{"text": "é"}', "", '{"text": "a\u2028b"}', "{broken", '{"text": "last"}']
    (path := tmp_path / "in.jsonl").write_bytes(ending.join(lines).encode())
    for size in range(1, 70):
        monkeypatch.setattr(shards, "_SMALLEST", size)
        broken = []
        texts = [
            d.text for shard in shards.plan([str(path)]) for d in shards.read_shard(shard, broken, False)
        ]
        assert texts == ["é", "a\u2028b", "last"]
        assert [problem.split(": ")[0] for problem in broken] == [f"{path}, line 4"]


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
        r["entities"] for r in expected
    ]
    output_of("predict", light_run, tmp_path / "out.parquet", "--ray", "local", "--output", tmp_path / "back")
    assert joined(tmp_path / "back") == [r | {"meta": r["meta"] | {"day": "2024-05-01"}} for r in expected]


def test_a_stopped_job_keeps_its_parts_and_lists_what_it_skips(light_run, source, tmp_path, done, caplog):
    source.write_text("".join([*LINES[:17], '{"text": 1}\n', *LINES[18:]]))
    command = ("predict", light_run, source, "--ray", "local", "--output", tmp_path / "out")
    assert "in.jsonl, line 18: 'text' holds 1" in refusal_of(*command)
    assert "another model, input or settings" in refusal_of(*command, "--threshold", 0.9)
    failed = done[-1]
    done.clear()
    output_of(*command, "--skip-broken")
    assert done[0] == failed > 0
    assert "line 18" in caplog.text
    assert [record["id"] for record in joined(tmp_path / "out")] == [str(n) for n in range(20) if n != 17]
    assert "exists" in refusal_of(*command)


def test_a_shard_that_keeps_killing_workers_is_given_up(source, tmp_path, monkeypatch):
    monkeypatch.setattr("nerkit.load", lambda *_, **__: sys.exit(9))
    worker, row = (
        Worker(Task("model", tmp_path, "jsonl")),
        {"number": 0, "path": source, "start": 0, "stop": 9},
    )
    for _ in range(4):
        with pytest.raises(SystemExit):
            worker(row)
    assert "4 workers died on part 0" in worker(row)["error"]


def test_gzip_is_read(light_run, source, tmp_path, done):
    (tmp_path / "in.jsonl.gz").write_bytes(gzip.compress(source.read_bytes()))
    output_of("predict", light_run, tmp_path / "in.jsonl.gz", "--ray", "local", "--output", tmp_path / "out")
    assert len(joined(tmp_path / "out")) == 20


def test_mistakes(light_run, source, tmp_path, done):
    ray = ("--ray", "local", "--output", tmp_path / "out")
    assert "--output folder" in refusal_of("predict", light_run, source, "--ray", "local")
    assert "needs --ray" in refusal_of("predict", light_run, source, "--workers", 2)
    assert "jsonl or parquet" in refusal_of("predict", light_run, source, *ray, "--output-format", "csv")
    assert "cpu or cuda" in refusal_of("predict", light_run, source, *ray, "--device", "cuda:1")
    assert "from 0 to 1" in refusal_of("predict", light_run, source, *ray, "--threshold", 2)
    for name, message in (("a.txt", "JSON Lines or Parquet"), ("a.parquet", "cannot be read as Parquet")):
        (tmp_path / name).write_text("took aspirin")
        assert message in refusal_of("predict", light_run, tmp_path / name, *ray)
