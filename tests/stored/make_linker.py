"""Writes a list of terms with a linker and context rules.

Run ``python -P tests/stored/make_linker.py tests/stored/vN-linker`` with the release whose files are wanted
on ``PYTHONPATH``. It uses only public names. A folder that has been released is never written again.
"""

import sys
import tempfile
from pathlib import Path

import nerkit

TERMS = ["rash", "rashes", "red rash", "itch", "itchy", "JP", "joint pains", "pain", "sore", "fog", "cough"]
TEXTS = [
    "No rash or cough, but joint pains.",
    "The joint pain (JP) is back, and I am sore.",
    "Rashes: a red rash that is itchy. No itch now.",
    "Pain and fog.",
]


def main(output):
    mentions = [nerkit.Document("sore", [nerkit.Entity("ADR", [(0, 4)], meta={"concepts": ["C2"]})])]
    with tempfile.TemporaryDirectory() as scratch:
        terminology, cues = Path(scratch, "concepts.csv"), Path(scratch, "cues.txt")
        terminology.write_text("id,term\nC1,rash\nC2,joint pain\nC3,itch\nC3,itchy\n")
        cues.write_text("[negated before]\nno\n[all stop]\nbut\n")
        config = {
            "source": {"type": "terms", "terms": [(term, "ADR") for term in TERMS]},
            "stages": [
                {"type": "link", "terminology": str(terminology), "top": 2},
                {"type": "context", "cues": str(cues), "english": False},
            ],
            "data": {"train": mentions},
        }
        nerkit.build(config, output / "terms")
    nerkit.write(nerkit.load(output / "terms").pipe(TEXTS), output / "terms.jsonl")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
