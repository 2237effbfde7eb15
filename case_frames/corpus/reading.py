"""What every reader is given: a file, and the state shared by all the files of its format."""

import codecs
import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from case_frames.corpus.alignment import Template
from case_frames.documents import Document
from prolog.errors import Place, SortalError
from prolog.support.files import note_read, read_bytes, text_of, with_newlines

MAX_BYTES = 10_000_000  # Of a document.
MAX_COLLECTION_BYTES = 500_000_000  # Of a file of many documents.

# ASCII and UTF-8 are tried first anyway. Browsers and mail programs read Latin-1 as Windows-1252.
_MEANT = {"ascii": None, "utf-8": None, "iso8859-1": "cp1252"}

T = TypeVar("T")


@dataclass
class File:
    path: Path
    name: str  # Its path within the corpus.

    @property
    def id(self) -> str:
        return os.fsencode(self.name).decode("utf-8", "backslashreplace")

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    @cached_property
    def raw(self) -> str:
        """The text with its own line ends. `text` has `\\n` for each."""
        data = self.data()
        text = declared_text(data, self.path, _markup_encoding(data))
        if text.startswith("%PDF-"):
            raise SortalError("this is PDF, not plain text", self.path, remedy="Use --format pdf.")
        if text.startswith("{\\rtf"):
            raise SortalError("this is RTF, not plain text", self.path, remedy="Save it as .docx.")
        return text

    @cached_property
    def text(self) -> str:
        return with_newlines(self.raw)

    def data(self) -> bytes:
        note_read(self.path)
        return read_bytes(self.path)

    @property
    def size(self) -> int:
        try:
            size = self.path.stat().st_size
        except OSError as error:
            raise SortalError(f"cannot be read: {error.strerror}", self.path) from error
        if not self.path.is_file():
            raise SortalError("cannot be read: it is not a regular file", self.path)
        return size

    def check_size(self, many: bool) -> None:
        what, limit = ("a collection", MAX_COLLECTION_BYTES) if many else ("a document", MAX_BYTES)
        if (size := self.size) > limit:
            cause = f"has {size:,} bytes, and the limit for {what} is {limit:,}"
            raise SortalError(cause, self.path, remedy="Split it into several files.")

    def document(self, text: str) -> Document:
        return within_limit(Document(self.id, text, path=str(self.path)))

    def member(self, id: str | None, number: int, text: str) -> Document:
        """One of many documents in this file. Without an id, it is known by its number."""
        place = f"{self.path}#{id or number}"
        name = id or f"{self.id}#{number}"
        return within_limit(Document(name, text, path=place, numbered=not id))


def declared_text(data: bytes, path: Path, declared: str | None = None) -> str:
    """The text without a byte order mark, given the encoding that a page or a mail declares."""
    try:
        name = codecs.lookup(declared or "utf-8").name
    except (LookupError, ValueError):
        name = "utf-8"
    return text_of(data, path, _MEANT.get(name, name)).removeprefix("\ufeff")


def _markup_encoding(data: bytes) -> str | None:
    if data.isascii() or not data[:100].lstrip().startswith(b"<"):
        return None
    from bs4.dammit import EncodingDetector

    declared = EncodingDetector.find_declared_encoding(data, is_html=True)
    # A declaration that can be read as ASCII is not in UTF-16, whatever it says.
    return None if not declared or declared.startswith("utf") else declared


def within_limit(document: Document) -> Document:
    if (length := len(document.text)) > MAX_BYTES:
        cause = f"has {length:,} characters, and the limit for a document is {MAX_BYTES:,}"
        raise SortalError(cause, document.place, remedy="Split it into several documents.")
    return document


@dataclass
class Reading:
    """The options and the state for reading all the files of one format."""

    files: Iterable[File] = ()
    slots: tuple[str, ...] = ()
    only_slots: bool = False  # Whether tags and columns that are not a model's `slots` are text.
    texts_only: bool = False  # Whether annotations are unwanted, as in documents to extract from.
    errors: list[SortalError] = field(default_factory=list)
    # Values for documents that are in other files, each with the name of its document.
    templates: list[tuple[str, Template]] = field(default_factory=list)
    failures: int = field(default=0, init=False)  # It keeps counting if `errors` is emptied.
    textless: int = field(default=0, init=False)  # Records that `texts_only` left out.
    _surveys: dict[object, Any] = field(default_factory=dict, init=False)

    def add_templates(self, name: str, templates: Iterable[Template]) -> None:
        """Keep the values of a record that names a document but does not hold its text."""
        if self.texts_only:
            self.textless += 1
        else:
            self.templates += ((name, template) for template in templates)

    def texts(self) -> Iterator[str]:
        for file in self.files:
            with suppress(SortalError):  # It is reported when the file's turn comes.
                yield file.text

    def survey(self, question: Callable[["Reading"], T]) -> T:
        """The answer to a question about all the files, computed once."""
        if question not in self._surveys:
            # With `texts_only`, a file's text is not kept, and it warns again when it is read.
            with warnings.catch_warnings(action="ignore") if self.texts_only else nullcontext():
                self._surveys[question] = question(self)
        return self._surveys[question]  # type: ignore[no-any-return]

    @contextmanager
    def skipping(self) -> Iterator[None]:
        """Record an error that the block raises, and go on to the next document."""
        try:
            yield
        except SortalError as error:
            self.errors.append(SortalError(*error.args))  # Its traceback would keep the file alive.
            self.failures += 1


class Loss(NamedTuple):
    document: str
    kind: str
    detail: str


_UNREAD: ContextVar[set[Loss]] = ContextVar("unread")


def unread(file: Place, what: str) -> None:
    """Record, for `convert` to report, that a reader ignored part of a file without a warning."""
    if (found := _UNREAD.get(None)) is not None:
        found.add(Loss(str(file), "unread", what))


@contextmanager
def collecting_unread() -> Iterator[set[Loss]]:
    token = _UNREAD.set(set())
    try:
        yield _UNREAD.get()
    finally:
        _UNREAD.reset(token)
