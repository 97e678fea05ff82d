"""Whose fault a failed request is, and doing without the fields that a server does not take."""

import logging
import re
import threading

from nerkit.errors import ServerError
from nerkit.printable import printable
from nerkit.sources.llm.chat.connection import Connection, Failure, Reply, Request

logger = logging.getLogger(__name__)

_NAMES_THE_FORMAT = re.compile(r"response_format|schema|grammar|guided|structured", re.IGNORECASE)
_NAMES_THE_LENGTH = re.compile(r"context.(length|size|window)|too long", re.IGNORECASE)
_OPTIONAL_FIELDS = ("temperature", "seed", "reasoning_effort")
_LONGEST_QUOTED_ERROR = 300
_ADVICE = {
    401: "Check OPENAI_API_KEY.",
    403: "Check OPENAI_API_KEY, and that it may use this model.",
    404: "Check the model's name, and that OPENAI_BASE_URL ends as the API does, usually in /v1.",
    429: "Check your quota, or run 'nerkit build llm' again with --var concurrency=1 --force.",
}
_NOTHING_IS_LOST = "The replies so far are cached, so running this again costs only the rest."


class RequestFailed(Exception):
    """The server works, but not on this text. The message is nerkit's own, and never the server's."""

    def __init__(self, failure: Failure) -> None:
        self.is_too_long = bool(_NAMES_THE_LENGTH.search(failure.said))
        super().__init__("the text is too long for the model" if self.is_too_long else failure.reason)


class Server:
    """Asks from any thread, and learns which fields of a request the server does not take.

    Args:
        connection: Sends the requests.
        probe: A request about a harmless text. When another request fails, this one shows whether the fault
            is the server's or that text's. So no document can stop a job, or change how others are asked.
    """

    def __init__(self, connection: Connection, probe: Request) -> None:
        self.address = connection.address
        self._connection = connection
        self._probe = probe
        self._probing = threading.Lock()
        self._has_passed_the_probe = False
        self._refused: frozenset[str] = frozenset()

    def ask(self, request: Request, is_given_up: threading.Event) -> Reply:
        """The model's reply. If the server cannot be used at all, this sets ``is_given_up`` and says why."""
        while True:
            refused = self._refused
            try:
                return self._connection.send(_without(request, refused))
            except Failure as failure:
                with self._probing:
                    # Another thread may have learned meanwhile what this server refuses.
                    if refused == self._refused:
                        self._examine(failure, is_given_up)
                if refused == self._refused:
                    raise RequestFailed(failure) from None

    def _examine(self, failure: Failure, is_given_up: threading.Event) -> None:
        """Send the probe, with ever fewer of the fields that the server may lack, until it is answered."""
        # The probe is paid for, and a server that took its fields once still takes them.
        if self._has_passed_the_probe and failure.status in (400, 422):
            return
        refused = self._refused
        # These failures cannot be a text's doing.
        is_the_servers = is_given_up.is_set() or failure.status in (401, 404, 429)
        while not is_the_servers:
            try:
                # The request before it has waited through all the retries already.
                self._connection.send(_without(self._probe, refused), most_retries=1)
            except Failure as again:
                failure = again
                field = _likely_refused(failure, refused)
                is_the_servers = field is None
                refused |= {field or ""}
            else:
                for field in sorted(refused - self._refused - {"max_tokens", "json_object"}):
                    logger.warning("The server does not take %s, so it is asked without.", field)
                self._refused = refused
                self._has_passed_the_probe = True
                return
        is_given_up.set()
        raise ServerError(self._message(failure)) from None

    def _message(self, failure: Failure) -> str:
        # A server that refuses a key may quote a part of it.
        said = "" if failure.status == 401 else self._connection.without_secrets(failure.said)
        said = printable(" ".join(said.split())[:_LONGEST_QUOTED_ERROR])
        advice = _ADVICE.get(failure.status or 0, "Check OPENAI_BASE_URL, and that the server is running.")
        if _NAMES_THE_LENGTH.search(said):
            advice = "Run 'nerkit build llm' again with fewer examples, or with -o source.max_tokens=1000."
        detail = f" ({said})" if said else ""
        return f"The language model cannot be asked: {failure.reason}{detail}. {advice} {_NOTHING_IS_LOST}"


def _likely_refused(failure: Failure, refused: frozenset[str]) -> str | None:
    """The next field to do without, going by the server's complaint about the probe."""
    is_a_complaint = failure.status in (400, 422, 501)
    if _NAMES_THE_LENGTH.search(failure.said):
        return None
    suspects = [field for field in _OPTIONAL_FIELDS if is_a_complaint and field in failure.said]
    if is_a_complaint and "max_completion_tokens" in failure.said:
        suspects.append("max_tokens")
    if is_a_complaint or _NAMES_THE_FORMAT.search(failure.said):
        suspects += ["json_schema", "json_object"]
    return next((field for field in suspects if field not in refused), None)


def _without(request: Request, refused: frozenset[str]) -> Request:
    sent = {field: value for field, value in request.items() if field not in refused}
    if "max_tokens" in refused:
        # OpenAI's reasoning models know only this newer name, and many servers only the older.
        sent["max_completion_tokens"] = request["max_tokens"]
    if "json_object" in refused:
        del sent["response_format"]
    elif "json_schema" in refused:
        sent["response_format"] = {"type": "json_object"}
    return sent
