"""The small synthetic corpus that ships in the package."""

import re
from collections.abc import Iterator
from importlib.resources import files

from overrides import override

from nerkit import DatasetReader, Document, Entity
from nerkit.data import DataError

_SPLITS = {"train": "train", "validation": "validation", "dev": "validation"}
_MARK = re.compile(r"(\[(?:\d+:)?|[]<>{}])")
_OPENERS = {"<": "Drug", "[": "ADR", "{": "BodyPart"}
_CLOSERS = {">": "<", "]": "[", "}": "{"}


@DatasetReader.register("quickstart")
class QuickstartReader(DatasetReader):
    """Short sentences about drugs and side effects, with nested and discontinuous entities.

    The corpus is synthetic and model-labelled: it is for trying nerkit and is not medical information.
    Its splits are ``train`` and ``validation``, and its labels ``Drug``, ``ADR`` and ``BodyPart``.
    """

    splits = ("train", "validation")

    @override
    def read(self, source: str) -> Iterator[Document]:
        if source not in _SPLITS:
            raise DataError(f"'{source}' is not a split of quickstart. Choices: train, validation.")
        split = _SPLITS[source]
        text = files("nerkit_readers.corpora").joinpath(f"quickstart_{split}.txt").read_text(encoding="utf-8")
        lines = [line for line in text.splitlines() if line and not line.startswith("#")]
        for number, line in enumerate(lines, 1):
            yield parse(line, f"{split}-{number}")


def parse(line: str, name: str) -> Document:
    """The document for one line of the markup that quickstart_train.txt describes."""
    text, entities = "", []
    opened: list[tuple[str, int]] = []
    numbered: dict[str, list[tuple[int, int]]] = {}
    for piece in filter(None, _MARK.split(line)):
        if piece[0] in _OPENERS:
            opened.append((piece, len(text)))
        elif piece not in _CLOSERS:
            text += piece
        elif opened and opened[-1][0][0] == _CLOSERS[piece]:
            mark, start = opened.pop()
            if mark in _OPENERS:
                entities.append(Entity(_OPENERS[mark], ((start, len(text)),)))
            for digit in mark[1:-1]:
                numbered.setdefault(digit, []).append((start, len(text)))
        else:
            raise DataError(f"quickstart, {name}: '{piece}' closes nothing.")
    if opened:
        raise DataError(f"quickstart, {name}: '{opened[-1][0]}' is never closed.")
    entities += [Entity("ADR", tuple(fragments)) for fragments in numbered.values()]
    return Document(text, entities, id=name, sentences=[(0, len(text))])
