"""Tagging in several processes of one machine, each with a copy of the model.

Threads would not do: most of the host's work is Python. On a GPU, one process does that work while another
uses the device.
"""

import logging
import multiprocessing
import os
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from functools import cache
from threading import Thread
from typing import TYPE_CHECKING

from nerkit.config.plugins import include_package
from nerkit.data.document import Document
from nerkit.errors import NerkitError
from nerkit.inference.pools import pools
from nerkit.stderr import StandardError

if TYPE_CHECKING:
    from nerkit.inference.predictor import Predictor

# With a second pool waiting for it, a worker never waits for the reader or the writer.
_POOLS_PER_WORKER = 2

# These two are set in each worker as it starts.
_load: Callable[[], "Predictor"]
_packages: Sequence[str]


class Workers:
    """Stands in for a `Predictor`. Get it from `started_workers`."""

    def __init__(self, executor: ProcessPoolExecutor, count: int) -> None:
        self._executor = executor
        self._most_pending = _POOLS_PER_WORKER * count
        # The executor starts a process for each task that finds none idle, so all load the model at once.
        loading = [executor.submit(_labels) for _ in range(count)]
        self.labels = loading[0].result()

    def pipe(self, texts: Iterable[Document], *, trace: bool = False) -> Iterator[Document]:
        """Give what `Predictor.pipe` gives. The pools are the same, so the scores are too."""
        pending: deque[Future[list[Document]]] = deque()
        reading = pools(texts)
        while True:
            try:
                pool = next(reading, None)
            except NerkitError:
                # The documents before a bad one still get their answers.
                yield from _finished(pending, leave=0)
                raise
            if pool is None:
                break
            pending.append(self._executor.submit(_tag, pool, trace))
            yield from _finished(pending, leave=self._most_pending - 1)
        yield from _finished(pending, leave=0)


@contextmanager
def started_workers(
    load: Callable[[], "Predictor"], packages: Sequence[str], count: int
) -> Iterator[Workers]:
    """Run ``count`` workers for the length of the block.

    Args:
        load: Opens the model in a worker. It is pickled.
        packages: The plugins that a worker imports first.
        count: How many there are. They share the cores, unless ``OMP_NUM_THREADS`` gives each its threads.
    """
    # The workers inherit this. It must be there before they import numpy or torch.
    os.environ.setdefault("OMP_NUM_THREADS", str(max(1, _usable_cores() // count)))
    # A forked process could not use CUDA.
    context = multiprocessing.get_context("spawn")
    executor = ProcessPoolExecutor(count, context, _start, (load, packages))
    try:
        yield Workers(executor, count)
    except BrokenProcessPool as error:
        raise NerkitError(
            "A worker died. Each holds a copy of the model, so if memory ran out, lower --workers. "
            "A job with an --output goes on from where it stopped."
        ) from error
    finally:
        executor.shutdown(cancel_futures=True)


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _finished(pending: deque[Future[list[Document]]], leave: int) -> Iterator[Document]:
    while len(pending) > leave:
        yield from pending.popleft().result()


def _start(load: Callable[[], "Predictor"], packages: Sequence[str]) -> None:
    """The model is not opened yet, since an error here would reach the user only as a dead worker."""
    global _load, _packages
    _load = load
    _packages = packages
    logging.basicConfig(format="%(message)s", handlers=[StandardError()])
    # A terminal sends Ctrl-C to the workers too. It is for the job to act on.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=_exit_with_the_job, daemon=True).start()


def _exit_with_the_job() -> None:
    """A job that is killed cannot stop its workers, which would keep their memory for ever."""
    job = multiprocessing.parent_process()
    assert job is not None
    job.join()
    os._exit(1)


@cache
def _predictor() -> "Predictor":
    for package in _packages:
        include_package(package)
    return _load()


def _labels() -> list[str]:
    return _predictor().labels


def _tag(pool: list[Document], trace: bool) -> list[Document]:
    return list(_predictor().pipe(pool, trace=trace))
