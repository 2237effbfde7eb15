"""What every reader is given: a file, and the state that it shares with the files beside it."""

import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar

from case_frames.corpus.alignment import Template
from case_frames.documents import Document
from prolog.errors import Place, SortalError
from prolog.support.files import note_read, read_bytes, read_raw_text, with_newlines

MAX_BYTES = 10_000_000  # Of a document.
MAX_COLLECTION_BYTES = 500_000_000  # Of a file of many documents.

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
        """Its text with its own line ends."""
        text = read_raw_text(self.path).removeprefix("\ufeff")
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


def within_limit(document: Document) -> Document:
    if (length := len(document.text)) > MAX_BYTES:
        cause = f"has {length:,} characters, and the limit for a document is {MAX_BYTES:,}"
        raise SortalError(cause, document.place, remedy="Split it into several documents.")
    return document


class Files(Protocol):
    def __iter__(self) -> Iterator[File]: ...

    def __len__(self) -> int: ...


@dataclass
class Reading:
    """The reading of all the files of one format."""

    files: Files
    slots: tuple[str, ...]
    errors: list[SortalError]
    templates: list[tuple[str, Template]]  # Values for documents, by name, that are in other files.
    rereads: bool = False  # Whether a file is read anew in its turn, and gives its warnings again.
    only_slots: bool = False  # Whether tags and columns that are not a model's `slots` are text.
    values: bool = True  # Whether the values in a table are wanted, beside its texts.
    _surveys: dict[object, Any] = field(default_factory=dict, init=False)

    def texts(self) -> Iterator[str]:
        for file in self.files:
            with suppress(SortalError):  # It is reported when the file's turn comes.
                yield file.text

    def survey(self, question: Callable[["Reading"], T]) -> T:
        """Something about all of the files, worked out once."""
        if question not in self._surveys:
            with warnings.catch_warnings(action="ignore") if self.rereads else nullcontext():
                self._surveys[question] = question(self)
        return self._surveys[question]  # type: ignore[no-any-return]

    @contextmanager
    def skipping(self) -> Iterator[None]:
        """An error in the block costs one document, and reading goes on."""
        try:
            yield
        except SortalError as error:
            self.errors.append(error)


class Loss(NamedTuple):
    document: str
    kind: str
    detail: str


_UNREAD: ContextVar[set[Loss]] = ContextVar("unread")


def unread(file: Place, what: str) -> None:
    """Record that a file holds something which no document does, and which needs no warning."""
    if (found := _UNREAD.get(None)) is not None:
        found.add(Loss(str(file), "unread", what))


@contextmanager
def collecting_unread() -> Iterator[set[Loss]]:
    token = _UNREAD.set(set())
    try:
        yield _UNREAD.get()
    finally:
        _UNREAD.reset(token)
