"""Writes a standalone export in int8, whose encoder is a graph of its own and whose decoders vote.

Run ``python -P tests/stored/make_decoders.py tests/stored/vN-decoders`` with the release whose files are
wanted on ``PYTHONPATH``. It uses only public names. A folder that has been released is never written again.
"""

import sys
import tempfile
from pathlib import Path

import nerkit

FIRST_RELEASE = Path(__file__).resolve().parent / "v1"
BIAFFINE = {"type": "biaffine", "hidden": 8, "distance": False, "interior": False, "dropout": 0}
FOREST = {
    "root": BIAFFINE,
    "continuation": BIAFFINE,
    "dim": 16,
    "extractor": {"dim": 8},
    "scratchpad": "none",
}
MEMBERS = [
    {"type": "backward_forest", **FOREST},
    {"type": "word_pairs", "hidden": 8, "channels": 8, "dilations": [1], "dropout": 0},
    "crf",
]
MODEL = {
    "embedders": [{"type": "transformer", "name": str(FIRST_RELEASE / "encoder"), "layers": 1, "dropout": 0}],
    "contextualizer": "none",
    "decoder": {"type": "vote", "members": MEMBERS},
    "selector": {"type": "threshold", "threshold": 0.5},
    "dropout": 0,
}
TRAINER = {
    "epochs": 1,
    "precision": "fp32",
    "batch_pieces": 64,
    "optimizer": {"lr": 0.02, "encoder_lr": 0.01},
}


def main(output):
    documents = nerkit.read(FIRST_RELEASE / "corpus.jsonl")
    data = {"train": documents * 250, "validation": documents}
    with tempfile.TemporaryDirectory() as scratch:
        run = Path(scratch, "run")
        nerkit.train(
            {"data": data, "model": MODEL, "trainer": TRAINER | {"calibrate": False}}, run, device="cpu"
        )
        nerkit.export(run, output / "standalone-int8", standalone=True, int8=True)
    answers = nerkit.load(output / "standalone-int8").pipe(document.text for document in documents)
    nerkit.write(answers, output / "standalone-int8.jsonl")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
