from collections.abc import Iterator
from typing import ClassVar

from nerkit.config import Component
from nerkit.data.document import Document


class DatasetReader(Component):
    """Turns files into documents.

    ``splits`` are the sources of a reader that takes their names instead of paths.
    """

    kind = "reader"
    default_implementation = "auto"

    splits: ClassVar[tuple[str, ...]] = ()

    def read(self, source: str) -> Iterator[Document]:
        """Yield the documents of ``source``: a path, or for a corpus the name of a split."""
        raise NotImplementedError
