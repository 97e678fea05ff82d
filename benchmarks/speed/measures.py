"""Time and memory. The peers' environment imports this too, so it uses only the standard library."""

import os
import resource
import statistics
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path


def clock() -> float:
    """On one thread, CPU time, which other work on the machine disturbs less. Else the time that passes."""
    return time.process_time() if os.environ.get("OMP_NUM_THREADS") == "1" else time.perf_counter()


def seconds(work: Callable[..., object], *arguments: object) -> float:
    began = clock()
    work(*arguments)
    return clock() - began


def latency(tag: Callable[[str], object], texts: Iterable[str]) -> float:
    """The median time for one text alone."""
    return statistics.median(seconds(tag, text) for text in texts)


def peak_megabytes() -> float:
    """The most that this process has had resident."""
    if sys.platform != "linux":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    # Linux's ru_maxrss starts from the parent's.
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(status["VmHWM"].split()[0]) * 1024 / 1e6
