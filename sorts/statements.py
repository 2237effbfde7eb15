"""What a hierarchy is made from. The `.sorts` language and every ontology format give these."""

from dataclasses import dataclass, field
from typing import TypeAlias

from prolog.errors import Place

Constant: TypeAlias = str | int | float
Sorts: TypeAlias = tuple[str, ...]


@dataclass(frozen=True, kw_only=True, slots=True)
class Statement:
    """Where a statement is written is no part of its value."""

    file: Place = field(default=None, compare=False, repr=False)
    line: int | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Subsorts(Statement):
    """`a, b < c, d.`, or `a, b.` if there are no parents."""

    sorts: Sorts
    parents: Sorts = ()


@dataclass(frozen=True, slots=True)
class Members(Statement):
    """`x, "Y Z", 3 : a, b.`"""

    members: tuple[Constant, ...]
    sorts: Sorts


@dataclass(frozen=True, slots=True)
class Equivalent(Statement):
    """`a = b = c.`: one sort with several names."""

    sorts: Sorts


@dataclass(frozen=True, slots=True)
class Disjoint(Statement):
    """`disjoint a, b, c.`: no two of these have a member in common."""

    sorts: Sorts


@dataclass(frozen=True, slots=True)
class Signature(Statement):
    """`predicate p(a, b).`, or `function f(a, b) : c.` if there is a result."""

    name: str
    arguments: Sorts
    result: str | None = None

    @property
    def indicator(self) -> tuple[str, int]:
        return self.name, len(self.arguments)

    @property
    def sorts(self) -> Sorts:
        return self.arguments if self.result is None else (*self.arguments, self.result)


@dataclass(frozen=True, slots=True)
class Labels(Statement):
    """`label a : "one", "other".`: the words for a sort or a member in text."""

    name: str
    texts: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Identifier(Statement):
    """`iri a : "http://example.org/A".`, for a sort, a member or a predicate."""

    name: str
    iri: str


@dataclass(frozen=True, slots=True)
class Import(Statement):
    """`import "pizza.owl".`"""

    path: str
