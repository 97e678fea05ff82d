"""Runs that are stopped, killed or starved of disk, and then recovered."""

import errno
import json
import multiprocessing
import os
import random
import signal
import time
from pathlib import Path

import pytest
import torch

import nerkit
from nerkit.models import saving
from nerkit.training.inputs.loader import Loader
from nerkit.training.loop import checkpoints
from nerkit.training.loop.updating import Updater
from tests.signals import skip_if_ignored
from tests.tiny import AWKWARD, experiment, write_corpus

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")


@pytest.fixture(scope="module")
def config(tmp_path_factory, tiny_encoder):
    data = write_corpus(tmp_path_factory.mktemp("data") / "data.jsonl", AWKWARD * 2)
    return experiment(
        data, tiny_encoder, epochs=3, batch_pieces=24, checkpoint_minutes=0, keep_empty=0.5, patience=5
    )


@pytest.fixture(scope="module")
def unbroken(config, tmp_path_factory):
    nerkit.train(config, folder := tmp_path_factory.mktemp("unbroken"), device="cpu")
    return outcome(folder)


def outcome(folder):
    history = json.loads((folder / "metrics.json").read_text())["history"]
    saved = [(folder / "model" / name).read_bytes() for name in ("model.safetensors", "nerkit.json")]
    return [record | {"seconds": 0} for record in history], saved


def at_call(monkeypatch, owner, name, number, action):
    calls, original = [], getattr(owner, name)

    def counted(*arguments):
        calls.append(arguments)
        if len(calls) == number:
            action(*arguments)
        return original(*arguments)

    monkeypatch.setattr(owner, name, counted)


def _train_until_killed(config, folder, victim, number, started):
    def die(*arguments):
        if victim == "checkpoint":
            arguments[1].write_bytes(b"half a file")
        os.kill(os.getpid(), signal.SIGKILL)

    patch = pytest.MonkeyPatch()
    at_call(patch, Updater, "__call__", 1, lambda *_: started.set())
    if victim:
        at_call(patch, checkpoints if victim == "checkpoint" else saving, "write_tensors", number, die)
    nerkit.train(config, folder, device="cpu", recover=True)


def test_a_run_killed_again_and_again_ends_bit_for_bit_like_an_unbroken_one(config, unbroken, tmp_path):
    # A fork server imports torch once for all the victims.
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(
        [__name__, "nerkit.training.run", "transformers.models.bert.modeling_bert"]
    )
    rng = random.Random(0)
    for victim, number in [
        ("checkpoint", 1),
        ("checkpoint", 3),
        ("model", 1),
        (None, 0),
        (None, 0),
        (None, 0),
    ]:
        process = context.Process(
            target=_train_until_killed, args=(config, tmp_path, victim, number, started := context.Event())
        )
        process.start()
        if victim is None:
            while process.is_alive() and not started.wait(0.05):
                pass
            time.sleep(rng.uniform(0, 0.3))
            process.kill()
        process.join()
        assert process.exitcode == -signal.SIGKILL or (victim is None and process.exitcode == 0)
    nerkit.train(config, tmp_path, device="cpu", recover=True)
    assert outcome(tmp_path) == unbroken
    assert not list(tmp_path.rglob("*.partial"))


@pytest.mark.parametrize(
    ("name", "times", "ending"),
    [("SIGINT", 1, KeyboardInterrupt), ("SIGTERM", 2, SystemExit), ("SIGHUP", 2, SystemExit)],
)
def test_a_signal_saves_first(config, unbroken, name, times, ending, tmp_path, monkeypatch):
    number = getattr(signal, name)
    if name == "SIGHUP":
        skip_if_ignored(name)
    rarely = {"trainer.checkpoint_minutes": 99}
    before = signal.getsignal(number)
    at_call(
        monkeypatch, Updater, "__call__", 8, lambda *_: [signal.raise_signal(number) for _ in range(times)]
    )
    with pytest.raises(ending):
        nerkit.train(config, tmp_path, overrides=rarely, device="cpu")
    assert checkpoints.read_record(tmp_path / "checkpoint.safetensors")["progress"]["step"] == 8
    assert signal.getsignal(number) == before
    nerkit.train(config, tmp_path, overrides=rarely, device="cpu", recover=True)
    assert outcome(tmp_path) == unbroken


