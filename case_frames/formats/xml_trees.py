"""XML. Elements in running text are inline, and all others are blocks.

A name that the corpus uses in running text, without attributes, is a slot unless it is one of
HTML's for formatting. So is any name that is asked for. Nothing outside the file is ever read.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from html.entities import html5
from pathlib import Path
from xml.parsers import expat

from case_frames.documents import Document
from case_frames.formats.html_pages import INLINE
from case_frames.formats.markup import SLOT_ATTRIBUTE, Page, marked_up
from case_frames.formats.reading import MAX_BYTES, File, Reading
from case_frames.inline_tags import tag_name
from prolog.errors import SortalError
from prolog.files import write_text

MAX_ENTITY = 1000  # Characters.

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
        self._grow(sum(map(len, attributes.values())) + len(attributes))
        space = attributes.get("xml:space")
        preserves = space == "preserve" if space else self.node.preserves
        line = self.parser.CurrentLineNumber + self.skipped
        self.node = _Node(name, attributes, line, self.node, preserves)
        self.items.append((self.node, True))

    def _end(self, name: str) -> None:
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
            continue
        name = node.name.lower()
        marked = node.attributes.get(SLOT_ATTRIBUTE)
        slot = marked or (name if name in slots and node.has_text else None)
        preserved = node.parent is not None and node.parent.preserves
        if not (preserved or node.in_running_text or marked or name in inline):
            page.gap("\n\n")
        if slot:
            (page.open_slot if event else page.close_slot)(slot, node.line)
        elif event:
            page.open(node.name, tuple(node.attributes.items()), node.line)
        else:
            page.close()
        if event and name in ("br", "lb") and not preserved:
            page.line_break()
    yield page.document()


def _inline_slots(reading: Reading) -> set[str]:
    names = set()
    for file in reading.files:
        with suppress(SortalError):  # It is reported when the file's turn comes.
            for node, event in _Events(file).parse():
                if event is True and node.in_running_text and node.has_text and not node.attributes:
                    names.add(node.name.lower())
    return names - _FORMATTING


def xml_characters(text: str) -> str:
    """The text with a space for each character that XML cannot hold."""
    return _FORBIDDEN.sub(" ", text)


def write(documents: Sequence[Document], path: Path) -> None:
    [document] = documents
    body = marked_up(document, lambda slot: re.sub(r"[^a-z0-9.-]", "_", tag_name(slot)))
    root = f'<document xml:space="preserve">{xml_characters(body)}</document>'
    write_text(path, f'<?xml version="1.0" encoding="UTF-8"?>\n{root}\n')
