"""The concrete syntax tree of DIAL. A node is a range of its source, so nothing is ever lost.

| Kind | `value` | `children` |
|---|---|---|
| file | | statements |
| rule | its label, or "" | head, body, and actions if it has any |
| head | the predicate, or "" | names |
| class | its name | phrases, and `file(...)` calls |
| setting | `$name` | a number or a string |
| declaration, block | the keyword | a pattern, then a block's statements |
| sequence, choice, both, actions | | the parts |
| group, not, verify | | the one part |
| repeat | the quantifier | what is repeated |
| bind | | what is bound, and a name |
| call | its name | arguments |
| operation | `+`, `&`, `|` or a comparison | two operands |
| assign | | a name and an expression |
| if | | a condition, actions, and what follows `else` |
| string, phrase, name, feature, variable, number, marker | the text, unquoted | |
"""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from prolog.errors import SortalError


@dataclass(frozen=True, eq=False)
class Source:
    file: str
    text: str = field(repr=False)

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(at + 1 for at, character in enumerate(self.text) if character == "\n")]

    def line_text(self, line: int) -> str:
        start, end, *_ = *self._line_starts[line - 1 : line + 1], len(self.text) + 1
        return self.text[start : end - 1]

    def place(self, offset: int) -> tuple[int, int]:
        """The line and column of an offset, both from 1."""
        line = bisect_right(self._line_starts, offset)
        return line, offset - self._line_starts[line - 1] + 1


class DialError(SortalError):
    """An error at one column of a rule file."""

    def __init__(self, cause: str, source: Source, offset: int, remedy: str | None = None) -> None:
        line, self.column = source.place(offset)
        super().__init__(cause, source.file, line, remedy)
        self.source = source
        self.args = cause, source, offset, remedy

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}:{self.column}"
        return str(SortalError(self.cause, place, remedy=self.remedy))


@dataclass(frozen=True, slots=True)
class Bias:
    """An annotation `:{Confidence, Operator/(Preconditions); ...}`, and where it stands."""

    confidence: float
    start: int
    end: int


@dataclass(frozen=True, slots=True, eq=False)
class Node:
    kind: str
    value: str
    children: tuple["Node", ...] = field(repr=False)
    source: Source = field(repr=False)
    start: int
    end: int
    bias: Bias | None = None

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def stop(self) -> int:
        """The end, or that of the bias annotation which follows."""
        return max(self.end, self.bias.end) if self.bias else self.end

    @property
    def line(self) -> int:
        return self.source.place(self.start)[0]

    def walk(self) -> Iterator["Node"]:
        """This node and all beneath it, in the order of the source."""
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending.extend(reversed(node.children))

    def problem(self, cause: str, remedy: str | None = None) -> DialError:
        return DialError(cause, self.source, self.start, remedy)


def print_tree(node: Node) -> str:
    """A node's children, with the punctuation, comments and layout that lie between them."""
    pieces, at = [], node.start
    for child in node.children:
        pieces += [node.source.text[at : child.start], print_tree(child)]
        at = child.end
    return "".join([*pieces, node.source.text[at : node.end]])


def quote(text: str) -> str:
    """A DIAL string that stands for this text, with a space for each line break."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", " ") + '"'
