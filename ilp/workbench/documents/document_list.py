"""The documents of a corpus or a store, listed a page at a time under a search field."""

from collections.abc import Awaitable, Callable, Container, Sequence
from functools import partial
from pathlib import Path
from typing import Protocol

from nicegui import ui

from case_frames.documents import Document
from ilp.extraction.results import title_of
from ilp.extraction.rows import Extraction
from ilp.extraction.store import Store
from ilp.workbench.shell.project import Project, kind_of, shown
from ilp.workbench.shell.session import Visit
from ilp.workbench.shell.widgets import box
from prolog.errors import SortalError
from prolog.legible import counted

PAGE = 50


class Shelf(Protocol):
    slots: frozenset[str]  # Those that its documents are tagged with.

    def find(self, words: str) -> list[str]:
        """The ids of the documents that have each word in their id or text, in any letter case."""

    def titles(self, names: Sequence[str]) -> list[str]: ...

    def get(self, name: str) -> tuple[Document, list[Extraction] | None]:
        """A document and, from a store, its extractions. A store may have those but no text."""


def shelf(project: Project, source: str) -> Shelf:
    path = project.path(source)
    if path.is_file() and kind_of(str(path)) == "store":
        return StoreShelf(path)
    return CorpusShelf(project.documents(source), source)


class CorpusShelf:
    def __init__(self, documents: Sequence[Document], source: str) -> None:
        self.documents, self._source = {each.id: each for each in documents}, source
        self.slots = frozenset(
            tag.slot for d in documents for tags in (d.annotations, d.unaligned) for tag in tags
        )

    def find(self, words: str) -> list[str]:
        wanted = words.casefold().split()
        return [name for name, d in self.documents.items() if _has_all(wanted, name, d.text)]

    def titles(self, names: Sequence[str]) -> list[str]:
        return [title_of(self.documents[name]) for name in names]

    def get(self, name: str) -> tuple[Document, None]:
        if name not in self.documents:
            raise SortalError(f"there is no document called {name}", self._source)
        return self.documents[name], None


class StoreShelf:
    slots = frozenset[str]()

    def __init__(self, path: Path) -> None:
        self._path = path

    def find(self, words: str) -> list[str]:
        wanted = words.casefold().split()
        with Store(self._path) as store, store.reading() as database:
            if not wanted:
                return list(store.names())
            fills = "SELECT group_concat(text, ' ') FROM extraction WHERE document = d.document"
            query = (
                f"SELECT document, coalesce(text, ({fills}), '') FROM sortal_document AS d"
                " LEFT JOIN sortal_text USING (id) ORDER BY document"
                if store.version > 1
                else "SELECT document, group_concat(text, ' ') FROM extraction GROUP BY document"
            )
            return [name for name, text in database.execute(query) if _has_all(wanted, name, text)]

    def titles(self, names: Sequence[str]) -> list[str]:
        with Store(self._path) as store:
            return [store.title(name) or "" for name in names]

    def get(self, name: str) -> tuple[Document, list[Extraction]]:
        with Store(self._path) as store, store.reading():
            document, rows = store.document(name), list(store.rows(name))
        if document is None and not rows:
            raise SortalError(f"there is no document called {name}", self._path)
        return document or Document(name, ""), rows


def _has_all(words: Sequence[str], name: str, text: str) -> bool:
    folded = f"{name}\n{text}".casefold() if words else ""
    return all(word in folded for word in words)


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
