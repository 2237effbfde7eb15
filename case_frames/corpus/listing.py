"""The files of a corpus, in order of name, each with its format. Their names are kept on disk."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

from case_frames.corpus.alignment import names_of
from case_frames.corpus.formats.csv_templates import is_value_list
from case_frames.corpus.formats.json_records import is_long_json_lines
from case_frames.corpus.reading import File, Reading
from case_frames.corpus.registry import READERS, annotated_text, format_of, is_companion, is_note
from prolog.errors import SortalError, warn
from prolog.progress import track
from prolog.support.disk_dict import DiskDict
from prolog.support.files import FilePath
from sorts import is_hierarchy_file

VALUES = "values"  # Not a format of documents: a list of the values of one slot.
Only = Callable[[Path], bool] | None

_LEFT_OUT = re.compile(r"\..*|~\$.*|.*~|thumbs\.db|desktop\.ini|__macosx|icon\r", re.I | re.S)
# The files among those that plainly belong to programs. They are left out without a warning.
_SYSTEM = re.compile(
    r"\.(?:_.*|ds_store|git.*|hg|svn|ipynb_checkpoints|stats_cache|skipped\.json|sortal.*)"
    r"|~\$.*|[^.].*[^~]",
    re.I | re.S,
)
_AS_TEXT = ("inline", "plain")
_ALSO_OF_DOCUMENTS = (".xml", ".rdf", ".csv", ".tsv")
_MANY_FILES = 2000  # A progress bar is shown from this many files on.


def is_left_out(name: str) -> bool:
    """Whether a file or folder of this name is hidden, a backup or a system file."""
    return bool(_LEFT_OUT.fullmatch(name))


class Listing:
    """With `lazily`, a file's text is not kept between uses, and JSON Lines may be of any size."""

    def __init__(
        self, source: FilePath, format: str | None, only: Only = None, lazily: bool = False
    ) -> None:
        self.errors: list[SortalError] = []  # Of the files and folders that are left out.
        self._asked, self._lazily = format, lazily
        self._kept: dict[str, File] = {}
        self._hidden: list[str] = []
        self._notes: list[str] = []
        self._hierarchies: list[str] = []
        self._folder, self._formats = _file_names(source, format, self.errors, only, self._hidden)
        self._recognise()
        self.warn_of_left_out()

    def warn_of_left_out(self) -> None:
        if hidden := sorted(self._hidden):
            names = ", ".join(hidden[:5])
            more = f" and {len(hidden) - 5:,} more" if len(hidden) > 5 else ""
            warn(f"hidden files and backups are not read: {names}{more}", self._folder)
        for name in self._notes:
            cause = "this is taken for a note about the corpus, and is not read"
            warn(f"{cause}. If it is a document, rename it", self._folder / name)
        for name in self._hierarchies:
            warn("this is a sort hierarchy, so it is not read as a document", self._folder / name)

    def __iter__(self) -> Iterator[tuple[File, str]]:
        return ((self._file(name), format) for name, format in self._formats.items())

    def __len__(self) -> int:
        return len(self._formats)

    def readings(
        self, options: Reading, errors: list[SortalError]
    ) -> Iterator[tuple[File, str, Reading]]:
        """Each file with its format, and the `Reading` that all files of that format share."""
        shared = cache(lambda format: replace(options, files=_Group(self, format), errors=errors))
        return ((file, format, shared(format)) for file, format in self)

    def _file(self, name: str) -> File:
        if self._lazily:
            return File(self._folder / name, name)
        if name not in self._kept:
            self._kept[name] = File(self._folder / name, name)
        return self._kept[name]

    def _recognise(self) -> None:
        """A folder may hold documents beside tables of their values, and notes about them."""
        total, notes, failed, seen = len(self._formats), [], [], set()
        for file, _ in track(self, "Listing", total) if total >= _MANY_FILES else self:
            if self._is_hierarchy(file, total == 1):
                self._hierarchies.append(file.name)
                continue
            try:
                self._formats[file.name] = format = self._checked_format(file, total == 1)
            except SortalError as error:
                self.errors.append(SortalError(*error.args))  # Without its traceback.
                failed.append(file.name)
                continue
            seen.add(format)
            if is_note(file, format):
                notes.append(file.name)
        if seen.difference(_AS_TEXT):
            failed += notes
            self._notes = notes
        for name in (*failed, *self._hierarchies):
            del self._formats[name]
        if total == 1 and self._hierarchies:
            path, remedy = self._folder / self._hierarchies[0], "Give it as --sorts."
            raise SortalError("this is a sort hierarchy, not a document", path, remedy=remedy)

    def _is_hierarchy(self, file: File, alone: bool) -> bool:
        """A format that was asked for wins, if the file is alone or might be a feed or a table."""
        suffix = Path(file.name).suffix.lower()
        if self._asked and (alone or suffix in _ALSO_OF_DOCUMENTS):
            return False
        return is_hierarchy_file(self._folder / file.name)

    def _checked_format(self, file: File, alone: bool) -> str:
        streamed = self._lazily and is_long_json_lines(file)
        if not streamed:
            file.check_size(many=True)
        format = self._format(file, alone)
        if not (streamed and format in ("jsonl", "templates")):
            large = format in (VALUES, "xmi") or READERS[format].many or READERS[format].packed
            file.check_size(many=large)
        return format

    def _format(self, file: File, alone: bool) -> str:
        asked = self._asked
        if asked in _AS_TEXT or (asked and alone):
            return asked
        format = format_of(file)
        may_list_values = not alone and format in ("inline", "csv")
        if may_list_values and is_value_list(file, lambda name: name in self._document_names):
            return VALUES
        if asked in ("csv", "templates"):
            return asked if format in ("csv", "jsonl") else format
        return format if asked is None or format == "csv" or is_note(file, format) else asked

    @cached_property
    def _document_names(self) -> DiskDict[int]:
        """Every name by which a table of values may refer to one of the files."""
        names = DiskDict(0)
        for file, _ in self:
            for name in names_of(file.id):
                names[name] = 1
        return names


