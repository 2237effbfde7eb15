"""Which features speak for a fill and which against, whatever the classifier."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from ilp.tagging.features import hashed
from ilp.tagging.page import Page
from ilp.tagging.tagger import Tagger


class Influence(NamedTuple):
    feature: str
    value: str
    log_odds: float  # What the fill's marks lose when the feature is taken from its end tokens.


class Influences:
    def __init__(self, tagger: Tagger, page: Page) -> None:
        self.tagger, self.page = tagger, page
        self.features = list(tagger.context(page)) if len(page) else []
        self.hashes = hashed(self.features, len(page))

    def on(self, slot: str, first: int, last: int) -> list[Influence]:
        """From the strongest for the fill to the strongest against it."""
        tagger, marks = self.tagger, len(self.tagger.strategy.marks)
        own = list(tagger.slots).index(slot) * marks
        marked = tagger.strategy.encode([(0, last - first)], last - first + 1)
        losses: dict[tuple[str, str], float] = defaultdict(float)
        for token in sorted({first, last}):
            row = self.hashes[token]
            distinct, columns = np.unique(row, return_index=True)
            variants = np.vstack([row, row * (row != distinct[:, None])])
            odds = tagger.classifier.log_odds(
                tagger.combination(variants), len(tagger.slots) * marks
            )
            whole, *parts = (
                np.nan_to_num(odds[:, own : own + marks], neginf=0) @ marked[token - first]
            )
            for column, part in zip(columns.tolist(), parts, strict=True):
                name, values = self.features[column]
                if row[column]:
                    losses[name, values[token]] += whole - part
        found = (Influence(*feature, round(float(loss), 2)) for feature, loss in losses.items())
        return sorted(found, key=lambda each: (-each.log_odds, each))
