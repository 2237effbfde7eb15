"""The judge's verdicts as tables: precision, recall and F-measure, and the errors in context."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from pandas import DataFrame

from case_frames.documents import Document
from ilp.extraction.judge import COUNTS, Count, Span, Verdicts, judged
from ilp.extraction.rows import Extraction
from prolog.errors import SortalError, suggestion

CONTEXT = 40  # Characters on each side of an error.


def f_measure(precision: float, recall: float, beta: float = 1.0) -> float:
    """(β² + 1)PR / (β²P + R), or 0 if either is 0. A beta above 1 favours recall."""
    check_beta(beta)
    if not precision or not recall:
        return 0.0
    weight = 1 / (beta * beta + 1)  # As a weighted harmonic mean, no beta can overflow it.
    return precision * recall / (weight * recall + (1 - weight) * precision)


def check_beta(beta: float) -> None:
    if not 0 < beta < math.inf:
        remedy = "Use 1 to weigh both alike, 2 to favour recall or 0.5 to favour precision."
        raise SortalError(f"beta must be a finite number above 0, not {beta}", remedy=remedy)


def score(
    found: Iterable[Extraction],
    gold: Sequence[Document],
    slots: Iterable[str],
    *,
    count: Count = "one",
    beta: float = 1.0,
) -> DataFrame:
    """One row for each of `slots`, then a row "micro" over their summed counts.

    With `count="one"`, a document has one answer a slot: its most confident, the first on a tie.
    That is right if it equals any labelled occurrence, with white space collapsed. With
    `count="all"`, every occurrence is to be found at its exact offsets, and counts once.

    With `count="filler"`, extracted and labelled records are paired, and a fill is right only in
    its record. With `count="record"`, `slots` are templates, and a record must be wholly right.
    """
    check_beta(beta)
    if count not in COUNTS:
        raise SortalError(f"count must be 'one' or 'all', or 'record' or 'filler', not {count!r}")
    rows, names = list(found), list(dict.fromkeys(slots))
    _check_documents(rows, gold)
    return slot_scores(judged(rows, gold, names, count), names, beta)


def slot_scores(verdicts: Verdicts, names: Sequence[str], beta: float) -> DataFrame:
    counts = {
        "right": Counter(row.slot for row in verdicts.right),
        "answered": Counter(row.slot for row, _ in verdicts.answers),
        "expected": _expected(verdicts),
    }
    totals = {column: [*(n[slot] for slot in names), n.total()] for column, n in counts.items()}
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
            cause = f"{times} labelled documents have the id {name}"
            raise SortalError(cause, remedy="Give each its own id.")
    for row in found:
        if row.document not in labelled:
            cause = f"there is an extraction from {row.document}, which is not a labelled document"
            remedy = "Score against the documents that were extracted from."
            raise SortalError(cause, remedy=suggestion(row.document, labelled) or remedy)


def rule_scores(verdicts: Verdicts, rules: Iterable[tuple[str, str]]) -> DataFrame:
    """A row for each pair of a rule and a slot, those that gave no answer included."""
    answered = Counter((row.rule, row.slot) for row, _ in verdicts.answers)
    right, expected = Counter((row.rule, row.slot) for row in verdicts.right), _expected(verdicts)
    rows = [(*key, right[key], answered[key]) for key in dict.fromkeys([*rules, *answered])]
    table = DataFrame(rows, columns=["rule", "slot", "right", "answered"])
    table["precision"] = (table["right"] / table["answered"]).fillna(0.0)
    table["recall"] = [n / max(1, expected[slot]) for _, slot, n, _ in rows]
    return table


def _expected(verdicts: Verdicts) -> Counter[str]:
    return Counter(span.slot for spans in (verdicts.right, verdicts.missed) for span in spans)


def error_table(verdicts: Verdicts, gold: Sequence[Document]) -> DataFrame:
    """A row for each wrong answer and each missed label, in the order of the documents. A label
    with no place in the text is shown at its start."""
    order = {document.id: number for number, document in enumerate(gold)}

    def in_context(error: str, span: Span, rule: str) -> tuple[Any, ...]:
        document, start, end = gold[order[span.document]], max(0, span.start), max(0, span.end)
        before = document.text[max(0, start - CONTEXT) : start]
        after = document.text[end : end + CONTEXT]
        place = document.id, document.line_of(start), start, end
        return *place, error, span.slot, before, span.text, after, rule

    rows = [in_context("wrong", row, row.rule) for row in verdicts.wrong]
    rows += [in_context("missed", label, "") for label in verdicts.missed]
    rows.sort(key=lambda row: (order[row[0]], row[2]))
    place = ["document", "line", "start", "end"]
    return DataFrame(rows, columns=[*place, "error", "slot", "before", "text", "after", "rule"])
