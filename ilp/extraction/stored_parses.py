"""The parses that a store's documents came with, kept so that a new analysis can use them.

The table is made when the first is stored. A parse goes when its document's facts go.
"""

import sqlite3

from case_frames.documents import GivenParse

_SCHEMA = (
    "CREATE TABLE IF NOT EXISTS sortal_parse (id INTEGER PRIMARY KEY, words BLOB NOT NULL)",
    "CREATE TRIGGER IF NOT EXISTS sortal_facts_deleted AFTER DELETE ON sortal_facts"
    " BEGIN DELETE FROM sortal_parse WHERE id = old.id; END",
)


def put_parse(database: sqlite3.Connection, number: int, parse: GivenParse | None) -> None:
    if parse and parse.words:
        for statement in _SCHEMA:
            database.execute(statement)
        database.execute("REPLACE INTO sortal_parse VALUES (?, ?)", (number, parse.words))


def stored_parse(database: sqlite3.Connection, name: str) -> GivenParse | None:
    if not database.execute("SELECT 1 FROM sqlite_master WHERE name = 'sortal_parse'").fetchone():
        return None
    query = "SELECT words FROM sortal_document JOIN sortal_parse USING (id)"
    found = database.execute(f"{query} WHERE document = ?", [name]).fetchone()
    return GivenParse(found[0]) if found else None
