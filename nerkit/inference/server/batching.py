"""Running concurrent requests through one predictor, together."""

import asyncio
import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

from nerkit.data.document import Document

if TYPE_CHECKING:
    from nerkit.inference.predictor import Predictor

logger = logging.getLogger(__name__)

# Enough to fill the model's batches. More would only keep the first in line waiting for the last.
BATCH_CHARACTERS = 20_000


class QueueFullError(Exception):
    """As many requests are waiting as are allowed to."""


@dataclass(eq=False)
class _Job:
    documents: Sequence[Document]
    threshold: float | None
    answer: asyncio.Future[list[Document]]


class Batcher:
    """Whatever arrives while the model is busy makes the next batch, so a lone request never waits for one.

    The predictor runs in a thread, one batch at a time. All else happens on the event loop.
    """

    def __init__(self, predictor: "Predictor", max_queue: int) -> None:
        self._predictor, self._max_queue = predictor, max_queue
        # Always the same thread, since torch starts a team of its own for each thread that calls it.
        self._thread = ThreadPoolExecutor(1, "nerkit-model")
        self._queue: list[_Job] = []
        self._worker: asyncio.Task[None] | None = None

    @property
    def waiting(self) -> int:
        return len(self._queue)

    async def predict(self, documents: Sequence[Document], threshold: float | None) -> list[Document]:
        """Cancelling this gives up the place in the queue."""
        if len(self._queue) >= self._max_queue:
            raise QueueFullError
        job = _Job(documents, threshold, asyncio.get_running_loop().create_future())
        self._queue.append(job)
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        try:
            return await job.answer
        finally:
            if job in self._queue:
                self._queue.remove(job)

    async def _work(self) -> None:
        while self._queue:
            await self._answer(self._next_batch())

    def _next_batch(self) -> list[_Job]:
        """The oldest job, and those with its threshold that fit beside it."""
        batch: list[_Job] = []
        characters = 0
        for job in self._queue:
            size = sum(len(document.text) + 1 for document in job.documents)
            if not batch or (job.threshold == batch[0].threshold and characters + size <= BATCH_CHARACTERS):
                batch.append(job)
                characters += size
        self._queue = [job for job in self._queue if job not in batch]
        return batch

    async def _answer(self, batch: list[_Job]) -> None:
        documents = [document for job in batch for document in job.documents]
        try:
            loop = asyncio.get_running_loop()
            found = await loop.run_in_executor(self._thread, self._run, documents, batch[0].threshold)
        except Exception as error:
            if len(batch) > 1:
                # One client's bad text must not fail the others.
                logger.debug("A batch failed (%r); trying its requests one by one", error)
                for job in batch:
                    await self._answer([job])
            elif not batch[0].answer.done():
                batch[0].answer.set_exception(error)
            return
        results = iter(found)
        for job in batch:
            own = list(islice(results, len(job.documents)))
            if not job.answer.done():
                job.answer.set_result(own)

    def _run(self, documents: list[Document], threshold: float | None) -> list[Document]:
        return list(self._predictor.pipe(documents, threshold=threshold))
