"""The words of documents, with their tags, dependencies and entities, and the cache of parses."""

import os
import re
import sqlite3
from bisect import bisect_left
from collections.abc import Sequence
from contextlib import closing, suppress
from typing import Any

from case_frames.documents import Document
from case_frames.pipelines import Choice, current_pipeline, with_pipeline
from case_frames.semantics.packing import pack_words, text_key, unpack_words
from case_frames.semantics.structures import Word
from prolog.errors import SortalError, warn
from prolog.progress import track
from prolog.support.files import cache_folder, with_newlines

PREPARATION = 2  # Raise this with any change that alters a parse: it is part of the cache's key.

FILE_NAME = "parses-1.sqlite"  # The number is the version of the table and of its rows.
MEGABYTES = 1000  # The cache's size, unless SORTAL_CACHE_MB says otherwise.

_BATCH = 50  # Parses that are written to the cache at once.
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


@with_pipeline
def parse(documents: Sequence[Document], *, pipeline: Choice = None) -> list[tuple[Word, ...]]:
    """The words of each document: those of the parse that it came with, or else the pipeline's."""
    given = list(map(_given_words, documents))
    for problem in dict.fromkeys(d.parse.problem for d in documents if d.parse and d.parse.problem):
        warn(problem)
    wanted = [number for number, words in enumerate(given) if words is None]
    for number, own in zip(wanted, _parsed([documents[n].text for n in wanted]), strict=True):
        given[number] = own
    return [words or () for words in given]


def has_given_parse(document: Document) -> bool:
    return bool(document.parse and document.parse.words)


def _given_words(document: Document) -> tuple[Word, ...] | None:
    """A parse holds only for the text that it came with, and not for an edited copy."""
    return unpack_words(text_key(document.text), document.parse.words) if document.parse else None


def _parsed(originals: Sequence[str]) -> list[tuple[Word, ...]]:
    """The pipeline's words depend only on a text, and not on its line endings."""
    if not originals:
        return []
    pipeline, texts = current_pipeline(), list(map(with_newlines, originals))
    with closing(ParseCache(f"{pipeline.key}/{PREPARATION}")) as cache:
        parses = {text: cache.get(text) for text in dict.fromkeys(texts)}
        missing = [text for text, words in parses.items() if words is None]
        for text in track(missing, "Parsing", len(missing)) if missing else ():
            parses[text] = words = pipeline.parser().parse(text)
            cache.put(text, words)
    return [_placed(parses[text] or (), own) for text, own in zip(texts, originals, strict=True)]


def _placed(words: tuple[Word, ...], text: str) -> tuple[Word, ...]:
    """The words at their offsets in `text`, where each CRLF is one character longer."""
    line_ends = [found.start() - n for n, found in enumerate(re.finditer("\r\n", text))]
    if not line_ends:
        return words
    shifts = ((word, bisect_left(line_ends, word.start)) for word in words)
    return tuple(word._replace(start=word.start + n, end=word.end + n) for word, n in shifts)


def _most_bytes() -> float:
    given = os.environ.get("SORTAL_CACHE_MB") or MEGABYTES
    with suppress(ValueError):
        if float(given) >= 0:
            return float(given) * 1e6
    remedy = "Set it to a number of megabytes, or to 0 to store no parses."
    raise SortalError(f"SORTAL_CACHE_MB is {given}", remedy=remedy)


class ParseCache:
    """One parser version's parses, kept between runs in one SQLite file.

    A cache that fails only makes the work slower. Its size is bounded: the oldest parses make room
    for new ones. Many processes may share it, so each writes several parses at a time.
    """

    def __init__(self, parser_version: str) -> None:
        self._version = parser_version
        self._most_bytes = _most_bytes()
        self._unwritten: dict[str, bytes] = {}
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
        own = [(self._unwritten[key],)] if key in self._unwritten else []
        for (packed,) in own or self._execute("SELECT words FROM parses WHERE key = ?", key):
            if (words := unpack_words(key, packed)) is not None:
                return words
        return None

    def put(self, text: str, words: tuple[Word, ...]) -> None:
        key = self._key(text)
        self._unwritten[key] = pack_words(key, words)
        if len(self._unwritten) >= _BATCH:
            self.flush()

    def flush(self) -> None:
        unwritten, self._unwritten = self._unwritten, {}
        if unwritten and self._most_bytes:
            self._execute("BEGIN IMMEDIATE")
            for key, packed in unwritten.items():
                self._execute("INSERT OR REPLACE INTO parses VALUES (?, ?)", key, packed)
            self._prune()
            self._execute("COMMIT")

    def close(self) -> None:
        self.flush()
        self._disconnect()

    def _prune(self) -> None:
        """The file never shrinks, but its free pages are used again."""
        used = (
            "SELECT (page_count - freelist_count) * page_size"
            " FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
        )
        oldest = "SELECT rowid FROM parses ORDER BY rowid LIMIT 20"
        while any(size > self._most_bytes for (size,) in self._execute(used)):
            if not self._execute(oldest):
                return
            self._execute(f"DELETE FROM parses WHERE rowid IN ({oldest})")

    def _disconnect(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None

    def _key(self, text: str) -> str:
        return text_key(text, self._version)

    def _execute(self, statement: str, *values: str | bytes) -> list[Any]:
        if self._connection is not None:
            try:
                return self._connection.execute(statement, values).fetchall()
            except (sqlite3.Error, UnicodeDecodeError) as error:
                self._give_up(error)
        return []

    def _give_up(self, error: Exception) -> None:
        """Go on without the cache. A damaged one is removed, so that the next run starts anew."""
        self._disconnect()
        if getattr(error, "sqlite_errorcode", None) in _DAMAGED:
            with suppress(OSError):
                self._path.unlink()
        reason = error.strerror if isinstance(error, OSError) else error
        warn(f"working without the cache of parses: {reason}", self._path)
