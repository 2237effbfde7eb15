"""A clause under construction, as a sequence of steps, and its conversion to readable Prolog."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from ilp.engine.bindings import Bindings
from ilp.induction.naming import named_after, named_by_type
from ilp.tasks.modes import Mode
from prolog.interning import Floats, Ids
from prolog.terms import Clause, Compound, Term, Var, compound, conjunction, substitute, variables

if TYPE_CHECKING:
    from scipy import sparse


class Link(NamedTuple):
    """One literal, with its mode and the types of the variables that it introduces."""

    mode: Mode
    literal: Compound
    outputs: dict[Var, str]

    @classmethod
    def of(
        cls, declared: Mode, inputs: Iterable[Var], constants: Iterable[Term], fresh: Iterator[Var]
    ) -> "Link":
        """A call of the mode, with a fresh variable for each output."""
        outputs = {next(fresh): output.type for output in declared.outputs}
        arguments = (*declared.inputs, *declared.constants, *declared.outputs)
        pairs = zip(arguments, (*inputs, *constants, *outputs), strict=True)
        return cls(declared, declared.literal({a.variable: value for a, value in pairs}), outputs)


class Step(NamedTuple):
    """Literals that are added to a clause, or dropped from it, together."""

    links: tuple[Link, ...]
    negated: bool = False

    @property
    def goals(self) -> tuple[Term, ...]:
        literals = tuple(link.literal for link in self.links)
        return (compound("\\+", conjunction(literals)),) if self.negated else literals

    @property
    def unifies(self) -> bool:
        """True for `A = B`, which is no literal of the final clause: A and B become one."""
        literal = self.links[0].literal
        if literal.name != "=" or self.negated:
            return False
        return len(literal.args) == 2 and all(isinstance(side, Var) for side in literal.args)


Steps = tuple[Step, ...]


def length(steps: Sequence[Step]) -> int:
    return sum(len(step.links) for step in steps if not step.unifies)


def goals(steps: Sequence[Step]) -> list[Term]:
    return [goal for step in steps for goal in step.goals]


class PartialClause(Protocol):
    """A clause during the search, with the examples that it covers and its refinements."""

    @property
    def steps(self) -> Steps: ...

    @property
    def covered(self) -> Ids: ...

    @property
    def bindings(self) -> Bindings: ...

    def specializations(self, bindings: Bindings) -> Iterator["Specializations"]:
        """Its refinements, evaluated on a subset of its bindings."""


class Specializations(NamedTuple):
    """Some refinements of one partial clause, as the columns of a matrix."""

    matrix: "sparse.csr_array"
    rows: Ids  # The row of each binding.
    length: Floats  # The literals that each column adds, and infinity where a limit forbids it.
    refine: Callable[[int, bool], PartialClause | None]  # From a column, and whether to negate it.
    negatable: bool = False
    lookahead: Sequence[int] = ()  # The columns that only introduce variables.
    # A negation is true nearly everywhere, so its column has the rows where it is false. `bases`
    # then names a column with the rows where it is true or false, and is -1 for other columns.
    bases: Ids | None = None

    def totals(self, stored: Floats) -> Floats:
        """From sums over the entries of each column, the sums over the rows where it is true."""
        if self.bases is None:
            return stored
        return np.where(self.bases < 0, stored, stored[..., self.bases] - stored)


def readable_body(steps: Sequence[Step], head: Mapping[Var, str]) -> tuple[Term, ...]:
    """The goals, without repeated determinate literals, and with variables named by type."""
    names: dict[Var, Term] = {}
    taken = Counter(var.name for var in head)
    outputs_of: dict[Term, tuple[Term, ...]] = {}
    body: list[Term] = []
    for step in sorted(steps, key=lambda step: step.negated):
        links = []
        for link in step.links:
            call = substitute(link.literal, names | dict.fromkeys(link.outputs, Var("_")))
            if link.mode.determinate and call in outputs_of and link is not step.links[-1]:
                names.update(zip(link.outputs, outputs_of[call], strict=True))
                continue
            for var, kind in link.outputs.items():
                names[var] = named_after(kind, taken)
            if not step.negated:
                outputs_of[call] = tuple(names[var] for var in link.outputs)
            links.append(link)
        body += [substitute(goal, names) for goal in Step(tuple(links), step.negated).goals]
    return tuple(body)


def readable_clause(head: Compound, types: Mapping[Var, str], steps: Sequence[Step]) -> Clause:
    """A clause with its equated variables unified, and each variable named after its type."""
    types = {**types, **{v: t for s in steps for link in s.links for v, t in link.outputs.items()}}
    literals = (head, *goals([step for step in steps if not step.unifies]))
    merged = substitute(literals, unified(steps, list(types)))
    assert isinstance(merged, tuple)
    return named_by_type(Clause(merged[0], tuple(dict.fromkeys(merged[1:]))), types)


def unified(steps: Sequence[Step], order: Sequence[Var]) -> dict[Var, Var]:
    """For each variable that is equated with an earlier one, the earliest."""
    same: dict[Var, Var] = {}
    for step in steps:
        if step.unifies:
            ends = {same.get(var, var) for var in variables(step.goals)}
            first = min(ends, key=order.index)
            same = {var: first if end in ends else end for var, end in same.items()}
            same |= dict.fromkeys(ends - {first}, first)
    return same
