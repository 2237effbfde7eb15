"""Scores for each rule, and each error in its context. Both count as `score` does."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from case_frames.documents import Annotation, Document
from ilp.extraction.record_scoring import Label, Verdicts, judge_records
from ilp.extraction.rows import Extraction
from ilp.extraction.scoring import BY_RECORD

if TYPE_CHECKING:
    from pandas import DataFrame

CONTEXT = 40  # Characters on each side.


class Judgement:
    """The answers that count, each right or wrong, and the labels that none of them found."""

    def __init__(
        self,
        found: Iterable[Extraction],
        gold: Sequence[Document],
        slots: Sequence[str],
        count: str,
    ) -> None:
        self.documents, self.each = {document.id: document for document in gold}, count == "all"
        self.one_answer = count == "one"
        if count in BY_RECORD:
            verdicts = judge_records(found, gold, whole=count == "record")
        else:
            verdicts = self._by_slot(found, gold)
        self.answers = [answer for answer in verdicts.answers if answer[0].slot in slots]
        self.missed = [label for label in verdicts.missed if label[1].slot in slots]

    def _by_slot(self, found: Iterable[Extraction], gold: Sequence[Document]) -> Verdicts:
        tags = [(d, tag, text) for d in gold for tag, text in _labels(d)]
        best: dict[object, Extraction] = {}
        for row in found:
            key = self._question(row.document, row)
            if key not in best or row.confidence > best[key].confidence:
                best[key] = row
        right = {self._answer(d.id, tag, text) for d, tag, text in tags}
        answers = [(r, self._answer(r.document, r, r.text) in right) for r in best.values()]
        settled = {self._question(row.document, row) for row, correct in answers if correct}
        missed: dict[object, Label] = {}
        for document, tag, text in tags:
            if (question := self._question(document.id, tag)) not in settled:
                missed.setdefault(question, (document, tag, text))
        return Verdicts(answers, list(missed.values()))

    def _question(self, document: str, span: Annotation | Extraction) -> tuple[object, ...]:
        return document, span.slot, *((span.start, span.end) if self.each else ())

    def _answer(
        self, document: str, span: Annotation | Extraction, text: str
    ) -> tuple[object, ...]:
        return *self._question(document, span), *(() if self.each else text.split())

    def by_rule(self, rules: Iterable[tuple[str, str]]) -> "DataFrame":
        """A row for each pair of a rule and a slot, those that gave no answer included."""
        from pandas import DataFrame

        answered = Counter((row.rule, row.slot) for row, _ in self.answers)
        right = Counter((row.rule, row.slot) for row, correct in self.answers if correct)
        expected = Counter(row.slot for row, correct in self.answers if correct)
        expected.update(tag.slot for _, tag, _ in self.missed)
        rows = [(*key, right[key], answered[key]) for key in dict.fromkeys([*rules, *answered])]
        table = DataFrame(rows, columns=["rule", "slot", "right", "answered"])
        table["precision"] = (table["right"] / table["answered"]).fillna(0.0)
        table["recall"] = [n / max(1, expected[slot]) for _, slot, n, _ in rows]
        return table

    def errors(self) -> "DataFrame":
        """A row for each wrong answer and each missed label, in the order of the documents."""
        from pandas import DataFrame

        rows = [
            _in_context(self.documents[row.document], "wrong", row, row.text, row.rule)
            for row, correct in self.answers
            if not correct
        ]
        rows += [_in_context(d, "missed", tag, text, "") for d, tag, text in self.missed]
        order = {name: number for number, name in enumerate(self.documents)}
        rows.sort(key=lambda row: (order[row[0]], row[1], row[2]))
        columns = (
            "document",
            "line",
            "start",
            "end",
            "error",
            "slot",
            "before",
            "text",
            "after",
            "rule",
        )
        return DataFrame(rows, columns=list(columns))


def _labels(document: Document) -> Iterator[tuple[Annotation, str]]:
    """Those with no place in the text have offsets below 0, and are shown at its start."""
    for tag in document.annotations:
        yield tag, document.text[tag.start : tag.end]
    for number, (slot, text) in enumerate(document.unaligned, 1):
        yield Annotation(-number, -number, slot), text


def _in_context(
    document: Document, error: str, span: Annotation | Extraction, text: str, rule: str
) -> tuple[str, int, int, int, str, str, str, str, str, str]:
    start, end = max(0, span.start), max(0, span.end)
    before, after = (
        document.text[max(0, start - CONTEXT) : start],
        document.text[end : end + CONTEXT],
    )
    return (
        document.id,
        document.line_of(start),
        start,
        end,
        error,
        span.slot,
        before,
        text,
        after,
        rule,
    )
