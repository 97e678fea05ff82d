"""Writes a model with an attribute head, and a standalone export of it.

Run ``python -P tests/stored/make_attributes.py tests/stored/vN-attributes`` with the release whose files are
wanted on ``PYTHONPATH``. It uses only public names. A folder that has been released is never written again.
"""

import shutil
import sys
import tempfile
from pathlib import Path

import nerkit

MODEL = {
    "embedders": [{"type": "characters", "hidden": 8}],
    "contextualizer": {"type": "convolution", "filters": 4},
    "decoder": {"type": "spans", "detector": {"type": "biaffine", "hidden": 8}},
    "attributes": {"head": {"hidden": 16, "dropout": 0}, "min_examples": 1},
    "dropout": 0,
}
TRAINER = {"epochs": 300, "precision": "fp32", "optimizer": {"lr": 0.005}, "tune": False}
CUES = {"no": {"negated": True}, "slight": {"severity": "mild"}, "awful": {"severity": "bad"}, "had": {}}


def corpus():
    for cue, attributes in CUES.items():
        for symptom in ("rash", "cough", "joint pain"):
            text = f"{cue} {symptom} today"
            place = (len(cue) + 1, len(cue) + 1 + len(symptom))
            yield nerkit.Document(text, [nerkit.Entity("ADR", [place], meta={"attributes": attributes})])


def main(output):
    documents = list(corpus())
    config = {"data": {"train": documents, "validation": documents}, "model": MODEL, "trainer": TRAINER}
    with tempfile.TemporaryDirectory() as scratch:
        nerkit.train(config, Path(scratch, "run"), device="cpu")
        shutil.copytree(Path(scratch, "run", "model"), output / "network")
    nerkit.export(output / "network", output / "standalone", standalone=True)
    for name in ("network", "standalone"):
        answers = nerkit.load(output / name).pipe(document.text for document in documents)
        nerkit.write(answers, output / f"{name}.jsonl")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
