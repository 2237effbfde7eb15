"""Feature combination: from the ordered features of each token to those that are classified."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from ilp.tagging.features import Hashes, mixed

Combination: TypeAlias = Callable[[Hashes], Hashes]
WINDOW = 5


def osb(features: Hashes) -> Hashes:
    """Orthogonal sparse bigrams: each feature, and its pair with each of the four before it."""
    present, parts = features != 0, [features]
    for distance in range(1, WINDOW):
        pairs = mixed(features[:, :-distance] + np.uint32(distance), features[:, distance:])
        parts.append(pairs * (present[:, :-distance] & present[:, distance:]))
    return np.hstack(parts)


def none(features: Hashes) -> Hashes:
    return features


COMBINATIONS: dict[str, Combination] = {"osb": osb, "none": none}
