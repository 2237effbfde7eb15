"""WIEN: wrappers that find each field of a generated page by its delimiters.

Kushmerick, Weld and Doorenbos, "Wrapper induction for information extraction" (1997).

A page is read as tokens, with markup tags or line breaks in the gaps between them. Each symbol is
written as the DIAL element that matches it, so a delimiter is already a DIAL pattern. The labels
are arranged as tables, whose rows a wrapper must extract exactly.

A longer delimiter matches in fewer places. So a wrapper exists if the longest delimiters that all
the examples share extract exactly the labels. Each is then shortened as far as that stays true.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, islice, pairwise
from typing import NamedTuple

import numpy as np

from case_frames.documents import Annotation, Document, Element, Relation
from case_frames.facts.tokens import Tokens
from ilp.learners.examples import records_of, schema
from ilp.learners.problem import Training
from ilp.patterns import Matcher, matches, parse_rules, quote
from ilp.patterns.syntax.grammar import NAME
from prolog.errors import SortalError, warn

LONGEST_DELIMITER = 12  # Tokens.
LONGEST_LANDMARK = 3
_TELLING = "id", "class"

Symbols = tuple[str, ...]

MOST_READINGS = 12  # Of a value that stands in several places: those tried for its first one.

REACH = 200  # Tokens in a field, or between two of a row, unless training shows more.
LONGEST_SKIP = 1000
MOST_REGIONS = 20  # Pairs of a head and a tail to try.
_HEADER = """\
// Wrappers. Each field runs from its left delimiter to the first right delimiter after it.
// A rule `within` a region sees only what lies between the page's first head and the next tail.
"""
_ADVICE = "Use wien on pages that a program made from one template, and foil on free text."


class Field(NamedTuple):
    """The tokens of one page from `start` up to `end`."""

    page: int
    start: int
    end: int


class Step(NamedTuple):
    """Going outwards from a field: the marks in one gap, the nearest first, and the next token."""

    marks: Symbols
    token: str | None


class Pages:
    def __init__(self, tokens: Tokens) -> None:
        self.tokens = tokens
        bounds = zip(tokens.first_token[:-1], tokens.first_token[1:], strict=True)
        self.words = [[quote(word) for word in tokens.lower[a:b]] for a, b in bounds]
        self.marks = [self._marks(page, each) for page, each in enumerate(tokens.documents)]

    def field(self, page: int, start: int, end: int) -> Field:
        """The tokens that some characters touch."""
        own = slice(*self.tokens.first_token[page : page + 2])
        first = self.tokens.end[own].searchsorted(start, "right")
        return Field(page, int(first), int(self.tokens.start[own].searchsorted(end)))

    def tagged(self, page: int, tags: Sequence[Annotation]) -> list[Field]:
        fields = {self.field(page, tag.start, tag.end) for tag in tags}
        return sorted(field for field in fields if field.start < field.end)

    def _marks(self, page: int, document: Document) -> dict[int, Symbols]:
        """For each gap, in the order of the page. Tags stand for the layout where there are any."""
        low, high = self.tokens.first_token[page : page + 2]
        ends, marks = self.tokens.end[low:high], defaultdict(list)
        for element in reversed(document.elements):
            marks[int(ends.searchsorted(element.end, "right"))].append(f"Close({_name(element)})")
        for element in document.elements:
            gap = int(ends.searchsorted(element.start, "right"))
            marks[gap].append(f"Open({_name(element)})")
            marks[gap] += [
                f"Ahead(Element({_name(element)}, {key}, {quote(value)}))"
                for key, value in element.attributes
                if key in _TELLING and value.isprintable() and element.start < element.end
            ]
        if not document.elements:
            for gap in np.flatnonzero(self.tokens.starts_line[low:high]).tolist():
                marks[gap] = ["@LineEnd", "@LineStart"] if gap else ["@LineStart"]
            marks[int(high - low)] = ["@LineEnd"]
        return {gap: tuple(dict.fromkeys(own)) for gap, own in marks.items()}

    def outwards(self, field: Field, side: int, room: int = LONGEST_DELIMITER) -> Iterator[Step]:
        """What lies before (-1) or after (1) a field, for at most `room` tokens."""
        words, marks = self.words[field.page], self.marks[field.page]
        for distance in range(min(room, LONGEST_DELIMITER) + 1):
            gap = field.end + distance if side > 0 else field.start - distance
            place = gap - (side < 0)
            inside = 0 <= place < len(words) and distance < min(room, LONGEST_DELIMITER)
            yield Step(marks.get(gap, ())[::side], words[place] if inside else None)
            if not inside:
                return

    def landmarks(self, page: int, start: int = 0) -> dict[Symbols, int]:
        """Where each mark, and each short run of tokens, first occurs from a gap onwards."""
        words, first = self.words[page], dict[Symbols, int]()
        for gap in range(start, len(words) + 1):
            for mark in self.marks[page].get(gap, ()):
                first.setdefault((mark,), gap)
            for end in range(gap + 1, min(gap + LONGEST_LANDMARK, len(words)) + 1):
                first.setdefault(tuple(words[gap:end]), gap)
        return first


def _name(element: Element) -> str:
    name = element.name.lower()
    return name if name.isascii() and name.isalnum() else quote(name)


def common(contexts: Sequence[Iterator[Step]]) -> list[Step]:
    """The longest start that some contexts share."""
    shared = []
    for steps in zip(*contexts, strict=False):
        marks = tuple(mark for mark in steps[0].marks if all(mark in s.marks for s in steps))
        same = all(step.token == steps[0].token for step in steps)
        shared.append(Step(marks, steps[0].token if same else None))
        if not same:
            break
    return shared


def symbols(steps: Sequence[Step]) -> Symbols:
    return tuple(symbol for marks, token in steps for symbol in (*marks, token) if symbol)


def left_delimiters(steps: Sequence[Step]) -> list[Symbols]:
    """From the shortest up. Each starts at a tag or a line, so a label is never cut in two."""
    cuts = [
        (*symbols(steps[:number]), *step.marks[: last + 1])
        for number, step in enumerate(steps)
        for last in range(len(step.marks))
    ]
    return [cut[::-1] for cut in dict.fromkeys([*cuts, symbols(steps)]) if cut]


def right_delimiters(steps: Sequence[Step]) -> list[Symbols]:
    whole = symbols(steps)
    return [whole[:length] for length in range(1, len(whole) + 1)]


Row = tuple[Field, ...]


@dataclass(frozen=True)
class Table:
    name: str
    slots: tuple[str, ...]  # In the order of the page.
    rows: tuple[Row, ...]


def tables(pages: Pages, slots: Sequence[str], template: str) -> Iterator[list[Table]]:
    """For each table, the ways to read its labels, the most regular first.

    Slots that repeat together make one table. Any other slot is a table by itself.
    """
    documents, alone = pages.tokens.documents, list(slots)
    for name, roles in schema(documents, slots).relations.items():
        records = list(records_of(documents, name))
        used = {m.slot for _, record in records for a in record.arguments for m in a.mentions}
        alone = [slot for slot in alone if slot not in used]
        yield [_of_records(pages, name, roles, records)]
    if not any(each.relations for each in documents) and (table := _cycle(pages, alone, template)):
        yield [table]
    else:
        yield from (_readings(pages, slot) for slot in alone)


def _of_records(
    pages: Pages, name: str, roles: Sequence[str], records: Sequence[tuple[int, Relation]]
) -> Table:
    """A value with several places is taken where it is nearest to the rest of its row."""
    rows: list[dict[str, Field]] = []
    taken: set[Field] = set()
    for page, record in records:
        places = {a.role: pages.tagged(page, a.mentions) for a in record.arguments}
        free = {role: [f for f in places.get(role, ()) if f not in taken] for role in roles}
        if all(free.values()):
            rows.append(_compact(free, rows[0] if rows else None))
            taken.update(rows[-1].values())
    order = sorted(roles, key=rows[0].__getitem__) if rows else roles
    return Table(name, tuple(order), tuple(sorted(tuple(row[r] for r in order) for row in rows)))


def _compact(places: dict[str, list[Field]], model: dict[str, Field] | None) -> dict[str, Field]:
    """Start from the rarest value, and keep the order of the first row where that can be done."""
    rarest = min(places, key=lambda role: len(places[role]))
    anchor = places[rarest][0]

    def distance(role: str, field: Field) -> tuple[bool, int]:
        astray = model is not None and (field < anchor) != (model[role] < model[rarest])
        return astray, abs(field.start - anchor.start)

    return {role: min(own, key=lambda f: distance(role, f)) for role, own in places.items()}


def _cycle(pages: Pages, slots: Sequence[str], template: str) -> Table | None:
    """The rows of inline tags that come in one order again and again."""
    rows, orders = [], set()
    for page, document in enumerate(pages.tokens.documents):
        tags = sorted(tag for tag in document.annotations if tag.slot in slots)
        for start in range(0, len(tags), max(1, len(slots))):
            own = tags[start : start + len(slots)]
            orders.add(tuple(tag.slot for tag in own))
            rows.append(tuple(pages.field(page, tag.start, tag.end) for tag in own))
    several = len(rows) > len({row[0].page for row in rows})
    if several and len(orders) == 1 and len(set(order := orders.pop())) == len(slots) > 1:
        return Table(template, order, tuple(rows))
    return None


def _readings(pages: Pages, slot: str) -> list[Table]:
    """Every tag, and then one place for each value, as when values come without offsets.

    Each place of the rarest value is tried as the model for the places of the others.
    """
    values: dict[tuple[int, Symbols], list[Field]] = defaultdict(list)
    for page, document in enumerate(pages.tokens.documents):
        for field in pages.tagged(page, [tag for tag in document.annotations if tag.slot == slot]):
            values[page, tuple(pages.words[page][field.start : field.end])].append(field)
    choices = [
        sorted(max(own, key=lambda f: _likeness(pages, [model, f])) for own in values.values())
        for model in min(values.values(), key=len, default=[])[:MOST_READINGS]
    ]
    choices.sort(key=lambda fields: _likeness(pages, fields), reverse=True)
    every = sorted(field for own in values.values() for field in own)
    readings = (Table(slot, (slot,), tuple(zip(fields))) for fields in (every, *choices))
    return list(dict.fromkeys(readings))


def _likeness(pages: Pages, fields: Sequence[Field]) -> tuple[int, int]:
    """The sides on which a tag or a line break bounds them all, and the symbols that they share."""
    sides = [common([pages.outwards(field, side) for field in fields]) for side in (-1, 1)]
    return sum(bool(steps[0].marks) for steps in sides), sum(len(symbols(s)) for s in sides)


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
