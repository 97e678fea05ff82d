"""Writes a list of terms that promises a precision.

Run ``python -P tests/stored/make_promise.py tests/stored/vN-promise`` with the release whose files are wanted
on ``PYTHONPATH``. It uses only public names. A folder that has been released is never written again.
"""

import sys
import tempfile
from pathlib import Path

import nerkit

TERMS = [["aspirin", "Drug", "D1"], ["rash", "ADR", "A1"]]


def corpus():
    for number in range(80):
        drug = nerkit.Entity("Drug", [(0, 7)], meta={"concepts": ["D1"]})
        rash = nerkit.Entity("ADR", [(9, 13)], meta={"concepts": ["A1"]})
        yield nerkit.Document(f"aspirin, rash {number}", [drug, rash] if number % 2 else [drug])


def main(output):
    documents = list(corpus())
    with tempfile.TemporaryDirectory() as scratch:
        nerkit.build({"source": {"type": "terms", "terms": TERMS}}, Path(scratch, "terms"))
        nerkit.calibrate(Path(scratch, "terms"), documents, output / "terms", min_precision=0.9, match="full")
    answers = nerkit.load(output / "terms").pipe(document.text for document in documents[:6])
    nerkit.write(answers, output / "terms.jsonl")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
