"""A model of Prolog rules, learned or written. Its text is all there is to it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from case_frames.facts import Facts
from case_frames.knowledge import Knowledge
from ilp.extraction.candidates import Shapes
from ilp.tasks.program import Program, indicator
from prolog.files import FilePath, write_text
from prolog.printing import format_clause
from prolog.terms import Clause, Compound, Term, Var
from sorts import Hierarchy

if TYPE_CHECKING:
    from pandas import DataFrame

FORMAT_VERSION = 1
DEFAULT_TEMPLATE = "main"
DOC, SPAN = Var("Doc"), Var("X")
RUNTIME = (Path(__file__).parent / "runtime.pl").read_text(encoding="utf-8")
RUNTIME_PREDICATES = frozenset({("rule", 1), ("kind_of", 2), ("fill", 5), ("candidate", 3)})


@dataclass(frozen=True)
class SlotRule:
    label: str
    clause: Clause
    line: int = 0
    kind: str = "confidence"  # Or "weight".
    strength: float = 1.0
    right: int | None = None  # Candidates covered in training.
    wrong: int | None = None

    @property
    def conditions(self) -> tuple[Term, ...]:
        """The body without its label."""
        body = self.clause.body
        return body[1:] if label_of(self.clause) is not None else body


@dataclass(frozen=True)
class Slot:
    name: str
    predicate: str
    decoder: str  # "one" or "many".
    threshold: float
    rules: tuple[SlotRule, ...] = ()
    shapes: Shapes | None = None
    repeats: bool = False  # Whether training tagged each occurrence of a filler's text.


@dataclass(frozen=True)
class RuleModel:
    text: str = field(repr=False)
    file: str
    slots: tuple[Slot, ...] = field(repr=False)
    template: str = DEFAULT_TEMPLATE
    knowledge: Knowledge = field(default_factory=Knowledge, repr=False)
    clauses: Sequence[Clause] = field(default=(), repr=False)
    declares_slots: bool = field(default=True, repr=False)

    @property
    def slot_names(self) -> tuple[str, ...]:
        return tuple(slot.name for slot in self.slots)

    @property
    def shapes(self) -> dict[str, Shapes]:
        return {slot.name: slot.shapes for slot in self.slots if slot.shapes}

    def save(self, path: FilePath) -> None:
        write_text(path, self.text)

    def rules(self) -> "DataFrame":
        """One row for each clause of each slot."""
        from pandas import DataFrame

        columns = ["slot", "rule", "kind", "strength", "right", "wrong", "clause"]
        rows = [
            (slot.name, r.label, r.kind, r.strength, r.right, r.wrong, format_clause(r.clause))
            for slot in self.slots
            for r in slot.rules
        ]
        return DataFrame(rows, columns=columns)

    def add_to(self, program: Program) -> None:
        program.add(self.text, self.file, self.clauses)


def label_of(clause: Clause) -> Term | None:
    match clause.body:
        case (Compound("rule", (label,)), _, *_):
            return label
    return None


def is_declaration(clause: Clause) -> bool:
    """Whether a clause is one of those that describe a model."""
    name, arity = indicator(clause.head)
    return name.startswith("sortal_") or (name, arity) in (("slot", 4), ("rule", 4))


@cache
def vocabulary() -> frozenset[tuple[str, int]]:
    """The predicates that Sortal defines, and a model may not."""
    return RUNTIME_PREDICATES.union(Facts([], Hierarchy()).tables.rows)
