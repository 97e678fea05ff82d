"""Writes the files that hold a new format version: ``python -m tests.stored.make tests/stored/vN``.

A folder that has been released is never written again. The weights are random, and no step changes them.
"""

import contextlib
import json
import os
import signal
import sys
from dataclasses import replace
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file

import nerkit
from nerkit.data.writers.opening import write_documents
from nerkit.training.loop.updating import Updater
from tests.tiny import AWKWARD, build_encoder, write_corpus

SMALL = {"hidden": 4}
MODEL = {
    "embedders": [
        {"type": "transformer", "name": "encoder", "mix_layers": 2},
        {"type": "word_vectors", "dim": 4, "lstm": 2},
        {"type": "pos", "dim": 4},
        {"type": "position", "dim": 4},
        {"type": "characters", "dim": 4, **SMALL},
    ],
    "contextualizer": {"type": "convolution", "filters": 4},
    "decoder": {
        "type": "forest",
        "root": {
            "type": "boundary_regression",
            "feature_maps": {"type": "parallel", "layers": 2, "dim": 4},
            "proposer": {"type": "listed", "widths": [1, 2]},
            "extractor": {"dim": 8},
            "regressor": {"type": "start_length", **SMALL},
            **SMALL,
        },
        "continuation": {"type": "biaffine", **SMALL},
        "extractor": {"type": "lstm", "width_dim": 4, **SMALL},
        "scratchpad": {"type": "lstm", **SMALL},
        "dim": 8,
        "max_paths": 4096,
    },
    "selector": {"threshold": 0.3},
}
CONFIG = {
    "data": {"train": "corpus.jsonl", "validation": "corpus.jsonl"},
    "model": MODEL,
    "trainer": {
        "epochs": 2,
        "batch_pieces": 32,
        "precision": "fp32",
        "optimizer": {"lr": 0},
        "calibrate": False,
    },
}


def tagged(document):
    words = document.text.split()
    starts = [sum(len(word) + 1 for word in words[:number]) for number in range(len(words))]
    tokens = [(start, start + len(word)) for start, word in zip(starts, words, strict=True)]
    return replace(document, tokens=tokens, pos=["LONG" if len(word) > 3 else "SHORT" for word in words])


def stop_in_the_second_epoch():
    update = Updater.__call__

    def changed(self, batches, step, factor):
        if step == 0:
            # Unlike any weights that the config builds, so that a test can tell that these were loaded.
            for parameter in self.model.parameters():
                torch.nn.init.normal_(parameter, std=0.4)
        if Path("run/model").exists():
            os.kill(os.getpid(), signal.SIGTERM)
        return update(self, batches, step, factor)

    Updater.__call__ = changed


def main(folder):
    folder.mkdir()
    os.chdir(folder)
    build_encoder("encoder", hidden_size=8, intermediate_size=8)
    write_corpus(Path("corpus.jsonl"), map(tagged, AWKWARD))
    stop_in_the_second_epoch()
    with contextlib.suppress(SystemExit):
        nerkit.train(CONFIG, "run", device="cpu")
    tagger = "run/model/pos_tagger/tagger.safetensors"
    save_file({name: torch.randn_like(tensor) for name, tensor in load_file(tagger).items()}, tagger)
    write_documents(nerkit.load("run").pipe(document.text for document in AWKWARD), Path("found.jsonl"))
    # No path of the machine that made them is kept.
    metrics = json.loads(Path("run/metrics.json").read_text()) | {"directory": "."}
    Path("run/metrics.json").write_text(json.dumps(metrics, indent=2) + "\n")
    Path("run/.lock").unlink()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
