from collections.abc import Iterator

from nerkit.config import Component
from nerkit.data.document import Document


class DatasetReader(Component):
    """Turns files into documents."""

    kind = "reader"
    default_implementation = "auto"

    def read(self, source: str) -> Iterator[Document]:
        """Yield the documents of ``source``: a path, or for a corpus the name of a split."""
        raise NotImplementedError
