"""Text and tags from markup that may be broken, and the names that XML allows for them.

Whatever is not plainly a tag is text. expat decides what is a legal name.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import lru_cache
from html import unescape
from html.entities import html5
from typing import Literal, NamedTuple
from xml.parsers import expat

from case_frames import inline_tags
from case_frames.corpus.formats.markup import (
    KNOWN,
    MAX_ENTITY,
    VOID,
    ascii_name,
    start_tag,
    xml_characters,
)
from case_frames.documents import Attributes
from prolog.errors import SortalError

MAX_EXPANSION = 10  # How many times longer a text may get when its entities are replaced.

_REACH = 10  # The most `<` in one tag's values. Without it, open quotes take quadratic time.
_NAME = r"(?P<slash>/?)(?P<name>[^\s<>/=!?\"']++)"
_VALUE = r"""(?:"[^"]*+"|'[^']*+'|[^\s<>"'][^\s<>]*+)"""
_QUOTED_TAG = re.compile(rf"<{_NAME}(?P<body>(?:\s++[^\s<>=/]++(?:\s*+=\s*+{_VALUE})?+)*+\s*+/?)>")
_LOOSE_TAG = re.compile(rf"<{_NAME}(?P<body>(?:\s[^<>]*+|/)?)>")
_END_TAG = re.compile(r"</([^\s<>/]++)\s*+>")
_ATTRIBUTE = re.compile(r"""([^\s=]++)(?:\s*+(=)\s*+("[^"]*+"?|'[^']*+'?|\S*+))?""")
_REFERENCE = re.compile(r"&(?:(#[0-9]{1,8}|#[xX][0-9a-fA-F]{1,8}|[^\W\d][\w.-]{0,63})(;?))?")
_DOCTYPE = re.compile(r"<!doctype(\s[^<>\[]*+(?:\[.*?\]\s*+)?)>", re.I | re.S)
_SECTIONS = {"<!--": "-->", "<![CDATA[": "]]>", "<?": "?>"}
_RAW_TEXT = {name: re.compile(rf"</{name}\s*+>", re.I) for name in ("script", "style")}
_PREDEFINED = {"amp": "&", "lt": "<", "gt": ">", "quot": '"', "apos": "'"}


class Fault(NamedTuple):
    line: int
    fault: str
    detail: str


@dataclass(eq=False, slots=True)
class Tag:
    """A `note` is a comment or a processing instruction, and its name is all of it."""

    kind: Literal["start", "end", "empty", "note"]
    name: str
    offset: int  # In the text.
    line: int
    attributes: Attributes = ()
    partner: "Tag | None" = None


@dataclass
class Markup:
    format: str
    text: str = ""
    tags: list[Tag] = field(default_factory=list)
    doctype: str = ""
    faults: list[Fault] = field(default_factory=list)


def scan(source: str, format: str, slots: Collection[str]) -> Markup:
    """In inline text, only the tags of `slots` are tags, and nothing is escaped."""
    scanner = _Scanner(source, Markup(format))
    if format == "inline":
        scanner.inline(slots)
    else:
        scanner.markup()
    scanner.found.text = "".join(scanner.pieces)
    return scanner.found


def _comment(text: str) -> str:
    return f"<!--{re.sub('-(?=-|$)', '- ', text)}-->"


