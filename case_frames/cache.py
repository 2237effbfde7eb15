"""Parses kept between runs, in one SQLite file. A cache that fails only makes the work slower."""

import hashlib
import json
import os
import sqlite3
import zlib
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from case_frames.structures import Word
from prolog.errors import warn

FILE_NAME = "parses-1.sqlite"  # The number is the version of the table and of its rows.

_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def cache_folder() -> Path:
    return Path(os.environ.get("SORTAL_CACHE") or user_cache_path("sortal")).expanduser()


class ParseCache:
    """The words of texts, as one version of the parser found them."""

    def __init__(self, parser_version: str) -> None:
        self._version = parser_version
        self._path = cache_folder() / FILE_NAME
        self._connection: sqlite3.Connection | None = None
        try:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with suppress(FileExistsError):
                self._path.touch(mode=0o600, exist_ok=False)
            self._connection = sqlite3.connect(self._path, timeout=10, isolation_level=None)
        except (OSError, sqlite3.Error) as error:
            self._give_up(error)
        self._execute("PRAGMA synchronous = OFF")
        self._execute("CREATE TABLE IF NOT EXISTS parses (key BLOB PRIMARY KEY, words BLOB)")

    def get(self, text: str) -> tuple[Word, ...] | None:
        key = self._key(text)
        for (packed,) in self._execute("SELECT words FROM parses WHERE key = ?", key):
            with suppress(zlib.error, ValueError, TypeError):  # zlib's checksum finds damage.
                owner, rows = json.loads(zlib.decompress(packed))
                if owner == key:
                    return tuple(Word(*row) for row in rows)
        return None

    def put(self, text: str, words: tuple[Word, ...]) -> None:
        key = self._key(text)
        packed = zlib.compress(json.dumps([key, words], separators=(",", ":")).encode())
        self._execute("INSERT OR REPLACE INTO parses VALUES (?, ?)", key, packed)

    def close(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None

    def _key(self, text: str) -> str:
        content = f"{self._version}\0{text}".encode(errors="surrogatepass")
        return hashlib.sha256(content).hexdigest()

    def _execute(self, statement: str, *values: str | bytes) -> list[tuple[bytes]]:
        if self._connection is not None:
            try:
                return self._connection.execute(statement, values).fetchall()
            except (sqlite3.Error, UnicodeDecodeError) as error:
                self._give_up(error)
        return []

    def _give_up(self, error: Exception) -> None:
        """Go on without the cache. A damaged one is removed, so that the next run starts anew."""
        self.close()
        if getattr(error, "sqlite_errorcode", None) in _DAMAGED:
            with suppress(OSError):
                self._path.unlink()
        reason = error.strerror if isinstance(error, OSError) else error
        warn(f"working without the cache of parses: {reason}", self._path)
