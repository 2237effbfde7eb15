"""Documents and their annotations. Offsets count characters of the untagged text."""

from dataclasses import dataclass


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
    path: str | None = None  # The file to name in messages.

    def line_of(self, offset: int) -> int:
        return self.text.count("\n", 0, offset) + 1
