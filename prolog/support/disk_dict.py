"""A dictionary on disk, for more keys than memory should hold."""

import sqlite3
import weakref
from collections.abc import Iterator
from typing import Any, Generic, TypeVar

from prolog.errors import SortalError

Value = TypeVar("Value", int, str)
_PAGE = 1000


class DiskDict(Generic[Value]):
    """SQLite keeps it in 2 MB of memory, and the rest in a file that has no name."""

    def __init__(self, default: Value) -> None:
        self._default: Value = default
        self._database = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self._database.close)
        self._run("PRAGMA journal_mode = OFF")
        self._run("CREATE TABLE entry (name BLOB PRIMARY KEY, value) WITHOUT ROWID")

    def __getitem__(self, name: str) -> Value:
        """The default, for a name that was never set."""
        found = self._run("SELECT value FROM entry WHERE name = ?", _key(name))
        return found[0][0] if found else self._default

    def __setitem__(self, name: str, value: Value) -> None:
        self._run("INSERT OR REPLACE INTO entry VALUES (?, ?)", _key(name), value)

    def __delitem__(self, name: str) -> None:
        self._run("DELETE FROM entry WHERE name = ?", _key(name))

    def __contains__(self, name: str) -> bool:
        return bool(self._run("SELECT 1 FROM entry WHERE name = ?", _key(name)))

    def __len__(self) -> int:
        return int(self._run("SELECT count(*) FROM entry")[0][0])

    def items(self) -> Iterator[tuple[str, Value]]:
        """Sorted by name. Entries that were given already may be changed meanwhile."""
        query, start = "SELECT * FROM entry WHERE name >= ? ORDER BY name LIMIT ?", b""
        while page := self._run(query, start, _PAGE):
            yield from ((name.decode(errors="surrogatepass"), value) for name, value in page)
            start = page[-1][0] + b"\0"

    def _run(self, statement: str, *values: bytes | int | str) -> list[Any]:
        try:
            return self._database.execute(statement, values).fetchall()
        except sqlite3.OperationalError as error:
            remedy = "Make room there, or set TMPDIR to another folder."
            cause = f"a list of names cannot be kept in the temporary folder: {error}"
            raise SortalError(cause, remedy=remedy) from error


def _key(name: str) -> bytes:
    return name.encode(errors="surrogatepass")
