"""WIEN: wrappers that find each field of a generated page by its delimiters.

Kushmerick, Weld and Doorenbos, "Wrapper induction for information extraction" (1997).

A longer delimiter matches in fewer places, so a wrapper exists if the longest that all the examples
share give the labels back. Each is then made as short as it can be.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, islice, pairwise

from ilp.learners.delimiters import (
    Pages,
    Symbols,
    common,
    left_delimiters,
    right_delimiters,
)
from ilp.learners.page_tables import Row, Table, tables
from ilp.learners.problem import Training
from ilp.patterns import Matcher, matches, parse_rules
from ilp.patterns.syntax.grammar import NAME
from prolog.errors import SortalError, warn

REACH = 200  # Tokens in a field, or between two of a row, unless training shows more.
LONGEST_SKIP = 1000
MOST_REGIONS = 20  # Pairs of a head and a tail to try.
_HEADER = """\
// Wrappers. Each field runs from its left delimiter to the first right delimiter after it.
// A rule `within` a region sees only what lies between the page's first head and the next tail.
"""
_ADVICE = "Use wien on pages that a program made from one template, and foil on free text."


@dataclass(frozen=True)
class Wrapper:
    table: Table
    delimiters: tuple[Symbols, ...]  # The left and the right one of each slot in turn.
    region: tuple[Symbols, Symbols] | None = None  # The head and the tail.

    @property
    def text(self) -> str:
        name, slots = self.table.name, self.table.slots
        longest = max(row[-1].end - row[0].start for row in self.table.rows)
        reach, lines = min(LONGEST_SKIP, max(REACH, 2 * longest)), []
        for number, slot in enumerate(slots):
            left, right = map(" ".join, self.delimiters[2 * number : 2 * number + 2])
            lines += [f"skip({left}, Never, {reach})"] * bool(number)
            lines += [left, f"(@Any skip({right}, Never, {reach})) -> {slot}"]
        heading = f"{name}({', '.join(slots)})"
        rule = f"{heading} :-\n    " + "\n    ".join(lines) + ";"
        if self.region is None:
            return f"template {heading};\n{rule}\n"
        head, tail = map(" ".join, self.region)
        return (
            f"template {heading};\n"
            f"overlap {name}_bounds one;\n"
            f"{name}_bounds :- {head} @Any {name}_rest {{ Mark({name}_region) }};\n"
            f"{name}_rest :- Ahead({name}_tail) | !{name}_tail {name}_rest;\n"
            f"{name}_tail :- {tail};\n"
            f"within {name}_region {{\n{rule}\n}}\n"
        )


def wien(training: Training) -> str:
    pages, wrappers, failures = Pages(training.facts.tokens), [], []
    with Matcher(parse_rules("", "<wrapper>"), training.facts) as matcher:
        induction = _Induction(pages, matcher)
        for readings in tables(pages, training.slots, training.template):
            _check_names(readings[0])
            found = filter(None, map(induction.wrapper, readings))
            if wrapper := next(found, None):
                wrappers.append(wrapper)
            else:
                failures.append(induction.obstacle(readings[:2][-1]))
    if not wrappers:
        raise SortalError(f"no LR or HLRT wrapper exists: {'; '.join(failures)}", remedy=_ADVICE)
    for failure in failures:
        warn(f"left out, as no LR or HLRT wrapper exists: {failure}")
    return "\n".join([_HEADER, *(wrapper.text for wrapper in wrappers)])


def _check_names(table: Table) -> None:
    for name in table.name, *table.slots:
        if not re.fullmatch(NAME, name):
            remedy = "Use letters, digits and _, and do not start with a digit."
            raise SortalError(f"{name!r} cannot be a name in a DIAL wrapper", remedy=remedy)


@dataclass
class _Induction:
    pages: Pages
    matcher: Matcher

    def wrapper(self, table: Table) -> Wrapper | None:
        """An LR wrapper or, failing that, an HLRT one."""
        choices = self._choices(table)
        if not all(choices):
            return None
        longest = Wrapper(table, tuple(each[-1] for each in choices))
        for wrapper in islice(self._classes(longest), 1 + MOST_REGIONS):
            if self._is_exact(wrapper):
                return self._shortened(wrapper, choices)
        return None

    def obstacle(self, table: Table) -> str:
        if not table.rows:
            return f"no row of {table.name} has all of its values in the text"
        for number, choices in enumerate(self._choices(table)):
            if not choices:
                side = "after" if number % 2 else "before"
                return f"nothing always comes {side} {table.slots[number // 2]}"
        return f"the delimiters of {table.name} also give other text than is tagged"

    def _choices(self, table: Table) -> list[list[Symbols]]:
        """For each delimiter, the suffixes or prefixes of what separates its fields from others."""
        fields, width = [field for row in table.rows for field in row], len(table.slots)
        room = [
            max(0, b.start - a.end) if a.page == b.page else LONGEST_SKIP
            for a, b in pairwise(fields)
        ]
        before, after, choices = [LONGEST_SKIP, *room], [*room, LONGEST_SKIP], []
        for column in range(width):
            own = range(column, len(fields), width)
            left = common([self.pages.outwards(fields[n], -1, before[n]) for n in own])
            right = common([self.pages.outwards(fields[n], 1, after[n]) for n in own])
            choices += [left_delimiters(left), right_delimiters(right)]
        return choices

    def _classes(self, lr: Wrapper) -> Iterator[Wrapper]:
        """The wrapper itself, then with each head and tail that shut out its false rows."""
        yield lr
        rows = {page: list(own) for page, own in groupby(lr.table.rows, lambda row: row[0].page)}
        # Bounds are on where a match starts, which is before its first left delimiter.
        opening = sum(symbol.startswith('"') for symbol in lr.delimiters[0])
        starts, heads, tails = defaultdict(list), {}, {}
        for row in self._rows(lr, "overlap all;"):
            starts[row[0].page].append(row[0].start - opening)
        for page, own in rows.items():
            first, end = own[0][0].start - opening, own[-1][-1].end
            heads[page] = max((n + 1 for n in starts[page] if n < first), default=0), first
            later = (n + opening for n in starts[page] if n + opening >= end)
            tails[page] = end, min(later, default=sys.maxsize)
        for head, places in islice(
            self._landmarks(heads, dict.fromkeys(rows, 0), -1), MOST_REGIONS
        ):
            after = {page: place + 1 for page, place in places.items()}
            for tail, _ in islice(self._landmarks(tails, after, 1), 2):
                yield replace(lr, region=(head, tail))

    def _landmarks(
        self, bounds: dict[int, tuple[int, int]], starts: dict[int, int], side: int
    ) -> Iterator[tuple[Symbols, dict[int, int]]]:
        """Those that first occur within the bounds on every page, the nearest to the rows first."""
        fitting = [
            {
                mark: at
                for mark, at in self.pages.landmarks(page, starts[page]).items()
                if a <= at <= b
            }
            for page, (a, b) in bounds.items()
        ]
        shared = [mark for mark in fitting[0] if all(mark in each for each in fitting)]
        shared.sort(key=lambda mark: (side * sum(each[mark] for each in fitting), -len(mark)))
        for mark in shared:
            yield mark, {page: each[mark] for page, each in zip(bounds, fitting, strict=True)}

    def _shortened(self, wrapper: Wrapper, choices: Sequence[Sequence[Symbols]]) -> Wrapper:
        for number, own in enumerate(choices):
            kept = wrapper.delimiters
            trials = (
                replace(wrapper, delimiters=(*kept[:number], d, *kept[number + 1 :]))
                for d in own[:-1]
            )
            wrapper = next(filter(self._is_exact, trials), wrapper)
        return wrapper

    def _is_exact(self, wrapper: Wrapper) -> bool:
        return self._rows(wrapper) == list(wrapper.table.rows)

    def _rows(self, wrapper: Wrapper, policy: str = "") -> list[Row]:
        matcher = self.matcher.with_rules(parse_rules(wrapper.text + policy, "<wrapper>"))
        return [
            tuple(self.pages.field(found.document, fill.start, fill.end) for fill in found.fills)
            for found in matches(matcher, wrapper.table.name)
        ]
