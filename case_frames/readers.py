"""Documents from a file or a folder. A bad file is skipped with a message, and the rest go on."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from case_frames.corpus.alignment import Template, with_templates
from case_frames.corpus.formats.csv_templates import read_value_list
from case_frames.corpus.inline_tags import Tag, slot_names, tags
from case_frames.corpus.listing import VALUES, Group, Listing, Only
from case_frames.corpus.reading import File, Reading
from case_frames.corpus.registry import READERS
from case_frames.corpus.sources import Source as Source
from case_frames.corpus.sources import given_documents, is_path
from case_frames.documents import Document
from case_frames.english.language_check import is_english
from prolog.errors import SortalError, check_choice, skip, suggestion, warn
from prolog.support.disk_dict import DiskDict
from prolog.support.files import FilePath, with_encoding

_USUAL = 5  # A slot in this many documents is not itself a slip of the pen.


@with_encoding
def read_documents(
    source: Source,
    *,
    format: str | None = None,
    slots: Iterable[str] = (),
    only: Only = None,
    encoding: str | None = None,
    only_slots: bool = False,
    english: bool = False,
) -> list[Document]:
    """The documents of a file or a folder, in order of file, or of texts that are given in Python.

    `slots` are read as tags even if the files do not both open and close them, and a slot in
    lower case, as inline tags give it, takes their spelling. With `only_slots`, other tags are
    text and other columns are no slots. Files and folders inside `source` for which `only` is
    false are never opened. With `english`, a document that is clearly not English is skipped.
    """
    slots = tuple(slots)
    options = Reading([], slots, [], [], only_slots=only_slots and format != "inline")
    return read_source(source, format, options, bool(slots), english, only)[0]


def read_source(
    source: Source,
    format: str | None,
    options: Reading,
    tagged: bool,
    english: bool,
    only: Only = None,
) -> tuple[list[Document], list[Document]]:
    """All the documents, and those of them whose files mark slots with inline tags.

    `tagged` says whether strings have inline tags, unless `format` does.
    """
    if format is not None:
        check_choice("format", format, READERS)
    place, inline, errors = source if is_path(source) else None, set(), options.errors
    if place is None:
        documents = given_documents(source, options, format == "inline" if format else tagged)
    else:
        listing = Listing(place, format, only)
        documents, errors = _read_files(listing, options), listing.errors
        inline = {str(file.path) for file, format in listing if format == "inline"}
    documents = [each for each in documents if not english or is_english(each, errors)]
    if errors or place is not None:
        report_errors(errors, bool(documents), place)
    for document in documents if place is not None else ():
        warn_if_empty(document)
    documents = _spelt_as(options.slots, documents)
    return documents, [document for document in documents if document.path in inline]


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


def warn_if_empty(document: Document) -> None:
    if not document.text.strip():
        warn("the document is empty", document.place)


@with_encoding
def read_corpus(
    source: Source,
    *,
    format: str | None = None,
    slots: Iterable[str] | None = None,
    encoding: str | None = None,
    english: bool = True,
) -> tuple[list[Document], tuple[str, ...]]:
    """Annotated documents, and their slots: those asked for, or else all, by name."""
    asked = tuple(dict.fromkeys(slot.strip() for slot in slots or ()))
    options = Reading([], tuple(map(str.lower, asked)), [], [])
    documents, inline = read_source(source, format, options, True, english)
    place = source if is_path(source) else None
    counts = Counter(slot for d in documents for slot in {a.slot for a in d.annotations})
    if not counts:
        raise _untagged(inline, place, format)
    if place is not None:
        _warn_of_open_tags(inline)
        _warn_of_slips(documents, counts)
    spelt = {slot.lower(): slot for slot in sorted(counts)}
    chosen = [slot if slot in counts else spelt.get(slot.lower(), slot) for slot in asked]
    for slot in chosen:
        if slot not in counts:
            remedy = suggestion(slot, counts) or f"Its slots are {', '.join(sorted(counts))}."
            raise SortalError(f"the corpus has no slot called {slot}", place, remedy=remedy)
    return documents, tuple(dict.fromkeys(chosen or sorted(counts)))


def _spelt_as(slots: Sequence[str], documents: list[Document]) -> list[Document]:
    names = {slot.lower(): slot for slot in reversed(slots) if slot.lower() not in slots}

    def spelt(document: Document) -> Document:
        if not any(tag.slot in names for tag in document.annotations) or document.relations:
            return document
        tags = (replace(tag, slot=names.get(tag.slot, tag.slot)) for tag in document.annotations)
        return replace(document, annotations=tuple(tags))

    return list(map(spelt, documents))


def _read_files(listing: Listing, options: Reading) -> list[Document]:
    errors = listing.errors
    templates: list[tuple[str, Template]] = []
    readings = {
        format: replace(options, files=Group(listing, format), errors=errors, templates=templates)
        for format in listing.counts
    }
    read: list[tuple[File, Document]] = []
    for file, format in listing:
        before = len(read), len(templates), len(errors)
        with readings[format].skipping():
            if format == VALUES:
                read_value_list(file, readings[format])
            else:
                read.extend((file, each) for each in READERS[format].read(file, readings[format]))
        if before == (len(read), len(templates), len(errors)) and len(listing) > 1:
            warn("this file holds no documents", file.path)
    counts = Counter(document.id for _, document in read)
    return with_templates([each for _, each in with_own_ids(read, counts)], templates, errors)


def with_own_ids(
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
    """The first of each tag that stayed in the text, and why it did."""
    seen = slot_names(document.text for document in documents)  # Text in some other format.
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
    for _, (document, tag, reason) in zip(range(10), _lone_tags(inline), strict=False):
        cause = f"{reason} in this corpus, so it is read as text"
        warn(cause, document.place, document.line_of(tag.start))


def _warn_of_slips(documents: Sequence[Document], counts: Counter[str]) -> None:
    """Point out what looks like a tag that is misspelt at both of its ends."""
    usual = [slot for slot, count in counts.items() if count >= _USUAL]
    for document in documents:
        rare = {a.slot: a for a in reversed(document.annotations) if counts[a.slot] == 1}
        for slot, annotation in rare.items():
            if remedy := suggestion(slot, usual):
                cause = f"no other document has the slot {slot}. {remedy}"
                warn(cause, document.place, document.line_of(annotation.start))
