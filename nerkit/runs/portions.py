"""Dividing a source of data into the portions that may have been annotated apart, such as old/ and new/."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import PurePath

from nerkit.data.document import Document

# A folder with more entries than this has one for each article or patient, not for each round of annotation.
_MOST_PORTIONS = 20


@dataclass(frozen=True, eq=False)
class Portion:
    """A source, or one of its files or subfolders.

    Attributes:
        source: The source's key in the config's ``data``, such as ``train.0`` or ``validation``.
        name: The portion's path.
        documents: All that were read from it, including any that are then held out.
        kept_labels: The labels that the source's filter lets through. None stands for all.
    """

    source: str
    name: str
    documents: Sequence[Document]
    kept_labels: Collection[str] | None = None

    @property
    def split(self) -> str:
        return self.source.partition(".")[0]

    @property
    def labels(self) -> set[str]:
        return {entity.label for document in self.documents for entity in document.entities or ()}


def by_portion(
    path: str, documents: Sequence[Document], files: Sequence[str | None]
) -> dict[str, list[Document]]:
    """A source's documents, by the subfolder or the file of several documents at its top that holds them.

    Args:
        path: The source's path. It names the documents that have a file each, or all if it is not divided.
        documents: The source's documents.
        files: The file that each document was read from, where that is known.
    """
    paths = {file: PurePath(file) for file in set(files) if file}
    if len(paths) < 2 or not all(files):
        return {path: list(documents)}
    top = PurePath(*os.path.commonprefix([own.parts for own in paths.values()]))  # noqa: RUF071
    entry_of = {file: top.joinpath(*own.relative_to(top).parts[:1]) for file, own in paths.items()}

    by_entry: dict[PurePath, list[Document]] = defaultdict(list)
    for document, file in zip(documents, files, strict=True):
        by_entry[entry_of[str(file)]].append(document)
    is_crowded = sum(len(own) > 1 for own in by_entry.values()) > _MOST_PORTIONS
    portions: dict[str, list[Document]] = defaultdict(list)
    for entry, own in by_entry.items():
        # Numbered shards, such as old-001.jsonl to old-099.jsonl, are one portion.
        name = entry.with_name(re.sub(r"\d+", "*", entry.name)) if is_crowded else entry
        portions[str(name) if len(own) > 1 else path] += own
    return portions if 1 < len(portions) <= _MOST_PORTIONS + 1 else {path: list(documents)}
