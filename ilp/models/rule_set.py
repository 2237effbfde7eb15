"""The parts of a model of Prolog clauses: its slots, its records and their weighted rules."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import ClassVar

from case_frames.facts.optional import OPTIONAL
from case_frames.facts.tables import Facts
from case_frames.knowledge import Knowledge
from ilp.models.features.candidates import Shapes
from ilp.models.features.lexicon import LEXICON_FACTS, Entries
from ilp.models.features.modes import EVIDENCE, ModeBias
from ilp.models.features.stacked_predictions import STACKED_FACTS, predicates_in, stacked_predicates
from ilp.models.features.tuples import TupleShape
from ilp.patterns import RuleBase
from ilp.tasks.program import indicator
from prolog.interning import Indicator
from prolog.terms import Clause, Compound, Term, Var, compound, format_term
from sorts import Hierarchy

FORMAT_VERSION = 3  # Each version only adds declarations to the one before.
DEFAULT_TEMPLATE = "main"
DOC, SPAN = Var("Doc"), Var("X")
RECORDS_RUNTIME = (Path(__file__).parent / "records.pl").read_text(encoding="utf-8")
RUNTIME_PREDICATES = frozenset({("rule", 1), ("kind_of", 2), ("fill", 5), ("candidate", 3)})


@dataclass(frozen=True)
class SlotRule:
    label: str
    clause: Clause
    line: int = 0
    kind: str = "confidence"  # Or "weight".
    strength: float = 1.0
    right: int | None = None  # The right and wrong candidates that it covered in training.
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
    decoder: str  # "one", "many" or "distinct".
    threshold: float
    rules: tuple[SlotRule, ...] = ()
    shapes: Shapes | None = None
    repeats: bool = False  # Whether training tagged each occurrence of a filler's text.
    exclusive: bool = False  # The fills of exclusive slots never overlap one another.

    arity: ClassVar[int] = 1  # The number of spans in the head of a clause.

    @property
    def declaration(self) -> str:
        return format_fact("slot", self.name, self.predicate, self.decoder, self.threshold)


@dataclass(frozen=True)
class Linking:
    """Clauses that make records. `docs/guides/learning.md` describes the three kinds."""

    kind: str  # "relation", "merge" or "record".
    name: str
    predicate: str
    slots: tuple[str, ...] = ()
    threshold: float = 0
    rules: tuple[SlotRule, ...] = ()
    shape: TupleShape | None = None

    @property
    def arity(self) -> int:
        """The number of spans in the head of a clause."""
        return {"merge": 2, "record": 1}.get(self.kind, len(self.slots))

    @property
    def declarations(self) -> Iterator[Term]:
        rest = self.slots, self.predicate, self.threshold
        if self.kind == "record":
            yield compound("sortal_record", self.name, self.predicate)
        elif self.kind == "merge":
            yield compound("sortal_merge", *rest)
        else:
            yield compound("sortal_relation", self.name, *rest)
        if self.shape is not None:
            pools = tuple(compound(pool.source, pool.labels) for pool in self.shape.pools)
            yield compound("sortal_tuples", self.name, pools, self.shape.reach)


Part = Slot | Linking  # Each has a predicate and rules.


@dataclass(frozen=True)
class RuleSet:
    """What a file of Prolog rules declares. Every other field is derived from its text."""

    text: str = field(repr=False)
    file: str
    slots: tuple[Slot, ...] = field(repr=False)
    template: str = DEFAULT_TEMPLATE
    knowledge: Knowledge = field(default_factory=Knowledge, repr=False)
    clauses: Sequence[Clause] = field(default=(), repr=False)
    declares_slots: bool = field(default=True, repr=False)
    annotator: RuleBase | None = field(default=None, repr=False, compare=False)
    needs_facts: bool = field(default=False, repr=False)
    linkings: tuple[Linking, ...] = field(default=(), repr=False)
    lexicon: tuple[Entries, ...] = field(default=(), repr=False)
    bias: ModeBias = field(default=ModeBias(EVIDENCE), repr=False)
    program: str = field(default="", repr=False)  # The text, with blank lines for embedded sorts.

    def is_stacked(self, rule: SlotRule) -> bool:
        """Whether a clause tests stacked predictions, directly or through other predicates."""
        return not self._stacked_predicates.isdisjoint(predicates_in(rule.clause.body))

    @cached_property
    def has_stacking(self) -> bool:
        return self._stacked_predicates != STACKED_FACTS

    @cached_property
    def _stacked_predicates(self) -> frozenset[Indicator]:
        return stacked_predicates(self.clauses)

    @property
    def has_records(self) -> bool:
        return bool(self.linkings) or any(slot.decoder == "distinct" for slot in self.slots)

    @property
    def templates(self) -> tuple[str, ...]:
        kinds = {linking.kind for linking in self.linkings}
        unnamed = not kinds or ("merge" in kinds and "record" not in kinds)
        named = [linking.name for linking in self.linkings if linking.kind != "merge"]
        return (*named, self.template) if unnamed else tuple(named)

    @property
    def parts(self) -> tuple[Part, ...]:
        return *self.slots, *self.linkings

    @property
    def single_slots(self) -> frozenset[str]:
        return frozenset(slot.name for slot in self.slots if slot.decoder == "one")

    @property
    def slot_names(self) -> tuple[str, ...]:
        linked = (slot for linking in self.linkings for slot in linking.slots)
        return tuple(dict.fromkeys([*(slot.name for slot in self.slots), *linked]))

    @property
    def shapes(self) -> dict[str, Shapes]:
        return {slot.name: slot.shapes for slot in self.slots if slot.shapes}


def format_fact(name: str, *arguments: Term) -> str:
    return f"{format_term(compound(name, *arguments))}."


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
    """The predicates that Sortal defines. A model may define only the optional ones."""
    return RUNTIME_PREDICATES.union(
        STACKED_FACTS, LEXICON_FACTS, OPTIONAL, Facts([], Hierarchy()).tables.rows
    )
