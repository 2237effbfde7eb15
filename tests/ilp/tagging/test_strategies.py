from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ilp.tagging import Strategy
from ilp.tagging.strategies import LEAST_CHANCE, STRATEGIES, decode

IOE2 = Strategy("ioe2", single="E", first="I", inner="I", last="E")
SLOTS = 3


def decoded(strategy, log_odds, rivals=True):
    tokens, slots, _ = log_odds.shape
    return decode(strategy, log_odds, ~np.eye(slots, dtype=bool) & rivals, np.full(slots, tokens))


def laid_out(pieces, least_gap):
    """Fills as slot, first and last, and the number of tokens."""
    fills, place = [], 0
    for gap, length, slot in pieces:
        place += max(gap, least_gap) if fills else gap
        fills.append((slot, place, place + length - 1))
        place += length
    return fills, place


def certain(strategy, fills, tokens):
    spans = ([(a, b) for slot, a, b in fills if slot == own] for own in range(SLOTS))
    return np.where(np.stack([strategy.encode(own, tokens) for own in spans], axis=1), 20.0, -20.0)


PIECES = st.lists(
    st.tuples(st.integers(0, 2), st.integers(1, 5), st.integers(0, SLOTS - 1)), max_size=6
)


@pytest.mark.parametrize("strategy", [*STRATEGIES.values(), IOE2], ids=lambda each: each.name)
@given(pieces=PIECES, tail=st.integers(0, 2))
def test_a_strategy_decodes_what_it_encodes(strategy, pieces, tail):
    fills, tokens = laid_out(pieces, least_gap=strategy.name == "triv")
    found = decoded(strategy, certain(strategy, fills, tokens + tail))
    assert [each[:3] for each in found] == sorted(fills)
    assert all(each.chance > 0.999 for each in found)


@pytest.mark.parametrize(
    "name, tags",
    {
        "triv": "O I I I I O",
        "iob1": "O I I I B O",
        "iob2": "O B I I B O",
        "bie": "O B I E S O",
        "bia": "O B I I B A",
        "be": "O B O E BE O",
    }.items(),
)
def test_the_tags_are_those_of_the_paper(name, tags):
    strategy = STRATEGIES[name]
    rows = strategy.encode([(1, 3), (4, 4)], 6)
    assert ["".join(np.array([*strategy.marks])[row]) or "O" for row in rows] == tags.split()


def test_triv_joins_fills_that_touch():
    triv = STRATEGIES["triv"]
    assert [each[:3] for each in decoded(triv, certain(triv, [(0, 0, 1), (0, 2, 2)], 4))] == [
        (0, 0, 2)
    ]


def test_inner_tags_with_no_beginning_are_repaired():
    begin, inner = [-20, -2, -20, -20], [-20, 9, 9, -20]
    [found] = decoded(STRATEGIES["iob2"], np.array([begin, inner], float).T[:, None, :])
    assert found[:3] == (0, 1, 2) and found.chance > 0.99


def test_rival_slots_share_a_token_and_others_both_have_it():
    log_odds = np.full((1, 2, 1), 20.0)
    triv = STRATEGIES["triv"]
    assert [each.chance for each in decoded(triv, log_odds)] == pytest.approx([0.5, 0.5])
    assert [each.chance for each in decoded(triv, log_odds, False)] == pytest.approx([1, 1])


def every_set_of_fills(tokens, start=0):
    yield []
    for first, last in product(range(start, tokens), repeat=2):
        if first <= last:
            yield from ([(first, last), *rest] for rest in every_set_of_fills(tokens, last + 1))


@pytest.mark.parametrize("strategy", STRATEGIES.values(), ids=STRATEGIES)
@given(seed=st.integers(0, 999), tokens=st.integers(1, 4))
def test_a_chance_is_the_share_of_the_legal_sequences_that_have_the_fill(strategy, seed, tokens):
    log_odds = np.random.default_rng(seed).normal(0, 2, (tokens, len(strategy.marks)))
    total, shares = 0, {}
    for fills in every_set_of_fills(tokens):
        if strategy.separates or all(a[1] + 1 < b[0] for a, b in pairwise(fills)):
            total += (odds := np.exp(log_odds[strategy.encode(fills, tokens)].sum()))
            shares |= {fill: shares.get(fill, 0) + odds for fill in fills}
    expected = {fill: odds / total for fill, odds in shares.items() if odds / total >= LEAST_CHANCE}
    found = decoded(strategy, log_odds[:, None, :])
    assert {(each.first, each.last): each.chance for each in found} == pytest.approx(expected)
