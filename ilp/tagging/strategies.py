"""Tagging strategies: encoding fills as marks on tokens, and decoding the marks' odds as fills.

A token with no mark is O. Decoding considers only legal sequences of marks, each in proportion to
its odds, so an illegal sequence is repaired by the legal ones nearest to it. A fill's probability
is the total of the sequences that contain it. The forward-backward algorithm computes that for
every slot at once.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from prolog.errors import SortalError
from prolog.interning import Floats, Ids, Mask

Span = tuple[int, int]  # A first and a last token.

LEAST_CHANCE = 0.005
MOST_LOG_ODDS = 30

# What a token is to one slot. The last two directly follow another of the slot's fills.
_STATES = _OUT, _AFTER, _SINGLE, _FIRST, _INNER, _LAST, _NEXT_SINGLE, _NEXT_FIRST = range(8)
_SINGLES, _FIRSTS = [_SINGLE, _NEXT_SINGLE], [_FIRST, _NEXT_FIRST]
_ENDS = [*_SINGLES, _LAST]


@dataclass(frozen=True)
class Strategy:
    """Each letter is a mark, and each mark of each slot is a class."""

    name: str
    single: str  # The marks of a fill of one token.
    first: str
    inner: str
    last: str
    after: str = ""  # Of the token after a fill.
    touching: str = ""  # If any, those of a first token that directly follows a fill of its slot.

    def __post_init__(self) -> None:
        if not (self.single and self.first and self.last):
            raise SortalError(f"the strategy {self.name} must mark both ends of every fill")

    @cached_property
    def marks(self) -> str:
        every = self.single, self.first, self.inner, self.last, self.after, self.touching
        return "".join(dict.fromkeys("".join(every)))

    @property
    def separates(self) -> bool:
        """Whether two fills of a slot that touch can be told from one."""
        return bool(self.touching) or not self.first == self.inner == self.last

    def encode(self, fills: Iterable[Span], tokens: int) -> Mask:
        """A row for each token and a column for each mark, from one slot's separate fills."""
        marked = np.zeros((tokens, len(self.marks)), bool)
        for place, marks in self._marked(sorted(fills)):
            if place < tokens:
                marked[place] = [mark in marks for mark in self.marks]
        return marked

    def _marked(self, fills: list[Span]) -> Iterator[tuple[int, str]]:
        after = -1
        for first, last in fills:
            own = self.single if first == last else self.first
            yield first, self.touching if first == after and self.touching else own
            yield from ((place, self.inner) for place in range(first + 1, last))
            if first < last:
                yield last, self.last
            after = last + 1
            yield after, self.after


STRATEGIES = {
    strategy.name: strategy
    for strategy in (
        Strategy("triv", "I", "I", "I", "I"),
        Strategy("iob1", "I", "I", "I", "I", touching="B"),
        Strategy("iob2", "B", "B", "I", "I"),
        Strategy("bie", "S", "B", "I", "E"),
        Strategy("bia", "B", "B", "I", "I", after="A"),
        Strategy("be", "BE", "B", "", "E"),
    )
}


class ScoredSpan(NamedTuple):
    slot: int
    first: int
    last: int
    chance: float


def decode(strategy: Strategy, log_odds: Floats, rivals: Mask, longest: Ids) -> list[ScoredSpan]:
    """Every fill with at least `LEAST_CHANCE`, up to the `longest` length of its slot.

    `log_odds` is by token, slot and mark. `rivals[a, b]` says that a token of b is not one of a.
    """
    if not log_odds.size:
        return []
    odds = _state_odds(strategy, np.clip(log_odds, -MOST_LOG_ODDS, MOST_LOG_ODDS), rivals)
    forward, backward = _forward_backward(_transitions(strategy), odds)
    return sorted(_fills(forward, backward, odds, longest))


def _state_odds(strategy: Strategy, log_odds: Floats, rivals: Mask) -> Floats:
    """The odds of each state against being outside the slot, by token, slot and state."""
    single, first = strategy.single, strategy.first
    states = "", strategy.after, single, first, strategy.inner, strategy.last
    touching = strategy.touching or single, strategy.touching or first
    has = np.array([[mark in marks for marks in (*states, *touching)] for mark in strategy.marks])
    inside = has[:, _SINGLE:].any(axis=1)
    elsewhere = np.log1p(np.exp(log_odds[:, :, inside]).sum(axis=2) @ rivals.T)
    odds: Floats = np.exp((log_odds - elsewhere[:, :, None] * inside) @ has)
    return odds


@cache
def _transitions(strategy: Strategy) -> Floats:
    """1 where one state may follow another."""
    transitions = np.zeros((len(_STATES), len(_STATES)))
    transitions[np.ix_([_OUT, _AFTER], [_OUT, _SINGLE, _FIRST])] = 1
    transitions[np.ix_([*_FIRSTS, _INNER], [_INNER, _LAST])] = 1
    transitions[np.ix_(_ENDS, [_NEXT_SINGLE, _NEXT_FIRST])] = strategy.separates
    transitions[_ENDS, _AFTER] = 1
    return transitions


def _forward_backward(transitions: Floats, odds: Floats) -> tuple[Floats, Floats]:
    """The forward and backward variables. `odds` is rescaled in place to avoid overflow."""
    forward, backward = np.empty_like(odds), np.empty_like(odds)
    reach = transitions[_OUT]
    for own, out in zip(odds, forward, strict=True):
        own /= (reach * own).sum(axis=1, keepdims=True)
        reach = np.multiply(reach, own, out=out) @ transitions
    closed = np.isin(_STATES, [_OUT, _AFTER, *_ENDS]).astype(float)
    reach = closed / (forward[-1] @ closed)[:, None]
    for own, out in zip(odds[::-1], backward[::-1], strict=True):
        out[:] = reach
        reach = (reach * own) @ transitions.T
    return forward, backward


def _fills(forward: Floats, backward: Floats, odds: Floats, longest: Ids) -> Iterator[ScoredSpan]:
    """Extend fills a token at a time, for as long as they can still reach `LEAST_CHANCE`."""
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


def _listed(slot: Ids, first: Ids, last: Ids, chance: Floats) -> Iterator[ScoredSpan]:
    return map(ScoredSpan, slot.tolist(), first.tolist(), last.tolist(), chance.tolist())
