"""Eligibility criteria of clinical trials, annotated by Kury et al. (2020)."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from overrides import override

from nerkit import DatasetReader, Document
from nerkit.data import CorpusReader, DataFile, Place, fetch
from nerkit_readers.formats.brat.reader import BratReader
from nerkit_readers.formats.brat.statements import Statement

_ARCHIVE = "chia_without_scope.zip"
_URL = "https://ndownloader.figshare.com/files/21728853"
_SECTION = re.compile("_inc|_exc")
_SPLIT_OF_POSITION = {0: "test", 1: "test", 2: "validation", 3: "validation"}
# The other labels are the annotators' bookkeeping.
_LABELS = {
    "Condition",
    "Device",
    "Drug",
    "Measurement",
    "Mood",
    "Multiplier",
    "Negation",
    "Observation",
    "Person",
    "Procedure",
    "Qualifier",
    "Reference_point",
    "Temporal",
    "Value",
    "Visit",
}
# The published archive's checksum is not known, so a copy is compared by its documents and entities.
_COUNTS = {"train": (1_200, 25_008), "validation": (400, 8_180), "test": (400, 7_759)}


@DatasetReader.register("chia")
class Chia(CorpusReader):
    """Chia: eligibility criteria of 1,000 trials, with nested and discontinuous entities. Split by trial.

    The first argument of a ``Has_negation`` relation has the attribute ``negated``.

    Args:
        folder: Where ``chia_without_scope.zip`` or its files are. By default, ``chia`` in ``$NERKIT_DATA`` or
            the cache.
    """

    folder_name = "chia"

    @override
    def download(self) -> None:
        self._source()

    @override
    def read_split(self, split: str) -> Iterator[Document]:
        source = str(self._source())
        document_count = 0
        entity_count = 0
        for document in _SplitReader(split).read(source):
            entities = [entity for entity in document.entities or () if entity.label in _LABELS]
            document_count += 1
            entity_count += len(entities)
            yield replace(document, entities=None if document.entities is None else entities)
        if (document_count, entity_count) != _COUNTS[split]:
            expected_documents, expected_entities = _COUNTS[split]
            Place(source).warn(
                "corpus differs",
                f"the {split} split has {document_count:,} documents and {entity_count:,} entities, not "
                f"{expected_documents:,} and {expected_entities:,}, so scores may not be comparable.",
            )

    def _source(self) -> Path:
        """The archive, downloaded if it is missing, unless the folder holds the unpacked corpus."""
        if not (self.folder / _ARCHIVE).exists() and any(self.folder.rglob("NCT*.ann")):
            return self.folder
        return fetch(str(self.folder / _ARCHIVE), [_URL], None)


class _SplitReader(BratReader):
    """Reads the brat files of the trials in one split."""

    def __init__(self, split: str) -> None:
        super().__init__()
        self.split = split

    @override
    def read_files(self, files: Sequence[DataFile]) -> Iterator[Document]:
        trials = sorted({_trial(file) for file in files})
        chosen = {
            trial
            for position, trial in enumerate(trials)
            if _SPLIT_OF_POSITION.get(position % 10, "train") == self.split
        }
        return super().read_files([file for file in files if _trial(file) in chosen])

    @override
    def keep(self, statement: Statement, meta: dict[str, Any]) -> None:
        if (statement.kind, statement.name) == ("relation", "Has_negation"):
            meta["attributes"] = {"negated": True}


def _trial(file: DataFile) -> str:
    return _SECTION.split(file.path.name)[0]
