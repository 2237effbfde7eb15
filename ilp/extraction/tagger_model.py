"""A tagger as a model."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Self

from case_frames.documents import Document
from case_frames.facts import Facts
from case_frames.knowledge import Knowledge
from ilp.extraction.annotating import RECALLED, Labels
from ilp.extraction.model import RUNTIME
from ilp.extraction.rows import Extraction
from ilp.tagging import Fill, Tagger
from ilp.tagging.fills import THRESHOLD, answers, likely, occurrences
from ilp.tagging.slots import Tally
from ilp.tagging.storing import tagger_text
from ilp.tasks.program import Program
from prolog.files import FilePath
from prolog.interning import Tables
from prolog.legible import legible

if TYPE_CHECKING:
    from pandas import DataFrame

RULE = "tagger"
_NO_SLOTS = ":- dynamic slot/4.\n"


@dataclass(frozen=True)
class TaggerModel:
    """A view of a tagger: it follows any further training of that."""

    tagger: Tagger = field(repr=False)
    file: str
    knowledge: Knowledge = field(repr=False)  # For facts. A query may add to the tagger's own.

    @classmethod
    def of(cls, tagger: Tagger, file: str = "<model>") -> Self:
        return cls(tagger, file, tagger.knowledge)

    @property
    def text(self) -> str:
        return tagger_text(self.tagger)

    @property
    def slot_names(self) -> tuple[str, ...]:
        return tuple(self.tagger.slots)

    @property
    def templates(self) -> tuple[str, ...]:
        return (self.tagger.template,)

    @property
    def repeated_slots(self) -> frozenset[str]:
        return frozenset(name for name, tally in self.tagger.slots.items() if tally.is_repeated)

    @property
    def needs_facts(self) -> bool:
        return False

    def save(self, path: FilePath) -> None:
        self.tagger.save(path)

    def rules(self) -> "DataFrame":
        """A tagger has no clauses. Each slot has one row, which says how it is filled."""
        from pandas import DataFrame

        rows = [
            (name, RULE, "threshold", THRESHOLD, None, None, _account(name, tally))
            for name, tally in self.tagger.slots.items()
        ]
        columns = ["slot", "rule", "kind", "strength", "right", "wrong", "clause"]
        return DataFrame(rows, columns=columns)

    def add_to(self, program: Program) -> None:
        program.add(_NO_SLOTS)

    def apply(self, documents: Sequence[Document], labels: Labels = None) -> "TaggerApplication":
        return TaggerApplication(self, documents, labels)


def _account(slot: str, tally: Tally) -> str:
    taken = "its best fill" if tally.takes_one else "every fill"
    return legible(f"% {slot} takes {taken}, as learned from {tally.documents} documents.")


class TaggerApplication:
    def __init__(self, model: TaggerModel, documents: Sequence[Document], labels: Labels) -> None:
        self.model, self.documents, self._labels = model, documents, labels or {}
        self.analyses = model.tagger.knowledge.analyse(documents)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    @cached_property
    def candidates(self) -> list[list[Fill]]:
        return list(map(self.model.tagger.candidates, self.analyses))

    @cached_property
    def facts(self) -> Facts:
        """Every likely fill is an annotation, as it would be for rules."""
        tagger, knowledge = self.model.tagger, self.model.knowledge
        same = knowledge == tagger.knowledge
        facts = (
            Facts(self.analyses, knowledge.hierarchy) if same else knowledge.facts(self.documents)
        )
        own = ([fill.annotation for fill in likely(each, tagger.slots)] for each in self.candidates)
        facts.annotate(
            (number, annotation)
            for number, (name, found) in enumerate(zip(facts.names, own, strict=True))
            for annotation in (*found, *self._labels.get(name, ()))
        )
        return facts

    def extractions(self) -> list[Extraction]:
        return self._rows(answers)

    def every_fill(self) -> list[Extraction]:
        """A tagger judges each occurrence, so it finds those that are worded otherwise too."""
        return self._rows(occurrences)

    def _rows(
        self, chosen: Callable[[list[Fill], dict[str, Tally]], list[Fill]]
    ) -> list[Extraction]:
        tagger, rows = self.model.tagger, []
        for document, candidates in zip(self.documents, self.candidates, strict=True):
            rule = RECALLED if document in tagger.seen else RULE
            fills = chosen(candidates, tagger.slots)
            rows += [Extraction(document.id, tagger.template, 1, *fill, rule) for fill in fills]
        return rows

    def tables(self) -> Tables:
        """The facts, and the fills in the table that the runtime has for ready-made ones."""
        return self._tables

    @cached_property
    def _tables(self) -> Tables:
        fills = [(r.document, r.slot, r.start, r.end, r.confidence) for r in self.extractions()]
        self.facts.tables.add_terms("dial_fill", 5, fills)
        return self.facts.tables

    def program(self) -> Iterator[str]:
        yield from self.tables().source()
        yield f"\n{_NO_SLOTS}{RUNTIME}"
