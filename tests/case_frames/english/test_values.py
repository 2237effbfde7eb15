"""Quantities, dates and times: read from a text alone, and in their place in a document."""

from datetime import date, timedelta
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from case_frames.analysis import analyse
from case_frames.documents import Document
from case_frames.english.dates import (
    EITHER,
    FUTURE,
    PAST,
    calendar_date,
    document_days,
    known_parts,
    time_of_day,
)
from case_frames.english.quantities import first_number, quantity
from case_frames.english.span_values import SpanValues, values_of_text

THURSDAY = frozenset([date(2020, 1, 2)])
ONES = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
SMALL = f"{ONES} fifteen sixteen seventeen eighteen nineteen".split()
TENS = ["", "", "twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
days = st.dates(date(1900, 1, 1), date(2100, 1, 1))


def in_words(n):
    for size, name in (10**9, "billion"), (10**6, "million"), (1000, "thousand"), (100, "hundred"):
        if n >= size:
            rest = f"{' and' * (n % size < 100)} {in_words(n % size)}" if n % size else ""
            return f"{in_words(n // size)} {name}{rest}"
    return SMALL[n] if n < 20 else TENS[n // 10] + (f"-{SMALL[n % 10]}" if n % 10 else "")


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("$3 million", (3_000_000, "usd")),
        ("twelve million euros", (12_000_000, "eur")),
        ("about 4.5 mln dlrs in cash", (4_500_000, "usd")),
        ("40 mln Canadian dlrs", (40_000_000, "cad")),
        ("C$2.5m", (2_500_000, "cad")),
        ("12 billion Slovak crowns", (12 * 10**9, "crown")),
        ("1,5 Mio", (1_500_000, "none")),
        ("1.234,56 euros", (1234.56, "eur")),
        ("half a million", (500_000, "none")),
        ("two and a half years", (2.5, "year")),
        ("12-1/2 pct", (12.5, "percent")),
        ("-5%", (-5, "percent")),
        ("3,000 sq ft", (3000, "square_foot")),
        ("5 MW", (5, "megawatt")),
        ("12 dlrs a share", (12, "usd_per_share")),
    ],
)
def test_quantities(text, value):
    assert quantity(text) == (value[0], *value)


@pytest.mark.parametrize(
    "text",
    [
        "5m",
        "1,5",
        "1.500 Mio",
        "1.500 euros",
        "3-2",
        "3/4",
        "007",
        "millions",
        "a quarter",
        "nineteen eighty",
        "500 to 2 million",
        "$5 euros",
        "3 in",
        "5 km to 9 pct",
        "9" * 30,
        "",
    ],
)
def test_a_doubtful_text_has_no_quantity(text):
    assert quantity(text) is None


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("more than 40", (40, None, "none")),
        ("5 or more", (5, None, "none")),
        ("no more than $5", (None, 5, "usd")),
        ("$3-4m", (3_000_000, 4_000_000, "usd")),
        ("between 500,000 and 2 million tonnes", (500_000, 2_000_000, "tonne")),
    ],
)
def test_bounds_and_ranges(text, value):
    assert quantity(text) == value


@given(st.integers(0, 999) | st.integers(0, 10**12 - 1))
@settings(max_examples=300)
def test_a_number_is_read_back_from_digits_and_from_words(n):
    for text in str(n), f"{n:,}", in_words(n), in_words(n).upper():
        assert quantity(text) == (n, n, "none")
        assert quantity(f"{text} dollars") == (n, n, "usd")
        assert first_number(f"It cost {text} in all") == n


@given(st.integers(1, 99_999), st.sampled_from([("million", 6), ("mln", 6), ("bn", 9)]))
def test_a_multiplier_is_exact(hundredths, multiplier):
    number = Decimal(hundredths) / 100
    found = quantity(f"${number} {multiplier[0]}").number
    assert found == number.scaleb(multiplier[1]) and isinstance(found, int)


