"""Stores as Prolog predicates, read as far as a goal needs. `stored.pl` is the other end."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import cache, lru_cache
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

from case_frames.documents import Annotation
from case_frames.facts.entities import REFERS_TO, VOTED, voted_values
from case_frames.semantics.identity import Tally, Vote
from ilp.extraction.store import Store
from ilp.extraction.stored_facts import DOCUMENT, VALUE, Row, Unpacked, documents_with, merged_kinds
from ilp.extraction.stored_names import StoredNames
from ilp.extraction.stored_rows import EXTRACTION, ROW_TABLES, Atoms, selected_rows
from prolog.interning import Indicator
from prolog.swi.wire import encode, encode_row
from prolog.terms import Clause, Compound, Term, Var, compound, format_clause

MODULE = Path(__file__).with_name("stored.pl")
PAGE_ROWS, PAGE_DOCUMENTS = 2000, 100


class StoredRelations:
    """Answers Prolog's requests for rows, without repeats and without the rows in `elsewhere`."""

    def __init__(self, stores: Sequence[Store], elsewhere: Collection[Row] = ()) -> None:
        self.stores, self._elsewhere = stores, elsewhere
        self._facts = lru_cache(2 * PAGE_DOCUMENTS)(Store.facts)
        self.other_names = Tally()  # Those of the query's documents, which vote with the stores'.
        self.voted: Collection[Indicator] = VOTED
        self._recount()

    def _recount(self) -> None:
        self._names = [StoredNames(store.select, "facts") for store in self.stores]
        self.vote = Vote(self.other_names, *self._names)
        sources: list[Tally | StoredNames] = [self.other_names, *self._names]
        self._sorts_of_names = cache(lambda: {sort for each in sources for sort in each.sorts()})

    @contextmanager
    def reading(self) -> Iterator[None]:
        """One goal sees each store as it was at one moment."""
        with ExitStack() as stack:
            for store in self.stores:
                stack.enter_context(store.reading())
            stack.callback(self._facts.cache_clear)
            self._recount()
            yield

    def columns(self) -> dict[Indicator, str]:
        """Each predicate, with the kinds of its columns."""
        found = {key: DOCUMENT + VALUE * (key[1] - 1) for key in ROW_TABLES if self.stores}
        for store in self._current():
            for name, arity, kinds in store.select("SELECT * FROM sortal_predicate"):
                found[name, arity] = merged_kinds(found.get((name, arity), ""), kinds)
        return {key: kinds or VALUE * key[1] for key, kinds in found.items()}

    def shared(self) -> Iterator[Unpacked]:
        """The facts about sorts, which belong to no document."""
        for store in self._current():
            for (data,) in store.select("SELECT data FROM sortal_shared ORDER BY data"):
                yield Unpacked(data, store.path)

    def twice(self, others: Sequence[str]) -> Iterator[str]:
        """The documents whose facts two stores have, or a store and other sources."""
        for place, store in enumerate(self.stores):
            for names in (others, *(each.names("facts") for each in self.stores[:place])):
                yield from (name for name in names if store.digest(name, "facts") is not None)

    def annotations(self, document: str) -> list[Annotation]:
        """The annotations among a document's facts in the first store."""
        if (facts := self._facts(self.stores[0], document)) is None:
            return []
        found: list[Any] = facts.rows(("annotation", 2))
        spans: list[Any] = facts.rows(("span", 3)) if found else []
        offsets = {span: (start, end) for span, start, end in spans}
        return [Annotation(*offsets[span], label) for span, label in found]

    def answer(self, question: Any) -> str:
        if question == "relations":
            return encode([(name, tuple(kinds)) for (name, _), kinds in self.columns().items()])
        name, pattern, place = question.args
        indicator = name, len(pattern)
        atoms = [(at, given[0]) for at, given in enumerate(pattern) if given]
        if question.name == "document":
            numbers = range(len(self.stores))
            return _encoded([r for n in numbers for r in self._rows(n, indicator, atoms, place)])
        number, start = place or (0, "")
        rows, rest = self._page(number, indicator, atoms, start)
        following: Term = (number + 1, "") if number + 1 < len(self.stores) else "end"
        return f"[{_encoded(rows)},{encode(following if rest is None else (number, rest))}]"

    def _rows(self, number: int, indicator: Indicator, atoms: Atoms, document: str) -> list[Row]:
        if indicator in ROW_TABLES:
            return self._page(number, indicator, [(0, document), *atoms], "")[0]
        facts = self._facts(self.stores[number], document)
        rows = facts.rows(indicator, atoms) if facts else []
        if indicator not in self.voted:
            return rows
        values = voted_values(indicator, self._names[number].of_document(document), self.vote)
        new: list[Row] = [(mention, each) for mention in values for each in values[mention]]
        fitting = (row for row in new if all(row[at] == atom for at, atom in atoms))
        return [*(row for row in rows if row[0] not in values), *fitting]

    def _page(
        self, number: int, indicator: Indicator, atoms: Atoms, start: str
    ) -> tuple[list[Row], str | None]:
        """The rows of some whole documents from `start` on, and the id to go on from."""
        store, rows = self.stores[number], list[Row]()
        if store.version == 1 and indicator != EXTRACTION:
            return [], None
        if indicator in ROW_TABLES:
            with closing(selected_rows(store, indicator, atoms, start)) as found:
                for name, own in groupby(found, itemgetter(0)):
                    if len(rows) >= PAGE_ROWS:
                        return rows, name
                    rows += self._new(number, indicator, name, list(own))
            return rows, None
        names = self._documents(number, indicator, [atom for _, atom in atoms], start)
        for count, name in enumerate(names):
            if len(rows) >= PAGE_ROWS or count == PAGE_DOCUMENTS:
                return rows, name
            rows += self._rows(number, indicator, atoms, name)
        return rows, None

    def _documents(
        self, number: int, indicator: Indicator, atoms: list[str], start: str
    ) -> list[str]:
        """A page of the documents that may have these atoms, and one more. The vote may add one."""
        most, names = PAGE_DOCUMENTS + 1, []
        if indicator == REFERS_TO and atoms:
            names = self._names[number].documents(self.vote.cores(atoms[-1]), start, most)
        elif indicator in self.voted and atoms and atoms[-1] in self._sorts_of_names():
            atoms = []
        with self.stores[number].reading() as database:
            return sorted({*names, *documents_with(database, atoms, start, most)})[:most]

    def _new(self, number: int, indicator: Indicator, document: str, rows: list[Row]) -> list[Row]:
        earlier = {
            row
            for store in self.stores[:number]
            if store.version > 1 or indicator == EXTRACTION
            for row in selected_rows(store, indicator, [(0, document)], "")
        }
        return [r for r in dict.fromkeys(rows) if r not in earlier and r not in self._elsewhere]

    def _current(self) -> list[Store]:
        return [store for store in self.stores if store.version > 1]


def clause_for(indicator: Indicator) -> str:
    """The clause that forwards calls of a predicate to the stores."""
    name, arity = indicator
    arguments = tuple(Var(f"A{number}") for number in range(arity))
    body = compound(":", "sortal_stored", compound("stored", name, arguments))
    return format_clause(Clause(Compound(name, arguments), (body,))) + "\n"


def _encoded(rows: Sequence[Row]) -> str:
    return f"[{','.join(map(encode_row, rows))}]"
