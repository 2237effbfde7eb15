"""Writing users' files, whole or not at all."""

import os
import re
import shutil
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from uuid import uuid4

from prolog.errors import SortalError
from prolog.support.files import FilePath, decode, read_bytes
from prolog.support.output_guard import Kind, approve, lines_of, seal

_DURABLE = ContextVar("durable", default=False)


class Unencodable(SortalError):
    """An edited text cannot be written faithfully in its file's encoding."""


@contextmanager
def replacing(path: FilePath) -> Iterator[Path]:
    """A scratch path that takes the place of `path` if the block ends without an error."""
    target = Path(path).resolve()
    scratch = target.with_name(f".{uuid4().hex}{target.suffix}")
    with _reported(path, scratch):
        if target.exists() and not target.is_file():
            raise SortalError("cannot be written: it is not a regular file", path)
        new_folders = sum(not folder.exists() for folder in target.parents)
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            approve(scratch, target)
            _flush(scratch, os.O_RDWR)
            if target.exists():
                shutil.copymode(target, scratch)
            scratch.replace(target)
            for folder in target.parents[: new_folders + 1]:
                with suppress(OSError):  # Some systems cannot flush a folder.
                    _flush(folder, os.O_RDONLY)
        finally:
            scratch.unlink(missing_ok=True)


@contextmanager
def replacing_files(folder: FilePath) -> Iterator[Path]:
    """A scratch folder, whose files move to `folder` if the block ends without an error."""
    target = Path(folder).resolve()
    draft = target.parent / f".{uuid4().hex}" / target.name
    with _reported(folder, draft):
        draft.mkdir(parents=True)
        try:
            yield draft
            approve(draft, target)
            if not target.exists():
                draft.replace(target)
            for file in [path for path in draft.rglob("*") if path.is_file()]:
                place = target / file.relative_to(draft)
                place.parent.mkdir(parents=True, exist_ok=True)
                file.replace(place)
        finally:
            shutil.rmtree(draft.parent, ignore_errors=True)


@contextmanager
def _reported(path: FilePath, scratch: Path) -> Iterator[None]:
    """A failure to write names the user's path, and not the scratch one."""
    try:
        yield
    except OSError as error:
        raise SortalError(f"cannot be written: {error.strerror}", path) from error
    except SortalError as error:
        if error.file and Path(error.file).is_relative_to(scratch):
            error.file = Path(path, Path(error.file).relative_to(scratch))
        raise


def append_seal(path: Path, kind: Kind, comment: str = "% {}") -> None:
    line = seal(lines_of(path), kind, comment)
    with path.open("a", encoding="utf-8", newline="\n") as file:
        file.write(line)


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


def write_text(path: FilePath, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")


def write_edited(path: FilePath, text: str, source: FilePath) -> None:
    """Write an edited text in the encoding and line ends of `source`, if that file exists."""
    old, encoding, _ = decode(read_bytes(source) if Path(source).is_file() else b"", source)
    mark = "\ufeff" if old.startswith("\ufeff") else ""
    try:
        edited = (mark + _with_line_ends(text, old.removeprefix(mark))).encode(encoding)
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
