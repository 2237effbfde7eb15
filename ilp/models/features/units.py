"""Spans that the parse or the layout marks out, and that a slot's fillers may usually be."""

import numpy as np

from case_frames.facts.tables import Facts
from prolog.interning import Ids

UNITS = "name", "nominal", "value", "line", "field"
USUAL_UNIT = 0.05  # The share of a slot's fillers that makes every such unit a candidate.


def units(facts: Facts, kind: str) -> tuple[Ids, Ids]:
    """The first and last tokens of the mentions of one kind, of the lines, or of the fields.

    A field runs from the first colon of a line to the end of that line or of the indented ones
    under it.
    """
    tokens = facts.tokens
    if kind not in ("line", "field"):
        first, last = facts.mention_tokens
        return first[facts.mention_kinds == kind], last[facts.mention_kinds == kind]
    opener = np.flatnonzero(tokens.starts_line)
    closer = np.flatnonzero(np.roll(tokens.starts_line, -1))
    if kind == "line":
        return opener, closer
    colon = np.flatnonzero([text == ":" for text in tokens.text])
    line, earliest = np.unique(opener.searchsorted(colon, "right") - 1, return_index=True)
    flush = np.flatnonzero(~tokens.indented[opener] | tokens.starts_paragraph[opener])
    below = np.append(flush, len(opener))[flush.searchsorted(line, "right")] - 1
    first, last = np.tile(colon[earliest] + 1, 2), closer[np.concatenate([line, below])]
    return first[first <= last], last[first <= last]


def usual_units(facts: Facts, first: Ids, last: Ids) -> frozenset[str]:
    """The kinds of unit that these fillers often are."""
    spans = ((kind, *units(facts, kind)) for kind in UNITS)
    shares = {k: np.isin(first << 32 | last, a << 32 | b).sum() for k, a, b in spans}
    return frozenset(kind for kind in UNITS if shares[kind] > USUAL_UNIT * len(first))
