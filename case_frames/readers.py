"""Documents from a file, a folder, or texts given in Python: all at once, or one at a time.

A bad file or record is skipped with a message, and the rest are read.
"""

import os
import re
import sys
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from difflib import get_close_matches
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, TypeGuard, Union

from case_frames.corpus.alignment import with_templates
from case_frames.corpus.formats.csv_templates import Table, read_value_list
from case_frames.corpus.formats.json_records import is_id_key
from case_frames.corpus.listing import VALUES, Listing, Only
from case_frames.corpus.reading import File, Reading, within_limit
from case_frames.corpus.registry import READERS
from case_frames.corpus.spacy_docs import DocReader, for_slots
from case_frames.documents import Document
from case_frames.inline_tags import Tag, corpus_tags, slot_names, tags, without_tags
from case_frames.language import Language
from case_frames.languages import DEFAULT
from prolog.errors import SortalError, check_choice, skip, suggestion, warn
from prolog.support.disk_dict import DiskDict
from prolog.support.files import FilePath, with_encoding

if TYPE_CHECKING:
    from pandas import DataFrame
    from spacy.tokens import Doc, DocBin

Source: TypeAlias = Union[FilePath, Iterable["Document | str | Doc"], "DataFrame", "Doc", "DocBin"]

_USUAL = 5  # A slot in this many documents is taken to be spelt correctly.
_SUFFIXES = (".md", ".db", ".pl", *(end for each in READERS.values() for end in each.suffixes))
_SENTENCE = re.compile(r".*(?:\n|[。！？]|\w\s+\S*[.!?]\W*$|\S\s+\S+\s+\S)")
_PATH = re.compile(r"\S*[/\\]")


@with_encoding
def read_documents(
    source: Source,
    *,
    format: str | None = None,
    slots: Iterable[str] = (),
    only: Only = None,
    encoding: str | None = None,
    only_slots: bool = False,
    to_parse: bool = False,
) -> list[Document]:
    """The documents of a file or a folder, in order of file, or of texts that are given in Python.

    `slots` are read as tags even if the files do not both open and close them, and a slot in
    lower case, as inline tags give it, takes their spelling. With `only_slots`, other tags are
    text and other columns are no slots. Files and folders inside `source` for which `only` is
    false are never opened. With `to_parse`, a document clearly in another language is skipped.
    """
    slots = tuple(slots)
    options = Reading(slots=slots, only_slots=only_slots and format != "inline")
    documents, _ = _read(source, format, options, bool(slots), to_parse, only)
    return for_slots(documents, slots)


def _read(
    source: Source,
    format: str | None,
    options: Reading,
    tagged: bool,
    to_parse: bool,
    only: Only = None,
) -> tuple[list[Document], list[Document]]:
    """All the documents, and those of them whose files mark slots with inline tags.

    `tagged` says whether strings have inline tags, unless `format` does.
    """
    if format is not None:
        check_choice("format", format, READERS)
    place, inline, errors = source if is_path(source) else None, set(), options.errors
    if place is None:
        documents = _given_documents(source, options, format == "inline" if format else tagged)
    else:
        listing = Listing(place, format, only)
        documents, errors = _read_files(listing, options), listing.errors
        inline = {str(file.path) for file, format in listing if format == "inline"}
    documents = [each for each in documents if not to_parse or _is_in(DEFAULT, each, errors)]
    if errors or place is not None:
        report_errors(errors, bool(documents), place)
    for document in documents if place is not None else ():
        _warn_if_empty(document)
    documents = _spelt_as(options.slots, documents)
    return documents, [document for document in documents if document.path in inline]


def _is_in(language: Language, document: Document, errors: list[SortalError]) -> bool:
    """Whether it may be in this language. If not, the refusal is added to `errors`."""
    if evidence := language.evidence_against(document.text):
        cause = f"this text is not {language.name}, the only language that Sortal analyses"
        errors.append(SortalError(f"{cause}: {evidence}", document.place))
    return not evidence


def report_errors(errors: Sequence[SortalError], any_read: bool, source: FilePath | None) -> None:
    """Skip what could not be read, unless that is everything."""
    if not any_read and len(errors) == 1:
        raise errors[0]
    for error in errors:
        skip(error)
    if not any_read:
        cause = (
            f"none of its {len(errors)} files or records can be read"
            if errors
            else "holds no documents"
        )
        raise SortalError(cause, source)


def _warn_if_empty(document: Document) -> None:
    if not document.text.strip():
        warn("the document is empty", document.place)


