"""Plain text, and text with inline tags. Which tags are slots is decided over the whole corpus."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from case_frames.corpus.reading import File, Reading
from case_frames.documents import Annotation, Document, without_overlaps
from case_frames.inline_tags import corpus_tags, tag_name, with_tags, without_tags
from prolog.support.output_files import write_text


def read_plain(file: File, reading: Reading) -> Iterator[Document]:
    yield file.document(file.text)


def write_plain(documents: Sequence[Document], path: Path) -> None:
    [document] = documents
    write_text(path, document.text)


def read_inline(file: File, reading: Reading) -> Iterator[Document]:
    yield without_tags(file.document(file.text), *reading.survey(_names))


def _names(reading: Reading) -> tuple[set[str], set[str]]:
    return corpus_tags(reading.texts, reading.slots, reading.only_slots)


def write_inline(documents: Sequence[Document], path: Path) -> None:
    [document] = documents
    by_slot: dict[str, list[Annotation]] = {}
    for a in document.annotations:
        filler = document.text[a.start : a.end]
        if filler == filler.strip():
            name = tag_name(a.slot)
            by_slot.setdefault(name, []).append(Annotation(a.start, a.end, name))
    kept = tuple(a for same in by_slot.values() for a in without_overlaps(same, nesting=True))
    write_text(path, with_tags(replace(document, annotations=kept)))
