"""Choosing a tagger's proposals and answers among its candidate fills."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from case_frames.documents import Annotation
from case_frames.facts.overlap import non_overlapping
from ilp.tagging.training_data import Tally

THRESHOLD = 0.2


class Fill(NamedTuple):
    slot: str
    text: str
    start: int
    end: int
    confidence: float

    @property
    def annotation(self) -> Annotation:
        return Annotation(self.start, self.end, self.slot)

    @property
    def wording(self) -> str:
        return " ".join(self.text.split())


@dataclass(frozen=True)
class Proposal:
    fills: tuple[Fill, ...]  # Every occurrence, in the order of the text.
    uncertainty: float  # From 0 to 1.


def proposal(candidates: Sequence[Fill], slots: Mapping[str, Tally], documents: int) -> Proposal:
    """The likely fills. Uncertainty is from fills near even odds, and usual slots left empty."""
    fills = likely(candidates, slots)
    filled = {fill.slot for fill in fills}
    doubts = {
        name: 0.0 if name in filled else tally.documents / documents if tally.documents else 1.0
        for name, tally in slots.items()
    }
    for fill in candidates:
        doubts[fill.slot] = max(doubts[fill.slot], 1 - abs(2 * fill.confidence - 1))
    return Proposal(tuple(fills), round(sum(doubts.values()) / len(doubts), 4) if doubts else 1.0)


def likely(fills: Iterable[Fill], slots: Mapping[str, Tally]) -> list[Fill]:
    """The most confident fills. Two may overlap only if their slots overlapped in training."""
    sure, names = sorted((f for f in fills if f.confidence >= THRESHOLD), key=_best_first), [*slots]
    rows = np.array([(f.start, f.end, names.index(f.slot)) for f in sure], np.intp).reshape(-1, 3)
    blocks = [[n for n, b in enumerate(names) if a not in slots[b].overlaps] for a in names]
    chosen = [sure[row] for row in non_overlapping(rows[:, 0], rows[:, 1], (), rows[:, 2], blocks)]
    return sorted(chosen, key=lambda fill: (fill.start, -fill.end, fill.slot))


def ranked(candidates: Iterable[Fill], tally: Tally) -> list[Fill]:
    """One slot's candidates, the best first. If it takes one, equal texts support each other."""
    best_first = sorted(candidates, key=_best_first)
    if not tally.takes_one:
        return best_first
    doubt: dict[str, float] = defaultdict(lambda: 1.0)
    for fill in best_first:
        doubt[fill.wording] *= 1 - fill.confidence
    pooled = (fill._replace(confidence=round(1 - doubt[fill.wording], 4)) for fill in best_first)
    return sorted(pooled, key=lambda fill: -fill.confidence)


def answers(candidates: Sequence[Fill], slots: Mapping[str, Tally]) -> list[Fill]:
    """For each slot, its best fill or, if it takes several, all that do not overlap."""
    found = []
    for name, tally in slots.items():
        own = ranked((fill for fill in candidates if fill.slot == name), tally)
        found += likely(own[:1] if tally.takes_one else own, {name: tally})
    return found


def occurrences(candidates: Sequence[Fill], slots: Mapping[str, Tally]) -> list[Fill]:
    """The answers, and every other likely fill. By slot, and then in the order of the text."""
    found = answers(candidates, slots)
    held = {(fill.slot, offset) for fill in found for offset in range(fill.start, fill.end)}
    found += [
        fill
        for fill in likely(candidates, slots)
        if held.isdisjoint((fill.slot, offset) for offset in range(fill.start, fill.end))
    ]
    return sorted(found, key=lambda fill: (list(slots).index(fill.slot), fill.start))


def _best_first(fill: Fill) -> tuple[float, int, int, str]:
    return -fill.confidence, fill.start, -fill.end, fill.slot
