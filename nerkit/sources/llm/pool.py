"""Asking many questions at once, and each of them only once."""

import logging
import threading
from collections.abc import Iterable
from multiprocessing.pool import AsyncResult, ThreadPool
from typing import Self

from nerkit.errors import NerkitError
from nerkit.sources.llm.asking import Answer, Asker, Question
from nerkit.sources.llm.cache import ReplyCache
from nerkit.sources.llm.server import Reply, Request, Server
from nerkit.sources.pausing import pause

_SECONDS_BETWEEN_PAUSES = 0.2

_this_thread = threading.local()
for _library in ("httpx", "httpx2"):
    # The client's connection logs the server's address with each request.
    logging.getLogger(_library).addFilter(lambda _: not getattr(_this_thread, "is_asking", False))


class _GivenUp(Exception):
    """Ends a question that is no longer wanted."""


class QuestionPool:
    """Threads that work through the questions in order, for the length of a ``with`` block."""

    def __init__(self, questions: Iterable[Question], asker: Asker, server: Server, threads: int) -> None:
        self._asker = asker
        self._server = server
        self._cache = ReplyCache(server.address)
        self._is_given_up = threading.Event()
        self._errors: list[NerkitError] = []
        # Unlike those of concurrent.futures, these threads do not hold up an exit while a request hangs.
        self._threads = ThreadPool(threads)
        self._results: dict[Question, AsyncResult[Answer | None]] = {
            question: self._threads.apply_async(self._work_on, [question])
            for question in dict.fromkeys(questions)
        }

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._is_given_up.set()
        self._threads.terminate()

    def answer(self, question: Question) -> Answer:
        """Wait for the answer to one of the questions."""
        if (answer := self._wait_for(self._results[question])) is not None:
            return answer
        # The requests that are under way are paid for, so their replies should reach the cache.
        for result in self._results.values():
            self._wait_for(result)
        raise self._errors[0]

    def _wait_for(self, result: AsyncResult[Answer | None]) -> Answer | None:
        while True:
            pause()
            result.wait(_SECONDS_BETWEEN_PAUSES)
            if result.ready():
                return result.get()

    def _work_on(self, question: Question) -> Answer | None:
        _this_thread.is_asking = True
        try:
            return self._asker.answer(question, self._reply)
        except NerkitError as error:
            self._errors.append(error)
            self._is_given_up.set()
        except _GivenUp:
            pass
        return None

    def _reply(self, request: Request) -> Reply:
        if reply := self._cache.get(request):
            return reply
        if self._is_given_up.is_set():
            raise _GivenUp
        reply = self._server.ask(request, self._is_given_up)
        self._cache.put(request, reply)
        return reply
