"""The documents of `read_documents`, one at a time, for collections that memory cannot hold."""

import os
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from case_frames.documents import Document
from case_frames.formats import FORMATS
from case_frames.formats.reading import File, Reading
from case_frames.listing import VALUES, Group, Listing
from case_frames.readers import (
    Source,
    read_documents,
    report_errors,
    warn_if_empty,
    with_own_ids,
)
from prolog.disk_dict import DiskDict
from prolog.errors import SortalError, check_choice, skip


class Entry(NamedTuple):
    document: Document
    origin: str  # The whole path of its file, or "" if it was given as a Document.


class Collection:
    """It can be gone through once. Values that other files give a document are not looked up.

    The ids and texts are those of `read_documents`, which depend on the whole corpus. So files are
    read more than once: to recognise them, to count ids, and to see which tags are slots.
    """

    def __init__(self, source: Source, format: str | None, slots: Iterable[str] = ()) -> None:
        if format is not None:
            check_choice("format", format, FORMATS)
        self.root: Path | None = None
        self.unread = DiskDict(0)  # Whole paths of the files and folders that gave an error so far.
        self._slots = tuple(slots)
        self._entries: Iterable[Entry]
        if not isinstance(source, str | os.PathLike):
            self._entries = [Entry(each, "") for each in read_documents(source, slots=self._slots)]
            self._size = len(self._entries)
            return
        self._source, self._ids, self._size = source, DiskDict(0), 0
        with warnings.catch_warnings(action="ignore"):  # They come again, each in its turn.
            self._listing = Listing(source, format, lazily=True)
            for id in self._every_id():
                self._ids[id] += 1
                self._size += 1
        self._folder = Path(source) if Path(source).is_dir() else Path(source).parent
        self._real = self._folder.resolve()
        self.root = self._whole(Path(source))
        self._entries = self._read() if self._size else list(self._read())  # Which says why not.

    def __len__(self) -> int:
        """At most: a file may yet turn out to be unreadable."""
        return self._size

    def __iter__(self) -> Iterator[Entry]:
        return iter(self._entries)

    def in_memory(self) -> list[Document]:
        """Read the documents now, and keep them."""
        self._entries = list(self._entries)
        return [entry.document for entry in self._entries]

    def _whole(self, path: Path) -> Path:
        return self._real / path.relative_to(self._folder)

    def _every_id(self) -> Iterator[str]:
        for file, format in self._listing:
            if format != VALUES and FORMATS[format].many:
                reading = Reading(Group(self._listing, format), self._slots, [], [])
                yield from (document.id for document in _documents(file, format, reading))
            elif format != VALUES:
                yield file.id

    def _read(self) -> Iterator[Entry]:
        errors, any_read = self._listing.errors, False
        for error in errors:
            self.unread[str(self._whole(Path(error.file or self._source)))] = 1
        for file, document in with_own_ids(self._with_files(errors), self._ids):
            any_read = True
            for error in errors:
                skip(error)
            errors.clear()
            warn_if_empty(document)
            yield Entry(document, str(self._whole(file.path)))
        report_errors(errors, any_read, self._source)

    def _with_files(self, errors: list[SortalError]) -> Iterator[tuple[File, Document]]:
        readings = {
            format: Reading(Group(self._listing, format), self._slots, [], [], rereads=True)
            for format in self._listing.counts
        }

        def note_errors(file: File, reading: Reading) -> None:
            while reading.errors:
                errors.append(SortalError(*reading.errors.pop(0).args))
                self.unread[str(self._whole(file.path))] = 1

        for file, format in self._listing:
            if format != VALUES:
                for document in _documents(file, format, readings[format]):
                    note_errors(file, readings[format])
                    yield file, document
                note_errors(file, readings[format])


def _documents(file: File, format: str, reading: Reading) -> Iterator[Document]:
    with reading.skipping():
        for document in FORMATS[format].read(file, reading):
            yield document
            reading.templates.clear()
    reading.templates.clear()