@dataclass
class _Group:
    """The files of one format."""

    listing: Listing
    format: str

    def __iter__(self) -> Iterator[File]:
        return (file for file, format in self.listing if format == self.format)


def _file_names(
    source: FilePath, format: str | None, errors: list[SortalError], only: Only, hidden: list[str]
) -> tuple[Path, DiskDict[str]]:
    root, names = Path(source), DiskDict("")
    if not os.path.lexists(source):
        remedy = "If it is a text, put it in a list." if isinstance(source, str) else None
        raise SortalError("there is no such file or folder", source, remedy=remedy)
    if not os.path.isdir(root):  # noqa: PTH112 (Path.is_dir raises if access is denied)
        if format not in _AS_TEXT:
            root = annotated_text(root) or root
        names[root.name] = ""
        return root.parent, names
    suffixes = set()
    for name in walk(root, errors, only, hidden.append):
        names[name] = ""
        suffixes |= {Path(name).suffix.lower()} & {".ann", ".xmi"}
    for name, _ in names.items() if suffixes and format != "inline" else ():
        if is_companion(File(root / name, name), suffixes):
            del names[name]
    return root, names


def walk(
    root: Path, errors: list[SortalError], only: Only = None, hidden: Callable[[str], object] = str
) -> Iterator[str]:
    """The names of the files under `root`. Links are followed, but no folder is entered twice.

    `hidden` is called with each name that is left out although it might be a document's.
    """
    entered, waiting = DiskDict(0), [""]
    while waiting:
        prefix, folders = waiting.pop(), []
        if (real := os.path.realpath(root / prefix)) in entered:
            continue
        entered[real] = 1
        try:
            with os.scandir(root / prefix) as entries:
                for entry in entries:
                    if only and not only(Path(entry)):
                        continue
                    if is_left_out(entry.name):
                        if not _SYSTEM.fullmatch(entry.name):
                            hidden(prefix + entry.name)
                    elif os.path.isdir(entry):  # noqa: PTH112
                        folders.append(entry.name)
                    else:
                        yield prefix + entry.name
        except OSError as error:
            errors.append(SortalError(f"cannot be read: {error.strerror}", root / prefix))
        waiting += (f"{prefix}{name}/" for name in sorted(folders, reverse=True))
