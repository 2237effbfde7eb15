"""Reading and replacing users' files."""

import os
import re
import shutil
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE, BOM_UTF32_BE, BOM_UTF32_LE
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from uuid import uuid4

from prolog.errors import SortalError, warn
from prolog.sandbox import check_inside

FilePath = str | os.PathLike[str]
_MARKS = BOM_UTF32_LE, BOM_UTF32_BE, BOM_UTF8, BOM_UTF16_LE, BOM_UTF16_BE
_READ: ContextVar[list[Path]] = ContextVar("read")
_DURABLE = ContextVar("durable", default=False)


class Unencodable(SortalError):
    """An edited text cannot be written faithfully in its file's encoding."""


def read_text(path: FilePath) -> str:
    """The text of a file in UTF-8, UTF-16 or Windows-1252, with `\\n` for every line end."""
    data = _read_bytes(path)
    _READ.get([]).append(Path(path))
    text, encoding = _decoded(data, path)
    if encoding == "cp1252":
        _warn_of_damaged_utf8(data, path)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_raw_text(path: FilePath) -> str:
    """The text with its byte order mark and its own line ends, which offsets into it may count."""
    data = _read_bytes(path)
    return "\ufeff" * data.startswith(_MARKS) + _decoded(data, path)[0]


@contextmanager
def files_read() -> Iterator[list[Path]]:
    """The files that `read_text` opens within the block, such as those that an input imports."""
    token = _READ.set([])
    try:
        yield _READ.get()
    finally:
        _READ.reset(token)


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


@contextmanager
def replacing(path: FilePath) -> Iterator[Path]:
    """A scratch path that takes the place of `path` if the block ends without an error."""
    target = Path(path).resolve()
    scratch = target.with_name(f".{uuid4().hex}{target.suffix}")
    try:
        if target.exists() and not target.is_file():
            raise SortalError("cannot be written: it is not a regular file", path)
        new_folders = sum(not folder.exists() for folder in target.parents)
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            _flush(scratch, os.O_RDWR)
            if target.exists():
                shutil.copymode(target, scratch)
            scratch.replace(target)
            for folder in target.parents[: new_folders + 1]:
                with suppress(OSError):  # Some systems cannot flush a folder.
                    _flush(folder, os.O_RDONLY)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise SortalError(f"cannot be written: {error.strerror}", path) from error


@contextmanager
def durably() -> Iterator[None]:
    """Files replaced within the block outlast a power cut. That is slow, so it is not the rule."""
    token = _DURABLE.set(True)
    try:
        yield
    finally:
        _DURABLE.reset(token)


def _flush(path: Path, flags: int) -> None:
    if _DURABLE.get():
        descriptor = os.open(path, flags)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def check_new_folder(path: FilePath) -> None:
    """Refuse an output folder that has anything in it."""
    try:
        in_use = Path(path).exists() and (not Path(path).is_dir() or any(Path(path).iterdir()))
    except OSError as error:
        raise SortalError(f"cannot be written: {error.strerror}", path) from error
    if in_use:
        raise SortalError("this is not an empty folder", path, remedy="Name a new one.")


def write_text(path: FilePath, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")


def write_edited(path: FilePath, text: str, source: FilePath) -> None:
    """Write an edited text in the encoding and line ends of `source`, if that file exists."""
    data = _read_bytes(source) if Path(source).is_file() else b""
    old, encoding = _decoded(data, source)
    mark = next((mark for mark in _MARKS if data.startswith(mark)), b"")
    if mark + old.encode(encoding, "replace") != data:
        raise Unencodable(
            "this file has damaged characters", source, remedy="Save it as UTF-8 text."
        )
    try:
        edited = mark + _with_line_ends(text, old).encode(encoding)
    except UnicodeEncodeError as error:
        cause = f"the new text has {error.object[error.start]!r}, which this file's encoding lacks"
        raise Unencodable(cause, source, remedy="Save it as UTF-8 text.") from error
    with replacing(path) as scratch:
        scratch.write_bytes(edited)


def _with_line_ends(text: str, old: str) -> str:
    """A line of `old` ends as it did there, and a new line as most of those do."""
    parts = re.split(r"(\r\n?|\n)", old)
    usual = Counter(parts[1::2] or ["\n"]).most_common(1)[0][0]
    ends = defaultdict[str, deque[str]](deque)
    for line, end in zip(parts[::2], parts[1::2], strict=False):
        ends[line].append(end)
    *lines, last = text.split("\n")
    return "".join(line + (ends[line].popleft() if ends[line] else usual) for line in lines) + last
