import signal

import pytest


def found(response):
    return [[entity["text"] for entity in one["entities"]] for one in response.json["documents"]]


def test_texts_and_records_come_back_in_order_in_the_native_format(serve):
    record = {"id": "n1", "text": "\ud83d 😷 Anna", "meta": {"ward": 3}, "entities": [{"label": "old"}]}
    answer = serve().predict("met Zorin", "", record).json
    entity = {"label": "Name", "fragments": [[4, 8]], "start": 4, "end": 8, "text": "Anna", "score": 0.4}
    assert [one["text"] for one in answer["documents"]] == ["met Zorin", "", record["text"]]
    assert answer["documents"][1:] == [{"text": "", "entities": []}, record | {"entities": [entity]}]


def test_no_documents(serve):
    assert serve().predict().json == {"documents": []}


def test_waiting_requests_share_a_batch_unless_their_thresholds_differ(serve):
    service = serve()
    service.occupy()
    asked = [(f"Al Name{number}", 0 if number % 2 else None) for number in range(30)]
    answers = [service.clients.submit(service.predict, text, text, threshold=cut) for text, cut in asked]
    service.until_waiting(30)
    service.predictor.gate.set()
    for (text, cut), answer in zip(asked, answers, strict=True):
        assert found(answer.result()) == [text.split()[0 if cut == 0 else 1 :]] * 2
    assert list(map(len, service.predictor.batches)) == [1, 30, 30]


def test_a_batch_is_bounded_and_a_large_request_still_goes_through(serve):
    service = serve(max_body=100_000)
    service.occupy()
    answers = [service.clients.submit(service.predict, "x" * size) for size in (15_000, 15_000, 50_000)]
    service.until_waiting(3)
    service.predictor.gate.set()
    assert [answer.result().status for answer in answers] == [200] * 3
    assert list(map(len, service.predictor.batches)) == [1] * 4


def test_one_failing_text_does_not_fail_its_batch(serve, caplog):
    service = serve()
    service.occupy()
    answers = [service.clients.submit(service.predict, text) for text in ("refuse", "crash", "Anna")]
    service.until_waiting(3)
    service.predictor.gate.set()
    refused, crashed, fine = (answer.result() for answer in answers)
    assert (refused.status, refused.json) == (422, {"detail": "This text is too long."})
    assert crashed.status == 500 and "private" not in crashed.json["detail"] and "private" in caplog.text
    assert found(fine) == [["Anna"]]


def test_a_full_queue_refuses_and_a_client_that_leaves_frees_its_place(serve):
    service = serve(max_queue=1)
    first = service.occupy()
    leaver = service.send("POST", "/predict", {"documents": ["Gone"]})
    service.until_waiting(1)
    refused = service.predict("Late")
    assert (refused.status, refused.getheader("Retry-After")) == (503, "1")
    leaver.close()
    service.until_waiting(0)
    service.predictor.gate.set()
    assert found(first.result()) == [["First"]] and found(service.predict("Next")) == [["Next"]]
    assert service.predictor.batches == [["First"], ["Next"]]


def test_the_body_limit_holds_with_or_without_a_declared_length(serve):
    service, body = serve(max_body=30), b'{"documents": []}'
    for wrap in (bytes, lambda whole: iter([whole])):
        assert service.call("POST", "/predict", wrap(body.ljust(30))).status == 200
        refused = service.call("POST", "/predict", wrap(body.ljust(31)))
        assert refused.status == 413 and "--max-body" in refused.json["detail"]


def test_a_body_that_stalls_is_given_up(serve, monkeypatch):
    service = serve()
    monkeypatch.setattr("nerkit.deployment.server.admission.BODY_SECONDS", 0.05)
    assert service.call("POST", "/predict", b"{", content_length="100").status == 408


def test_bad_requests_say_what_is_wrong(serve):
    service = serve(max_body=300_000)
    for body, status, expected in [
        (b"", 400, "not valid JSON"),
        (b'{"documents": ["\xff"]}', 400, "not valid JSON"),
        (b'{"documents": [], "threshold": NaN}', 400, "NaN"),
        (b'{"documents": [{"text": "a", "meta": {"n": 1e999}}]}', 400, "1e999"),
        (b"[" * 200_000, 400, "not valid JSON"),
        (b'["a"]', 422, "not an object"),
        ({"text": "a"}, 422, '{"documents": ['),
        ({"documents": "a"}, 422, "documents: "),
        ({"documents": [], "threshold": 2}, 422, "threshold: "),
        ({"documents": [], "\ud83d": 2}, 422, "Send a body like"),
        ({"documents": ["a", 7]}, 422, "documents[1]"),
        ({"documents": [{"txt": "a"}]}, 422, "'text'"),
        ({"documents": [{"text": "a", "tokens": [[0, 9]]}]}, 422, "[0, 9]"),
    ]:
        answer = service.call("POST", "/predict", body)
        assert answer.status == status and expected in answer.json["detail"], (body, answer.json)
    assert service.call("POST", "/predict", {"documents": []}, content_type="text/plain").status == 415
    assert service.predictor.batches == []


@pytest.mark.parametrize("path", ["/predict", "/"])
def test_every_route_to_the_model_needs_the_key(serve, path):
    service, body = serve(api_key="open sesame"), {"documents": ["Anna"]}
    assert service.call("POST", path, body).status == 401
    for wrong in ("Bearer", "Bearer open", "Basic open sesame", "Bearer é"):
        assert service.call("POST", path, body, authorization=wrong).status == 401
    assert service.predictor.batches == []
    assert found(service.call("POST", path, body, authorization="Bearer open sesame")) == [["Anna"]]
    assert service.health() == {"status": "ok", "waiting": 0, "running": 0, "running_seconds": 0}


def test_openapi_describes_the_answers_and_the_limits(serve):
    service = serve(max_body=1234, api_key="k")
    spec = service.call("GET", "/openapi.json").json
    operation, schemas = spec["paths"]["/predict"]["post"], spec["components"]["schemas"]
    assert set(spec["paths"]) == {"/predict", "/health"} and operation["security"]
    assert "1,234 bytes" in operation["responses"]["413"]["description"]
    documents = operation["requestBody"]["content"]["application/json"]["schema"]["properties"]["documents"]
    answer = service.call(
        "POST", "/predict", {"documents": documents["examples"][0]}, authorization="Bearer k"
    )
    assert set(answer.json["documents"][0]["entities"][0]) == set(schemas["Entity"]["required"])


def test_a_shutdown_answers_what_it_has_taken_in(serve):
    service = serve()
    answers = [service.occupy(), service.clients.submit(service.predict, "Second")]
    service.until_waiting(1)
    service.server.handle_exit(signal.SIGTERM, None)
    service.until(lambda: not service.server.servers[0].is_serving())
    service.predictor.gate.set()
    assert [found(answer.result()) for answer in answers] == [[["First"]], [["Second"]]]


@pytest.mark.parametrize(("key", "status"), [(None, 413), ("sesame", 401)])
def test_a_client_that_is_still_sending_gets_its_refusal(serve, key, status):
    assert serve(api_key=key).call("POST", "/predict", b" " * 20_000_000, connection="close").status == status


def test_a_declared_length_is_refused_before_the_body_comes(serve):
    assert serve().call("POST", "/predict", b"", content_length="999999999").status == 413
