"""Tagging in several processes of one machine, each with a copy of the model.

Threads would not do: most of the host's work is Python. On a GPU, one process does that work while another
uses the device. The processes are loky's. They are not forked, so they can use CUDA, and unlike those of
``multiprocessing`` they do not run the caller's script again.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, wait
from contextlib import ExitStack, contextmanager, suppress
from itertools import cycle
from multiprocessing.connection import Connection
from typing import Any

from nerkit.cores import usable_cores
from nerkit.data.document import Document
from nerkit.data.writers.tables.meta_columns import MetaColumns
from nerkit.errors import NerkitError
from nerkit.prediction.groups import groups
from nerkit.prediction.jobs.columns import meta_columns_of
from nerkit.prediction.predictor import Predictor
from nerkit.stderr import log_to_standard_error

# With a second group waiting for it, a worker never waits for the reader or the writer.
_GROUPS_PER_WORKER = 2

_predictor: Predictor
"""In a worker, its copy of the model."""


class Workers:
    """Stands in for a `Predictor`. Get it from `started_workers`."""

    def __init__(self, executors: Sequence[Any], labels: list[str], meta_columns: MetaColumns) -> None:
        self._executors = executors
        self.labels = labels
        self.meta_columns = meta_columns

    def pipe(self, texts: Iterable[Document], **options: bool) -> Iterator[Document]:
        """Give what `Predictor.pipe` gives. The groups are the same, so the scores are too."""
        pending: deque[Future[list[Document]]] = deque()
        turns = cycle(self._executors)
        reading = groups(texts)
        while True:
            try:
                group = next(reading, None)
            except NerkitError:
                # The documents before a bad one still get their answers.
                yield from _finished(pending, leave=0)
                raise
            if group is None:
                break
            pending.append(next(turns).submit(_tag, group, options))
            yield from _finished(pending, leave=_GROUPS_PER_WORKER * len(self._executors) - 1)
        yield from _finished(pending, leave=0)


@contextmanager
def started_workers(load: Callable[[], Predictor], count: int) -> Iterator[Workers]:
    """Run ``count`` workers for the length of the block.

    Args:
        load: Opens the model in a worker. It is pickled.
        count: How many there are. They share the cores, unless ``OMP_NUM_THREADS`` gives each its threads.
    """
    from loky import ProcessPoolExecutor
    from loky.backend.context import LokyContext

    environment = {
        "OMP_NUM_THREADS": os.environ.get("OMP_NUM_THREADS", str(max(1, usable_cores() // count))),
        # A model's memory grows with its longest batch. loky would take that for a leak, and restart it.
        "LOKY_MAX_MEMORY_LEAK_SIZE": str(sys.maxsize),
    }
    # Nothing is sent through this pipe. It closes when the job ends, even if the job is killed.
    lifeline, our_end = multiprocessing.Pipe(duplex=False)
    with lifeline, our_end, ExitStack() as stack:
        # Each worker has an executor of its own, so that each can be told to open the model.
        # The default context would be that of the copy of loky inside joblib, if that was imported later.
        executors, opened = [], []
        for _ in range(count):
            with _starting_quiet_processes():
                executor = ProcessPoolExecutor(
                    1, context=LokyContext(), initializer=_begin, initargs=(lifeline,), env=environment
                )
                # A worker holds nothing that could be lost, so an interrupted job need not wait for it.
                stack.callback(executor.shutdown, kill_workers=True)
                opened.append(executor.submit(_open, load))
            executors.append(executor)
            # While this end is open here too, loky waits for ever if the worker dies halfway into an answer.
            executor._result_queue._writer.close()
        try:
            descriptions = [future.result() for future in opened]
            yield Workers(executors, *descriptions[0])
        except BrokenExecutor as error:
            raise NerkitError(
                "A worker died. Each holds a copy of the model, so if memory ran out, lower --workers. "
                "A job with an --output goes on from where it stopped."
            ) from error


@contextmanager
def _starting_quiet_processes() -> Iterator[None]:
    """A process that starts inside leaves Ctrl-C and SIGHUP to the job, and is silent if the job is killed.

    Beside the workers, that is loky's tracker of semaphores, which would warn that it frees them.
    """
    from unittest import mock  # Slow to import, and a job without workers has no use for it.

    filters = ",".join(filter(None, [os.environ.get("PYTHONWARNINGS"), "ignore:resource_tracker"]))
    with mock.patch.dict(os.environ, PYTHONWARNINGS=filters), ExitStack() as stack:
        # Only the main thread may set a handler.
        with suppress(ValueError):
            for number in (number for number in signal.Signals if number.name in ("SIGINT", "SIGHUP")):
                stack.callback(signal.signal, number, signal.signal(number, signal.SIG_IGN))
        yield


def _finished(pending: deque[Future[list[Document]]], leave: int) -> Iterator[Document]:
    while len(pending) > leave:
        # A wait with no end would miss a Ctrl-C that came just as it began.
        if wait([pending[0]], timeout=0.5).done:
            yield from pending.popleft().result()


def _begin(lifeline: Connection) -> None:
    """The first thing that a worker runs."""

    def end_with_the_job() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_the_job, daemon=True).start()
    log_to_standard_error()


@contextmanager
def _plain_errors() -> Iterator[None]:
    """Not every exception can be unpickled, and loky would report one that cannot as a dead worker."""
    try:
        yield
    except (NerkitError, OSError) as error:
        raise NerkitError(str(error)) from error
    except Exception as error:
        raise RuntimeError(f"A worker failed with {error!r}") from error


def _open(load: Callable[[], Predictor]) -> tuple[list[str], MetaColumns]:
    global _predictor
    with _plain_errors():
        _predictor = load()
        return _predictor.labels, meta_columns_of(_predictor)


def _tag(group: list[Document], options: dict[str, Any]) -> list[Document]:
    with _plain_errors():
        return list(_predictor.pipe(group, **options))