@with_encoding
def read_corpus(
    source: Source,
    *,
    format: str | None = None,
    slots: Iterable[str] | None = None,
    encoding: str | None = None,
    to_parse: bool = True,
) -> tuple[list[Document], tuple[str, ...]]:
    """Annotated documents, and their slots: those asked for, or else all, by name."""
    asked = tuple(dict.fromkeys(slot.strip() for slot in slots or ()))
    options = Reading(slots=tuple(map(str.lower, asked)))
    documents, inline = _read(source, format, options, True, to_parse)
    place = source if is_path(source) else None
    counts = Counter(slot for d in documents for slot in {a.slot for a in d.annotations})
    if not counts:
        raise _untagged(inline, place, format)
    if place is not None:
        _warn_of_open_tags(inline)
        _warn_of_misspelt_slots(documents, counts)
    spelt = {slot.lower(): slot for slot in sorted(counts)}
    chosen = [slot if slot in counts else spelt.get(slot.lower(), slot) for slot in asked]
    for slot in chosen:
        if slot not in counts:
            remedy = suggestion(slot, counts) or f"Its slots are {', '.join(sorted(counts))}."
            raise SortalError(f"the corpus has no slot called {slot}", place, remedy=remedy)
    names = tuple(dict.fromkeys(chosen or sorted(counts)))
    return for_slots(documents, names), names


def _spelt_as(slots: Sequence[str], documents: list[Document]) -> list[Document]:
    names = {slot.lower(): slot for slot in reversed(slots) if slot.lower() not in slots}

    def spelt(document: Document) -> Document:
        if not any(tag.slot in names for tag in document.annotations) or document.relations:
            return document
        tags = (replace(tag, slot=names.get(tag.slot, tag.slot)) for tag in document.annotations)
        return replace(document, annotations=tuple(tags))

    return list(map(spelt, documents))


def _read_files(listing: Listing, options: Reading) -> list[Document]:
    read = [
        (file, document)
        for file, format, reading in listing.readings(options, listing.errors)
        for document in _documents(listing, file, format, reading)
    ]
    counts = Counter(document.id for _, document in read)
    documents = [document for _, document in _with_unique_ids(read, counts)]
    return with_templates(documents, options.templates, listing.errors)


def _documents(listing: Listing, file: File, format: str, reading: Reading) -> Iterator[Document]:
    """The documents of one file, with a warning if some or all of it gives none."""
    count = reading.textless = 0
    before = reading.failures, len(reading.templates)
    with reading.skipping():
        if format != VALUES:
            for document in READERS[format].read(file, reading):
                count += 1
                yield document
        elif reading.texts_only:
            cause = "this is taken for a list of other documents' values, and is not read"
            warn(f"{cause}. If it is a document, use --format plain", file.path)
            return
        else:
            read_value_list(file, reading)
    if reading.textless:
        cause = f"{reading.textless:,} of its records have no field called text, and are not read"
        warn(cause, file.path)
    elif not count and before == (reading.failures, len(reading.templates)) and len(listing) > 1:
        warn("this file holds no documents", file.path)


def _with_unique_ids(
    read: Iterable[tuple[File, Document]], counts: Counter[str] | DiskDict[int]
) -> Iterator[tuple[File, Document]]:
    """An id that several documents have gets its file's name, and if need be a number."""
    copies = DiskDict(0)
    for file, document in read:
        if counts[document.id] > 1:
            id = name = f"{file.id}#{document.id}"
            while counts[id]:
                copies[name] += 1
                id = f"{name}#{copies[name] + 1}"
            counts[id] = 1
            document = replace(document, id=id)
        yield file, document


def _lone_tags(documents: Sequence[Document]) -> Iterator[tuple[Document, Tag, str]]:
    """The first occurrence of each tag that has no partner, and so stayed in the text."""
    seen = slot_names(document.text for document in documents)  # These do have partners.
    for document in documents:
        for tag in tags(document.text):
            if tag.name not in seen:
                seen.add(tag.name)
                yield document, tag, f"{tag} is never {'opened' if tag.closes else 'closed'}"


def _untagged(inline: list[Document], place: FilePath | None, format: str | None) -> SortalError:
    cause = "the corpus has no tagged text"
    remedy = "Mark each filler with its slot, as in <speaker>Ada Lovelace</speaker>."
    if format == "plain":
        remedy = "The plain format reads tags as text: use --format inline."
    elif lone := next(_lone_tags(inline), None):
        document, tag, reason = lone
        cause += f", and at {document.place}:{document.line_of(tag.start)} {reason}"
    return SortalError(cause, place, remedy=remedy)


def _warn_of_open_tags(inline: Sequence[Document]) -> None:
    for document, tag, reason in islice(_lone_tags(inline), 10):
        cause = f"{reason} in this corpus, so it is read as text"
        warn(cause, document.place, document.line_of(tag.start))


