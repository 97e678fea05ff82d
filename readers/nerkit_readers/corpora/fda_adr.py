"""Drug labels annotated for adverse reactions by the U.S. National Library of Medicine and the FDA."""

import re
import tarfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from overrides import override

from nerkit import DatasetReader, Document
from nerkit.data import CorpusReader, DataError, DataFile, DownloadError, fetch
from nerkit_readers.corpora.github import content_sha256
from nerkit_readers.formats.brat.standoff import read_pair
from nerkit_readers.formats.brat.statements import Statement

_COMMIT = "8a5f8501666be32ebd5c5e29e588c317a40e9eb9"
_URLS = [
    f"https://github.com/LHNCBC/fda-ars/archive/{_COMMIT}.tar.gz",
    f"https://codeload.github.com/LHNCBC/fda-ars/tar.gz/{_COMMIT}",
]
# GitHub does not promise the same bytes for an archive, so the checksum is of the files in it.
_CONTENT_SHA256 = "0263728a5a42518744a6c96ee096797c358d6668b7de8b2e23827c5a07f58670"
_MEMBER = re.compile(r"[^/]+/MetaMapFiles/(Txt/[\w-]+\.txt|Brat/[\w-]+\.ann)")
_SECTION = re.compile("_adverse|_boxed|_warnings")
_DOCUMENTS = 239
_FLAG_OF_ROLE = {"Negated": "negated", "Hypothetical": "hypothetical"}


@DatasetReader.register("fda_adr")
class FdaAdr(CorpusReader):
    """Sections of 101 drug labels, with discontinuous and overlapping adverse reactions. Split by drug.

    A reaction may be ``negated`` or ``hypothetical``, and its concepts are MedDRA's preferred terms. What
    else the files say of it, such as its UMLS id, is under ``coding`` in its ``meta``.

    Args:
        folder: Where ``Txt`` and ``Brat`` are. By default, ``fda_adr`` in ``$NERKIT_DATA`` or the cache.
        more_validation: Move every fourth training drug to validation, which then has 263 discontinuous
            entities instead of 79. For comparing designs on those.
    """

    folder_name = "fda_adr"

    def __init__(self, folder: str | None = None, more_validation: bool = False) -> None:
        super().__init__(folder)
        self.more_validation = more_validation

    @override
    def download(self) -> None:
        if all(len(list(self.folder.glob(files))) >= _DOCUMENTS for files in ("Txt/*.txt", "Brat/*.ann")):
            return
        archive = fetch(str(self.folder / "fda-ars.tar.gz"), _URLS, None)
        files = _members(archive)
        if content_sha256(files) != _CONTENT_SHA256:
            raise DownloadError(
                f"{archive} does not hold the expected corpus. Delete it to download it again."
            )
        for name, content in files.items():
            (self.folder / name).parent.mkdir(exist_ok=True)
            draft = self.folder / f"{name}.partial"
            draft.write_bytes(content)
            draft.replace(self.folder / name)

    @override
    def read_split(self, split: str) -> Iterator[Document]:
        texts = sorted(self.folder.glob("Txt/*.txt"))
        drugs = sorted({_SECTION.split(text.stem)[0] for text in texts})
        parts = {
            drug: {0: "test", 1: "test", 2: "validation"}.get(i % 10, "train") for i, drug in enumerate(drugs)
        }
        if self.more_validation:
            parts |= dict.fromkeys([drug for drug in drugs if parts[drug] == "train"][::4], "validation")
        for text in texts:
            if parts[_SECTION.split(text.stem)[0]] == split:
                annotations = DataFile(self.folder / "Brat" / f"{text.stem}.ann")
                with annotations.at():
                    yield read_pair(DataFile(text), [annotations], keep=_keep)


def _keep(statement: Statement, meta: dict[str, Any]) -> None:
    if statement.kind == "role" and statement.name in _FLAG_OF_ROLE:
        meta.setdefault("attributes", {})[_FLAG_OF_ROLE[statement.name]] = True
    # The files' own attributes record how a reaction was coded, which is nothing for a network to learn.
    if statement.kind != "attribute":
        return
    if statement.name == "MEDDRA-PT-ID":
        meta["concepts"] = list(dict.fromkeys([*meta.get("concepts", ()), statement.value]))
    elif statement.name == "MEDDRA-PT":
        meta.setdefault("concept_name", statement.value)
    elif (statement.name, statement.value) == ("flag", "unmapped"):
        meta.setdefault("concepts", [])
    else:
        meta.setdefault("coding", {}).setdefault(statement.name, []).append(statement.value)


def _members(path: Path) -> dict[str, bytes]:
    """The corpus's files. Their names match a fixed pattern, so none can lead outside the folder."""
    files = {}
    try:
        with tarfile.open(path) as archive:
            for member in archive:
                found = _MEMBER.fullmatch(member.name)
                if (
                    found
                    and member.isfile()
                    and member.size < 1 << 20
                    and (file := archive.extractfile(member))
                ):
                    files[found[1]] = file.read()
    except (tarfile.TarError, zlib.error, EOFError) as error:
        raise DataError(f"{path} is damaged ({error}). Delete it to download it again.") from error
    return files
