"""The steps that the search over sets of edits has yet to take, and the order of them.

As in Levin's search, a step's priority is the logarithm of its work, plus penalties that make it
less probable. So an edit that does not help on its own is put off, and never dropped. Steps that
list small edits and steps that induce have a queue each, and the two share the work.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from heapq import heappop, heappush
from itertools import count

HEAD_START = 3_000_000  # The work that small edits get before any induction.


@dataclass(frozen=True)
class Step:
    run: Callable[[], None]
    price: float  # Of the edits before it, and of any that it is sure to make.
    needs_more: bool = False  # Whether an exact repair needs another edit as well.
    breaks_ties: bool = False  # Whether it is worth taking for a repair of equal price.


@dataclass
class _Queue:
    work: float
    heap: list[tuple[float, int, Step]] = field(default_factory=list)


class Agenda:
    def __init__(self) -> None:
        self._queues = _Queue(0), _Queue(HEAD_START)
        self._turn, self._numbers = self._queues[0], count()

    def __iter__(self) -> Iterator[Step]:
        return (step for queue in self._queues for _, _, step in queue.heap)

    def push(self, step: Step, priority: float, induces: bool = False) -> None:
        heappush(self._queues[induces].heap, (priority, next(self._numbers), step))

    def take(self) -> Step | None:
        """The first step of the queue that has had less work."""
        waiting = [queue for queue in self._queues if queue.heap]
        if not waiting:
            return None
        self._turn = min(waiting, key=lambda queue: queue.work)
        return heappop(self._turn.heap)[2]

    def favour_small_edits(self) -> None:
        """They have just made progress, so they get their head start again."""
        small, induced = self._queues
        small.work = min(small.work, induced.work - HEAD_START)

    def charge(self, work: float) -> None:
        """The last step that was taken did this work."""
        self._turn.work += work
