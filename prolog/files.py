"""Reading users' files."""

import os
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE, BOM_UTF32_BE, BOM_UTF32_LE
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from importlib import import_module
from pathlib import Path
from typing import Any

from prolog.errors import SortalError, warn
from prolog.sandbox import check_inside

FilePath = str | os.PathLike[str]
_MARKS = BOM_UTF32_LE, BOM_UTF32_BE, BOM_UTF8, BOM_UTF16_LE, BOM_UTF16_BE
_WATCHERS: ContextVar[tuple[Callable[[Path], None], ...]] = ContextVar("watchers", default=())


def read_text(path: FilePath) -> str:
    """The text of a file in UTF-8, UTF-16 or Windows-1252, with `\\n` for every line end."""
    data = _read_bytes(path)
    note_read(path)
    text, encoding = _decoded(data, path)
    if encoding == "cp1252":
        _warn_of_damaged_utf8(data, path)
    return with_newlines(text)


def with_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_raw_text(path: FilePath) -> str:
    """The text with its byte order mark and its own line ends, which offsets into it may count."""
    data = _read_bytes(path)
    note_read(path)
    return "\ufeff" * data.startswith(_MARKS) + _decoded(data, path)[0]


def note_read(path: FilePath) -> None:
    """Every reader of a user's file calls this, so that no output replaces the file."""
    for watcher in _WATCHERS.get():
        watcher(Path(path))


@contextmanager
def watching_reads(watcher: Callable[[Path], None]) -> Iterator[None]:
    token = _WATCHERS.set((*_WATCHERS.get(), watcher))
    try:
        yield
    finally:
        _WATCHERS.reset(token)


@contextmanager
def files_read() -> Iterator[list[Path]]:
    """The files that are read within the block, such as those that an input imports."""
    paths: list[Path] = []
    with watching_reads(paths.append):
        yield paths


def _read_bytes(path: FilePath) -> bytes:
    check_inside(path)
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise SortalError(f"cannot be read: {error.strerror}", path) from error


def _decoded(data: bytes, path: FilePath) -> tuple[str, str]:
    """The text, without a byte order mark, and its encoding."""
    empty = {BOM_UTF8: "utf-8", BOM_UTF16_LE: "utf-16-le", BOM_UTF16_BE: "utf-16-be"}
    if data in empty:
        return "", empty[data]
    if data.isascii() and b"\0" not in data:  # bs4 takes longer to import than a task to read.
        return data.decode(), "utf-8"
    from bs4 import UnicodeDammit

    decoded = UnicodeDammit(data, user_encodings=["utf-8", "cp1252"])
    text = decoded.unicode_markup
    # Any other encoding would be a guess, and a wrong guess changes the text silently.
    if (
        text is None
        or "\0" in text
        or not str(decoded.original_encoding).startswith(("utf", "cp1252"))
    ):
        cause = "this is a binary file, or text in none of UTF-8, UTF-16 and Windows-1252"
        raise SortalError(cause, path, remedy="Save it as UTF-8 text.")
    return text, str(decoded.original_encoding)


def _warn_of_damaged_utf8(data: bytes, path: FilePath) -> None:
    """One stray byte makes a whole file Windows-1252, which must not garble it in silence."""
    text = data.decode("utf-8", "replace")
    if len(text) - len(text.encode("ascii", "ignore")) >= 2 * text.count("\ufffd") > 0:
        line = text.count("\n", 0, text.index("\ufffd")) + 1
        cause = "a byte here is not UTF-8, so the file is read as Windows-1252"
        warn(f"{cause}, which garbles its other accents. Remove the byte", path, line)


def __getattr__(name: str) -> Any:
    """The writers, until their last callers import them from `prolog.output_files`."""
    if name.startswith("_"):
        raise AttributeError(name)
    return getattr(import_module("prolog.output_files"), name)
