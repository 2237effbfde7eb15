"""The folder that the workbench serves: what it holds, and how its files are read and saved.

Every file name that a page sends becomes a path here. A file's kind is told from its name and its
first bytes.
"""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from threading import Lock
from typing import Any, Literal, TypeVar, get_args

from case_frames.corpus.listing import is_left_out
from case_frames.corpus.registry import FORMATS
from case_frames.documents import Document
from case_frames.readers import read_documents
from ilp.annotation.files import SKIPPED_FILE
from ilp.extraction.store import APPLICATION_ID
from prolog.errors import SortalError, warn
from prolog.support.files import FilePath, read_text
from prolog.support.output_files import durably, write_edited
from sorts import is_hierarchy_file
from sorts.ontologies.ontology import ONTOLOGY_SUFFIXES

State = TypeVar("State")

CORPORA_KEPT = 3

_SAVING = Lock()
_SURROGATE = re.compile("[\ud800-\udfff]")
Kind = Literal["corpus", "rules", "tagger", "store", "extractions", "sorts", "bias"]
Entry = os.DirEntry[str]

DEEPEST = 6  # Levels of folders that are searched.
MOST_SNIFFED = 200  # In a folder with more files, only some extensions are looked into.
MOST_PARTS = 20  # A corpus in more folders is listed only as a whole.
REVIEWED = "reviewed"  # Ends the name of a folder that annotating writes.

_HEAD = 4096
_LOGS = "-wal", "-shm"
_BY_SUFFIX: dict[str, Kind] = {
    ".dial": "rules",
    ".bias": "bias",
    **dict.fromkeys((".sorts", *ONTOLOGY_SUFFIXES), "sorts"),
}
_COLLECTIONS = {suffix for each in FORMATS.values() if each.many for suffix in each.suffixes}
_AMBIGUOUS = {".pl", ".db", ".sqlite", ".model", ".tagger", ".xml", ".tsv", *_COLLECTIONS}
_SOFTWARE = {"__pycache__", "node_modules", "site-packages"}
_OTHER = re.compile(
    r"(readme|licen[cs]e|copying)(\.\w+)?|.*\.("
    r"valency|toml|ya?ml|lock|py|ipynb|sh|log|b|f|n|d|graphml|png|jpe?g|svg|pdf|zip|gz|db-\w+)",
    re.IGNORECASE,
)
_SIGNATURES: list[tuple[Kind | None, re.Pattern[bytes]]] = [
    ("store", re.compile(rb"\ASQLite format 3\0.{52}" + APPLICATION_ID.to_bytes(4), re.DOTALL)),
    (None, re.compile(rb"\ASQLite format 3\0|^sortal_facts\(", re.MULTILINE)),
    ("rules", re.compile(rb"^sortal_model\(", re.MULTILINE)),
    ("tagger", re.compile(rb"^sortal_tagger\(", re.MULTILINE)),
    ("extractions", re.compile(rb"^extraction_format\(", re.MULTILINE)),
    ("extractions", re.compile(rb"\A\W*document\W.*\btemplate\W.*\brecord\W.*\bslot\W")),
]


class Conflict(SortalError):
    """A file is no longer as it was when it was opened."""


