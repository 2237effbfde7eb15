"""The operator that moves a threshold, a skip's length, a count or a rule's confidence."""

from collections.abc import Iterator

from ilp.patterns import Edit
from ilp.revision.elements import Change, Example
from ilp.revision.sites import Site

MOST_NUMBERS = 16  # New values that are tried for one number.


def change_number(site: Site) -> Iterator[Change]:
    """Move a number to, or just past, a value from the examples. Small moves cost least."""
    if site.element.kind == "clause":
        yield from site.inducer.confidences(site.element, site.faults)
    for argument in site.arguments:
        if isinstance(old := argument.value, int | float):
            met = {number for fault in site.faults for number in fault.numbers}
            values = {value for number in met for value in _around(number, old)} - {old}
            ordered = sorted(values, key=lambda value: (abs(value - old), value))
            stride = -(-len(ordered) // MOST_NUMBERS) or 1
            for rank, value in enumerate(ordered[::-1][::stride][::-1]):
                title = f"change {old} to {value} in {argument.whole.brief}"
                gap = " " if value < 0 and site.rules.text[argument.start - 1] not in " (," else ""
                edit = Edit(argument.start, argument.end, f"{gap}{value}")
                yield Change((edit,), title, _passed(site, old, value), rank / 100)


def _passed(site: Site, old: float, new: float) -> frozenset[Example] | None:
    """A number of tokens can fix only the examples with a value that it moves past."""
    if site.faults[0].extent is None:
        return None
    low, high = sorted((old, new))
    return frozenset(f.example for f in site.faults if any(low <= n <= high for n in f.numbers))


def _around(number: float, old: float) -> tuple[float, ...]:
    if isinstance(number, int):
        return number - 1, number, number + 1
    step = 10.0 ** -max(1, *(len(f"{n:.6f}".rstrip("0").partition(".")[2]) for n in (number, old)))
    return round(number - step, 6), number, round(number + step, 6)
