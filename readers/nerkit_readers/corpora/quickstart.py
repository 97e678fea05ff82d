"""The small synthetic corpus that ships in the package."""

import csv
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from importlib.resources import files

from overrides import override

from nerkit import DatasetReader, Document, Entity
from nerkit.data import DataError

_SPLITS = {"train": "train", "validation": "validation", "dev": "validation"}
_MARK = re.compile(r"(\[~?(?:\d+:)?|<~?|[]>{}])")
_OPENERS = {"<": "Drug", "[": "ADR", "{": "BodyPart"}
_CLOSERS = {">": "<", "]": "[", "}": "{"}
_CONCEPTS = "quickstart_concepts.tsv"


@DatasetReader.register("quickstart")
class QuickstartReader(DatasetReader):
    """Short sentences about drugs and side effects, with nested and discontinuous entities.

    The corpus is synthetic and model-labelled: it is for trying nerkit and is not medical information.
    Its splits are ``train`` and ``validation``, and its labels ``Drug``, ``ADR`` and ``BodyPart``. Each
    entity has a concept from an invented terminology, and is ``negated`` if it is denied.
    """

    splits = ("train", "validation")

    @override
    def read(self, source: str) -> Iterator[Document]:
        if source not in _SPLITS:
            raise DataError(f"'{source}' is not a split of quickstart. Choices: train, validation.")
        split = _SPLITS[source]
        lines = [line for line in _lines(f"quickstart_{split}.txt") if line and not line.startswith("#")]
        for number, line in enumerate(lines, 1):
            document = parse(line, f"{split}-{number}")
            yield replace(document, entities=[_linked(entity) for entity in document.entities or ()])


def parse(line: str, name: str) -> Document:
    """The document for one line of the markup that quickstart_train.txt describes."""
    text, entities = "", []
    opened: list[tuple[str, int]] = []
    numbered: dict[str, list[tuple[int, int]]] = {}
    denied_numbers: set[str] = set()
    for piece in filter(None, _MARK.split(line)):
        if piece[0] in _OPENERS:
            opened.append((piece, len(text)))
        elif piece not in _CLOSERS:
            text += piece
        elif opened and opened[-1][0][0] == _CLOSERS[piece]:
            mark, start = opened.pop()
            numbers = re.findall(r"\d", mark)
            is_denied = "~" in mark
            if not numbers:
                entities.append(_entity(_OPENERS[mark[0]], [(start, len(text))], is_denied))
            for number in numbers:
                numbered.setdefault(number, []).append((start, len(text)))
            if is_denied:
                denied_numbers.update(numbers)
        else:
            raise DataError(f"quickstart, {name}: '{piece}' closes nothing.")
    if opened:
        raise DataError(f"quickstart, {name}: '{opened[-1][0]}' is never closed.")
    entities += [_entity("ADR", spans, number in denied_numbers) for number, spans in numbered.items()]
    return Document(text, entities, id=name, sentences=[(0, len(text))])


def _entity(label: str, fragments: list[tuple[int, int]], is_denied: bool) -> Entity:
    return Entity(label, tuple(fragments), meta={"attributes": {"negated": True}} if is_denied else {})


def _linked(entity: Entity) -> Entity:
    row = _concept_rows().get((entity.label, entity.text.lower()))
    if row is None:
        raise DataError(f"quickstart: no {entity.label} in {_CONCEPTS} is spelled '{entity.text.lower()}'.")
    return replace(entity, meta={"concepts": [row["id"]], "concept_name": row["term"], **entity.meta})


@cache
def _concept_rows() -> dict[tuple[str, str], dict[str, str]]:
    """The terminology's row for each label and lower-cased mention."""
    rows = csv.DictReader(_lines(_CONCEPTS), delimiter="\t")
    return {
        (row["label"], spelling): row
        for row in rows
        for spelling in [row["term"], *(row["synonyms"] or "").split("|")]
    }


def _lines(name: str) -> list[str]:
    return files("nerkit_readers.corpora").joinpath(name).read_text(encoding="utf-8").splitlines()
