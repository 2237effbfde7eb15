"""Choosing clauses from a pool."""

from functools import reduce
from itertools import combinations
from operator import or_

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ilp.induction.selection import CoverUnfinished, smallest_cover


@settings(max_examples=300)
@given(
    st.lists(st.tuples(st.integers(0, 1023), st.integers(1, 6)), max_size=9),
    st.integers(0, 1023),
    st.none() | st.integers(0, 4),
    st.integers(0, 20),
)
def test_the_smallest_cover_is_the_one_that_brute_force_finds(priced, wanted, most, below):
    sets, costs = [each for each, _ in priced], [cost for _, cost in priced]
    covers = {
        chosen: cost
        for count in range(1 + (len(sets) if most is None else most))
        for chosen in combinations(range(len(sets)), count)
        if not wanted & ~reduce(or_, (sets[n] for n in chosen), 0)
        and (cost := sum(costs[n] for n in chosen)) < below
    }
    found = smallest_cover(sets, costs, wanted, most, below)
    assert covers[tuple(found)] == min(covers.values()) if covers else found is None


def test_a_cover_that_runs_out_of_steps_says_so_and_gives_its_best():
    pairs = [1 << a | 1 << b for a, b in combinations(range(13), 2)]
    with pytest.raises(CoverUnfinished) as unfinished:
        smallest_cover(pairs, [1] * len(pairs), 2**13 - 1, steps=50)
    assert reduce(or_, (pairs[n] for n in unfinished.value.best)) == 2**13 - 1
