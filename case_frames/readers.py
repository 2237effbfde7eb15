"""Documents from a file or a folder. A bad file is skipped with a message, and the rest go on."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from case_frames.documents import Document
from case_frames.formats import FORMATS
from case_frames.formats.alignment import Template, names_of, with_templates
from case_frames.formats.csv_templates import is_value_list, read_value_list
from case_frames.formats.reading import File, Reading
from case_frames.formats.recognition import annotated_text, format_of, is_about, is_companion
from case_frames.inline_tags import Tag, tags
from prolog.errors import SortalError, check_choice, skip, suggestion, warn
from prolog.files import FilePath

Source = FilePath | Iterable[Document]

_LITTER = re.compile(r"\..*|~\$.*|.*~|thumbs\.db|desktop\.ini|__macosx|icon\r", re.I | re.S)
_AS_TEXT = ("inline", "plain")
_VALUES = "values"  # Not a format of documents: a list of the values of one slot.
_USUAL = 5  # A slot in this many documents is not itself a slip of the pen.


def read_documents(
    source: Source, *, format: str | None = None, slots: Iterable[str] = ()
) -> list[Document]:
    """The documents of a file or a folder, in order of file. Documents pass through as they are.

    `slots` are read as tags even if the files do not both open and close them, and a slot in
    lower case, as inline tags give it, takes their spelling.
    """
    if format is not None:
        check_choice("format", format, FORMATS)
    slots = tuple(slots)
    if not isinstance(source, str | os.PathLike):
        return _spelt_as(slots, _checked(list(source)))
    errors: list[SortalError] = []
    files = _formats(_files(source, format, errors), format, errors)
    documents = _spelt_as(slots, _read_files(files, slots, errors))
    if not documents and len(errors) == 1:
        raise errors[0]
    for error in errors:
        skip(error)
    if not documents:
        cause = (
            f"none of its {len(errors)} files or records can be read"
            if errors
            else "holds no documents"
        )
        raise SortalError(cause, source)
    for document in documents:
        if not document.text.strip():
            warn("the document is empty", document.place)
    return documents


def read_corpus(
    source: Source, *, format: str | None = None, slots: Iterable[str] | None = None
) -> tuple[list[Document], tuple[str, ...]]:
    """Annotated documents, and their slots: those asked for, or else all, by name."""
    asked = tuple(dict.fromkeys(slot.strip() for slot in slots or ()))
    documents = read_documents(source, format=format, slots=map(str.lower, asked))
    place = source if isinstance(source, str | os.PathLike) else None
    counts = Counter(slot for d in documents for slot in {a.slot for a in d.annotations})
    if not counts:
        raise _untagged(documents, place, format)
    if place is not None:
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


def _checked(documents: list[Document]) -> list[Document]:
    ids: set[str] = set()
    for document in documents:
        if not isinstance(document, Document):
            cause = f"expected a Document, not {type(document).__name__}"
            raise SortalError(cause, remedy="Give one file, one folder, or a list of Documents.")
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


def is_left_out(name: str) -> bool:
    """Whether a file or folder of this name is hidden, or a program's litter."""
    return bool(_LITTER.fullmatch(name))


def _files(source: FilePath, format: str | None, errors: list[SortalError]) -> list[File]:
    root = Path(source)
    if not os.path.lexists(source):
        raise SortalError("there is no such file or folder", source)
    if not os.path.isdir(root):  # noqa: PTH112 (Path.is_dir raises if access is denied)
        if format not in _AS_TEXT:
            root = annotated_text(root) or root
        return [File(root, root.name)]
    names = {path.relative_to(root).as_posix(): path for path in _walk(root, errors)}
    files = [File(path, name) for name, path in sorted(names.items())]
    suffixes = {file.suffix for file in files}
    return [file for file in files if format == "inline" or not is_companion(file, suffixes)]


def _walk(root: Path, errors: list[SortalError]) -> Iterator[Path]:
    """The files under `root`. Links are followed, but no folder is entered twice."""

    def report(error: OSError) -> None:
        errors.append(SortalError(f"cannot be read: {error.strerror}", error.filename))

    entered: set[str] = set()
    for folder, folders, files in os.walk(root, onerror=report, followlinks=True):
        if (real := os.path.realpath(folder)) in entered:
            folders.clear()
            continue
        entered.add(real)
        folders[:] = sorted(name for name in folders if not is_left_out(name))
        yield from (Path(folder, name) for name in files if not is_left_out(name))


