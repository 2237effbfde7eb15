"""The store: documents, their extractions and their facts, in SQLite.

Sortal owns the rows of `extraction` and the tables named `sortal_*`, and leaves the rest to the
user. Each change is one transaction in a write-ahead log, so readers never see part of one.
"""

import fcntl
import os
import re
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, Literal, Self

from case_frames.documents import Document
from ilp.extraction.results import Context, Result, bare_contexts
from ilp.extraction.rows import COLUMNS, Extraction, check_version, checked_row, encodable
from ilp.extraction.stored_facts import (
    Unpacked,
    forget_unused,
    lacking_facts,
    put_facts,
    remove_facts,
)
from ilp.extraction.stored_names import add_name_table, put_names
from ilp.extraction.stored_parses import put_parse, stored_parse
from prolog.errors import SortalError, check_choice, warn
from prolog.interning import Indicator
from prolog.sandbox import check_inside
from prolog.support.files import FilePath
from prolog.support.output_files import replacing

Part = Literal["extractions", "facts"]
PARTS: tuple[Part, ...] = "extractions", "facts"
ROW = ", ".join(f"[{name}]" for name in COLUMNS)

_PAGE = 1000
_SURROGATE = re.compile("[\ud800-\udfff]")
KEY = "template, document, record, slot, start, [end]"
APPLICATION_ID = int.from_bytes(b"Srtl")
STORE_VERSION = 2
LOCK_WAIT_SECONDS = 5.0
OLDEST_SQLITE = 3, 35

_SCHEMA = Path(__file__).with_name("store.sql")
# This table has a row only while the file is known to hold no bytes of removed text.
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


