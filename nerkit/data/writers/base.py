from collections.abc import Collection, Iterable
from pathlib import Path
from typing import ClassVar, TextIO

from nerkit.config import Component
from nerkit.data.document import Document, Entity


class DatasetWriter(Component):
    """Turns documents into a file. Implement `write`, or `write_folder` and set ``folder``.

    ``suffixes`` are the endings of an output path that choose this writer. Set ``holds_coverage`` if the
    format records a document's ``annotated_only``. Otherwise a partly annotated document is refused.
    One that lacks only a part of a model's answer is still written if the format ``shows_unanswered`` parts.

    Set ``companion_suffix`` and implement `companion` if a second file goes with the output. Before `write`
    is called, ``may_drop`` says whether the user gave ``--drop``, and ``labels`` has those of the model whose
    answers are written, if there is one.
    """

    kind = "writer"
    default_implementation = "jsonl"

    suffixes: ClassVar[tuple[str, ...]] = ()
    folder: ClassVar[bool] = False
    companion_suffix: ClassVar[str | None] = None
    holds_coverage: bool = False
    shows_unanswered: ClassVar[bool] = False
    may_drop: bool = False
    labels: Collection[str] = ()

    def prepare(self, document: Document) -> Document:
        """Add what the format needs and the document may lack, such as tokens. Called first."""
        return document

    def cannot_hold(self, document: Document) -> dict[Entity, str]:
        """The entities that the format cannot express, each with the reason, such as "discontinuous".

        They never reach `write`: the user is refused, or has asked to drop them.
        """
        return {}

    def write(self, documents: Iterable[Document], stream: TextIO) -> None:
        raise NotImplementedError

    def companion(self) -> str:
        """The text of the file that goes beside the output. Called after `write`."""
        raise NotImplementedError

    def write_folder(self, documents: Iterable[Document], folder: Path) -> None:
        """Fill a new, empty folder."""
        raise NotImplementedError
