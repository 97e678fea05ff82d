"""Training in a real process: a terminal that closes, ``nohup``, and the variables of our libraries."""

import json
import os
import signal
import subprocess
import sys

import pytest

import nerkit
from nerkit.training.loop.checkpoints import read_record
from nerkit.training.loop.interrupts import Interrupts
from tests.tiny import experiment, model_config, untrained

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs fork and a pseudo-terminal")

HANGING_UP = """
import json, os, pty, signal, sys
import nerkit
from nerkit.training.loop import trainer
from tests.tiny import AWKWARD

signal.signal(signal.SIGHUP, signal.SIG_DFL)
terminal, own_end = pty.openpty()
os.dup2(own_end, 2)
validate = trainer.validate

def hang_up(*arguments):
    os.close(terminal)
    signal.raise_signal(signal.SIGHUP)
    return validate(*arguments)

trainer.validate = hang_up
nerkit.train(json.loads(sys.argv[1]), sys.argv[2], overrides={"data.train": AWKWARD}, device="cpu")
"""


def test_a_closed_terminal_leaves_a_checkpoint_and_no_copy_of_the_text(tiny_corpus, tmp_path):
    temporary = tmp_path / "temporary"
    temporary.mkdir()
    config = json.dumps(experiment(tiny_corpus, decoder="tagger"))
    done = subprocess.run(
        [sys.executable, "-c", HANGING_UP, config, tmp_path / "run"],
        env=os.environ | {"TMPDIR": str(temporary)},
        timeout=600,
    )
    assert done.returncode == 128 + signal.SIGHUP
    assert len(read_record(tmp_path / "run" / "checkpoint.safetensors")["progress"]["history"]) == 1
    assert not [path for path in temporary.rglob("*") if path.is_file() and b"aspirin" in path.read_bytes()]


def test_under_nohup_a_closed_terminal_stops_nothing():
    before = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        with Interrupts(launched=False) as interrupts:
            signal.raise_signal(signal.SIGHUP)
    finally:
        signal.signal(signal.SIGHUP, before)
    assert not interrupts.received


def test_a_forked_worker_turns_the_tokenizers_threads_off(tiny_corpus, tmp_path, monkeypatch, own_registry):

    @nerkit.Augmenter.register("witness")
    class Witness(nerkit.Augmenter):
        def augment(self, sentence, rng):
            (tmp_path / "seen").write_text(os.environ["TOKENIZERS_PARALLELISM"])
            return sentence

    monkeypatch.setenv("TOKENIZERS_PARALLELISM", "true")
    config = experiment(tiny_corpus, decoder="tagger", epochs=1, workers=1, augmenters=["witness"])
    nerkit.train(config, tmp_path / "run", device="cpu")
    assert ((tmp_path / "seen").read_text(), os.environ["TOKENIZERS_PARALLELISM"]) == ("false", "true")


@pytest.mark.parametrize("chosen", [None, "false"])
def test_no_service_is_asked_to_convert_weights_unless_the_user_wants_it(tiny_encoder, monkeypatch, chosen):
    from transformers.utils.import_utils import is_env_variable_true

    monkeypatch.setenv("DISABLE_SAFETENSORS_CONVERSION", "false")
    if chosen is None:
        monkeypatch.delenv("DISABLE_SAFETENSORS_CONVERSION")
    untrained(model_config(tiny_encoder))
    assert is_env_variable_true("DISABLE_SAFETENSORS_CONVERSION") == (chosen is None)
