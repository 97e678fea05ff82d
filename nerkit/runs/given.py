"""Documents that a Python caller gives in place of a path. The run keeps a copy of them in its folder."""

import hashlib
import json
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from nerkit.atomic import replacing
from nerkit.data.document import Document
from nerkit.data.readers.tables.memory import documents_if_table, is_frame
from nerkit.data.records import only_documents, to_record
from nerkit.errors import NerkitError

# What a config holds in their place. It is not a path, so that the run's folder can be moved.
_PLACEHOLDER = re.compile(r"<documents ([0-9a-f]{12})>")


def is_placeholder(path: str) -> bool:
    """Whether a config's path stands for documents that were given in Python."""
    return _PLACEHOLDER.fullmatch(path) is not None


class GivenDocuments:
    """A folder with a JSON Lines file for each list of documents, named by the hash of its contents.

    Training reads the documents back from these files, so it sees exactly what ``evaluate --split`` will.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def take_from(self, value: Any) -> Any:
        """Write out each table or list of documents in a config's value, and put a placeholder for it."""
        # A dict or a list of dicts is a part of the config here, and not a table.
        if is_frame(value):
            return self._write(list(documents_if_table(value)))
        if isinstance(value, Mapping):
            return {key: self.take_from(item) for key, item in value.items()}
        if isinstance(value, Document):
            raise NerkitError("Give a list of Documents in place of a path, not one Document.")
        if isinstance(value, Iterator):
            value = list(value)
        if not isinstance(value, list | tuple):
            return value
        if any(isinstance(item, Document) for item in value):
            return self._write(list(only_documents(value)))
        return [self.take_from(item) for item in value]

    def file_of(self, placeholder: str) -> Path:
        """The file of the documents that a placeholder stands for."""
        path = self._path(placeholder)
        if not path.is_file():
            raise NerkitError(
                f"{placeholder} stands for documents that were given in Python, and their copy is missing. "
                "Give them to nerkit.train again, or put a path in that place."
            )
        return path

    def copy_from(self, other: "GivenDocuments", config: Mapping[str, Any]) -> None:
        """Copy the files that a config names, where they are in the other folder and not yet in this one."""
        for match in _PLACEHOLDER.finditer(json.dumps(config)):
            source = other._path(match[0])
            destination = self._path(match[0])
            if source.is_file() and not destination.exists():
                with replacing(destination) as draft:
                    shutil.copyfile(source, draft)

    def _write(self, documents: Sequence[Document]) -> str:
        try:
            contents = "".join(json.dumps(to_record(document)) + "\n" for document in documents).encode()
        except TypeError as error:
            raise NerkitError(
                f"The given documents cannot be kept with the run ({error}). "
                "Their ids, scores and meta must be JSON values."
            ) from error
        placeholder = f"<documents {hashlib.sha256(contents).hexdigest()[:12]}>"
        with replacing(self._path(placeholder)) as draft:
            draft.write_bytes(contents)
        return placeholder

    def _path(self, placeholder: str) -> Path:
        digest = _PLACEHOLDER.sub(r"\1", placeholder)
        return self.folder / f"{digest}.jsonl"