@pytest.mark.parametrize(
    ("text", "number"),
    [("B-52", 52), ("at -5", -5), ("4-5pm", 4), ("3:30", 3), ("one of 5,000", 5000), ("no", None)],
)
def test_the_first_number_of_a_text_that_is_no_quantity(text, number):
    assert first_number(text) == number


PIECES = "$ - / . , : ' a and to of half point million m per 0 1 12 31 45 2019 ² ٣ 1/2 march feb"
PIECES += " last next year ago days tuesday pm noon at the between over km pct one hundred 29th"


@given(
    st.lists(st.sampled_from([*PIECES.split(), *" " * 30]), max_size=12).map("".join) | st.text()
)
@settings(max_examples=1500)
def test_any_text_has_sound_values_or_none(text):
    _, amount, _, time = values_of_text(text)
    assert amount is None or None in amount or amount.low <= amount.high
    assert time is None or (time.hour in (None, *range(24)) and time.minute in range(60))
    assert isinstance(first_number(text), int | float | None)
    for found in filter(None, (calendar_date(text, THURSDAY, side) for side in (PAST, FUTURE))):
        assert date(found.year or 2000, found.month or 1, found.day or 1)
    assert isinstance(document_days(Document("a", text, metadata=(("date", text),))), frozenset)


@given(days, st.sampled_from(["%d %B %Y", "%B %d, %Y", "%Y-%m-%d", "%A, %d %b %Y", "%d-%b-%Y"]))
def test_a_written_date_is_read_back_whatever_the_documents_date(day, format):
    text, parts = day.strftime(format), day.timetuple()[:3]
    assert calendar_date(text) == calendar_date(text, THURSDAY, PAST) == parts
    assert document_days(Document("a", "", metadata=(("date", f"{text} 23:30 -0500"),))) == {day}


@given(days)
def test_a_date_in_numbers_is_never_guessed(day):
    for format in "%d/%m/%Y", "%m/%d/%Y":
        known = day.day > 12 or day.day == day.month
        parts = (day.month, day.day) if known else (None, None)
        assert calendar_date(day.strftime(format)) == (day.year, *parts)


@given(days, st.integers(-300, 300).filter(bool))
def test_the_tense_finds_a_near_day_and_without_it_nothing_is_wrong(today, distance):
    day, anchor = today + timedelta(distance), frozenset([today])
    parts = day.timetuple()[:3]
    for text in day.strftime("%d %B"), *[day.strftime("%A")] * (abs(distance) < 7):
        assert calendar_date(text, anchor, PAST if distance < 0 else FUTURE) == parts
        either = calendar_date(text, anchor, EITHER) or (None, None, None)
        assert all(found in (None, part) for found, part in zip(either, parts, strict=True))


@pytest.mark.parametrize(
    ("text", "value", "alone"),
    [
        ("yesterday", (2020, 1, 1), None),
        ("last night", (2020, 1, 1), None),
        ("last Tuesday", (2019, 12, 31), None),
        ("next Tuesday at 3 pm", (2020, 1, 7), None),
        ("next Friday", (2020, 1, None), None),
        ("two days ago", (2019, 12, 31), None),
        ("last month", (2019, 12, None), None),
        ("last March", (2019, 3, None), (None, 3, None)),
        ("3 March last year", (2019, 3, 3), (None, 3, 3)),
        ("3-May-95", (1995, 5, 3), (1995, 5, 3)),
        ("3-May-55", (None, 5, 3), (None, 5, 3)),
        ("30 February 2019", None, None),
        ("March 45", None, None),
        ("the 1980s", None, None),
    ],
)
def test_dates_with_and_without_the_documents(text, value, alone):
    assert (calendar_date(text, THURSDAY), calendar_date(text)) == (value, alone)


