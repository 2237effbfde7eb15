"""One document with its marks, beside the details of whatever was last clicked in it."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Coroutine
from functools import partial
from typing import Any, TypeVar

from nicegui import ui

from case_frames.documents import Document
from ilp.extraction.rows import Extraction, as_table
from ilp.workbench.documents import details
from ilp.workbench.documents.jobs import Rules, extracted, makers, reasons_for, sentence_at
from ilp.workbench.documents.marks import Mark, marks_of
from ilp.workbench.documents.sources import Shelf
from ilp.workbench.documents.text_view import WORDS, TextView, shown
from ilp.workbench.shell.session import Visit
from ilp.workbench.shell.widgets import box, empty, panel, table
from prolog.errors import SortalError

Result = TypeVar("Result")

LONGEST_SECONDS = 120  # For the rules on one document.


class Reader:
    def __init__(self, visit: Visit, reload_if_changed: Callable[[], Awaitable[bool]]) -> None:
        self.visit, self._reload_if_changed = visit, reload_if_changed
        self.rules: Rules | None = None
        self.document = Document("", "")
        self._stored: list[Extraction] | None = None
        self._job: asyncio.Task[Any] | None = None
        self._tagged = frozenset[str]()
        self._tasks: dict[str, asyncio.Task[None]] = {}
        with panel(classes="grow"):
            with box("toolbar"):
                self._name = ui.label().classes("heading grow")
                self._legend = box("toolbar legend")
            self._view = TextView(
                lambda mark: self._run("details", self._explain(mark)),
                lambda offset: self._run("details", self._analyse(offset)),
                lambda start, end: None,
            )
        self._details = panel(classes="side details")

    def reset(self, rules: Rules | None) -> None:
        for task in self._tasks.values():
            task.cancel()
        self.rules, self.document, self._name.text = rules, Document("", ""), ""
        self._view.open("")
        self._legend.clear()
        self._details.clear()

    async def open(self, shelf: Shelf, name: str, span: tuple[int, int] | None) -> None:
        await asyncio.wait([self._run("document", self._open(shelf, name, span))])

    def _run(self, purpose: str, steps: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Only the last click counts."""
        if purpose in self._tasks:
            self._tasks[purpose].cancel()
        self._tasks[purpose] = self.visit.start(steps)
        return self._tasks[purpose]

    async def _open(self, shelf: Shelf, name: str, span: tuple[int, int] | None) -> None:
        self.document, self._stored = await self.visit.work(shelf.get, name)
        self._tagged, self._name.text = shelf.slots, shown(name)
        self._view.open(self.document.text, span)
        self._mark(marks_of(self.document, self._stored or ()))
        self._run("marks", self._extract())
        self._run("details", self._introduce())

    async def _ask(self, job: Callable[[], Result]) -> Result:
        """Jobs take turns. One that a click outdates is left to finish, to keep the worker warm."""
        while self._job is not None and not self._job.done():
            await asyncio.wait([self._job])
        self._job = running = asyncio.create_task(self._in_time(job))
        running.add_done_callback(lambda done: done.cancelled() or done.exception())
        return await asyncio.shield(running)

    async def _in_time(self, job: Callable[[], Result]) -> Result:
        try:
            return await asyncio.wait_for(self.visit.job(job, lambda *_: None), LONGEST_SECONDS)
        except TimeoutError:
            cause = f"this document took more than {LONGEST_SECONDS} seconds"
            raise SortalError(cause, remedy="Look for a loop in the rules.") from None

    async def _extract(self) -> None:
        if self.rules is not None and self._stored is None:
            self._mark(await self._ask(partial(extracted, self.rules, self.document, self._tagged)))

    def _mark(self, marks: list[Mark]) -> None:
        self._view.mark(marks)
        counts = Counter(mark.kind for mark in marks)
        with self._legend.clear():
            for kind, word in WORDS.items():
                if counts[kind]:
                    ui.label(f"{counts[kind]} {word}").classes(f"mark {kind} small")

    async def _introduce(self) -> None:
        with self._details.clear():
            if self._stored and not self.document.text:
                ui.label("The store has these fills, but not the document's text.")
                table(as_table(self._stored)[["slot", "text", "confidence", "rule"]], rows=50)
                return
            for slot, text in self.document.unaligned:
                ui.label(shown(f"Tagged, but not in the text: {slot} {text}")).classes("muted")
            empty(
                "Click in the text",
                "A fill shows its rule and proof, a miss shows why it was missed, and any other "
                "word shows its sentence's case frames and sorts.",
            )

    async def _explain(self, mark: Mark) -> None:
        if mark.kind == "tag":
            return await self._analyse(mark.start)
        with self._details.clear():
            details.show_mark(mark, self.document)
        rules = self.rules if self._stored is None else await self._maker(mark, self._stored)
        if rules and (reasons := await self._ask(partial(reasons_for, rules, self.document, mark))):
            with self._details:
                details.show_reasons(reasons)
        if self._stored is None and await self._reload_if_changed():
            ui.notify("A file has changed, so the document is shown afresh")
        return None

    async def _maker(self, mark: Mark, stored: list[Extraction]) -> Rules | None:
        """A store names a fill's rule but not its file, so look for rules that give the same."""
        project, chosen = self.visit.project, self.rules and self.rules.path
        paths = map(project.path, await self.visit.names("rules", "tagger"))
        state = await self.visit.work(project.state)
        models = [Rules(path, state) for path in sorted(paths, key=lambda path: path != chosen)]
        found = await self._ask(partial(makers, models, self.document, mark.slot, stored))
        names = [project.relative(rules.path) for rules in found]
        with self._details:
            details.show_origin(mark, names)
        return found[0] if found else None

    async def _analyse(self, offset: int) -> None:
        if sentence := await self._ask(partial(sentence_at, self.rules, self.document, offset)):
            self._view.focus((sentence.start, sentence.end))
            with self._details.clear():
                details.show_sentence(sentence)
