"""Servers that are busy, broken, slow or unlike OpenAI's, and what must reach no log or other server."""

import logging
import os
import signal
import stat
import subprocess
import sys
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

import nerkit
from nerkit import NerkitError
from nerkit.data.unanswered import unanswered_in
from nerkit.sources.llm.chat import connection
from tests.chat import Response, build_llm, completion, error, found_in, knowing, scripted_server, text_of
from tests.cli import output_of, refusal_of

RASH = [("ADR", "rash")]
AT_ONCE = {"retry-after-ms": "1"}
KEY = "sk-0123456789"


@pytest.fixture
def load(tmp_path):
    return lambda **source: nerkit.load(build_llm(tmp_path / "model", **source))


def test_there_is_no_default_server(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    model = build_llm(tmp_path / "model")
    assert "OPENAI_BASE_URL is not set" in refusal_of("predict", model, "--text", "A rash.")
    monkeypatch.setenv("OPENAI_BASE_URL", "localhost:8080")
    assert "OPENAI_BASE_URL is not an address" in refusal_of("predict", model, "--text", "A rash.")


def test_it_waits_as_long_as_a_429_says(load):
    times = []

    def respond(request):
        times.append(time.monotonic())
        return error(429, **{"Retry-After": "1"}) if len(times) == 1 else knowing(request)

    with scripted_server(respond):
        assert found_in(load()("A rash.")) == RASH
    # The client's own first wait is half a second at most.
    assert times[1] - times[0] >= 1


def test_a_wait_that_is_too_long_for_the_client_holds_back_every_request(load, monkeypatch):
    waits = []
    monkeypatch.setattr(connection, "time", SimpleNamespace(monotonic=lambda: 1000, sleep=waits.append))
    failures = iter([error(429, **{"Retry-After": "150"})])
    with scripted_server(lambda request: next(failures, None) or knowing(request)):
        documents = list(load(concurrency=1).pipe(["A rash.", "Another rash."]))
    # The clock stands still here, so the second text is within the wait too.
    assert (list(map(found_in, documents)), waits) == ([RASH] * 2, [0, 150, 150])


def test_a_reply_that_broke_off_is_asked_for_again_by_the_next_run(load):
    failures = iter([completion("", "error")] * 2)
    with scripted_server(lambda request: next(failures, None) or knowing(request)):
        predictor = load()
        assert [found_in(predictor("A rash.")) for _ in range(2)] == [None, RASH]


def test_a_model_that_answers_nothing_stops_the_job_and_texts_that_it_refuses_do_not(load, tmp_path):
    predictor, texts = load(), [f"A secret {number}." for number in range(100)]
    with scripted_server(knowing):
        assert [document.entities for document in predictor.pipe(texts)] == [None] * 100
    with (
        scripted_server(lambda _: completion("Hello!")) as requests,
        pytest.raises(NerkitError, match="in a row"),
    ):
        nerkit.predict(build_llm(tmp_path / "other"), texts)
    assert len(requests) < 100


def test_serving_needs_a_server_and_tells_a_client_only_that_it_failed(load, tmp_path, caplog):
    pytest.importorskip("fastapi")
    from fastapi.testclient import TestClient

    from nerkit.deployment.server.app import create_app

    predictor = load()
    assert "is not set" in refusal_of("serve", tmp_path / "model", "--port", 0)
    with scripted_server(lambda own: error(404) if "fail" in text_of(own) else knowing(own)):
        client = TestClient(
            create_app(predictor, max_body=1000, max_queue=1, api_key=None), base_url="http://127.0.0.1"
        )
        [refused] = client.post("/predict", json={"documents": ["A secret."]}).json()["documents"]
        assert client.post("/predict", json={"documents": ["It fails."]}).status_code == 502
    assert "entities" not in refused and refused["meta"]["unanswered_parts"]
    assert "status 404" in caplog.text


def test_a_500_is_repeated(load, caplog):
    failures = iter([error(500, **AT_ONCE), error(503, **AT_ONCE)])
    with scripted_server(lambda request: next(failures, None) or knowing(request)) as requests:
        assert found_in(load()("A rash.")) == RASH
    assert len(requests) == 3
    assert "being repeated" in caplog.text


@pytest.mark.parametrize("status", [400, 403, 500])
def test_a_text_that_the_server_fails_on_changes_nothing_for_the_others(load, status):
    def respond(request):
        fails = "poison" in text_of(request)
        return error(status, "response_format and seed are wrong", **AT_ONCE) if fails else knowing(request)

    with scripted_server(respond) as requests:
        predictor = load(concurrency=1)
        poisoned, other = predictor.pipe(["A poison.", "A rash."])
        assert unanswered_in(poisoned) == [(0, 9, f"the server gave status {status}")]
        assert (poisoned.entities, found_in(other)) == (None, RASH)
        assert requests[-1]["response_format"]["type"] == "json_schema"
        # Nothing was paid for, so it is asked again.
        requests.clear()
        list(predictor.pipe(["A poison.", "A rash."]))
        asked = set(map(text_of, requests))
        assert "A poison." in asked and "A rash." not in asked


def test_a_hang_is_repeated_and_then_reported(load):
    released = threading.Event()

    def respond(request):
        if "always" in text_of(request) or len(requests) == 1:
            released.wait()
        return knowing(request)

    with scripted_server(respond) as requests:
        try:
            once, always = load(timeout=1, retries=1, concurrency=1).pipe(["A rash.", "It always hangs."])
        finally:
            released.set()
    assert found_in(once) == RASH
    assert unanswered_in(always) == [(0, 16, "the server did not reply in time")]


@pytest.mark.parametrize(
    ("response", "advice"),
    [
        (error(401), "Check OPENAI_API_KEY"),
        (error(404, "No such model."), "(No such model.). Check the model's name"),
        (error(429, "No credit.", **AT_ONCE), "Check your quota"),
        (error(429, **{"Retry-After": "86400"}), "a wait of 86,400 seconds"),
        (error(500, **AT_ONCE), "status 500"),
        (error(400, "Past the context size."), "fewer examples"),
        (error(400, "Something is wrong."), "(Something is wrong.)"),
        (Response("<html>Please sign in</html>"), "not a chat completion"),
        (Response({"choices": None}), "not a chat completion"),
    ],
)
def test_a_server_that_fails_on_everything_stops_the_job_early(load, response, advice):
    with scripted_server(lambda _: response) as requests, pytest.raises(NerkitError) as raised:
        list(load(retries=1).pipe(f"Text {number}." for number in range(200)))
    assert advice in str(raised.value)
    assert len(requests) < 20


def test_a_server_that_is_gone_is_reported(load):
    with scripted_server(knowing):
        address = os.environ["OPENAI_BASE_URL"]
    with pytest.MonkeyPatch.context() as patch, pytest.raises(NerkitError, match="connection to the server"):
        patch.setenv("OPENAI_BASE_URL", address)
        load(retries=0)("A rash.")


def only_json_mode(request):
    return request["response_format"]["type"] == "json_schema" and "json_schema is not supported"


def no_format(request):
    return "response_format" in request and "Bad request."


def reasoning(request):
    if "max_tokens" in request:
        return "max_tokens is not supported. Use max_completion_tokens."
    return "temperature" in request and "Only the default temperature is supported."


@pytest.mark.parametrize(
    ("complaint", "format", "limit"),
    [
        (only_json_mode, "json_object", "max_tokens"),
        (no_format, None, "max_tokens"),
        (reasoning, "json_schema", "max_completion_tokens"),
    ],
)
def test_it_does_without_what_the_server_does_not_take(load, complaint, format, limit):
    def respond(request):
        return error(400, complaint(request)) if complaint(request) else knowing(request)

    with scripted_server(respond) as requests:
        documents = list(load().pipe(f"Rash {number}." for number in range(30)))
    assert list(map(found_in, documents)) == [[("ADR", "Rash")]] * 30
    assert (requests[-1].get("response_format", {}).get("type"), requests[-1][limit]) == (format, 4096)
    assert len(requests) <= 30 + 4 + 3


def test_requests_run_together_up_to_the_limit(load):
    together, lock, running, most = threading.Barrier(3), threading.Lock(), set(), []

    def respond(request):
        with lock:
            running.add(text_of(request))
            most.append(len(running))
        together.wait(timeout=30)
        with lock:
            running.remove(text_of(request))
        return knowing(request)

    with scripted_server(respond):
        texts = [f"Rash {number}." for number in range(12)]
        assert [document.text for document in load(concurrency=3).pipe(texts)] == texts
    assert max(most) == 3


def test_nothing_is_paid_for_twice(tmp_path):
    texts = ["A rash.", "A secret.", "A rash."]
    with scripted_server(knowing) as requests:
        first = nerkit.predict(build_llm(tmp_path / "one"), texts)
        assert nerkit.predict(build_llm(tmp_path / "two", concurrency=9), texts) == first
        assert len(requests) == 2
        nerkit.predict(build_llm(tmp_path / "three", name="another"), texts)
        assert len(requests) == 4
        [file] = Path(os.environ["NERKIT_LLM_CACHE"]).iterdir()
        assert stat.S_IMODE(file.stat().st_mode) == 0o600


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_a_job_that_is_killed_asks_only_for_what_it_lacks(tmp_path, number):
    texts = ["A secret.", *(f"Rash {number}." for number in range(19))]
    nerkit.write(map(nerkit.Document, texts), source := tmp_path / "texts.jsonl")
    output, model = tmp_path / "found.jsonl", build_llm(tmp_path / "model", concurrency=2)
    released, hanging = threading.Event(), threading.Semaphore(0)

    def respond(request):
        # Replies after the first of these reach the cache, but not yet the output.
        if text_of(request) in ("Rash 3.", "Rash 12.") and not released.is_set():
            hanging.release()
            released.wait()
        return knowing(request)

    with scripted_server(respond) as requests:
        command = [sys.executable, "-m", "nerkit", "predict", model, source, "--output", output]
        with subprocess.Popen(
            command,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as job:
            try:
                assert hanging.acquire(timeout=60) and hanging.acquire(timeout=60)
                job.send_signal(number)
                if number == signal.SIGINT:
                    assert "paid for" in job.stderr.readline()
                    released.set()
                job.wait(timeout=30)
            finally:
                job.kill()
                released.set()
        lost = ["Rash 3.", "Rash 12."] if number == signal.SIGKILL else []
        requests.clear()
        nerkit.predict(model, source, output=output)
        assert sorted(map(text_of, requests)) == sorted([*lost, *texts[14:]])
        assert nerkit.read(output) == nerkit.predict(model, source)


def test_a_dry_run_counts_what_is_then_sent(tmp_path):
    texts = ["A rash. " * 30, "Nausea.", "Nausea."]
    model = build_llm(tmp_path / "model", part_size=200, samples=2, max_tokens=100)
    assert nerkit.predict(model, texts, dry_run=True).requests == 6
    with scripted_server(knowing) as requests:
        cost = nerkit.predict(model, texts, dry_run=True)
        assert requests == []
        nerkit.predict(model, texts)
        characters = sum(len(message["content"]) for own in requests for message in own["messages"])
        assert (cost.requests, cost.most_output_tokens) == (len(requests), 600)
        assert characters / 5 < cost.input_tokens < characters / 3
        printed = output_of("predict", model, "--text", "Nausea.", "--text", "New.", "--dry-run")
    assert printed.startswith("This would send 2 request(s)") and "(2 more are cached)" in printed


@pytest.mark.parametrize("status", [401, 404])
def test_neither_the_address_nor_the_key_is_in_a_folder_a_log_or_a_message(tmp_path, caplog, status):
    caplog.set_level(logging.DEBUG)

    def respond(request):
        return error(status, f"{KEY} failed at {address}") if "fail" in text_of(request) else knowing(request)

    with scripted_server(respond) as requests:
        address, os.environ["OPENAI_API_KEY"] = os.environ["OPENAI_BASE_URL"], f"{KEY}\n"
        model = build_llm(tmp_path / "model")
        nerkit.predict(model, ["A rash."])
        message = refusal_of("predict", model, "--text", "It will fail.")
        files = [*model.rglob("*"), *Path(os.environ["NERKIT_LLM_CACHE"]).iterdir()]
        stored = "".join(file.read_text("latin-1") for file in files if file.is_file())
    assert requests[0]["authorization"] == f"Bearer {KEY}"
    for secret in (KEY, "127.0.0.1"):
        assert secret not in stored + message + caplog.text


def test_text_follows_no_redirect_and_takes_no_proxy_to_a_local_server(load, monkeypatch):
    with scripted_server(knowing) as elsewhere:
        other = os.environ["OPENAI_BASE_URL"]
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", other.removesuffix("/v1"))
        redirect = Response("", 307, {"Location": f"{other}/chat/completions"})
        with scripted_server(lambda _: redirect), pytest.raises(NerkitError, match="status 307"):
            load()("A rash.")
    assert elsewhere == []
