"""A relational learning task, whichever system's files it came from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from ilp.tasks.modes import Mode
from ilp.tasks.program import Program
from prolog.terms import Compound, Term

if TYPE_CHECKING:
    from sorts import Hierarchy


@dataclass(frozen=True)
class Bias:
    """What a task declares about its clauses. `None` leaves the choice to the learner."""

    max_body: int | None = None  # Literals in a body.
    max_variables: int | None = None
    max_clauses: int | None = None
    depth: int | None = None  # Literals between a head's variable and any other.
    noise: int | None = None  # Negative examples that one clause may cover.
    min_positives: int | None = None
    min_precision: float | None = None
    variables_of_type: Mapping[str, int] = field(default_factory=dict)  # The most in a clause.
    # For messages: a field above, and the setting with its place, as "set(i, 2) at a.b:4".
    declared: Mapping[str, str] = field(default_factory=dict)
    # The constants of a type from the smallest up, for showing that a recursion descends.
    orders: Mapping[str, tuple[Term, ...]] = field(default_factory=dict)


@dataclass(frozen=True)
class Task:
    """Examples are ground. A body mode for the target's own predicate allows recursion."""

    name: str
    heads: tuple[Mode, ...]
    modes: tuple[Mode, ...]
    positives: tuple[Compound, ...]
    negatives: tuple[Compound, ...]
    background: Program
    bias: Bias = field(default_factory=Bias)
    hierarchy: "Hierarchy | None" = None
    source: Path | None = None  # The file of its background knowledge.

    @property
    def target(self) -> tuple[str, int]:
        return self.heads[0].goal.indicator

    def __enter__(self) -> "Task":
        return self

    def __exit__(self, *exception: object) -> None:
        self.background.close()
