"""Long jobs of ``predict``: cut off, fed by a pipe, or given records that are too long."""

import csv
import json
import random
import select
import signal
import subprocess
import sys
import time
from itertools import islice

import pytest
from filelock import FileLock

import nerkit
from nerkit import Document, NerkitError, Predictor
from nerkit.data.readers.opening import Reading
from nerkit.prediction.jobs.intake import Intake, bursts
from tests.cli import output_of, refusal_of, run
from tests.jobs import LINES, entities


@pytest.fixture
def tagged(monkeypatch):
    """The ids of the documents that reach the model."""
    ids, pipe = [], Predictor.pipe
    monkeypatch.setattr(
        Predictor, "pipe", lambda self, texts, **k: pipe(self, (ids.append(d.id) or d for d in texts), **k)
    )
    return ids


@pytest.fixture
def stopped(light_run, source, tmp_path, tagged):
    """The command of a job that stopped at line 11, which has since been mended."""
    command = ("predict", light_run, source, "--output", tmp_path / "out")
    source.write_text("".join([*LINES[:10], "{broken\n", *LINES[11:]]))
    assert "line 11" in refusal_of(*command)
    source.write_text("".join(LINES))
    tagged.clear()
    return command


def started(*arguments):
    command = [sys.executable, "-m", "nerkit", "predict", *map(str, arguments)]
    return subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )


def test_a_killed_job_goes_on_without_repeating_or_losing_a_document(light_run, source, tmp_path, tagged):
    output, journal = tmp_path / "out", tmp_path / ".out.journal"
    with started(light_run, "--output", output) as job:
        job.stdin.write("".join(LINES[:8]))
        job.stdin.flush()
        deadline = time.monotonic() + 300
        while job.poll() is None and time.monotonic() < deadline:
            if journal.exists() and journal.read_bytes().count(b"\n") == 9:
                break
            time.sleep(0.05)
        job.kill()
    assert job.returncode == -signal.SIGKILL
    assert not output.exists()
    with journal.open("ab") as stream:
        stream.write(b'["half a li')
    output_of("predict", light_run, source, "--output", output)
    assert tagged == [str(number) for number in range(8, 20)]
    assert entities(output.read_text()) == entities(output_of("predict", light_run, source))
    assert sorted(tmp_path.iterdir()) == [source, output]


def test_a_job_goes_on_from_the_first_document_that_changed(stopped, source, tagged):
    source.write_text("".join([*LINES[:4], '{"id": "new", "text": "took Lipitor"}\n', *LINES[5:]]))
    output_of(*stopped)
    assert tagged == ["new", *map(str, range(5, 20))]
    assert entities(stopped[-1].read_text()) == entities(output_of(*stopped[:3]))


def test_another_threshold_starts_again(stopped, source, tagged):
    source.write_text("".join([*LINES[:15], "{broken\n"]))
    refusal_of(*stopped, "--threshold", 0.9)
    source.write_text("".join(LINES))
    output_of(*stopped, "--threshold", 0.9)
    assert tagged == list(map(str, range(20)))


def test_any_format_can_be_gone_on_with(stopped, tagged):
    output_of(*stopped, "--output-format", "csv")
    assert len(tagged) == 10
    resumed, unbroken = (
        [row[:6] for row in csv.reader(table.removeprefix("\ufeff").splitlines())]
        for table in (stopped[-1].read_text("utf-8"), output_of(*stopped[:3], "--output-format", "csv"))
    )
    assert resumed == unbroken
    assert len(resumed) > 10


def test_two_jobs_do_not_share_an_output(light_run, source, tmp_path):
    with FileLock(tmp_path / ".out.jsonl.lock"):
        assert "Another job" in refusal_of("predict", light_run, source, "--output", tmp_path / "out.jsonl")


def test_a_document_that_is_too_long_is_a_broken_record(light_run, source, monkeypatch, caplog):
    monkeypatch.setattr("nerkit.prediction.jobs.intake.MAX_TEXT", 50)
    source.write_text("".join([LINES[0], json.dumps({"text": "x" * 51}) + "\n", LINES[1]]))
    halted = run("predict", light_run, source)
    assert (halted.status, len(entities(halted.out))) == (2, 1)
    assert "in.jsonl, line 2: Document number 2 has 51 characters" in halted.err
    assert [r["id"] for r in entities(output_of("predict", light_run, source, "--skip-broken"))] == ["0", "1"]
    assert "skipped: Document number 2" in caplog.text


def test_a_pipe_is_answered_line_by_line_and_may_lose_its_reader(light_run):
    with started(light_run) as job:
        for line in LINES[:2]:
            job.stdin.write(line)
            job.stdin.flush()
            assert select.select([job.stdout], [], [], 300)[0]
            assert json.loads(job.stdout.readline())["id"] == json.loads(line)["id"]
        job.stdout.close()
        job.stdin.write(LINES[2])
        job.stdin.flush()
        assert (job.wait(300), job.stderr.read()) == (1, "")


def test_bursts_keep_the_order_and_put_an_error_after_the_documents_before_it():
    def documents():
        yield from (Document(str(number)) for number in range(1000))
        raise NerkitError("broken")

    seen = []
    with pytest.raises(NerkitError, match="broken"):
        for burst in bursts(documents()):
            seen.extend(document.text for document in burst)
    assert seen == [str(number) for number in range(1000)]


@pytest.mark.parametrize("suffix", ["jsonl", "jsonl.gz", "csv"])
def test_the_total_is_estimated_from_the_one_reading(tmp_path, suffix):
    # Random, so that gzip packs every part of it alike.
    texts = (random.Random(number).randbytes(100).hex() for number in range(20_000))
    nerkit.write(map(nerkit.Document, texts), path := tmp_path / f"posts.{suffix}")
    intake = Intake(Reading(), [str(path)])
    assert intake.estimated_total() is None
    documents = iter(intake)
    assert len(list(islice(documents, 10_000))) == 10_000
    assert intake.estimated_total() == pytest.approx(20_000, rel=0.15)
    assert len(list(documents)) == 10_000 and intake.estimated_total() == 20_000
