"""Winnow with a thick threshold, over hashed features."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ilp.tagging.features import Hashes
from prolog.errors import SortalError
from prolog.interning import Floats, Ids, Mask

State: TypeAlias = Mapping[str, Any]
"""What JSON can hold, and arrays of numbers."""

Labels: TypeAlias = NDArray[np.int8]
"""By token and class: 1 for a member, -1 for any other, and 0 where that is not known."""

MOST_CLASSES = 1024
MOST_BITS = 26
SHARPNESS = 50.0  # Log odds for each unit of the log of a score. It calibrates the confidences.
_WEIGHTS = 2.0**-10, 2.0**15
_CELLS_AT_ONCE = 1 << 20


class Classifier(Protocol):
    """A binary classifier of tokens for each class. Later calls may have more classes."""

    def log_odds(self, features: Hashes, classes: int) -> Floats:
        """A row for each token and a column for each class."""

    def learn(self, features: Hashes, labels: Labels) -> int:
        """Learn from some tokens. Returns how many are worth another pass, such as mistakes."""

    def untrained(self) -> "Classifier":
        """A new one with the same settings."""

    def state(self) -> State: ...

    def restore(self, state: State) -> None: ...


@dataclass
class Winnow:
    """All classes share one table of 2 ** `bits` weights, so its size never changes.

    A feature's hash is its place for the first class, and its weights for the others follow.
    """

    promotion: float = 1.23
    demotion: float = 0.83
    thickness: float = 0.05
    bits: int = 23

    def __post_init__(self) -> None:
        if not (0 < self.demotion < 1 < self.promotion <= 4 and 0 <= self.thickness < 1):
            remedy = "Keep 0 < demotion < 1 < promotion <= 4, and 0 <= thickness < 1."
            raise SortalError(f"{self} cannot learn", remedy=remedy)
        if self.bits not in range(8, MOST_BITS + 1):
            raise SortalError(f"bits must be from 8 to {MOST_BITS}, not {self.bits}")
        self._weights = np.ones((1 << self.bits) + 2 * MOST_CLASSES, np.float32)
        self._weights[:MOST_CLASSES] = 0  # The weights of an absent feature.

    def log_odds(self, features: Hashes, classes: int) -> Floats:
        odds: Floats = SHARPNESS * np.log(self._scores(self._places(features), classes))
        return odds

    def learn(self, features: Hashes, labels: Labels) -> int:
        """Find the mistakes all at once, then score each again just before its update."""
        if not labels.size:
            return 0
        places, classes = self._places(features), labels.shape[1]
        mistaken = np.flatnonzero(self._wrong(self._scores(places, classes), labels).any(axis=1))
        for token in mistaken:
            active, label = places[token][places[token] > 0], labels[token]
            weights = self._rows(active, classes)
            wrong = self._wrong(weights.sum(axis=0) / max(len(active), 1), label)
            changed = weights[:, wrong] * np.where(label[wrong] > 0, self.promotion, self.demotion)
            # Half precision is what a file keeps, so that a loaded model goes on as this one would.
            rounded = np.clip(changed, *_WEIGHTS).astype(np.float16)
            self._weights[active[:, None] + np.flatnonzero(wrong)] = rounded
        return len(mistaken)

    def untrained(self) -> "Winnow":
        return replace(self)

    def state(self) -> State:
        weights = self._weights[MOST_CLASSES:]
        changed = weights != 1
        halves = weights[changed].astype(np.float16)
        return asdict(self) | {"changed": np.packbits(changed), "weights": halves}

    def restore(self, state: State) -> None:
        self.promotion, self.demotion = state["promotion"], state["demotion"]
        self.thickness, self.bits = state["thickness"], state["bits"]
        self.__post_init__()
        low, high = _WEIGHTS
        if not ((state["weights"] >= low) & (state["weights"] <= high)).all():
            raise ValueError("a weight is out of range")
        self._weights[MOST_CLASSES:][np.unpackbits(state["changed"]).view(bool)] = state["weights"]

    def _places(self, features: Hashes) -> Ids:
        places: Hashes = ((features >> (32 - self.bits)) + MOST_CLASSES) * (features != 0)
        return places.astype(np.intp)

    def _rows(self, places: Ids, classes: int) -> NDArray[np.float32]:
        """The weights for all classes. Fetching each row as one item is twice as quick."""
        size, count = self._weights.itemsize, len(self._weights) - classes
        rows: NDArray[np.void] = np.ndarray(count, f"V{size * classes}", self._weights, 0, size)
        return rows[places].view(np.float32).reshape(*places.shape, classes)

    def _scores(self, places: Ids, classes: int) -> Floats:
        """The sum of the active weights, over the threshold, which is their number."""
        sums = np.empty((len(places), classes))
        step = max(1, _CELLS_AT_ONCE // max(1, classes * places.shape[1]))
        for start in range(0, len(places), step):
            weights = self._rows(places[start : start + step], classes)
            sums[start : start + step] = np.einsum("tfc->tc", weights)
        active = np.count_nonzero(places, axis=1)[:, None]
        scores: Floats = np.divide(sums, active, out=np.ones_like(sums), where=active > 0)
        return scores

    def _wrong(self, scores: NDArray[np.floating[Any]], labels: Labels) -> Mask:
        wrong: Mask = (labels != 0) & (labels * (scores - 1) <= self.thickness)
        return wrong
