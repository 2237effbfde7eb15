"""The sentences behind a link."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from ilp.extraction.store import Store
from ilp.maps.names import Key, forms_of


class Evidence(NamedTuple):
    """Where the document's text is not stored, there is no title, polarity or sentence."""

    document: str
    title: str | None
    record: int
    polarity: str | None
    sentence: str | None  # Two are joined by " … " when no sentence has both fills.
    start: int  # Of the sentence, or of the first and the second.
    end: int
    fills: tuple[tuple[str, int, int], ...]  # The slot and offsets of each entity.


class _Fill(NamedTuple):
    core: str
    form: str
    slot: str
    start: int
    end: int
    polarity: str | None
    sentence_start: int
    sentence_end: int


def evidence_in(
    store: Store,
    template: str,
    records: Sequence[tuple[str, int]],
    ends: Sequence[Key],
    slots: Sequence[str],
) -> Iterator[Evidence]:
    spellings = [{(key.core, form) for form in forms_of(store, key)} for key in ends]
    for name, record in records:
        found = store.select(
            "SELECT core, form, slot, start, [end], polarity, coalesce(sentence_start, start),"
            " coalesce(sentence_end, [end]) FROM sortal_context"
            " WHERE (template, document, record) = (?, ?, ?)",
            *(template, name, record),
        )
        fills = [fill for fill in map(_Fill._make, found) if fill.slot in slots]
        choices = product(*([fill for fill in fills if fill[:2] in own] for own in spellings))
        best = min(choices, key=_looseness)
        places, polarity = sorted({fill[-2:] for fill in best}), best[0].polarity
        document = store.document(name) if polarity else None
        texts = [" ".join(document.text[a:b].split()) for a, b in places] if document else []
        sentence = " … ".join(texts) or None
        extent = places[0][0], places[-1][1]
        marked = tuple((fill.slot, fill.start, fill.end) for fill in best)
        yield Evidence(name, store.title(name), record, polarity, sentence, *extent, marked)


def _looseness(fills: tuple[_Fill, ...]) -> tuple[int, int, int]:
    """One sentence is better than two, and full names are better than short ones."""
    length = sum(fill.end - fill.start for fill in fills)
    return len({fill[-2:] for fill in fills}), -length, min(fill.start for fill in fills)