class _Scanner:
    def __init__(self, source: str, found: Markup) -> None:
        self.source, self.found = xml_characters(source), found
        self.is_html = found.format == "html"
        self.breaks = [match.start() for match in re.finditer("\n", source)]
        self.closed = {name.lower() for name in _END_TAG.findall(self.source)}
        self.entities = dict(_PREDEFINED)
        self.room = MAX_EXPANSION * len(source) + 100 * MAX_ENTITY
        self.unclosed: set[str] = set()  # Constructs whose end is nowhere in the rest of the file.
        self.pieces: list[str] = []
        self.length = 0
        for at, character in enumerate(source if self.source != source else ""):
            if character != self.source[at]:
                self.fault(at, "illegal character", f"U+{ord(character):04X} is now a space")

    def line(self, at: int) -> int:
        return bisect_left(self.breaks, at) + 1

    def fault(self, at: int, fault: str, detail: str) -> None:
        self.found.faults.append(Fault(self.line(at), fault, detail))

    def text(self, text: str) -> None:
        self.pieces.append(text)
        self.length += len(text)

    def inline(self, slots: Collection[str]) -> None:
        done = 0
        for tag in inline_tags.tags(self.source):
            if tag.name not in slots:
                self.fault(tag.start, "lone tag", f"{tag} stays text, unless --slots names it")
                continue
            self.text(self.source[done : tag.start])
            done = tag.end
            read = Tag("end" if tag.closes else "start", tag.name, self.length, self.line(done))
            self.found.tags.append(read)
        self.text(self.source[done:])

    def markup(self) -> None:
        starts = [match.start() for match in re.finditer("<", self.source)]
        done, size = 0, len(self.source)
        for number, at in enumerate(starts):
            if at >= done:
                self.characters(done, at)
                limit = starts[number + _REACH] if number + _REACH < len(starts) else size
                done = self.section(at) or self.doctype(at) or self.tag(at, limit) or self.stray(at)
        self.characters(done, size)

    def characters(self, start: int, end: int) -> None:
        raw = self.source[start:end]
        if "]]>" in raw:
            self.fault(start + raw.index("]]>"), "stray ]]>", "it stays text")
        self.text(self.decoded(raw, start, lenient=self.is_html))

    def stray(self, at: int) -> int:
        self.fault(at, "stray <", f"{self.source[at : at + 20]!r} stays text")
        self.text("<")
        return at + 1

    def decoded(self, raw: str, start: int, lenient: bool = False) -> str:
        """A lenient reader takes `&nbsp` for `&nbsp;`, as a browser does."""

        def replacement(match: re.Match[str]) -> str:
            name, at = match[1], start + match.start()
            ends = match[2] or (lenient and name and (name in html5 or name[0] == "#"))
            meaning = self.meaning(name) if ends else None
            if meaning is None:
                self.fault(at, "bad entity" if match[2] else "stray &", f"{match[0]} stays text")
                return match[0]
            if not match[2] or (name not in self.entities and name[0] != "#"):
                self.fault(at, "HTML entity", f"{match[0]} is now {meaning!r}")
            self.room -= len(meaning)
            if self.room < 0:
                cause = f"its entities make this over {MAX_EXPANSION} times as long"
                raise SortalError(cause, line=self.line(at), remedy="Replace them by their text.")
            return meaning

        return _REFERENCE.sub(replacement, raw)

    def meaning(self, name: str) -> str | None:
        if name[0] != "#":
            return self.entities.get(name, html5.get(f"{name};"))
        code = int(name[2:], 16) if name[1] in "xX" else int(name[1:])
        if code > 0x10FFFF or 0xD800 <= code <= 0xDFFF or xml_characters(chr(code)) != chr(code):
            return None
        return (unescape(f"&{name};") if self.is_html else "") or chr(code)

    def section(self, at: int) -> int | None:
        opener = next((each for each in _SECTIONS if self.source.startswith(each, at)), None)
        if opener is None or opener in self.unclosed:
            return None
        closer = _SECTIONS[opener]
        if (end := self.source.find(closer, at + len(opener))) < 0:
            self.unclosed.add(opener)
            return None
        inner = self.source[at + len(opener) : end]
        if closer == "]]>":
            self.text(inner)
        elif opener == "<?" and inner.lower().split(maxsplit=1)[:1] == ["xml"]:
            if at:
                self.fault(at, "misplaced declaration", "there is now one, at the start")
        else:
            note = opener + inner + closer
            if not is_well_formed(f"{note}<a/>"):
                self.fault(at, "bad comment", f"{note[:20]!r} is now a well-formed comment")
                note = _comment(inner)
            self.note(at, note)
        return end + len(closer)

    def note(self, at: int, note: str) -> None:
        self.found.tags.append(Tag("note", note, self.length, self.line(at)))

    def doctype(self, at: int) -> int | None:
        if self.source[at : at + 9].lower() != "<!doctype" or "doctype" in self.unclosed:
            return None
        if not (match := _DOCTYPE.match(self.source, at)):
            self.unclosed.add("doctype")
            return None
        doctype = f"<!DOCTYPE{match[1]}>"
        if is_sound := is_well_formed(f"{doctype}<a/>"):
            parser = expat.ParserCreate()
            parser.EntityDeclHandler = self.declared
            parser.Parse(f"{doctype}<a/>", True)
        if is_sound and not self.found.doctype and not (self.is_html and "[" in doctype):
            self.found.doctype = doctype
        else:
            self.fault(at, "bad doctype", "it is now a comment")
            self.note(at, _comment(f"DOCTYPE{match[1]}"))
        return match.end()

    def declared(self, name: str, is_parameter: bool, value: str | None, *_: object) -> None:
        if value is not None and not is_parameter and not re.search("[&<]", value):
            self.entities.setdefault(name, value)

    def tag(self, at: int, limit: int) -> int | None:
        match = _QUOTED_TAG.match(self.source, at, limit) or _LOOSE_TAG.match(self.source, at)
        if not match:
            return None
        name, body = match["name"].lower() if self.is_html else match["name"], match["body"]
        is_closed = name.lower() in self.closed
        is_empty = body.endswith("/") and not (
            is_closed and re.search(r"=[^\s\"']++$", body[-999:])
        )
        body = body[:-1] if is_empty else body
        expected = is_closed or (self.is_html and name in KNOWN)
        if not expected and not (is_name(name) and all(m[2] for m in _ATTRIBUTE.finditer(body))):
            return None
        if match["slash"] and body.strip():  # An end tag has no attributes, so this is text.
            return None
        tag = Tag("empty" if is_empty else "start", name, self.length, self.line(at))
        self.found.tags.append(tag)
        if match["slash"]:
            tag.kind = "end"
            return match.end()
        tag.attributes = self.attributes(body, match.start("body"))
        if self.is_html and name in VOID and not is_empty:
            tag.kind = "empty"
            self.fault(at, "implied end tag", f"<{name}> is now <{name}/>")
        if self.is_html and name in _RAW_TEXT and not is_empty and name not in self.unclosed:
            if end := _RAW_TEXT[name].search(self.source, match.end()):
                self.text(self.source[match.end() : end.start()])
                return end.start()
            self.unclosed.add(name)
        return match.end()

    def attributes(self, body: str, start: int) -> Attributes:
        found = []
        for match in _ATTRIBUTE.finditer(body):
            name, value, at = match[1], match[3] or "", start + match.start()
            quote = value[:1] if value[:1] in "\"'" else ""
            if not quote or len(value) < 2 or value[-1] != quote:
                self.fault(at, "unquoted attribute", f"the value of {name} is now quoted")
            elif "<" in value:
                self.fault(at, "stray <", f"it stays in the value of {name}")
            value = re.sub("[\t\n]", " ", value.removeprefix(quote).removesuffix(quote))
            found.append((name.lower() if self.is_html else name, self.decoded(value, at)))
        return tuple(found)


