"""What DIAL compiles to: definitions made of clauses, and a clause while it is being built.

A position is the gap before a token, or the end of a document, and is an integer. A pattern is a
relation whose first two arguments are the positions at which it starts and ends.

In a `hiding` block, a hidden token matches nothing, and may stand between any two elements.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count
from typing import NamedTuple

from ilp.patterns.compile.scope import Scope
from ilp.patterns.syntax.tree import Node
from prolog.errors import SortalError
from prolog.terms import Clause, Compound, Term, Var, compound, conjunction, conjuncts

PREFIX = "dial "  # Starts the name of every definition.
BACKWARDS = " <- backwards"  # Ends the name of a repetition that is evaluated from its end.
AS_WRITTEN: Term = ()

P, Q, R = Var("P"), Var("Q"), Var("R")


class Value(NamedTuple):
    """What a DIAL variable holds: a range of positions, and any text that replaces theirs."""

    start: Term
    end: Term
    text: Term = AS_WRITTEN


NOTHING = Value(0, 0)


@dataclass(frozen=True)
class Definition:
    """One predicate of the compiled program.

    Its kind is `stored` (a table of all its matches), `demand` (a helper, evaluated only at the
    positions where it is called), `facts` (its `rows`), `select` or `total` (one clause that
    aggregates a lower stratum), or `python`.
    """

    name: str
    arity: int
    kind: str
    origin: Node = field(compare=False)
    clauses: tuple[Clause, ...] = ()
    rows: tuple[tuple[Term, ...], ...] = ()

    @cached_property
    def calls(self) -> dict[str, bool]:
        """The definitions that it calls, and whether each must be complete first."""
        calls: dict[str, bool] = {}
        for clause in self.clauses:
            for name, strict in _calls(clause.body, False):
                calls[name] = calls.get(name, False) or strict
        return calls


def _calls(goals: Iterable[Term], strict: bool) -> Iterator[tuple[str, bool]]:
    for goal in goals:
        assert isinstance(goal, Compound)
        if goal.name.startswith(PREFIX):
            yield goal.name, strict
        elif goal.name in ("\\+", "dial_select", "dial_total"):
            yield from _calls(conjuncts(goal.args[-1]), True)


@dataclass
class Context:
    """What the clauses of one statement share."""

    scope: Scope
    hidden: tuple[Node, ...] = ()  # The patterns of the `hiding` blocks around it.
    definitions: dict[str, Definition] = field(default_factory=dict)
    problems: list[SortalError] = field(default_factory=list)
    exports: dict[str, tuple[str, ...]] = field(default_factory=dict)  # The variables of helpers.

    def add(self, name: str, kind: str, origin: Node, clauses: Iterable[Clause]) -> str:
        made = tuple(clauses)
        assert isinstance(made[0].head, Compound)
        self.definitions[name] = Definition(name, len(made[0].head.args), kind, origin, made)
        return name

    def define(self, kind: str, origin: Node, clause: Clause) -> Compound:
        """Add a definition of one clause, and return its head."""
        assert isinstance(clause.head, Compound)
        self.add(clause.head.name, kind, origin, [clause])
        return clause.head

    def name(self, title: str) -> str:
        """The name of a definition, which depends on what is hidden."""
        return PREFIX + title + "".join(f" hiding {node.text}" for node in self.hidden)

    def helper(
        self, title: str, kind: str, origin: Node, clauses: Callable[[str], Iterable[Clause]]
    ) -> str:
        """A definition that is named after its source text, so that equal ones are shared."""
        name = self.name(title)
        return name if name in self.definitions else self.add(name, kind, origin, clauses(name))

    def unhidden(self) -> "Context":
        return replace(self, hidden=())

    @property
    def hidden_name(self) -> str:
        """The name of the definition with the matches of the hidden patterns."""
        return f"{PREFIX}hidden " + " | ".join(node.text for node in self.hidden)

    def is_hidden(self, position: Term) -> Term:
        """The goal that the token at a position is hidden."""
        body = Body(self, [compound(self.hidden_name, Q, R), compound("dial_between", Q, P, R)])
        return compound(body.as_helper("covered", self.hidden[0], P), position)


@dataclass
class Body:
    context: Context
    goals: list[Term] = field(default_factory=list)
    values: dict[str, Value] = field(default_factory=dict)
    numbers: Iterator[int] = field(default_factory=count)

    @classmethod
    def opening(cls, context: Context) -> tuple["Body", Var]:
        """A new body, and the position at which it starts."""
        body = cls(context)
        start = body.fresh()
        body.add("dial_position", start)
        return body, start

    @property
    def scope(self) -> Scope:
        return self.context.scope

    def fresh(self, prefix: str = "P") -> Var:
        return Var(f"{prefix}{next(self.numbers)}")

    def fresh_value(self) -> Value:
        return Value(self.fresh(), self.fresh(), self.fresh("X"))

    def add(self, name: str, *arguments: Term) -> None:
        self.goals.append(Compound(name, arguments))

    def aside(self) -> "Body":
        """An empty body in the same clause, as for a negation. Its bindings stay local."""
        return Body(self.context, [], dict(self.values), self.numbers)

    def deny(self, *goals: Term) -> None:
        self.add("\\+", conjunction(goals))

    def bind(self, name: Node, value: Value) -> None:
        if name.kind != "name":
            remedy = "Bind a variable, and test it: verify(Same(x, ...))."
            raise name.problem(f"{name.text:.40} is not a variable", remedy)
        if name.value in self.values:
            remedy = "Use another name. verify(Same(a, b)) asks for the same words."
            raise name.problem(f"{name.value} is bound twice", remedy)
        if name.value != "_":
            self.values[name.value] = value

    def clause(self, name: str, *arguments: Term) -> Clause:
        return Clause(compound(name, *arguments), tuple(self.goals))

    def as_helper(self, title: str, origin: Node, *arguments: Term) -> str:
        """Make this body the one clause of a stored helper, and return the helper's name."""
        return self.context.helper(title, "stored", origin, lambda n: [self.clause(n, *arguments)])

    def pass_over(self, at: Term) -> Term:
        """The same position, or the one after the hidden tokens that start there."""
        context = self.context
        if not context.hidden:
            return at

        def runs(name: str) -> Iterator[Clause]:
            step = context.is_hidden(P), compound("dial_token", P, Var("T"), Q)
            yield Clause(compound(name, P, Q), (*step, compound("\\+", context.is_hidden(Q))))
            yield Clause(compound(name, P, R), (*step, compound(name, Q, R)))

        def gaps(name: str) -> Iterator[Clause]:
            run = context.helper("run", "stored", context.hidden[0], runs)
            yield Clause(compound(name, P, P), (compound("dial_position", P),))
            yield Clause(compound(name, P, Q), (compound(run, P, Q),))

        self.add(
            context.helper("gap", "stored", context.hidden[0], gaps), at, after := self.fresh()
        )
        return after

    def require_visible(self, at: Term) -> None:
        if self.context.hidden:
            self.deny(self.context.is_hidden(at))

    def trim(self, start: Term, end: Term) -> None:
        """Require that a range neither starts nor ends with a hidden token."""
        if self.context.hidden:
            last, filled = self.fresh(), compound("<", start, end)
            self.deny(filled, self.context.is_hidden(start))
            ending = compound("dial_token", last, self.fresh("T"), end)
            self.deny(filled, ending, self.context.is_hidden(last))


def flat(values: Iterable[Value]) -> list[Term]:
    return [part for value in values for part in value]


def arguments(call: Node, least: int, most: int, usage: str) -> tuple[Node, ...]:
    if not least <= len(call.children) <= most:
        cause = f"{call.value} cannot take {len(call.children)} arguments"
        raise call.problem(cause, f"Write {call.value}({usage}).")
    return call.children