def _formats(
    files: list[File], asked: str | None, errors: list[SortalError]
) -> list[tuple[File, str]]:
    """Each file with its format. A folder may hold documents beside tables of their values."""
    names = {name for file in files for name in names_of(file.id)}
    found = []
    for file in files:
        try:
            file.check_size(many=True)
            format = _format(file, asked, names if len(files) > 1 else None)
            file.check_size(many=format in (_VALUES, "xmi") or FORMATS[format].many)
            found.append((file, format))
        except SortalError as error:
            errors.append(error)
    if any(format not in _AS_TEXT for _, format in found):
        return [(f, format) for f, format in found if not is_about(f, format)]
    return found


def _format(file: File, asked: str | None, others: set[str] | None) -> str:
    if asked in _AS_TEXT or (asked and others is None):
        return asked
    format = format_of(file)
    if others and format in ("inline", "csv") and is_value_list(file, others):
        return _VALUES
    if asked in ("csv", "templates"):
        return asked if format in ("csv", "jsonl") else format
    return format if asked is None or format == "csv" or is_about(file, format) else asked


def _read_files(
    files: list[tuple[File, str]], slots: tuple[str, ...], errors: list[SortalError]
) -> list[Document]:
    groups = defaultdict(list)
    for file, format in files:
        groups[format].append(file)
    templates: list[tuple[str, Template]] = []
    readings = {name: Reading(group, slots, errors, templates) for name, group in groups.items()}
    read: list[tuple[File, Document]] = []
    for file, format in files:
        with readings[format].skipping():
            if format == _VALUES:
                read_value_list(file, readings[format])
            else:
                read.extend((file, each) for each in FORMATS[format].read(file, readings[format]))
    return with_templates(_with_own_ids(read), templates, errors)


def _with_own_ids(read: list[tuple[File, Document]]) -> list[Document]:
    """An id that several documents have gets its file's name, and if need be a number."""
    counts = Counter(document.id for _, document in read)
    documents = []
    copies: Counter[str] = Counter()
    for file, document in read:
        if counts[document.id] > 1:
            id = name = f"{file.id}#{document.id}"
            while counts[id]:
                copies[name] += 1
                id = f"{name}#{copies[name] + 1}"
            counts[id] = 1
            document = replace(document, id=id)
        documents.append(document)
    return documents


def _lone_tags(documents: Iterable[Document]) -> Iterator[tuple[Document, Tag, str]]:
    """The first of each tag that stayed in the text, and why it did."""
    seen: set[str] = set()
    for document in documents:
        for tag in tags(document.text):
            if tag.name not in seen:
                seen.add(tag.name)
                yield document, tag, f"{tag} is never {'opened' if tag.closes else 'closed'}"


def _untagged(documents: list[Document], place: FilePath | None, format: str | None) -> SortalError:
    cause = "the corpus has no tagged text"
    remedy = "Mark each filler with its slot, as in <speaker>Ada Lovelace</speaker>."
    if format == "plain":
        remedy = "The plain format reads tags as text: use --format inline."
    elif place is not None and (lone := next(_lone_tags(documents), None)):
        document, tag, reason = lone
        cause += f", and at {document.place}:{document.line_of(tag.start)} {reason}"
    return SortalError(cause, place, remedy=remedy)


def _warn_of_slips(documents: Sequence[Document], counts: Counter[str]) -> None:
    """Point out what looks like a tag that was left open, or misspelt at both of its ends."""
    for _, (document, tag, reason) in zip(range(10), _lone_tags(documents), strict=False):
        cause = f"{reason} in this corpus, so it is read as text"
        warn(cause, document.place, document.line_of(tag.start))
    usual = [slot for slot, count in counts.items() if count >= _USUAL]
    for document in documents:
        rare = {a.slot: a for a in reversed(document.annotations) if counts[a.slot] == 1}
        for slot, annotation in rare.items():
            if remedy := suggestion(slot, usual):
                cause = f"no other document has the slot {slot}. {remedy}"
                warn(cause, document.place, document.line_of(annotation.start))
