"""The Sorts page: a search, a tree that opens level by level, and one sort's relatives."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property, lru_cache, partial
from itertools import chain, islice, takewhile
from pathlib import Path
from typing import Any

from nicegui import ui

from ilp.workbench.shell.project import printable
from ilp.workbench.shell.session import PageSession, url
from ilp.workbench.shell.widgets import box, empty, list_item, paged, panel, user_text
from prolog.support.grouping import grouped
from prolog.terms import legible, quote_atom
from sorts import Hierarchy, load_sorts, word_key, wordnet
from sorts.hierarchy import ROOT
from sorts.language import format_statement
from sorts.parts import PARTS_OF_SPEECH

MOST_FOUND = 60
WORDNET = "WordNet alone"
AROUND = 12  # The children that are shown of a sort that is only on the way to another.
_STEP = "\n"  # Between the sorts of a node's path, since a sort may be under several parents.
_LABEL = """<span :class="{muted: !props.node.children}" v-text="props.node.label"></span>"""
_REVEAL = """setTimeout(() =>
  document.querySelector(".q-tree__node--selected")?.scrollIntoView({block: "center"}), 80)"""


class Index:
    """Finds sorts by the start of a word, and the words and members of a sort."""

    def __init__(self, hierarchy: Hierarchy) -> None:
        self.hierarchy = hierarchy
        self.members = grouped((s, str(m)) for m, sorts in hierarchy.members.items() for s in sorts)

    @cached_property
    def _keys(self) -> list[str]:
        hierarchy = self.hierarchy
        own = chain(map(word_key, (*hierarchy.own_sorts, *hierarchy.aliases)), hierarchy.phrases)
        known = (key for keys in hierarchy.lexicon.words.values() for key in keys)
        return sorted(dict.fromkeys(chain(own, known)))

    def words(self, sort: str) -> list[str]:
        lexicon = self.hierarchy.lexicon
        packed = next((old for old, new in lexicon.renamed.items() if new == sort), sort)
        return [
            key.replace("_", " ")
            for pos, keys in lexicon.words.items()
            for key, senses in keys.items()
            if packed in senses and sort in lexicon.senses(key, pos)
        ]

    def declarations(self, sort: str) -> dict[str, Sequence[str]]:
        """What the user's files say of a sort besides its links, under headings."""
        hierarchy = self.hierarchy
        aliases = [name for name, meant in hierarchy.aliases.items() if meant == sort]
        return {
            "Labels": hierarchy.labels.get(sort, ()),
            "Also called": aliases,
            "IRI": [hierarchy.iris[name] for name in (sort, *aliases) if name in hierarchy.iris],
            "Members": self.members.get(sort, ()),
        }

    def disjoint(self, sort: str) -> list[str]:
        """The sorts that are declared disjoint from this one, or from one above it."""
        above = self.hierarchy.closure(sort)
        groups = ((own, group) for own in above for group in self._groups.get(own, ()))
        others = (other for own, group in groups for other in group if other != own)
        return list(dict.fromkeys(others))

    def signatures(self, sort: str) -> list[str]:
        """The signatures that a member of this sort can be an argument or the result of."""
        above = set(self.hierarchy.closure(sort))
        return [
            format_statement(each)
            for each in self.hierarchy.axioms.signatures
            if not above.isdisjoint((*each.arguments, each.result))
        ]

    @cached_property
    def _groups(self) -> dict[str, list[tuple[str, ...]]]:
        return grouped((sort, group) for group in self.hierarchy.disjoint_groups for sort in group)

    def find(self, text: str) -> dict[str, str]:
        """The sorts of this name or word, then of longer words, each with its word."""
        hierarchy, key = self.hierarchy, word_key(text)
        name = text.strip().strip("'")
        found = {hierarchy.canonical(name): name} if name in hierarchy else {}
        start = bisect_left(self._keys, key)
        words = takewhile(lambda word: word.startswith(key), self._keys[start : start + 2000])
        for word in sorted(words, key=len)[:MOST_FOUND]:
            for sort in (sort for pos in PARTS_OF_SPEECH for sort in hierarchy.senses(word, pos)):
                found.setdefault(sort, word.replace("_", " "))
        return dict(islice(found.items(), MOST_FOUND))

    def path(self, sort: str) -> list[str]:
        """From a root down to the sort, by its deepest parents."""
        path = [sort]
        while parents := self.hierarchy.parents(path[-1]):
            path.append(max(parents, key=self.hierarchy.depth))
        return path[::-1]


async def page(session: PageSession) -> None:
    await SortsPage(session, session.contents["sorts"]).open()


@lru_cache(maxsize=2)
def _index(path: Path | None, version: int) -> Index:
    """The folder's version is part of the key, as the file may import others."""
    return Index(load_sorts(path, wordnet()) if path else wordnet())


