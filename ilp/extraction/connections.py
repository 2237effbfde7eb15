"""Opening the SQLite file of a store: whose it is, its version, and what SQLite's errors mean."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ilp.extraction.rows import COLUMNS, check_version
from prolog.errors import SortalError
from prolog.files import FilePath
from prolog.output_files import replacing

APPLICATION_ID = int.from_bytes(b"Srtl")
STORE_VERSION = 2
LOCK_WAIT_SECONDS = 5.0

_SCHEMA = Path(__file__).with_name("schema.sql")
_NO_ROOM = "Free some space on the disk, then run the command again. What was stored is kept."
_REMEDIES = {
    "SQLITE_BUSY": "Close the program that has it open, then try again.",
    "SQLITE_NOTADB": "Choose another file.",
    "SQLITE_CORRUPT": "Restore it from a copy, or extract to a new file.",
    "SQLITE_FULL": _NO_ROOM,
    "SQLITE_IOERR": _NO_ROOM,
}
_CANNOT_SHARE = "SQLITE_IOERR", "SQLITE_FULL", "SQLITE_CANTOPEN", "SQLITE_READONLY"


@contextmanager
def reported(path: FilePath) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        remedy = _REMEDIES.get(_kind(error))
        raise SortalError(f"SQLite reports: {error}", path, remedy=remedy) from error


def connect(path: FilePath, write: bool = False) -> sqlite3.Connection:
    """A connection to a file that exists. It can read even where nothing can be written."""
    if not Path(path).is_file():
        raise SortalError("cannot be read: there is no such file", path)
    try:
        return _opened(path, "mode=rw")
    except sqlite3.Error as error:
        if write or _kind(error) not in _CANNOT_SHARE:
            raise
    # The log's index could not be made: the disk is full, or the folder is read-only.
    log = Path(f"{os.path.realpath(path)}-wal")
    if log.exists() and log.stat().st_size:
        return _opened(path, "mode=rw", "PRAGMA locking_mode = EXCLUSIVE")
    return _opened(path, "immutable=1")


def create(path: FilePath) -> None:
    """An empty store appears whole or not at all."""
    with replacing(path) as scratch:
        scratch.touch()
        with closing(_opened(scratch, "mode=rw")) as database:
            database.execute("BEGIN")
            add_tables(database)
            database.execute("COMMIT")
        for suffix in ("wal", "shm", "journal"):  # SQLite would take a deleted store's for its own.
            Path(f"{os.path.realpath(path)}-{suffix}").unlink(missing_ok=True)


def add_tables(database: sqlite3.Connection) -> None:
    for statement in _SCHEMA.read_text(encoding="utf-8").split(";\n\n"):
        database.execute(statement)
    database.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    database.execute(f"PRAGMA user_version = {STORE_VERSION}")


def version_of(database: sqlite3.Connection, path: FilePath) -> int:
    """The version of a store, or 0 for a database with nothing in it."""
    owner = _one(database, "PRAGMA application_id")
    if not owner and not _one(database, "SELECT count(*) FROM sqlite_master"):
        return 0
    if owner != APPLICATION_ID:
        raise SortalError("this database is not Sortal's", path, remedy="Choose another file.")
    version = _one(database, "PRAGMA user_version")
    check_version(version, path, newest=STORE_VERSION)
    return version


def check_columns(database: sqlite3.Connection, path: FilePath) -> None:
    columns = database.execute("SELECT name FROM pragma_table_info('extraction')").fetchall()
    if added := [name for (name,) in columns if name not in COLUMNS]:
        raise SortalError(
            f"replacing the extractions would empty the added column {', '.join(added)}",
            path,
            remedy="Move it to a table of its own, or choose another file.",
        )


def _opened(path: FilePath, how: str, *settings: str) -> sqlite3.Connection:
    address = f"{Path(path).resolve().as_uri()}?{how}"
    database = sqlite3.connect(
        address, LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False, uri=True
    )
    try:
        for statement in (*settings, "SELECT count(*) FROM sqlite_master"):
            database.execute(statement).fetchall()
    except sqlite3.Error:
        database.close()
        raise
    return database


def _kind(error: sqlite3.Error) -> str:
    return "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])


def _one(database: sqlite3.Connection, query: str) -> int:
    return int(database.execute(query).fetchone()[0])
