"""Mode declarations: the literals that a clause may use, in Aleph's notation."""

import operator
import re
from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from prolog.errors import Place, SortalError
from prolog.terms import (
    Compound,
    Term,
    Var,
    conjunction,
    conjuncts,
    format_term,
    quote_atom,
    substitute,
)

COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "=<": operator.le,
    ">=": operator.ge,
    "<": operator.lt,
    ">": operator.gt,
}
ISA = "isa", 2
_CONVERSE = {"=<": ">=", ">=": "=<", "<": ">", ">": "<"}


@dataclass(frozen=True)
class Argument:
    variable: Var
    direction: str  # "+" for an input, "-" for an output and "#" for a constant.
    type: str


@dataclass(frozen=True)
class Mode:
    goal: Compound  # The literal, with a variable for each argument.
    arguments: tuple[Argument, ...]
    determinate: bool  # Declared to have one answer at most, for given inputs and constants.
    negated: bool = False  # The literal may appear only under `\+`.
    comparison: str | None = None  # One of COMPARISONS, if the goal means `Input OP Constant`.
    lazy: bool = False  # A call cannot enumerate the constants: try the values of their types.
    computed: bool = False  # A lazy mode whose constants come from `probing.computed_constants`.
    recall: int | None = None  # As declared, and None for `*`.

    def __post_init__(self) -> None:
        if self.goal.name in COMPARISONS and self.compares_with_constant:
            input_first = self.arguments[0].direction == "+"
            name = self.goal.name
            object.__setattr__(self, "comparison", name if input_first else _CONVERSE[name])

    def __str__(self) -> str:
        """The literal as a declaration writes it, such as `bond(+drug, -atom, #kind)`."""
        marks = {arg.variable.name: _marked(arg) for arg in self.arguments}
        if not self.is_flat or not _is_word(self):
            marks = {name: f"({mark})" for name, mark in marks.items()}
        text = _QUOTED_OR_VARIABLE.sub(lambda m: marks.get(m[0], m[0]), format_term(self.goal))
        text = f"({text})" if self.goal.indicator == (",", 2) else text
        return f"not({text})" if self.negated else text

    @property
    def compares_with_constant(self) -> bool:
        """True if it has the shape of a threshold: one input, one constant and no output."""
        return len(self.arguments) == 2 and sorted(a.direction for a in self.places) == ["#", "+"]

    @property
    def is_flat(self) -> bool:
        """True if every argument of the goal is marked, and none is a structure."""
        return self.goal.args == tuple(argument.variable for argument in self.arguments)

    @cached_property
    def places(self) -> dict[Argument, int]:
        """The position in the goal, from 0, of each argument that is not inside a structure."""
        args = {
            arg: n for n, arg in reversed(list(enumerate(self.goal.args))) if isinstance(arg, Var)
        }
        return {a: args[a.variable] for a in self.arguments if a.variable in args}

    @cached_property
    def inputs(self) -> tuple[Argument, ...]:
        return tuple(argument for argument in self.arguments if argument.direction == "+")

    @cached_property
    def outputs(self) -> tuple[Argument, ...]:
        return tuple(argument for argument in self.arguments if argument.direction == "-")

    @cached_property
    def constants(self) -> tuple[Argument, ...]:
        return tuple(argument for argument in self.arguments if argument.direction == "#")

    @property
    def is_threshold(self) -> bool:
        """True for a comparison with a constant, which the search must choose from the data."""
        return self.comparison is not None

    @property
    def orders_atoms(self) -> bool:
        """True for a threshold in the standard order of terms, which suits ISO dates."""
        return self.is_threshold and self.goal.name.startswith("@")

    @property
    def tests_sort(self) -> bool:
        """True for `isa(+type, #sort)` and for its negation."""
        directions = [argument.direction for argument in self.arguments]
        return self.goal.indicator == ISA and self.is_flat and directions == ["+", "#"]

    def literal(self, values: Mapping[Var, Term]) -> Compound:
        return Compound(self.goal.name, tuple(substitute(arg, values) for arg in self.goal.args))

    def redirected(self, chosen: Container[Argument], direction: str) -> "Mode":
        """The same mode, with another direction for the chosen arguments."""
        changed = (replace(a, direction=direction) if a in chosen else a for a in self.arguments)
        return replace(self, arguments=tuple(changed))


