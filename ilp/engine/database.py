"""Answers to one goal for many inputs at once, from a table of facts or from SWI-Prolog."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Rational, Real
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ilp.tasks.modes import COMPARISONS, Mode
from ilp.tasks.program import PrologProgram
from prolog.errors import SortalError
from prolog.interning import Floats, Ids, Indicator, Tables, number_rows, ranges
from prolog.knowledge_base import KnowledgeBase
from prolog.terms import ANONYMOUS, Compound, Term, Var, format_term, substitute, variables

Columns: TypeAlias = Mapping[Var, Ids]
Answers: TypeAlias = tuple[Ids, dict[Var, Ids]]  # Each answer's input row, and its new variables.

MAX_ROWS = 20_000_000
SPARSE = 4  # Keys this far apart are searched, since an array of offsets would be mostly empty.
COMPARE = {(name, 2): test for name, test in COMPARISONS.items()}
_MOST_CALLS_AT_ONCE = 64
_SAME = {("=", 2): True, ("==", 2): True, ("\\=", 2): False, ("\\==", 2): False}


class JoinTooLarge(SortalError):
    def __init__(self, goal: Term) -> None:
        super().__init__(
            f"{format_term(goal)} gives more than {MAX_ROWS:,} bindings",
            remedy="Put the literals that bind its variables before it.",
        )


class OpenAnswer(SortalError):
    def __init__(self, goal: Term) -> None:
        super().__init__(f"{format_term(goal)} succeeds without binding all of its variables")


class Database:
    """Tables of facts, and a Prolog program that may call them.

    Prolog starts only when a goal needs it, is given only the tables that the goal can reach,
    and answers each distinct call once. A call may take `inferences`, if that is given.
    """

    def __init__(
        self, tables: Tables, program: PrologProgram | None = None, inferences: int | None = None
    ) -> None:
        self.tables, self.symbols = tables, tables.symbols
        self.program, self._inferences = program or PrologProgram(), inferences
        self._loaded: set[Indicator] = set()
        self._indexes: dict[tuple[object, ...], _Index] = {}
        self._answers: dict[object, dict[tuple[int, ...], list[list[int]]]] = defaultdict(dict)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.program.close()

    def prolog_for(self, goal: Term) -> KnowledgeBase:
        """The knowledge base, with everything loaded that `goal` may need."""
        prolog, reachable = self.program.prolog, self.program.reachable(goal)
        if self._inferences is not None:
            prolog.limits = prolog.limits.but(inferences=self._inferences)
        for indicator in self.tables.rows:
            if indicator[0] in reachable and indicator not in self._loaded:
                prolog.add_facts(indicator[0], self.tables.facts(indicator), indicator[1])
                self._loaded.add(indicator)
        return prolog

    def replace(self, tables: Mapping[str, Sequence[Ids]]) -> None:
        """Give some predicates these columns, in place of any facts that they had."""
        for name, columns in tables.items():
            self.tables.rows.pop((name, arity := len(columns)), None)
            self.tables.add(name, *columns)
            if (name, arity) in self._loaded:
                self.program.prolog.retract(Compound(name, (ANONYMOUS,) * arity))
                self._loaded.remove((name, arity))
        self._indexes = {key: i for key, i in self._indexes.items() if key[0] not in tables}
        self._answers.clear()

    def solve(self, goal: Term, known: Columns, size: int) -> Answers:
        """Every answer to `goal` for each of `size` rows of known variables, in row order."""
        if isinstance(goal, Compound) and all(map(_is_flat, goal.args)):
            if goal.indicator in self.tables:
                return self._look_up(goal, known, size)
            if goal.indicator in COMPARE:
                left, right = (self._numbers(arg, known, size) for arg in goal.args)
                if not np.isnan(left + right).any():
                    return np.flatnonzero(COMPARE[goal.indicator](left, right)), {}
            if goal.indicator in _SAME and (answers := self._equate(goal, known, size)):
                return answers
            match goal:
                case Compound("memberchk", (Var() as value, tuple(items))) if value in known:
                    return np.flatnonzero(np.isin(known[value], self.symbols.ids(items))), {}
        return self.prove(goal, known, size, variables(goal))

    def _equate(self, goal: Compound, known: Columns, size: int) -> Answers | None:
        free = [arg for arg in goal.args if isinstance(arg, Var) and arg not in known]
        sides = [
            known[arg] if isinstance(arg, Var) else np.full(size, self.symbols.id(arg))
            for arg in goal.args
            if arg not in free
        ]
        if not free:
            return np.flatnonzero((sides[0] == sides[1]) == _SAME[goal.indicator]), {}
        return (np.arange(size), {free[0]: sides[0]}) if sides and goal.name == "=" else None

    def magnitudes(self, ids: Ids) -> Floats:
        """Floats in the order of these numbers, and NaN for other terms. Where a float cannot
        hold one of the numbers exactly, they are all ranks."""
        numbers, terms = self.symbols.numbers(ids), self.symbols.terms
        if not any(isinstance(terms[n], Rational) for n in np.unique(ids[np.isnan(numbers)])):
            return numbers
        distinct, place = np.unique(ids, return_inverse=True)
        values: list[Any] = [terms[n] for n in distinct]
        ordered = sorted({v for v in values if isinstance(v, Real) and v == v})
        rank = {value: float(n) for n, value in enumerate(ordered)}
        return np.array([rank.get(value, np.nan) for value in values])[place]

    def ranks(self, ids: Ids, threshold: Mode) -> Floats:
        """Floats in the order in which a threshold compares these terms, and NaN for others."""
        if not threshold.orders_atoms:
            return self.magnitudes(ids)
        distinct, place = np.unique(ids, return_inverse=True)
        values = [self.symbols.terms[n] for n in distinct]
        atoms = sorted(value for value in values if isinstance(value, str))
        rank: dict[Term, float] = {atom: float(n) for n, atom in enumerate(atoms)}
        return np.array([rank.get(value, np.nan) for value in values])[place]

    def _numbers(self, term: Term, known: Columns, size: int) -> Floats:
        if isinstance(term, Var):
            return self.symbols.numbers(known[term]) if term in known else np.full(size, np.nan)
        return self.symbols.numbers(np.full(size, self.symbols.id(term)))

    def _look_up(self, goal: Compound, known: Columns, size: int) -> Answers:
        places = {arg: place for place, arg in enumerate(goal.args) if isinstance(arg, Var)}
        inputs = {place: known[var] for var, place in places.items() if var in known}
        index = self._index(goal, places, tuple(inputs))
        if not index.keys:
            starts, counts = np.zeros(size, np.intp), np.full(size, len(index.table))
        elif len(places) == 1:
            present = np.zeros(len(self.symbols), bool)
            present[index.table[:, index.keys[0]]] = True
            return np.flatnonzero(present[inputs[index.keys[0]]]), {}
        else:
            starts, counts = index.find([inputs.pop(key) for key in index.keys])
        if counts.sum() > MAX_ROWS:
            raise JoinTooLarge(goal)
        if counts.max(initial=0) <= 1:
            rows = np.flatnonzero(counts)
            facts = starts[rows]
        else:
            rows, facts = ranges(starts, counts)
        for place, column in inputs.items():
            agree = index.table[facts, place] == column[rows]
            rows, facts = rows[agree], facts[agree]
        new = {var: index.table[:, place] for var, place in places.items() if var not in known}
        return rows, {var: column[facts].astype(np.intp) for var, column in new.items()}

    def _index(
        self, goal: Compound, places: Mapping[Var, int], inputs: tuple[int, ...]
    ) -> "_Index":
        # Each argument is the id of a constant, or the complement of the place of a variable.
        pattern = [~places[a] if isinstance(a, Var) else self.symbols.id(a) for a in goal.args]
        name = goal.name, tuple(pattern), inputs, len(self.tables.rows[goal.indicator])
        if name not in self._indexes:
            table = self.tables.rows[goal.indicator]
            for place, wanted in enumerate(pattern):
                if wanted != ~place:
                    table = table[table[:, place] == (table[:, ~wanted] if wanted < 0 else wanted)]
            keys = inputs
            if len(inputs) > 2:
                keys = tuple(sorted(inputs, key=lambda place: len(np.unique(table[:, place])))[-2:])
            if keys and len(places) > 1:
                table = table[np.lexsort([table[:, key] for key in reversed(keys)])]
            self._indexes[name] = _Index(table, keys)
        return self._indexes[name]

    def prove(self, goal: Term, known: Columns, size: int, wanted: Collection[Var]) -> Answers:
        """Like `solve`, but always in Prolog, and only for the wanted variables."""
        inputs = [var for var in variables(goal) if var in known]
        outputs = [var for var in variables(goal) if var in wanted and var not in known]
        first, call_of_row = number_rows((known[var] for var in inputs), size)
        calls = list(zip(*(known[var][first].tolist() for var in inputs), strict=True))
        calls = calls if inputs else [()] * len(first)
        order = dict.fromkeys([*inputs, *outputs, *variables(goal)])
        renamed = substitute(goal, {var: Var(f"V{n}") for n, var in enumerate(order)})
        answers = self._answers[format_term(renamed), len(inputs), len(outputs)]
        if missing := [call for call in calls if call not in answers]:
            answers.update(zip(missing, self._ask(goal, inputs, missing, outputs), strict=True))
        counts = np.array([len(answers[call]) for call in calls], np.intp)
        if counts[call_of_row].sum() > MAX_ROWS:
            raise JoinTooLarge(goal)
        values = np.array([row for call in calls for row in answers[call]], np.intp)
        rows, found = ranges((np.cumsum(counts) - counts)[call_of_row], counts[call_of_row])
        table = values.reshape(len(values), len(outputs))[found]
        return rows, dict(zip(outputs, table.T, strict=True))

    def _ask(
        self, goal: Term, inputs: list[Var], calls: list[tuple[int, ...]], outputs: list[Var]
    ) -> list[list[list[int]]]:
        """Call Prolog in growing batches, so that a goal that loops is reported early."""
        prolog, recall = self.prolog_for(goal), None if outputs else 1
        answers: list[list[list[int]]] = []
        while (done := len(answers)) < len(calls):
            batch = calls[done : done + min(done + 1, _MOST_CALLS_AT_ONCE)]
            rows = [tuple(self.symbols.terms[value] for value in call) for call in batch]
            outcomes = prolog.solve_each(goal, inputs, rows, outputs, recall)
            for row, outcome in zip(rows, outcomes, strict=True):
                if outcome.status in ("limit", "error"):
                    call = format_term(substitute(goal, dict(zip(inputs, row, strict=True))))
                    # The knowledge base's advice is about its own options, which are not offered.
                    cause = outcome.message.replace(", or raise `inferences`", "")
                    raise SortalError(f"the call {call} did not finish: {cause}")
                if any(map(variables, outcome.answers)):
                    raise OpenAnswer(goal)
                answers.append([list(map(self.symbols.id, found)) for found in outcome.answers])
        return answers


@dataclass
class _Index:
    """The facts that fit a goal's constants, ordered by up to two of its inputs."""

    table: NDArray[np.int32]
    keys: tuple[int, ...]

    @cached_property
    def _offsets(self) -> tuple[int, Ids]:
        keys = self.table[:, self.keys[0]]
        below = int(keys[0]) - 1 if len(keys) else 0
        return below, np.concatenate([[0], np.cumsum(np.bincount(keys - below)), [len(keys)] * 2])

    @cached_property
    def _pairs(self) -> Ids:
        first, second = self.table[:, self.keys].T.astype(np.intp)
        pairs: Ids = first << 32 | second
        return pairs

    def find(self, values: list[Ids]) -> tuple[Ids, Ids]:
        """Where the facts for each row of values start, and how many there are."""
        if len(values) == 2:
            pairs = values[0] << 32 | values[1]
            starts = np.searchsorted(self._pairs, pairs)
            return starts, np.searchsorted(self._pairs, pairs, "right") - starts
        keys = self.table[:, self.keys[0]]
        if len(keys) and SPARSE * (len(keys) + len(values[0])) < keys[-1] - keys[0]:
            starts = keys.searchsorted(values[0])
            return starts, keys.searchsorted(values[0], "right") - starts
        below, offsets = self._offsets
        place = values[0] - below
        starts = offsets.take(place, mode="clip")
        return starts, offsets[1:].take(place, mode="clip") - starts


def _is_flat(argument: Term) -> bool:
    return isinstance(argument, str | Var | int) or not variables(argument)
