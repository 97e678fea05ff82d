from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from overrides import override

from nerkit import DatasetReader, Document
from nerkit.data import CorpusReader, DataError, DataFile
from nerkit_readers.corpora.id_lists import choose, find_list
from nerkit_readers.formats.ace import AceReader, Boundary


@DatasetReader.register("ace2005")
class Ace2005(CorpusReader):
    """ACE 2005 (LDC2006T06): nested mentions of seven types. Licensed, so never downloaded.

    Put the English ``.sgm`` and ``.apf.xml`` files in its folder, with your own lists of the splits' ids. Of
    the corpus's several versions of a file, that in ``timex2norm`` is preferred.

    Args:
        folder: Where the corpus is unpacked. By default, ``ace2005`` in ``$NERKIT_DATA`` or the cache.
        span: Whether an entity is a mention's whole ``extent``, or its ``head``.
        split_lists: A folder with ``train.txt``, ``dev.txt`` and ``test.txt``, a document id a line.
            By default, ``split`` in ``folder``.
    """

    folder_name = "ace2005"

    def __init__(
        self, folder: str | None = None, span: Boundary = "extent", split_lists: str | None = None
    ) -> None:
        super().__init__(folder)
        self.span, self.split_lists = span, split_lists

    @override
    def download(self) -> None:
        if not any(self.folder.rglob("*.apf.xml")):
            raise DataError(
                "ACE 2005 is licensed and cannot be downloaded. Get LDC2006T06 from the Linguistic Data "
                f"Consortium and unpack it in {self.folder}, or add --option folder=FOLDER."
            )

    @override
    def read_split(self, split: str) -> Iterator[Document]:
        lists = Path(self.split_lists).expanduser() if self.split_lists else self.folder / "split"
        if (listing := find_list(lists, split)) is None:
            raise DataError(
                f"ACE 2005 has no official split, and {lists} has no list for '{split}'. Put train.txt, "
                "dev.txt and test.txt there, with a document id a line, or add --option split_lists=FOLDER."
            )
        copies = defaultdict(list)
        for path in sorted(self.folder.rglob("*.apf.xml")):
            copies[path.name.removesuffix(".apf.xml")].append(path)
        chosen = choose(listing, copies, self.folder).values()
        return AceReader(self.span).read_files([DataFile(min(paths, key=_earliness)) for paths in chosen])


def _earliness(path: Path) -> int:
    """The release holds each document after every pass of annotation, and the last is the standard."""
    return {"timex2norm": 0, "adj": 1}.get(path.parent.name, 2)
