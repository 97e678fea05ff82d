"""The interface of every reader."""

import copy
from collections.abc import Iterator
from typing import ClassVar, Literal, Self

from nerkit.config import Component
from nerkit.data.document import Document

Purpose = Literal["tagging", "gold", "predictions", "training"]


class DatasetReader(Component):
    """Turns files into documents.

    ``splits`` are the sources of a reader that takes their names instead of paths. ``purpose`` is what the
    documents are wanted for, where a command has said so with `used_for`. ``text_encoding`` is what the user
    named with the key ``encoding``, for the readers that take it. ``is_shared`` says that other sources
    are read with the same settings.
    """

    kind = "reader"
    default_implementation = "auto"

    splits: ClassVar[tuple[str, ...]] = ()
    purpose: Purpose | None = None
    is_shared: bool = False
    text_encoding: str | None = None

    def read(self, source: str) -> Iterator[Document]:
        """Yield the documents of ``source``: a path, or for a corpus the name of a split."""
        raise NotImplementedError

    def used_for(self, purpose: Purpose | None, *, is_shared: bool = False) -> Self:
        """A copy that may settle by ``purpose`` what it would otherwise ask.

        For ``tagging``, a file that could be prose is prose. Of a file with gold and predicted tags side by
        side, ``gold`` and ``predictions`` each take their own column. For ``gold`` and ``training``, a table
        of predictions that nobody has reviewed yet is refused.
        """
        reader = copy.copy(self)
        reader.purpose = purpose
        reader.is_shared = is_shared
        return reader
