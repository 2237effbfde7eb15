"""A document's text with marks that can be clicked, and text that can be selected."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from nicegui import ui

from ilp.workbench.documents.jobs import Kind, Mark
from ilp.workbench.shell.project import printable
from ilp.workbench.shell.widgets import box

WINDOW = 30_000  # Characters that are shown at once.
WORDS: dict[Kind, str] = {
    "right": "right",
    "wrong": "wrong",
    "missed": "missed",
    "fill": "extracted",
    "tag": "tagged",
    "proposal": "proposed",
}

_SIGNS: dict[Kind, str] = {"right": "✓ ", "wrong": "✕ ", "missed": "missed ", "proposal": "? "}
_WRAP_WIDTHS = range(50, 101)
_FULL = 0.8  # Of the longest line.
_OWN_LINE = re.compile(r"\s|.*:$|[-*>|=_]|\d+[.)]$")  # An indent, a header, a rule or an item.


class Piece(NamedTuple):
    """A stretch of text that no mark starts or ends within."""

    start: int
    text: str
    inside: list[int]  # The positions of the marks that cover it, the longest first.
    ending: list[int]


class _Marked(ui.element, component="text_view.js"):
    pass


class TextView:
    def __init__(
        self,
        on_mark: Callable[[Mark], object],
        on_place: Callable[[int], object],
        on_span: Callable[[int, int], object],
    ) -> None:
        self.text, self._marks, self._start = "", list[Mark](), 0
        self._focus: list[Mark] = []
        with box("grow scroll"):
            self._earlier = ui.button("Earlier text", on_click=lambda: self._move(-1)).props("flat")
            self._view = _Marked()
            self._later = ui.button("Later text", on_click=lambda: self._move(1)).props("flat")
        self._on_mark, self._joined = on_mark, ""
        self._lines = ui.checkbox("Original line breaks", on_change=self._draw)
        self._lines.classes("small muted").props("size=xs")
        self._view.on("mark", lambda event: self._choose(event.args))
        self._view.on("place", lambda event: on_place(event.args))
        self._view.on("span", lambda event: on_span(event.args["start"], event.args["end"]))
        self._draw()

    def open(self, text: str, focus: tuple[int, int] | None = None) -> None:
        self.text, self._marks = printable(text), []
        self._joined = unwrapped(self.text)
        self._start = max(0, min(focus[0], len(text)) - WINDOW // 2) if focus else 0
        self.focus(focus)
        self._view.run_method("reveal")

    def focus(self, span: tuple[int, int] | None) -> None:
        """Highlight one span, with no label."""
        self._focus = [Mark(*span, "", "focus")] if span else []
        self._draw()

    def mark(self, marks: Sequence[Mark]) -> None:
        self._marks = list(marks)
        self._draw()

    def _choose(self, number: int) -> object:
        if number >= len(self._marks):  # The click crossed an update on its way.
            return None
        self.focus(None)
        self._view.props["chosen"] = number
        return self._on_mark(self._marks[number])

    def _move(self, windows: int) -> None:
        self._start = max(0, self._start + windows * (WINDOW - WINDOW // 20))  # They overlap.
        self._draw()
        self._view.run_method("reveal")

    def _draw(self) -> None:
        end, marks = min(self._start + WINDOW, len(self.text)), [*self._marks, *self._focus]
        self._earlier.visible, self._later.visible = self._start > 0, end < len(self.text)
        self._lines.visible = self._joined != self.text
        text = self.text if self._lines.value else self._joined
        self._view.props.update(
            pieces=[piece._asdict() for piece in pieces(text, marks, self._start, end)],
            marks=[self._described(mark) for mark in marks],
            chosen=None,
        )

    def _described(self, mark: Mark) -> dict[str, str]:
        if mark.kind == "focus":
            return {"kind": mark.kind}
        slot, words = printable(mark.slot), " ".join(self.text[mark.start : mark.end][:200].split())
        return {
            "kind": mark.kind,
            "label": _SIGNS.get(mark.kind, "") + slot,
            "description": f"{WORDS[mark.kind]} {slot}: {words}",
        }


def unwrapped(text: str) -> str:
    """Prose that was wrapped at a fixed width, with spaces for the ends of its full lines."""
    lines = text.split("\n")
    width = max(map(len, lines))
    if width not in _WRAP_WIDTHS:
        return text

    def end(line: str, after: str) -> str:
        word = after.partition(" ")[0]
        full = len(line) + len(word) >= _FULL * width
        return " " if full and word and not _OWN_LINE.match(word) else "\n"

    return "".join(line + end(line, after) for line, after in pairwise(lines)) + lines[-1]


def pieces(text: str, marks: Sequence[Mark], start: int, end: int) -> Iterator[Piece]:
    """The text from `start` to `end`. Marks may nest, cross, and run out of either end."""
    opening, closing = defaultdict(list), defaultdict(list)
    for number, mark in enumerate(marks):
        if (first := max(mark.start, start)) < (last := min(mark.end, end)):
            opening[first].append(number)
            closing[last].append(number)
    inside: list[int] = []
    for first, last in pairwise(sorted({start, end, *opening, *closing})):
        inside = sorted([*inside, *opening[first]], key=lambda n: marks[n].start - marks[n].end)
        ending = [number for number in reversed(inside) if number in closing[last]]
        yield Piece(first, text[first:last], inside, ending)
        inside = [number for number in inside if number not in ending]
