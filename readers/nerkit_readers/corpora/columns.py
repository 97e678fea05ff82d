"""The flat corpora that come as one CoNLL file for each split."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from overrides import override

from nerkit import DatasetReader, Document
from nerkit.data import CorpusReader, DataError, DataFile, fetch
from nerkit_readers.corpora.github import addresses
from nerkit_readers.formats.conll.reader import ConllReader


def _numbered(path: Path, split: str) -> Iterator[Document]:
    for number, document in enumerate(ConllReader().read_files([DataFile(path)]), 1):
        yield replace(document, id=f"{split}-{number}")


class _OnGitHub(CorpusReader):
    repository: ClassVar[str]
    commit: ClassVar[str]
    # For each split, its path in the repository and its SHA-256.
    files: ClassVar[dict[str, tuple[str, str]]]

    @override
    def download(self) -> None:
        for path, sha256 in self.files.values():
            fetch(str(self.folder / Path(path).name), addresses(self.repository, self.commit, path), sha256)

    @override
    def read_split(self, split: str) -> Iterator[Document]:
        return _numbered(self.folder / Path(self.files[split][0]).name, split)


@DatasetReader.register("wnut17")
class Wnut17(_OnGitHub):
    """WNUT-17: rare and emerging names in posts and comments, of six types. A document is one post.

    Args:
        folder: Where the corpus is. By default, ``wnut17`` in ``$NERKIT_DATA`` or the cache.
    """

    folder_name = "wnut17"
    repository = "leondz/emerging_entities_17"
    commit = "e52a2d2a71ac1a051ca2d532eef28653c5c02603"
    files: ClassVar = {
        "train": ("wnut17train.conll", "731820e13f71af324c6b55a1575ec2ce59fbaa2a0806f8f0400b98d56cd6a7a5"),
        "validation": (
            "emerging.dev.conll",
            "e053b752b8155113ca66e7db08af5f2f5f43ab993694e4774f1ec5bad42312d8",
        ),
        "test": (
            "emerging.test.annotated",
            "2aa79b764e56ec9264a1b30fdd9b70195bd00ff400b62edd8f399d5f13c178f0",
        ),
    }


@DatasetReader.register("ncbi_disease")
class NcbiDisease(_OnGitHub):
    """The NCBI disease corpus: PubMed abstracts with the one label Disease. A document is one sentence.

    Args:
        folder: Where the corpus is. By default, ``ncbi_disease`` in ``$NERKIT_DATA`` or the cache.
    """

    folder_name = "ncbi_disease"
    repository = "spyysalo/ncbi-disease"
    commit = "5a266c6fc76fb2b5184cfa397ff0a5ecdb133aec"
    files: ClassVar = {
        "train": ("conll/train.tsv", "5f87b0de649eccff21e6d6e49e304aace808056ecae55225ea31602192517be9"),
        "validation": ("conll/devel.tsv", "b4e1e7efcc2a35047bf2f3d281648357470e674f555d4a26a0049ac37d59cc61"),
        "test": ("conll/test.tsv", "8f088ce45dc4746592188f9e69de3d89d87f3bb8f0ed8c4a287d018123fa148d"),
    }


@DatasetReader.register("conll2003")
class Conll2003(CorpusReader):
    """CoNLL-2003 English: Reuters news with PER, ORG, LOC and MISC. Licensed, so never downloaded.

    Args:
        folder: Where ``eng.train``, ``eng.testa`` and ``eng.testb`` are, or ``train.txt``, ``valid.txt`` and
            ``test.txt``. By default, ``conll2003`` in ``$NERKIT_DATA`` or the cache.
    """

    folder_name = "conll2003"
    names: ClassVar = {
        "train": ("eng.train", "train.txt"),
        "validation": ("eng.testa", "valid.txt", "dev.txt"),
        "test": ("eng.testb", "test.txt"),
    }

    @override
    def download(self) -> None:
        for split in self.names:
            self._path(split)

    @override
    def read_split(self, split: str) -> Iterator[Document]:
        return _numbered(self._path(split), split)

    def _path(self, split: str) -> Path:
        for name in self.names[split]:
            if (self.folder / name).is_file():
                return self.folder / name
        raise DataError(
            f"CoNLL-2003 is licensed and cannot be downloaded. Put {' or '.join(self.names[split])} in "
            f"{self.folder}, or add --option folder=FOLDER."
        )
