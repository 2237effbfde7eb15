"""Precision, recall and F-measure of extractions against labelled documents."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

from case_frames.documents import Document
from ilp.extraction.record_scoring import judge_records
from ilp.extraction.rows import Extraction
from prolog.errors import SortalError, suggestion

if TYPE_CHECKING:
    from pandas import DataFrame


Count = Literal["one", "all", "record", "filler"]
BY_RECORD = "record", "filler"


class _Counts(NamedTuple):
    """Each field counts by slot."""

    right: Counter[str]
    answered: Counter[str]
    expected: Counter[str]


def f_measure(precision: float, recall: float, beta: float = 1.0) -> float:
    """(β² + 1)PR / (β²P + R), or 0 if either is 0. A beta above 1 favours recall."""
    check_beta(beta)
    if not precision or not recall:
        return 0.0
    weight = 1 / (beta * beta + 1)  # As a weighted harmonic mean, no beta can overflow it.
    return precision * recall / (weight * recall + (1 - weight) * precision)


def check_beta(beta: float) -> None:
    if not 0 < beta < math.inf:
        raise SortalError(
            f"beta must be a finite number above 0, not {beta}",
            remedy="Use 1 to weigh both alike, 2 to favour recall or 0.5 to favour precision.",
        )


def score(
    found: Iterable[Extraction],
    gold: Sequence[Document],
    slots: Iterable[str],
    *,
    count: Count = "one",
    beta: float = 1.0,
) -> "DataFrame":
    """One row for each of `slots`, then a row "micro" over their summed counts.

    With `count="one"`, a document has one answer a slot: its most confident, the first on a tie.
    That is right if it equals any labelled occurrence, with white space collapsed. With
    `count="all"`, every occurrence is to be found at its exact offsets, and counts once.

    With `count="filler"`, extracted and labelled records are paired, and a fill is right only in
    its record. With `count="record"`, `slots` are templates, and a record must be wholly right.
    """
    from pandas import DataFrame

    check_beta(beta)
    counters = {"one": _count_best_answers, "all": _count_occurrences}
    if count not in (*counters, *BY_RECORD):
        raise SortalError(f"count must be 'one' or 'all', or 'record' or 'filler', not {count!r}")
    rows = list(found)
    _check_documents(rows, gold)
    counts = (
        _count_records(rows, gold, count) if count in BY_RECORD else counters[count](rows, gold)
    )
    names = list(dict.fromkeys(slots))
    totals = {
        column: [*(tally[slot] for slot in names), sum(tally[slot] for slot in names)]
        for column, tally in counts._asdict().items()
    }
    table = DataFrame({"slot": [*names, "micro"], **totals})
    table["precision"] = (table["right"] / table["answered"]).fillna(0.0)
    table["recall"] = (table["right"] / table["expected"]).fillna(0.0)
    pairs = zip(table["precision"], table["recall"], strict=True)
    table["f"] = [f_measure(precision, recall, beta) for precision, recall in pairs]
    return table


def _check_documents(found: Sequence[Extraction], gold: Sequence[Document]) -> None:
    labelled = Counter(document.id for document in gold)
    for name, times in labelled.items():
        if times > 1:
            raise SortalError(
                f"{times} labelled documents have the id {name}", remedy="Give each its own id."
            )
    for row in found:
        if row.document not in labelled:
            raise SortalError(
                f"there is an extraction from {row.document}, which is not a labelled document",
                remedy=suggestion(row.document, labelled)
                or "Score against the documents that were extracted from.",
            )


def _count_best_answers(found: Sequence[Extraction], gold: Sequence[Document]) -> _Counts:
    labelled: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
    for document in gold:
        for span in document.annotations:
            labelled[document.id, span.slot].add(_collapsed(document.text[span.start : span.end]))
        for slot, text in document.unaligned:
            labelled[document.id, slot].add(_collapsed(text))
    best: dict[tuple[str, str], Extraction] = {}
    for row in found:
        key = row.document, row.slot
        if key not in best or row.confidence > best[key].confidence:
            best[key] = row
    right = (row for key, row in best.items() if _collapsed(row.text) in labelled.get(key, ()))
    return _Counts(
        right=Counter(row.slot for row in right),
        answered=Counter(slot for _, slot in best),
        expected=Counter(slot for _, slot in labelled),
    )


def _count_occurrences(found: Sequence[Extraction], gold: Sequence[Document]) -> _Counts:
    answered = {(row.slot, row.document, row.start, row.end) for row in found}
    expected = {
        (span.slot, document.id, span.start, span.end)
        for document in gold
        for span in document.annotations
    }
    # A filler with no place in the text gets offsets that no answer can have.
    expected |= {(v.slot, d.id, -1, n) for d in gold for n, v in enumerate(d.unaligned)}
    groups = answered & expected, answered, expected
    return _Counts(*(Counter(slot for slot, *_ in spans) for spans in groups))


def _count_records(found: Sequence[Extraction], gold: Sequence[Document], count: Count) -> _Counts:
    verdicts = judge_records(found, gold, whole=count == "record")
    right = Counter(row.slot for row, correct in verdicts.answers if correct)
    answered = Counter(row.slot for row, _ in verdicts.answers)
    return _Counts(right, answered, right + Counter(tag.slot for _, tag, _ in verdicts.missed))


def _collapsed(text: str) -> str:
    return " ".join(text.split())
