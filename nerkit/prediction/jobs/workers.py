"""Tagging in several processes of one machine, each with a copy of the model.

Threads would not do: most of the host's work is Python. On a GPU, one process does that work while another
uses the device. Each worker has a pipe of its own, so that either side sees at once when the other is gone.
"""

import multiprocessing
import os
import pickle
import signal
import traceback
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any

from nerkit.cores import usable_cores
from nerkit.data.document import Document
from nerkit.errors import NerkitError
from nerkit.prediction.groups import groups
from nerkit.stderr import log_to_standard_error

if TYPE_CHECKING:
    from nerkit.prediction.predictor import Predictor

# With a second pool waiting for it, a worker never waits for the reader or the writer.
_POOLS_PER_WORKER = 2


class Workers:
    """Stands in for a `Predictor`. Get it from `started_workers`."""

    def __init__(self, connections: Sequence[Connection], threads: ThreadPoolExecutor) -> None:
        self._threads = threads
        self._most_pending = _POOLS_PER_WORKER * len(connections)
        self._idle: SimpleQueue[Connection] = SimpleQueue()
        for connection in connections:
            # A worker's first message says that it has opened the model.
            with _noticing_death():
                self.labels: list[str] = _unpacked(connection.recv_bytes())
            self._idle.put(connection)

    def pipe(self, texts: Iterable[Document], *, trace: bool = False) -> Iterator[Document]:
        """Give what `Predictor.pipe` gives. The pools are the same, so the scores are too."""
        pending: deque[Future[list[Document]]] = deque()
        reading = groups(texts)
        while True:
            try:
                pool = next(reading, None)
            except NerkitError:
                # The documents before a bad one still get their answers.
                yield from _finished(pending, leave=0)
                raise
            if pool is None:
                break
            pending.append(self._threads.submit(self._tag, pool, trace))
            yield from _finished(pending, leave=self._most_pending - 1)
        yield from _finished(pending, leave=0)

    def _tag(self, pool: list[Document], trace: bool) -> list[Document]:
        """Runs on a thread. No worker is held while its pool is pickled or its answer unpickled."""
        request = pickle.dumps((pool, trace))
        connection = self._idle.get()
        try:
            with _noticing_death():
                connection.send_bytes(request)
                answer = connection.recv_bytes()
        finally:
            self._idle.put(connection)
        return _unpacked(answer)


@contextmanager
def started_workers(load: Callable[[], "Predictor"], count: int) -> Iterator[Workers]:
    """Run ``count`` workers for the length of the block. Call this on the main thread.

    Args:
        load: Opens the model in a worker. It is pickled.
        count: How many there are. They share the cores, unless ``OMP_NUM_THREADS`` gives each its threads.
    """
    # The workers inherit this. It must be there before they import numpy or torch.
    os.environ.setdefault("OMP_NUM_THREADS", str(max(1, usable_cores() // count)))
    # A forked process could not use CUDA.
    context = multiprocessing.get_context("spawn")
    with ExitStack() as stack:
        threads = stack.enter_context(ThreadPoolExecutor(_POOLS_PER_WORKER * count))
        connections = []
        for _ in range(count):
            ours, theirs = context.Pipe()
            worker = context.Process(target=_work, args=(theirs, load))
            with theirs, _ignoring_interrupts():
                worker.start()
            # A worker holds nothing that could be lost, so an interrupted job need not wait for it.
            stack.callback(worker.join)
            stack.callback(worker.kill)
            connections.append(ours)
        yield Workers(connections, threads)


@contextmanager
def _ignoring_interrupts() -> Iterator[None]:
    """A process that starts inside ignores Ctrl-C for good, which leaves it to the job to act on."""
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


@contextmanager
def _noticing_death() -> Iterator[None]:
    try:
        yield
    except (EOFError, OSError) as error:
        raise NerkitError(
            "A worker died. Each holds a copy of the model, so if memory ran out, lower --workers. "
            "A job with an --output goes on from where it stopped."
        ) from error


def _finished(pending: deque[Future[list[Document]]], leave: int) -> Iterator[Document]:
    while len(pending) > leave:
        # A wait with no end would miss a Ctrl-C that came just as it began.
        if wait([pending[0]], timeout=0.5).done:
            yield from pending.popleft().result()


def _unpacked(message: bytes) -> Any:
    value = pickle.loads(message)
    if isinstance(value, Exception):
        raise value
    return value


def _work(job: Connection, load: Callable[[], "Predictor"]) -> None:
    """A worker's life. It ends when its job does, even if that is killed."""
    log_to_standard_error()
    try:
        predictor = load()
        job.send(predictor.labels)
        while True:
            pool, trace = job.recv()
            job.send(list(predictor.pipe(pool, trace=trace)))
    except Exception as error:
        is_mistake = isinstance(error, NerkitError | OSError)
        with suppress(EOFError, OSError):
            job.send(NerkitError(str(error)) if is_mistake else RuntimeError(traceback.format_exc()))
