"""Extractions in SQLite. Sortal owns the rows of one table, and leaves the rest to the user."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from ilp.extraction.rows import COLUMNS, FORMAT_VERSION, Extraction, check_version, checked_row
from prolog.errors import SortalError
from prolog.files import FilePath, replacing

APPLICATION_ID = int.from_bytes(b"Srtl")
LOCK_WAIT_SECONDS = 5.0

_TYPES = {str: "TEXT", int: "INTEGER", float: "REAL"}
_DEFINITIONS = ", ".join(f"[{name}] {_TYPES[kind]} NOT NULL" for name, kind in COLUMNS.items())
_NAMES = ", ".join(f"[{name}]" for name in COLUMNS)
_REMEDIES = {
    "SQLITE_BUSY": "Close the program that has it open, then try again.",
    "SQLITE_NOTADB": "Choose another file.",
}


def write_database(rows: Sequence[Extraction], path: FilePath) -> None:
    if Path(path).is_file():
        # In place, since a new file would lose the user's tables and strand open connections.
        _replace_rows(rows, Path(path), path)
    else:
        with replacing(path) as scratch:
            scratch.touch()
            _replace_rows(rows, scratch, path)


def check_database(path: FilePath) -> None:
    """Refuse an existing file that `write_database` would refuse."""
    with _connected(Path(path), path) as database:
        _check_replaceable(database, path)


def read_database(path: FilePath) -> Iterator[Extraction]:
    if not Path(path).is_file():
        raise SortalError("cannot be read: there is no such file", path)
    with _connected(Path(path), path) as database:
        _check_ours(database, path)
        found = database.execute(f"SELECT rowid, {_NAMES} FROM extraction ORDER BY rowid")
        for rowid, *values in found:
            yield checked_row(values, f"{path}, rowid {rowid}")


def _replace_rows(rows: Sequence[Extraction], file: Path, name: FilePath) -> None:
    with _connected(file, name) as database:
        database.execute("BEGIN IMMEDIATE")
        _check_replaceable(database, name)
        database.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        database.execute(f"CREATE TABLE IF NOT EXISTS extraction ({_DEFINITIONS})")
        database.execute("DELETE FROM extraction")
        blanks = ", ".join("?" * len(COLUMNS))
        database.executemany(f"INSERT INTO extraction ({_NAMES}) VALUES ({blanks})", rows)
        database.execute("COMMIT")


@contextmanager
def _connected(file: Path, name: FilePath) -> Iterator[sqlite3.Connection]:
    """A connection to a file that exists. Closing it rolls back what was not committed."""
    address = f"{file.resolve().as_uri()}?mode=rw"
    try:
        database = sqlite3.connect(address, LOCK_WAIT_SECONDS, isolation_level=None, uri=True)
        with closing(database):
            yield database
    except sqlite3.Error as error:
        remedy = _REMEDIES.get(getattr(error, "sqlite_errorname", ""))
        raise SortalError(f"SQLite reports: {error}", name, remedy=remedy) from error


def _check_ours(database: sqlite3.Connection, path: FilePath) -> None:
    if _one(database, "PRAGMA application_id") != APPLICATION_ID:
        raise SortalError("this database is not Sortal's", path, remedy="Choose another file.")
    check_version(_one(database, "PRAGMA user_version"), path)


def _check_replaceable(database: sqlite3.Connection, path: FilePath) -> None:
    has_tables = _one(database, "SELECT count(*) FROM sqlite_master")
    if has_tables or _one(database, "PRAGMA application_id"):
        _check_ours(database, path)
    columns = database.execute("SELECT name FROM pragma_table_info('extraction')").fetchall()
    if added := [name for (name,) in columns if name not in COLUMNS]:
        raise SortalError(
            f"replacing the extractions would empty the added column {', '.join(added)}",
            path,
            remedy="Move it to a table of its own, or choose another file.",
        )


def _one(database: sqlite3.Connection, query: str) -> object:
    return database.execute(query).fetchone()[0]
