"""The folder that the workbench serves. Every name that a page sends becomes a path here."""

import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar

from case_frames.corpus.listing import is_left_out
from case_frames.documents import Document
from case_frames.readers import read_documents
from ilp.workbench.shell.contents import Kind, contents, members, stamp, stamps
from prolog.errors import SortalError
from prolog.support.files import FilePath, read_text
from prolog.support.output_files import durably, write_edited

Kept = TypeVar("Kept")

CORPORA_KEPT = 3

_SAVING = Lock()


class Conflict(SortalError):
    """A file is no longer as it was when it was opened."""


@dataclass(frozen=True)
class Opened:
    """A text file as it was at one moment."""

    name: str
    text: str
    digest: str | None  # None if there was no such file.


class Project:
    def __init__(self, folder: FilePath) -> None:
        self.root = Path(os.path.realpath(folder))
        if not os.path.isdir(self.root):  # noqa: PTH112 (Path.is_dir raises if access is denied)
            remedy = "Name a folder, or make one with `sortal demo`."
            raise SortalError("there is no such folder", folder, remedy=remedy)
        self.chosen: dict[str, str] = {}  # What was picked, the latest last, so that pages agree.
        self._kept: dict[object, Any] = {}
        self._corpora: dict[str, tuple[object, list[Document]]] = {}  # The last read last.
        self._reading = Lock()

    def choose(self, key: str, name: str) -> None:
        self.chosen.pop(key, None)
        self.chosen[key] = name

    def kept(self, key: object, make: Callable[[], Kept]) -> Kept:
        """State that outlasts a page, made on first use."""
        if key not in self._kept:
            self._kept[key] = make()
        return self._kept[key]  # type: ignore[no-any-return]

    def path(self, name: str) -> Path:
        """The real path of a name in the folder. It need not exist."""
        if "\0" in name:
            raise SortalError("no file can have a NUL in its name")
        if not (path := Path(os.path.realpath(self.root / name))).is_relative_to(self.root):
            remedy = "Copy it into the folder."
            raise SortalError("this is outside the workbench's folder", name, remedy=remedy)
        return path

    def new_name(self, typed: str) -> str:
        """The plain name of a file that may be made."""
        path = self.path(typed.strip())
        if os.path.lexists(path):
            raise SortalError("this exists already", typed, remedy="Choose another name.")
        name = path.relative_to(self.root)
        if any(map(is_left_out, name.parts)):
            raise SortalError(
                "a file of this name would be hidden", typed, remedy="Choose another."
            )
        return name.as_posix()

    def contents(self) -> dict[Kind, list[str]]:
        """The names of what the folder now holds, for every kind."""
        return contents(self.root)

    def names(self, *kinds: Kind) -> list[str]:
        found = self.contents()
        return [name for kind in kinds for name in found[kind]]

    def documents(self, corpus: str) -> list[Document]:
        """The documents of a file or folder, read again only if a file has changed."""
        path, files = self.path(corpus), self._stamps(corpus)
        with self._reading:
            known, documents = self._corpora.pop(corpus, (None, []))
            if known != files:
                documents = read_documents(path, only=lambda each: str(each) in files)
            self._corpora[corpus] = files, documents
            for oldest in list(self._corpora)[:-CORPORA_KEPT]:
                del self._corpora[oldest]
        return documents

    def state(self, *names: str, imports: bool = True, ignoring: tuple[str, ...] = ()) -> int:
        """A number that changes whenever one of these files or corpora does.

        With `imports`, so does any file that could be imported, unless its path ends in `ignoring`.
        """
        found = stamps(self.root) if imports else {}
        for name in names:
            found |= self._stamps(name)
        return hash(frozenset(each for each in found.items() if not each[0].endswith(ignoring)))

    def open(self, name: str) -> Opened:
        """A text file, which is empty if it does not exist yet."""
        digest = self._digest(name)  # First, so that a change in between counts as a conflict.
        return Opened(name, "" if digest is None else read_text(self.path(name)), digest)

    def save(self, opened: Opened, text: str) -> Opened:
        """Replace a file at once, in its own encoding and line ends, unless it has changed."""
        with _SAVING, durably():
            if self._digest(opened.name) != opened.digest:
                raise Conflict("this file has changed on disk since it was opened", opened.name)
            path = self.path(opened.name)
            write_edited(path, text, path)
            return Opened(opened.name, text, self._digest(opened.name))

    def relative(self, message: object) -> str:
        """A message with the folder's own path left out of the names in it."""
        text = str(message).replace(f"{self.root}{os.sep}", "")
        return text.encode(errors="backslashreplace").decode()

    def _stamps(self, name: str) -> dict[str, tuple[int, int]]:
        path = self.path(name)
        return {str(path): stamp(path)} if path.is_file() else members(path, self.root)

    def _digest(self, name: str) -> str | None:
        path = self.path(name)
        try:
            if path.exists() and not path.is_file():
                raise SortalError("this is not a regular file", name)
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
        except FileNotFoundError:
            return None
        except OSError as error:
            raise SortalError(f"cannot be read: {error.strerror}", name) from error
