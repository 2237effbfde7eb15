"""What a search has shown about its result, in words that claim no more than that."""

from dataclasses import dataclass
from math import inf
from typing import Literal

from prolog.errors import counted


@dataclass(frozen=True)
class Conclusion:
    """The program is the `smallest` exact one, is `exact`, or is `inexact`.

    No exact program within the limits has `searched` literals or fewer, apart from the result.
    """

    kind: Literal["smallest", "exact", "inexact"]
    searched: float = 0
    reason: str | None = None  # Why `searched` is 0, or why it is infinite.

    def __str__(self) -> str:
        because = f": {self.reason}" if self.reason else ""
        if self.kind == "smallest":
            return "This program is exact, and no exact program within the limits is smaller."
        ruled_out = f"{counted(int(self.searched), 'literal')}" if self.searched < inf else ""
        if self.kind == "exact":
            if self.searched:
                because = (
                    f": no exact program has up to {ruled_out}, and larger ones were not all tried"
                )
            return f"This program is exact, but is not proved to be the smallest{because}."
        if self.searched == inf:
            return f"No program within the limits is exact{because}."
        if self.searched:
            return (
                f"No program of up to {ruled_out} within the limits is exact. A larger one may be."
            )
        return f"No exact program was found, but there may be one{because}."
