"""A tagged corpus as a reviser's examples: its labels, and the fills that the judge finds wrong."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from itertools import chain
from os import PathLike

from case_frames.documents import Document
from case_frames.readers import Source, read_documents
from ilp.extraction.judge import Judge, Label, Span, judged, labelled_slots, wording
from ilp.extraction.rows import Extraction
from ilp.revision.elements import Example, f1
from prolog.errors import SortalError


def read_tagged(source: Source | None, format: str | None, slots: Sequence[str]) -> list[Document]:
    if source is None:
        return []
    documents = read_documents(source, format=format, slots=slots, english=True)
    tagged = sorted(labelled_slots(documents))
    if not documents or (tagged and not set(tagged).intersection(slots)):
        place = source if isinstance(source, str | PathLike) else None
        cause = f"nothing here is tagged with a slot of the rules ({', '.join(slots[:12])})"
        remedy = f"Its tags are {', '.join(tagged)}." if tagged else "Give tagged documents."
        raise SortalError(cause, place, remedy=remedy)
    return documents


class TaggedCorpus:
    """Documents are referred to by their numbers. A `single` slot takes one fill in each."""

    def __init__(self, documents: Sequence[Document], single: Collection[str]) -> None:
        self.documents, self.single = documents, single
        self.numbers = {document.id: number for number, document in enumerate(documents)}
        self._labelled = labelled_slots(documents)
        self._judge = cache(lambda slot: Judge(documents, [slot], single))
        self._example = cache(lambda label: _example(True, label))

    def counted(self, slots: Iterable[str]) -> list[str]:
        """A slot that no document tags is left alone, unless nothing at all is tagged."""
        return [slot for slot in slots if slot in self._labelled or not self._labelled]

    def places(self, example: Example) -> list[tuple[int, int, int]]:
        """Where the rules would have to match, or have matched. A label may have no place."""
        span = Label(example.document, example.slot, example.text, example.start, example.end)
        spans = self._judge(example.slot).alternatives(span) if example.positive else [span]
        return sorted((self.numbers[s.document], s.start, s.end) for s in spans if s.start >= 0)

    def answered(self, slot: str, number: int, start: int, end: int) -> Example | None:
        """The positive example that a fill would put right."""
        document = self.documents[number]
        span = Label(document.id, slot, document.text[start:end], start, end)
        label = self._judge(slot).answered(span)
        return self._example(label) if label else None

    def wrong(self, slot: str, fills: Iterable[Extraction]) -> frozenset[Example]:
        verdicts = self._judge(slot).verdicts(fills)
        wrong = (_example(False, row) for row in verdicts.wrong)
        return frozenset([*wrong, *map(self._example, verdicts.missed)])

    def negative_cost(self, slots: Iterable[str], wrong: Collection[Example]) -> float:
        """A wrong fill lowers F1 less than a missed one does, by the factor F1 / (2 - F1)."""
        positives = sum(len(self._judge(slot).verdicts([]).missed) for slot in slots)
        right = positives - sum(example.positive for example in wrong)
        return max(0.5, round(right / max(1, right + len(wrong)), 2))

    def score(self, fills: Mapping[str, Iterable[Extraction]]) -> float:
        """The micro-averaged F1 that `evaluate` gives these slots, or 1 if nothing is wrong."""
        verdicts = judged(chain(*fills.values()), self.documents, fills, "one")
        return f1(len(verdicts.right), len(verdicts.wrong) + len(verdicts.missed))


def _example(positive: bool, span: Span) -> Example:
    return Example(positive, wording(span.text), span.document, span.slot, span.start, span.end)
