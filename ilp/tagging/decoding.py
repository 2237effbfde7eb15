"""From the odds of marks to the chances of fills.

Only legal sequences of marks count, each in proportion to its odds. So an illegal sequence is
repaired by the legal ones that are nearest to it, and a fill's chance is the share of those that
have it. The forward-backward algorithm sums over them all, for every slot at once.
"""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from ilp.tagging.strategies import Strategy
from prolog.interning import Floats, Ids, Mask

LEAST_CHANCE = 0.005
MOST_LOG_ODDS = 30

# What a token is to one slot. The last two directly follow another of the slot's fills.
_STATES = _OUT, _AFTER, _SINGLE, _FIRST, _INNER, _LAST, _NEXT_SINGLE, _NEXT_FIRST = range(8)
_SINGLES, _FIRSTS = [_SINGLE, _NEXT_SINGLE], [_FIRST, _NEXT_FIRST]
_ENDS = [*_SINGLES, _LAST]


class Chance(NamedTuple):
    slot: int
    first: int
    last: int
    chance: float


def decode(strategy: Strategy, log_odds: Floats, rivals: Mask, longest: Ids) -> list[Chance]:
    """Every fill that has some chance, up to the `longest` of its slot.

    `log_odds` is by token, slot and mark. `rivals[a, b]` says that a token of b is not one of a.
    """
    if not log_odds.size:
        return []
    odds = _state_odds(strategy, np.clip(log_odds, -MOST_LOG_ODDS, MOST_LOG_ODDS), rivals)
    forward, backward = _sweep(_steps(strategy), odds)
    return sorted(_fills(forward, backward, odds, longest))


def _state_odds(strategy: Strategy, log_odds: Floats, rivals: Mask) -> Floats:
    """By token, slot and state, against the token's being outside the slot."""
    single, first = strategy.single, strategy.first
    states = "", strategy.after, single, first, strategy.inner, strategy.last
    touching = strategy.touching or single, strategy.touching or first
    has = np.array([[mark in marks for marks in (*states, *touching)] for mark in strategy.marks])
    inside = has[:, _SINGLE:].any(axis=1)
    elsewhere = np.log1p(np.exp(log_odds[:, :, inside]).sum(axis=2) @ rivals.T)
    odds: Floats = np.exp((log_odds - elsewhere[:, :, None] * inside) @ has)
    return odds


@cache
def _steps(strategy: Strategy) -> Floats:
    """1 where one state may follow another."""
    steps = np.zeros((len(_STATES), len(_STATES)))
    steps[np.ix_([_OUT, _AFTER], [_OUT, _SINGLE, _FIRST])] = 1
    steps[np.ix_([*_FIRSTS, _INNER], [_INNER, _LAST])] = 1
    steps[np.ix_(_ENDS, [_NEXT_SINGLE, _NEXT_FIRST])] = strategy.separates
    steps[_ENDS, _AFTER] = 1
    return steps


def _sweep(steps: Floats, odds: Floats) -> tuple[Floats, Floats]:
    """Two factors of the chance of each state. `odds` is scaled in place so that they fit."""
    forward, backward = np.empty_like(odds), np.empty_like(odds)
    reach = steps[_OUT]
    for own, out in zip(odds, forward, strict=True):
        own /= (reach * own).sum(axis=1, keepdims=True)
        reach = np.multiply(reach, own, out=out) @ steps
    closed = np.isin(_STATES, [_OUT, _AFTER, *_ENDS]).astype(float)
    reach = closed / (forward[-1] @ closed)[:, None]
    for own, out in zip(odds[::-1], backward[::-1], strict=True):
        out[:] = reach
        reach = (reach * own) @ steps.T
    return forward, backward


def _fills(forward: Floats, backward: Floats, odds: Floats, longest: Ids) -> Iterator[Chance]:
    """Fills grow a token at a time, for as long as they may still end with some chance."""
    chances = forward * backward
    alone = chances[:, :, _SINGLES].sum(axis=2)
    first, slot = np.nonzero(alone >= LEAST_CHANCE)
    yield from _listed(slot, first, first, alone[first, slot])
    first, slot = np.nonzero(chances[:-1, :, _FIRSTS].sum(axis=2) >= LEAST_CHANCE)
    last, share = first, forward[first, slot][:, _FIRSTS].sum(axis=1)
    while len(first):
        last = last + 1
        ended, going = (
            share * odds[last, slot, state] * backward[last, slot, state]
            for state in (_LAST, _INNER)
        )
        short = last - first < longest[slot]
        found = short & (ended >= LEAST_CHANCE)
        yield from _listed(slot[found], first[found], last[found], ended[found])
        share, alive = share * odds[last, slot, _INNER], short & (going >= LEAST_CHANCE)
        slot, first, last, share = slot[alive], first[alive], last[alive], share[alive]


def _listed(slot: Ids, first: Ids, last: Ids, chance: Floats) -> Iterator[Chance]:
    return map(Chance, slot.tolist(), first.tolist(), last.tolist(), chance.tolist())
