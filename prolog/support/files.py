"""Reading users' files."""

import codecs
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from pathlib import Path
from typing import NamedTuple, ParamSpec, TypeVar

from prolog.errors import SortalError, warn
from prolog.sandbox import check_inside

FilePath = str | os.PathLike[str]
Options = ParamSpec("Options")
Result = TypeVar("Result")

_ENCODING: ContextVar[str | None] = ContextVar("encoding", default=None)
_ONLY_A_MARK = {"\ufeff".encode(name): name for name in ("utf-8", "utf-16le", "utf-16be")}
_REMEDY = "Name its encoding with --encoding, or save it as UTF-8 text"
ASSUMED = f"this is not UTF-8, so it is read as Windows-1252. {_REMEDY}"
_WATCHERS: ContextVar[tuple[Callable[[Path], None], ...]] = ContextVar("watchers", default=())


class Decoded(NamedTuple):
    text: str  # With its byte order mark and its own line ends.
    encoding: str
    assumed: bool = False  # Whether it is Windows-1252 only because nothing says otherwise.


def read_text(path: FilePath) -> str:
    """The text of a file, without a byte order mark, and with `\\n` for every line end."""
    return with_newlines(read_raw_text(path).removeprefix("\ufeff"))


def read_raw_text(path: FilePath) -> str:
    """The text with its byte order mark and its own line ends, which offsets into it may count."""
    data = read_bytes(path)
    note_read(path)
    return text_of(data, path)


def with_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def text_of(data: bytes, path: FilePath, declared: str | None = None) -> str:
    """The text that `decode` gives, with a warning if its encoding had to be assumed."""
    text, _, assumed = decode(data, path, declared)
    if assumed:
        line = data.decode(errors="replace").partition("\ufffd")[0].count("\n") + 1
        warn(ASSUMED, path, line)
    return text


def decode(data: bytes, path: FilePath, declared: str | None = None) -> Decoded:
    """By its byte order mark, or else as UTF-8, or else in the encoding that is named for it."""
    named = [name for name in (declared, _ENCODING.get()) if name]
    # UTF-16 without a mark and ISO-2022 would pass for UTF-8 with these control characters.
    may_be_utf8 = not (b"\0" in data or (named and b"\x1b" in data))
    if may_be_utf8 and data.isascii():  # bs4 takes longer to import than a task to read.
        return Decoded(data.decode(), "utf-8")
    if data in _ONLY_A_MARK:
        return Decoded("\ufeff", _ONLY_A_MARK[data])
    import logging

    from bs4 import UnicodeDammit

    logging.getLogger("bs4.dammit").disabled = True  # The error below says it better.
    tried = ["utf-8", *(named or ["cp1252"])] if may_be_utf8 else [*named, "utf-8"]
    found = UnicodeDammit(data, user_encodings=tried)
    text, encoding = found.unicode_markup or "", str(found.original_encoding)
    marked = found.detector.sniffed_encoding
    # Any other encoding would be a guess, and a wrong guess changes the text silently.
    fits = encoding in ([marked] if marked else tried) and not found.contains_replacement_characters
    if marked and not fits:
        cause = f"this file has damaged characters: it is not all {marked.upper()}"
        raise SortalError(cause, path, remedy="Save it as UTF-8 text.")
    if not fits or "\0" in text:
        other = " nor ".join(named) or "Windows-1252"
        cause = f"this is a binary file, or text in neither UTF-8 nor {other}"
        raise SortalError(cause, path, remedy=f"{_REMEDY}.")
    return Decoded(
        f"\ufeff{text}" if marked else text, encoding, encoding == "cp1252" and not named
    )


@contextmanager
def decoding(encoding: str | None) -> Iterator[None]:
    """Within the block, this is the encoding of each file that is not UTF-8 and has no mark.

    Sortal's own files are UTF-8, so they are read rightly beside a user's.
    """
    try:
        "".encode(encoding or "utf-8")
    except (LookupError, ValueError):
        remedy = "Use one of Python's names, such as cp1252, latin2 or shift_jis."
        raise SortalError(f"there is no text encoding called {encoding}", remedy=remedy) from None
    token = _ENCODING.set(codecs.lookup(encoding).name if encoding else _ENCODING.get())
    try:
        yield
    finally:
        _ENCODING.reset(token)


def chosen_encoding() -> str | None:
    """What to give `decoding` in another process."""
    return _ENCODING.get()


def with_encoding(function: Callable[Options, Result]) -> Callable[Options, Result]:
    """Make the function's keyword `encoding` hold for every file that is read during the call."""

    @wraps(function)
    def decoded(*arguments: Options.args, **options: Options.kwargs) -> Result:
        with decoding(str(options.get("encoding") or "")):
            return function(*arguments, **options)

    return decoded


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("SORTAL_CACHE") or user_cache_path("sortal")).expanduser()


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


def read_bytes(path: FilePath) -> bytes:
    check_inside(path)
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise SortalError(f"cannot be read: {error.strerror}", path) from error
