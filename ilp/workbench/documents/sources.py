"""Documents to browse, whether they are files or are held only in a store."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from case_frames.documents import Document
from ilp.extraction.results import title_of
from ilp.extraction.rows import Extraction
from ilp.extraction.store import Store
from ilp.workbench.shell.contents import kind_of
from ilp.workbench.shell.project import Project
from prolog.errors import SortalError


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
