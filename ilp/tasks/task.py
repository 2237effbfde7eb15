"""A relational learning task, from whichever format, and the checks made before learning."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ilp.tasks.examples import Examples
from ilp.tasks.modes import Argument, Mode, flat_mode
from ilp.tasks.overlap import comparable
from ilp.tasks.program import Indicator, PrologProgram
from prolog.errors import Place, suggestion, warn
from prolog.terms import Compound, Term, format_indicator

if TYPE_CHECKING:
    from sorts import Hierarchy

MAX_BODY = 6  # Body literals, where a task sets no limit.
Places = Mapping[Indicator, tuple[Place, int | None]]


@dataclass(frozen=True)
class Bias:
    """What a task declares about its clauses. `None` leaves the choice to the learner."""

    max_body: int | None = None  # Literals in a body.
    max_variables: int | None = None
    max_clauses: int | None = None
    depth: int | None = None  # Literals between a head's variable and any other.
    # Whether a literal with no new variable counts as a level too, as under Aleph's `i`.
    depth_bounds_tests: bool = False
    noise: int | None = None  # Negative examples that one clause may cover.
    min_positives: int | None = None
    min_precision: float | None = None
    variables_of_type: Mapping[str, int] = field(default_factory=dict)  # The most in a clause.
    invent: bool = False  # Whether a program may define predicates of its own.
    # Whether the targets that have body modes may call one another in a cycle, or themselves.
    recursive: bool = True
    # If there are any, every clause is an instance of one. Each is a term in Metagol's notation,
    # `metarule(Existentials, Head, Body)`, as in `metarule([P, Q], [P, A, B], [[Q, B, A]])`.
    metarules: tuple[Compound, ...] = ()
    # For messages: the setting behind each field above, such as "set(i, 2) at a.b:4".
    declared: Mapping[str, str] = field(default_factory=dict)
    # The constants of a type from the smallest up, for showing that a recursion descends.
    orders: Mapping[str, tuple[Term, ...]] = field(default_factory=dict)


@dataclass(frozen=True)
class Task:
    """Examples are ground, and of any target. A target may be called if it has a body mode."""

    name: str
    heads: tuple[Mode, ...]
    modes: tuple[Mode, ...]
    positives: tuple[Compound, ...]
    negatives: tuple[Compound, ...]
    background: PrologProgram
    bias: Bias = field(default_factory=Bias)
    hierarchy: "Hierarchy | None" = None
    source: Path | None = None  # The file of its background knowledge.
    infers_modes: bool = False  # Whether the modes are inferred, and not the user's.
    # The positives and negatives as they were read, with their files and lines.
    read: tuple[Examples, ...] = field(default=(), repr=False, compare=False)

    def __post_init__(self) -> None:
        if self.hierarchy is not None and self.hierarchy is not self.background.hierarchy:
            object.__setattr__(self, "background", self.background.with_sorts(self.hierarchy))

    @property
    def targets(self) -> tuple[Indicator, ...]:
        return tuple(dict.fromkeys(head.goal.indicator for head in self.heads))

    @property
    def max_body(self) -> int:
        return MAX_BODY if self.bias.max_body is None else self.bias.max_body

    @property
    def may_recur(self) -> bool:
        called = (declared.goal.indicator for declared in self.modes)
        return self.bias.recursive and not set(self.targets).isdisjoint(called)

    def comparable(self, one: str, other: str) -> bool:
        """Whether one variable may have both types: they are the same, or sorts that overlap."""
        return comparable(self.hierarchy, one, other)

    def __enter__(self) -> "Task":
        return self

    def __exit__(self, *exception: object) -> None:
        self.background.close()


def defined_predicates(
    program: PrologProgram, places: Places, has_sorts: bool
) -> dict[Indicator, str]:
    """The kinds of the body predicates that can be called. The others are reported."""
    kinds = program.predicate_kinds(list(places))
    missing = [predicate for predicate, kind in kinds.items() if kind == "undefined"]
    for predicate in missing:
        del kinds[predicate]
        if not (has_sorts and predicate == ("isa", 2)):
            cause = f"{format_indicator(*predicate)} is not defined, so no clause will use it"
            warn(cause + _hint(program, predicate), *places[predicate])
    for name, arity, file, line in program.undefined_calls(kinds):
        cause = f"this rule calls {format_indicator(name, arity)}, which is not defined"
        warn(cause + _hint(program, (name, arity)), program.given_name(file), line or None)
    return kinds


def _hint(program: PrologProgram, predicate: Indicator) -> str:
    known = [format_indicator(*other) for other, count in program.own_predicates().items() if count]
    wanted = format_indicator(*predicate)
    # A name that differs only in a digit is a sibling, not a misspelling.
    close = suggestion(wanted, (other for other in known if not _siblings(other, wanted)))
    return f". {close}" if close else ""


def _siblings(one: str, other: str) -> bool:
    stems = {text.rpartition("/")[0] for text in (one, other)}
    return len(stems) == 2 and len({stem.rstrip("0123456789") for stem in stems}) == 1


def with_aggregates_unbound(task: Task) -> Task:
    """An argument that moded tabling merges must be unbound in a call, so `=` tests it afterwards.

    It gets a type of its own, so that no variable of the clause is put there but a new one.
    """
    goal = "sortal_inspection:aggregated(Name, Arity, Place)"
    rows: Any = task.background.using("inspection").solutions(goal)
    merged = {((row["Name"], row["Arity"]), row["Place"]) for row in rows}
    modes = []
    for old in task.modes:
        arguments = list(old.arguments)
        for argument, place in old.places.items():
            if (old.goal.indicator, place) in merged and not old.negated:
                own = f"{old.goal.name}_{argument.type}"
                arguments[arguments.index(argument)] = Argument(argument.variable, "-", own)
                modes.append(flat_mode("=", "+" + argument.direction, [own, argument.type]))
        new = Mode(old.goal, tuple(arguments), old.determinate, recall=old.recall)
        modes.append(old if new.arguments == old.arguments else new)
    return replace(task, modes=tuple(dict.fromkeys(modes)))
