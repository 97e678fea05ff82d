"""Full articles whose cells and anatomy are linked to ontologies, by Bada et al. (2012)."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from overrides import override

from nerkit import DatasetReader, Document
from nerkit.data import CorpusReader, DataError, DataFile, DownloadError, FileReader, fetch, locate
from nerkit_readers.corpora.github import addresses, content_sha256
from nerkit_readers.formats.knowtator import KnowtatorReader

_REPOSITORY = "UCDenver-ccp/CRAFT"
_COMMIT = "2abe82b8bb8089448b84937d5f61d8c218011322"
_ARCHIVE = "craft.zip"
_CONTENT_SHA256 = "10c6bedf94d65ce466f4b7bec0cb987143d3dbdd06bba1e5bff5b42796bea04f"
_ONTOLOGY_SHA256 = {
    "CL": "c8eed3e86520fcfa09cc61f03540173977911b08bbde61714dcd47ae46e3a168",
    "UBERON": "3a6a48fd855d7e1de719a525fec065f577255df9f12df9967a577e7296572abe",
}
_LISTS = {
    "train": ("craft-ids-train.txt", "9215bc144bb67f3f2c93555068e166fe9934d9f941e1df1ae1e842dac15ccae9"),
    "validation": ("craft-ids-dev.txt", "96e26a2a6e818a36b23ed14891ab195616f752c42abc686585b8a1d39bd3bafe"),
    "test": ("craft-ids-test.txt", "9b86db4128e9314e24bcc1f910fdba01bc08686b1754adcdbe6eb39a730a0f33"),
}


@DatasetReader.register("craft")
class Craft(CorpusReader):
    """CRAFT: 97 full articles, whose cells and anatomy are linked to the Cell Ontology and Uberon.

    An entity's label is its ontology, and its concept is its class. The ontologies are downloaded too, as
    ``CL.obo.zip`` and ``UBERON.obo.zip`` in the folder that ``nerkit data download craft`` prints.

    To link with one, give:

        --var terminology="$(nerkit data download craft)/CL.obo.zip"

    Args:
        folder: Where ``craft.zip`` is, or a clone of CRAFT. By default, ``craft`` in ``$NERKIT_DATA`` or the
            cache.
        ontology: Read only the cells (``CL``) or only the anatomy (``UBERON``).
    """

    folder_name = "craft"

    def __init__(self, folder: str | None = None, ontology: Literal["CL", "UBERON"] | None = None) -> None:
        super().__init__(folder)
        self.ontology = ontology

    @override
    def download(self) -> None:
        if not self._root().exists():
            self._download_articles()
        if self._root() != self.folder:
            for name, sha256 in _ONTOLOGY_SHA256.items():
                urls = addresses(_REPOSITORY, _COMMIT, f"concept-annotation/{name}/{name}/{name}.obo.zip")
                fetch(str(self.folder / f"{name}.obo.zip"), urls, sha256)

    @override
    def read_split(self, split: str) -> Iterator[Document]:
        return _SplitReader(self.ontology).read(str(self._root() / "articles/ids" / _LISTS[split][0]))

    def _root(self) -> Path:
        return self.folder if (self.folder / "articles/ids").is_dir() else self.folder / _ARCHIVE

    def _download_articles(self) -> None:
        """Fetch the files one by one, since they are a small part of the repository, and pack them.

        Until all have come and been checked they lie in a folder of their own, so a download can be resumed.
        """
        parts = self.folder / "craft.partial"

        def get(path: str, sha256: str | None = None) -> bytes:
            return fetch(
                str(parts / "files" / path), addresses(_REPOSITORY, _COMMIT, path), sha256
            ).read_bytes()

        ids = [id for name, sha256 in _LISTS.values() for id in get(f"articles/ids/{name}", sha256).split()]
        paths = [_text_path(id.decode()) for id in ids]
        paths += [_annotation_path(id.decode(), ontology) for id in ids for ontology in _ONTOLOGY_SHA256]
        if content_sha256({path: get(path) for path in paths}) != _CONTENT_SHA256:
            raise DownloadError(f"{parts} does not hold the expected corpus. Delete it to download it again.")
        packed = shutil.make_archive(str(parts / "packed"), "zip", parts / "files")
        Path(packed).replace(self.folder / _ARCHIVE)
        shutil.rmtree(parts)


class _SplitReader(FileReader):
    """Reads the articles that a file of ids lists."""

    def __init__(self, ontology: str | None) -> None:
        self.ontologies = [ontology] if ontology else list(_ONTOLOGY_SHA256)

    @override
    def read_file(self, file: DataFile) -> Iterator[Document]:
        knowtator = KnowtatorReader(label_from="prefix")
        for id in file.text().split():
            text = _part(file, _text_path(id)).text()
            annotation_files = [_part(file, _annotation_path(id, name)) for name in self.ontologies]
            mentions = [mention for part in annotation_files for mention in knowtator.mentions(part)]
            yield Document(text, locate(text, mentions, "utf16"), id)


def _part(listing: DataFile, path: str) -> DataFile:
    if found := listing.near(f"../../{path}"):
        return found
    raise DataError(f"the corpus lacks {path}. Delete this copy to download it again.", listing.at())


def _text_path(id: str) -> str:
    return f"articles/txt/{id}.txt"


def _annotation_path(id: str, ontology: str) -> str:
    return f"concept-annotation/{ontology}/{ontology}/knowtator/{id}.txt.knowtator.xml"
