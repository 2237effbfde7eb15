"""Reading and replacing users' files."""

import os
import shutil
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from prolog.errors import SortalError, warn

FilePath = str | os.PathLike[str]


def read_text(path: FilePath) -> str:
    """The text of a file in UTF-8, UTF-16 or Windows-1252, with `\\n` for every line end."""
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise SortalError(f"cannot be read: {error.strerror}", path) from error
    if data in (b"", BOM_UTF8, BOM_UTF16_LE, BOM_UTF16_BE):
        return ""
    if data.isascii() and b"\0" not in data:  # bs4 takes longer to import than a task to read.
        return data.decode().replace("\r\n", "\n").replace("\r", "\n")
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
    if decoded.original_encoding == "cp1252":
        _warn_of_damaged_utf8(data, path)
    return text.replace("\r\n", "\n").replace("\r", "\n")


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
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            if target.exists():
                shutil.copymode(target, scratch)
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise SortalError(f"cannot be written: {error.strerror}", path) from error


def write_text(path: FilePath, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")
