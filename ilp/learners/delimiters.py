"""Pages as a wrapper reads them: tokens, and between them the tags and line breaks.

A symbol is the DIAL element that matches it, so a delimiter is a pattern as it stands.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from case_frames.documents import Annotation, Document, Element
from case_frames.facts.tokens import Tokens
from ilp.patterns import quote

LONGEST_DELIMITER = 12  # Tokens.
LONGEST_LANDMARK = 3
_TELLING = "id", "class"

Symbols = tuple[str, ...]


class Field(NamedTuple):
    """The tokens of one page from `start` up to `end`."""

    page: int
    start: int
    end: int


class Step(NamedTuple):
    """Going outwards from a field: the marks in one gap, the nearest first, and the next token."""

    marks: Symbols
    token: str | None


class Pages:
    def __init__(self, tokens: Tokens) -> None:
        self.tokens = tokens
        bounds = zip(tokens.first_token[:-1], tokens.first_token[1:], strict=True)
        self.words = [[quote(word) for word in tokens.lower[a:b]] for a, b in bounds]
        self.marks = [self._marks(page, each) for page, each in enumerate(tokens.documents)]

    def field(self, page: int, start: int, end: int) -> Field:
        """The tokens that some characters touch."""
        own = slice(*self.tokens.first_token[page : page + 2])
        first = self.tokens.end[own].searchsorted(start, "right")
        return Field(page, int(first), int(self.tokens.start[own].searchsorted(end)))

    def tagged(self, page: int, tags: Sequence[Annotation]) -> list[Field]:
        fields = {self.field(page, tag.start, tag.end) for tag in tags}
        return sorted(field for field in fields if field.start < field.end)

    def _marks(self, page: int, document: Document) -> dict[int, Symbols]:
        """For each gap, in the order of the page. Tags stand for the layout where there are any."""
        low, high = self.tokens.first_token[page : page + 2]
        ends, marks = self.tokens.end[low:high], defaultdict(list)
        for element in reversed(document.elements):
            marks[int(ends.searchsorted(element.end, "right"))].append(f"Close({_name(element)})")
        for element in document.elements:
            gap = int(ends.searchsorted(element.start, "right"))
            marks[gap].append(f"Open({_name(element)})")
            marks[gap] += [
                f"Ahead(Element({_name(element)}, {key}, {quote(value)}))"
                for key, value in element.attributes
                if key in _TELLING and value.isprintable() and element.start < element.end
            ]
        if not document.elements:
            for gap in np.flatnonzero(self.tokens.starts_line[low:high]).tolist():
                marks[gap] = ["@LineEnd", "@LineStart"] if gap else ["@LineStart"]
            marks[int(high - low)] = ["@LineEnd"]
        return {gap: tuple(dict.fromkeys(own)) for gap, own in marks.items()}

    def outwards(self, field: Field, side: int, room: int = LONGEST_DELIMITER) -> Iterator[Step]:
        """What lies before (-1) or after (1) a field, for at most `room` tokens."""
        words, marks = self.words[field.page], self.marks[field.page]
        for distance in range(min(room, LONGEST_DELIMITER) + 1):
            gap = field.end + distance if side > 0 else field.start - distance
            place = gap - (side < 0)
            inside = 0 <= place < len(words) and distance < min(room, LONGEST_DELIMITER)
            yield Step(marks.get(gap, ())[::side], words[place] if inside else None)
            if not inside:
                return

    def landmarks(self, page: int, start: int = 0) -> dict[Symbols, int]:
        """Where each mark, and each short run of tokens, first occurs from a gap onwards."""
        words, first = self.words[page], dict[Symbols, int]()
        for gap in range(start, len(words) + 1):
            for mark in self.marks[page].get(gap, ()):
                first.setdefault((mark,), gap)
            for end in range(gap + 1, min(gap + LONGEST_LANDMARK, len(words)) + 1):
                first.setdefault(tuple(words[gap:end]), gap)
        return first


def _name(element: Element) -> str:
    name = element.name.lower()
    return name if name.isascii() and name.isalnum() else quote(name)


def common(contexts: Sequence[Iterator[Step]]) -> list[Step]:
    """The longest start that some contexts share."""
    shared = []
    for steps in zip(*contexts, strict=False):
        marks = tuple(mark for mark in steps[0].marks if all(mark in s.marks for s in steps))
        same = all(step.token == steps[0].token for step in steps)
        shared.append(Step(marks, steps[0].token if same else None))
        if not same:
            break
    return shared


def symbols(steps: Sequence[Step]) -> Symbols:
    return tuple(symbol for marks, token in steps for symbol in (*marks, token) if symbol)


def left_delimiters(steps: Sequence[Step]) -> list[Symbols]:
    """From the shortest up. Each starts at a tag or a line, so a label is never cut in two."""
    cuts = [
        (*symbols(steps[:number]), *step.marks[: last + 1])
        for number, step in enumerate(steps)
        for last in range(len(step.marks))
    ]
    return [cut[::-1] for cut in dict.fromkeys([*cuts, symbols(steps)]) if cut]


def right_delimiters(steps: Sequence[Step]) -> list[Symbols]:
    whole = symbols(steps)
    return [whole[:length] for length in range(1, len(whole) + 1)]
