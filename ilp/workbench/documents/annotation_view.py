"""Annotating on the Documents page: correct the tagger's proposals, and it learns at once."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from itertools import count
from pathlib import PurePosixPath
from threading import Lock
from typing import TypeVar

from nicegui import events, ui

import ilp
from case_frames.documents import Annotation
from ilp.annotation.annotator import Annotator
from ilp.annotation.files import SKIPPED_FILE
from ilp.workbench.documents.document_list import CorpusSource, DocumentList
from ilp.workbench.documents.jobs import Mark
from ilp.workbench.documents.text_view import TextView
from ilp.workbench.shell.project import REVIEWED, Project, is_reviewed, printable
from ilp.workbench.shell.session import PageSession
from ilp.workbench.shell.widgets import box, empty, panel, user_text
from prolog.errors import SortalError

Result = TypeVar("Result")

SECONDS_TO_SEE = 0.6  # A document cannot be saved or skipped until it has been shown this long.


def reviewed_folder(project: Project, source: str) -> str:
    """Where the reviews of a corpus go, which is never a folder of the user's own."""
    path = project.path(source)
    if is_reviewed(path, project.root):
        return source
    stem = PurePosixPath(source).with_suffix("") if path.is_file() else source
    start = "" if path == project.root else f"{stem}-"
    names = (f"{start}{n}-{REVIEWED}" if n > 1 else start + REVIEWED for n in count(1))
    return next(
        name
        for name in names
        if not (out := project.path(name)).exists() or is_reviewed(out, project.root)
    )


def _annotator(project: Project, source: str, out: str) -> Annotator:
    project.path(f"{out}/{SKIPPED_FILE}")  # This refuses a link that leads out of the folder.
    documents = [] if source == out else project.documents(source)
    return ilp.annotator(documents, project.path(out), model=project.path(f"{out}.tagger"))


async def annotate(session: PageSession, source: str) -> None:
    """Show the annotation view. The first time it asks, since starting writes a new folder."""
    out = reviewed_folder(session.project, source)

    async def start() -> None:
        with place.clear():
            with panel(classes="grow"):
                empty("Reading the documents…")
            try:
                annotator = await session.in_thread(_annotator, session.project, source, out)
            finally:
                if not place.is_deleted:
                    place.clear()
            await AnnotationView(session, annotator, out).start()

    with box("columns") as place:
        if not session.project.path(out).exists():
            how = f"Your fills go to the folder {out}, and the documents stay as they are."
            with panel(classes="grow"), empty(f"Annotate {source}", how):
                ui.button("Start", on_click=start).classes("q-mt-md")
            return
    await start()


