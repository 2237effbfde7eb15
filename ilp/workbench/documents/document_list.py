"""The documents of a corpus or a store, listed a page at a time under a search field."""

from collections.abc import Awaitable, Callable, Container, Sequence
from functools import partial
from pathlib import Path

from nicegui import ui

from case_frames.documents import Document
from ilp.extraction.judge import labelled_slots
from ilp.extraction.results import title_of
from ilp.extraction.rows import Extraction
from ilp.extraction.store import Store
from ilp.workbench.shell.project import Project, kind_of
from ilp.workbench.shell.session import PageSession
from ilp.workbench.shell.widgets import box, highlight, list_item
from prolog.errors import SortalError, counted

PAGE = 50
_REVEAL = """Vue.nextTick(() => {
  const list = document.querySelector(".document-list");
  list.scrollTop = 0;
  list.querySelector(".current")?.scrollIntoView({ block: "nearest" });
})"""


class CorpusSource:
    def __init__(self, documents: Sequence[Document], source: str) -> None:
        self.documents, self._source = {each.id: each for each in documents}, source
        self.slots = frozenset(labelled_slots(documents))

    def find(self, words: str) -> list[str]:
        """The ids of the documents that have each word in their id or text, in any letter case."""
        wanted = words.casefold().split()
        return [name for name, d in self.documents.items() if _has_all(wanted, name, d.text)]

    def titles(self, names: Sequence[str]) -> list[str]:
        return [title_of(self.documents[name]) for name in names]

    def get(self, name: str) -> tuple[Document, None]:
        if name not in self.documents:
            raise SortalError(f"there is no document called {name}", self._source)
        return self.documents[name], None


class StoreSource:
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
        """A document and its extractions. The store may have those but no text."""
        with Store(self._path) as store, store.reading():
            document, rows = store.document(name), list(store.rows(name))
        if document is None and not rows:
            raise SortalError(f"there is no document called {name}", self._path)
        return document or Document(name, ""), rows


DocumentSource = CorpusSource | StoreSource


def open_source(project: Project, source: str) -> DocumentSource:
    path = project.path(source)
    if path.is_file() and kind_of(str(path)) == "store":
        return StoreSource(path)
    return CorpusSource(project.documents(source), source)


def _has_all(words: Sequence[str], name: str, text: str) -> bool:
    folded = f"{name}\n{text}".casefold() if words else ""
    return all(word in folded for word in words)


class DocumentList:
    def __init__(self, session: PageSession, on_open: Callable[[str], Awaitable[None]]) -> None:
        self.session, self._open = session, on_open
        self.source: DocumentSource | None = None
        self.names: list[str] = []
        self.only: Container[str] | None = None  # If given, no other document is listed.
        self.note: Callable[[str], str] = lambda name: ""
        self.current, self._first, self._request = "", 0, 0
        self._items: dict[str, ui.element] = {}
        self._words = ui.input(placeholder="Search", value=session.query.get("search", ""))
        self._words.props("clearable debounce=200 aria-label=Search").on_value_change(self.search)
        with self._words.add_slot("prepend"):
            ui.icon("search", size="xs")
        self.filters = box("stack")
        self._list = box("grow scroll document-list")
        with box("toolbar pager"):
            self._count = ui.label().classes("grow small muted")
            self._previous = self._arrow("chevron_left", "Previous page", -PAGE)
            self._next = self._arrow("chevron_right", "Next page", PAGE)

    def clear(self) -> None:
        self.source, self.only, self.names, self._items = None, None, [], {}
        self._request += 1
        self._list.clear()
        self._count.text = "Reading…"
        self.filters.visible = self._previous.visible = self._next.visible = False

    async def search(self) -> None:
        """List the documents that match the search, at the page of the current document."""
        if self.source is None:
            return
        self._request = request = self._request + 1
        self.session.remember(search=self._words.value)
        names = await self.session.in_thread(self.source.find, self._words.value or "")
        if request == self._request:
            self.names = [name for name in names if self.only is None or name in self.only]
            at = self.names.index(self.current) if self.current in self.names else 0
            await self._show(at - at % PAGE)

    def choose(self, name: str) -> None:
        highlight(self._items, name)
        self.current = name

    def _arrow(self, icon: str, label: str, step: int) -> ui.button:
        button = ui.button(icon=icon, on_click=lambda: self._show(self._first + step))
        return button.props(f'flat dense round aria-label="{label}"')

    async def _show(self, first: int) -> None:
        assert self.source is not None
        total, self._request = len(self.names), self._request + 1
        self._first, request = max(0, min(first, (total - 1) // PAGE * PAGE)), self._request
        names = self.names[self._first : self._first + PAGE]
        titles = await self.session.in_thread(self.source.titles, names)
        if request != self._request:
            return
        last = self._first + len(names)
        part = f"{self._first + 1:,}–{last:,} of {total:,}"
        self._count.text = part if total > PAGE else counted(total, "document")
        self._previous.visible = self._next.visible = total > PAGE
        self._previous.enabled, self._next.enabled = self._first > 0, last < total
        with self._list.clear():
            self._items = {n: self._item(n, title) for n, title in zip(names, titles, strict=True)}
        self.choose(self.current)
        self.session.client.run_javascript(_REVEAL)

    def _item(self, name: str, title: str) -> ui.element:
        note = " · ".join(filter(None, [name, self.note(name)]))
        return list_item(title or "No text", note, partial(self._open, name))
