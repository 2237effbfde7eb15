"""XML. Elements in running text are inline, and all others are blocks.

A name that the corpus uses in running text, without attributes, is a slot unless it is one of
HTML's for formatting. So is any name that is asked for. Nothing outside the file is ever read.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from html.entities import html5
from pathlib import Path
from xml.parsers import expat

from case_frames.corpus.formats.html_pages import INLINE
from case_frames.corpus.markup import (
    OUTLINE_PREFIX,
    PART_ATTRIBUTE,
    SLOT_ATTRIBUTE,
    Mark,
    Page,
    marked_up,
    opening_and_closing,
    slot_marks,
    start_tag,
)
from case_frames.corpus.reading import MAX_BYTES, File, Reading
from case_frames.documents import Document, Element
from prolog.errors import SortalError
from prolog.support.output_files import write_text

MAX_ENTITY = 1000  # Characters.
ROOT = "sortal-document"  # Under it, the tags of slots are all marked as such.
DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>'

_START, _END = "sortal-start", "sortal-end"
_FORMATTING = INLINE - {"time", "label", "data", "code"}
_FORBIDDEN = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@dataclass
class _Node:
    name: str
    attributes: dict[str, str]
    line: int
    parent: "_Node | None"
    preserves: bool = False
    has_words: bool = False  # Of its own, outside its children.
    has_text: bool = False

    @property
    def in_running_text(self) -> bool:
        return self.parent is not None and self.parent.has_words


@dataclass
class _Events:
    """A file as a list of nodes that open or close, and of text with the node that holds it."""

    file: File
    items: list[tuple[_Node, str | bool]] = field(default_factory=list)
    node: _Node = field(default_factory=lambda: _Node("", {}, 0, None))
    size: int = 0

    def parse(self) -> list[tuple[_Node, str | bool]]:
        self.parser = parser = expat.ParserCreate("utf-8")
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._text
        parser.EntityDeclHandler, parser.SkippedEntityHandler = self._declared, self._undeclared
        text = self.file.text
        self.skipped = text.count("\n", 0, len(text) - len(text.lstrip()))
        try:
            parser.Parse(text.lstrip().encode(), True)
        except expat.ExpatError as error:
            remedy = "Correct it, or use --format inline to read it as tagged text."
            raise self._error(
                f"this is not XML: {expat.ErrorString(error.code)}", remedy
            ) from error
        return self.items

    def _error(self, cause: str, remedy: str) -> SortalError:
        line = self.parser.CurrentLineNumber + self.skipped
        return SortalError(cause, self.file.path, line, remedy)

    def _grow(self, size: int) -> None:
        self.size += size
        if self.size > MAX_BYTES:
            raise self._error(f"this expands to over {MAX_BYTES:,} characters", "Split the file.")

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        if name.startswith(OUTLINE_PREFIX):
            return
        self._grow(sum(map(len, attributes.values())) + len(attributes))
        space = attributes.get("xml:space")
        preserves = space == "preserve" if space else self.node.preserves
        line = self.parser.CurrentLineNumber + self.skipped
        self.node = _Node(name, attributes, line, self.node, preserves)
        self.items.append((self.node, True))

    def _end(self, name: str) -> None:
        if name.startswith(OUTLINE_PREFIX):
            return
        self.items.append((self.node, False))
        assert self.node.parent is not None
        self.node.parent.has_text |= self.node.has_text
        self.node = self.node.parent

    def _text(self, text: str) -> None:
        self._grow(len(text))
        if text.strip():
            self.node.has_words = self.node.has_text = True
        self.items.append((self.node, text))

    def _declared(self, name: str, is_parameter: bool, value: str | None, *_: object) -> None:
        if value is None or is_parameter or len(value) > MAX_ENTITY or re.search("[&<]", value):
            cause = f"the entity {name} is not plain text of up to {MAX_ENTITY} characters"
            raise self._error(cause, "Replace each use of it by its text.")

    def _undeclared(self, name: str, is_parameter: bool) -> None:
        if f"{name};" not in html5:
            cause = f"the entity {name} is not declared in this file"
            raise self._error(cause, "Replace each use of it by its text.")
        self._text(html5[f"{name};"])


def read(file: File, reading: Reading) -> Iterator[Document]:
    page, inline = Page(file), reading.survey(_inline_slots)
    slots = inline | {slot.lower() for slot in reading.slots}
    for node, event in _Events(file).parse():
        if isinstance(event, str):
            page.text(event, node.preserves)
        elif node.name not in (ROOT, _START, _END):
            _add_tag(page, node, event, inline, slots)
        elif event and (slot := node.attributes.get("slot")):
            (page.open_slot if node.name == _START else page.close_slot)(slot, node.line)
    yield page.document()


def _add_tag(page: Page, node: _Node, opens: bool, inline: set[str], slots: set[str]) -> None:
    name = node.name.lower()
    marked = node.attributes.get(SLOT_ATTRIBUTE)
    preserved = node.parent is not None and node.parent.preserves
    if not (preserved or node.in_running_text or marked or name in inline):
        page.gap("\n\n")
    if marked or (name in slots and (node.has_text or PART_ATTRIBUTE in node.attributes)):
        if opens:
            page.open_slot(marked or name, node.line, tuple(node.attributes.items()))
        else:
            page.close_slot(marked or name, node.line)
    elif opens:
        page.open(node.name, tuple(node.attributes.items()), node.line)
    else:
        page.close()
    if opens and name in ("br", "lb") and not preserved:
        page.line_break()


def _inline_slots(reading: Reading) -> set[str]:
    names = set()
    for file in reading.files:
        with suppress(SortalError):  # It is reported when the file's turn comes.
            for node, event in _Events(file).parse():
                if node.name == ROOT:  # Sortal wrote this, and marked every slot.
                    break
                is_bare = node.attributes.keys() <= {PART_ATTRIBUTE}
                if event is True and node.in_running_text and node.has_text and is_bare:
                    names.add(node.name.lower())
    return names - _FORMATTING


def xml_characters(text: str) -> str:
    """The text with a space for each character that XML cannot hold."""
    return _FORBIDDEN.sub(" ", text)


def write(documents: Sequence[Document], path: Path) -> None:
    """An annotation that holds part of the structure is written as two empty elements."""
    [document] = documents
    marks = [Mark(at, 0, n, tag) for n, (at, tag) in enumerate(_tags(document.elements))]
    offsets = [mark.offset for mark in marks]
    whole = []
    for a in document.annotations:
        if bisect_right(offsets, a.start) >= bisect_left(offsets, a.end):
            whole.append(a)
            continue
        for at, phase, name in (a.start, 1, _START), (a.end, -1, _END):
            marks.append(Mark(at, phase, 0, f"{start_tag(name, [('slot', a.slot)])}</{name}>"))
    body = marked_up(document.text, [*marks, *slot_marks(whole, ascii_name)])
    root = f'<{ROOT} xml:space="preserve">{xml_characters(body)}</{ROOT}>'
    write_text(path, f"{DECLARATION}\n{root}\n")


def _tags(elements: Sequence[Element]) -> Iterator[tuple[int, str]]:
    for number, opens in opening_and_closing([element.parent for element in elements]):
        element = elements[number]
        if opens:
            attributes = {ascii_name(name): value for name, value in element.attributes}
            yield element.start, start_tag(ascii_name(element.name), attributes.items())
        else:
            yield element.end, f"</{ascii_name(element.name)}>"


def ascii_name(name: str) -> str:
    return re.sub(r"[^\w:.-]|^(?![A-Za-z_])", "_", name, flags=re.ASCII)
