"""Model-labelled sentences, in which each entity is written with its flags.

``[fever]`` has no flag, and ``[n:fever]`` is negated. The other letters are ``h`` for hypothetical, ``p``
for past (historical) and ``o`` for another person. A letter after ``?`` may go either way. ``\\n`` is a line
break.
"""

import re
from pathlib import Path

from nerkit import Document, Entity

FLAGS = {"n": "negated", "h": "hypothetical", "p": "historical", "o": "other_person"}
_ENTITY = re.compile(r"\[(?:([nhpo]*)(?:\?([nhpo]+))?:)?([^\]]+)\]")
_DRUGS = {"lipitor", "zocor", "crestor", "aspirin", "coumadin", "tylenol", "nitroglycerin"}


def lines_of(path: Path) -> list[str]:
    return [line for line in path.read_text("utf-8").splitlines() if line and not line.startswith("#")]


def parse(line: str) -> Document:
    """The document, with the flags that each entity must have in its meta, under ``expected``."""
    text, entities = "", []
    pieces = _ENTITY.split(line.replace("\\n", "\n"))
    for before, letters, unsure, mention in zip(*(pieces[i::4] for i in range(4)), strict=False):
        start = len(text + before)
        text += before + mention
        expected = {name: key in (letters or "") for key, name in FLAGS.items() if key not in (unsure or "")}
        label = "Drug" if mention.lower() in _DRUGS else "Finding"
        entities.append(Entity(label, ((start, len(text)),), meta={"expected": expected}))
    return Document(text + pieces[-1], entities)


def mistakes(document: Document) -> list[str]:
    """Where the flags that a stage has added differ from those expected."""
    return [
        f"{entity.text}: {name} should be {flag}"
        for entity in document.entities
        for name, flag in entity.meta["expected"].items()
        if entity.meta["attributes"][name] != flag
    ]
