"""Tagging strategies: the marks that the tokens of a fill get. A token with no mark is O."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from prolog.errors import SortalError
from prolog.interning import Mask

Span = tuple[int, int]  # A first and a last token.


@dataclass(frozen=True)
class Strategy:
    """Each letter is a mark, and each mark of each slot is a class."""

    name: str
    single: str  # The marks of a fill of one token.
    first: str
    inner: str
    last: str
    after: str = ""  # Of the token after a fill.
    touching: str = ""  # If any, those of a first token that directly follows a fill of its slot.

    def __post_init__(self) -> None:
        if not (self.single and self.first and self.last):
            raise SortalError(f"the strategy {self.name} must mark both ends of every fill")

    @cached_property
    def marks(self) -> str:
        every = self.single, self.first, self.inner, self.last, self.after, self.touching
        return "".join(dict.fromkeys("".join(every)))

    @property
    def separates(self) -> bool:
        """Whether two fills of a slot that touch can be told from one."""
        return bool(self.touching) or not self.first == self.inner == self.last

    def encode(self, fills: Iterable[Span], tokens: int) -> Mask:
        """A row for each token and a column for each mark, from one slot's separate fills."""
        marked = np.zeros((tokens, len(self.marks)), bool)
        for place, marks in self._marked(sorted(fills)):
            if place < tokens:
                marked[place] = [mark in marks for mark in self.marks]
        return marked

    def _marked(self, fills: list[Span]) -> Iterator[tuple[int, str]]:
        after = -1
        for first, last in fills:
            own = self.single if first == last else self.first
            yield first, self.touching if first == after and self.touching else own
            yield from ((place, self.inner) for place in range(first + 1, last))
            if first < last:
                yield last, self.last
            after = last + 1
            yield after, self.after


STRATEGIES = {
    strategy.name: strategy
    for strategy in (
        Strategy("triv", "I", "I", "I", "I"),
        Strategy("iob1", "I", "I", "I", "I", touching="B"),
        Strategy("iob2", "B", "B", "I", "I"),
        Strategy("bie", "S", "B", "I", "E"),
        Strategy("bia", "B", "B", "I", "I", after="A"),
        Strategy("be", "BE", "B", "", "E"),
    )
}
