"""Splits that are given as a file of document ids."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

from nerkit.data import DataError, DataFile

T = TypeVar("T")

_STEMS = {"train": ("train",), "validation": ("dev", "validation"), "test": ("test",)}
_ENDING = re.compile(r"(\.apf\.xml|\.sgm|\.txt|\.ann)$")


def find_list(folder: Path, split: str) -> Path | None:
    paths = (folder / f"{stem}{suffix}" for stem in _STEMS[split] for suffix in (".id", ".txt", ".filelist"))
    return next(filter(Path.is_file, paths), None)


def choose(listing: Path, available: Mapping[str, T], folder: Path) -> dict[str, T]:
    """What is ``available`` for each id of ``listing``, in its order. An id may be written as a path."""
    file, chosen = DataFile(listing), {}
    for number, line in file.lines():
        if id := _ENDING.sub("", re.split(r"[/\\]", line.strip())[-1]):
            if id not in available:
                raise DataError(f"the document {id[:80]!r} is not in {folder}.", file.at(number))
            chosen[id] = available[id]
    return chosen
