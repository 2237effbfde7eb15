"""The SQLite file of a store: creating, locking, opening and compacting it, and its errors."""

import fcntl
import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from ilp.extraction.rows import COLUMNS, check_version
from prolog.errors import SortalError, warn
from prolog.support.files import FilePath
from prolog.support.output_files import replacing

APPLICATION_ID = int.from_bytes(b"Srtl")
STORE_VERSION = 2
LOCK_WAIT_SECONDS = 5.0
OLDEST_SQLITE = 3, 35

_SCHEMA = Path(__file__).with_name("schema.sql")
# It has a row while the file holds no removed text. A store without this table may hold some.
_COMPACTED = "CREATE TABLE IF NOT EXISTS sortal_compacted (done INTEGER)"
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


def check_sqlite() -> None:
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        needed, found = ".".join(map(str, OLDEST_SQLITE)), sqlite3.sqlite_version
        cause = f"the store needs SQLite {needed} or later, and this Python has {found}"
        raise SortalError(cause, remedy="Use a newer Python, such as the one that ./run installs.")


@contextmanager
def locked(path: FilePath) -> Iterator[None]:
    """Wait until no other run holds this store's lock, and hold it.

    The lock is a file of its own, since closing the store's file would drop SQLite's locks on it.
    """
    check_sqlite()
    lock = Path(f"{os.path.realpath(path)}-lock")
    with ExitStack() as stack:
        try:
            lock.parent.mkdir(parents=True, exist_ok=True)
            while True:
                descriptor = os.open(lock, os.O_RDONLY | os.O_CREAT, 0o644)
                stack.callback(os.close, descriptor)
                try:
                    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    warn("another run is writing this store, so this one waits for it", path)
                    fcntl.flock(descriptor, fcntl.LOCK_EX)
                if os.fstat(descriptor).st_nlink:  # Otherwise its last holder has deleted it.
                    break
                stack.close()
        except OSError as error:
            raise SortalError(f"cannot be written: {error.strerror}", path) from error
        stack.callback(lock.unlink, missing_ok=True)
        yield


def connect(path: FilePath, write: bool = False) -> sqlite3.Connection:
    """A connection to a file that exists. It can read even where nothing can be written."""
    check_sqlite()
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
    """Make an empty store, private to its owner, unless there is one. Hold `locked` meanwhile."""
    if Path(path).exists():
        return
    with reported(path), replacing(path) as scratch:
        scratch.touch(0o600)
        with closing(_opened(scratch, "mode=rw")) as database:
            database.execute("BEGIN")
            add_tables(database)
            database.execute(_COMPACTED)
            database.execute("INSERT INTO sortal_compacted VALUES (1)")
            database.execute("COMMIT")
            database.execute("PRAGMA journal_mode = WAL").fetchall()
        for suffix in ("wal", "shm", "journal"):  # SQLite would take a deleted store's for its own.
            Path(f"{os.path.realpath(path)}-{suffix}").unlink(missing_ok=True)


def note_removal(database: sqlite3.Connection) -> None:
    """Record, in the transaction that removes some text, that the file is to be compacted."""
    database.execute(_COMPACTED)
    database.execute("DELETE FROM sortal_compacted")


def compact(path: FilePath) -> None:
    """Rewrite the file and empty its log, if they may hold the bytes of text that was removed.

    SQLite's `secure_delete` would not do: it misses the copies left when a page was split.
    """
    with reported(path), closing(connect(path, write=True)) as database:
        database.execute(_COMPACTED)
        if _one(database, "SELECT count(*) FROM sortal_compacted"):
            return
        database.execute("INSERT INTO sortal_value (sortal_value) VALUES ('optimize')")
        database.execute("VACUUM")
        database.execute("PRAGMA busy_timeout = 500")
        if _one(database, "PRAGMA wal_checkpoint(TRUNCATE)"):
            warn("another program is reading it, so removed text stays until the next run", path)
        else:
            database.execute("INSERT INTO sortal_compacted VALUES (1)")


def is_foreign(path: FilePath) -> bool:
    """Whether there is a file whose header does not say that it is a store."""
    if not Path(path).is_file():
        return False
    with Path(path).open("rb") as file:
        return int.from_bytes(file.read(72)[68:]) != APPLICATION_ID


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
