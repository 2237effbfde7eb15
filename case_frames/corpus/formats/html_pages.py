"""HTML. A tag that is not one of HTML's is a slot's, if the corpus both opens and closes it."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from html.parser import HTMLParser
from pathlib import Path

from case_frames.corpus.markup import OUTLINE_PREFIX, SLOT_ATTRIBUTE, Page, marked_up, slot_marks
from case_frames.corpus.reading import File, Reading
from case_frames.documents import Document
from case_frames.inline_tags import slot_names
from prolog.errors import SortalError
from prolog.support.output_files import write_text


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
_GAPS = dict.fromkeys(_PARAGRAPHS, "\n\n") | dict.fromkeys(_LINES, "\n") | {"td": "\t", "th": "\t"}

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


def read(file: File, reading: Reading) -> Iterator[Document]:
    yield page_of(file.text, file, reading.survey(page_slots))


def page_of(html: str, file: File, slots: Collection[str] = ()) -> Document:
    parser = _Parser(Page(file), slots)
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


class _Parser(HTMLParser):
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
            self.page.gap(_GAPS.get(tag, ""))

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


def write(documents: Sequence[Document], path: Path) -> None:
    [document] = documents
    body = marked_up(document.text, slot_marks(document.annotations, lambda slot: "mark"))
    write_text(path, f'<!DOCTYPE html>\n<meta charset="utf-8">\n<pre>\n{body}</pre>\n')
