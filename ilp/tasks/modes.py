"""Mode declarations: the literals that a clause may use, in Aleph's notation."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from prolog.errors import Place, SortalError
from prolog.printing import format_term
from prolog.terms import Compound, Term, Var, substitute

COMPARISONS = ("=<", ">=", "<", ">")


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
        return self.goal.name in COMPARISONS and len(self.inputs) == len(self.constants) == 1

    def literal(self, values: Mapping[Var, Term]) -> Compound:
        return Compound(self.goal.name, tuple(substitute(arg, values) for arg in self.goal.args))


def mode(name: str, *arguments: Term, determinate: bool = False) -> Mode:
    """A mode from arguments such as `"+atom"`. Anything unmarked stands for itself."""
    marked = [
        Compound(arg[0], (arg[1:],)) if isinstance(arg, str) and arg[0] in "+-#" else arg
        for arg in arguments
    ]
    return declared_mode(1 if determinate else "*", Compound(name, tuple(marked)))


def declared_mode(recall: Term, literal: Term, file: Place = None, line: int | None = None) -> Mode:
    """The mode that `modeb(Recall, Literal)` declares."""
    arguments: list[Argument] = []

    def hollow(term: Term) -> Term:
        match term:
            case Compound("+" | "-" | "#" as direction, (str(kind),)):
                arguments.append(Argument(Var(f"A{len(arguments)}"), direction, kind))
                return arguments[-1].variable
            case Compound(name, args):
                return Compound(name, tuple(map(hollow, args)))
            case tuple():
                return tuple(map(hollow, term))
            case Var():
                raise SortalError("a mode cannot hold a variable", file, line, _EXAMPLE)
        return term

    goal = hollow(literal)
    if not (recall == "*" or (isinstance(recall, int) and recall > 0)):
        cause = f"the recall {format_term(recall)} is neither * nor a positive integer"
        raise SortalError(cause, file, line, _EXAMPLE)
    if not isinstance(goal, Compound) or not arguments:
        cause = f"the mode {format_term(literal)} has no argument marked +, - or #"
        raise SortalError(cause, file, line, _EXAMPLE)
    return Mode(goal, tuple(arguments), recall == 1)


_EXAMPLE = "Write it like this: :- modeb(*, name(+type, -type, #type))."
