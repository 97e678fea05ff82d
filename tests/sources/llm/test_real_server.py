"""The whole path against `transformers serve`. The model is too small to prove more than the protocol."""

import os
import socket
import subprocess
import sys
import time
from importlib.util import find_spec

import pytest

import nerkit
from tests.chat import LABELS
from tests.cli import output_of
from tests.documents import annotated

pytestmark = pytest.mark.download

NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"
PAIRS = [
    *[("Lipitor", "cramps"), ("Aspirin", "heartburn"), ("Zoloft", "nausea")],
    *[("Arava", "hives"), ("Nexium", "headaches"), ("Lyrica", "dizziness"), ("Crestor", "fatigue")],
]
GOLD = [annotated(f"{drug} gave me {effect}.", ("Drug", drug), ("ADR", effect)) for drug, effect in PAIRS]


@pytest.fixture
def server_log(tmp_path, monkeypatch):
    if not (find_spec("fastapi") and find_spec("onnxruntime")):
        pytest.skip("needs the serve and onnx extras")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "transformers.cli.transformers", "serve", NAME, "--host", "127.0.0.1"]
    command += ["--port", str(port), "--device", "cpu", "--dtype", "float32"]
    environment = os.environ | {"HF_HUB_DISABLE_TELEMETRY": "1", "PYTHONUNBUFFERED": "1"}
    log = tmp_path / "server.log"
    with (
        log.open("w") as stream,
        subprocess.Popen(command, stdout=stream, stderr=stream, env=environment) as server,
    ):
        try:
            deadline = time.monotonic() + 300
            while "Uvicorn running" not in log.read_text():
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.2)
            monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{port}/v1")
            yield log
        finally:
            server.kill()


def test_a_real_model_is_asked_scored_distilled_and_exported(server_log, tiny_encoder, tmp_path):
    examples, check, texts = GOLD[:3], GOLD[3:4], [nerkit.Document(own.text) for own in GOLD[4:]]
    teacher, student, export = (tmp_path / name for name in ("teacher", "student", "export"))
    variables = {"labels": LABELS, "name": NAME, "examples": examples}
    nerkit.build("llm", teacher, variables=variables, overrides={"source.max_tokens": 120})

    assert nerkit.evaluate(teacher, check)["correct"] > 0
    variables = {"teacher": str(teacher), "text": texts, "validation": check, "encoder": tiny_encoder}
    nerkit.train("distill", student, variables=variables | {"epochs": 1, "layers": 0}, device="cpu")
    output_of("export", student, export)
    assert sorted(nerkit.load(export).labels) == sorted(LABELS)

    request_count = server_log.read_text().count("POST /v1/chat/completions")
    taught = {entity.text for own in nerkit.predict(teacher, texts) for entity in own.entities or ()}
    assert taught & {word for pair in PAIRS[4:] for word in pair}
    assert server_log.read_text().count("POST /v1/chat/completions") == request_count >= 4
