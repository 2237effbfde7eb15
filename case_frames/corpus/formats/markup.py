"""HTML and XML: their text as a browser lays it out, with the place of each element in it.

In HTML, a tag that is not one of HTML's marks a slot if the corpus both opens and closes it.

In XML, elements in running text are inline, and all others are blocks. A name that the corpus uses
in running text, without attributes, is a slot unless it is one of HTML's for formatting. So is any
name that is asked for. Nothing outside the file is ever read.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from html import escape
from html.entities import html5
from html.parser import HTMLParser
from pathlib import Path
from typing import NamedTuple
from xml.parsers import expat

from case_frames.corpus.reading import MAX_BYTES, File, Reading
from case_frames.documents import (
    Annotation,
    Attributes,
    Document,
    Element,
    with_metadata,
    without_overlaps,
)
from case_frames.inline_tags import slot_names
from prolog.errors import SortalError, warn
from prolog.support.output_files import write_text

MAX_DEPTH = 1000
SLOT_ATTRIBUTE = "data-sortal-slot"  # On any element, it makes that element a slot's tag.
PART_ATTRIBUTE = "data-sortal-part"  # The "first", a "middle" or the "last" of a split element.
GUESS_ATTRIBUTE = "data-sortal-guessed"  # The "start" or "end" of this element is a repair's guess.
OUTLINE_PREFIX = "sortal:"  # Of the elements of linguistic structure, which readers ignore.
OUTLINE_NAMESPACE = "xmlns:sortal", "urn:sortal:outline:1"

_SPACES = re.compile(r"([ \t\n\r\f]+)")
_GAPS = ("", " ", "\t", "\n", "\n\n")  # Where two gaps meet, the later in this list is kept.


MAX_ENTITY = 1000  # Characters.
ROOT = "sortal-document"  # Under it, the tags of slots are all marked as such.
DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>'

_START, _END = "sortal-start", "sortal-end"
_FORBIDDEN = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


_PARAGRAPHS = _names(
    "address article aside blockquote center details dialog dir div dl fieldset figcaption figure "
    "footer form h1 h2 h3 h4 h5 h6 header hgroup hr main menu nav ol p pre section table ul"
)
_LINES = _names("body caption dd dt head legend li optgroup option summary textarea title tr")
VOID = _names("area base basefont br col embed frame hr img input link meta param source track wbr")
HIDDEN = _names("script style template noscript noframes noembed iframe svg")
INLINE = _names(
    "a abbr acronym b bdi bdo big blink button cite code data del dfn em font i ins kbd label mark "
    "nobr q rb rp rt ruby s samp small span strike strong sub sup time tt u var"
)
_OTHERS = _names(
    "applet audio canvas colgroup datalist frameset html map marquee math meter object output "
    "picture progress search select slot tbody td tfoot th thead video xmp"
)
KNOWN = _PARAGRAPHS | _LINES | VOID | HIDDEN | INLINE | _OTHERS
_FORMATTING = INLINE - {"time", "label", "data", "code"}
_TAG_GAPS = dict.fromkeys(_PARAGRAPHS, "\n\n") | dict.fromkeys(_LINES, "\n")
_TAG_GAPS |= {"td": "\t", "th": "\t"}

# A start tag ends the open elements of the first set, looking no further out than the second.
_CELLS, _SECTIONS = _names("td th"), _names("tbody thead tfoot")
_IMPLIED_ENDS = {
    **dict.fromkeys(_PARAGRAPHS, (_names("p"), _names("table td th button"))),
    **dict.fromkeys(_CELLS, (_CELLS, _names("tr table"))),
    **dict.fromkeys(_SECTIONS, (_SECTIONS | _CELLS | {"tr", "colgroup"}, _names("table"))),
    **dict.fromkeys(("dd", "dt"), (_names("dd dt"), _names("dl table"))),
    "tr": (_CELLS | {"tr"}, _names("table")),
    "li": (_names("li"), _names("ul ol menu table")),
    "option": (_names("option"), _names("select")),
    "a": (_names("a"), _PARAGRAPHS),
    "body": (_names("head"), _names("html")),
}
END_OPTIONAL = frozenset[str]().union(*(ended for ended, _ in _IMPLIED_ENDS.values()))


class Mark(NamedTuple):
    """A tag to write. At one offset, slots close, then the structure changes, then slots open."""

    offset: int
    phase: int
    rank: int
    tag: str


@dataclass
class _Span:
    name: str
    line: int
    parent: int | None = None
    attributes: Attributes = ()
    start: int | None = None  # Unknown until there is text, as a gap may come first.
    end: int | None = None


class Page:
    """Builds a document from tags and text. Slots' tags are not elements, and may cross them."""

    def __init__(self, file: File) -> None:
        self.file = file
        self._pieces: list[str] = []
        self._length = 0
        self._gap = ""
        self._elements: list[_Span] = []
        self._open: list[int] = []
        self._fillers: list[_Span] = []
        self._open_slots: dict[str, list[_Span]] = defaultdict(list)
        self._split_slots: dict[str, list[_Span]] = defaultdict(list)
        self._waiting: list[_Span] = []

    def gap(self, gap: str) -> None:
        self._gap = max(self._gap, gap, key=_GAPS.index)

    def line_break(self) -> None:
        self.gap("\n\n" if self._gap == "\n" else "\n")

    def text(self, text: str, preserve: bool) -> None:
        for number, piece in enumerate([text] if preserve else _SPACES.split(text)):
            if number % 2:
                self.gap(" ")
            elif piece:
                self._add(piece)

    def _add(self, piece: str) -> None:
        gap, self._gap = self._gap if self._length else "", ""
        for span in self._waiting:
            if span.end is None:
                span.start = self._length + len(gap)
        self._waiting.clear()
        self._pieces += gap, piece
        self._length += len(gap) + len(piece)

    def open(self, name: str, attributes: Attributes, line: int) -> None:
        check_depth(len(self._open) + 1, line, self.file.path)
        attributes = tuple(pair for pair in attributes if pair != OUTLINE_NAMESPACE)
        span = _Span(name, line, self._open[-1] if self._open else None, attributes)
        self._open.append(len(self._elements))
        self._elements.append(span)
        self._waiting.append(span)

    def close(self) -> None:
        self._elements[self._open.pop()].end = self._length

    def open_slot(self, slot: str, line: int, attributes: Attributes = ()) -> None:
        """The parts of an element that `repair` split are joined into one filler."""
        check_depth(len(self._open_slots[slot]) + 1, line, self.file.path)
        if dict(attributes).get(PART_ATTRIBUTE) in ("middle", "last") and self._split_slots[slot]:
            span = self._split_slots[slot].pop()
        else:
            span = _Span(slot, line)
            self._fillers.append(span)
        span.attributes, span.end = attributes, None
        self._open_slots[slot].append(span)
        if span.start is None:
            self._waiting.append(span)

    def close_slot(self, slot: str, line: int) -> None:
        if not self._open_slots[slot]:
            cause = f"</{slot}> closes a tag that is not open"
            raise SortalError(cause, self.file.path, line, f"Add <{slot}>, or remove </{slot}>.")
        span = self._open_slots[slot].pop()
        span.end = self._length
        if dict(span.attributes).get(PART_ATTRIBUTE) in ("first", "middle"):
            self._split_slots[slot].append(span)

    def document(self) -> Document:
        text = "".join(self._pieces)
        elements: list[Element] = []
        for span in self._elements:
            # An element without text is placed at the end of the text before it, inside its parent.
            end = max(span.end or 0, 0 if span.parent is None else elements[span.parent].start)
            start = end if span.start is None else span.start
            elements.append(Element(span.name, start, end, span.parent, span.attributes))
        annotations = tuple(sorted(set(self._annotations(text))))
        plain = with_metadata(self.file.document(text), _metadata(elements))
        return replace(plain, annotations=annotations, elements=tuple(elements))

    def _annotations(self, text: str) -> Iterator[Annotation]:
        for span in self._fillers:
            if span.end is None:
                cause = f"<{span.name}> is never closed"
                remedy = f"Add </{span.name}>, or remove <{span.name}>."
                raise SortalError(cause, self.file.path, span.line, remedy)
            filler = "" if span.start is None else text[span.start : span.end]
            if guessed := dict(span.attributes).get(GUESS_ATTRIBUTE):
                cause = f"the {guessed} of <{span.name}> is a guess, so it is ignored"
                warn(f"{cause}. Check it, and remove {GUESS_ATTRIBUTE}", self.file.path, span.line)
            elif filler.strip():
                start = span.end - len(filler.lstrip())
                yield Annotation(start, start + len(filler.strip()), span.name)
            else:
                warn(f"<{span.name}> encloses no text, and is ignored", self.file.path, span.line)


