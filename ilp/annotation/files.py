"""What annotating writes: a corpus with one JSON Lines file a document, and a tagger.

The corpus is the record of the work, and is written first. The tagger stores a digest of each
document and its fills, so after a crash it can tell which documents it has yet to learn from.
"""

import json
from collections.abc import Iterable
from pathlib import Path

from case_frames.convert import file_names
from case_frames.corpus.formats.json_records import string
from case_frames.corpus.listing import walk
from case_frames.corpus.reading import File, Reading
from case_frames.corpus.registry import FORMATS
from case_frames.documents import Document
from ilp.tagging.tagger import Tagger, parse_tagger, tagger_text
from prolog.errors import SortalError, warn
from prolog.support.digests import digest, files_digest
from prolog.support.files import read_text
from prolog.support.output_files import durably, write_text

SKIPPED_FILE, SKIPPED_VERSION = ".skipped.json", 1

_SUFFIX = ".jsonl"
_ELSEWHERE = "Give --out a new folder, or one that sortal annotate wrote."


class Corpus:
    """The reviewed documents. No file is replaced unless it is as this object last saw it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.documents: dict[str, Document] = {}  # The oldest first.
        self._files: dict[str, tuple[Path, str]] = {}  # With the digest of each.
        self._names: set[str] = set()
        if folder.exists() and not folder.is_dir():
            raise SortalError("this is a file, not a folder", folder, remedy=_ELSEWHERE)
        errors: list[SortalError] = []
        files = [File(folder / n, n) for n in walk(folder, errors)] if folder.exists() else []
        if errors:
            raise errors[0]
        for file in files:
            file.check_size(many=True)
        for file in sorted(files, key=lambda file: (file.path.stat().st_mtime_ns, file.name)):
            self._read(file)

    def _read(self, file: File) -> None:
        seen, reading = files_digest([file.path]), Reading([file])
        found = list(FORMATS["jsonl"].read(file, reading)) if file.suffix == _SUFFIX else []
        if reading.errors:
            raise reading.errors[0]
        if len(found) != 1:
            raise SortalError("this is not a reviewed document", file.path, remedy=_ELSEWHERE)
        if (id := found[0].id) in self._files:
            cause = f"this is a second review of {id}, beside {self._files[id][0].name}"
            raise SortalError(cause, file.path, remedy="Remove one of them.")
        self._note(found[0], file.path, seen)

    def _note(self, document: Document, path: Path, seen: str) -> None:
        self.documents[document.id], self._files[document.id] = document, (path, seen)
        self._names.add(path.name.casefold())

    @durably()
    def write(self, document: Document) -> None:
        path, seen = self._files.get(document.id) or (self._new_path(document.id), None)
        if path.exists() and files_digest([path]) != seen:
            remedy = "It is left as it is. Start annotating again to go on from it."
            raise SortalError("another program has written this file", path, remedy=remedy)
        try:
            for text in document.id, document.text:
                string(text)
        except ValueError as error:
            raise SortalError(f"cannot be saved: {error}", document.place) from error
        FORMATS["jsonl"].write([document], path)
        self._note(document, path, files_digest([path]))

    def _new_path(self, id: str) -> Path:
        [name] = file_names([id.replace("/", "_")], (_SUFFIX,))
        if name.casefold() in self._names:
            name = f"{name.removesuffix(_SUFFIX)}-{digest(id)}{_SUFFIX}"
        return self.folder / name

    def read_skipped(self) -> set[str]:
        if not (path := self.folder / SKIPPED_FILE).exists():
            return set()
        try:
            saved = json.loads(read_text(path))
            if saved["sortal"] != SKIPPED_VERSION:
                raise ValueError(saved["sortal"])
            return set(saved["skipped"])
        except (ValueError, LookupError, TypeError, RecursionError) as error:
            cause = "this list of skipped documents is damaged, or from a newer Sortal"
            raise SortalError(cause, path, remedy="Remove it.") from error

    @durably()
    def write_skipped(self, ids: Iterable[str]) -> None:
        saved = {"sortal": SKIPPED_VERSION, "skipped": sorted(ids)}
        write_text(self.folder / SKIPPED_FILE, json.dumps(saved) + "\n")


class ModelFile:
    """A tagger's file. Failing to write it loses nothing, so that is only a warning."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._seen = files_digest([path]) if path.is_file() else None
        self.text = read_text(path) if path.exists() else None  # Of the tagger as it now is.
        self._warned = False

    def tagger(self, text: str) -> Tagger:
        return parse_tagger(text, str(self.path))

    @durably()
    def write(self, tagger: Tagger) -> None:
        self.text = tagger_text(tagger)
        try:
            if self.path.exists() and files_digest([self.path]) != self._seen:
                raise SortalError("another program has written this file, so it is left as it is")
            write_text(self.path, self.text)
            self._seen = files_digest([self.path])
        except SortalError as error:
            if not self._warned:
                warn(f"{error.cause}. The next session will bring it up to date", self.path)
            self._warned = True


def receipt(document: Document) -> Document:
    """The digest that is added to `Tagger.seen` once it has learned a text with these fills."""
    fills = sorted({(a.start, a.end, a.slot) for a in document.annotations})
    return Document("", digest([document.id, document.text, fills]))
