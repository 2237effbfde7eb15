"""The reviser's view of rules in any language: their elements, examples, faults and changes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from case_frames.documents import Annotation
from ilp.patterns.syntax.edits import Edit
from prolog.support.grouping import grouped
from prolog.terms import Compound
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
    negated: bool = False  # Whether a literal is under a negation.
    label: str = ""
    inline: str = ""  # The annotation `{Confidence, Operator/(Preconditions); ...}`.
    node: Any = field(default=None, repr=False)  # Its syntax tree, in its language's own form.
    children: list["Element"] = field(default_factory=list, repr=False)

    def __post_init__(self) -> None:
        if self.parent is not None:
            self.parent.children.append(self)

    def __getstate__(self) -> dict[str, object]:
        """Another process gets it without its syntax tree, which is large."""
        return vars(self) | {"node": None}

    @property
    def clause(self) -> "Element":
        return self.parent.clause if self.parent else self

    @property
    def whole(self) -> "Element":
        """The literal that an argument is in. Any other element is its own whole."""
        return self.parent if self.kind == "argument" and self.parent else self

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


def all_elements(clauses: Iterable[Element]) -> list[Element]:
    return [element for clause in clauses for element in clause.walk()]


def stub(predicate: str, text: str, line: int = 1) -> Element:
    """Clause 0, at the end of the text, which takes the blame for a predicate with no clauses."""
    return Element("clause", predicate, 0, "", len(text), len(text), line)


class Example(NamedTuple):
    """A goal, a fill or a record that the rules should give, or should not.

    A record's `slot` is its template, and it runs from its first filler to its last.
    """

    positive: bool
    text: str
    document: str = ""
    slot: str = ""
    start: int = -1
    end: int = -1
    goal: Compound | None = None
    fillers: tuple[Annotation, ...] = ()  # A record's, each with its role as its slot.

    def __str__(self) -> str:
        what = f'{self.document}: {self.slot} "{self.text}"' if self.slot else self.text
        return f"{'+' if self.positive else '-'} {what}"


def in_order(examples: Iterable[Example]) -> tuple[Example, ...]:
    return tuple(sorted(examples, key=lambda e: (not e.positive, *e[2:6], e.text)))


class Fault(NamedTuple):
    """An element that would put an example right if it were generalised, or specialised."""

    element: Element
    generalise: bool
    example: Example
    numbers: tuple[int | float, ...] = ()  # The values that it was applied to in the proof.
    extent: tuple[int, int] | None = None  # The positions of the tokens that it was matched with.


Blame = tuple[Fault, ...]  # Faults that have to be repaired together.


class Change(NamedTuple):
    """An edit that an operator suggests, before it has been tried on the examples."""

    edits: Edits
    title: str
    aims: frozenset[Example] | None = None  # The examples that it may fix. None is all blamed.
    extra: float = 0.0  # Added to the operator's cost.
    support: int = 1  # With fewer fixes than this, it only memorises the examples.
    deletes: Element | None = None


class Trial(NamedTuple):
    fixes: frozenset[Example]
    breaks: frozenset[Example]
    refits: Edits = ()  # Of a model's rule/4 facts: new strengths, and none for a deleted clause.


class Rules(Protocol):
    """A file of rules with its examples. Each language has one implementation."""

    file: str
    text: str
    clauses: list[Element]
    tops: Sequence[str]  # The predicates that the examples are of.
    sorts: Hierarchy | None
    wrong: frozenset[Example]
    negative_cost: float  # What a wrong negative example costs, when a missed positive costs 1.

    @property
    def score(self) -> float:
        """F1 on the examples."""

    @property
    def links(self) -> Iterable[tuple[str, str]]:
        """The predicate hierarchy, as pairs (SubClass, Class)."""
        return ()

    def load(self, text: str) -> None:
        """Make this the current text."""

    def finished(self) -> str:
        """The current text, with whatever else it needs to run."""
        return self.text

    def close(self) -> None: ...

    def trial(self, edits: Edits) -> Trial:
        """What some edits would do. It raises SortalError if they make no sense."""

    def blame(self, examples: Sequence[Example]) -> Iterable[Blame]:
        """The faults in proofs of wrong negative examples, and in near-proofs of missed ones."""

    def removal(self, elements: Sequence[Element]) -> Edits: ...

    def renaming(self, element: Element, name: str) -> Edits:
        """Give a literal another predicate, or an argument another sort."""

    def respects_signatures(self, element: Element, edits: Edits) -> bool:
        """Whether a renaming of the element leaves its clause as well-sorted as it was."""
        return True


def named(name: str, predicate: str) -> bool:
    """Whether a user's name means this predicate. The arity may be left out."""
    return bool(predicate) and name in (predicate, predicate.rpartition("/")[0])


def f1(right: int, errors: int) -> float:
    return 2 * right / (2 * right + errors) if errors else 1.0


def by_predicate(clauses: Iterable[Element]) -> dict[str, list[Element]]:
    return grouped((clause.predicate, clause) for clause in clauses)
