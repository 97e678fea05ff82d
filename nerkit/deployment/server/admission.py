"""Letting a request in, or refusing it: its key, its size, and what it holds."""

import asyncio
import contextlib
import hmac
import json
import math
from typing import Any

from fastapi import HTTPException, Request, Response
from pydantic import ValidationError
from starlette.requests import ClientDisconnect
from starlette.types import Receive, Scope, Send

from nerkit.data.document import Document
from nerkit.data.io.problems import DataError, Place, excerpt
from nerkit.data.records import from_record
from nerkit.deployment.server.schemas import EXAMPLE, PredictRequest

# Without a limit, one stalled client would hold up a shutdown for ever.
BODY_SECONDS = 30


class EarlyRefusal(Response):
    """Answers at once, then discards the rest of the request's body.

    Closing on a client that is still sending would show it a broken pipe instead of the answer.
    """

    def __init__(self, request: Request, answer: Response) -> None:
        super().__init__(answer.body, answer.status_code, answer.headers)
        self._request = request

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await send({"type": "http.response.start", "status": self.status_code, "headers": self.raw_headers})
        await send({"type": "http.response.body", "body": self.body, "more_body": True})
        # RuntimeError means that the body had been read to its end.
        with contextlib.suppress(TimeoutError, ClientDisconnect, RuntimeError):
            async with asyncio.timeout(BODY_SECONDS):
                async for _ in self._request.stream():
                    pass
        await send({"type": "http.response.body"})


def check_key(request: Request, key: str) -> None:
    scheme, _, given = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not hmac.compare_digest(given.strip().encode(), key.encode()):
        raise HTTPException(
            401,
            "The API key is missing or wrong. Send the header 'Authorization: Bearer KEY'.",
            {"WWW-Authenticate": "Bearer"},
        )


async def read_body(request: Request, limit: int) -> bytes:
    """No more than ``limit`` bytes are ever held, whatever the headers say."""
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        raise HTTPException(
            415, f"Send the header 'Content-Type: application/json' and a body like {EXAMPLE}"
        )
    too_large = HTTPException(
        413,
        f"The body is over the limit of {limit:,} bytes. "
        "Send fewer documents at a time, or start the server with a larger --max-body (in Python, max_body).",
    )
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for chunk in request.stream():
                if len(body) + len(chunk) > limit:
                    raise too_large
                body += chunk
    except (TimeoutError, ClientDisconnect) as error:
        message = f"The whole body did not arrive within {BODY_SECONDS} seconds. Send it again."
        raise HTTPException(408, message, {"Connection": "close"}) from error
    return bytes(body)


def parse_body(body: bytes) -> tuple[list[Document], float | None]:
    """The documents and the threshold."""
    try:
        # Python's parser, since pydantic's refuses the lone surrogates that `predict` takes.
        value = json.loads(body, parse_constant=_finite, parse_float=_finite)
    except (ValueError, RecursionError) as error:
        raise HTTPException(400, f"The body is not valid JSON ({error}). Send one like {EXAMPLE}") from error
    if not isinstance(value, dict):
        raise HTTPException(422, f"The body is {excerpt(value)}, not an object. Send one like {EXAMPLE}")
    try:
        asked = PredictRequest.model_validate(value)
    except ValidationError as error:
        problems = [f"{'.'.join(map(str, found['loc']))}: {found['msg']}" for found in error.errors()[:5]]
        raise HTTPException(422, f"{'; '.join(problems)}. Send a body like {EXAMPLE}") from error
    return [_document(item, index) for index, item in enumerate(asked.documents)], asked.threshold


def _document(item: Any, index: int) -> Document:
    if isinstance(item, str):
        return Document(item)
    try:
        with Place(f"documents[{index}]") as place:
            if not isinstance(item, dict):
                raise ValueError(f"expected a text or an object with 'text', not {excerpt(item)}")
            document = from_record({**item, "entities": None, "annotated_only": None}, place)
    except DataError as error:
        raise HTTPException(422, str(error)) from error
    return document


def _finite(spelling: str) -> float:
    """``meta`` is passed through, and an answer that held NaN or Infinity would not be JSON."""
    if not math.isfinite(number := float(spelling)):
        raise ValueError(f"{spelling:.20} is not a finite number")
    return number
