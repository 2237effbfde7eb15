"""A document's text with marks that can be clicked, and text that can be selected."""

import re
from collections.abc import Callable, Sequence

from nicegui import ui

from ilp.workbench.documents.marks import Kind, Mark, pieces, unwrapped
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
_SURROGATE = re.compile("[\ud800-\udfff]")


def shown(text: str) -> str:
    """The same number of characters, all of which a page can carry."""
    return _SURROGATE.sub("\ufffd", text)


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
        self.text, self._marks = shown(text), []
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
        slot, words = shown(mark.slot), " ".join(self.text[mark.start : mark.end][:200].split())
        return {
            "kind": mark.kind,
            "label": _SIGNS.get(mark.kind, "") + slot,
            "description": f"{WORDS[mark.kind]} {slot}: {words}",
        }
