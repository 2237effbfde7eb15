"""The formats of corpora. Each is a module with `read` and `write`, imported when it is needed.
Mail, Word and PDF are only read.

`read(file, reading)` yields a file's documents. `write(documents, path)` puts all of them in one
file or, for a format with a file for each document, is given them one at a time. A writer leaves
out what it cannot hold: `conversion` finds that by reading the result.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from case_frames.corpus.reading import File, Reading
from case_frames.documents import Document


@dataclass(frozen=True)
class Format:
    module: str
    suffixes: tuple[str, ...]  # The first is the one written.
    many: bool = False  # Whether one file holds many documents.
    packed: bool = False  # Whether a file may be far larger than its text, because of pictures.

    @property
    def read(self) -> Callable[[File, Reading], Iterator[Document]]:
        return import_module(f"{__package__}.formats.{self.module}").read  # type: ignore[no-any-return]

    @property
    def write(self) -> Callable[[Sequence[Document], Path], None]:
        return import_module(f"{__package__}.formats.{self.module}").write  # type: ignore[no-any-return]


FORMATS = {
    "inline": Format("inline", (".txt",)),
    "plain": Format("plain", (".txt",)),
    "brat": Format("brat", (".txt",)),
    "conll": Format("conll", (".conll", ".bio", ".iob", ".iob2", ".bioes", ".conllu"), many=True),
    "jsonl": Format("json_spans", (".jsonl", ".ndjson", ".json"), many=True),
    "docbin": Format("docbin", (".spacy",), many=True),
    "xmi": Format("xmi", (".xmi",)),
    "html": Format("html_pages", (".html", ".htm", ".xhtml")),
    "xml": Format("xml_trees", (".xml",)),
    "templates": Format("json_templates", (".json", ".jsonl", ".ndjson"), many=True),
    "csv": Format("csv_templates", (".csv", ".tsv"), many=True),
}
READERS = FORMATS | {
    "mail": Format("mail", (".eml",), packed=True),
    "docx": Format("word", (".docx",), packed=True),
    "pdf": Format("pdf", (".pdf",), packed=True),
}
