"""Which waiting document the tagger is least sure of, at a cost that does not grow with them."""

from collections import deque
from collections.abc import Callable, Container, Iterable
from heapq import nlargest

from prolog.support.digests import digest

NEW, KEPT = 6, 6  # Documents scored for each choice: some in turn, and the most doubtful so far.


class Doubts:
    def __init__(self, ids: Iterable[str]) -> None:
        self._turns = deque(sorted(ids, key=digest))  # Files that are alike often have like names.
        self._known: dict[str, float] = {}  # As each was when it was last scored.

    def greatest(self, waiting: Container[str], doubt: Callable[[str], float]) -> str | None:
        self._known = {id: known for id, known in self._known.items() if id in waiting}
        pool = nlargest(KEPT, self._known, key=self._known.__getitem__)
        for _ in range(len(self._turns)):
            if len(pool) == NEW + KEPT:
                break
            self._turns.rotate(-1)
            if (id := self._turns[-1]) in waiting and id not in pool:
                pool.append(id)
        self._known |= {id: doubt(id) for id in pool}
        return max(pool, key=self._known.__getitem__, default=None)
