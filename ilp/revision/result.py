"""The result of a whole revision."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from ilp.revision.elements import Example
from ilp.revision.proposals import Proposal, diff
from prolog.errors import counted, warn
from prolog.support.files import FilePath
from prolog.support.output_files import Unencodable, write_edited, write_text
from prolog.support.output_guard import REVISION

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True)
class Revision:
    text: str = field(repr=False)
    original: str = field(repr=False)
    file: str
    steps: tuple[Proposal, ...]
    wrong_before: int
    unrepaired: tuple[Example, ...]  # The examples that are still wrong.
    questions: tuple[Proposal, ...] = ()  # What `user(...)` rows leave to the user.
    stopped: str | None = None  # "deadline" or "interrupt", if it was cut short.
    bias: str = field(default="", repr=False)  # The bias, with the revised rules' numbers.
    is_smallest: bool = False  # Whether it is exact, and no cheaper edits within the bias are.
    unfinished_before: int = 0
    unfinished: tuple[Example, ...] = ()  # Those of `unrepaired` on which the theory does not end.
    was_run: bool = True  # False if the time ran out first. No example is then known to be wrong.

    @property
    def diff(self) -> str:
        return diff(self.original, self.text, self.file)

    @property
    def notes(self) -> tuple[str, ...]:
        """What is known about loops, and about whether the repair is the smallest."""
        if not self.was_run:
            return ("The theory loops or is too slow: the time ran out in running its examples.",)
        notes = []
        if self.unfinished_before or self.unfinished:
            counts = counted(self.unfinished_before, "example"), len(self.unfinished)
            notes.append(
                "The theory loops or is too slow: {} did not finish within the limits before, "
                "and {:,} after.".format(*counts)
            )
        if self.wrong_before and self.is_smallest:
            notes.append("Every example is right, and no cheaper repair within the bias exists.")
        elif self.wrong_before and not self.unrepaired:
            notes.append("Every example is right, but the repair is not proved to be the smallest.")
        return tuple(notes)

    def save(self, path: FilePath) -> None:
        """In the encoding and line ends of the rule file, or in UTF-8 if an edit needs that.

        A copy is sealed as Sortal's output. The rule file itself stays the user's.
        """
        from ilp.models.load_model import sealed_rules

        text = self.text
        if Path(path).resolve() != Path(self.file).resolve():
            text = sealed_rules(text, self.file, REVISION)
        try:
            write_edited(path, text, self.file)
        except Unencodable as error:
            write_text(path, text)
            warn(f"{error.cause}, so the revised rules are saved as UTF-8", self.file)

    def table(self) -> "DataFrame":
        from pandas import DataFrame

        rows = [
            (
                *(p.title, p.operator, p.elements[0].clause.name, p.confidence, p.cost),
                *(len(p.fixes), len(p.breaks), p.allowed_by),
            )
            for p in self.steps
        ]
        columns = ["edit", "operator", "clause", "confidence", "cost", "fixes", "breaks"]
        return DataFrame(rows, columns=[*columns, "allowed_by"])
