import json
import os
import socket
import subprocess
import sys
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import pytest

import nerkit
from nerkit.data.readers.opening import read_documents
from nerkit.data.records import to_record
from tests.cli import refusal_of


@pytest.fixture
def extra():
    for module in ("fastapi", "uvicorn"):
        pytest.importorskip(module, reason="needs the serve extra")


@pytest.mark.skipif(os.name != "posix", reason="needs SIGTERM")
def test_32_clients_get_the_predictors_answers_and_the_server_stops_cleanly(extra, tiny_run):
    command = [sys.executable, "-c", "from nerkit.commands.main import main; main()", "serve", tiny_run]
    environment = os.environ | {"NERKIT_API_KEY": "sesame"}
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    texts = ["\ud83d rash", *(document.text for document in read_documents("validation", "quickstart"))]

    def ask(text):
        headers = {"Content-Type": "application/json", "Authorization": "Bearer sesame"}
        request = urllib.request.Request(
            f"{url}/predict", json.dumps({"documents": [text]}).encode(), headers
        )
        with direct.open(request, timeout=60) as response:
            return json.load(response)["documents"][0]

    flags = ["--port", "0", "--threshold", "0.05"]
    with subprocess.Popen([*command, *flags], stderr=subprocess.PIPE, text=True, env=environment) as server:
        try:
            expected = list(map(to_record, nerkit.load(tiny_run, threshold=0.05).pipe(texts)))
            url = next(line for line in server.stderr if line.startswith("Serving on")).split()[2]
            with ThreadPoolExecutor(32) as clients:
                answers = list(clients.map(ask, texts))
        finally:
            server.terminate()
        assert (server.wait(60), server.stderr.read()) == (0, "")
    entities = [entity for record in expected for entity in record["entities"]]
    for entity in entities:
        entity["score"] = pytest.approx(entity["score"], abs=1e-4)
    assert entities and answers == expected
    assert url.startswith("http://127.0.0.1:")


def test_a_taken_port_is_found_before_the_model_loads(extra):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Choose another --host or --port" in refusal_of(
            "serve", "absent", "--port", taken.getsockname()[1]
        )
        with pytest.raises(nerkit.NerkitError, match="Choose another `host` or `port`"):
            nerkit.serve("absent", port=taken.getsockname()[1])


def test_an_empty_key_does_not_leave_the_server_open(extra, monkeypatch):
    monkeypatch.setenv("NERKIT_API_KEY", " ")
    assert "NERKIT_API_KEY is empty" in refusal_of("serve", "absent", "--port", "0")


def test_only_an_open_server_beyond_loopback_is_warned_about(extra, caplog):
    from nerkit.deployment.server.running import warn_if_exposed

    for address, key in [("127.0.0.1", None), ("::1", None), ("0.0.0.0", "sesame")]:
        warn_if_exposed(address, key)
    assert not caplog.text
    warn_if_exposed("0.0.0.0", None)
    assert "NERKIT_API_KEY" in caplog.text


def test_without_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "fastapi", None)
    assert 'pip install ".[serve]"' in refusal_of("serve", "absent")


@pytest.mark.parametrize("option", [("--port", 70_000), ("--max-body", 0), ("--max-queue", 0)])
def test_a_number_out_of_range(extra, option):
    assert "at least 1" in refusal_of("serve", "absent", *option)