class Store:
    """An open store. With `write` it is created or upgraded, and otherwise never changed."""

    def __init__(self, path: FilePath, *, write: bool = False) -> None:
        check_inside(path)
        self.path, self._writable = path, write
        if write and not Path(path).exists():
            with _locked(path):
                _create(path)
        with _reported(path):
            self._database = _connect(path, write)
        try:
            with self.reading():
                self.version = _version_of(self._database, path)
            if write:
                with self.reading():
                    _check_columns(self._database, path)
                self._upgrade()
                self.select("PRAGMA journal_mode = WAL")
                self.select("PRAGMA synchronous = NORMAL")
            elif not self.version:
                raise SortalError("this database is empty", path, remedy="Choose another file.")
        except BaseException:
            self._database.close()
            raise
        self._compacts = write

    @classmethod
    @contextmanager
    def exclusive(cls, path: FilePath) -> Iterator[Self]:
        """A store open for writing, for a run of many transactions. Such runs take turns."""
        check_inside(path)
        with _locked(path):
            _create(path)
            with cls(path, write=True) as store:
                yield store

    @classmethod
    def temporary(cls, name: FilePath, original: "Store | None" = None) -> Self:
        """An empty store or an up-to-date copy, which is gone once it is closed."""
        _check_sqlite()
        store = cls.__new__(cls)
        store.path, store._writable, store._compacts = name, True, False
        store._database = sqlite3.connect("", isolation_level=None, check_same_thread=False)
        with _reported(name):
            if original:
                original._database.backup(store._database)
            store._upgrade()
        return store

    @property
    def is_current(self) -> bool:
        """Whether every row has its context. One that a user inserted in SQL has none yet."""
        return self.version > 1 and not self.select("SELECT 1 FROM sortal_edited LIMIT 1")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        self._compacts &= error is None  # After a failure, the next run compacts the file.
        self.close()

    def close(self) -> None:
        """A writer also clears the file of any text that was removed."""
        self._database.close()
        if self._compacts:
            self._compacts = False
            _compact(self.path)

    def put(self, results: Iterable[Result]) -> None:
        """Replace these documents' results, all or none. A changed text drops both old parts."""
        latest = {(encodable(r.document), r.rows is None): r for r in results}
        with self._writing() as database:
            packed = {}
            for (name, _), result in latest.items():
                number = self._put_document(name, result)
                if result.rows is not None:
                    self._clear(name, "extractions", encodable(result.digest))
                    put_names(database, number, "extractions", result.named)
                    self._insert_rows(result.rows)
                    self._insert_contexts(result.rows, result.contexts)
                    database.execute("DELETE FROM sortal_edited WHERE document = ?", [name])
                if result.facts is not None:
                    self._clear(name, "facts", encodable(result.digest))
                    put_names(database, number, "facts", result.named)
                    packed[number] = result.facts
                    put_parse(database, number, result.parse)
            put_facts(database, list(packed.items()))

    def remove(self, documents: Iterable[str], part: Part | None = None) -> None:
        """Remove documents, or one part of them. A document goes with its last part."""
        with self._writing() as database:
            _note_removal(database)
            for name in map(encodable, documents):
                for each in (part,) if part else PARTS:
                    self._clear(name, each)
                self._forget_if_empty(name)

    def replace_rows(self, rows: Iterable[Extraction]) -> None:
        """Replace all extractions. A row that was there already keeps its polarity and sentence."""
        with self._writing() as database:
            if self.select("SELECT 1 FROM sortal_document LIMIT 1"):
                _note_removal(database)
            database.execute(
                "CREATE TEMP TABLE kept AS SELECT sortal_context.*, text"
                f" FROM sortal_context JOIN extraction USING ({KEY}) WHERE polarity IS NOT NULL"
            )
            database.execute("DELETE FROM sortal_context")
            database.execute("DELETE FROM extraction")
            self._insert_rows(rows)
            database.execute(
                f"INSERT OR IGNORE INTO sortal_context SELECT {KEY}, entity, kind, core, form,"
                " polarity, sentence_start, sentence_end"
                f" FROM kept JOIN extraction USING ({KEY}, text)"
            )
            database.execute("DROP TABLE kept")
            database.execute("UPDATE sortal_document SET extractions_digest = NULL")
            for name in self.names():
                text = self._text(name) or ""
                fits = [text[row.start : row.end] == row.text for row in self.rows(name)]
                if not all(fits):  # These rows are of another text.
                    self._clear(name, "facts")
                if not (fits and all(fits)):
                    self._forget_if_empty(name)

    def digest(self, document: str, part: Part = "extractions") -> str | None:
        """What `put` was given for this part of a document, if the store has it."""
        return self._value(f"SELECT {_digest(part)} FROM sortal_document", document)

    def digests(self, document: str) -> dict[Part, str]:
        """The digest of each part that the store has of a document."""
        query = "SELECT extractions_digest, facts_digest FROM sortal_document WHERE document = ?"
        found = self.select(query, encodable(document)) if self.version > 1 else []
        return {p: d for row in found for p, d in zip(PARTS, row, strict=True) if d is not None}

    def restamp(self, digests: Mapping[str, str], part: Part = "extractions") -> None:
        """Change the digests of stored documents, and nothing else."""
        column = _digest(part)
        query = f"UPDATE sortal_document SET {column} = ? WHERE document = ? AND {column} NOTNULL"
        with self._writing() as database:
            database.executemany(
                query, [(encodable(new), encodable(name)) for name, new in digests.items()]
            )

    def names(self, part: Part | None = None) -> Iterator[str]:
        """The ids of the documents, in order. The store may be changed meanwhile."""
        table = "sortal_document" if self.version > 1 else "extraction"
        has_part = f"{_digest(part)} IS NOT NULL" if part and self.version > 1 else part != "facts"
        query = f"SELECT DISTINCT document FROM {table} WHERE {has_part} AND document >= ?"
        page = self.select(f"{query} ORDER BY document LIMIT {_PAGE}", "")
        while page:
            yield from (name for (name,) in page)
            page = self.select(f"{query} ORDER BY document LIMIT {_PAGE}", page[-1][0] + "\0")

    def rows(self, document: str | None = None) -> Iterator[Extraction]:
        """The extractions of one document or of all, by id and then as the model gave them."""
        if document is None:
            return self._rows("ORDER BY document, rowid")
        return self._rows("WHERE document = ? ORDER BY rowid", encodable(document))

    def title(self, document: str) -> str | None:
        return self._value("SELECT title FROM sortal_document", document)

    def document(self, document: str) -> Document | None:
        """The document with its plain text and any parse that it came with, if it is stored."""
        if (text := self._text(document)) is None:
            return None
        with self.reading() as database:
            return Document(document, text, parse=stored_parse(database, encodable(document)))

    def facts(self, document: str) -> Unpacked | None:
        query = "SELECT data FROM sortal_document JOIN sortal_facts USING (id)"
        return Unpacked(data, self.path) if (data := self._value(query, document)) else None

    def lacking(self) -> list[Indicator]:
        """The optional facts that the facts of some documents were stored without."""
        with self.reading() as database:
            return lacking_facts(database, self.path) if self.version > 1 else []

    def select(self, query: str, *values: object) -> list[Any]:
        with _reported(self.path):
            return self._database.execute(query, values).fetchall()

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """Within the block the store is seen as it was at one moment, whatever a writer does."""
        with _reported(self.path):
            if self._database.in_transaction:
                yield self._database
                return
            self._database.execute("BEGIN")
            try:
                yield self._database
            finally:
                self._database.rollback()

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        if not self._writable:
            raise SortalError("this store is open for reading", self.path, remedy="Use write=True.")
        with _reported(self.path):
            self._database.execute("BEGIN IMMEDIATE")
            try:
                yield self._database
                self._adopt_rows()
                forget_unused(self._database)
                self._database.commit()
            finally:
                self._database.rollback()

    def _upgrade(self) -> None:
        with self._writing() as database:
            if _version_of(database, self.path) < STORE_VERSION:
                _add_tables(database)
                database.execute(
                    "INSERT INTO sortal_edited SELECT DISTINCT document FROM extraction"
                )
            add_name_table(database)
        self.version = STORE_VERSION

    def _adopt_rows(self) -> None:
        """Add a document and a context for each row that was inserted without them."""
        for (name,) in self._database.execute("SELECT document FROM sortal_edited"):
            self._database.execute(
                "INSERT INTO sortal_document (document, extractions_digest) VALUES (?, '')"
                " ON CONFLICT DO UPDATE SET extractions_digest = coalesce(extractions_digest, '')",
                [name],
            )
            rows = list(self.rows(name))
            self._insert_contexts(rows, bare_contexts(rows))
        self._database.execute("DELETE FROM sortal_edited")

    def _put_document(self, name: str, result: Result) -> int:
        text, title = (_SURROGATE.sub("\ufffd", each) for each in (result.text, result.title))
        old = self._text(name)
        if old != text and self.digests(name):
            _note_removal(self._database)
        if old not in (None, text):
            self._clear(name, "extractions")
            self._clear(name, "facts")
        self._database.execute(
            "INSERT INTO sortal_document (document, title) VALUES (?, ?)"
            " ON CONFLICT (document) DO UPDATE SET title = excluded.title",
            (name, title),
        )
        ((number,),) = self.select("SELECT id FROM sortal_document WHERE document = ?", name)
        self._database.execute("REPLACE INTO sortal_text VALUES (?, ?)", (number, text))
        return int(number)

    def _clear(self, name: str, part: Part, digest: str | None = None) -> None:
        query = f"UPDATE sortal_document SET {_digest(part)} = ? WHERE document = ?"
        self._database.execute(query, (digest, name))
        which = "id = (SELECT id FROM sortal_document WHERE document = ?) AND part = ?"
        self._database.execute(f"DELETE FROM sortal_name WHERE {which}", (name, part))
        if part == "extractions":
            self._database.execute("DELETE FROM extraction WHERE document = ?", [name])
        elif number := self._value("SELECT id FROM sortal_document", name):
            remove_facts(self._database, number)

    def _forget_if_empty(self, name: str) -> None:
        empty = "extractions_digest IS NULL AND facts_digest IS NULL"
        which = f"FROM sortal_document WHERE document = ? AND {empty}"
        for table in "sortal_text", "sortal_name":
            self._database.execute(f"DELETE FROM {table} WHERE id IN (SELECT id {which})", [name])
        self._database.execute(f"DELETE {which}", [name])

    def _insert_rows(self, rows: Iterable[Extraction]) -> None:
        query = f"INSERT INTO extraction ({ROW}) VALUES ({', '.join('?' * len(COLUMNS))})"
        self._database.executemany(query, (tuple(map(encodable, row)) for row in rows))

    def _insert_contexts(self, rows: Sequence[Extraction], contexts: Sequence[Context]) -> None:
        values = (
            (r.template, r.document, r.record, r.slot, r.start, r.end, *entity, *rest)
            for r, (entity, *rest) in zip(rows, contexts, strict=True)
        )
        query = f"INSERT OR IGNORE INTO sortal_context VALUES ({', '.join('?' * 13)})"
        self._database.executemany(query, (tuple(map(encodable, row)) for row in values))

    def _rows(self, which: str, *values: str) -> Iterator[Extraction]:
        with _reported(self.path):
            found = self._database.execute(f"SELECT rowid, {ROW} FROM extraction {which}", values)
            for rowid, *row in found:
                yield checked_row(row, f"{self.path}, rowid {rowid}")

    def _text(self, name: str) -> str | None:
        return self._value("SELECT text FROM sortal_document JOIN sortal_text USING (id)", name)

    def _value(self, query: str, name: str) -> Any | None:
        """The one value that a query of `sortal_document` gives for a document, or None."""
        query += " WHERE document = ?"
        found = self.select(query, encodable(name)) if self.version > 1 else []
        return found[0][0] if found else None


