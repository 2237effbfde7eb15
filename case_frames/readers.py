"""Documents from a file or a folder. A bad file is skipped with a message, and the rest go on."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from case_frames.documents import Document
from case_frames.inline_tags import Tag, passage_names, slot_names, tags, without_tags
from prolog.errors import SortalError, check_choice, skip, suggestion, warn
from prolog.files import FilePath, read_text

Source = FilePath | Iterable[Document]

FORMATS = ("inline", "plain")
MAX_BYTES = 10_000_000

_LITTER = re.compile(r"\..*|~\$.*|.*~|thumbs\.db|desktop\.ini|__macosx|icon\r", re.I | re.S)
_MARKUP_SUFFIXES = {".html": "HTML", ".htm": "HTML", ".xhtml": "HTML", ".xml": "XML"}
_DOCTYPE = re.compile(r"\s*<(?:(?P<html>!doctype\s+html)|!doctype\s|\?xml\s)", re.I)
_USUAL = 5  # A slot in this many documents is not itself a slip of the pen.


def read_documents(
    source: Source, *, format: str | None = None, slots: Iterable[str] = ()
) -> list[Document]:
    """The documents of a file or a folder, by id. Documents pass through as they are.

    `slots` are read as tags even if the files do not both open and close them.
    """
    if format is not None:
        check_choice("format", format, FORMATS)
    if not isinstance(source, str | os.PathLike):
        return _checked(list(source))
    documents, errors = _read_files(source, format)
    if format != "plain":
        documents, unpaired = _read_tags(documents, slots)
        errors += unpaired
    if not documents and len(errors) == 1:
        raise errors[0]
    for error in errors:
        skip(error)
    if not documents:
        cause = f"none of its {len(errors)} files can be read" if errors else "holds no documents"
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
    documents = read_documents(source, format=format, slots=asked)
    place = source if isinstance(source, str | os.PathLike) else None
    counts = Counter(slot for d in documents for slot in {a.slot for a in d.annotations})
    if not counts:
        raise _untagged(documents, place, format)
    if place is not None:
        _warn_of_slips(documents, counts)
    chosen = [slot if slot in counts else slot.lower() for slot in asked]
    for slot in chosen:
        if slot not in counts:
            remedy = suggestion(slot, counts) or f"Its slots are {', '.join(sorted(counts))}."
            raise SortalError(f"the corpus has no slot called {slot}", place, remedy=remedy)
    return documents, tuple(dict.fromkeys(chosen or sorted(counts)))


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
    return documents


def _read_files(source: FilePath, format: str | None) -> tuple[list[Document], list[SortalError]]:
    root = Path(source)
    if not os.path.lexists(source):
        raise SortalError("there is no such file or folder", source)
    if not os.path.isdir(root):  # noqa: PTH112 (Path.is_dir raises if access is denied)
        return [_read_file(root, root.name, format)], []
    documents: list[Document] = []
    errors: list[SortalError] = []
    names = {path.relative_to(root).as_posix(): path for path in _walk(root, errors)}
    for name, path in sorted(names.items()):
        try:
            documents.append(_read_file(path, name, format))
        except SortalError as error:
            errors.append(error)
    return documents, errors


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
        folders[:] = sorted(name for name in folders if not _LITTER.fullmatch(name))
        yield from (Path(folder, name) for name in files if not _LITTER.fullmatch(name))


def _read_file(path: Path, name: str, format: str | None) -> Document:
    try:
        size = path.stat().st_size
    except OSError as error:
        raise SortalError(f"cannot be read: {error.strerror}", path) from error
    if not path.is_file():
        raise SortalError("cannot be read: it is not a regular file", path)
    if size > MAX_BYTES:
        cause = f"has {size:,} bytes, and the limit for a document is {MAX_BYTES:,}"
        raise SortalError(cause, path, remedy="Split it into several files.")
    text = read_text(path)
    if text.startswith(("%PDF-", "{\\rtf")):
        cause = f"this is {'PDF' if text[0] == '%' else 'RTF'}, not plain text"
        raise SortalError(cause, path, remedy="Save it as UTF-8 text.")
    if format is None and (markup := _markup(path, text)):
        remedy = "Use --format inline or --format plain to read it as text."
        raise SortalError(f"this is {markup}, for which there is no reader yet", path, None, remedy)
    printable = os.fsencode(name).decode("utf-8", "backslashreplace")
    return Document(printable, text, path=str(path))


def _markup(path: Path, text: str) -> str | None:
    if doctype := _DOCTYPE.match(text):
        return "HTML" if doctype["html"] else "XML"
    return _MARKUP_SUFFIXES.get(path.suffix.lower())


def _read_tags(
    tagged: Sequence[Document], slots: Iterable[str]
) -> tuple[list[Document], list[SortalError]]:
    texts = [document.text for document in tagged]
    names = slot_names(texts) | {slot.lower() for slot in slots}
    passages = passage_names(texts)
    documents, errors = [], []
    for document in tagged:
        try:
            documents.append(without_tags(document, names, passages))
        except SortalError as error:
            errors.append(error)
    return documents, errors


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