def _warn_of_misspelt_slots(documents: Sequence[Document], counts: Counter[str]) -> None:
    """A slot of one document, spelt like a common one, may be misspelt in both of its tags."""
    usual = [slot for slot, count in counts.items() if count >= _USUAL]
    for document in documents:
        rare = {a.slot: a for a in reversed(document.annotations) if counts[a.slot] == 1}
        for slot, annotation in rare.items():
            if remedy := suggestion(slot, usual):
                cause = f"no other document has the slot {slot}. {remedy}"
                warn(cause, document.place, document.line_of(annotation.start))


class Entry(NamedTuple):
    document: Document
    origin: str  # The absolute path of its file, or "" if it was given as a Document.


class Collection:
    """Documents to extract from, read one at a time, for collections that memory cannot hold.

    It can be iterated once. Values in tables are not read, and other languages are skipped.
    Ids and tags depend on the whole corpus, so files are read more than once: to recognise them,
    to count ids, and to find which tags mark slots rather than being text.
    """

    def __init__(self, source: Source, format: str | None, slots: Iterable[str] = ()) -> None:
        if format is not None:
            check_choice("format", format, READERS)
        self.root: Path | None = None
        self.unread = DiskDict(0)  # Absolute paths of the files and folders that gave an error.
        slots = tuple(slots)
        only_slots = bool(slots) and format != "inline"
        options = Reading(slots=slots, only_slots=only_slots, texts_only=True)
        self._entries: Iterable[Entry]
        if not is_path(source):
            given, _ = _read(source, format, options, tagged=False, to_parse=True)
            self._entries = [Entry(each, "") for each in for_slots(given, slots)]
            self._size = len(self._entries)
            return
        self._source, self._ids, self._size = source, DiskDict(0), 0
        with warnings.catch_warnings(action="ignore"):  # Each is given when its file is read.
            self._listing = Listing(source, format, lazily=True)
            for id in self._every_id(options):
                self._ids[id] += 1
                self._size += 1
        self._listing.warn_of_left_out()
        self._folder = Path(source) if Path(source).is_dir() else Path(source).parent
        self._real = self._folder.resolve()
        self.root = Path(self._absolute(source))
        entries = self._read(options)
        self._entries = entries if self._size else list(entries)  # If empty, it raises the cause.

    def __len__(self) -> int:
        """An upper bound, since a file may yet turn out to be unreadable."""
        return self._size

    def __iter__(self) -> Iterator[Entry]:
        return iter(self._entries)

    def in_memory(self) -> list[Document]:
        """Read the documents now, and keep them."""
        self._entries = list(self._entries)
        return [entry.document for entry in self._entries]

    def _absolute(self, path: FilePath) -> str:
        return str(self._real / Path(path).relative_to(self._folder))

    def _every_id(self, options: Reading) -> Iterator[str]:
        for file, format, reading in self._listing.readings(options, []):
            if format != VALUES and READERS[format].many:
                yield from (each.id for each in _documents(self._listing, file, format, reading))
                reading.errors.clear()
            elif format != VALUES:
                yield file.id

    def _read(self, options: Reading) -> Iterator[Entry]:
        errors, any_read = self._listing.errors, False
        for error in errors:
            self.unread[self._absolute(error.file or self._source)] = 1
        for file, document in _with_unique_ids(self._with_files(options), self._ids):
            if not _is_in(DEFAULT, document, errors):
                self.unread[self._absolute(file.path)] = 1
                continue
            any_read = True
            for error in errors:
                skip(error)
            errors.clear()
            _warn_if_empty(document)
            yield Entry(for_slots([document], options.slots)[0], self._absolute(file.path))
        report_errors(errors, any_read, self._source)

    def _with_files(self, options: Reading) -> Iterator[tuple[File, Document]]:
        for file, format, reading in self._listing.readings(options, self._listing.errors):
            failures = reading.failures
            yield from ((file, each) for each in _documents(self._listing, file, format, reading))
            if reading.failures > failures:
                self.unread[self._absolute(file.path)] = 1


def is_path(source: object) -> TypeGuard[FilePath]:
    """A string is a text if it reads as one, names no file, and is no misspelt file name."""
    if not isinstance(source, str):
        return isinstance(source, os.PathLike)
    if os.path.lexists(source) or not _SENTENCE.match(source[:1000]):
        return True
    if "\n" in source.strip() or len(source) > 255:
        return False
    if source.strip().lower().endswith(_SUFFIXES):
        return True
    if _PATH.match(source) and not re.search(r"[.!?>]\W*$", source):
        return True
    with suppress(OSError, ValueError):
        path = Path(source)
        near = get_close_matches(path.name, [each.name for each in path.parent.iterdir()], 1, 0.85)
        return bool(near) or len(path.parts) > 1
    return False


