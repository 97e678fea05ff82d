"""The official client, set up so that text goes only to the server that the user names, at its pace."""

import logging
import os
import re
import threading
import time
from typing import Any, Literal, NamedTuple
from urllib.parse import urlsplit

from nerkit.errors import NerkitError, import_extra

logger = logging.getLogger(__name__)

Request = dict[str, Any]

_LOOPBACK = re.compile(r"localhost|127(\.\d+){3}|0\.0\.0\.0|::1")
# The client itself waits up to two minutes, and gives up on a server that asks for more.
_LONGEST_WAIT_OF_THE_CLIENT = 120
_LONGEST_WAIT = 900

_this_thread = threading.local()
for _name in ("openai._base_client", "httpx", "httpx2", "httpcore.connection", "httpcore2.connection"):
    # These log the server's address with each request.
    logging.getLogger(_name).addFilter(lambda _: not getattr(_this_thread, "is_sending", False))


class Reply(NamedTuple):
    """What the model wrote, and how that ended. A reply that ``broke off`` is the server's failure."""

    content: str
    ending: Literal["finished", "cut", "refused", "broke off"]


class Failure(Exception):
    """A request that failed after its retries. ``said`` is what the server wrote, if anything."""

    def __init__(self, reason: str, status: int | None = None, said: str = "") -> None:
        self.reason = reason
        self.status = status
        self.said = said


def named_address() -> str:
    """The server that the user has named, or an empty text. There is no default."""
    return os.environ.get("OPENAI_BASE_URL", "").strip().rstrip("/")


class Connection:
    """Sends requests from any thread.

    Args:
        concurrency: The most requests that are sent at once.
        timeout: The seconds to wait for each reply.
        retries: How often to repeat a request that timed out, or got status 429, or 500 and up.
    """

    def __init__(self, concurrency: int, timeout: float, retries: int) -> None:
        self.address = named_address()
        self._host = _checked_host(self.address)
        self._key = os.environ.get("OPENAI_API_KEY", "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise NerkitError("OPENAI_API_KEY has a character that no key has. Copy it again.")
        self._openai = import_extra("openai", "llm")
        # A redirect, or a proxy that was set up for the internet, would take the text to another machine.
        transport = self._openai.DefaultHttpxClient(
            follow_redirects=False,
            trust_env=not _LOOPBACK.fullmatch(self._host),
            event_hooks={"request": [self._before_request], "response": [self._after_response]},
        )
        # The client insists on a key, which a local server ignores.
        self._client = self._openai.OpenAI(
            base_url=self.address, api_key=self._key or "none", timeout=timeout, http_client=transport
        )
        self._retries = retries
        self._slots = threading.Semaphore(concurrency)
        self._not_before = 0.0
        self._has_told_of_retries = False

    def send(self, request: Request, most_retries: int | None = None) -> Reply:
        """The reply to a request, or a `Failure`."""
        retries = self._retries if most_retries is None else min(self._retries, most_retries)
        _this_thread.is_sending = True
        try:
            with self._slots:
                return self._send(request, retries)
        finally:
            _this_thread.is_sending = False

    def without_secrets(self, said: str) -> str:
        """A server's words without the key and the address, since messages end up in logs."""
        for secret in filter(None, [self._key, self.address, urlsplit(self.address).netloc, self._host]):
            said = said.replace(secret, "…")
        return said

    def _send(self, request: Request, retries: int) -> Reply:
        openai = self._openai
        try:
            return _reply_in(
                self._client.with_options(max_retries=retries).chat.completions.create(**request)
            )
        except openai.APITimeoutError:
            raise Failure("the server did not reply in time") from None
        except openai.APIConnectionError:
            raise Failure("the connection to the server failed") from None
        except openai.APIStatusError as error:
            if error.code == "content_filter":
                return Reply("", "refused")
            wait = _wait_asked_by(error.response)
            if retries and _LONGEST_WAIT_OF_THE_CLIENT < wait <= _LONGEST_WAIT:
                logger.warning("Waiting %d seconds, as the server asks.", wait)
                return self._send(request, retries - 1)
            reason = f"the server gave status {error.status_code}"
            reason += f", and asks for a wait of {wait:,.0f} seconds" if wait > _LONGEST_WAIT else ""
            said = error.body.get("message") if isinstance(error.body, dict) else None
            raise Failure(reason, error.status_code, str(said or error.body or "")) from None
        except (openai.APIError, ValueError, AttributeError, LookupError, TypeError):
            # The client does not check what it is given, which may be a web page.
            raise Failure("the server's reply was not a chat completion") from None

    def _before_request(self, sent: Any) -> None:
        # The client repeats a request in silence, which may take many minutes.
        if sent.headers.get("x-stainless-retry-count", "0") != "0" and not self._has_told_of_retries:
            self._has_told_of_retries = True
            logger.warning("The server is busy or failed, so some requests are being repeated.")
        time.sleep(max(0, self._not_before - time.monotonic()))

    def _after_response(self, response: Any) -> None:
        """A server that asks one request to wait means all of them."""
        if (wait := _wait_asked_by(response)) <= _LONGEST_WAIT:
            self._not_before = max(self._not_before, time.monotonic() + wait)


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


def _wait_asked_by(response: Any) -> float:
    seconds = response.headers.get("retry-after", "")
    return float(seconds) if response.status_code in (429, 503) and seconds.isdecimal() else 0


def _reply_in(completion: Any) -> Reply:
    choice = completion.choices[0]
    content = (choice.message.content or "").strip()
    if choice.message.refusal or choice.finish_reason == "content_filter":
        return Reply("", "refused")
    if choice.finish_reason == "length":
        return Reply(content, "cut")
    if not content or choice.finish_reason in ("error", "abort"):
        return Reply("", "broke off")
    return Reply(content, "finished")
