"""An example's bottom clause: the most specific one that the modes allow (Muggleton 1995)."""

import math
from collections.abc import Iterator
from itertools import islice, product

import numpy as np

from ilp.engine.subsumption import as_clause, instance
from ilp.induction.background import INFERENCES, LIMIT_GROWTH, Background
from ilp.induction.naming import named_by_type
from ilp.induction.refinement.chains import RefinementSpace
from ilp.tasks.formats.read_task import open_task
from ilp.tasks.modes import Mode
from ilp.tasks.task import Task
from prolog.errors import SortalError
from prolog.support.files import FilePath
from prolog.terms import Clause, Compound, Term, Var, compound, format_term, substitute

DEPTH = 2
RECALL = 100  # Answers for each call, where the mode says `*`.
MAX_LITERALS = 20_000


def bottom_clause(
    task: Task | FilePath, example: Compound | str, depth: int | None = None
) -> Clause:
    """Saturate an example: all literals that hold of it, to a depth, with variables for terms.

    With a hierarchy, each variable that stands for a member also gets that member's own sorts.
    """
    atom = as_clause(example).head if isinstance(example, str) else example
    with open_task(task) as given:
        for head in given.heads:
            if (values := instance(head.goal, atom, {})) is not None:
                levels = depth or given.bias.depth or DEPTH
                return _Bottom(given).clause(head, values, levels)
    raise SortalError(f"no head mode fits {format_term(atom)}")


class _Bottom:
    def __init__(self, task: Task) -> None:
        self.task = task
        self.database = Background(task, math.inf, INFERENCES * LIMIT_GROWTH**2)
        self.space = RefinementSpace(self.database, (), None, 0, 0)
        self.types: dict[Var, str] = {}
        self.terms: dict[Var, int] = {}
        self.inputs: dict[Var, None] = {}

    def clause(self, head: Mode, values: dict[Var, Term], depth: int) -> Clause:
        symbols = self.database.symbols
        lifted = self._lift(head, {var: symbols.id(value) for var, value in values.items()}, "+")
        body: dict[Term, None] = {}
        for _ in range(depth):
            known = list(self.inputs)
            for declared in self.task.modes:
                literals = islice(self._literals(declared, known), MAX_LITERALS + 1)
                body.update(dict.fromkeys(literals))
                if len(body) > MAX_LITERALS:
                    cause = f"the bottom clause has more than {MAX_LITERALS:,} literals"
                    raise SortalError(cause, remedy="Lower the depth, or the modes' recall.")
        body.pop(lifted, None)
        hierarchy = self.task.hierarchy
        for var, value in self.terms.items():
            own = () if hierarchy is None else hierarchy.sorts_of(symbols.terms[value])
            body.update(dict.fromkeys(compound("isa", var, sort) for sort in own))
        return named_by_type(Clause(lifted, tuple(body)), self.types)

    def _literals(self, declared: Mode, known: list[Var]) -> Iterator[Term]:
        suits, places = self.task.comparable, [argument.variable for argument in declared.inputs]
        choices = ([v for v in known if suits(self.types[v], a.type)] for a in declared.inputs)
        for inputs in product(*choices):
            columns = [np.array([self.terms[var]]) for var in inputs]
            rows, answers = self.space.answers(declared, columns)
            kept = dict(zip(places, inputs, strict=True))
            if declared.negated:
                decided = declared.goal.indicator not in self.database.problems
                if decided and not len(rows) and len(kept) == len(declared.arguments):
                    yield compound("\\+", declared.literal(kept))
                continue
            found = ({v: int(ids[row]) for v, ids in answers.items()} for row in range(len(rows)))
            if not inputs and len(rows) > 1:  # With no input, an answer must share a known term.
                reached = {self.terms[var] for var in known}
                found = (each for each in found if reached.intersection(each.values()))
            for answer in islice(found, declared.recall or RECALL):
                yield self._lift(declared, answer, "-", kept)

    def _lift(
        self, declared: Mode, values: dict[Var, int], binds: str, kept: dict[Var, Var] | None = None
    ) -> Term:
        lifted: dict[Var, Term] = dict(kept or {})
        for argument in (a for a in declared.arguments if a.variable not in lifted):
            value = values[argument.variable]
            if argument.direction == "#":
                lifted[argument.variable] = self.database.symbols.terms[value]
                continue
            equal = (v for v, term in self.terms.items() if term == value)
            same = (v for v in equal if self.task.comparable(self.types[v], argument.type))
            lifted[argument.variable] = var = next(same, Var(f"V{len(self.terms)}"))
            self.terms[var] = value
            self.types.setdefault(var, argument.type)
            if argument.direction == binds:
                self.inputs[var] = None
        return substitute(declared.goal, lifted)
