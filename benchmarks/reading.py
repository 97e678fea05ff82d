"""How the time and memory of ``nerkit data convert`` grow with ten times the data.

    python benchmarks/reading.py

Needs GENIA, which it downloads if it is missing, and Linux. Time is CPU time, so other work on the machine
changes it little.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

COPIES = 10


def convert(source: Path | str, output: Path, *options: str) -> tuple[float, float]:
    """The CPU seconds and the peak megabytes of one run, in a process of its own."""
    command = [sys.executable, "-c", "from nerkit.commands.main import main; main()"]
    process = subprocess.Popen([*command, "data", "convert", source, output, *options])
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Converting {source} failed.")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def join(parts: list[Path], whole: Path) -> None:
    with whole.open("wb") as output:
        for part in parts:
            with part.open("rb") as handle:
                shutil.copyfileobj(handle, output)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        splits = [folder / f"{split}.jsonl" for split in ("train", "validation", "test")]
        for split in splits:
            convert(split.stem, split, "--format", "genia")
        for copies in (1, COPIES):
            join(splits * copies, folder / f"{copies}.jsonl")
        for source, target in (("jsonl", "conll"), ("conll", "jsonl")):
            (time, memory), (more_time, more_memory) = (
                convert(folder / f"{copies}.{source}", folder / f"{copies}.{target}", "--force")
                for copies in (1, COPIES)
            )
            print(
                f"{source} to {target}: {time:.1f} s and {memory:.0f} MB; {COPIES} times the data takes "
                f"{more_time / time:.1f} times the time and {more_memory / memory:.2f} times the memory"
            )


if __name__ == "__main__":
    main()
