"""``--force`` keeps the earlier run until the new one has a checkpoint."""

import shutil
from pathlib import Path

import pytest
import torch

import nerkit
from nerkit.runs.folder import RunFolder
from nerkit.training.loop.updating import Updater
from tests.tiny import AWKWARD, experiment


def contents(folder):
    return {
        str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()
    }


@pytest.fixture(scope="module")
def config(tiny_corpus):
    return experiment(tiny_corpus, decoder="tagger", epochs=1, callbacks=[{"type": "jsonl", "every": 1}])


@pytest.fixture(scope="module")
def finished(config, tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    nerkit.train(config, folder, overrides={"data.train": AWKWARD}, device="cpu")
    return folder


@pytest.fixture
def run(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "run")


@pytest.mark.parametrize(
    ("place", "error"),
    [
        ("nerkit.training.callbacks.jsonl.JsonLinesLog.on_start", RuntimeError),
        ("nerkit.training.callbacks.jsonl.JsonLinesLog.on_start", KeyboardInterrupt),
        ("torch.optim.AdamW.__init__", ValueError),
        ("nerkit.models.model.Model.forward", torch.OutOfMemoryError),
        ("nerkit.training.loop.trainer.validate", RuntimeError),
    ],
)
def test_whatever_fails_at_the_start_leaves_the_earlier_run(config, finished, run, monkeypatch, place, error):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr(place, fail)
    with pytest.raises((error, nerkit.NerkitError)):
        nerkit.train(config, run, overrides={"seed": 2}, force=True, device="cpu")
    assert contents(run) == contents(finished)


def test_a_run_that_is_killed_at_its_start_loses_nothing_and_can_go_on(config, finished, run, monkeypatch):
    killed = run.with_name("killed")
    update = Updater.__call__

    def copy_the_folder(*arguments):
        shutil.copytree(run, killed)
        return update(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(Updater, "__call__", copy_the_folder)
        nerkit.train(config, run, overrides={"seed": 2}, force=True, device="cpu")
    assert contents(killed / "replaced_run") == contents(finished)
    with pytest.raises(nerkit.NerkitError, match="replaced_run"):
        nerkit.load(killed)
    nerkit.train(config, killed, overrides={"seed": 2}, recover=True, device="cpu")
    assert contents(killed / "model") == contents(run / "model") != contents(finished / "model")
    assert not (killed / "replaced_run").exists() and not (run / "replaced_run").exists()


def test_a_move_that_was_cut_off_is_undone_by_the_next_run(finished, run, monkeypatch):
    rename = Path.rename

    def rename_until_the_config(path, target):
        if path.name == "config.json":
            raise SystemExit
        return rename(path, target)

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Path, "rename", rename_until_the_config)
        RunFolder(run)._set_aside()
    assert not (run / "model").exists()
    with RunFolder(run).claimed(force=False, recover=True):
        assert contents(run) == contents(finished)
