"""A pool of clauses, and the theory among them with the shortest description."""

from collections.abc import Sequence
from functools import reduce
from math import inf
from operator import or_

import numpy as np

from ilp.engine.bitsets import Bits, pack, tally, unpack
from ilp.induction.description_length import DescriptionLength
from prolog.interning import Floats, Ids, Mask

COVER_STEPS = 100_000
_POOL_STEPS = 3000  # A pool is searched many times, so each search gets fewer.
# Prices of a literal, in errors. Each gives one theory to start from.
_PRICES = (0.1, 0.25, 0.5, 1.0, 2.0, 4.0)
_NO_PRICE = 1e-3


class ClausePool:
    """Numbered clauses with their coverage. Of those with equal coverage, it keeps the shortest."""

    def __init__(self, positive: Mask, mdl: DescriptionLength, max_clauses: int | None) -> None:
        self.positive, self.mdl, self.max_clauses = positive, mdl, max_clauses
        self.sizes: list[float] = []
        self._bits: list[Bits] = []
        self._numbers: dict[bytes, int] = {}
        self._positive_bits = pack(positive)
        self.given = np.zeros_like(self._positive_bits)

    def start_from(self, covered: Ids) -> None:
        """Take these examples as covered, whatever is chosen."""
        self.given = pack(covered, len(self.positive))

    def add(self, covered: Ids, size: float) -> int | None:
        """The number that this clause now has, or None if the pool has one as good."""
        bits = pack(covered, len(self.positive))
        number = self._numbers.setdefault(bits.tobytes(), len(self.sizes))
        if number == len(self.sizes):
            self._bits.append(bits)
            self.sizes.append(size)
        elif size < self.sizes[number]:
            self.sizes[number] = size
        else:
            return None
        return number

    def number(self, covered: Ids) -> int | None:
        return self._numbers.get(pack(covered, len(self.positive)).tobytes())

    def covered(self, theory: Sequence[int]) -> Mask:
        return unpack(self._union(theory), len(self.positive))

    def errors(self, theory: Sequence[int]) -> tuple[int, int]:
        """The positives missed, and the negatives covered."""
        union = self._union(theory)
        missed, wrong = self._positive_bits & ~union, union & ~self._positive_bits
        return int(tally(missed)), int(tally(wrong))

    def size(self, theory: Sequence[int]) -> float:
        return sum(self.sizes[number] for number in theory)

    def bits(self, theory: Sequence[int]) -> float:
        return self.mdl.bits(self.size(theory), *self.errors(theory))

    def rank(self, theory: Sequence[int]) -> tuple[int, int, float]:
        return self.mdl.rank(self.size(theory), *self.errors(theory))

    def best(
        self, starts: Sequence[Sequence[int]] = (), among: Sequence[int] | None = None
    ) -> list[int]:
        """The best theory that local search finds, at several prices and from these starts, or
        else the smallest that covers the positives with clauses that cover no negative."""
        numbers = np.arange(len(self.sizes)) if among is None else np.array(among, np.intp)
        if not len(numbers):
            return []
        search = _LocalSearch(self, numbers, np.array([self._bits[number] for number in numbers]))
        theories: list[list[int]] = [[], *(list(start) for start in starts)]
        for price in (_NO_PRICE, *_PRICES) if self.mdl.noiseless else _PRICES:
            origins = [[], min(theories, key=self.rank), *starts]
            distinct = dict.fromkeys(map(tuple, origins))
            theories += [search.improved(origin, price) for origin in distinct]
        most = self.max_clauses or len(self.sizes)
        best = min((theory for theory in theories if len(theory) <= most), key=self.rank)
        return min(best, self._pure_cover(numbers, search, best), key=self.rank)

    def _pure_cover(self, numbers: Ids, search: "_LocalSearch", best: list[int]) -> list[int]:
        """The smallest cover by pure clauses, if there is one that could beat `best`."""
        pure = np.flatnonzero(tally(search.wrong & ~self.given) == 0)
        wanted = self._positive_bits & ~self.given
        reached = np.bitwise_or.reduce(search.right[pure], axis=0) & wanted
        if self.mdl.unlabelled or not (self.mdl.noiseless or (reached == wanted).all()):
            return best
        below = inf if self.mdl.noiseless else self.bits(best) / self.mdl.literal_bits
        below = max(below, self.mdl.positives)
        if self.errors(best) == (0, 0):
            below = self.size(best)
        *sets, goal = (
            int.from_bytes(b.tobytes(), "little") for b in (*search.right[pure], reached)
        )
        try:
            costs = search.sizes[pure].tolist()
            found = smallest_cover(sets, costs, goal, self.max_clauses, below, _POOL_STEPS)
        except CoverUnfinished as unfinished:
            found = unfinished.best
        return best if found is None else [int(numbers[pure[place]]) for place in found]

    def completed(self, theory: Sequence[int], among: Sequence[int]) -> list[int]:
        """The theory plus every clause, however long, that adds positives and no negatives."""
        complete = list(theory)
        for number in sorted(among, key=self.sizes.__getitem__):
            (missed, wrong), after = self.errors(complete), self.errors([*complete, number])
            if after[0] < missed and after[1] == wrong:
                complete.append(number)
        return complete

    def _union(self, theory: Sequence[int]) -> Bits:
        union: Bits = np.bitwise_or.reduce([self.given, *(self._bits[number] for number in theory)])
        return union


