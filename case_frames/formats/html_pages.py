"""HTML. A tag that is not one of HTML's is a slot's, if the corpus both opens and closes it."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from html.parser import HTMLParser
from pathlib import Path

from case_frames.documents import Document
from case_frames.formats.markup import SLOT_ATTRIBUTE, Page, marked_up, slot_marks
from case_frames.formats.reading import File, Reading
from case_frames.inline_tags import slot_names
from prolog.errors import SortalError
from prolog.files import write_text


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


_PARAGRAPHS = _names(
    "address article aside blockquote center details dialog dir div dl fieldset figcaption figure "
    "footer form h1 h2 h3 h4 h5 h6 header hgroup hr main menu nav ol p pre section table ul"
)
_LINES = _names("body caption dd dt head legend li optgroup option summary textarea title tr")
_VOID = _names(
    "area base basefont br col embed frame hr img input link meta param source track wbr"
)
_HIDDEN = _names("script style template noscript noframes noembed iframe svg")
INLINE = _names(
    "a abbr acronym b bdi bdo big blink button cite code data del dfn em font i ins kbd label mark "
    "nobr q rb rp rt ruby s samp small span strike strong sub sup time tt u var"
)
_OTHERS = _names(
    "applet audio canvas colgroup datalist frameset html map marquee math meter object output "
    "picture progress search select slot tbody td tfoot th thead video xmp"
)
_KNOWN = _PARAGRAPHS | _LINES | _VOID | _HIDDEN | INLINE | _OTHERS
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


def read(file: File, reading: Reading) -> Iterator[Document]:
    parser = _Parser(Page(file), reading.survey(_slots))
    try:
        parser.feed(file.text)
        parser.close()
    except (AssertionError, ValueError) as error:
        raise SortalError(f"this is not HTML: {error}", file.path, parser.getpos()[0]) from error
    parser.end(0)
    yield parser.page.document()


def _slots(reading: Reading) -> set[str]:
    """A name with a hyphen is a custom element's, unless it is asked for."""
    found = {name for name in slot_names(reading.texts()) if "-" not in name}
    return (found | {slot.lower() for slot in reading.slots}) - _KNOWN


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
        line = self.getpos()[0]
        self.starts_pre = tag == "pre"
        if tag in self.slots and not self.hidden:
            self.page.open_slot(tag, line)
            return
        self._imply_ends(tag)
        attributes = {name: value or "" for name, value in attrs}
        if slot := attributes.get(SLOT_ATTRIBUTE):
            self.page.open_slot(slot, line)
        else:
            self.page.open(tag, tuple(attributes.items()), line)
        if tag == "br" and not self.hidden:
            self.page.line_break()
        self._count(tag, 1)
        self.open.append((tag, slot))
        if tag in _VOID:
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
        self.hidden += change * (tag in _HIDDEN)
        if not self.hidden:
            self.page.gap(_GAPS.get(tag, ""))

    def _imply_ends(self, tag: str) -> None:
        ended, bounds = _IMPLIED_ENDS.get(tag, ((), ()))
        if any(self.inside[name] for name in ended):
            for depth in reversed(range(len(self.open))):
                if self.open[depth][0] in bounds:
                    break
                if self.open[depth][0] in ended:
                    self.end(depth)


def write(documents: Sequence[Document], path: Path) -> None:
    [document] = documents
    body = marked_up(document.text, slot_marks(document.annotations, lambda slot: "mark"))
    write_text(path, f'<!DOCTYPE html>\n<meta charset="utf-8">\n<pre>\n{body}</pre>\n')
