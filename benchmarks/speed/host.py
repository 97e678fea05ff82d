"""The host's own work against an earlier commit's, and a bulk job with one worker and with two."""

import json
import os
import statistics
import subprocess
import sys
import tarfile
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import nerkit
from nerkit.atomic import replacing

_REPOSITORY = Path(__file__).parents[2]
_PROBE = Path(__file__).with_name("host_probe.py")
_HOST_ROUNDS = 7


def host_speeds(model: Path, texts: Sequence[str], commit: str, work: Path) -> str:
    """Time this code and that of ``commit`` in turns. The model must be one that both can open."""
    request = json.dumps({"model": str(model), "texts": texts})
    with ExitStack() as stack:
        probes = [
            stack.enter_context(
                subprocess.Popen(
                    [sys.executable, _PROBE],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    text=True,
                    env=os.environ | {"PYTHONPATH": str(code)},
                )
            )
            for code in (_REPOSITORY, _checked_out(commit, work))
        ]
        for probe in probes:
            print(request, file=probe.stdin, flush=True)
        rounds = [[_one_timing(probe) for probe in probes] for _ in range(_HOST_ROUNDS)]
    now, before = (len(texts) / statistics.median(times) for times in zip(*rounds, strict=True))
    return (
        f"The host alone does {now:,.0f} sentences a second. That is {now / before:.2f} times the "
        f"{before:,.0f} of commit {commit}."
    )


def worker_speeds(model: Path, texts: Sequence[str], copies: int, work: Path) -> str:
    """The time that passes in ``nerkit predict``, from its start to a written file of many copies."""
    source = work / "bulk.jsonl"
    nerkit.write((nerkit.Document(text) for _ in range(copies) for text in texts), source, force=True)
    output = work / "tagged.jsonl"
    command = [sys.executable, "-m", "nerkit", "predict", str(model), str(source), "--output", str(output)]
    speeds = []
    for workers in ("1", "2"):
        began = time.perf_counter()
        subprocess.run([*command, "--force", "--workers", workers], check=True, capture_output=True)
        speeds.append(copies * len(texts) / (time.perf_counter() - began))
    one, two = speeds
    return (
        f"A bulk job of {copies * len(texts):,} sentences does {two:,.0f} a second with two workers. That is "
        f"{two / one:.2f} times the {one:,.0f} of one."
    )


def _one_timing(probe: "subprocess.Popen[str]") -> float:
    assert probe.stdout is not None
    print(file=probe.stdin, flush=True)
    return float(probe.stdout.readline())


def _checked_out(commit: str, work: Path) -> Path:
    folder = work / "commits" / commit
    if not folder.exists():
        with replacing(folder) as draft:
            git = subprocess.Popen(["git", "archive", commit], cwd=_REPOSITORY, stdout=subprocess.PIPE)
            with git, tarfile.open(fileobj=git.stdout, mode="r|") as archive:
                archive.extractall(draft, filter="data")
    return folder