@dataclass(frozen=True)
class OpenFile:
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
        self.chosen: dict[str, str] = {}  # The pickers' values, shared by pages, oldest first.
        self._shared: dict[object, Any] = {}
        self._corpora: dict[str, tuple[object, list[Document]]] = {}  # In order of last use.
        self._reading = Lock()

    def choose(self, key: str, name: str) -> None:
        self.chosen.pop(key, None)
        self.chosen[key] = name

    def shared(self, key: object, make: Callable[[], State]) -> State:
        """State that is kept when a page is closed. It is made on first use."""
        if key not in self._shared:
            self._shared[key] = make()
        return self._shared[key]  # type: ignore[no-any-return]

    def path(self, name: str) -> Path:
        """The real path of a name in the folder. It need not exist."""
        if "\0" in name:
            raise SortalError("no file can have a NUL in its name")
        if not (path := Path(os.path.realpath(self.root / name))).is_relative_to(self.root):
            remedy = "Copy it into the folder."
            raise SortalError("this is outside the workbench's folder", name, remedy=remedy)
        return path

    def new_name(self, typed: str) -> str:
        """The normal form of a name for a new file. An existing or hidden one is refused."""
        path = self.path(typed.strip())
        if os.path.lexists(path):
            raise SortalError("this exists already", typed, remedy="Choose another name.")
        name = path.relative_to(self.root)
        if any(map(is_left_out, name.parts)):
            raise SortalError("this file would be hidden", typed, remedy="Choose another name.")
        return name.as_posix()

    def contents(self) -> dict[Kind, list[str]]:
        """The names of each kind that the folder now holds, the least deeply nested first."""
        found: dict[Kind, list[str]] = {kind: [] for kind in get_args(Kind)}
        _search(self.root, self.root, found, {self.root})
        return {kind: sorted(found[kind], key=lambda n: (n.count("/"), n)) for kind in found}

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

    def version(self, *names: str, imports: bool = True, ignoring: tuple[str, ...] = ()) -> int:
        """A number that changes whenever one of these files or corpora does.

        With `imports`, so does any file that could be imported, unless its path ends in `ignoring`.
        """
        found = stamps(self.root) if imports else {}
        for name in names:
            found |= self._stamps(name)
        return hash(frozenset(each for each in found.items() if not each[0].endswith(ignoring)))

    def open(self, name: str) -> OpenFile:
        """A text file, which is empty if it does not exist yet."""
        digest = self._digest(name)  # First, so that a change in between counts as a conflict.
        return OpenFile(name, "" if digest is None else read_text(self.path(name)), digest)

    def save(self, opened: OpenFile, text: str) -> OpenFile:
        """Replace a file atomically, in its own encoding and line ends, unless it has changed."""
        with _SAVING, durably():
            if self._digest(opened.name) != opened.digest:
                raise Conflict("this file has changed on disk since it was opened", opened.name)
            path = self.path(opened.name)
            write_edited(path, text, path)
            return OpenFile(opened.name, text, self._digest(opened.name))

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


project_at = cache(Project)  # A worker process keeps its documents between jobs.


def printable(text: str) -> str:
    """The text with each lone surrogate replaced, since a page can carry only UTF-8."""
    return _SURROGATE.sub("\ufffd", text)


def kind_of(path: str, sniff: bool = True) -> Kind | None:
    """A file that is a corpus, or belongs in one, is of the kind "corpus"."""
    name = path.rpartition(os.sep)[2]
    suffix = _suffix(name)
    if suffix in _BY_SUFFIX or _OTHER.fullmatch(name):
        return _BY_SUFFIX.get(suffix)
    if sniff:
        try:
            with Path(path).open("rb") as file:
                head = file.read(_HEAD)
        except OSError:
            head = b""  # Whoever reads it will say why that fails.
        for kind, sign in _SIGNATURES:
            if sign.search(head):
                return kind
        with suppress(SortalError):
            if is_hierarchy_file(path):
                return "sorts"
    return "rules" if suffix == ".pl" else "corpus"


def members(corpus: Path, root: Path) -> dict[str, tuple[int, int]]:
    """The paths of a corpus's files and folders, each with its `stamp`.

    They are what a command would read, less Sortal's own files and the notes in `root`.
    """
    found, waiting, entered = {}, [corpus], {corpus}
    while waiting:
        files, folders, links = _entries(folder := waiting.pop(), root)
        for link in links:
            warn("this link leads out of the workbench's folder, so it is left out", link.path)
        for file, kind in _kinds(files):
            if kind == "corpus" or (folder != root and _OTHER.fullmatch(file.name)):
                with suppress(OSError):  # It has just been removed.
                    found[file.path] = stamp(file)
        for inner in _unentered([f for f in folders if not is_reviewed(Path(f), root)], entered):
            found[str(inner)] = 0, 0
            waiting.append(inner)
    return found


