"""The disorder mentions of the ShARe/CLEF eHealth tasks of 2013 and 2014."""

from collections.abc import Iterator

from overrides import override

from nerkit import DatasetReader, Document
from nerkit.data import CorpusReader, DataError
from nerkit_readers.corpora.id_lists import choose, find_list
from nerkit_readers.formats.share import ShareReader


class _Share(CorpusReader):
    @override
    def download(self) -> None:
        if not all((self.folder / part).is_dir() for part in ("train", "test")):
            raise DataError(
                "ShARe is licensed and cannot be downloaded. Get it from PhysioNet, and put the reports and "
                f"their annotations in the folders 'train' and 'test' of {self.folder}, or add "
                "--option folder=FOLDER."
            )

    @override
    def read_split(self, split: str) -> Iterator[Document]:
        if split == "test":
            yield from ShareReader().read(str(self.folder / "test"))
            return
        reports = {report.id or "": report for report in ShareReader().read(str(self.folder / "train"))}
        listing = find_list(self.folder / "split", "validation")
        held_out = set(choose(listing, reports, self.folder / "train") if listing else list(reports)[9::10])
        yield from (report for id, report in reports.items() if (id in held_out) == (split == "validation"))


@DatasetReader.register("share13")
class Share13(_Share):
    """ShARe/CLEF 2013: clinical reports with discontinuous disorders. Licensed, so never downloaded.

    Validation is the training reports that ``split/dev.txt`` lists, or without it every tenth by name.

    Args:
        folder: Where ``train`` and ``test`` are. By default, ``share13`` in ``$NERKIT_DATA`` or the cache.
    """

    folder_name = "share13"


@DatasetReader.register("share14")
class Share14(_Share):
    """ShARe/CLEF 2014: clinical reports with discontinuous disorders. Licensed, so never downloaded.

    Validation is the training reports that ``split/dev.txt`` lists, or without it every tenth by name.

    Args:
        folder: Where ``train`` and ``test`` are. By default, ``share14`` in ``$NERKIT_DATA`` or the cache.
    """

    folder_name = "share14"
