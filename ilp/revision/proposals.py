"""A repair that has been tried, with the examples that it fixes and breaks."""

import difflib
import math
from dataclasses import dataclass, field
from pathlib import Path

from ilp.patterns.syntax.edits import apply
from ilp.revision.bias.tables import TableRow
from ilp.revision.elements import Edits, Element, Example

PRICE = 0.25  # The number of examples that one unit of cost is worth.
SHOWN = 5


@dataclass(frozen=True, eq=False)
class Proposal:
    """One or more edits of the text `before`. Each element has its row of a bias table."""

    title: str
    elements: tuple[Element, ...] = field(repr=False)
    rows: tuple[TableRow, ...] = field(repr=False)
    edits: Edits = field(repr=False)
    confidence: float  # That of the most trusted element which it changes.
    cost: float
    support: int = field(default=1, repr=False)
    before: str = field(default="", repr=False)
    file: str = field(default="", repr=False)
    fixes: tuple[Example, ...] = field(default=(), repr=False)
    breaks: tuple[Example, ...] = field(default=(), repr=False)
    gain: float = 0.0
    refits: Edits = field(default=(), repr=False)
    key: str = field(default="", repr=False)  # Identifies this repair even after other edits.
    new_variables: frozenset[tuple[int, str]] = field(default=frozenset(), repr=False)

    @property
    def operator(self) -> str:
        return " + ".join(str(row.operator) for row in self.rows)

    @property
    def allowed_by(self) -> str:
        return "; ".join(map(str, self.rows))

    @property
    def asks(self) -> bool:
        """Whether its bias row is `user(...)`, so that only the user may accept it."""
        return any(row.asks for row in self.rows)

    @property
    def after(self) -> str:
        return apply(self.before, self.edits + self.refits)

    @property
    def diff(self) -> str:
        return diff(self.before, self.after, self.file)

    @property
    def rank(self) -> tuple[float, float, str]:
        """The least trusted element first. Then the most gained for the least cost."""
        return self.confidence, PRICE * self.cost - self.gain, self.title

    @property
    def is_justified(self) -> bool:
        """One example justifies an edit that breaks nothing, unless the edit only memorises it."""
        if self.fixes and all(row.is_forced for row in self.rows):
            return True
        cases = len({(e.document, e.slot) if e.slot else e for e in self.fixes})
        by_chance = math.sqrt(len(self.fixes) + len(self.breaks))
        convinces = not self.breaks or self.gain >= max(2, self.support, by_chance)
        return cases >= self.support and convinces

    def __str__(self) -> str:
        lines = [
            self.title,
            f"  operator: {self.operator}, at cost {self.cost:.3g}, confidence {self.confidence:g}",
            f"  allowed by: {self.allowed_by}",
            f"  fixes {listing(self.fixes)}",
            f"  breaks {listing(self.breaks)}",
        ]
        return "\n".join([*lines, *(f"  {line}" for line in self.diff.splitlines()[2:])])


def listing(examples: tuple[Example, ...]) -> str:
    listed = [*map(str, examples[:SHOWN]), *(["..."] if examples[SHOWN:] else [])]
    return f"{len(examples)}: {', '.join(listed)}" if examples else "0"


def diff(before: str, after: str, file: str) -> str:
    name, lines = Path(file).name, (before.split("\n"), after.split("\n"))
    return "\n".join(difflib.unified_diff(*lines, name, name, n=1, lineterm=""))
