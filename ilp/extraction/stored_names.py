"""What each document of a store shows of its named entities, for the collection's vote."""

import json
import sqlite3
from collections.abc import Callable, Iterable
from typing import Any

from case_frames.semantics.identity import Counts, Named
from case_frames.semantics.structures import Name
from ilp.extraction.rows import encodable

# A store that lacks this table gets it when it is next written.
_SCHEMA = (
    "CREATE TABLE IF NOT EXISTS sortal_name (id INTEGER NOT NULL, part TEXT NOT NULL,"
    " core TEXT NOT NULL, form TEXT NOT NULL, short TEXT NOT NULL, sorts TEXT NOT NULL,"
    " stated INTEGER NOT NULL, mentions TEXT)",
    "CREATE INDEX IF NOT EXISTS sortal_name_document ON sortal_name (id)",
    "CREATE INDEX IF NOT EXISTS sortal_name_core ON sortal_name (core)",
    "CREATE INDEX IF NOT EXISTS sortal_name_short ON sortal_name (short) WHERE short <> ''",
)
_NAME = "core, form, short, sorts, stated"


def add_name_table(database: sqlite3.Connection) -> None:
    for statement in _SCHEMA:
        database.execute(statement)


def put_names(database: sqlite3.Connection, number: int, part: str, named: Iterable[Named]) -> None:
    """Only facts need the mentions, which are stored without their document's id."""
    rows = []
    for document, (*texts, sorts, stated), *lists in named:
        places = [[mention[len(document) :] for mention in each] for each in lists]
        mentions = _json(places) if part == "facts" else None
        rows.append((number, part, *map(encodable, texts), _json(sorts), stated, mentions))
    database.executemany("INSERT INTO sortal_name VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)


class StoredNames:
    """The names in the documents that have this part. `select` runs a query of the store."""

    def __init__(self, select: Callable[..., list[Any]], part: str) -> None:
        self.exists = bool(select("SELECT 1 FROM sqlite_master WHERE name = 'sortal_name'"))
        self._select, self._part = select if self.exists else lambda *_: [], part

    def __call__(self, core: str) -> Counts:
        found = self._select(
            f"SELECT {_NAME}, count(*) FROM sortal_name"
            f" WHERE (core = ?1 OR (short = ?1 AND short <> '')) AND part = ?2 GROUP BY {_NAME}",
            *(encodable(core), self._part),
        )
        return {_name(*row): count for *row, count in found}

    def shorts(self) -> list[str]:
        query = "SELECT DISTINCT short FROM sortal_name WHERE short <> '' AND part = ?"
        return [short for (short,) in self._select(query, self._part)]

    def documents(self, cores: Iterable[str], start: str, most: int) -> list[str]:
        """The ids, from `start` on, of the documents that have a name with one of these cores."""
        found = self._select(
            "SELECT DISTINCT document FROM sortal_name CROSS JOIN sortal_document USING (id)"
            " WHERE core IN (SELECT value FROM json_each(?)) AND part = ? AND document >= ?"
            " ORDER BY document LIMIT ?",
            *(_json([*map(encodable, cores)]), self._part, start, most),
        )
        return [name for (name,) in found]

    def sorts(self) -> set[str]:
        """The sorts that some name has."""
        found = self._select("SELECT DISTINCT sorts FROM sortal_name WHERE part = ?", self._part)
        return {sort for (sorts,) in found for sort in json.loads(sorts)}

    def of_document(self, document: str) -> list[Named]:
        found = self._select(
            f"SELECT {_NAME}, mentions FROM sortal_document CROSS JOIN sortal_name USING (id)"
            " WHERE document = ? AND part = ? ORDER BY sortal_name.rowid",
            *(encodable(document), self._part),
        )
        named = []
        for *row, places in found:
            mentions, guessed = (tuple(document + at for at in own) for own in json.loads(places))
            named.append(Named(document, _name(*row), mentions, guessed))
        return named


def _name(core: str, form: str, short: str, sorts: str, stated: int) -> Name:
    return Name(core, form, short, tuple(json.loads(sorts)), bool(stated))


def _json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))
