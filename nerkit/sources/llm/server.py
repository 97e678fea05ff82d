"""The connection to a server with OpenAI's chat API. The official client retries, and waits as it is told."""

import logging
import os
import re
import threading
from typing import Any, Literal, NamedTuple
from urllib.parse import urlsplit

from nerkit.errors import NerkitError, import_extra
from nerkit.printable import printable

logger = logging.getLogger(__name__)

Request = dict[str, Any]

_LOOPBACK = re.compile(r"localhost|127(\.\d+){3}|0\.0\.0\.0|::1")
_NAMES_THE_FORMAT = re.compile(r"response_format|schema|grammar|guided|structured", re.IGNORECASE)
_NAMES_THE_LENGTH = re.compile(r"context.(length|size|window)|too long", re.IGNORECASE)
_OPTIONAL_FIELDS = ("temperature", "seed", "reasoning_effort")
_LONGEST_QUOTED_ERROR = 300
_ADVICE = {
    401: "Check OPENAI_API_KEY.",
    403: "Check OPENAI_API_KEY, and that it may use this model.",
    404: "Check the model's name, and that OPENAI_BASE_URL ends as the API does, usually in /v1.",
    429: "Lower -o source.concurrency, or check your quota.",
}
_NOTHING_IS_LOST = "The replies so far are cached, so running this again costs only the rest."


class Reply(NamedTuple):
    """What the model wrote, and whether it ``finished``, was ``cut`` at the token limit or ``refused``."""

    content: str
    ending: Literal["finished", "cut", "refused"]


class RequestFailed(Exception):
    """The server works, but not on this text. The message is nerkit's own, and never the server's."""

    def __init__(self, reason: str, is_too_long: bool = False) -> None:
        super().__init__(reason)
        self.is_too_long = is_too_long


class _Failure(Exception):
    """A request that failed after the client's retries. ``said`` is what the server wrote, if anything."""

    def __init__(self, reason: str, status: int | None = None, said: str = "") -> None:
        self.reason = reason
        self.status = status
        self.said = said


def named_address() -> str:
    """The server that the user has named, or an empty text. There is no default."""
    return os.environ.get("OPENAI_BASE_URL", "").strip().rstrip("/")