def _metadata(elements: Sequence[Element]) -> Iterator[tuple[str, str]]:
    """What `meta` elements name, and the attributes of a root that is not HTML's."""
    for number, element in enumerate(elements):
        if element.name == "meta":
            given = dict(element.attributes)
            name = given.get("name") or given.get("property") or given.get("itemprop", "")
            yield name, given.get("content", "")
        elif number == 0 and element.name not in KNOWN:
            own = ("xmlns", "xml:", "xsi:", "data-sortal-")
            yield from (pair for pair in element.attributes if not pair[0].startswith(own))


def check_depth(depth: int, line: int | None, path: Path | None = None) -> None:
    if depth > MAX_DEPTH:
        cause = f"elements are nested more than {MAX_DEPTH} deep"
        raise SortalError(cause, path, line, "Close each element that is opened.")


def start_tag(name: str, attributes: Iterable[tuple[str, str]]) -> str:
    def quoted(value: str) -> str:
        return re.sub(r"[\t\n\r]", lambda found: f"&#{ord(found[0])};", escape(value))

    return f"<{name}" + "".join(f' {key}="{quoted(value)}"' for key, value in attributes) + ">"


def slot_marks(annotations: Iterable[Annotation], name: Callable[[str], str]) -> Iterator[Mark]:
    """An element for each annotation that crosses no earlier one."""
    for rank, a in enumerate(without_overlaps(annotations, nesting=True)):
        yield Mark(a.start, 1, rank, start_tag(name(a.slot), [(SLOT_ATTRIBUTE, a.slot)]))
        yield Mark(a.end, -1, -rank, f"</{name(a.slot)}>")


