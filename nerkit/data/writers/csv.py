import csv
import re
from collections.abc import Iterable
from typing import TextIO

from overrides import override

from nerkit.data.document import Document
from nerkit.data.writers.base import DatasetWriter

# Spreadsheets skip white space, and some take the full-width signs too.
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")


@DatasetWriter.register("csv")
class CsvWriter(DatasetWriter):
    """A table with a row for each entity. It leaves out the documents' texts, so it cannot be read back."""

    suffixes = (".csv",)

    @override
    def write(self, documents: Iterable[Document], stream: TextIO) -> None:
        table = csv.writer(stream, quoting=csv.QUOTE_NONNUMERIC)
        table.writerow(["document", "label", "text", "start", "end", "fragments", "score"])
        for number, document in enumerate(documents, 1):
            name = str(number) if document.id is None else document.id
            for entity in document.entities or ():
                fragments = ";".join(f"{start} {end}" for start, end in entity.fragments)
                texts = map(_inert, (name, entity.label, entity.text))
                table.writerow([*texts, entity.start, entity.end, fragments, entity.score])


def _inert(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) else cell
