"""Documents and their annotations. Offsets count characters of the untagged text."""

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