@given(st.times())
def test_a_time_is_read_back(time):
    for text in time.strftime("%I:%M %p"), time.strftime("%H%M GMT"):
        assert time_of_day(text) == (time.hour, time.minute)
    assert time_of_day(f"{time:%H:%M}") in ((time.hour, time.minute), (None, time.minute))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("ACME BUYS\n  NEW YORK, March 26 - Acme said", (None, 3, 26)),
        ("SAN SALVADOR, 3 JAN 90 (ACAN-EFE) -- The army", (1990, 1, 3)),
        ("From: Ann\nDate: Tue, 3 Mar 2020 10:00:00 +0100\n\nHello", (2020, 3, 3)),
        ("Seminar\nDate: 3 March 2020\n\nHello", None),
        ("Deadline March 3 - send it in", None),
    ],
)
def test_a_documents_date_in_its_text(text, value):
    assert known_parts(document_days(Document("a", text))) == value


def values(marked):
    """The values of the span in brackets, in a document of Thursday, 2 January 2020."""
    text = marked.replace("[", "").replace("]", "")
    [analysis] = analyse([Document("a", text, metadata=(("date", "2020-01-02"),))])
    return SpanValues(analysis).at(marked.index("["), marked.index("]") - 1)


@pytest.mark.parametrize(
    ("marked", "value"),
    [
        ("Acme bought a mill in [March].", (2019, 3, None)),
        ("Acme will buy a mill in [March].", (2020, 3, None)),
        ("Acme expects to close in [March].", (2020, 3, None)),
        ("Acme extended the offer until [March].", (None, 3, None)),
        ("Acme grew in 1998. In [March] it bought a mill.", (None, 3, None)),
        ("Acme failed in [March] of that year.", (None, 3, None)),
        ("Acme failed on [March 3], 1987.", (None, 3, 3)),
        ("Acme closed on [Tuesday].", (2019, 12, 31)),
        ("Thanks.\n\nAnn wrote:\n> I paid [yesterday].", None),
        ("> Did you pay?\n\nI paid [yesterday].", (2020, 1, 1)),
        ("Thanks.\n\n-----Original Message-----\nI paid on [March 3].", (None, 3, 3)),
        ("Shares fell by [1130] GMT.", None),
        ("Acme closes, it said last [Tuesday].", (2019, 12, 31)),
        ("Acme closed on the last [Tuesday] of May.", None),
        ("Acme closed every [Tuesday].", None),
        ("Acme grew. [May] had planned to sell the stores.", None),
        ("Acme [may] close.", None),
        ("Acme closed in [1987].", (1987, None, None)),
        ("Acme paid [1987] dlrs.", None),
    ],
)
def test_a_date_in_its_sentence(marked, value):
    assert values(marked).date == value


@pytest.mark.parametrize(
    ("marked", "number", "range"),
    [
        ("It paid [$3] million.", None, None),
        ("It paid [3].5 dlrs.", None, None),
        ("It paid\n[151 mln] stg.", 151_000_000, (151_000_000, 151_000_000, "gbp")),
        ("It paid over [$12] a share.", 12, (12, None, "usd_per_share")),
        ("It paid between [$5] and $10 million.", None, (5_000_000, 10_000_000, "usd")),
        ("It rose from [5] to 10 pct.", 5, (5, 5, "percent")),
        ("No [one] came.", None, None),
        ("It left on March [3].", None, None),
    ],
)
def test_an_amount_in_its_sentence(marked, number, range):
    found = values(marked)
    assert (found.quantity and found.quantity.number, found.range) == (number, range)


def test_a_time_takes_its_half_of_the_day_from_the_end_of_its_range():
    assert values("We meet [11:30]-1:00 pm.").time == (11, 30)
    assert values("We meet [3:30] to 5 pm.").time == (15, 30)
    assert values("We meet at [03:30] pm.").time is None


def test_four_digits_before_a_time_zone_are_a_time():
    assert values("Shares fell by [1130] GMT.") == (None, None, None, (11, 30))
