"""The greedy choice of spans that do not overlap, for clauses, DIAL rules and taggers alike."""

from collections.abc import Sequence

import numpy as np

from prolog.interning import Floats, Ids


def non_overlapping(
    start: Ids,
    end: Ids,
    order: Sequence[str | Ids | Floats] = (),
    group: Ids | None = None,
    blocks: Sequence[Sequence[int]] = (),
) -> Ids:
    """The spans, best first, that overlap no better one that was kept.

    The keys of `order` are "leftmost", "longest", or a column in which less is better. Ties stay
    in the given order. A span blocks those of its `group`, or of the groups that `blocks` lists.
    """
    named = {"leftmost": start, "longest": start - end}
    keys = [named[key] if isinstance(key, str) else key for key in reversed(order)]
    rows = np.lexsort(keys) if keys else np.arange(len(start))
    group = np.zeros_like(start) if group is None else group
    sizes = np.zeros(len(blocks) or group.max(initial=0) + 1, np.intp)
    np.maximum.at(sizes, group, end)
    taken, kept = list(map(bytearray, sizes.tolist())), []
    columns = (column.tolist() for column in (rows, group[rows], start[rows], end[rows]))
    for row, own, first, after in zip(*columns, strict=True):
        if taken[own].find(1, first, after) < 0:
            kept.append(row)
            for other in blocks[own] if blocks else (own,):
                taken[other][first:after] = b"\1" * (after - first)
    return np.array(kept, np.intp)