class Server:
    """Sends requests from any thread, and learns which of their fields the server does not take.

    Args:
        probe: A request about a harmless text. When another request fails, this one shows whether the fault
            is the server's or that text's. So no document can stop a job, or change how others are asked.
        concurrency: The most requests that are sent at once.
        timeout: The seconds to wait for each reply.
        retries: How often the client repeats a request that timed out, or got status 429 or 500 and up.
    """

    def __init__(self, probe: Request, concurrency: int, timeout: float, retries: int) -> None:
        self.address = named_address()
        self._key = os.environ.get("OPENAI_API_KEY", "").strip()
        self._host = _checked_host(self.address)
        if not (self._key.isascii() and self._key.isprintable()):
            raise NerkitError("OPENAI_API_KEY has a character that no key has. Copy it again.")
        self._openai = import_extra("openai", "llm")
        # A redirect, or a proxy that was set up for the internet, would take the text to another machine.
        connection = self._openai.DefaultHttpxClient(
            follow_redirects=False,
            trust_env=not _LOOPBACK.fullmatch(self._host),
            event_hooks={"request": [self._tell_of_retries]},
        )
        # The client insists on a key, which a local server ignores.
        self._client = self._openai.OpenAI(
            base_url=self.address,
            api_key=self._key or "none",
            timeout=timeout,
            max_retries=retries,
            http_client=connection,
        )
        # The request before the probe has waited through all the retries already.
        self._probing_client = self._client.with_options(max_retries=min(retries, 1))
        self._probe = probe
        self._slots = threading.Semaphore(concurrency)
        self._probing = threading.Lock()
        self._refused: frozenset[str] = frozenset()
        self._has_told_of_retries = False

    def ask(self, request: Request, is_given_up: threading.Event) -> Reply:
        """The model's reply. If the server cannot be used at all, this sets ``is_given_up`` and says why."""
        while True:
            refused = self._refused
            try:
                return self._send(self._client, request, refused)
            except _Failure as failure:
                with self._probing:
                    # Another thread may have learned meanwhile what this server refuses.
                    if refused == self._refused:
                        self._examine(failure, is_given_up)
                if refused == self._refused:
                    raise RequestFailed(
                        failure.reason, bool(_NAMES_THE_LENGTH.search(failure.said))
                    ) from None

    def _examine(self, failure: _Failure, is_given_up: threading.Event) -> None:
        """Send the probe, with ever fewer of the fields that the server may lack, until it is answered."""
        refused = self._refused
        # These failures cannot be a text's doing.
        is_the_servers = is_given_up.is_set() or failure.status in (401, 404, 429)
        while not is_the_servers:
            try:
                self._send(self._probing_client, self._probe, refused)
            except _Failure as again:
                failure = again
                field = _likely_refused(failure, refused)
                is_the_servers = field is None
                refused |= {field or ""}
            else:
                for field in sorted(refused - self._refused - {"max_tokens", "json_object"}):
                    logger.warning("The server does not take %s, so it is asked without.", field)
                self._refused = refused
                return
        is_given_up.set()
        raise NerkitError(self._message(failure)) from None

    def _send(self, client: Any, request: Request, refused: frozenset[str]) -> Reply:
        openai = self._openai
        try:
            with self._slots:
                completion = client.chat.completions.create(**_without(request, refused))
        except openai.APITimeoutError:
            raise _Failure("the server did not reply in time") from None
        except openai.APIConnectionError:
            raise _Failure("the connection to the server failed") from None
        except openai.APIStatusError as error:
            status = error.status_code
            raise _Failure(f"the server gave status {status}", status, _words_of(error.body)) from None
        except (openai.APIError, ValueError):
            completion = None
        try:
            # The client does not check what it is given, which may be a web page.
            choice = completion.choices[0]
            content = choice.message.content or ""
            if choice.message.refusal or choice.finish_reason == "content_filter":
                return Reply("", "refused")
            return Reply(content.strip(), "cut" if choice.finish_reason == "length" else "finished")
        except (AttributeError, IndexError, KeyError, TypeError):
            raise _Failure("the server's reply was not a chat completion") from None

    def _tell_of_retries(self, sent: Any) -> None:
        """The client repeats a request in silence, which may take many minutes."""
        if sent.headers.get("x-stainless-retry-count", "0") != "0" and not self._has_told_of_retries:
            self._has_told_of_retries = True
            logger.warning("The server is busy or failed, so some requests are being repeated.")

    def _message(self, failure: _Failure) -> str:
        """Why the job stops. It has neither the key nor the address, since messages end up in logs."""
        # A server that refuses a key may quote a part of it.
        said = "" if failure.status == 401 else failure.said
        for secret in filter(None, [self._key, self.address, urlsplit(self.address).netloc, self._host]):
            said = said.replace(secret, "…")
        said = printable(" ".join(said.split())[:_LONGEST_QUOTED_ERROR])
        advice = _ADVICE.get(failure.status or 0, "Check OPENAI_BASE_URL, and that the server is running.")
        if _NAMES_THE_LENGTH.search(said):
            advice = "Build the model with fewer examples, or a lower -o source.max_tokens."
        detail = f" ({said})" if said else ""
        return f"The language model cannot be asked: {failure.reason}{detail}. {advice} {_NOTHING_IS_LOST}"


def _checked_host(address: str) -> str:
    try:
        parts = urlsplit(address)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return parts.hostname
    except ValueError:
        pass
    fault = "is not an address" if address else "is not set"
    raise NerkitError(
        f"This model sends text to a language model, and OPENAI_BASE_URL {fault}. Name the server, as in: "
        "export OPENAI_BASE_URL=http://localhost:8080/v1. If it needs a key, set OPENAI_API_KEY too."
    )


def _likely_refused(failure: _Failure, refused: frozenset[str]) -> str | None:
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


def _words_of(body: object) -> str:
    return str(body.get("message") or body) if isinstance(body, dict) else str(body or "")