def opening_and_closing(parents: Sequence[int | None]) -> Iterator[tuple[int, bool]]:
    """Each node of a tree as it opens (True) and closes. Nodes are numbered as they open."""
    opened: list[int] = []
    for number, parent in enumerate(parents):
        while opened and opened[-1] != parent:
            yield opened.pop(), False
        opened.append(number)
        yield number, True
    yield from ((number, False) for number in reversed(opened))


def marked_up(text: str, marks: Iterable[Mark]) -> str:
    pieces: list[str] = []
    position = 0
    for mark in sorted(marks):
        pieces += escape(text[position : mark.offset], quote=False), mark.tag
        position = mark.offset
    return "".join(pieces) + escape(text[position:], quote=False)


def read_html(file: File, reading: Reading) -> Iterator[Document]:
    yield page_of(file.text, file, reading.survey(page_slots))


def page_of(html: str, file: File, slots: Collection[str] = ()) -> Document:
    parser = _HtmlParser(Page(file), slots)
    try:
        parser.feed(html)
        parser.close()
    except (AssertionError, ValueError) as error:
        raise SortalError(f"this is not HTML: {error}", file.path, parser.getpos()[0]) from error
    parser.end(0)
    return parser.page.document()


def page_slots(reading: Reading) -> set[str]:
    """A name with a hyphen is a custom element's, unless it is asked for."""
    found = {name for name in slot_names(reading.texts()) if "-" not in name}
    return (found | {slot.lower() for slot in reading.slots}) - KNOWN