def is_well_formed(xml: str | bytes) -> bool:
    """Namespaces count too. Nothing outside `xml` is read."""
    try:
        expat.ParserCreate(namespace_separator="\x01").Parse(xml, True)
    except (expat.ExpatError, ValueError, LookupError):  # The last two: an unknown encoding.
        return False
    return True


@lru_cache(maxsize=1 << 12)
def is_name(name: str) -> bool:
    return all(part[:1] not in "!?" and is_well_formed(f"<{part}/>") for part in name.split(":", 1))


def element_name(name: str) -> str:
    """The name, or the nearest that XML allows."""
    allowed = ">" not in name and is_name(name) and not name.startswith("xmlns:")
    return name if allowed else ascii_name(name.replace(":", "_"))


def legal_attributes(attributes: Attributes, report: Callable[[str, str], None]) -> Attributes:
    """Every value is kept: an attribute that cannot have its name gets another."""
    kept: list[tuple[str, str]] = []
    taken: set[str] = set()
    copies: Counter[str] = Counter()
    for given, value in attributes:
        name = base = given if _declares(given, value) else _plain_name(given)
        if name != given:
            report("bad name", f"{given} is now {name}")
        while _identity(name) in taken:
            copies[_identity(base)] += 1
            name = f"{base.replace('xmlns:', 'xmlns_')}-{copies[_identity(base)] + 1}"
        if name != base:
            report("repeated attribute", f"{given} is now {name}")
        taken.add(_identity(name))
        kept.append((name, value))
    return tuple(kept)


def _declares(name: str, value: str) -> bool:
    """Whether this is a sound declaration of a namespace."""
    if name.partition(":")[0] != "xmlns" or ">" in name or not is_name(name):
        return False
    return is_well_formed(start_tag("a", [(name, value)]) + "</a>")


def _plain_name(name: str) -> str:
    return "xmlns_" if name == "xmlns" else element_name(name)


def _identity(name: str) -> str:
    """Two prefixes may stand for one namespace, so they do not tell attributes apart."""
    prefix, colon, rest = name.partition(":")
    return f":{rest}" if colon and prefix not in ("xml", "xmlns") else name
