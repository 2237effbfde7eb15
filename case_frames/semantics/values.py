"""What amounts, dates and times of day stand for. None is a part that is not known."""

from typing import NamedTuple

Number = int | float
NO_UNIT = "none"


class Quantity(NamedTuple):
    """From `low` to `high`, which are equal for one number. A bound has None at its open end."""

    low: Number | None
    high: Number | None
    unit: str

    @property
    def number(self) -> Number | None:
        """The one number that it states. A range has none."""
        ends = {self.low, self.high} - {None}
        return ends.pop() if len(ends) == 1 else None


class CalendarDate(NamedTuple):
    year: int | None
    month: int | None
    day: int | None


class TimeOfDay(NamedTuple):
    hour: int | None  # From 0 to 23.
    minute: int


class Values(NamedTuple):
    """The values of one span. "Tuesday at 3 pm" has two."""

    quantity: Quantity | None = None  # What the span itself states.
    range: Quantity | None = None  # That, with any bound or range of which it is a part.
    date: CalendarDate | None = None
    time: TimeOfDay | None = None
