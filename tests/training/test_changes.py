"""A run is not taken for finished, nor recovered, after its plugins or its local files have changed."""

import json
import runpy
import signal
import sys

import pytest

import nerkit
from nerkit.config.plugin_code import code_fingerprint, plugin_fingerprints
from nerkit.config.plugins import include_package
from nerkit.data.io.downloads import DownloadError
from nerkit.training.loop.trainer import Trainer
from nerkit.training.recovery import first_release
from nerkit.training.unseen import unseen_candidates
from tests.tiny import AWKWARD, experiment

PLUGIN = """
import nerkit

@nerkit.Schedule.register("steady")
class Steady(nerkit.Schedule):
    def factor(self, step, steps):
        from steady_rates import RATE
        return RATE
"""
CHANGED = "the code of the schedule 'steady' has changed"


@pytest.fixture
def install(tmp_path, own_registry, monkeypatch):
    """Writes the plugin and the module that it imports, and loads them as a new process would."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def forget():
        own_registry()
        for module in ("steady", "steady_rates"):
            sys.modules.pop(module, None)

    def write_and_import(plugin=PLUGIN, rate=1.0):
        forget()
        (tmp_path / "steady.py").write_text(plugin)
        (tmp_path / "steady_rates.py").write_text(f"RATE = {rate}")
        include_package(str(tmp_path / "steady.py"))

    yield write_and_import
    forget()


@pytest.fixture
def config(tiny_corpus, tmp_path):
    path = tmp_path / "config.json"
    path.write_text(json.dumps(experiment(tiny_corpus, decoder="tagger", epochs=1, schedule="steady")))
    return str(path)


def train_for_a_step(config, folder, monkeypatch):
    step = Trainer._step
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Trainer, "_step", lambda *given: (step(*given), signal.raise_signal(signal.SIGTERM)))
        nerkit.train(config, folder, device="cpu", recover=True)


def test_a_sweep_refuses_changed_code_but_not_changed_comments(install, config, tmp_path):
    def failures():
        (row,) = nerkit.sweep(config, tmp_path / "sweep", device="cpu")
        return "".join(row["failed"].values())

    install()
    assert not failures()
    install(PLUGIN.replace("return RATE", "return RATE / 2"))
    assert CHANGED in failures()
    install(rate=0.5)
    assert CHANGED in failures()
    install(PLUGIN + "# A note to myself.\n")
    assert not failures()


def test_so_does_an_audit(install, config, tmp_path):
    def audit():
        return unseen_candidates(
            AWKWARD, 2, config, tmp_path / "audit", variables={}, overrides={}, device="cpu"
        )

    install()
    audit()
    install(rate=0.5)
    with pytest.raises(nerkit.NerkitError, match=CHANGED):
        audit()


def test_so_does_recovery(install, config, tmp_path, monkeypatch):
    install()
    train_for_a_step(config, tmp_path / "run", monkeypatch)
    install(rate=0.5)
    with pytest.raises(nerkit.NerkitError, match=CHANGED):
        nerkit.train(config, tmp_path / "run", device="cpu", recover=True)


def test_a_finished_run_of_the_first_release_is_still_read(install, config, tmp_path):
    install()
    metrics = nerkit.train(config, tmp_path / "run", device="cpu")
    del metrics["plugins"], metrics["files"]
    (tmp_path / "run" / "metrics.json").write_text(json.dumps(metrics))
    assert nerkit.train(config, tmp_path / "run", device="cpu", recover=True) == metrics


def test_in_a_script_only_what_the_component_uses_counts(tmp_path, own_registry):
    def fingerprints(name, rate, rest):
        own_registry()
        script = PLUGIN.replace("from steady_rates import RATE", "pass") + f"\nRATE = {rate}\n{rest}\n"
        (tmp_path / name).write_text(script)
        script_globals = runpy.run_path(str(tmp_path / name), run_name="__main__")
        # runpy empties the module that it ran.
        script_globals["Steady"].factor.__globals__.update(script_globals)
        return plugin_fingerprints(nerkit.Schedule, {"type": "steady"})

    first = fingerprints("a.py", 1.0, "recover = False")
    assert (
        fingerprints("b.py", 1.0, "recover = True") == first != fingerprints("c.py", 0.5, "recover = False")
    )


def test_changed_vectors_are_refused_and_missing_ones_are_not_needed(tiny_corpus, tmp_path):
    vectors = tmp_path / "vectors.txt"
    vectors.write_text("pain 1 2\n")
    config = experiment(tiny_corpus, decoder="tagger", epochs=1)
    config["model"]["embedders"] = [{"type": "word_vectors", "source": str(vectors)}]
    metrics = nerkit.train(config, tmp_path / "run", device="cpu")
    vectors.write_text("pain 3 4\n")
    with pytest.raises(nerkit.NerkitError, match=r"vectors\.txt has changed"):
        nerkit.train(config, tmp_path / "run", device="cpu", recover=True)
    vectors.unlink()
    harmless = {"trainer.workers": 2, "card.license": "mit"}
    assert nerkit.train(config, tmp_path / "run", overrides=harmless, device="cpu", recover=True) == metrics


def test_a_run_of_the_first_release_keeps_its_rules_through_two_recoveries(tmp_path, monkeypatch):
    def offline(*_):
        raise DownloadError("no network")

    monkeypatch.setattr("nerkit.features.vectors.fetch", offline)
    config = experiment([*AWKWARD, nerkit.Document("once once", [])], decoder="tagger", epochs=3)
    config["data"]["validation"] = AWKWARD[:1]
    config["model"]["embedders"] = [{"type": "word_vectors", "source": "glove"}]
    with monkeypatch.context() as patch:
        # Its checkpoints had no such key, and its log said when it went on without GloVe.
        patch.setattr(first_release, "IDENTITY_KEY", "another key")
        patch.setattr(first_release, "began_in_first_release", lambda _: True)
        (tmp_path / "log").write_text(
            "2026-01-05 09:00:00,000 Training without GloVe: the word vectors are learned.\n"
        )
        patch.setattr("nerkit.runs.folder.RunFolder._delete_run", lambda _: None)
        train_for_a_step(config, tmp_path, monkeypatch)
    train_for_a_step(config, tmp_path, monkeypatch)
    metrics = nerkit.train(config, tmp_path, device="cpu", recover=True)
    assert (len(metrics["history"]), metrics["data"]["train"]["documents"]) == (3, len(AWKWARD) + 1)
    assert "once" in (tmp_path / "model" / "embedders" / "0" / "words.json").read_text()


@pytest.mark.parametrize("wrapper", ["property", "cached_property", "classmethod", "staticmethod"])
def test_in_a_script_a_wrapped_method_counts(wrapper, tmp_path):
    def fingerprint(factor):
        (script := tmp_path / f"script{factor}.py").write_text(
            "from functools import cached_property\nimport nerkit\nclass Mine(nerkit.Metric):\n"
            f"    @{wrapper}\n    def factor(self):\n        return {factor}\n"
        )
        return code_fingerprint(runpy.run_path(str(script), run_name="__main__")["Mine"])

    assert fingerprint(1) != fingerprint(2)
