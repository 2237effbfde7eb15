"""The facts about values: quantities, dates and times of spans, and what is known of a document."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from case_frames.facts.names import span_name
from case_frames.languages import DEFAULT, language_of
from case_frames.semantics.structures import Analysis
from case_frames.semantics.values import Values
from prolog.interning import Indicator, Tables
from prolog.terms import Term

Row = tuple[Term, ...]
Place = tuple[str, int, int]  # A document's id, and two offsets.

QUANTITY, RANGE = ("quantity", 3), ("quantity_range", 4)
DATE, TIME, VALUE_SPAN = ("calendar_date", 4), ("time_of_day", 3), ("value_span", 4)
SPAN_VALUES = QUANTITY, RANGE, DATE, TIME, VALUE_SPAN
METADATA = "metadata", 3


def metadata(analysis: Analysis, _: object) -> Iterator[Row]:
    return ((analysis.document.id, *pair) for pair in analysis.document.metadata)


def document_date(analysis: Analysis, _: object) -> Iterator[Row]:
    if date := language_of(analysis.language).values(analysis).document_date():
        yield analysis.document.id, *_terms(date)


class ValueFacts:
    """Keeps the tables of `SPAN_VALUES` complete. No span is read until one of them is wanted."""

    def __init__(self, analyses: Sequence[Analysis], tables: Tables) -> None:
        by_id = {analysis.document.id: analysis for analysis in analyses}
        self._analyses, self._tables = by_id, tables
        self._waiting: list[tuple[Place, str | None]] = []
        self._found: dict[Place, Values] = {}
        self._provided: list[Indicator] = []

    def add_spans(self, places: Iterable[Place]) -> None:
        self._add((place, None) for place in places)

    def add_fills(self, fills: Iterable[tuple[Place, str]]) -> None:
        """Add fills with their texts, which are read alone if their document is not here."""
        self._add(fills)

    def provide(self, key: Indicator) -> None:
        self._read()
        self._provided.append(key)
        self._tables.add_terms(*key, _rows(key, self._found))

    def _add(self, spans: Iterable[tuple[Place, str | None]]) -> None:
        self._waiting += spans
        if self._provided:
            new = self._read()
            for key in (key for key in self._provided if key in self._tables):
                self._tables.add_terms(*key, _rows(key, new))

    def _read(self) -> dict[Place, Values]:
        """Read the waiting spans, and return those that have values."""
        analyses, new = self._analyses, {}
        reader = cache(lambda id: language_of(analyses[id].language).values(analyses[id]))
        for place, text in self._waiting:
            id, start, end = place
            there = analyses[id].document.text[start:end].split() if id in analyses and text else []
            if text is None or (there and there == text.split()):
                values = reader(id).at(start, end)
            else:
                values = DEFAULT.values_of_text(text)
            if any(values) and place not in self._found:
                new[place] = self._found[place] = values
        self._waiting = []
        return new


def _rows(key: Indicator, found: dict[Place, Values]) -> Iterator[Row]:
    for place, (own, whole, date, time) in found.items():
        name = span_name(*place)
        if key == VALUE_SPAN:
            yield *place, name
        elif parts := {
            QUANTITY: own and (own.number, own.unit),
            RANGE: whole,
            DATE: date,
            TIME: time,
        }[key]:
            yield name, *_terms(parts)


def _terms(parts: Iterable[Term | None]) -> Row:
    return tuple("none" if part is None else part for part in parts)
