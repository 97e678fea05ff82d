from collections.abc import Iterator
from pathlib import Path

from overrides import override

from nerkit import DatasetReader, Document
from nerkit.data import CorpusReader, DataError, DataFile
from nerkit_readers.formats.conll2012 import Conll2012Reader

# The first name that is there is used.
_FOLDERS = {"train": ("train",), "validation": ("development", "dev"), "test": ("conll-2012-test", "test")}
# The Bible, in pt, has no entity annotation.
_LEFT_OUT = {"arabic", "chinese", "pt"}


@DatasetReader.register("ontonotes5")
class OntoNotes5(CorpusReader):
    """OntoNotes 5 English, in the CoNLL-2012 split: 18 flat types. Licensed, so never downloaded.

    The test split is in ``conll-2012-test`` or ``test``. Only English is read, without the unannotated ``pt``
    genre.

    Args:
        folder: Where ``train``, ``development`` and ``test`` are, with ``*gold_conll`` files below them.
            By default, ``ontonotes5`` in ``$NERKIT_DATA`` or the cache.
    """

    folder_name = "ontonotes5"

    @override
    def download(self) -> None:
        self._paths("train")

    @override
    def read_split(self, split: str) -> Iterator[Document]:
        return Conll2012Reader().read_files([DataFile(path) for path in self._paths(split)])

    def _paths(self, split: str) -> list[Path]:
        for name in _FOLDERS[split]:
            part = self.folder / name
            found = [p for p in part.rglob("*gold_conll") if _LEFT_OUT.isdisjoint(p.relative_to(part).parts)]
            if found:
                return sorted(found)
        raise DataError(
            "OntoNotes 5 is licensed and cannot be downloaded. Get LDC2013T19 from the Linguistic Data "
            "Consortium, make the *gold_conll files with the CoNLL-2012 scripts, and put the folders "
            f"'train', 'development' and 'test' in {self.folder}, or add --option folder=FOLDER."
        )
