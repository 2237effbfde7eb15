"""The date or the time of day that a text states, and the date of a document.

A date is the set of days that it may be, and its known parts are those on which they agree. So
"yesterday" in a report of 26 March, of no known year, is 25 March of no known year. dateutil reads
written dates and does the arithmetic. Nothing here depends on the day on which it runs.
"""

import re
from calendar import monthrange
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import lru_cache
from typing import Any

from dateutil import parser
from dateutil.relativedelta import relativedelta

from case_frames.documents import Document
from case_frames.english.quantities import LONGEST, quantity
from case_frames.english.word_lists import word_pattern, word_sequence, word_table
from case_frames.semantics.values import NO_UNIT, CalendarDate, TimeOfDay

Days = frozenset[date]
Sides = tuple[int, ...]  # Those of the document's date that a date may be on.
PAST, FUTURE, EITHER = (-1,), (1,), (-1, 1)

DATELINE_WITHIN = 400  # Characters from the start.
_FURTHEST = 335  # Days.
_ANY_YEAR = range(2000, 2012)  # In these, each date falls on every weekday.
_CENTURY_OF_POSIX = 2019  # Two digits then stand for a year from 1969 to 2068.

MONTH = rf"(?:{word_pattern('values.months')}|{word_pattern('values.short_months')})\b\.?"
_WEEKDAY = rf"(?:{word_pattern('values.weekdays')}|{word_pattern('values.short_weekdays')})\b\.?"
_DAY, _YEAR = r"\d\d?(?:st|nd|rd|th)?", r"[12]\d{3}"
_NAMED = (
    rf"(?:{MONTH} ?(?:the )?{_DAY}|{_DAY}(?: of |[ -])?{MONTH})(?:(?:, ?|[ -]){_YEAR}|[ -]'?\d\d)?"
    rf"|{MONTH}(?:,| of)? {_YEAR}"
)
_NUMERIC = rf"\d\d?/\d\d?/\d\d|\d\d?[-/.]\d\d?[-/.]{_YEAR}|{_YEAR}[-/.]\d\d?[-/.]\d\d?"
_WRITTEN = re.compile(rf"(?:{_WEEKDAY},? (?:the )?)?({_NAMED}|{_NUMERIC}|{MONTH})")
_STEP = r"(last|this|next)"
_PART_OF_DAY = word_pattern("dates.parts_of_day")
_OPENING = re.compile(rf"^(?:{word_pattern('dates.openings')}[ -])+")
ZONE = word_pattern("dates.time_zones").replace("_", " ")
_HOURS = [*word_sequence("values.small_numbers"), "eleven", "twelve"]
_CLOCK = re.compile(
    rf"(?<![\w:.,/-])(?:(?:12(?::00)? )?(?P<named>noon|midday|midnight)"
    rf"|(?P<hour>\d\d?|{'|'.join(_HOURS)})(?:(?P<mark>[:.]?)(?P<minute>[0-5]\d)(?::[0-5]\d)?)?"
    r"(?P<oclock> o'clock)?"
    rf"(?: ?(?P<half>[ap])\.? ?m\b\.?| (?:in the|at) (?P<part>{_PART_OF_DAY}))?)"
    rf"(?P<zone> {ZONE})?(?![\w:/-])"
)
_DATELINE = re.compile(
    rf"^[ \t]*(?:[A-Z][\w.'/-]*,? ){{1,5}}?(?P<date>(?i:{_NAMED}))"
    r",?(?: ?\([^()\n]{1,40}\)| /\w+/)? ?(?:-|–|—)(?! ?\d)",
    re.MULTILINE,
)
_HEADER = re.compile(r"^(From|Date|Sent):[ \t]*(.*)", re.MULTILINE)
_TIME_STAMP = re.compile(r"(?:t|,? (?:at )?)\d\d?:\d\d.*")
_DAYS = {name.replace("_", " "): int(step) for name, step in word_table("dates.days").items()}
_STEPS = {name: int(step) for name, step in word_table("dates.steps").items()}
_NAMES = parser.parserinfo()


class _Years(parser.parserinfo):
    """The library would take the century from today's date."""

    def __init__(self, near: int) -> None:
        super().__init__()
        self.near = near

    def convertyear(self, year: int, century_specified: bool = False) -> int:
        return year if year >= 100 else self.near - 50 + (year - self.near + 50) % 100


@lru_cache(maxsize=256)
def _reader(near: int) -> parser.parser:
    return parser.parser(_Years(near))


def known_parts(days: Iterable[date]) -> CalendarDate | None:
    """The parts on which all these days agree, if there are any."""
    parts = [set(part) for part in zip(*((d.year, d.month, d.day) for d in days), strict=True)]
    agreed = [part.pop() if len(part) == 1 else None for part in parts]
    return CalendarDate(*agreed) if any(agreed) else None


@lru_cache(maxsize=2**14)
def calendar_date(
    text: str, today: Days = frozenset(), sides: Sides = EITHER
) -> CalendarDate | None:
    """The date that the whole text is. `today` has the days that the document's date may be."""
    if len(text) > LONGEST:
        return None
    try:
        return known_parts(_days(_without_time(_normal(text))[0], today, sides))
    except (ValueError, OverflowError):  # There is no such day.
        return None


