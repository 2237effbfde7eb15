"""Write a corpus in another format, and report what that format cannot hold.

Losses are found by reading back what was written, and comparing it with the source.
"""

import os
import re
import warnings
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from case_frames.corpus.listing import is_left_out
from case_frames.corpus.reading import Loss, collecting_unread
from case_frames.corpus.registry import FORMATS
from case_frames.documents import Annotation, Document, Relation
from case_frames.inline_tags import tag_name
from case_frames.readers import Source, read_corpus, read_documents
from prolog.errors import SortalError, SortalWarning, check_choice, skip
from prolog.progress import track
from prolog.support.files import FilePath, with_encoding
from prolog.support.output_files import replacing, replacing_files
from prolog.support.output_guard import Kind, guarded

if TYPE_CHECKING:
    from pandas import DataFrame

_UNSAFE = re.compile(r'[\0-\x1f\\:*?"<>|\ud800-\udfff]')
_LONGEST_NAME, _DEEPEST = 200, 10  # Bytes, and folders.

_Placing = Callable[[Annotation], tuple[int, int]]


@with_encoding
def convert(
    source: Source,
    to: str,
    out: FilePath,
    *,
    format: str | None = None,
    encoding: str | None = None,
    slots: Iterable[str] = (),
    force: bool = False,
) -> "DataFrame":
    """Write `source` to a file or folder. One row for each thing unaligned, lost or changed.

    With `slots`, only those are written, and only the relations between them.
    """
    from pandas import DataFrame

    check_choice("format", to, FORMATS)
    is_file = FORMATS[to].many
    with guarded(out, Kind("corpus", folder=not is_file), source, force=force):
        documents, found = _read(source, format, list(slots))
        with (replacing if is_file else replacing_files)(out) as draft:
            found += (_as_file if is_file else _as_folder)(documents, to, draft)
    return DataFrame(found, columns=list(Loss._fields))


def _read(
    source: Source, format: str | None, slots: list[str]
) -> tuple[list[Document], list[Loss]]:
    """The documents, and a loss for each warning and each part of a file that was not read."""
    caught: list[warnings.WarningMessage] = []
    try:
        with warnings.catch_warnings(record=True) as caught, collecting_unread() as unread:
            warnings.simplefilter("always", SortalWarning)
            documents = _chosen(source, format, slots)
    finally:
        for each in caught:
            warnings.warn_explicit(each.message, each.category, each.filename, each.lineno)
    place = str(source) if isinstance(source, str | os.PathLike) else ""
    said = [str(each.message) for each in caught if issubclass(each.category, SortalWarning)]
    return documents, [*(Loss(place, "warning", message) for message in said), *sorted(unread)]


def _chosen(source: Source, format: str | None, slots: list[str]) -> list[Document]:
    if not slots:
        return read_documents(source, format=format)
    documents, names = read_corpus(source, format=format, slots=slots, to_parse=False)
    return [with_slots(document, names) for document in documents]


def with_slots(document: Document, slots: Collection[str]) -> Document:
    kept = with_annotations(document, [a for a in document.annotations if a.slot in slots])
    return replace(kept, unaligned=tuple(v for v in document.unaligned if v.slot in slots))


def with_annotations(document: Document, annotations: Sequence[Annotation]) -> Document:
    """The document with only these annotations, and the relations between them."""
    kept = set(annotations)
    relations = tuple(
        relation
        for relation in document.relations
        if all(kept.issuperset(argument.mentions) for argument in relation.arguments)
    )
    return replace(document, annotations=tuple(annotations), relations=relations)


def _as_file(documents: Sequence[Document], to: str, path: Path) -> Iterator[Loss]:
    FORMATS[to].write(documents, path)
    written = _read_back(path, to)
    if len(written) != len(documents):
        by_id = {document.id: document for document in written}
        yield from _compared(documents, [by_id.get(document.id) for document in documents])
        return
    yield from _compared(documents, written)
    for before, after in zip(documents, written, strict=True):
        if before.id != after.id:
            yield Loss(before.id, "id", f"is now {after.id}")


def _as_folder(documents: Sequence[Document], to: str, folder: Path) -> Iterator[Loss]:
    suffixes = FORMATS[to].suffixes
    names = file_names([document.id for document in documents], suffixes)
    for document, name in track(list(zip(documents, names, strict=True)), "Writing", len(names)):
        try:
            FORMATS[to].write([document], folder / name)
        except SortalError as error:
            if error.file != document.place:
                raise
            skip(error)
        if name not in (document.id, document.id + suffixes[0]):
            yield Loss(document.id, "id", f"is now {name}")
    by_id = {document.id: document for document in _read_back(folder, to)}
    yield from _compared(documents, [by_id.get(name) for name in names])


