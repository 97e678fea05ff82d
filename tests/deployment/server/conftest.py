"""A real server on loopback, around a predictor that the test can hold up or make fail."""

import http.client
import json
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from nerkit import Entity, NerkitError
from tests.browser import MARKUP, browser, page  # noqa: F401


class CapitalsPredictor:
    """Finds capitalized words, and scores each by its length."""

    labels = ("Name", MARKUP)
    threshold = discontinuous_threshold = 0.25

    def __init__(self):
        self.batches, self.gate = [], threading.Event()
        self.gate.set()

    def pipe(self, documents, *, threshold=None):
        self.batches.append([document.text for document in documents])
        assert self.gate.wait(30)
        for document in documents:
            if document.text == "refuse":
                raise NerkitError("This text is too long.")
            if document.text == "crash":
                raise RuntimeError("a private detail")
            label = MARKUP if MARKUP in document.text else "Name"
            found = [
                Entity(label, [m.span()], len(m[0]) / 10) for m in re.finditer(r"[A-Z]\w*", document.text)
            ]
            cut = self.threshold if threshold is None else threshold
            yield replace(document, entities=[entity for entity in found if entity.score >= cut])


class Service:
    def __init__(self, predictor=None, **options):
        from nerkit.deployment.server.app import create_app
        from nerkit.deployment.server.running import make_server, reserve

        self.predictor, self.clients = predictor or CapitalsPredictor(), ThreadPoolExecutor(32)
        options = {"max_body": 10_000, "max_queue": 64, "api_key": None} | options
        self.server, bound = make_server(create_app(self.predictor, **options)), reserve("127.0.0.1", 0)
        self.port = bound.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}/"
        self.thread = threading.Thread(target=self.server.run, args=([bound],), daemon=True)
        self.thread.start()
        self.until(lambda: self.server.started)

    def send(self, method, path, body=None, **headers):
        """The connection, with its answer unread."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=30)
        headers = {"content-type": "application/json"} | {k.replace("_", "-"): v for k, v in headers.items()}
        connection.request(method, path, json.dumps(body) if isinstance(body, dict) else body, headers)
        return connection

    def call(self, method, path, body=None, **headers):
        connection = self.send(method, path, body, **headers)
        response = connection.getresponse()
        response.json = json.loads(response.read().decode("utf-8"))
        connection.close()
        return response

    def predict(self, *documents, **fields):
        return self.call("POST", "/predict", {"documents": documents, **fields})

    def occupy(self):
        """Keep the model busy until the gate is set."""
        self.predictor.gate.clear()
        answer = self.clients.submit(self.predict, "First")
        self.until(lambda: self.predictor.batches)
        return answer

    def health(self):
        return self.call("GET", "/health").json

    def until_waiting(self, count):
        self.until(lambda: self.health()["waiting"] == count)

    def until(self, condition):
        deadline = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.01)

    def stop(self):
        if isinstance(self.predictor, CapitalsPredictor):
            self.predictor.gate.set()
        self.server.should_exit = True
        self.thread.join(30)
        self.clients.shutdown()
        assert not self.thread.is_alive()


@pytest.fixture
def serve():
    for module in ("fastapi", "uvicorn"):
        pytest.importorskip(module, reason="needs the serve extra")
    services = []

    def start(**options):
        services.append(Service(**options))
        return services[-1]

    yield start
    for service in services:
        service.stop()
