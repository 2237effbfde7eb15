"""The parts that pages are made of. None of them interprets a user's text as markup."""

import asyncio
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from difflib import unified_diff
from functools import partial
from itertools import count, islice
from pathlib import PurePosixPath
from typing import Any, Literal, TypeAlias, TypeVar

from nicegui import ui
from pandas import DataFrame

from ilp.workbench.shell.project import Conflict, OpenFile, Project, printable
from ilp.workbench.shell.session import PageSession
from prolog.errors import counted

Item = TypeVar("Item")

MOST_DIFF_LINES = 400
Shape: TypeAlias = "tuple[str, dict[str, object], str | list[Shape]]"


def box(classes: str = "") -> ui.element:
    return ui.element("div").classes(classes)


def panel(title: str = "", classes: str = "") -> ui.element:
    with ui.element("section").classes(f"panel {classes}") as section:
        if title:
            ui.label(title).classes("heading").props("role=heading aria-level=2")
    return section


def empty(what: str, remedy: str = "") -> ui.element:
    """A placeholder for when there is nothing to show."""
    with box("empty") as element:
        ui.label(what).classes("heading")
        ui.label(remedy)
    return element


def user_text(text: str, classes: str = "") -> ui.label:
    return ui.label(printable(text)).classes(classes)


def list_item(title: str, note: str, on_click: Callable[[], object]) -> ui.element:
    with ui.element("button").classes("item").on("click", on_click) as item:
        user_text(title, "clipped")
        user_text(note, "small muted clipped")
    return item


def highlight(items: Mapping[Any, ui.element], current: object) -> None:
    for key, item in items.items():
        item.classes(**{"add" if key == current else "remove": "current"})


def rule_code(clause: str) -> ui.label:
    """A rule whose body fills the width that there is. One with a comment keeps its lines."""
    head, neck, body = clause.partition(":-\n")
    if "%" not in body and "//" not in body:
        body = re.sub(r"\n\s*", " ", body)
    return user_text(head + neck + body, "code")


def pick(picker: ui.select, name: str) -> None:
    """Choose a file, which may be newer than the picker."""
    picker.set_options(list(dict.fromkeys([*picker.options, name])), value=name)


def diff(old: str, new: str) -> None:
    lines = islice(unified_diff(old.split("\n"), new.split("\n"), n=2, lineterm=""), 3, None)
    with box("code diff"):
        for line in islice(lines, MOST_DIFF_LINES):
            kind = {"+": "added", "-": "removed", "@": "muted"}.get(line[0], "")
            ui.label("⋯" if kind == "muted" else line).classes(kind)
        if more := sum(1 for _ in lines):
            ui.label(f"and {counted(more, 'more line')}").classes("muted")


def table(
    frame: DataFrame, *, rows: int = 0, select: Literal["single", "multiple"] | None = None
) -> ui.table:
    """A sortable table, with `rows` to a page. Each row has its position in `frame` as `_row`."""
    columns = [_column(str(name), kind.kind) for name, kind in frame.dtypes.items()]
    cells: Sequence[dict[Any, Any]] = (
        frame.astype(object).where(frame.notna(), None).to_dict("records")
    )
    shown = ui.table(
        columns=columns,
        rows=[{**row, "_row": number} for number, row in enumerate(cells)],
        row_key="_row",
        selection=select,
        pagination=rows if 0 < rows < len(frame) else None,
    )
    return shown.props("hide-selected-banner")


def _column(name: str, kind: str) -> dict[str, Any]:
    label = name[:1].upper() + name[1:].replace("_", " ")
    column = {"name": name, "field": name, "label": label, "sortable": True}
    column["align"] = "right" if kind in "iuf" else "left"
    return column | ({":format": "value => value?.toFixed(2)"} if kind == "f" else {})


@contextmanager
def dialog(title: str, *answers: str) -> Iterator[ui.dialog]:
    """A dialog with a button for each answer, the default last. Wait for it with `answered`."""
    with ui.context.client.content, ui.dialog() as opened, panel(title, "dialog") as content:
        content.tag = "div"  # Quasar lets clicks reach no other element.
        yield opened
        with box("toolbar end"):
            ui.button("Cancel", on_click=opened.close).props("flat")
            for answer in answers:
                button = ui.button(answer, on_click=partial(opened.submit, answer))
                button.props("" if answer == answers[-1] else "outline")


async def answered(opened: ui.dialog) -> str | None:
    """The answer that the user picks, or None if it is dismissed."""
    answer: str | None = await opened
    if opened.is_deleted:
        raise asyncio.CancelledError  # The page was closed.
    opened.delete()
    return answer