def mode(name: str, *arguments: Term, determinate: bool = False) -> Mode:
    """A mode from arguments such as `"+atom"`. Anything unmarked stands for itself."""
    marked = [
        Compound(arg[0], (arg[1:],)) if isinstance(arg, str) and arg[0] in "+-#" else arg
        for arg in arguments
    ]
    return declared_mode(1 if determinate else "*", Compound(name, tuple(marked)))


def declared_mode(recall: Term, literal: Term, file: Place = None, line: int | None = None) -> Mode:
    """The mode that `modeb(Recall, Literal)` declares.

    In a conjunction, an input is the last output of its type in the goals before it, if they have
    one. So `not((has(+box, -item), sharp(+item)))` says that a box has no sharp item.
    """
    arguments: list[Argument] = []
    passed: dict[str, Var] = {}

    def with_variables(term: Term) -> Term:
        match term:
            case Compound("+" | "-" | "#" as direction, (str() | Compound() as kind,)):
                if direction == "+" and str(kind) in passed:
                    return passed[str(kind)]
                arguments.append(Argument(Var(f"A{len(arguments)}"), direction, str(kind)))
                return arguments[-1].variable
            case Compound(name, args):
                return Compound(name, tuple(map(with_variables, args)))
            case tuple():
                return tuple(map(with_variables, term))
            case Var():
                raise SortalError("a mode cannot hold a variable", file, line, _EXAMPLE)
        return term

    negated = False
    match literal:
        case Compound("not" | "\\+", (Compound() as inner,)) if not is_marked(inner):
            literal, negated = inner, True
    goals = []
    for part in conjuncts(literal):
        goals.append(with_variables(part))
        passed |= {a.type: a.variable for a in arguments if a.direction == "-"}
    goal = conjunction(tuple(goals))
    if not (recall == "*" or (isinstance(recall, int) and recall > 0)):
        cause = f"the recall {format_term(recall)} is neither * nor a positive integer"
        raise SortalError(cause, file, line, _EXAMPLE)
    if not isinstance(goal, Compound) or not arguments:
        cause = f"the mode {format_term(literal)} has no argument marked +, - or #"
        raise SortalError(cause, file, line, _EXAMPLE)
    most = recall if isinstance(recall, int) else None
    return Mode(goal, tuple(arguments), recall == 1, negated, recall=most)


def is_marked(term: Term) -> bool:
    return isinstance(term, Compound) and term.indicator in (("+", 1), ("-", 1), ("#", 1))


def flat_mode(name: str, directions: Iterable[str], types: Iterable[str]) -> Mode:
    """A mode with a direction and a type for each argument."""
    return mode(name, *(d + kind for d, kind in zip(directions, types, strict=True)))


def _marked(argument: Argument) -> str:
    # As an operand, a type that is an operator gets the brackets that it needs.
    operand = format_term(Compound("=", (argument.type, 0))).removesuffix(" = 0")
    return argument.direction + operand


def _is_word(declared: Mode) -> bool:
    return format_term(declared.goal).startswith(f"{quote_atom(declared.goal.name)}(")


_QUOTED_OR_VARIABLE = re.compile(r"""'(?:\\.|[^'])*'|"(?:\\.|[^"])*"|\w+""")
_EXAMPLE = "Write it like this: :- modeb(*, name(+type, -type, #type))."


def sort_tests(types: Iterable[str], negations: bool = False) -> list[Mode]:
    """The modes of `isa/2` for these types, which a task need not declare. Negations come last."""
    tests = [mode("isa", f"+{kind}", "#sort") for kind in dict.fromkeys(types)]
    return tests + [replace(test, negated=True) for test in tests if negations]
