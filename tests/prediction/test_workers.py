"""``nerkit predict --workers`` without Ray."""

import json
import os
import select
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress

import pytest

import nerkit
from tests.cli import output_of, refusal_of, run
from tests.jobs import LINES, entities
from tests.signals import skip_if_ignored

# Makes a worker, but not the job itself, die on its first group.
FATAL_PLUGIN = """
import multiprocessing, os
from nerkit import Predictor
if multiprocessing.current_process().name != "MainProcess":
    Predictor.pipe = lambda *_, **__: os._exit(9)
"""

# Makes a worker die when it has sent half of an answer.
HALFWAY_PLUGIN = """
import multiprocessing.connection, os
if multiprocessing.current_process().name != "MainProcess":
    send = multiprocessing.connection.Connection._send
    def send_half(self, message):
        if b"Document" not in bytes(message):
            return send(self, message)
        send(self, message[: len(message) // 2])
        os._exit(9)
    multiprocessing.connection.Connection._send = send_half
"""

# Keeps a worker on the text "stuck" for ten minutes.
STUCK_PLUGIN = """
import multiprocessing, signal, time
from nerkit import Predictor
if multiprocessing.current_process().name == "MainProcess":
    # Tests that a shell runs in the background would hand down its deafness to Ctrl-C.
    signal.signal(signal.SIGINT, signal.default_int_handler)
pipe = Predictor.pipe
def stuck(self, group, **options):
    if group and group[0].text == "stuck":
        print('"stuck"', flush=True)
        time.sleep(600)
    return pipe(self, group, **options)
Predictor.pipe = stuck
"""


@pytest.fixture(autouse=True)
def small_groups(monkeypatch):
    monkeypatch.setattr("nerkit.prediction.groups._GROUP_DOCUMENTS", 3)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")


@pytest.fixture
def terms(tmp_path):
    """A model that a new process opens without torch, and so at once."""
    (tmp_path / "terms.txt").write_text("pain\n")
    output_of("terms", tmp_path / "terms.txt", "--output", tmp_path / "terms")
    return tmp_path / "terms"


@contextmanager
def ending_group(job):
    """Without this, a job that does not end would hang the test instead of failing it."""
    try:
        yield
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(job.pid, signal.SIGKILL)


def test_workers_give_the_answers_of_one_process_in_order(light_run, source):
    alone = output_of("predict", light_run, source, "--explain")
    assert any(record["entities"] for record in entities(alone))
    assert output_of("predict", light_run, source, "--explain", "--workers", 2) == alone


def test_a_job_goes_on_after_a_broken_record_with_all_that_came_before(terms, source, tmp_path):
    output = tmp_path / "out.jsonl"
    source.write_text("".join([*LINES[:10], "{broken\n", *LINES[10:]]))
    command = ("predict", terms, source, "--output", output, "--workers", 2)
    assert "line 11" in refusal_of(*command)
    assert (tmp_path / ".out.jsonl.journal").read_text().count("\n") == 1 + 10
    source.write_text("".join(LINES))
    run(*command)
    assert output.read_text() == output_of("predict", terms, source)
    assert any(document.entities for document in nerkit.read(output))


def test_a_mistake_that_a_worker_finds_is_one_message(terms, source):
    assert "from 0 to 1" in refusal_of("predict", terms, source, "--workers", 2, "--threshold", 2)


@pytest.mark.parametrize("code", [FATAL_PLUGIN, HALFWAY_PLUGIN], ids=["working", "answering"])
def test_a_dead_worker_is_one_message(code, terms, source, tmp_path):
    (plugin := tmp_path / "fatal.py").write_text(code)
    assert "A worker died" in refusal_of(
        "predict", terms, source, "--workers", 2, "--include-package", plugin
    )


@pytest.mark.skipif(os.name != "posix", reason="It relies on signals, and on how pipes are inherited.")
@pytest.mark.parametrize("name", ["SIGKILL", "SIGINT", "SIGHUP"])
def test_workers_end_quietly_when_their_job_is_killed_or_interrupted(name, terms, tmp_path):
    skip_if_ignored(name)
    (plugin := tmp_path / "stuck.py").write_text(STUCK_PLUGIN)
    command = [
        sys.executable,
        "-m",
        "nerkit",
        "predict",
        terms,
        "--workers",
        "2",
        "--include-package",
        plugin,
    ]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, start_new_session=True, **pipes) as job, ending_group(job):

        def answer_to(text):
            print(json.dumps({"text": text}), file=job.stdin, flush=True)
            assert select.select([job.stdout], [], [], 120)[0]
            return json.loads(job.stdout.readline())

        assert answer_to("Severe pain.")["entities"][0]["text"] == "pain"
        if name == "SIGKILL":
            job.kill()
        else:
            assert answer_to("stuck") == "stuck"
            os.killpg(job.pid, signal.Signals[name])
        # The workers hold standard output too, so it ends only when they do.
        assert job.communicate(timeout=60)[1] == ""
