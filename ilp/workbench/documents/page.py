"""The Documents page: each document with its tags and fills, and the reasons for them."""

import asyncio
from collections.abc import Coroutine
from functools import partial
from typing import Any

from nicegui import ui

from ilp.workbench.documents.annotation_view import annotate
from ilp.workbench.documents.document_list import DocumentList
from ilp.workbench.documents.document_view import Reader
from ilp.workbench.documents.jobs import Rules, error_counts
from ilp.workbench.documents.sources import CorpusShelf, shelf
from ilp.workbench.shell.session import Visit, url
from ilp.workbench.shell.widgets import Meter, box, empty, named, panel
from prolog.legible import counted


async def page(visit: Visit) -> None:
    found = await visit.work(visit.project.contents)
    annotating = visit.query.get("mode") == "annotate"
    sources = found["corpus"] if annotating else [*found["corpus"], *found["store"]]
    if not sources:
        remedy = "Put text files in it and reload the page, or make an example with `sortal demo`."
        with panel(classes="grow"):
            empty("This folder has no documents", remedy)
        return

    def reopen(document: str | None) -> None:
        asked = "annotate" if mode.value == "Annotate" else None
        search = visit.query.get("search")
        ui.navigate.to(url("/", source=source.value, document=document, mode=asked, search=search))

    with box("toolbar"):
        source = visit.picker("source", "Documents", sources, named(sources, "test"))
        rules = visit.picker("rules", "Rules", [*found["rules"], *found["tagger"]])
        if visit.project.chosen.get("rules") == "":  # The user cleared it.
            rules.value = None
        rules.props("clearable").visible = bool(rules.options) and not annotating
        box("grow")
        mode = ui.toggle(["Read", "Annotate"], value="Annotate" if annotating else "Read")
    mode.on_value_change(lambda: reopen(visit.query.get("document")))
    mode.bind_visibility_from(source, "value", found["corpus"].__contains__)
    if annotating:
        source.on_value_change(lambda: reopen(None))
        await annotate(visit, source.value)
    else:
        DocumentsPage(visit, source, rules)


class DocumentsPage:
    def __init__(self, visit: Visit, source: ui.select, rules: ui.select) -> None:
        self.visit, self.source, self.rules = visit, source, rules
        self._errors: dict[str, int] = {}
        self._state: int | None = None  # Of the files, when they were read.
        self._loading: asyncio.Task[None] | None = None
        with box("columns"):
            with panel(classes="narrow"):
                self.list = DocumentList(visit, self._open)
            self.reader = Reader(visit, self._reload_if_changed)
        self.list.note = lambda name: counted(n, "error") if (n := self._errors.get(name)) else ""
        with self.list.filters:
            self._errors_only = ui.checkbox("With errors", value="show" in visit.query)
            self._meter = Meter(lambda: self._errors_only.set_value(False))
        self.source.on_value_change(self._another_source)
        self.rules.on_value_change(lambda: self._restart(self._load()))
        self._errors_only.on_value_change(self._refilter)
        self._restart(self._load())

    def _another_source(self) -> None:
        self.visit.remember(document=None, start=None, end=None)
        self._restart(self._load())

    async def _refilter(self) -> None:
        if not await self._reload_if_changed():
            self._restart(self._filter())

    def _restart(self, steps: Coroutine[Any, Any, None]) -> None:
        if self._loading is not None:
            self._loading.cancel()
        self._loading = self.visit.start(steps)

    async def _load(self) -> None:
        self._errors, self._state = {}, None
        self.list.clear()
        self.visit.project.choose("source", self.source.value)
        chosen = self.rules.value
        self.reader.reset(Rules(self.visit.project.path(chosen)) if chosen else None)
        state = await self.visit.work(self.visit.project.state, self.source.value)
        self.list.shelf = await self.visit.work(shelf, self.visit.project, self.source.value)
        self.list.choose(asked := self.visit.query.get("document", ""))
        await self.list.search()
        if name := asked or next(iter(self.list.names), None):
            await self._open(name, self._asked_span())
        self._state = state
        await self._filter()

    async def _reload_if_changed(self) -> bool:
        """Read the documents and the rules again if a file has changed, and say whether it has."""
        if (known := self._state) is None:
            return False
        state = await self.visit.work(self.visit.project.state, self.source.value)
        if changed := state != known == self._state:
            self._restart(self._load())
        return changed

    def _asked_span(self) -> tuple[int, int] | None:
        start, end = (self.visit.query.get(edge, "")[:12] for edge in ("start", "end"))
        return (int(start), int(end)) if start.isdecimal() and end.isdecimal() else None

    async def _open(self, name: str, span: tuple[int, int] | None = None) -> None:
        assert self.list.shelf is not None
        self.list.choose(name)
        start, end = span or (None, None)
        self.visit.remember(source=self.source.value, document=name, start=start, end=end)
        await self.reader.open(self.list.shelf, name, span)
        await self._reload_if_changed()

    async def _filter(self) -> None:
        held = self.list.shelf
        possible = isinstance(held, CorpusShelf) and bool(held.slots and self.reader.rules)
        wanted = possible and self._errors_only.value
        self.list.filters.visible = possible
        self.visit.remember(show="errors" if wanted else None)
        if wanted or self.list.only is not None:
            self._errors = await self._count_errors() if wanted else {}
            self.list.only = self._errors if wanted else None
            await self.list.search()
            if wanted and self.list.names and self.list.current not in self.list.names:
                await self._open(self.list.names[0])

    async def _count_errors(self) -> dict[str, int]:
        assert self.reader.rules and self.list.shelf is not None
        corpus = self.visit.project.root, self.source.value, self.list.shelf.slots
        self._meter("Scoring")
        try:
            job = partial(error_counts, self.reader.rules, *corpus)
            return await self.visit.job(job, self._meter)
        finally:
            self._meter.element.visible = False