class SortsPage:
    def __init__(self, session: PageSession, files: list[str]) -> None:
        self.session = session
        self._index: Index | None = None
        with box("toolbar"):
            self.file = session.picker("sorts", "Sorts", [*files, WORDNET]).on_value_change(
                self.open
            )
        with box("columns"):
            with panel(classes="narrow"):
                self._words = ui.input(placeholder="Find a word or a sort", on_change=self._search)
                self._words.props("clearable debounce=150 autofocus aria-label=Find")
                self._found = box("grow scroll found-sorts")
            self._forest = panel(classes="grow")
            self._details = panel(classes="side sort-details")

    @property
    def index(self) -> Index:
        assert self._index is not None
        return self._index

    async def open(self) -> None:
        name, project, self._index = self.file.value, self.session.project, None
        for part in self._found, self._forest, self._details:
            part.clear()
        path = None if name == WORDNET else project.path(name)
        version = await self.session.in_thread(project.version) if path else 0
        index = await self.session.in_thread(_index, path, version)
        if name != self.file.value:
            return
        self._index = index
        hierarchy, asked = self.index.hierarchy, self.session.query.get("sort")
        if asked and asked not in hierarchy:
            self._words.value = asked
        preferred = asked, *hierarchy.own_sorts[:1], ROOT
        self._go_to(next(hierarchy.canonical(w) for w in preferred if w and w in hierarchy))
        self._search()

    def _search(self) -> None:
        if self._index is None:
            return
        text, hierarchy = (self._words.value or "").strip(), self.index.hierarchy
        found = self.index.find(text) if text else dict.fromkeys(hierarchy.own_sorts, "")
        with self._found.clear():
            paged(lambda sort: self._result(sort, found[sort]), list(found))
            if text and not found:
                empty("Nothing is found", "Try the word's dictionary form.")
            elif not found:
                ui.label("Type a noun or a verb to see its senses.").classes("muted")

    def _result(self, sort: str, word: str) -> None:
        above = " < ".join(self.index.path(sort)[-2:-5:-1])
        named = word in ("", sort) or sort.replace("_", " ").partition(".")[0] == word
        title = sort if named else f"{sort} ({word})"
        list_item(title, above and f"< {above}", partial(self._go_to, sort))

    def _go_to(self, sort: str) -> None:
        self._path = path = self.index.path(sort)
        keys = [_STEP.join(path[: n + 1]) for n in range(len(path))]
        self._opened, self._whole = {"", *keys}, {keys[-1]}
        with self._forest.clear():
            tree = ui.tree(self._nodes("")).props("dense no-transition no-selection-unset")
            self._tree = tree.classes("grow scroll").expand(keys).select(keys[-1])
            tree.add_slot("default-header", _LABEL)
            tree.on_expand(lambda event: self._grow(self._opened, event.value or ()))
            tree.on_select(lambda event: self._select(event.value))
        self.session.client.run_javascript(_REVEAL)
        self._describe(sort)

    def _nodes(self, key: str) -> list[dict[str, Any]]:
        """The children of a node. Those of one that was never opened are not looked up."""
        hierarchy, start, path = self.index.hierarchy, key and key + _STEP, key.split(_STEP)
        names = some = hierarchy.children(path[-1]) if key else hierarchy.roots()
        depth = len(path) if key else 0
        if key not in self._opened:
            some = ()
        elif key not in self._whole and self._path[:depth] == path[:depth] and len(names) > AROUND:
            some = (self._path[depth],)
        nodes = [
            {"id": start + name, "label": printable(name), "children": self._nodes(start + name)}
            for name in some
        ]
        more = f"{len(names) - len(some):,} {'more' if key else 'other roots'}…"
        return [*nodes, {"id": key + _STEP, "label": more}] if len(some) < len(names) else nodes

    def _grow(self, known: set[str], keys: Sequence[str]) -> None:
        known.update(keys)
        self._tree.props["nodes"] = self._nodes("")

    def _select(self, key: str | None) -> None:
        if key and key.endswith(_STEP):
            self._grow(self._whole, [key[:-1]])
        elif key:
            self._describe(key.rpartition(_STEP)[2])

    def _describe(self, sort: str) -> None:
        index, hierarchy = self.index, self.index.hierarchy
        self.session.remember(sort=sort)
        goal = f"isa(X, {legible(quote_atom(sort))})"
        with self._details.clear():
            user_text(sort, "heading").props("role=heading aria-level=2")
            for title, names in {"Words": index.words(sort), **index.declarations(sort)}.items():
                if names:
                    ui.label(title).classes("subheading")
                    user_text(", ".join(names[:500]) + (", …" if names[500:] else ""))
            self._relatives("Above", hierarchy.ancestors(sort))
            self._relatives("Directly below", hierarchy.children(sort))
            self._relatives("Disjoint from", index.disjoint(sort))
            if signatures := index.signatures(sort):
                ui.label(f"Signatures ({len(signatures):,})").classes("subheading")
                paged(lambda text: user_text(text, "code"), signatures, 20)
            ui.label("In a rule").classes("subheading")
            user_text(goal, "code")
            file = None if self.file.value == WORDNET else self.file.value
            place = url("/queries", goal=f"{goal}, text(X, Text)", sorts=file)
            ui.link("Find it in the documents", place)

    def _relatives(self, title: str, sorts: Sequence[str]) -> None:
        def show(sort: str) -> None:
            with ui.element("button").classes("tag").on("click", partial(self._go_to, sort)):
                user_text(sort)

        if sorts:
            ui.label(f"{title} ({len(sorts):,})").classes("subheading")
            with box("toolbar relatives"):
                paged(show, sorts, 40)