def _given_documents(source: Any, reading: Reading, tagged: bool) -> list[Document]:
    """Strings are documents as they stand, unless they are `tagged` with inline tags."""
    pandas = sys.modules.get("pandas")  # If it was never imported, `source` is not a DataFrame.
    if pandas and isinstance(source, pandas.DataFrame):
        items: list[Any] = list(_rows(source, reading))
        texts = [] if any(each.annotations for each in items) else items
    else:
        source = _unpacked(source)
        if isinstance(source, bytes | dict) or not isinstance(source, Iterable):
            raise _unexpected(source)
        ids = _labels(source) if pandas and isinstance(source, pandas.Series) else []
        given: list[Any] = [source] if isinstance(source, str) else list(source)
        _check_no_paths(given)
        docs = DocReader([each for each in given if _is_spacys(each, "Doc")])
        items = [_document(each, ids[n] if ids else None, n, docs) for n, each in enumerate(given)]
        pairs = zip(items, given, strict=True)
        texts = [item for item, each in pairs if item is not each and not _is_spacys(each, "Doc")]
    if not (tagged and texts):
        return _checked(items)
    names = corpus_tags(lambda: (each.text for each in texts), reading.slots, reading.only_slots)
    strings, documents = {each.id for each in texts}, []
    for each in items:
        with reading.skipping():
            documents.append(without_tags(each, *names) if each.id in strings else each)
    return _checked(documents)


def _is_spacys(given: object, kind: str) -> bool:
    """`isinstance` without importing spaCy, which is slow."""
    return isinstance(given, getattr(sys.modules.get("spacy.tokens"), kind, ()))


def _unpacked(source: Any) -> Any:
    """One `Doc`, or a `DocBin`, as a list of `Doc`s."""
    if _is_spacys(source, "DocBin"):
        from spacy.vocab import Vocab

        return list(source.get_docs(Vocab()))
    return [source] if _is_spacys(source, "Doc") else source


def _document(given: Any, id: str | None, number: int, docs: DocReader) -> Document:
    if _is_spacys(given, "Doc"):
        from case_frames.corpus.formats.docbin import with_user_data

        own = given.user_data.get("id")
        document = _member(id if own is None else str(own), number, given.text)
        return docs.read(given, with_user_data(document, given, File(Path("Doc"), document.id)))
    if isinstance(given, Document):
        return given
    if isinstance(given, str):
        return _member(id, number, str(given))
    if given is None or str(given) in ("nan", "<NA>"):
        return _member(id, number, "")
    raise _unexpected(given)


def _member(id: str | None, number: int, text: str) -> Document:
    return within_limit(Document(id or str(number), text, numbered=not id))


def _unexpected(given: object) -> SortalError:
    remedy = "Give one file or folder, or a text, or a list, Series or DataFrame of texts, or Docs."
    cause = f"expected a Document or a string, not {type(given).__name__}"
    return SortalError(cause, remedy=remedy)


def _check_no_paths(given: list[object]) -> None:
    def names_file(each: object) -> bool:
        named = isinstance(each, str) and each.lower().endswith(_SUFFIXES) and " " not in each
        return named or (isinstance(each, str) and os.path.lexists(each))

    if given and all(map(names_file, given)):
        cause = f"a list holds texts, and {given[0]} is the name of a file"
        raise SortalError(cause, remedy="Give one file, or the folder that holds them.")


def _labels(table: Any) -> list[str]:
    """The index, if it names the rows. Plain numbers, which filtering leaves with gaps, do not."""
    index = table.index
    names = is_id_key(str(index.name)) or index.inferred_type == "string"
    return list(map(str, index)) if names else []


def _rows(frame: "DataFrame", reading: Reading) -> Iterator[Document]:
    header = ["text"] if len(frame.columns) == 1 else list(map(str, frame.columns))
    ids = [] if any(is_id_key(name.strip()) for name in header) else _labels(frame)
    table = Table([*header, "id"] if ids else header, Path("DataFrame"), reading)
    if table.text is None:
        cause = f"this DataFrame has no column called text: it has {', '.join(header) or 'none'}"
        raise SortalError(cause, remedy="Rename one, or give that column alone.")
    cells = frame.convert_dtypes().astype("string").fillna("")  # A 3.0 among missing values is 3.
    for number, row in enumerate(cells.itertuples(index=False, name=None)):
        with reading.skipping():
            table.add([*row, *ids[number : number + 1]], number, number)
    return table.documents(_member)


def _checked(documents: list[Document]) -> list[Document]:
    ids: set[str] = set()
    for document in documents:
        if document.id in ids:
            raise SortalError(f"two documents have the id {document.id}", remedy="Rename one.")
        ids.add(document.id)
        for annotation in document.annotations:
            if not 0 <= annotation.start < annotation.end <= len(document.text):
                raise SortalError(f"{annotation} is not a span of the text", document.place)
        linked = {m for r in document.relations for a in r.arguments for m in a.mentions}
        if strays := linked.difference(document.annotations):
            cause = f"{min(strays)} is in a relation, but not among the annotations"
            raise SortalError(cause, document.place)
    return documents
