"""A tagged corpus as a reviser's examples: its labels, and the answers that the judge finds wrong.

An answer is the fill of a slot, or a whole record of one of the corpus's `templates`. Where these
methods take a `slot`, they take such a template too. The fill of a `merged` slot is right only in
its record, as `evaluate` counts it.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain
from os import PathLike

from case_frames.documents import Annotation, Document, Relation
from case_frames.readers import Source, read_documents
from ilp.extraction.judge import (
    Count,
    Judge,
    Label,
    Span,
    gives,
    is_in_place,
    judged,
    label_summary,
    labelled_slots,
    readings,
    record_label,
    wording,
)
from ilp.extraction.rows import Extraction
from ilp.revision.elements import Example, f1
from prolog.errors import SortalError
from prolog.support.grouping import grouped

Reading = tuple[int, tuple[Annotation, ...]]  # A document's number, and a place for each filler.
_Record = tuple[tuple[str, str, int, int], ...]  # The slot, text, start and end of each fill.


def read_tagged(source: Source | None, format: str | None, slots: Sequence[str]) -> list[Document]:
    if source is None:
        return []
    return read_documents(source, format=format, slots=slots, to_parse=True)


class TaggedCorpus:
    """Documents are referred to by their numbers. A `single` slot takes one fill in each."""

    def __init__(
        self,
        documents: Sequence[Document],
        single: Collection[str],
        templates: Collection[str] = (),
        merged: Collection[str] = (),
    ) -> None:
        self.documents, self.single = documents, single
        self.templates, self.merged = templates, merged
        self.numbers = {document.id: number for number, document in enumerate(documents)}
        self._labelled = {*labelled_slots(documents), *merged}
        by_role = list(map(_tagged_by_role, documents)) if merged else []
        self._judge = cache(lambda s: Judge(by_role if s in merged else documents, [s], single))
        self._memberships = cache(self._find_memberships)
        self._example = cache(lambda label: _example(True, label))
        self._wrong_records = cache(self._find_wrong_records)
        self._records = {
            _record_example(document, record): record
            for document in documents
            for record in document.relations
            if record.name in templates
        }
        self._by_place = grouped(((e.slot, self.numbers[e.document]), e) for e in self._records)

    def check(self, source: Source | None, slots: Sequence[str]) -> None:
        """Refuse a corpus that says nothing about rules with these slots."""
        if source is not None and not (self.documents and (self.templates or self.counted(slots))):
            place = source if isinstance(source, str | PathLike) else None
            cause = f"nothing here is tagged with a slot of the rules ({', '.join(slots[:12])})"
            remedy = label_summary(self.documents) or "Give tagged documents."
            raise SortalError(cause, place, remedy=remedy)

    def counted(self, slots: Iterable[str]) -> list[str]:
        """A slot that no document tags is left alone, unless nothing at all is tagged."""
        return [slot for slot in slots if slot in self._labelled or not self._labelled]

    def readings(self, example: Example) -> list[Reading]:
        """Where the rules would have to put the fillers, or have put them. There may be nowhere."""
        number = self.numbers[example.document]
        if example in self._records:
            return [(number, reading) for reading in readings(self._records[example])]
        if example.fillers:
            return [(number, example.fillers)]
        span = Label(example.document, example.slot, example.text, example.start, example.end)
        spans = self._judge(example.slot).alternatives(span) if example.positive else [span]
        return sorted(
            (number, (Annotation(s.start, s.end, s.slot),)) for s in spans if s.start >= 0
        )

    def places(self, example: Example) -> list[tuple[int, int, int]]:
        """The document, start and end of each reading."""
        return [
            (number, min(each.start for each in fillers), max(each.end for each in fillers))
            for number, fillers in self.readings(example)
            if fillers
        ]

    def answered(self, slot: str, number: int, start: int, end: int) -> Example | None:
        """The positive example that a fill would put right."""
        document = self.documents[number]
        span = Label(document.id, slot, document.text[start:end], start, end)
        label = self._judge(slot).answered(span)
        return self._example(label) if label else None

    def answered_record(
        self, template: str, number: int, fillers: Iterable[tuple[str, int, int]]
    ) -> Example | None:
        """The same for a record, whose fillers must be the very mentions that are labelled."""
        if not (examples := self._by_place.get((template, number))):
            return None
        document = self.documents[number]
        fills = [Label(document.id, slot, document.text[a:b], a, b) for slot, a, b in fillers]
        placed = (each for each in examples if is_in_place(fills, self._records[each]))
        return next((e for e in placed if gives(document, fills, self._records[e])), None)

    def memberships(self, number: int, start: int, end: int) -> set[tuple[str, int]]:
        """The template and number of each labelled record that has a filler with these words."""
        return set(
            self._memberships(number).get(wording(self.documents[number].text[start:end]), ())
        )

    def _find_memberships(self, number: int) -> dict[str, list[tuple[str, int]]]:
        document = self.documents[number]
        return grouped(
            (wording(document.text[mention.start : mention.end]), (record.name, place))
            for place, record in enumerate(document.relations)
            for argument in record.arguments
            for mention in argument.mentions
        )

    def wrong_in_records(self, fills: Iterable[Extraction], numbers: Iterable[int]) -> set[Example]:
        """The wrong and missed fillers of the merged slots, in some documents."""
        verdicts = judged(fills, [self.documents[n] for n in numbers], self.merged, "filler")
        return {
            *(_example(False, row) for row in verdicts.wrong),
            *map(self._example, verdicts.missed),
        }

    def wrong(self, slot: str, fills: Iterable[Extraction]) -> frozenset[Example]:
        if slot in self.templates:
            return frozenset(self._wrong_of_template(slot, fills))
        verdicts = self._judge(slot).verdicts(fills)
        wrong = (_example(False, row) for row in verdicts.wrong)
        return frozenset([*wrong, *map(self._example, verdicts.missed)])

    def _wrong_of_template(self, template: str, fills: Iterable[Extraction]) -> Iterator[Example]:
        """An edit changes the records of few documents, so each document's verdicts are cached."""
        records = grouped(((row.document, row.record), row[3:7]) for row in fills)
        found = grouped((self.numbers[name], tuple(own)) for (name, _), own in records.items())
        for number in {*found, *(number for name, number in self._by_place if name == template)}:
            yield from self._wrong_records(template, number, tuple(found.get(number, ())))

    def _find_wrong_records(
        self, template: str, number: int, records: tuple[_Record, ...]
    ) -> list[Example]:
        document = self.documents[number]
        rows = (
            Extraction(document.id, template, place, *fill, 1.0, "")
            for place, record in enumerate(records)
            for fill in record
        )
        verdicts = judged(rows, [document], [template], "record")
        missed = {_example(True, label) for label in verdicts.missed}
        labelled = self._by_place.get((template, number), ())
        wrong = [each for each in labelled if each._replace(fillers=()) in missed]
        for row in verdicts.wrong:
            fillers = (Annotation(start, end, slot) for slot, _, start, end in records[row.record])
            wrong.append(_example(False, row)._replace(fillers=tuple(fillers)))
        return wrong

    def negative_cost(self, slots: Iterable[str], wrong: Collection[Example]) -> float:
        """A wrong fill lowers F1 less than a missed one does, by the factor F1 / (2 - F1)."""
        positives = sum(len(self.wrong(slot, [])) for slot in slots)
        right = positives - sum(example.positive for example in wrong)
        return max(0.5, round(right / max(1, right + len(wrong)), 2))

    def score(self, fills: Mapping[str, Iterable[Extraction]]) -> float:
        """The micro-averaged F1 that `evaluate` gives these slots, or 1 if nothing is wrong."""
        count: Count = "filler" if self.merged else "record" if self.templates else "one"
        verdicts = judged(chain(*fills.values()), self.documents, fills, count)
        return f1(len(verdicts.right), len(verdicts.wrong) + len(verdicts.missed))


def _example(positive: bool, span: Span) -> Example:
    return Example(positive, wording(span.text), span.document, span.slot, span.start, span.end)


def _tagged_by_role(document: Document) -> Document:
    arguments = (argument for record in document.relations for argument in record.arguments)
    tags = {Annotation(m.start, m.end, each.role) for each in arguments for m in each.mentions}
    return replace(document, annotations=tuple(sorted(tags)))


def _record_example(document: Document, record: Relation) -> Example:
    example = _example(True, record_label(document, record))
    return example._replace(fillers=next(readings(record), ()))