class _HtmlParser(HTMLParser):
    RCDATA_CONTENT_ELEMENTS = ()  # type: ignore[misc]  # A title may hold slots' tags.

    def __init__(self, page: Page, slots: Collection[str]) -> None:
        super().__init__()
        self.page, self.slots = page, slots
        self.open: list[tuple[str, str | None]] = []  # Names, and the slots that they mark.
        self.inside: Counter[str] = Counter()
        self.hidden = 0
        self.starts_pre = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag.startswith(OUTLINE_PREFIX):
            return
        line = self.getpos()[0]
        attributes = {name: value or "" for name, value in attrs}
        self.starts_pre = tag == "pre"
        if tag in self.slots and not self.hidden:
            self.page.open_slot(tag, line, tuple(attributes.items()))
            return
        self._imply_ends(tag)
        if slot := attributes.get(SLOT_ATTRIBUTE):
            self.page.open_slot(slot, line, tuple(attributes.items()))
        else:
            self.page.open(tag, tuple(attributes.items()), line)
        if tag == "br" and not self.hidden:
            self.page.line_break()
        self._count(tag, 1)
        self.open.append((tag, slot))
        if tag in VOID:
            self.end(len(self.open) - 1)

    def handle_endtag(self, tag: str) -> None:
        if tag in self.slots and not self.hidden:
            self.page.close_slot(tag, self.getpos()[0])
        elif self.inside[tag]:
            for depth in reversed(range(len(self.open))):
                if self.open[depth][0] == tag:
                    self.end(depth)
                if depth == len(self.open) or self.open[depth][0] == "table":
                    break

    def handle_data(self, data: str) -> None:
        if not self.hidden:
            data = data.removeprefix("\n") if self.starts_pre else data
            preserve = bool(self.inside["pre"] or self.inside["textarea"])
            self.page.text(data if preserve else data.replace("\xa0", " "), preserve)
        self.starts_pre = False

    def end(self, depth: int) -> None:
        """Close the elements from this depth inwards."""
        while len(self.open) > depth:
            tag, slot = self.open.pop()
            if slot:
                self.page.close_slot(slot, self.getpos()[0])
            else:
                self.page.close()
            self._count(tag, -1)

    def _count(self, tag: str, change: int) -> None:
        self.inside[tag] += change
        self.hidden += change * (tag in HIDDEN)
        if not self.hidden:
            self.page.gap(_TAG_GAPS.get(tag, ""))

    def _imply_ends(self, tag: str) -> None:
        if any(self.inside[name] for name in _IMPLIED_ENDS.get(tag, ((), ()))[0]):
            self.end(left_open(self.open, tag))


def left_open(opened: Sequence[tuple[str, object]], tag: str) -> int:
    """How many of the open elements, each known by its name, are still open after a start tag."""
    ended, bounds = _IMPLIED_ENDS.get(tag, ((), ()))
    count = len(opened)
    for depth in reversed(range(count if ended else 0)):
        if opened[depth][0] in bounds:
            break
        if opened[depth][0] in ended:
            count = depth
    return count


def write_html(documents: Sequence[Document], path: Path) -> None:
    [document] = documents
    body = marked_up(document.text, slot_marks(document.annotations, lambda slot: "mark"))
    named = ([("name", key), ("content", value)] for key, value in document.metadata)
    head = "".join(f"{start_tag('meta', each)}\n" for each in [[("charset", "utf-8")], *named])
    write_text(path, f"<!DOCTYPE html>\n{head}<pre>\n{body}</pre>\n")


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
class _XmlParser:
    """Gives a list of events: a node opens (True) or closes (False), or holds a piece of text."""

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


def read_xml(file: File, reading: Reading) -> Iterator[Document]:
    page, inline = Page(file), reading.survey(_inline_slots)
    slots = inline | {slot.lower() for slot in reading.slots}
    for node, event in _XmlParser(file).parse():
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
            for node, event in _XmlParser(file).parse():
                if node.name == ROOT:  # Sortal wrote this, and marked every slot.
                    break
                is_bare = node.attributes.keys() <= {PART_ATTRIBUTE}
                if event is True and node.in_running_text and node.has_text and is_bare:
                    names.add(node.name.lower())
    return names - _FORMATTING


def xml_characters(text: str) -> str:
    """The text with a space for each character that XML cannot hold."""
    return _FORBIDDEN.sub(" ", text)


def write_xml(documents: Sequence[Document], path: Path) -> None:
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
