"""Running concurrent requests through one predictor: together if they are small, and in turns if not."""

import asyncio
import logging
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import islice

from nerkit.data.document import Document
from nerkit.deployment.server.schemas import Health
from nerkit.prediction.predictor import Predictor
from nerkit.sources.pausing import between_batches

logger = logging.getLogger(__name__)

# Enough to fill the model's batches. More would only keep the first in line waiting for the last.
GROUP_CHARACTERS = 20_000
# A group under this size is a batch or two, so pausing it would gain nothing.
_LEAST_TO_PAUSE = 4_000
# The share of a group's size that may go ahead of it at each pause. Being under 1 bounds the nesting.
_OVERTAKING_SHARE = 0.25


class QueueFullError(Exception):
    """As many requests are waiting as are allowed to."""


class _AbandonedError(Exception):
    """Most of what the model is reading is for clients that have gone."""


@dataclass(eq=False)
class _Job:
    """One request. Its ``size`` is in characters."""

    documents: Sequence[Document]
    threshold: float | None
    size: int
    answer: Future[list[Document]] = field(default_factory=Future)
    abandoned: bool = False


class Batcher:
    """Whatever arrives while the model is busy makes the next group, so a lone request never waits for one.

    The predictor divides a group of requests into batches. Before each batch, the group stops if its clients
    have gone, and otherwise lets much smaller requests go first. They run inside that pause, on the same
    thread, so no document is ever divided and the answers are those of ``nerkit predict``.
    """

    def __init__(self, predictor: Predictor, max_queue: int) -> None:
        self._predictor = predictor
        self._max_queue = max_queue
        # Always the same thread, since torch starts a team of its own for each thread that calls it.
        self._thread = ThreadPoolExecutor(1, "nerkit-model")
        # That thread and the event loop share the next two.
        self._lock = threading.Lock()
        self._queue: list[_Job] = []
        self._start_times: dict[_Job, float] = {}

    def health(self) -> Health:
        with self._lock:
            now = time.monotonic()
            seconds = round(now - min(self._start_times.values(), default=now), 3)
            waiting, running = len(self._queue), len(self._start_times)
        return Health(status="ok", waiting=waiting, running=running, running_seconds=seconds)

    async def predict(self, documents: Sequence[Document], threshold: float | None) -> list[Document]:
        """Cancelling this gives up the place in the queue, or stops the work before its next batch."""
        job = _Job(documents, threshold, size=sum(len(document.text) + 1 for document in documents))
        with self._lock:
            if len(self._queue) >= self._max_queue:
                raise QueueFullError
            self._queue.append(job)
        # One call is submitted for each job. If the job joins an earlier group, that call may find no work.
        self._thread.submit(self._take_turn)
        try:
            return await asyncio.wrap_future(job.answer)
        finally:
            job.abandoned = True
            with self._lock:
                if job in self._queue:
                    self._queue.remove(job)

    def _take_turn(self, size_limit: int | None = None) -> None:
        group = self._start_group(size_limit)
        try:
            self._answer(group)
        finally:
            self._finish(group)

    def _start_group(self, size_limit: int | None) -> list[_Job]:
        """Take the oldest job within ``size_limit``, and those with its threshold that fit beside it."""
        group: list[_Job] = []
        room = size_limit or GROUP_CHARACTERS
        with self._lock:
            for job in list(self._queue):
                fits = job.size <= room or (not group and size_limit is None)
                if fits and (not group or job.threshold == group[0].threshold):
                    self._queue.remove(job)
                    if job.answer.set_running_or_notify_cancel():
                        group.append(job)
                        room -= job.size
                        self._start_times[job] = time.monotonic()
        return group

    def _finish(self, jobs: Sequence[_Job]) -> None:
        with self._lock:
            for job in jobs:
                self._start_times.pop(job, None)

    def _answer(self, group: list[_Job]) -> None:
        """Give each job that is still wanted its documents, or its error."""
        group = [job for job in group if not job.abandoned]
        if not group:
            return
        try:
            found = iter(self._run(group))
        except _AbandonedError:
            self._finish([job for job in group if job.abandoned])
            self._answer(group)
        except Exception as error:
            if len(group) == 1:
                self._finish(group)
                group[0].answer.set_exception(error)
                return
            # One client's bad text must not fail the others.
            logger.debug("A group failed (%r), so its requests are tried one by one.", error)
            for job in group:
                self._answer([job])
        else:
            # First, so that a client with its answer never finds its own request still counted.
            self._finish(group)
            for job in group:
                job.answer.set_result(list(islice(found, len(job.documents))))

    def _run(self, group: list[_Job]) -> list[Document]:
        size = sum(job.size for job in group)

        def stop_if_abandoned() -> None:
            # The others start again without them, which pays only if they are the smaller part.
            if 2 * sum(job.size for job in group if job.abandoned) > size:
                raise _AbandonedError

        def give_way() -> None:
            stop_if_abandoned()
            if size >= _LEAST_TO_PAUSE:
                self._take_turn(min(int(_OVERTAKING_SHARE * size), GROUP_CHARACTERS))
                stop_if_abandoned()

        documents = [document for job in group for document in job.documents]
        with between_batches(give_way):
            return list(self._predictor.pipe(documents, threshold=group[0].threshold))
