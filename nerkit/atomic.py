"""Writes that either finish or leave what was there before."""

import glob
import json
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a path beside ``target`` at which to make a file or a folder, then move it into place."""
    target = target.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}.{secrets.token_hex(4)}.partial")
    try:
        yield draft
        _sync(draft)
        if draft.is_dir() and target.is_dir():
            # A folder cannot be renamed over another that holds files.
            previous = target.rename(draft.with_suffix(".previous"))
            draft.rename(target)
            shutil.rmtree(previous)
        else:
            draft.replace(target)
    finally:
        if draft.is_dir():
            shutil.rmtree(draft)
        else:
            draft.unlink(missing_ok=True)


def remove_drafts(folder: Path, target: str | None = None) -> None:
    """Delete what killed writers left of ``target``, or of anything in the folder. None may be running."""
    for draft in folder.glob(f".{glob.escape(target) if target else '*'}.{'[0-9a-f]' * 8}.partial"):
        if draft.is_dir():
            shutil.rmtree(draft)
        else:
            draft.unlink(missing_ok=True)


def write_json(target: Path, value: Any) -> None:
    with replacing(target) as draft:
        draft.write_text(json.dumps(value, indent=2) + "\n", encoding="utf-8")


def _sync(path: Path) -> None:
    for file in path.rglob("*") if path.is_dir() else [path]:
        if file.is_file():
            with file.open("r+b") as handle:
                os.fsync(handle.fileno())
