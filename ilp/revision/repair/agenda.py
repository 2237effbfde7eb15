"""The steps that the search over sets of edits has yet to take, and the order of them.

As in Levin's search, a step's priority is the logarithm of its work, plus penalties that make it
less probable. So an edit that does not help on its own is put off, and never dropped. Three orders
share the work: the likeliest steps that list small edits, the likeliest that induce, and the
cheapest.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from heapq import heappop, heappush
from itertools import count
from math import inf

HEAD_START = 3_000_000  # The work that small edits get before any other order has a turn.
SHARE_BY_PRICE = 0.3  # Beside 1 for each other order, until a repair is exact.
ANOTHER_EDIT = 3  # Its usual price.


@dataclass(frozen=True, eq=False)
class Step:
    run: Callable[[], None]
    price: float  # Of the edits before it, and of any that it is sure to make.
    needs_more: bool = False  # Whether an exact repair needs another edit as well.
    breaks_ties: bool = False  # Whether it is worth taking for a repair of equal price.


@dataclass
class _Order:
    work: float
    share: float = 1
    heap: list[tuple[tuple[float, ...], int, Step]] = field(default_factory=list)


class Agenda:
    def __init__(self) -> None:
        self._small, self._induced = _Order(0), _Order(HEAD_START)
        self._by_price = _Order(HEAD_START / 2, SHARE_BY_PRICE)
        self._turn, self._numbers = self._small, count()
        self._waiting: dict[Step, None] = {}

    def __iter__(self) -> Iterator[Step]:
        return iter(self._waiting)

    def push(self, step: Step, priority: float, induces: bool = False) -> None:
        self._waiting[step], number = None, next(self._numbers)
        heappush((self._induced if induces else self._small).heap, ((priority,), number, step))
        if not induces and priority > -inf:
            price = step.price + ANOTHER_EDIT * step.needs_more
            heappush(self._by_price.heap, ((price, priority), number, step))

    def take(self) -> Step | None:
        """The first step of the order that has had least work."""
        while self._waiting:
            orders = (order for order in (self._small, self._induced, self._by_price) if order.heap)
            self._turn = min(orders, key=lambda order: order.work)
            if (step := heappop(self._turn.heap)[2]) in self._waiting:
                del self._waiting[step]
                return step
        return None

    def charge(self, work: float) -> None:
        """The last step that was taken did this work."""
        self._turn.work += work / self._turn.share

    def note_progress(self, is_exact: bool) -> None:
        """Small edits get their head start again or, after an exact repair, the cheapest do."""
        if is_exact:
            self._by_price.share = 1
            self._by_price.work = min(self._by_price.work, self._small.work - HEAD_START / 4)
        else:
            self._small.work = min(self._small.work, self._induced.work - HEAD_START)
