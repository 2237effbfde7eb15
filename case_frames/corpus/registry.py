"""The formats of corpora, and how a file's format is recognised.

A reader, `read(file, reading)`, yields a file's documents. A writer, `write(documents, path)`, puts
all of them in one file or, for a format with a file for each document, is given them one at a time.
A writer leaves out what its format cannot hold: `convert` finds that by reading the result.
"""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple

from case_frames.corpus.reading import MAX_BYTES, File, Reading
from case_frames.corpus.token_tags import TAG
from case_frames.documents import Document
from prolog.errors import SortalError

TYPE_SYSTEM = re.compile(r".*type_?system.*\.xml", re.I)

_PACKAGE = "case_frames.corpus.formats"
_ABOUT = re.compile(r"(?:readme|licen[cs]e|copying)(?:\.(?:md|txt|rst))?", re.I)
_BRAT_SETTINGS = re.compile(r"(?:annotation|visual|tools|kb_shortcuts)\.conf")
_CONLLU = re.compile(
    r"^\d[-.\d]*(?:\t[^\t\n]+){5}\t(?:\d+|_)\t[a-z_:]+\t[\d_][^\t\n]*\t[^\t\n]+$", re.M
)
_SAVE_AS = {".odt": ".docx", ".xlsx": ".csv", ".xls": ".csv", ".ods": ".csv"}
_HEAD = 4000  # Characters.
_HTML = re.compile(r"\s*(?:<(?:\?xml|!--|base\s)[^>]*>\s*)*<(?:!doctype\s+html|html[\s>])", re.I)
_XMI = re.compile(r"\s*(?:<\?xml[^>]*>\s*)?<xmi:XMI\s")
_XML = re.compile(r"\s*<(?:!doctype|\?xml)\s", re.I)
_JSON = re.compile(r'\s*(?:\[\s*)?(?:\{\s*"[^"\n]*"\s*:|\[\s*"(?:[^"\\\n]|\\.)*"\s*,\s*\{)')


class Format(NamedTuple):
    module: str  # In `formats`. It is imported only when it is needed.
    suffixes: tuple[str, ...]  # The first is the one written.
    variant: str = ""  # What follows `read` and `write`, in a module for several formats.
    many: bool = False  # Whether one file holds many documents.
    packed: bool = False  # Whether a file may be far larger than its text, because of pictures.

    def read(self, file: File, reading: Reading) -> Iterator[Document]:
        return resolve_name(f"{_PACKAGE}.{self.module}:read{self.variant}")(file, reading)  # type: ignore[no-any-return]

    def write(self, documents: Sequence[Document], path: Path) -> None:
        resolve_name(f"{_PACKAGE}.{self.module}:write{self.variant}")(documents, path)


FORMATS = {
    "inline": Format("text", (".txt",), "_inline"),
    "plain": Format("text", (".txt",), "_plain"),
    "brat": Format("brat", (".txt",)),
    "conll": Format("conll", (".conll", ".bio", ".iob", ".iob2", ".bioes", ".conllu"), many=True),
    "jsonl": Format("json_documents", (".jsonl", ".ndjson", ".json"), "_spans", many=True),
    "docbin": Format("docbin", (".spacy",), many=True),
    "xmi": Format("xmi", (".xmi",)),
    "html": Format("markup", (".html", ".htm", ".xhtml"), "_html"),
    "xml": Format("markup", (".xml",), "_xml"),
    "templates": Format("json_documents", (".json", ".jsonl", ".ndjson"), "_templates", many=True),
    "csv": Format("csv_templates", (".csv", ".tsv"), many=True),
}
READERS = FORMATS | {  # These three are not written.
    "mail": Format("office", (".eml",), "_mail", packed=True),
    "docx": Format("office", (".docx",), "_word", packed=True),
    "pdf": Format("office", (".pdf",), "_pdf", packed=True),
}


def annotation_file(text: Path) -> Path | None:
    """brat's annotations of a text, if it has any."""
    return _partner(text, ".txt", ".ann")


def annotated_text(annotations: Path) -> Path | None:
    return _partner(annotations, ".ann", ".txt")


def _partner(path: Path, suffix: str, other: str) -> Path | None:
    if path.suffix.lower() != suffix:
        return None
    return next(filter(os.path.exists, map(path.with_suffix, (other, other.upper()))), None)


def is_companion(file: File, suffixes: Collection[str]) -> bool:
    """Whether it is read along with others, in a corpus whose files have these suffixes."""
    if annotated_text(file.path):
        return True
    if _BRAT_SETTINGS.fullmatch(file.path.name):
        return ".ann" in suffixes
    return ".xmi" in suffixes and bool(TYPE_SYSTEM.fullmatch(file.path.name))


def is_note(file: File, format: str) -> bool:
    """Whether it is a note about a corpus in some other format, rather than a document."""
    return format == "inline" and bool(_ABOUT.fullmatch(file.path.name))


def format_of(file: File) -> str:
    """By the files beside it, its extension, or the shape of its first lines."""
    if annotation_file(file.path):
        return "brat"
    if file.suffix == ".ann":
        remedy = f"Put {file.path.stem}.txt beside it."
        raise SortalError("these brat annotations have no text", file.path, remedy=remedy)
    if better := _SAVE_AS.get(file.suffix):
        cause = f"{file.suffix} files cannot be read"
        raise SortalError(cause, file.path, remedy=f"Save it as {better}.")
    named = next((name for name, each in READERS.items() if file.suffix in each.suffixes), "inline")
    if named not in ("inline", "xml", "csv"):
        return named
    head = _head(file)
    if _XMI.match(head):
        return "xmi"
    if named != "xml" and _is_columns(head):
        return "conll"
    shapes = ("html", _HTML), ("xml", _XML), ("jsonl", _JSON)
    return next((name for name, shape in shapes if shape.match(head)), named)


def _head(file: File) -> str:
    """The first lines of a file. A large file is not decoded as a whole for this."""
    if file.path.stat().st_size <= MAX_BYTES:
        head = file.text[:_HEAD]
    else:
        with file.path.open(encoding="utf-8-sig", errors="replace") as stream:
            head = stream.read(_HEAD)
    return head if len(head) < _HEAD else head.rsplit("\n", 1)[0]


def _is_columns(head: str) -> bool:
    """Nearly every line is a word and a few columns, of which one is a tag."""
    if head.lstrip().startswith("-DOCSTART-"):
        return True
    rows = [line.split() for line in head.split("\n") if line.strip()]
    rows = [row for row in rows if row[0][0] != "#" or "O" in row]
    if rows and len(_CONLLU.findall(head)) >= 0.9 * len(rows):
        return True
    tagged = [row for row in rows if len(row) > 1 and any(map(TAG.fullmatch, row))]
    if "\n\n" in head.strip() and 2 * sum(row[-1] == "O" for row in rows) > len(rows):
        tagged = rows  # In the IO scheme, a tag may be any word.
    widths = Counter(map(len, tagged))
    outside = any("O" in row[1:] or (row[0] == "O" and len(row) == 2) for row in rows)
    return outside and max(widths.values()) >= max(2, 0.9 * len(rows))
