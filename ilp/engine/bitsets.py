"""Coverage as bits: one for each example, in 64-bit words along the last axis."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from prolog.interning import Ids, Mask

Bits: TypeAlias = NDArray[np.uint64]


def pack(rows: Ids | Mask, size: int | None = None) -> Bits:
    """The examples of a mask or, out of `size`, those with these numbers."""
    size = len(rows) if size is None else size
    mask = np.zeros(-size // 64 * -64, bool)
    if rows.dtype == bool:
        mask[:size] = rows
    else:
        mask[rows] = True
    return np.packbits(mask, bitorder="little").view(np.uint64)


def unpack(bits: Bits, size: int) -> Mask:
    return np.unpackbits(bits.view(np.uint8), count=size, bitorder="little").view(bool)


def tally(bits: Bits) -> Ids:
    total: Ids = np.bitwise_count(bits).sum(axis=-1, dtype=np.intp)
    return total
