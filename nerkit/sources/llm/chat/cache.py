"""Every reply of a language model, kept on disk as it arrives, so that none is paid for twice."""

import hashlib
import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import platformdirs

from nerkit.errors import NerkitError
from nerkit.sources.llm.chat.connection import Reply

_VARIABLE = "NERKIT_LLM_CACHE"
_SECONDS_TO_WAIT_FOR_ANOTHER_WRITER = 120


class ReplyCache:
    """A table from the hash of a request to its reply. Threads and processes may share it.

    Args:
        address: The server's. It is hashed too, since two servers may give one name to different models.
    """

    def __init__(self, address: str) -> None:
        self._address = address
        chosen = os.environ.get(_VARIABLE)
        self._folder = Path(chosen).expanduser() if chosen else platformdirs.user_cache_path("nerkit") / "llm"
        self._file = self._folder / "replies.sqlite"

    def get(self, request: dict[str, Any]) -> Reply | None:
        with self._table() as table:
            row = table.execute(
                "SELECT reply FROM replies WHERE request = ?", [self._hash(request)]
            ).fetchone()
        return row and Reply(*json.loads(row[0]))

    def put(self, request: dict[str, Any], reply: Reply) -> None:
        with self._table() as table:
            table.execute("REPLACE INTO replies VALUES (?, ?)", [self._hash(request), json.dumps(reply)])

    def _hash(self, request: dict[str, Any]) -> bytes:
        return hashlib.sha256(json.dumps([self._address, request]).encode()).digest()

    @contextmanager
    def _table(self) -> Iterator[sqlite3.Connection]:
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            if not self._file.exists():
                # The replies quote the user's texts, so no other user may read them.
                self._file.touch(mode=0o600)
            connection = sqlite3.connect(
                self._file, _SECONDS_TO_WAIT_FOR_ANOTHER_WRITER, isolation_level=None
            )
            with closing(connection):
                connection.execute(
                    "CREATE TABLE IF NOT EXISTS replies (request BLOB PRIMARY KEY, reply TEXT)"
                )
                yield connection
        except (OSError, sqlite3.Error) as error:
            raise NerkitError(
                f"The language model's replies cannot be kept in {self._file} ({error}). Set {_VARIABLE} "
                "to a folder that can be written."
            ) from error
