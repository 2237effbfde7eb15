"""A picture whose parts can be clicked, and text with marked stretches."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias

from nicegui import ui

from ilp.workbench.documents.text_view import shown
from ilp.workbench.shell.widgets import box

Shape: TypeAlias = "tuple[str, dict[str, object], str | list[Shape]]"


class Drawing(ui.element, component="drawing.js"):
    """A shape with the attribute `pick` is a button, which gives that value to `on_pick`."""

    def __init__(
        self, width: float, height: float, shapes: Sequence[Shape], on_pick: Callable[..., object]
    ) -> None:
        super().__init__()
        self.props.update(width=width, height=height, shapes=list(shapes))
        self.on("pick", lambda event: on_pick(event.args))


def shape(tag: str, content: "str | Iterable[Shape]" = (), **attributes: object) -> Shape:
    """An SVG element. `class_` is `class`, and `font_size` is `font-size`."""
    named = {name.rstrip("_").replace("_", "-"): value for name, value in attributes.items()}
    return tag, named, shown(content) if isinstance(content, str) else list(content)


class Span(ui.label):
    """Text within a line."""

    def __init__(self, text: str, tag: str = "span") -> None:
        super().__init__(shown(text))
        self.tag = tag


def marked(text: str, places: Iterable[tuple[int, int]], classes: str = "") -> list[Span]:
    """Show a text with some stretches marked, and give those. One that overlaps is left plain."""
    marks, done = [], 0
    with box(f"marked {classes}"):
        for start, end in sorted(places):
            if done <= start < end:
                Span(text[done:start])
                marks.append(Span(text[start:end], "mark"))
                done = end
        Span(text[done:])
    return marks
