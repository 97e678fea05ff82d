"""Asking many questions at once, and each of them only once."""

import logging
import threading
import time
from collections.abc import Iterable
from multiprocessing.pool import AsyncResult, ThreadPool
from typing import Self

from nerkit.errors import NerkitError, ServerError
from nerkit.sources.llm.asking import PROBE, Answer, Asker, Question
from nerkit.sources.llm.chat.cache import ReplyCache
from nerkit.sources.llm.chat.connection import Reply, Request
from nerkit.sources.llm.chat.server import Server
from nerkit.sources.pausing import pause

logger = logging.getLogger(__name__)

_SECONDS_BETWEEN_PAUSES = 0.2
_SECONDS_TO_FINISH = 15
# After so many questions in a row with no answer, the model may be one that cannot answer any.
_FAILURES_BEFORE_A_PROBE = 20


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
        self._counting = threading.Lock()
        self._failures_in_a_row = 0
        # Unlike those of concurrent.futures, these threads do not hold up an exit while a request hangs.
        self._threads = ThreadPool(threads)
        self._results: dict[Question, AsyncResult[Answer | None]] = {
            question: self._threads.apply_async(self._work_on, [question])
            for question in dict.fromkeys(questions)
        }

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, traceback: object) -> None:
        self._is_given_up.set()
        try:
            if isinstance(error, KeyboardInterrupt | SystemExit):
                logger.warning(
                    "Waiting up to %d seconds for the replies that are paid for.", _SECONDS_TO_FINISH
                )
                deadline = time.monotonic() + _SECONDS_TO_FINISH
                for result in self._results.values():
                    result.wait(max(0, deadline - time.monotonic()))
        finally:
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
        try:
            answer = self._asker.answer(question, self._reply)
            self._count(answer)
            return answer
        except NerkitError as error:
            self._errors.append(error)
            self._is_given_up.set()
        except _GivenUp:
            pass
        return None

    def _count(self, answer: Answer) -> None:
        """Stop a job that would pay for nothing but failures."""
        with self._counting:
            has_failed = answer.unanswered and not answer.entities
            self._failures_in_a_row = self._failures_in_a_row + 1 if has_failed else 0
            if self._failures_in_a_row != _FAILURES_BEFORE_A_PROBE:
                return
        if unanswered := self._asker.answer(PROBE, self._reply).unanswered:
            raise ServerError(
                f"The language model gave no answer to {_FAILURES_BEFORE_A_PROBE} texts in a row, nor to "
                f"{PROBE.text!r}: {unanswered[0].reason}. Run 'nerkit build llm' again with another model, "
                "with --var examples=DATA, or if it reasons at length, with -o source.max_tokens=16000."
            )

    def _reply(self, request: Request) -> Reply:
        if self._is_given_up.is_set():
            raise _GivenUp
        if reply := self._cache.get(request):
            return reply
        reply = self._server.ask(request, self._is_given_up)
        # That is no answer, and the next run may get one.
        if reply.ending != "broke off":
            self._cache.put(request, reply)
        return reply
