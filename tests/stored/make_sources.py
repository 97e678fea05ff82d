"""Writes a model with gaps, standalone exports of it, a list of terms and two ensembles.

Run ``python -P tests/stored/make_sources.py tests/stored/vN-sources`` with the release whose files are wanted
on ``PYTHONPATH``. It uses only public names. A folder that has been released is never written again.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import nerkit

STORED = Path(__file__).resolve().parent
GAPS = {
    "embedders": [{"type": "transformer", "name": "encoder", "dropout": 0}],
    "contextualizer": {"type": "convolution", "filters": 8},
    "decoder": {"type": "gaps", "detector": {"type": "biaffine", "hidden": 8}, "hidden": 8},
    "dropout": 0,
}
# Enough to find entities with gaps, and too little to be sure of them, so that the scores are spread out.
TRAINER = {
    "epochs": 30,
    "precision": "fp32",
    "optimizer": {"lr": 0.03},
    "discontinuous_threshold": True,
}
TERMS = """term,label,concept_id
Lipitor,Drug,D1
aspirin,Drug,D2
ASA,Drug,D2
co-codamol,Drug,D3
pain,ADR,A1
muscle pain,ADR,A2
rash,ADR,A3
"""
# The second tells a list's settings for case and hyphens from those that later became the defaults.
MORE_TEXTS = ["Muscle  pain after ASA and co-codamol .", "a rash after asa and co codamol"]


def command(*arguments):
    subprocess.run([sys.executable, "-m", "nerkit", *map(str, arguments)], check=True)


def main(output):
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        shutil.copytree(STORED / "v1" / "encoder", "encoder")
        shutil.copy(STORED / "v1" / "corpus.jsonl", ".")
        Path("terms.csv").write_text(TERMS, encoding="utf-8")
        texts = [document.text for document in nerkit.read("corpus.jsonl")] + MORE_TEXTS
        nerkit.write(map(nerkit.Document, texts), "texts.jsonl")

        data = {"train": "corpus.jsonl", "validation": "corpus.jsonl"}
        nerkit.train({"data": data, "model": GAPS, "trainer": TRAINER}, "run", device="cpu")
        shutil.copytree("run/model", "made/gaps")
        command("export", "made/gaps", "made/standalone", "--standalone")
        command("export", "made/gaps", "made/standalone-int8", "--standalone", "--int8")
        command("terms", "terms.csv", "--output", "made/terms")
        fitted = ["--validation", "corpus.jsonl"]
        command("ensemble", "made/gaps", STORED / "v1-models/tagger", "--output", "made/ensemble", *fitted)
        command("ensemble", "made/gaps", "made/terms", "--output", "made/ensemble-with-terms", *fitted)
        for model in sorted(Path("made").iterdir()):
            command("predict", model, "texts.jsonl", "--output", f"{model}.jsonl")
        shutil.copytree("made", output)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
