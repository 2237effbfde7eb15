"""Choosing clauses from a pool."""

from functools import reduce
from itertools import combinations
from operator import or_

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ilp.induction.description_length import DescriptionLength
from ilp.induction.selection import ClausePool, CoverUnfinished, smallest_cover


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


def pool_of(positives, negatives, clauses, **options):
    positive = np.arange(positives + negatives) < positives
    pool = ClausePool(positive, DescriptionLength(positives, negatives, **options), None)
    for covered, size in clauses:
        pool.add(np.array(covered), size)
    return pool


@pytest.mark.parametrize(("size", "errors"), [(29, (0, 0)), (40, (0, 1))])
def test_an_exact_theory_wins_if_it_is_shorter_than_the_positives(size, errors):
    pool = pool_of(30, 30, [(range(31), 2), (range(30), size)])
    assert pool.errors(pool.best()) == errors


def test_the_smallest_exact_theory_is_found_where_a_greedy_choice_misses_it():
    halves = [(range(0, 56, 2), 4), (range(1, 56, 2), 4)]
    pool = pool_of(56, 9, [(range(32), 3), (range(32, 48), 3), (range(48, 56), 3), *halves])
    assert sorted(pool.best()) == [3, 4]


def test_without_noise_no_positive_is_given_up():
    clauses = [(range(20), 2), ([20], 7)]
    assert pool_of(30, 30, clauses).best() == [0]
    assert pool_of(30, 30, clauses, noiseless=True).best() == [0, 1]