class AnnotationView:
    def __init__(self, session: PageSession, annotator: Annotator, out: str) -> None:
        self.session, self.annotator, self._lock = session, annotator, Lock()
        self.name, self._marks = "", list[Mark]()
        self._edited: dict[str, list[Mark]] = {}  # Not saved yet.
        self._span: tuple[int, int] | None = None
        self._chosen: Mark | None = None
        with panel(classes="narrow"):
            self.list = DocumentList(session, self._open)
        with panel(classes="grow"):
            with box("toolbar"):
                self._title = ui.label().classes("heading")
                self._state = ui.label().classes("tag")
                self._unsaved = ui.label().classes("tag note unsaved")
            self._view = TextView(self._choose, lambda _: self._select(0, 0), self._select)
        with panel(classes="side"):
            self._side(out)
        ui.keyboard(self._key, ignore=["input", "select", "textarea"], repeating=False)

    def _side(self, out: str) -> None:
        self._hint = ui.label().classes("heading clipped")
        self._slots = box("toolbar")
        self._new = ui.input("New slot").on("keydown.enter", self._add_slot)
        with self._new.add_slot("append"):
            ui.button("Add", on_click=self._add_slot).props("flat dense")
        self._fills = box("grow scroll fills")
        with box("toolbar"):
            self._previous = ui.button(icon="arrow_back", on_click=self._back)
            self._previous.props('flat dense round aria-label=Previous title="Previous document"')
            self._save_button = ui.button("Save and next", on_click=lambda: self._leave(self._save))
            self._save_button.props('title="Ctrl+Enter" data-shortcut=enter')
            self._skip_button = ui.button("Skip", on_click=partial(self._leave, self._skip))
            self._skip_button.props("flat")
            box("grow")
            self._least_certain = ui.checkbox("Least certain next")
        with box("small muted"):
            self._count = ui.label()
            ui.label(f"Saved in {out}. Saving accepts the proposals that are left.")

    async def start(self) -> None:
        names = list((await self._call(self.annotator.documents))["document"])
        self.list.clear()
        self.list.source = CorpusSource(list(map(self.annotator.document, names)), "")
        self.list.note = lambda name: self.annotator.state(name).replace("waiting", "")
        asked = self.session.query.get("document")
        if first := asked if asked in names else self.annotator.next() or next(iter(names), None):
            await self._open(first)
        await self.list.search()

    async def _call(self, method: Callable[[], Result]) -> Result:
        """Call the annotator, which only one thread at a time may use."""

        def locked() -> Result:
            with self._lock:
                return method()

        return await self.session.in_thread(locked)

    async def _open(self, name: str) -> None:
        self.list.choose(name)
        fills = await self._call(partial(self.annotator.fills, name))
        if self.list.current != name:
            return
        saved = self.annotator.state(name) == "reviewed"
        marks = [
            Mark(f.start, f.end, f.slot, "tag" if saved else "proposal", confidence=f.confidence)
            for f in fills
        ]
        self.name, self._marks = name, self._edited.get(name, marks)
        self.session.remember(document=name)
        self._view.open(self.annotator.document(name).text)
        self._draw()

    def _select(self, start: int, end: int) -> None:
        words = self._view.text[start:end]
        span = end - len(words.lstrip()), start + len(words.rstrip())
        self._span, self._chosen = span if words.strip() else None, None
        self._view.focus(self._span)
        self._prompt()

    def _choose(self, mark: Mark) -> None:
        self._span, self._chosen = (mark.start, mark.end), mark
        self._prompt()

    def _tag(self, slot: str) -> None:
        """Tag the selection. This replaces a clicked fill, and overlapping fills of the slot."""
        if self._span is None:
            raise SortalError("no text is selected", remedy="Select some, then choose its slot.")
        start, end = self._span
        rivals = [m for m in self._marks if m.slot == slot and m.start < end and start < m.end]
        kept = [mark for mark in self._marks if mark not in (*rivals, self._chosen)]
        self._edit([*kept, Mark(start, end, slot, "tag")])

    def _remove(self, mark: Mark) -> None:
        self._edit([each for each in self._marks if each != mark])

    def _edit(self, marks: list[Mark]) -> None:
        self.session.clear_error()
        self._marks = self._edited[self.name] = sorted(marks, key=lambda m: (m.start, m.end))
        self._draw()

    async def _add_slot(self) -> None:
        slot = await self._call(partial(self.annotator.add_slot, self._new.value or ""))
        self._new.value = ""
        self._new.run_method("blur")
        if self._span is None:
            self._draw()
        else:
            self._tag(slot)

    def _key(self, event: events.KeyEventArguments) -> None:
        held, slots = event.modifiers, self.annotator.slots
        if not event.action.keydown or held.ctrl or held.meta or held.alt:
            return
        if (event.key.delete or event.key.backspace) and self._chosen:
            self._remove(self._chosen)
        elif self._span and 0 < (number := event.key.number or 0) <= len(slots):
            self._tag(slots[number - 1])

    async def _leave(self, how: Callable[[], Awaitable[None]]) -> None:
        """Go to another document, which a second click or key must not save or skip unseen."""
        if not (self.name and self._save_button.enabled):
            return
        self._save_button.enabled = self._skip_button.enabled = False
        try:
            await how()
            await asyncio.sleep(SECONDS_TO_SEE)
        finally:
            self._save_button.enabled = self._skip_button.enabled = True

    async def _back(self) -> None:
        await self._open(self.annotator.previous(self.name) or self.name)
        await self.list.search()

    async def _save(self) -> None:
        if self._span and self._new.value:  # The slot was typed, but not yet added.
            await self._add_slot()
        name, marks = self.name, self._marks
        fills = [Annotation(mark.start, mark.end, mark.slot) for mark in marks]
        await self._call(partial(self.annotator.save, name, fills))
        if self._edited.get(name) is marks:
            del self._edited[name]
        await self._go_on()

    async def _skip(self) -> None:
        await self._call(partial(self.annotator.skip, self.name))
        await self._go_on()

    async def _go_on(self) -> None:
        order = "uncertain" if self._least_certain.value else "file"
        if (name := await self._call(partial(self.annotator.next, order))) is None:
            ui.notify("No document is waiting")
        await self._open(name or self.name)
        await self.list.search()

    def _draw(self) -> None:
        counts = self.annotator.counts()
        self._title.text = printable(self.name)
        self._state.text = self.annotator.state(self.name).title()
        self._count.text = f"{counts['reviewed']:,} of {sum(counts.values()):,} reviewed"
        self._unsaved.text = printable(f"Not saved: {', '.join(self._edited)}")
        self._unsaved.visible = bool(self._edited)
        self._previous.enabled = self.annotator.previous(self.name) is not None
        self._view.mark(self._marks)
        self._select(0, 0)
        with self._slots.clear():
            for number, slot in enumerate(self.annotator.slots, 1):
                button = ui.button(printable(slot), on_click=partial(self._tag, slot))
                button.props("outline").props["data-key"] = number if number < 10 else None
        with self._fills.clear():
            for mark in self._marks:
                self._list_fill(mark)

    def _list_fill(self, mark: Mark) -> None:
        words = self._words(mark.start, mark.end)
        user_text(mark.slot, "muted")
        ui.label(words)
        note = f"proposed, {mark.confidence:.0%}" if mark.kind == "proposal" else ""
        ui.label(note).classes("small muted")
        button = ui.button(icon="close", on_click=partial(self._remove, mark))
        button.props("flat dense round").props["aria-label"] = f"Remove {words}"

    def _prompt(self) -> None:
        asked = f"Tag “{self._words(*self._span)}” as" if self._span else ""
        self._hint.text = asked or "Select text, then choose its slot"

    def _words(self, start: int, end: int) -> str:
        return " ".join(self._view.text[start:end][:200].split())
