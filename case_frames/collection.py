"""Documents to extract from, one at a time, for collections that memory cannot hold."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from case_frames.corpus.listing import VALUES, Group, Listing
from case_frames.corpus.reading import File, Reading
from case_frames.corpus.registry import READERS
from case_frames.corpus.sources import Source, is_path
from case_frames.documents import Document
from case_frames.english.language_check import is_english
from case_frames.readers import (
    read_source,
    report_errors,
    warn_if_empty,
    with_own_ids,
)
from prolog.errors import SortalError, check_choice, skip, warn
from prolog.support.disk_dict import DiskDict


class Entry(NamedTuple):
    document: Document
    origin: str  # The whole path of its file, or "" if it was given as a Document.


class Collection:
    """It can be gone through once. Values in tables are not read, and other languages are skipped.

    Ids and texts depend on the whole corpus. So files are read more than once: to recognise them,
    to count ids, and to see which tags are those of the corpus of a model with these `slots`.
    """

    def __init__(self, source: Source, format: str | None, slots: Iterable[str] = ()) -> None:
        if format is not None:
            check_choice("format", format, READERS)
        self.root: Path | None = None
        self.unread = DiskDict(0)  # Whole paths of the files and folders that gave an error so far.
        slots = tuple(slots)
        only_slots = bool(slots) and format != "inline"
        self._options = Reading([], slots, [], [], True, only_slots, values=False)
        self._entries: Iterable[Entry]
        if not is_path(source):
            given, _ = read_source(source, format, self._options, tagged=False, english=True)
            self._entries = [Entry(each, "") for each in given]
            self._size = len(self._entries)
            return
        self._source, self._ids, self._size = source, DiskDict(0), 0
        with warnings.catch_warnings(action="ignore"):  # They come again, each in its turn.
            self._listing = Listing(source, format, lazily=True)
            for id in self._every_id():
                self._ids[id] += 1
                self._size += 1
        self._listing.warn_of_left_out()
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

    def _reading(self, format: str) -> Reading:
        return replace(self._options, files=Group(self._listing, format), errors=[], templates=[])

    def _every_id(self) -> Iterator[str]:
        for file, format in self._listing:
            if format != VALUES and READERS[format].many:
                reading = self._reading(format)
                yield from (document.id for document in _documents(file, format, reading))
            elif format != VALUES:
                yield file.id

    def _read(self) -> Iterator[Entry]:
        errors, any_read = self._listing.errors, False
        for error in errors:
            self.unread[str(self._whole(Path(error.file or self._source)))] = 1
        for file, document in with_own_ids(self._with_files(errors), self._ids):
            if not is_english(document, errors):
                self.unread[str(self._whole(file.path))] = 1
                continue
            any_read = True
            for error in errors:
                skip(error)
            errors.clear()
            warn_if_empty(document)
            yield Entry(document, str(self._whole(file.path)))
        report_errors(errors, any_read, self._source)

    def _with_files(self, errors: list[SortalError]) -> Iterator[tuple[File, Document]]:
        readings = {format: self._reading(format) for format in self._listing.counts}

        def note_errors(file: File, reading: Reading) -> None:
            while reading.errors:
                errors.append(SortalError(*reading.errors.pop(0).args))
                self.unread[str(self._whole(file.path))] = 1

        for file, format in self._listing:
            if format == VALUES:
                cause = "this is taken for a list of other documents' values, and is not read"
                warn(f"{cause}. If it is a document, use --format plain", file.path)
                continue
            for document in _documents(file, format, readings[format], len(self._listing) > 1):
                note_errors(file, readings[format])
                yield file, document
            note_errors(file, readings[format])


def _documents(
    file: File, format: str, reading: Reading, among_others: bool = False
) -> Iterator[Document]:
    count = textless = 0
    with reading.skipping():
        for document in READERS[format].read(file, reading):
            yield document
            count, textless = count + 1, textless + len(reading.templates)
            reading.templates.clear()
    textless += len(reading.templates)
    reading.templates.clear()
    if textless and count:
        warn(f"no text is in {textless:,} of its records, so those are not read", file.path)
    elif among_others and not (count or reading.errors):
        warn("this file holds no documents", file.path)
