"""Text alone, in which tags are text too."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from case_frames.corpus.reading import File, Reading
from case_frames.documents import Document
from prolog.support.output_files import write_text


def read(file: File, reading: Reading) -> Iterator[Document]:
    yield file.document(file.text)


def write(documents: Sequence[Document], path: Path) -> None:
    [document] = documents
    write_text(path, document.text)