def write_database(rows: Iterable[Extraction], path: FilePath) -> None:
    with Store.exclusive(path) as store:
        store.replace_rows(rows)


def check_database(path: FilePath) -> None:
    """Refuse an existing file that `write_database` would refuse."""
    with _reported(path), closing(_connect(path)) as database:
        _version_of(database, path)
        _check_columns(database, path)


def read_database(path: FilePath) -> Iterator[Extraction]:
    """The rows by document, or in their original order if `write_database` wrote them."""
    with Store(path) as store, store.reading():
        query = "SELECT 1 FROM sortal_document WHERE extractions_digest <> '' LIMIT 1"
        streamed = store.version > 1 and store.select(query)
        yield from store.rows() if streamed else store._rows("ORDER BY rowid")


def _digest(part: Part) -> str:
    check_choice("part", part, PARTS)
    return f"{part}_digest"


@contextmanager
def _reported(path: FilePath) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        remedy = _REMEDIES.get(_kind(error))
        raise SortalError(f"SQLite reports: {error}", path, remedy=remedy) from error


def _check_sqlite() -> None:
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        needed, found = ".".join(map(str, OLDEST_SQLITE)), sqlite3.sqlite_version
        cause = f"the store needs SQLite {needed} or later, and this Python has {found}"
        raise SortalError(cause, remedy="Use a newer Python, such as the one that ./run installs.")


