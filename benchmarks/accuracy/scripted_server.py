"""A server with OpenAI's chat API on loopback, whose replies come from a function. No model is involved."""

import json
import os
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from unittest import mock

from nerkit import Document
from nerkit.data.document import shifted
from nerkit.sources.llm.parts import parts_of
from nerkit.sources.llm.prompt import quoted, shown

Request = dict[str, Any]
QuotedEntity = dict[str, Any]


@dataclass
class Response:
    """An HTTP response, whose body is JSON unless it is a text."""

    body: Any
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)


def completion(content: str | None, finish_reason: str = "stop", refusal: str | None = None) -> Response:
    message = {"role": "assistant", "content": content, "refusal": refusal}
    choice = {"index": 0, "message": message, "finish_reason": finish_reason}
    return Response({"id": "1", "object": "chat.completion", "created": 0, "model": "m", "choices": [choice]})


def listing(entities: Iterable[QuotedEntity]) -> Response:
    return completion(json.dumps({"entities": list(entities)}))


def text_of(request: Request) -> str:
    """The text that a request asks about."""
    return str(json.loads(request["messages"][-1]["content"])["text"])


def script_of(documents: Iterable[Document], part_size: int = 1500) -> dict[str, list[QuotedEntity]]:
    """For the text of each request about the documents, the quotes of the entities that lie wholly in it."""
    script = {}
    for document in documents:
        for start, end, _ in parts_of(document.text, part_size):
            text = document.text[start:end]
            inside = [own for own in document.entities or () if start <= own.start and own.end <= end]
            script[shown(text)] = [quoted(text, shifted(entity, -start)) for entity in inside]
    return script


@contextmanager
def scripted_server(respond: Callable[[Request], Response]) -> Iterator[list[Request]]:
    """Name the server and an empty cache in the environment, and give the list of the requests that come."""
    requests: list[Request] = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            requests.append(request | {"authorization": self.headers["Authorization"]})
            response = respond(request)
            is_text = isinstance(response.body, str)
            body = (response.body if is_text else json.dumps(response.body)).encode()
            headers = {"Content-Type": "text/html" if is_text else "application/json", **response.headers}
            # A client that has timed out is no longer there.
            with suppress(ConnectionError):
                self.send_response(response.status)
                for name, value in {**headers, "Content-Length": str(len(body))}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

        def log_message(self, format: str, *arguments: Any) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server, tempfile.TemporaryDirectory() as cache:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/v1"
        with mock.patch.dict(os.environ, OPENAI_BASE_URL=address, OPENAI_API_KEY="", NERKIT_LLM_CACHE=cache):
            try:
                yield requests
            finally:
                server.shutdown()
