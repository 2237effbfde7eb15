"""Documents and their annotations. Offsets count characters of the untagged text."""

import re
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True, order=True)
class Annotation:
    start: int
    end: int
    slot: str


@dataclass(frozen=True, slots=True)
class Document:
    id: str
    text: str
    annotations: tuple[Annotation, ...] = ()
    path: str | None = field(default=None, compare=False)

    @property
    def place(self) -> str:
        """What to call this document in a message: its file, if it has one."""
        return self.path or self.id

    def line_of(self, offset: int) -> int:
        return self.text.count("\n", 0, offset) + 1

    def occurrences(self, text: str) -> list[tuple[int, int]]:
        """Where these whole words stand, whatever the white space between them."""
        words = r"\s+".join(map(re.escape, text.split()))
        return [found.span() for found in re.finditer(rf"(?<!\w){words}(?!\w)", self.text)]
