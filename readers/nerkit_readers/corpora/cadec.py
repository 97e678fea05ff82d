import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Literal

from overrides import override

from nerkit import DatasetReader, Document
from nerkit.data import CorpusReader, DataError, DataFile, fetch
from nerkit_readers.corpora.github import addresses
from nerkit_readers.corpora.id_lists import choose
from nerkit_readers.formats.brat.codes import read_coded
from nerkit_readers.formats.brat.standoff import read_pair

_REPOSITORY = "daixiangau/acl2020-transition-discontinuous-ner"
_COMMIT = "b59d710d975b2bc84072ce749e6ff3b0d0f66815"
_LISTS = {
    "train": ("train.id", "de39998f75daddae3a3bf1f8a3ddd8d88e8c642028a3d0a8086dbb725ad84ae7"),
    "validation": ("dev.id", "5777a27ae7823a1fc4eeb50a6a6b8ec219b5c76c882c8cc1769dbe21679a5e7c"),
    "test": ("test.id", "5eb688bbf8b91adc0bf035ee867029767ac05af5b8fefd71fa2273bc5e84ffd7"),
}
_LINE = re.compile(r"\S(?:[^\r\n]*\S)?")


@DatasetReader.register("cadec")
class Cadec(CorpusReader):
    """CADEC: forum posts on drugs, with discontinuous adverse reactions, in the split of Dai et al. (2020).

    Args:
        folder: Where ``text`` and ``original`` are. By default, ``cadec`` in ``$NERKIT_DATA`` or the cache.
        all_labels: Also read Drug, Disease, Symptom and Finding. The standard benchmark has only ADR.
        terminology: Give the entities their concepts from this folder of the corpus: MedDRA or SNOMED CT.
    """

    folder_name = "cadec"

    def __init__(
        self,
        folder: str | None = None,
        all_labels: bool = False,
        terminology: Literal["meddra", "sct"] | None = None,
    ) -> None:
        super().__init__(folder)
        self.all_labels = all_labels
        self.terminology = terminology

    @override
    def download(self) -> None:
        self._root()
        for name, sha256 in _LISTS.values():
            urls = addresses(_REPOSITORY, _COMMIT, f"data/cadec/split/{name}")
            fetch(str(self.folder / "split" / name), urls, sha256)

    @override
    def read_split(self, split: str) -> Iterator[Document]:
        root = self._root()
        texts = {path.stem: path for path in root.glob("text/*.txt")}
        for id, text in choose(self.folder / "split" / _LISTS[split][0], texts, root / "text").items():
            original = root / "original" / f"{id}.ann"
            with DataFile(original).at():
                if self.terminology:
                    codes = _present(root / self.terminology / original.name)
                    document = read_coded(DataFile(text), codes, _present(original))
                else:
                    # Four of its quotes differ from the text, and the benchmark goes by the offsets.
                    document = read_pair(DataFile(text), [_present(original)], offsets_stand=True)
                yield replace(
                    document,
                    entities=[e for e in document.entities or () if self.all_labels or e.label == "ADR"],
                    sentences=[line.span() for line in _LINE.finditer(document.text)],
                )

    def _root(self) -> Path:
        # The archive has a cadec folder of its own.
        for root in (self.folder, self.folder / "cadec"):
            if (root / "text").is_dir() and (root / "original").is_dir():
                return root
        raise DataError(
            "CADEC may not be passed on, so it cannot be downloaded. Get version 2 from "
            "https://data.csiro.au/collection/csiro:10948 and put its folders 'text' and 'original' in "
            f"{self.folder}, or add --option folder=FOLDER."
        )


def _present(path: Path) -> DataFile:
    if not path.is_file():
        raise DataError("the file is missing. Unpack the corpus again.", DataFile(path).at())
    return DataFile(path)