@contextmanager
def _locked(path: FilePath) -> Iterator[None]:
    """Wait until no other run holds this store's lock, and hold it.

    The lock is a file of its own, since closing the store's file would drop SQLite's locks on it.
    """
    _check_sqlite()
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


def _connect(path: FilePath, write: bool = False) -> sqlite3.Connection:
    """A connection to a file that exists. It can read even where nothing can be written."""
    _check_sqlite()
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


def _create(path: FilePath) -> None:
    """Make an empty store, private to its owner, unless there is one. Hold the lock meanwhile."""
    if Path(path).exists():
        return
    with _reported(path), replacing(path) as scratch:
        scratch.touch(0o600)
        with closing(_opened(scratch, "mode=rw")) as database:
            database.execute("BEGIN")
            _add_tables(database)
            database.execute(_COMPACTED)
            database.execute("INSERT INTO sortal_compacted VALUES (1)")
            database.execute("COMMIT")
            database.execute("PRAGMA journal_mode = WAL").fetchall()
        for suffix in ("wal", "shm", "journal"):  # SQLite would take a deleted store's for its own.
            Path(f"{os.path.realpath(path)}-{suffix}").unlink(missing_ok=True)


def _note_removal(database: sqlite3.Connection) -> None:
    """Record, in the transaction that removes some text, that the file is to be compacted."""
    database.execute(_COMPACTED)
    database.execute("DELETE FROM sortal_compacted")


def _compact(path: FilePath) -> None:
    """Rewrite the file and empty its log, if they may hold the bytes of text that was removed.

    SQLite's `secure_delete` would not do: it misses the copies left when a page was split.
    """
    with _reported(path), closing(_connect(path, write=True)) as database:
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


def _add_tables(database: sqlite3.Connection) -> None:
    for statement in _SCHEMA.read_text(encoding="utf-8").split(";\n\n"):
        database.execute(statement)
    database.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    database.execute(f"PRAGMA user_version = {STORE_VERSION}")


def _version_of(database: sqlite3.Connection, path: FilePath) -> int:
    """The version of a store, or 0 for a database with nothing in it."""
    owner = _one(database, "PRAGMA application_id")
    if not owner and not _one(database, "SELECT count(*) FROM sqlite_master"):
        return 0
    if owner != APPLICATION_ID:
        raise SortalError("this database is not Sortal's", path, remedy="Choose another file.")
    version = _one(database, "PRAGMA user_version")
    check_version(version, path, newest=STORE_VERSION)
    return version


def _check_columns(database: sqlite3.Connection, path: FilePath) -> None:
    columns = database.execute("SELECT name FROM pragma_table_info('extraction')").fetchall()
    if added := [name for (name,) in columns if name not in COLUMNS]:
        cause = f"replacing the extractions would empty the added column {', '.join(added)}"
        raise SortalError(
            cause, path, None, "Move it to a table of its own, or choose another file."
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