class _LocalSearch:
    """Adds, drops and swaps clauses while that lowers errors plus the price of the literals."""

    def __init__(self, pool: ClausePool, numbers: Ids, bits: Bits) -> None:
        self.pool, self.numbers = pool, numbers
        self.right, self.wrong = bits & pool._positive_bits, bits & ~pool._positive_bits
        self.sizes = np.array(pool.sizes)[numbers]
        self.place = {number: place for place, number in enumerate(numbers.tolist())}
        self._gains: dict[frozenset[int], Floats] = {}

    def improved(self, start: Sequence[int], price: float) -> list[int]:
        theory, most = list(start), self.pool.max_clauses or len(self.numbers)
        changed = True
        while changed:
            changed = False
            while len(theory) < most and (worth := self._worth(theory, price)).max() > 0:
                theory.append(int(self.numbers[worth.argmax()]))
            for number in list(theory):
                rest = [other for other in theory if other != number]
                worth = self._worth(rest, price)
                if worth.max() <= 0:
                    theory, changed = rest, True
                elif worth.max() > worth[self.place[number]] + 1e-9:
                    theory, changed = [*rest, int(self.numbers[worth.argmax()])], True
        return theory

    def _worth(self, theory: Sequence[int], price: float) -> Floats:
        """What adding each clause to a theory would save."""
        if (key := frozenset(theory)) not in self._gains:
            free = ~self.pool._union(theory)
            right, wrong = tally(self.right & free), tally(self.wrong & free)
            self._gains[key] = right - self.pool.mdl.negative_cost * wrong.astype(float)
        worth: Floats = self._gains[key] - price * self.sizes
        return worth


class CoverUnfinished(Exception):
    """`smallest_cover` ran out of steps. `best` is the cheapest cover that it found, if any."""

    def __init__(self, best: list[int] | None) -> None:
        super().__init__("the search for the smallest cover ran out of steps")
        self.best = best


def smallest_cover(
    sets: Sequence[int],
    costs: Sequence[float],
    wanted: int,
    most_sets: int | None = None,
    below: float = inf,
    steps: int = COVER_STEPS,
) -> list[int] | None:
    """The indices of the cheapest sets whose union holds `wanted`, by branch and bound.

    Sets are bits, and costs are positive. A cover has at most `most_sets` sets and costs less than
    `below`, and None means that there is no such cover. After `steps` branches, each of some
    microseconds, it raises `CoverUnfinished`.
    """
    if wanted & ~reduce(or_, sets, 0):
        return None
    if not wanted:
        return [] if below > 0 else None
    numbers, holds = _reduced(sets, costs, wanted)
    members, prices = _as_ints(holds), [costs[number] for number in numbers]
    options = [np.flatnonzero(column).tolist() for column in holds.T]  # The cheapest comes first.
    together = [reduce(or_, (members[option] for option in each)) for each in options]
    most = len(numbers) if most_sets is None else most_sets
    best: list[int] | None = None
    # Each branch has the elements left, the sets chosen, their cost, and the sets ruled out.
    branches: list[tuple[int, list[int], float, int]] = [((1 << len(options)) - 1, [], 0, 0)]
    while branches:
        if (steps := steps - 1) < 0:
            raise CoverUnfinished(best)
        left, chosen, cost, barred = branches.pop()
        # Elements that share no set need one set each, which bounds the cost from below.
        apart, bound, count = left, cost, len(chosen)
        while apart and bound < below:
            element = _lowest(apart)
            bound, count = bound + prices[options[element][0]], count + 1
            apart &= ~together[element]
        if bound >= below or count > most:
            continue
        if not left:
            best, below = sorted(numbers[option] for option in chosen), cost
            continue
        allowed = (option for option in options[_lowest(left)] if not barred >> option & 1)
        children = []
        for option in sorted(allowed, key=lambda n: prices[n] / (members[n] & left).bit_count()):
            rest = left & ~members[option]
            children.append((rest, [*chosen, option], cost + prices[option], barred))
            barred |= 1 << option
        branches += reversed(children)
    return best


def _reduced(sets: Sequence[int], costs: Sequence[float], wanted: int) -> tuple[list[int], Mask]:
    """The sets that no other improves on, the cheapest first, and a matrix of those by elements.

    Of elements that are in the same sets, one is kept. Those in the fewest sets come first.
    """
    kept: dict[int, int] = {}
    parts = [each & wanted for each in sets]
    for number in sorted(range(len(sets)), key=lambda n: (costs[n], -parts[n].bit_count())):
        part = parts[number]
        if part and part not in kept and not any(part & other == part for other in kept):
            kept[part] = number
    width = -(-wanted.bit_length() // 8)
    packed = np.frombuffer(b"".join(part.to_bytes(width, "little") for part in kept), np.uint8)
    holds = np.unpackbits(packed.reshape(len(kept), width), axis=1, bitorder="little").view(bool)
    distinct = {column: place for place, column in enumerate(_as_ints(holds.T)) if column}
    elements = [distinct[column] for column in sorted(distinct, key=int.bit_count)]
    return list(kept.values()), holds[:, elements]


def _as_ints(rows: Mask) -> list[int]:
    packed = np.packbits(rows, axis=1, bitorder="little")
    return [int.from_bytes(row.tobytes(), "little") for row in packed]


def _lowest(bits: int) -> int:
    return (bits & -bits).bit_length() - 1
