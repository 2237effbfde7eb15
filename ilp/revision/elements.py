"""What the reviser knows of rules, whichever language they are written in."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from ilp.patterns.syntax.edits import Edit
from prolog.terms import Compound

if TYPE_CHECKING:
    from sorts import Hierarchy

# The syntactic hierarchy: each class with the one above it.
SYNTAX = {
    "element": "",
    **dict.fromkeys(("clause", "literal", "argument"), "element"),
    **dict.fromkeys(("intermediate", "leaf", "constraint", "skip", "word_class"), "literal"),
}
Edits = tuple[Edit, ...]


@dataclass(eq=False)
class Element:
    """A clause, a literal of a clause, or an argument of a literal. It is `text[start:end]`."""

    kind: str
    predicate: str  # The one that its clause defines.
    number: int  # Among its siblings, from 1. Clause 0 stands for a target that has no clauses.
    text: str
    start: int
    end: int
    line: int
    parent: "Element | None" = field(default=None, repr=False)
    calls: str = ""  # A literal's predicate or word class.
    value: str | int | float | None = None  # A constant argument.
    negated: bool = False  # Whether a literal denies what it calls.
    label: str = ""
    inline: str = ""  # The annotation `{Confidence, Operator/(Preconditions); ...}`.
    node: Any = field(default=None, repr=False)  # Its language's own record of it.
    children: list["Element"] = field(default_factory=list, repr=False)

    def __post_init__(self) -> None:
        if self.parent is not None:
            self.parent.children.append(self)

    @property
    def clause(self) -> "Element":
        return self.parent.clause if self.parent else self

    @property
    def classes(self) -> list[str]:
        """Its syntactic classes, from its own up to `element`."""
        return above(self.kind)

    @property
    def name(self) -> str:
        """The selector that picks it in a bias file."""
        place = self.parent.name if self.parent else self.predicate
        return f"{self.classes[-2]} {self.number} in {place}"

    @property
    def brief(self) -> str:
        return " ".join(self.text.split())

    def walk(self) -> Iterator["Element"]:
        yield self
        for child in self.children:
            yield from child.walk()


def above(kind: str) -> list[str]:
    return [kind, *above(SYNTAX[kind])] if kind else []


class Example(NamedTuple):
    """A goal or a fill that the rules should give, or should not."""

    positive: bool
    text: str
    document: str = ""
    slot: str = ""
    start: int = -1
    end: int = -1
    goal: Compound | None = None

    def __str__(self) -> str:
        what = f'{self.document}: {self.slot} "{self.text}"' if self.slot else self.text
        return f"{'+' if self.positive else '-'} {what}"


def in_order(examples: Iterable[Example]) -> tuple[Example, ...]:
    return tuple(sorted(examples, key=lambda e: (not e.positive, *e[2:6], e.text)))


class Fault(NamedTuple):
    """An element that would put an example right by holding more often, or less."""

    element: Element
    generalise: bool
    example: Example
    numbers: tuple[int | float, ...] = ()  # The values that it met.
    extent: tuple[int, int] | None = None  # The positions of the tokens that it met.


Blame = tuple[Fault, ...]  # Faults that have to be repaired together.


class Change(NamedTuple):
    """What an operator offers. No edits at all mean that the element is right as it stands."""

    edits: Edits
    title: str
    aims: frozenset[Example] | None = None  # Those that it may fix, if not all that were blamed.
    extra: float = 0.0  # Added to the operator's cost.
    support: int = 1  # With fewer fixes than this, it only memorises them.
    deletes: Element | None = None


class Trial(NamedTuple):
    fixes: frozenset[Example]
    breaks: frozenset[Example]
    refits: Edits = ()  # The strengths that have to change with the edits.


class Rules(Protocol):
    """A file of rules beside its examples. Each language has one implementation."""

    file: str
    text: str
    clauses: list[Element]
    wrong: frozenset[Example]
    false_alarm: float  # What a wrong negative example weighs, when a wrong positive weighs 1.

    @property
    def score(self) -> float:
        """F1 on the examples."""

    @property
    def tops(self) -> Sequence[str]:
        """The predicates that the examples are of."""

    @property
    def links(self) -> Iterable[tuple[str, str]]:
        """The predicate hierarchy, as pairs (SubClass, Class)."""

    @property
    def sorts(self) -> "Hierarchy | None": ...

    def load(self, text: str) -> None:
        """Make this the current text."""

    def finished(self) -> str:
        """The current text, with whatever else it needs to run."""

    def close(self) -> None: ...

    def trial(self, edits: Edits) -> Trial:
        """What some edits would do. It raises SortalError if they make no sense."""

    def blame(self, examples: Sequence[Example]) -> Iterable[Blame]:
        """From the proofs of wrong negative examples, and the near-proofs of missed ones."""

    def removal(self, elements: Sequence[Element]) -> Edits: ...

    def renaming(self, element: Element, name: str) -> Edits:
        """Give a literal another predicate, or an argument another sort."""

    def new_literals(
        self, element: Element, faults: Sequence[Fault], primitives: Sequence[str]
    ) -> Iterable[Change]:
        """Induced literals: more of them for a clause, or others in the place of a literal."""

    def new_clauses(
        self, element: Element, faults: Sequence[Fault], primitives: Sequence[str]
    ) -> Iterable[Change]:
        """Induced clauses for the predicate that a literal calls, or that a clause defines."""


def named(name: str, predicate: str) -> bool:
    """Whether a user's name means this predicate. The arity may be left out."""
    return bool(predicate) and name in (predicate, predicate.rpartition("/")[0])


def compared(before: frozenset[Example], after: frozenset[Example], refits: Edits = ()) -> Trial:
    return Trial(before - after, after - before, refits)


def by_predicate(clauses: Iterable[Element]) -> Mapping[str, list[Element]]:
    groups: dict[str, list[Element]] = {}
    for clause in clauses:
        groups.setdefault(clause.predicate, []).append(clause)
    return groups