def time_of_day(text: str) -> TimeOfDay | None:
    """The hour, from 0 to 23, and the minute. "3:30" does not say which of two hours it is."""
    if len(text) > LONGEST:
        return None
    rest, time = _without_time(_normal(text))
    is_date = not rest or rest in _DAYS or re.fullmatch(_WEEKDAY, rest) or _WRITTEN.fullmatch(rest)
    return time if is_date else None


def document_days(document: Document) -> Days:
    """The days that a document's date may be, by its metadata, its mail header or its dateline."""
    for key in word_sequence("dates.date_keys"):
        values = (v for k, v in document.metadata if re.sub("[^a-z]", "", k) == key)
        if days := frozenset(day for value in values for day in _stamped(value)):
            return days
    opening = document.lined_text[:DATELINE_WITHIN]
    headers = dict(reversed(_HEADER.findall(opening.strip().partition("\n\n")[0])))
    if "From" in headers and (days := _stamped(headers.get("Sent") or headers.get("Date", ""))):
        return days
    datelines = (found for found in _DATELINE.finditer(opening) if _names_place(found))
    return next((_stamped(found["date"]) for found in datelines), frozenset())


def _names_place(dateline: re.Match[str]) -> bool:
    """ "OSLO, March 3 -" does, and "Deadline March 3 -" does not."""
    place = dateline.string[dateline.start() : dateline.start("date")].split()
    return place[0].isupper() and len(place[0]) > 2 and "," in "".join(place)


def _stamped(value: str) -> Days:
    text = _TIME_STAMP.sub("", _normal(value[:LONGEST]))
    if found := re.fullmatch(rf"({_YEAR})(?:-(\d\d)|(\d\d)(\d\d))?", text):
        year, month, day = found[1], found[2] or found[3], found[4]
        with suppress(ValueError):
            return frozenset(_within(int(year), month and int(month), day and int(day)))
    elif found := _WRITTEN.fullmatch(text):
        with suppress(ValueError, OverflowError):
            stated = _stated(found[1], _CENTURY_OF_POSIX)
            return frozenset(day for each in stated for day in _within(*each))
    return frozenset()


def _normal(text: str) -> str:
    return _OPENING.sub("", " ".join(text.lower().replace("’", "'").removesuffix("'s").split()))


def _without_time(text: str) -> tuple[str, TimeOfDay | None]:
    """The text without the time of day that opens or closes it, and that time."""
    time = None
    for found in _CLOCK.finditer(text):
        if (found.start() == 0 or found.end() == len(text)) and (time := _time(found)):
            text = re.sub(r",? (?:at )?$", "", text[: found.start()]) + text[found.end() :]
            text = _OPENING.sub("", text.strip(", "))
            break
    if found_part := re.fullmatch(rf"(.+) ({_PART_OF_DAY})", text):
        day = found_part[1]
        text = "yesterday" if text == "last night" else "today" if day == "this" else day
    return text, time


def _time(found: re.Match[str]) -> TimeOfDay | None:
    if found["named"]:
        return TimeOfDay(0 if found["named"] == "midnight" else 12, 0)
    written, minute = found["hour"], int(found["minute"] or 0)
    hour = int(written) if written.isdecimal() else _HOURS.index(written) + 1
    if found["half"] or found["part"]:
        if not 1 <= hour <= 12:
            return None
        is_early = found["half"] == "a" or found["part"] == "morning"
        is_early |= found["part"] == "night" and hour % 12 < 6
        return TimeOfDay(hour % 12 + (0 if is_early else 12), minute)
    is_military = found["zone"] and found["mark"] == "" and len(written) == 2
    if hour > 23 or not (found["mark"] == ":" or found["oclock"] or is_military):
        return None
    return TimeOfDay(hour if hour > 12 or written[0] == "0" or is_military else None, minute)


def _days(text: str, today: Days, sides: Sides) -> Iterator[date]:
    if re.fullmatch(_YEAR, text):
        yield from _period("year", 0, date(int(text), 1, 1))
    elif found := _WRITTEN.fullmatch(text):
        years = {day.year for day in today}
        # Two digits have a century if it puts them in the last 50 years or the next 10.
        centuries = (min(years), min(years) - 40) if len(years) == 1 else (_CENTURY_OF_POSIX, 1990)
        for stated in {each for year in centuries for each in _stated(found[1], year)}:
            if stated.year or len(years) != 1:
                yield from _within(*stated)
            else:
                yield from (d for day in today for s in sides for d in _nearest(stated, day, s))
    elif found := re.fullmatch(
        rf"(.+?),? (?:of )?{_STEP} year|{_STEP} ((?:{_WEEKDAY},? )?{MONTH}.*)", text
    ):
        yield from _in_another_year(found, today, sides)
    else:
        for day in today:
            if not (days := list(_relative(text, day, sides))):
                break  # It is no date, whichever day it is counted from.
            yield from days


