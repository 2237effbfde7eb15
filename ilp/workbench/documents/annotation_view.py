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
from ilp.workbench.documents.document_list import CorpusShelf, DocumentList
from ilp.workbench.documents.jobs import Mark
from ilp.workbench.documents.text_view import TextView
from ilp.workbench.shell.project import REVIEWED, Project, is_reviewed, shown
from ilp.workbench.shell.session import Visit
from ilp.workbench.shell.widgets import box, empty, panel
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


def _session(project: Project, source: str, out: str) -> Annotator:
    project.path(f"{out}/{SKIPPED_FILE}")  # Which must not be a link that leads out.
    documents = [] if source == out else project.documents(source)
    return ilp.annotator(documents, project.path(out), model=project.path(f"{out}.tagger"))


async def annotate(visit: Visit, source: str) -> None:
    """Starting copies tagged documents to a new folder, so the first time it asks."""
    out = reviewed_folder(visit.project, source)

    async def start() -> None:
        with place.clear():
            with panel(classes="grow"):
                empty("Reading the documents…")
            try:
                session = await visit.work(_session, visit.project, source, out)
            finally:
                if not place.is_deleted:
                    place.clear()
            await Annotating(visit, session, out).start()

    with box("columns") as place:
        if not visit.project.path(out).exists():
            how = f"Your fills go to the folder {out}, and the documents stay as they are."
            with panel(classes="grow"), empty(f"Annotate {source}", how):
                ui.button("Start", on_click=start).classes("q-mt-md")
            return
    await start()


class Annotating:
    def __init__(self, visit: Visit, session: Annotator, out: str) -> None:
        self.visit, self.session, self._lock = visit, session, Lock()
        self.name, self._marks = "", list[Mark]()
        self._edited: dict[str, list[Mark]] = {}  # Not saved yet.
        self._span: tuple[int, int] | None = None
        self._chosen: Mark | None = None
        with panel(classes="narrow"):
            self.list = DocumentList(visit, self._open)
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
            self._save_button = ui.button(
                "Save and next", on_click=partial(self._leave, self._save)
            )
            self._save_button.props('title="Ctrl+Enter" data-shortcut=enter')
            self._skip_button = ui.button("Skip", on_click=partial(self._leave, self._skip))
            self._skip_button.props("flat")
            box("grow")
            self._doubtful = ui.checkbox("Least certain next")
        with box("small muted"):
            self._tally = ui.label()
            ui.label(f"Saved in {out}. Saving accepts the proposals that are left.")

    async def start(self) -> None:
        names = list((await self._ask(self.session.documents))["document"])
        self.list.clear()
        self.list.shelf = CorpusShelf(list(map(self.session.document, names)), "")
        self.list.note = lambda name: self.session.state(name).replace("waiting", "")
        asked = self.visit.query.get("document")
        if first := asked if asked in names else self.session.next() or next(iter(names), None):
            await self._open(first)
        await self.list.search()

    async def _ask(self, question: Callable[[], Result]) -> Result:
        """A session is for one thread at a time."""

        def alone() -> Result:
            with self._lock:
                return question()

        return await self.visit.work(alone)

    async def _open(self, name: str) -> None:
        self.list.choose(name)
        fills = await self._ask(partial(self.session.fills, name))
        if self.list.current != name:
            return
        saved = self.session.state(name) == "reviewed"
        marks = [
            Mark(f.start, f.end, f.slot, "tag" if saved else "proposal", confidence=f.confidence)
            for f in fills
        ]
        self.name, self._marks = name, self._edited.get(name, marks)
        self.visit.remember(document=name)
        self._view.open(self.session.document(name).text)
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
        """The selection gets this slot, in place of a clicked fill or its own overlapping ones."""
        if self._span is None:
            raise SortalError("no text is selected", remedy="Select some, then choose its slot.")
        start, end = self._span
        rivals = [m for m in self._marks if m.slot == slot and m.start < end and start < m.end]
        kept = [mark for mark in self._marks if mark not in (*rivals, self._chosen)]
        self._edit([*kept, Mark(start, end, slot, "tag")])

    def _remove(self, mark: Mark) -> None:
        self._edit([each for each in self._marks if each != mark])

    def _edit(self, marks: list[Mark]) -> None:
        self.visit.clear_error()
        self._marks = self._edited[self.name] = sorted(marks, key=lambda m: (m.start, m.end))
        self._draw()

    async def _add_slot(self) -> None:
        slot = await self._ask(partial(self.session.add_slot, self._new.value or ""))
        self._new.value = ""
        self._new.run_method("blur")
        if self._span is None:
            self._draw()
        else:
            self._tag(slot)

    def _key(self, event: events.KeyEventArguments) -> None:
        held, slots = event.modifiers, self.session.slots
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
        await self._open(self.session.previous(self.name) or self.name)
        await self.list.search()

    async def _save(self) -> None:
        if self._span and self._new.value:  # The slot was typed, but not yet added.
            await self._add_slot()
        name, marks = self.name, self._marks
        fills = [Annotation(mark.start, mark.end, mark.slot) for mark in marks]
        await self._ask(partial(self.session.save, name, fills))
        if self._edited.get(name) is marks:
            del self._edited[name]
        await self._go_on()

    async def _skip(self) -> None:
        await self._ask(partial(self.session.skip, self.name))
        await self._go_on()

    async def _go_on(self) -> None:
        order = "uncertain" if self._doubtful.value else "file"
        if (name := await self._ask(partial(self.session.next, order))) is None:
            ui.notify("No document is waiting")
        await self._open(name or self.name)
        await self.list.search()

    def _draw(self) -> None:
        counts = self.session.counts()
        self._title.text, self._state.text = shown(self.name), self.session.state(self.name).title()
        self._tally.text = f"{counts['reviewed']:,} of {sum(counts.values()):,} reviewed"
        self._unsaved.text = shown(f"Not saved: {', '.join(self._edited)}")
        self._unsaved.visible = bool(self._edited)
        self._previous.enabled = self.session.previous(self.name) is not None
        self._view.mark(self._marks)
        self._select(0, 0)
        with self._slots.clear():
            for number, slot in enumerate(self.session.slots, 1):
                button = ui.button(shown(slot), on_click=partial(self._tag, slot)).props("outline")
                button.props["data-key"] = number if number < 10 else None
        with self._fills.clear():
            for mark in self._marks:
                self._list_fill(mark)

    def _list_fill(self, mark: Mark) -> None:
        words = self._words(mark.start, mark.end)
        ui.label(shown(mark.slot)).classes("muted")
        ui.label(words)
        doubt = f"proposed, {mark.confidence:.0%}" if mark.kind == "proposal" else ""
        ui.label(doubt).classes("small muted")
        button = ui.button(icon="close", on_click=partial(self._remove, mark))
        button.props("flat dense round").props["aria-label"] = f"Remove {words}"

    def _prompt(self) -> None:
        asked = f"Tag “{self._words(*self._span)}” as" if self._span else ""
        self._hint.text = asked or "Select text, then choose its slot"

    def _words(self, start: int, end: int) -> str:
        return " ".join(self._view.text[start:end][:200].split())
