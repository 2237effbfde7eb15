"""Ground facts as tables of integers, one row for each fact and one column for each argument."""

from collections.abc import Iterable, Iterator
from itertools import count, filterfalse
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from prolog.terms import Term, format_term, quote_atom

Ids: TypeAlias = NDArray[np.intp]
Floats: TypeAlias = NDArray[np.float64]
Mask: TypeAlias = NDArray[np.bool_]
Indicator: TypeAlias = tuple[str, int]

EXACT_IN_A_FLOAT = 2**53


class Symbols:
    """Numbers ground terms from 0, so that two ids are equal when their terms unify."""

    def __init__(self) -> None:
        self.terms: list[Term] = []
        self._ids: dict[object, int] = {}
        self._numbers: Floats = np.empty(0)

    def __len__(self) -> int:
        return len(self.terms)

    def id(self, term: Term) -> int:
        # Python takes 1 and 1.0 for the same key, and Prolog does not.
        key = term if type(term) in (str, int) else (format_term(term),)
        found = self._ids.setdefault(key, len(self.terms))
        if found == len(self.terms):
            self.terms.append(term)
        return found

    def ids(self, terms: Iterable[Term]) -> Ids:
        terms = list(terms)
        if not set(map(type, terms)) <= {str, int}:
            return np.fromiter(map(self.id, terms), np.intp, len(terms))
        new = list(filterfalse(self._ids.__contains__, dict.fromkeys(terms)))
        self._ids.update(zip(new, count(len(self.terms))))
        self.terms += new
        return np.fromiter(map(self._ids.__getitem__, terms), np.intp, len(terms))

    def integers(self, values: ArrayLike) -> Ids:
        distinct, inverse = np.unique(values, return_inverse=True)
        return self.ids(distinct.tolist())[inverse]

    def numbers(self, ids: Ids) -> Floats:
        """The value of each id, or NaN where a float cannot stand for it."""
        if len(self._numbers) < len(self.terms):
            more = [
                term if isinstance(term, int | float) and abs(term) < EXACT_IN_A_FLOAT else np.nan
                for term in self.terms[len(self._numbers) :]
            ]
            self._numbers = np.concatenate([self._numbers, more])
        return self._numbers[ids]


class Tables:
    """The facts of several predicates over one set of symbols."""

    def __init__(self) -> None:
        self.symbols = Symbols()
        self.rows: dict[Indicator, NDArray[np.int32]] = {}

    def __contains__(self, indicator: Indicator) -> bool:
        return indicator in self.rows

    def add(self, name: str, *columns: Ids) -> None:
        block = np.array(columns, dtype=np.int32).T
        old = self.rows.get((name, len(columns)))
        self.rows[name, len(columns)] = block if old is None else np.concatenate([old, block])

    def add_terms(self, name: str, arity: int, rows: Iterable[tuple[Term, ...]]) -> None:
        ids = self.symbols.ids(term for row in rows for term in row)
        self.add(name, *ids.reshape(-1, arity).T)

    def facts(self, indicator: Indicator) -> Iterator[tuple[Term, ...]]:
        term = self.symbols.terms.__getitem__
        return zip(*(map(term, column.tolist()) for column in self.rows[indicator].T), strict=True)

    def source(self) -> Iterator[str]:
        """The lines of a Prolog program that holds these facts."""
        printed = [format_term((term,))[1:-1] for term in self.symbols.terms].__getitem__
        for (name, arity), table in self.rows.items():
            functor = quote_atom(name)
            yield f"\n:- dynamic({functor}/{arity}).\n"
            for row in zip(*(map(printed, column.tolist()) for column in table.T), strict=True):
                yield f"{functor}({', '.join(row)}).\n"


def ranges(starts: Ids, counts: Ids) -> tuple[Ids, Ids]:
    """All of `range(start, start + count)` for each pair: the pair it came from, and the number."""
    origin = np.repeat(np.arange(len(starts)), counts)
    return origin, np.arange(len(origin)) + (starts - (np.cumsum(counts) - counts))[origin]


def number_rows(columns: Iterable[Ids], size: int) -> tuple[Ids, Ids]:
    """Where each distinct row first occurs, in sorted order, and each row's place in that list."""
    first, code = np.zeros(min(size, 1), np.intp), np.zeros(size, np.intp)
    for column in columns:
        _, first, code = np.unique((code << 32) | column, return_index=True, return_inverse=True)
    return first, code