async def ask_name(session: PageSession, title: str, usual: str) -> str | None:
    """The name of a file that does not exist yet, or None for Cancel."""
    with dialog(title, "Create") as asked:
        field = ui.input("File name", value=free_name(session.project, usual)).props("autofocus")
        field.on("keydown.enter", lambda: asked.submit("Create"))
    typed = field.value if await answered(asked) else None
    return session.project.new_name(typed) if typed and typed.strip() else None


class ProgressBar:
    """The progress of a job, with a button that cancels it. It is a `Listener`."""

    def __init__(self, cancel: Callable[[], object]) -> None:
        with box("toolbar meter") as self.element:
            with box("grow"):
                self._stage = ui.label().classes("small muted clipped")
                self._bar = ui.linear_progress(show_value=False).props("rounded instant-feedback")
            ui.button("Cancel", on_click=cancel).props("flat")
        self.element.visible, self._owner = False, object()

    @contextmanager
    def running(self, stage: str) -> Iterator[None]:
        """Show the bar during a block. It stays if a later block has begun meanwhile."""
        self._owner = owner = object()
        self.element.visible = True
        self(stage)
        try:
            yield
        finally:
            if self._owner is owner:
                self.element.visible = False

    def __call__(self, stage: str, done: int = 0, total: int = 0) -> None:
        self._stage.text = f"{stage}: {done:,} of {total:,}" if total > 1 else stage
        self._bar.value = done / max(total, 1)


async def save(session: PageSession, opened: OpenFile, text: str) -> OpenFile | None:
    """Save a file, and let the user choose if it has changed on disk.

    Gives the file to go on with, which may have the disk's text or a copy's name. None is Cancel.
    """
    project = session.project
    while True:
        try:
            return await session.in_thread(project.save, opened, text)
        except Conflict:
            opened = await session.in_thread(project.open, opened.name)
        if opened.digest and opened.text == text:  # As when Ctrl+S is pressed twice.
            return opened
        title = f"{opened.name} has {'changed' if opened.digest else 'been deleted'} on disk"
        with dialog(title, "Overwrite", "Discard mine", "Save mine as a copy") as asked:
            ui.label("Overwriting it would make these changes.")
            diff(opened.text, text)
        answer = await answered(asked)
        if answer in (None, "Discard mine"):
            return opened if answer else None
        if answer != "Overwrite":
            opened = OpenFile(free_name(project, opened.name), "", None)


def free_name(project: Project, name: str) -> str:
    """This name, or the same with a number, such that no file has it."""
    path = PurePosixPath(name)
    names = (str(path.with_stem(f"{path.stem}-{n}")) if n > 1 else name for n in count(1))
    return next(each for each in names if not project.path(each).exists())


def paged(build: Callable[[Item], object], items: Sequence[Item], step: int = 60) -> None:
    """Build the first `step` items, and a button that builds the next."""
    for item in items[:step]:
        build(item)
    if rest := items[step:]:

        def more() -> None:
            paged(build, rest, step)
            button.delete()

        button = ui.button(f"Show more of the other {len(rest):,}", on_click=more).props("flat")


class Drawing(ui.element, component="drawing.js"):
    """A shape with the attribute `pick` is a button, which gives that value to `on_pick`."""

    def __init__(
        self, width: float, height: float, shapes: Sequence[Shape], on_pick: Callable[..., object]
    ) -> None:
        super().__init__()
        self.props.update(width=width, height=height, shapes=list(shapes))
        self.on("pick", lambda event: on_pick(event.args))


def shape(tag: str, content: "str | Iterable[Shape]" = (), /, **attributes: object) -> Shape:
    """An SVG element. `class_` is `class`, and `font_size` is `font-size`."""
    named = {name.rstrip("_").replace("_", "-"): value for name, value in attributes.items()}
    return tag, named, printable(content) if isinstance(content, str) else list(content)


class Span(ui.label):
    """Text within a line."""

    def __init__(self, text: str, tag: str = "span") -> None:
        super().__init__(printable(text))
        self.tag = tag


def marked(text: str, places: Iterable[tuple[int, int]], classes: str = "") -> list[Span]:
    """Show a text with some spans marked, and return the marks. Overlapping ones are skipped."""
    marks, done = [], 0
    with box(f"marked {classes}"):
        for start, end in sorted(places):
            if done <= start < end:
                Span(text[done:start])
                marks.append(Span(text[start:end], "mark"))
                done = end
        Span(text[done:])
    return marks