def _read_back(path: Path, format: str) -> list[Document]:
    with warnings.catch_warnings(action="ignore", category=SortalWarning):
        try:
            return read_documents(path, format=format)
        except SortalError as error:
            raise SortalError(f"none of this corpus can be written as {format}") from error


def _compared(documents: Sequence[Document], written: Sequence[Document | None]) -> Iterator[Loss]:
    for before, after in zip(documents, written, strict=True):
        if after is None:
            yield Loss(before.id, "document", "cannot be written in this format")
        else:
            yield from losses(before, after)


def file_names(ids: Sequence[str], suffixes: Sequence[str]) -> list[str]:
    """Paths that stay inside a folder, and differ even where letter case does not count."""
    paths = [[_safe(part) for part in id.split("/", _DEEPEST)] for id in ids]
    taken = {"/".join(path[:n]).casefold() for path in paths for n in range(1, len(path))}
    names = []
    for path in paths:
        stem, suffix = os.path.splitext("/".join(path))  # noqa: PTH122
        if suffix not in suffixes:
            stem, suffix = stem + suffix, suffixes[0]
        name, copy = stem + suffix, 1
        while name.casefold() in taken:
            copy += 1
            name = f"{stem}-{copy}{suffix}"
        taken.add(name.casefold())
        names.append(name)
    return names


def _safe(part: str) -> str:
    part = _UNSAFE.sub("_", part.replace("/", "_"))
    part = part.encode()[:_LONGEST_NAME].decode(errors="ignore")
    return f"_{part}_" if not part or is_left_out(part) else part


def losses(before: Document, after: Document) -> Iterator[Loss]:
    return (Loss(before.id, *loss) for loss in _differences(before, after))


def _differences(before: Document, after: Document) -> Iterator[tuple[str, str]]:
    if "".join(before.text.split()) != "".join(after.text.split()):
        yield "text", "some characters changed"
    elif before.text != after.text:
        yield "spacing", "white space changed"
    old, new = _placing(before), _placing(after)
    yield from _annotations(before, after, old, new)
    kept = Counter(_outline(relation, new) for relation in after.relations)
    for relation in before.relations:
        kept[outline := _outline(relation, old)] -= 1
        if kept[outline] < 0:
            yield "relation", f"{relation.name} is lost or changed"
    if before.elements and before.elements != after.elements:
        yield "structure", f"{len(before.elements)} elements are lost or changed"
    if lost := dict(pair for pair in before.metadata if pair not in after.metadata):
        yield "metadata", f"{', '.join(lost)} {'is' if len(lost) == 1 else 'are'} lost"
    for slot, text in before.unaligned:
        fate = "kept as a value" if (slot, text) in after.unaligned else "lost"
        yield "unaligned", f"{slot} {text!r:.80} has no place in the text, and is {fate}"


def _placing(document: Document) -> _Placing:
    """Offsets that count only non-space characters, so that changed spacing moves nothing."""
    non_space = [at for at, character in enumerate(document.text) if not character.isspace()]
    return lambda a: (bisect_left(non_space, a.start), bisect_left(non_space, a.end))


def _annotations(
    before: Document, after: Document, old: _Placing, new: _Placing
) -> Iterator[tuple[str, str]]:
    def shown(a: Annotation, document: Document) -> str:
        return f"{a.slot} {document.text[a.start : a.end]!r:.80} at {a.start}-{a.end}"

    def loosely(a: Annotation, placing: _Placing) -> object:
        return placing(a), tag_name(a.slot)

    exact = {(new(a), a.slot, len(a.parts), a.attributes) for a in after.annotations}
    near = {loosely(a, new): a for a in after.annotations}
    for a in before.annotations:
        if (old(a), a.slot, len(a.parts), a.attributes) in exact:
            continue
        if (found := near.get(loosely(a, old))) is None:
            yield "annotation", f"{shown(a, before)} is lost"
            continue
        if found.slot != a.slot:
            yield "slot name", f"{shown(a, before)} is now {found.slot}"
        if len(found.parts) != len(a.parts):
            yield "gap", f"{shown(a, before)} now includes the text between its parts"
        if found.attributes != a.attributes:
            yield "attributes", f"{shown(a, before)} loses {', '.join(dict(a.attributes))}"
    known = {loosely(a, old) for a in before.annotations}
    for a in after.annotations:
        if loosely(a, new) not in known:
            yield "added", f"{shown(a, after)} is read as an annotation too"


def _outline(relation: Relation, placing: _Placing) -> object:
    arguments = (
        (each.role, tuple(sorted(map(placing, each.mentions))), each.unaligned)
        for each in relation.arguments
    )
    return relation.name, relation.attributes, tuple(sorted(arguments))
