"""Splits a text into passages: its layout may end a sentence where no punctuation does."""

import re
from collections.abc import Iterator
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from case_frames.english.word_lists import word_pattern
from case_frames.semantics.structures import Passage

MAX_PASSAGE = 3000  # Characters. A longer paragraph is cut, at a full stop if it has one.

RULE = re.compile(r"[-=_*~^#+|<>/\\\u2500-\u259f]{3,}")

_NARROW, _WIDE = 40, 60  # Bounds on the guessed width, if a text has too few wrapped lines.
_WIDEST_WRAP = 135
_LINE = re.compile(r"^([^\S\n]*)(\S(?:[^\n]*\S)?)", re.M)
_FIELD = re.compile(
    r"[A-Z][\w/.-]{0,20}(?:(?: [A-Z&][\w/.-]{0,20}){0,2} ?:(?=\s|$|[A-Z])"
    r"|(?: [\w/.-]{1,20}){1,2}:(?=\t|  ))"
)
_HEADING = re.compile(r"#{1,6} [A-Z]")
_BULLET = re.compile(rf"[*+•·▪◦‣]\s|{_HEADING.pattern}")
_ITEM = re.compile(r"(?:\(?(?:\d{1,2}|[a-z])[.)]|[-–—]{1,2}|o)\s")
_DATELINE = re.compile(
    r"(?:[A-Z][A-Z.'-]{2,20},?|(?:[A-Z][\w.'-]{1,20},? ){1,4}[A-Z][a-z.]{2,8} \d{1,2},?)"
    r"(?: {1,3}[A-Z\d(][\w.,'()/]{0,20}){0,8} {0,3}(?: -|--|[–—])"
    r"(?=\s{1,9}(?:[^\sa-z\d]|\d+[A-Za-z])|[A-Z])"
)
_FINISHED = re.compile(r"[.!?:][\"'”’)\]]*$")
_UNFINISHED = re.compile(rf"(?:[,&]|\w-|\b{word_pattern('layout.continuing')})$")
_SENTENCE_END = re.compile(r".*[a-z\d]{2}[.!?][\"'”’)]?\s+(?=[A-Z\"“])", re.S)
_WORD_END = re.compile(r".*\s", re.S)


class _Line(NamedTuple):
    start: int
    end: int
    indent: int
    text: str


def passages(text: str) -> Iterator[Passage]:
    """The passages in order. Together they cover everything but white space."""
    for start, end in _runs(text):
        label = _FIELD.match(text, start, end) or _DATELINE.match(text, start, end)
        if label:
            yield Passage(start, label.end(), is_label=True)
            start = label.end()
        while end - start > MAX_PASSAGE:
            limit = start + MAX_PASSAGE
            cut = _SENTENCE_END.match(text, start, limit) or _WORD_END.match(text, start, limit)
            stop = cut.end() if cut else limit
            yield Passage(start, stop)
            start = stop
        if start < end:
            yield Passage(start, end)


def _runs(text: str) -> Iterator[tuple[int, int]]:
    """Runs of lines that were one line before they were wrapped."""
    lines = [
        _Line(match.start(2), match.end(), len(match[1].expandtabs()), match[2])
        for match in _LINE.finditer(text)
    ]
    if not lines:
        return
    width = _wrap_width(lines)
    first = lines[0]
    for above, below in pairwise(lines):
        gap = text[above.end : below.start]
        if gap.count("\n") > 1 or "\f" in gap or _breaks(first, above, below, width):
            yield first.start, above.end
            first = below
    yield first.start, lines[-1].end


def _wrap_width(lines: list[_Line]) -> float:
    """The usual length of a line whose sentence plainly goes on in the next."""
    lengths = [
        len(above.text)
        for above, below in pairwise(lines)
        if below.text[0].islower() and " " in above.text and len(above.text) <= _WIDEST_WRAP
    ]
    if len(lengths) > 1:
        return median(lengths)
    return min(_WIDE, max(_NARROW, *(len(line.text) for line in lines)))


def _breaks(first: _Line, above: _Line, below: _Line, width: float) -> bool:
    """Whether `below` starts afresh, rather than continuing the run from `first` to `above`."""
    if RULE.fullmatch(above.text) or RULE.fullmatch(below.text):
        return True
    if _FIELD.match(below.text) or _BULLET.match(below.text) or _HEADING.match(above.text):
        return True
    ending = above.text[-12:]
    finished = bool(_FINISHED.search(ending))
    if _ITEM.match(below.text) and (finished or _ITEM.match(first.text)):
        return True
    if _DATELINE.match(below.text) and (finished or above.text.isupper()):
        return True
    if _UNFINISHED.search(ending):
        return False
    ends_headline = first.text.isupper() and above.text.isupper() and not below.text.isupper()
    if below.text[0].islower():
        return ends_headline and len(above.text.split()) > 4  # Fewer words may be a name.
    if ends_headline:
        return True
    if finished and below.indent > above.indent:
        return True
    had_room = len(above.text) + 1 + len(below.text.split(maxsplit=1)[0]) < 0.85 * width
    return had_room or len(above.text) > _WIDEST_WRAP