@lru_cache(maxsize=2**12)
def _stated(text: str, near: int) -> set[CalendarDate]:
    """The readings of a written date. A part that changes with the default is not stated."""
    reader, readings = _reader(near), set()
    is_numeric = not re.search(MONTH, text)
    orders = (False, True) if is_numeric and not re.match(_YEAR, text) else (False,)
    text = re.sub(r"\bthe |'", "", text)
    for day_first in orders:
        one, other = (
            reader.parse(text, default, dayfirst=day_first)
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
        )
        parts = zip(one.timetuple()[:3], other.timetuple()[:3], strict=True)
        readings.add(CalendarDate(*(a if a == b else None for a, b in parts)))
    # The library takes a day that is too large for a year: "March 45", "45 March 12".
    numbers = [int(digits) for digits in re.findall(r"\d+", text)]
    return readings if not numbers or not 31 < numbers[0] < 1000 else set()


def _within(year: Any, month: Any, day: Any) -> Iterator[date]:
    """The days that have these parts. A part that is None may be anything."""
    for each_year in [year] if year else _ANY_YEAR if day else _ANY_YEAR[:2]:
        for each_month in range(1, 13) if month is None else [month]:
            length = monthrange(each_year, each_month)[1]
            for each_day in range(1, length + 1) if day is None else [day]:
                if year or each_day <= length:
                    yield date(each_year, each_month, each_day)


def _ends(year: int, stated: CalendarDate) -> list[date]:
    """The first and the last day of a month or a day, or nothing for 29 February of most years."""
    month = stated.month or 1
    length = monthrange(year, month)[1]
    days = [stated.day] if stated.day else [1, length]
    return [date(year, month, day) for day in days if day <= length]


def _nearest(stated: CalendarDate, today: date, side: int, strictly: bool = False) -> list[date]:
    """The nearest such month or day on one side of today, or today's own."""
    ahead = (stated.month, stated.day or today.day), (today.month, today.day)
    is_beyond = (ahead[0] > ahead[1]) - (ahead[0] < ahead[1])
    stays = is_beyond == side or (is_beyond == 0 and not strictly)
    days = _ends(today.year + (0 if stays else side), stated)
    # Nobody calls a day of last year "6 April" on 26 March, so the tense misleads.
    if stated.day and days and not strictly and abs(days[0] - today).days > _FURTHEST:
        days += _ends(days[0].year - side, stated)
    return days or list(_within(None, *stated[1:]))


def _in_another_year(found: re.Match[str], today: Days, sides: Sides) -> Iterator[date]:
    """ "March last year", "last March" and "this March"."""
    step, written = _STEPS[found[2] or found[3]], _WRITTEN.fullmatch(found[1] or found[4])
    for stated in _stated(written[1], _CENTURY_OF_POSIX) if written else ():
        if stated.year or not today:
            yield from _within(*stated)
        for day in () if stated.year else today:
            if found[3] and step:
                yield from _nearest(stated, day, step, strictly=True)
            else:
                yield from _ends(day.year + step, stated)
            if found[3] and not step and sides != EITHER:
                yield from _nearest(stated, day, sides[0])


def _relative(text: str, today: date, sides: Sides) -> Iterator[date]:
    if text in _DAYS:
        yield today + timedelta(_DAYS[text])
    elif found := re.fullmatch(rf"(?:{_STEP} )?({word_pattern('values.weekdays')})", text):
        yield from _weekday(_NAMES.weekday(found[2]) or 0, _STEPS.get(found[1], 0), today, sides)
    elif found := re.fullmatch(rf"{_STEP} (week|month|year)", text):
        yield from _period(found[2], _STEPS[found[1]], today)
    elif found := re.fullmatch(r"(.+) (day|week|month|year)s? ago", text):
        count = quantity("1" if found[1] == "a" else found[1])
        is_exact = count and count.unit == NO_UNIT and count.low == count.high
        if count and is_exact and isinstance(count.low, int):
            yield from _period(found[2], -count.low, today)


def _weekday(weekday: int, step: int, today: date, sides: Sides) -> Iterator[date]:
    """People disagree on "next Friday" within the week, and on "last Monday" on a Tuesday."""
    ahead, behind = (weekday - today.weekday()) % 7, (today.weekday() - weekday) % 7
    if step < 0:
        steps = [-1, -8] if behind == 1 else [-(behind or 7)]
    elif step > 0:
        steps = [ahead, ahead + 7] if weekday > today.weekday() else [ahead or 7]
    else:
        steps = [-behind if side < 0 else ahead for side in sides]
        steps += [7] if not ahead and sides != PAST else []
    return (today + timedelta(each) for each in steps)


def _period(unit: str, count: int, today: date) -> list[date]:
    """The first and the last day of the day, week, month or year that is `count` of them ahead."""
    if unit == "day":
        return [today + timedelta(count)]
    if unit == "week":
        monday = today + timedelta(7 * count - today.weekday())
        return [monday, monday + timedelta(6)]
    if unit == "month":
        first = today + relativedelta(months=count, day=1)
        return [first, first + relativedelta(day=31)]
    return [date(today.year + count, 1, 1), date(today.year + count, 12, 31)]