def is_reviewed(folder: Path, root: Path) -> bool:
    """Whether annotating wrote this folder. Its name alone may be a user's, as `peer-reviewed` is.

    It holds only JSON Lines, and has its tagger, its list of skipped documents or its source.
    """
    source, _, ending = folder.name.rpartition("-")
    if ending != REVIEWED or folder == root or not folder.is_dir():
        return False
    files, folders, _ = _entries(folder, root)
    if folders or any(_suffix(file.name) != ".jsonl" for file in files):
        return False
    signs = [Path(f"{folder}.tagger"), folder / SKIPPED_FILE]
    if source:
        signs += [folder.with_name(source + suffix) for suffix in ("", *_COLLECTIONS)]
    return any(map(os.path.exists, signs)) or folder == root / REVIEWED


def stamps(root: Path) -> dict[str, tuple[int, int]]:
    """The `stamp` of every file that rules or sorts might import.

    Many files of one type in one folder are taken to be documents, and are left out for speed.
    A store's log is left out because reading the store makes one.
    """
    found, waiting, entered = {}, [root], {root}
    while waiting:
        files, folders, _ = _entries(waiting.pop(), root)
        counts = Counter(_suffix(file.name) for file in files)
        for file in files:
            if counts[_suffix(file.name)] <= MOST_SNIFFED and not file.name.endswith(_LOGS):
                with suppress(OSError):
                    found[file.path] = stamp(file)
        waiting += _unentered(folders, entered)
    return found


def stamp(file: Path | Entry) -> tuple[int, int]:
    """Size and change time, which differ after any edit."""
    status = file.stat()
    return status.st_size, status.st_ctime_ns


def _entries(folder: Path, root: Path) -> tuple[list[Entry], list[Entry], list[Entry]]:
    """A folder's files, its folders, and its links that lead out of `root`."""
    files, folders, links = list[Entry](), list[Entry](), list[Entry]()
    with suppress(OSError), os.scandir(folder) as listed:
        for entry in listed:
            if is_left_out(entry.name):
                continue
            if entry.is_symlink() and not Path(os.path.realpath(entry)).is_relative_to(root):
                links.append(entry)
                continue
            with suppress(OSError):  # Links may form a loop.
                if entry.is_file() or entry.is_dir():
                    (files if entry.is_file() else folders).append(entry)
    return files, folders, links


def _kinds(files: list[Entry]) -> Iterator[tuple[Entry, Kind | None]]:
    counts = Counter(_suffix(file.name) for file in files)
    sniffed = {suffix for suffix in _AMBIGUOUS if counts[suffix] <= MOST_SNIFFED}
    for file in files:
        yield file, kind_of(file.path, len(files) <= MOST_SNIFFED or _suffix(file.name) in sniffed)


def _suffix(name: str) -> str:
    return name[name.rfind(".") :].lower()


def _unentered(folders: list[Entry], entered: set[Path]) -> Iterator[Path]:
    for folder in sorted(folders, key=lambda folder: (folder.is_symlink(), folder.name)):
        if (real := Path(folder).resolve()) not in entered and folder.name not in _SOFTWARE:
            entered.add(real)
            yield Path(folder)


def _search(folder: Path, root: Path, found: dict[Kind, list[str]], entered: set[Path]) -> bool:
    """Add what the folder holds. True if that is documents and nothing else."""
    files, folders, _ = _entries(folder, root)
    documents = others = 0
    for file, kind in _kinds(files):
        alone = folder == root and Path(file.name).suffix.lower() in _COLLECTIONS
        if kind == "corpus" and not (alone and len(files) <= MOST_SNIFFED):
            documents += 1
        elif kind is not None:
            others += 1
            _add(found[kind], Path(file), root)
    deeper = _unentered(folders, entered) if len(folder.relative_to(root).parts) < DEEPEST else ()
    listed = len(found["corpus"])
    inner = [_search(each, root, found, entered) for each in deeper]
    pure = not others and all(inner) and bool(documents or inner)
    if many := all(inner) and len(inner) > MOST_PARTS:
        del found["corpus"][listed:]
    if documents or many or (pure and len(inner) > 1 and folder != root):
        _add(found["corpus"], folder, root)
    return pure


def _add(names: list[str], path: Path, root: Path) -> None:
    name = path.relative_to(root).as_posix()
    if name == name.encode(errors="replace").decode():  # A page can carry only UTF-8.
        names.append(name)
