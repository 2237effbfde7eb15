"""The steps that the systematic search has yet to take, and the order in which it takes them.

The order decides how soon a program is found, and never whether it is. As in Levin's search, a
step's priority is the logarithm of its expected work, plus penalties that make it less probable.
Three orders share the work: one follows programs with few errors, one those that took few steps,
and one goes strictly by size.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from heapq import heappop, heappush
from itertools import count
from math import inf, log2
from typing import NamedTuple

from ilp.induction.programs.space import Node
from prolog.terms import Term, compound

FIRST_WORK = 3000  # Inferences, for a step of a kind that has not been taken yet.
LITERAL = 0.3  # The penalty for each literal of the program.
OWN_ERROR = 0.3  # The weight of a program's own error, beside the least error on the way to it.
SHARE_BY_SIZE = 0.15  # Of the work, beside 1 for each other order, until a program is exact.


class Path(NamedTuple):
    """How a program was reached."""

    penalty: float = 0.0
    error: float = 1.0  # The program's own. It is 1 for the empty program.
    least_error: float = 1.0
    noise: int = 0  # A bit for each example that was taken for noise.
    is_shortcut: bool = False  # Whether other paths reach all the programs that this one does.
    is_likely: bool = True  # False after an unlikely literal, or a program that did not finish.
    proved: int = 0  # A bit for each positive for which clauses were added.
    steps: int = 0

    @property
    def is_strict(self) -> bool:
        """Whether the path has to be followed, to show that no exact program is smaller."""
        return not (self.noise or self.is_shortcut)

    def plus(self, penalty: float) -> "Path":
        return self._replace(penalty=self.penalty + penalty)

    def extended(self, error: float) -> "Path":
        """One step longer, to a program with this error."""
        least = min(error, self.least_error)
        return self._replace(error=error, least_error=least, steps=self.steps + 1)

    def unlikely(self, penalty: float) -> "Path":
        return self._replace(penalty=self.penalty + penalty, is_likely=False)


@dataclass(frozen=True, eq=False)
class Step:
    """Adding so many literals to a program."""

    node: Node
    operator: str  # As in refinement.pl, or "skip".
    literals: int
    path: Path
    example: int = 0  # The positive to prove, or the negative to exclude.
    work: int | None = None  # The inferences expected, if an earlier step on this node shows them.
    breadth: str = "likely"
    is_widened: bool = False  # Whether steps with all literals have been queued for this node.
    siblings: int = 0  # The refinements that the node's earlier steps gave.

    @property
    def term(self) -> Term:
        if self.operator in ("prove", "exclude"):
            return compound(self.operator, self.example, self.literals)
        is_sized = self.operator not in ("guard", "table")
        return compound(self.operator, self.literals) if is_sized else self.operator

    @property
    def size(self) -> int:
        """The fewest literals of any program that this step, or a later one, can lead to."""
        return self.node.size + max(self.literals, self.node.undefined)


@dataclass
class _Order:
    step: float  # The penalty for each step that led to the program.
    error: float  # The penalty for an error of 1.
    work: float = 0
    heap: list[tuple[float, int, Step]] = field(default_factory=list)

    def priority(self, step: Step, work: float) -> float:
        error = OWN_ERROR * step.path.error + (1 - OWN_ERROR) * step.path.least_error
        return (
            log2(work)
            + LITERAL * step.node.size
            + self.step * step.path.steps
            + self.error * error
            + step.path.penalty
        )


class _BySize(_Order):
    """The order that shows soonest that no exact program is small."""

    def priority(self, step: Step, work: float) -> float:
        return 4 * step.size if step.path.is_strict else inf


class Agenda:
    def __init__(self) -> None:
        self._orders = _Order(step=0.3, error=20), _Order(step=2, error=3), _BySize(0, 0)
        self._share_by_size = SHARE_BY_SIZE
        self._order = self._orders[0]
        self._waiting: dict[Step, None] = {}
        self._numbers = count()
        self._mean_work: dict[tuple[str, bool], float] = {}
        self.strict = 0  # The waiting steps whose paths are strict.
        self.likely = 0

    def __iter__(self) -> Iterator[Step]:
        return iter(self._waiting)

    def __len__(self) -> int:
        return len(self._waiting)

    def push(self, step: Step) -> None:
        self._waiting[step] = None
        self.strict += step.path.is_strict
        self.likely += step.path.is_likely
        work, number = self.expected_work(step), next(self._numbers)
        for order in self._orders:
            heappush(order.heap, (order.priority(step, work), number, step))

    def take(self, by_size: bool) -> Iterator[Step]:
        """The first steps of the order that has had least work, while they are about as good.

        With `by_size`, the order by size has a full share from now on.
        """
        if by_size:
            self._share_by_size = 1
        orders = self._orders if self.strict else self._orders[:-1]
        self._order, last = min(orders, key=lambda order: order.work), inf
        while self._order.heap and self._order.heap[0][0] < last:
            priority, number, step = heappop(self._order.heap)
            if step not in self._waiting:
                continue
            if (current := self._order.priority(step, self.expected_work(step))) > priority + 1:
                heappush(self._order.heap, (current, number, step))
                continue
            del self._waiting[step]
            self.strict -= step.path.is_strict
            self.likely -= step.path.is_likely
            last = min(last, priority + 1)
            yield step

    def keep(self, is_useful: Callable[[Step], bool]) -> None:
        """Drop the other steps."""
        self._waiting = dict.fromkeys(filter(is_useful, self._waiting))
        self.strict = sum(step.path.is_strict for step in self._waiting)
        self.likely = sum(step.path.is_likely for step in self._waiting)

    def expected_work(self, step: Step) -> int:
        mean = self._mean_work.get((step.operator, step.node.tabled), FIRST_WORK)
        return step.work or round(mean)

    def record(self, step: Step, work: int) -> None:
        """Charge a step's work to the order whose turn it is."""
        self._order.work += work / (self._share_by_size if isinstance(self._order, _BySize) else 1)
        if step.work is None:
            mean = self.expected_work(step)
            self._mean_work[step.operator, step.node.tabled] = mean + (work - mean) / 8
