"""Trackers that are given odd keys, cannot start, or fail in the middle of a run."""

import signal
import socket

import pytest

import nerkit
from nerkit.training.callbacks.jsonl import JsonLinesLog
from nerkit.training.loop.trainer import Trainer
from tests.tiny import experiment


@pytest.fixture
def train(tiny_corpus, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path / 'mlflow.db'}")
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
    monkeypatch.setenv("WANDB_MODE", "offline")
    for folder in ("CACHE", "CONFIG", "DATA"):
        monkeypatch.setenv(f"WANDB_{folder}_DIR", str(tmp_path / "home"))

    def with_callbacks(*callbacks, **options):
        config = experiment(tiny_corpus, decoder="tagger", batch_sentences=4, callbacks=list(callbacks))
        return nerkit.train(config, tmp_path / "run", device="cpu", **options)

    return with_callbacks


def unreachable(*_, **__):
    raise ConnectionError("the store went away")


def test_any_label_is_a_key_that_mlflow_takes(train):
    mlflow = pytest.importorskip("mlflow", reason="needs the mlflow extra")
    labels = ["Aches & Pains", "Aches + Pains", "dose (mg)", "a//b/", "x" * 300, "x" * 301, "Größe"]
    train("mlflow", overrides={"data.rename": {label: f"new{n}" for n, label in enumerate(labels)}})
    client = mlflow.MlflowClient()
    (run,) = client.search_runs([client.get_experiment_by_name("nerkit").experiment_id])
    renamed = {key: value for key, value in run.data.params.items() if key.startswith("data.rename.")}
    assert sorted(renamed.values()) == [f"new{n}" for n in range(len(labels))]
    assert (renamed["data.rename.Aches _ Pains"], renamed["data.rename.Größe"]) == ("new0", "new6")


def test_a_bad_address_is_one_message_and_keeps_the_earlier_model(train, tmp_path, monkeypatch):
    pytest.importorskip("mlflow", reason="needs the mlflow extra")
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    train()
    weights = tmp_path / "run" / "model" / "model.safetensors"
    before = weights.read_bytes()
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        for address in (f"http://127.0.0.1:{not_listening.getsockname()[1]}", "sqlite+nonsense:///x.db"):
            with pytest.raises(nerkit.NerkitError, match=r"could not be started.*tracking_uri"):
                train({"type": "mlflow", "tracking_uri": address}, force=True)
    assert weights.read_bytes() == before


@pytest.mark.parametrize(
    ("name", "methods"),
    [
        ("mlflow", ["mlflow.MlflowClient.log_batch", "mlflow.MlflowClient.set_terminated"]),
        ("wandb", ["wandb.Run.log"]),
        ("tensorboard", ["torch.utils.tensorboard.SummaryWriter.add_scalar"]),
    ],
)
def test_training_outlasts_a_tracker_and_says_so(train, tmp_path, monkeypatch, name, methods):
    library = pytest.importorskip(name, reason=f"needs the {name} extra")
    step = Trainer._step

    def break_the_tracker(*arguments):
        for method in methods:
            monkeypatch.setattr(method, unreachable)
        step(*arguments)

    monkeypatch.setattr(Trainer, "_step", break_the_tracker)
    metrics = train({"type": name, "every": 1})
    if name == "wandb":
        library.teardown()
    assert len(metrics["history"]) == 2 and "validation" in metrics
    assert (tmp_path / "run" / "log").read_text().count("the store went away). Training goes on") == 1


def test_a_tracker_is_tried_again_after_the_epoch(train, monkeypatch):
    sent = []

    def fail_once(_, event):
        sent.append((event["event"], event["step"]))
        if len(sent) == 1:
            unreachable()

    monkeypatch.setattr(JsonLinesLog, "_append", fail_once)
    train({"type": "jsonl", "every": 1})
    assert sent == [("step", 1), ("epoch", 2), ("step", 3), ("step", 4), ("epoch", 4)]


def test_a_run_is_recovered_while_its_tracker_is_down(train, monkeypatch, caplog):
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(JsonLinesLog, "on_step", lambda *_: signal.raise_signal(signal.SIGTERM))
        train("jsonl")
    monkeypatch.setattr(JsonLinesLog, "_connect", unreachable)
    assert "validation" in train("jsonl", recover=True)
    assert "Training goes on" in caplog.text
