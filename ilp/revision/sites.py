"""A blamed element as operators and preconditions see it, and the decorators that add those."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from ilp.revision.elements import Change, Edits, Element, Example, Fault, Rules, Trial
from ilp.revision.rule_graph import RuleGraph

if TYPE_CHECKING:
    from ilp.revision.induction import Inducer

CELLS = ("examples", "topology", "hierarchy")
Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass
class Site:
    rules: Rules
    inducer: "Inducer[Any]"
    graph: RuleGraph
    element: Element
    faults: Sequence[Fault]  # Either all of them generalise, or none does.
    arguments: Sequence[Element]  # The arguments that are revised under this element's bias.
    trial: Callable[[Edits], Trial | None]
    joint: bool = False  # Whether its examples need other repairs as well.
    # False if no proof points to it. Its faults then only say in which direction to edit it.
    is_blamed: bool = True

    @property
    def generalise(self) -> bool:
        return self.faults[0].generalise

    @cached_property
    def examples(self) -> frozenset[Example]:
        """The wrong examples for which it is blamed."""
        return frozenset(fault.example for fault in self.faults)

    @cached_property
    def needed(self) -> frozenset[Example]:
        """N: the examples that are right, and would be wrong without it."""
        trial = self._without or self.trial(self.rules.removal([self.element.clause]))
        return trial.breaks if trial else frozenset()

    @cached_property
    def obstructive(self) -> frozenset[Example]:
        """O: the examples that are wrong, and cannot be right while it stands as it is."""
        fixed = self._without.fixes if self._without else frozenset()
        if not self.is_blamed:
            return fixed
        in_the_way = self.generalise == (self.element.kind != "clause")
        return fixed | self.examples if self.joint or in_the_way or not self._without else fixed

    @cached_property
    def _without(self) -> Trial | None:
        return self.trial(self.rules.removal([self.element.whole]))


class Operator(NamedTuple):
    changes: Callable[..., Iterable[Change]]
    cost: float
    induces: bool = False  # It is slow, so it is not combined with other edits for one example.
    lists: bool = False  # It gives many edits, whatever the examples are, to be screened together.
    tidies: bool = False  # It changes no answer, so it is of no use as a repair.


class Precondition(NamedTuple):
    value: Callable[..., object]
    cell: str


USER_OPERATORS: dict[str, Operator] = {}
PRECONDITIONS: dict[str, Precondition] = {}


def operator(cost: float, *, induces: bool = False) -> Callable[[Function], Function]:
    """Register `name(site, *arguments)`, which yields changes, as a revision operator."""

    def register(function: Function) -> Function:
        USER_OPERATORS[function.__name__.lower()] = Operator(function, cost, induces)
        return function

    return register


def precondition(cell: str = "examples") -> Callable[[Function], Function]:
    """Register `name(site, *arguments)`, which gives a truth value, a number or a collection."""

    def register(function: Function) -> Function:
        PRECONDITIONS[function.__name__.lower()] = Precondition(function, cell)
        return function

    return register