@pytest.fixture
def out_of_disk(config, tmp_path, monkeypatch):
    def full(tensors, path, metadata):
        path.write_bytes(b"half a file")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    at_call(monkeypatch, checkpoints, "write_tensors", 4, full)
    with pytest.raises(nerkit.NerkitError, match=r"No space left.*--recover"):
        nerkit.train(config, tmp_path / "run", device="cpu")
    return tmp_path / "run"


def test_a_full_disk_leaves_the_last_checkpoint(config, unbroken, out_of_disk):
    assert checkpoints.read_record(out_of_disk / "checkpoint.safetensors")["progress"]["step"] == 3
    metrics = nerkit.train(config, out_of_disk, device="cpu", recover=True)
    assert outcome(out_of_disk) == unbroken
    assert nerkit.train(config, out_of_disk, device="cpu", recover=True) == metrics


def test_a_changed_config_or_changed_data_is_refused_by_name(config, out_of_disk):
    with pytest.raises(nerkit.NerkitError, match=r"model\.embedders\.1\.hidden was 24, and is 8"):
        nerkit.train(config, out_of_disk, overrides={"model.embedders.1.hidden": 8}, recover=True)
    data = Path(config["data"]["train"])
    original = data.read_text()
    try:
        data.write_text(original.replace("knees", "knuts"))
        with pytest.raises(nerkit.NerkitError, match="the train data has changed"):
            nerkit.train(config, out_of_disk, recover=True)
    finally:
        data.write_text(original)


@pytest.mark.parametrize("adapts", [False, True], ids=["layer decay", "lora"])
def test_recovery_is_exact_with_every_part_of_training_at_once(config, adapts, tmp_path, monkeypatch):
    if adapts:
        pytest.importorskip("peft", reason="needs the lora extra")
    data = config["data"]["train"]
    overrides = {
        "data.train": [{"path": data, "weight": 1.5}, {"path": data, "weight": 0.4}],
        "model.decoder.continuation.loss": "focal",
        "trainer.epochs": 2,
        "trainer.augmenters": ["mention_replacement", "case", {"type": "typos", "rate": 0.3}],
        "trainer.callbacks": ["adversarial"],
        "trainer.optimizer.layer_decay": 0.8,
        "trainer.lora": {"rank": 2, "dropout": 0.1} if adapts else None,
    }
    nerkit.train(config, tmp_path / "unbroken", overrides=overrides, device="cpu")
    at_call(monkeypatch, Updater, "__call__", 8, lambda *_: os.kill(os.getpid(), signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        nerkit.train(config, tmp_path / "broken", overrides=overrides, device="cpu")
    nerkit.train(config, tmp_path / "broken", overrides=overrides, device="cpu", recover=True)
    assert outcome(tmp_path / "broken") == outcome(tmp_path / "unbroken")


def test_workers_change_nothing_that_is_learned(config, tmp_path):
    for workers in (0, 2):
        overrides = {"trainer.workers": workers, "trainer.augmenters": ["typos"], "trainer.epochs": 1}
        nerkit.train(config, tmp_path / str(workers), overrides=overrides, device="cpu")
    assert outcome(tmp_path / "0") == outcome(tmp_path / "2")


@pytest.mark.parametrize(("owner", "method"), [(Updater, "__call__"), (Loader, "_make")])
def test_an_error_leaves_no_worker_behind(config, tmp_path, monkeypatch, owner, method):
    before = set(multiprocessing.active_children())
    at_call(monkeypatch, owner, method, 2, lambda *_: 1 / 0)
    # The traceback is kept, as that of an uncaught error is, so nothing in it is collected.
    with pytest.raises(ZeroDivisionError) as _kept:
        nerkit.train(config, tmp_path / "run", overrides={"trainer.workers": 2}, device="cpu")
    assert set(multiprocessing.active_children()) <= before


def test_the_loss_scale_is_restored(tmp_path):
    model = torch.nn.Linear(1, 1)
    optimizer = torch.optim.SGD(model.parameters())
    before, after = (torch.amp.GradScaler("cpu", init_scale=scale) for scale in (4.0, 512.0))
    checkpoints.Checkpoint(tmp_path / "file", model, optimizer, before, {}).save(checkpoints.Progress(), {})
    checkpoints.Checkpoint(tmp_path / "file", model, optimizer, after, {}).restore()
    assert after.get_scale() == 4
