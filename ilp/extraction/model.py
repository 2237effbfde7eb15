"""What a model is, and the one made of Prolog rules. A model's text is all there is to it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from case_frames.documents import Document
from case_frames.facts import Facts
from case_frames.knowledge import Knowledge
from ilp.extraction.annotating import Labels
from ilp.extraction.candidates import Shapes
from ilp.extraction.lexicon import LEXICON_FACTS, Entries
from ilp.extraction.rows import Extraction
from ilp.extraction.stacked_predictions import STACKED_FACTS, called, stacked_predicates
from ilp.extraction.tuples import TupleShape
from ilp.patterns import RuleBase
from ilp.tasks.program import Program, indicator
from prolog.files import FilePath
from prolog.interning import Indicator, Tables
from prolog.output_files import write_text
from prolog.printing import format_clause
from prolog.terms import Clause, Compound, Term, Var
from sorts import Hierarchy

if TYPE_CHECKING:
    from pandas import DataFrame

FORMAT_VERSION = 1
RECORDS_VERSION = 2  # Written only by a model that has records.
DEFAULT_TEMPLATE = "main"
DOC, SPAN = Var("Doc"), Var("X")
RUNTIME = (Path(__file__).parent / "runtime.pl").read_text(encoding="utf-8")
RECORDS_RUNTIME = (Path(__file__).parent / "records.pl").read_text(encoding="utf-8")
RUNTIME_PREDICATES = frozenset({("rule", 1), ("kind_of", 2), ("fill", 5), ("candidate", 3)})


class Applied(Protocol):
    """A model at work on a batch of documents."""

    @property
    def facts(self) -> Facts: ...

    def __enter__(self) -> "Applied": ...

    def __exit__(self, *_: object) -> None: ...

    def extractions(self) -> list[Extraction]: ...

    def tables(self) -> Tables:
        """What a query can ask about, beside the Prolog that `Model.add_to` gives."""

    def program(self) -> Iterator[str]:
        """The Prolog that plain `swipl` needs to prove `fill/5`, beside a model that is Prolog."""


class Model(Protocol):
    """What `extract`, `evaluate`, `query` and `frames` take. `load_model` knows each kind."""

    @property
    def text(self) -> str: ...

    @property
    def file(self) -> str: ...

    @property
    def knowledge(self) -> Knowledge: ...

    @property
    def slot_names(self) -> tuple[str, ...]: ...

    @property
    def templates(self) -> tuple[str, ...]:
        """The names of the records that it makes."""

    @property
    def repeated_slots(self) -> frozenset[str]:
        """Those whose one filler stands for all the occurrences of its text."""

    @property
    def needs_facts(self) -> bool:
        """Whether it reads the annotations of an outside tagger."""

    def save(self, path: FilePath) -> None: ...

    def rules(self) -> "DataFrame":
        """The columns slot, rule, kind, strength, right, wrong and clause."""

    def add_to(self, program: Program) -> None: ...

    def apply(self, documents: Sequence[Document], labels: Labels = None) -> Applied: ...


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
    decoder: str  # "one", "many" or "distinct".
    threshold: float
    rules: tuple[SlotRule, ...] = ()
    shapes: Shapes | None = None
    repeats: bool = False  # Whether training tagged each occurrence of a filler's text.
    exclusive: bool = False  # The fills of such slots never overlap one another.

    @property
    def arity(self) -> int:
        return 1


@dataclass(frozen=True)
class Linking:
    """Clauses that make records. `docs/records.md` describes the three kinds."""

    kind: str  # "relation", "merge" or "record".
    name: str
    predicate: str
    slots: tuple[str, ...] = ()
    threshold: float = 0
    rules: tuple[SlotRule, ...] = ()
    shape: TupleShape | None = None

    @property
    def arity(self) -> int:
        """The spans in the head of a clause."""
        return {"merge": 2, "record": 1}.get(self.kind, len(self.slots))


@dataclass(frozen=True)
class RuleModel:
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

    def is_second(self, rule: SlotRule) -> bool:
        """Whether a clause is of the second round, which tests the guesses of the first."""
        return not self._stacked_predicates.isdisjoint(called(rule.clause.body))

    @cached_property
    def has_second_round(self) -> bool:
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
    def parts(self) -> tuple[Slot | Linking, ...]:
        """All that has a predicate and rules."""
        return *self.slots, *self.linkings

    @property
    def repeated_slots(self) -> frozenset[str]:
        return frozenset(s.name for s in self.slots if s.repeats and s.decoder == "one")

    @property
    def slot_names(self) -> tuple[str, ...]:
        linked = (slot for linking in self.linkings for slot in linking.slots)
        return tuple(dict.fromkeys([*(slot.name for slot in self.slots), *linked]))

    @property
    def shapes(self) -> dict[str, Shapes]:
        return {slot.name: slot.shapes for slot in self.slots if slot.shapes}

    def save(self, path: FilePath) -> None:
        write_text(path, self.text)

    def rules(self) -> "DataFrame":
        """One row for each clause of each slot, relation and template."""
        from pandas import DataFrame

        columns = ["slot", "rule", "kind", "strength", "right", "wrong", "clause"]
        rows = [
            (slot.name, r.label, r.kind, r.strength, r.right, r.wrong, format_clause(r.clause))
            for slot in self.parts
            for r in slot.rules
        ]
        return DataFrame(rows, columns=columns)

    def add_to(self, program: Program) -> None:
        program.add(self.text, self.file, self.clauses)

    def apply(self, documents: Sequence[Document], labels: Labels = None) -> Applied:
        from ilp.extraction.application import Application  # Which is built on this module.

        return Application(self, documents, labels)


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
    return RUNTIME_PREDICATES.union(
        STACKED_FACTS, LEXICON_FACTS, Facts([], Hierarchy()).tables.rows
    )
