"""A large request beside small ones, on a real model whose batches the test lets through one at a time."""

import threading

import pytest

import nerkit
from nerkit.data.records import to_record
from nerkit.models.model import Model

SMALL = "Severe joint and muscle pain"
LARGE = " ".join(f"Day {day} brought severe joint and muscle pain." for day in range(250))


class Stepped:
    """``batches`` grows as each batch begins. It then waits for ``steps`` to catch up, or for ``gate``."""

    def __init__(self, monkeypatch):
        self.batches, self.gate, self.steps = 0, threading.Event(), 0
        decode = Model.decode

        def held(*arguments):
            self.batches += 1
            while self.steps < self.batches and not self.gate.wait(0.005):
                pass
            return decode(*arguments)

        monkeypatch.setattr(Model, "decode", held)


@pytest.fixture
def service(serve, light_run, monkeypatch):
    predictor = nerkit.load(light_run)
    expected = {text: to_record(predictor(text)) for text in (SMALL, LARGE)}
    service = serve(predictor=predictor, max_body=100_000)
    service.expected, service.model = expected, Stepped(monkeypatch)
    predictor.gate = service.model.gate
    return service


def test_a_small_request_overtakes_one_long_document_and_neither_answer_changes(service):
    large = service.clients.submit(service.predict, LARGE)
    service.until(lambda: service.model.batches == 1)
    small = service.clients.submit(service.predict, SMALL)
    service.until_waiting(1)
    service.model.steps = 1
    service.until(lambda: service.model.batches == 2)
    assert service.health()["running"] == 2
    service.model.steps = 2
    assert small.result().json["documents"] == [service.expected[SMALL]]
    health = service.health()
    assert (
        not large.done()
        and (health["waiting"], health["running"]) == (0, 1)
        and health["running_seconds"] > 0
    )
    service.model.gate.set()
    assert service.expected[LARGE]["entities"] and large.result().json["documents"] == [
        service.expected[LARGE]
    ]
    assert service.model.batches > 3 and service.health()["running"] == 0


@pytest.mark.parametrize("shared", [False, True])
def test_a_closed_socket_stops_the_work_within_a_batch(service, shared):
    before = 0
    if shared:
        # Behind a first request, the two that follow make one group.
        service.clients.submit(service.predict, SMALL)
        service.until(lambda: service.model.batches == 1)
        before = 1
    leaver = service.send("POST", "/predict", {"documents": [LARGE]})
    if shared:
        stayer = service.clients.submit(service.predict, SMALL)
        service.until_waiting(2)
        service.model.steps = 1
    service.until(lambda: service.model.batches == before + 1)
    handlers = len(service.server.server_state.tasks)
    leaver.close()
    service.until(lambda: len(service.server.server_state.tasks) < handlers)
    assert service.health()["running"] == 1 + shared  # The batch in hand is still work.
    service.model.gate.set()
    service.until(lambda: service.health()["running"] == 0)
    assert service.model.batches == before + 1 + shared
    if shared:
        assert stayer.result().json["documents"] == [service.expected[SMALL]]
