"""brat stand-off: a text file, and its annotations in a file of the same name."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from overrides import override

from nerkit import DatasetReader, Document
from nerkit.data import DataError, DataFile, Evidence, OffsetUnit, Sample
from nerkit_readers.formats.brat.codes import holds_codes, read_coded
from nerkit_readers.formats.brat.pairing import ANNOTATIONS, pair_files
from nerkit_readers.formats.brat.standoff import read_pair
from nerkit_readers.formats.brat.statements import Statement, keep_usual
from nerkit_readers.formats.fields import CharacterReader


@DatasetReader.register("brat")
@dataclass(eq=False)
class BratReader(CharacterReader):
    """brat stand-off: ``NAME.txt`` with ``NAME.ann``, or with ``NAME.a1`` and ``NAME.a2``.

    The codes in CADEC's ``meddra`` and ``sct`` are read as concepts, with the labels from ``original``.

    A document is named by its path. Texts and annotations may lie in separate subfolders, and a text with no
    annotation file is unannotated. References are read as concepts.

    Args:
        annotation_folder: The name of the folder to read, where several annotate the same texts.
        keep_layout: Also read the ``Title`` and ``Paragraph`` lines with which BioNLP files divide a text.
    """

    suffixes = ANNOTATIONS
    companions = (".txt",)

    offsets: OffsetUnit | None = None
    annotation_folder: str | None = None
    keep_layout: bool = False

    @classmethod
    @override
    def recognizes(cls, sample: Sample) -> bool | Evidence:
        file = sample.file
        if file.suffix in ANNOTATIONS or (file.suffix == ".txt" and any(map(file.beside, ANNOTATIONS))):
            return Evidence.DECLARED
        return Evidence.NONE

    @override
    def read_files(self, files: Sequence[DataFile]) -> Iterator[Document]:
        for text, annotations in pair_files(files, self.annotation_folder):
            with (annotations[0] if text is None else text).at():
                if text is None:
                    raise DataError(f"its text is missing. Put {annotations[0].path.stem}.txt beside it.")
                if len(annotations) == 1 and holds_codes(annotations[0]):
                    yield _coded_entities(text, annotations[0])
                else:
                    yield read_pair(text, annotations, self.offsets, self.keep_layout, keep=self.keep)

    def keep(self, statement: Statement, meta: dict[str, Any]) -> None:
        """Write a statement into its entity's ``meta``. A corpus may give its relations a meaning here."""
        keep_usual(statement, meta)


def _coded_entities(text: DataFile, codes: DataFile) -> Document:
    """The entities that a file of CADEC's codes lists. MedDRA's, for one, leave out the drugs."""
    document = read_coded(text, codes, codes.near(f"../original/{codes.path.name}"))
    return replace(document, entities=[one for one in document.entities or () if "concepts" in one.meta])
