"""A long list of documents, a page at a time, under a search field."""

from collections.abc import Awaitable, Callable, Container
from functools import partial

from nicegui import ui

from ilp.workbench.documents.sources import Shelf
from ilp.workbench.documents.text_view import shown
from ilp.workbench.shell.session import Visit
from ilp.workbench.shell.widgets import box
from prolog.legible import counted

PAGE = 50


class DocumentList:
    def __init__(self, visit: Visit, open_document: Callable[[str], Awaitable[None]]) -> None:
        self.visit, self._open = visit, open_document
        self.shelf: Shelf | None = None
        self.names: list[str] = []
        self.only: Container[str] | None = None  # If given, no other document is listed.
        self.note: Callable[[str], str] = lambda name: ""
        self.current, self._first, self._turn = "", 0, 0
        self._items: dict[str, ui.element] = {}
        self._words = ui.input(placeholder="Search", value=visit.query.get("search", ""))
        self._words.props("clearable debounce=200 aria-label=Search").on_value_change(self.search)
        with self._words.add_slot("prepend"):
            ui.icon("search", size="xs")
        self.filters = box("stack")
        self._list = box("grow scroll document-list")
        with box("toolbar pager"):
            self._count = ui.label().classes("grow small muted")
            self._back = self._arrow("chevron_left", "Previous page", -PAGE)
            self._forth = self._arrow("chevron_right", "Next page", PAGE)

    def clear(self) -> None:
        self.shelf, self.only, self.names, self._items = None, None, [], {}
        self._turn += 1
        self._list.clear()
        self._count.text = "Reading…"
        self.filters.visible = self._back.visible = self._forth.visible = False

    async def search(self) -> None:
        """List what fits, at the page of the current document."""
        if self.shelf is None:
            return
        self._turn = turn = self._turn + 1
        self.visit.remember(search=self._words.value)
        names = await self.visit.work(self.shelf.find, self._words.value or "")
        if turn == self._turn:
            self.names = [name for name in names if self.only is None or name in self.only]
            at = self.names.index(self.current) if self.current in self.names else 0
            await self._show(at - at % PAGE)

    def choose(self, name: str) -> None:
        for each, item in self._items.items():
            item.classes(**{"add" if each == name else "remove": "current"})
        self.current = name

    def _arrow(self, icon: str, label: str, step: int) -> ui.button:
        button = ui.button(icon=icon, on_click=lambda: self._show(self._first + step))
        return button.props(f'flat dense round aria-label="{label}"')

    async def _show(self, first: int) -> None:
        assert self.shelf is not None
        total, self._turn = len(self.names), self._turn + 1
        self._first, turn = max(0, min(first, (total - 1) // PAGE * PAGE)), self._turn
        names = self.names[self._first : self._first + PAGE]
        titles = await self.visit.work(self.shelf.titles, names)
        if turn != self._turn:
            return
        last = self._first + len(names)
        part = f"{self._first + 1:,}–{last:,} of {total:,}"
        self._count.text = part if total > PAGE else counted(total, "document")
        self._back.visible = self._forth.visible = total > PAGE
        self._back.enabled, self._forth.enabled = self._first > 0, last < total
        with self._list.clear():
            self._items = {n: self._item(n, title) for n, title in zip(names, titles, strict=True)}
        self.choose(self.current)
        self.visit.client.run_javascript(_REVEAL)

    def _item(self, name: str, title: str) -> ui.element:
        with ui.element("button").classes("item").on("click", partial(self._open, name)) as item:
            ui.label(shown(title) or "No text").classes("clipped")
            ui.label(" · ".join(filter(None, [shown(name), self.note(name)]))).classes(
                "small muted clipped"
            )
        return item


_REVEAL = """Vue.nextTick(() => {
  const list = document.querySelector(".document-list");
  list.scrollTop = 0;
  list.querySelector(".current")?.scrollIntoView({ block: "nearest" });
})"""
