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
from ilp.learners.examples import record_schema, records_of
from ilp.learners.problem import Training
from ilp.patterns import Matcher, matches, parse_rules, quote
from ilp.patterns.syntax.grammar import NAME
from prolog.errors import SortalError, warn

LONGEST_DELIMITER = 12  # Tokens.
LONGEST_LANDMARK = 3
_IDENTIFYING = "id", "class"

Symbols = tuple[str, ...]

MOST_PLACES = 12  # The occurrences that are tried of a value that has several.

REACH = 200  # The most tokens in a field or between two, unless training shows more.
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


class Gap(NamedTuple):
    """A gap beside a field: its tags or line breaks, the nearest first, and the token beyond."""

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
        """The tags in each gap, in the page's order. A page with no tags has line breaks."""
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
                if key in _IDENTIFYING and value.isprintable() and element.start < element.end
            ]
        if not document.elements:
            for gap in np.flatnonzero(self.tokens.starts_line[low:high]).tolist():
                marks[gap] = ["@LineEnd", "@LineStart"] if gap else ["@LineStart"]
            marks[int(high - low)] = ["@LineEnd"]
        return {gap: tuple(dict.fromkeys(own)) for gap, own in marks.items()}

    def outwards(self, field: Field, side: int, room: int = LONGEST_DELIMITER) -> Iterator[Gap]:
        """What lies before (-1) or after (1) a field, for at most `room` tokens."""
        words, marks = self.words[field.page], self.marks[field.page]
        for distance in range(min(room, LONGEST_DELIMITER) + 1):
            gap = field.end + distance if side > 0 else field.start - distance
            place = gap - (side < 0)
            inside = 0 <= place < len(words) and distance < min(room, LONGEST_DELIMITER)
            yield Gap(marks.get(gap, ())[::side], words[place] if inside else None)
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


def common(contexts: Sequence[Iterator[Gap]]) -> list[Gap]:
    """The longest common prefix of some contexts."""
    shared = []
    for gaps in zip(*contexts, strict=False):
        marks = tuple(mark for mark in gaps[0].marks if all(mark in s.marks for s in gaps))
        same = all(gap.token == gaps[0].token for gap in gaps)
        shared.append(Gap(marks, gaps[0].token if same else None))
        if not same:
            break
    return shared


def symbols(gaps: Sequence[Gap]) -> Symbols:
    return tuple(symbol for marks, token in gaps for symbol in (*marks, token) if symbol)


def left_delimiters(gaps: Sequence[Gap]) -> list[Symbols]:
    """From the shortest up. Each starts at a tag or a line, so "Price:" is never cut in two."""
    cuts = [
        (*symbols(gaps[:number]), *gap.marks[: last + 1])
        for number, gap in enumerate(gaps)
        for last in range(len(gap.marks))
    ]
    return [cut[::-1] for cut in dict.fromkeys([*cuts, symbols(gaps)]) if cut]


def right_delimiters(gaps: Sequence[Gap]) -> list[Symbols]:
    whole = symbols(gaps)
    return [whole[:length] for length in range(1, len(whole) + 1)]


Row = tuple[Field, ...]


@dataclass(frozen=True)
class Table:
    name: str
    slots: tuple[str, ...]  # In the order of the page.
    rows: tuple[Row, ...]


def tables(pages: Pages, slots: Sequence[str], template: str) -> Iterator[list[Table]]:
    """For each table, the ways to place its values on the pages, the most regular first.

    Slots that repeat together make one table. Any other slot is a table by itself.
    """
    documents, alone = pages.tokens.documents, list(slots)
    for name, roles in record_schema(documents, slots).relations.items():
        records = list(records_of(documents, name))
        used = {m.slot for _, record in records for a in record.arguments for m in a.mentions}
        alone = [slot for slot in alone if slot not in used]
        yield [_of_records(pages, name, roles, records)]
    if not any(each.relations for each in documents) and (table := _cycle(pages, alone, template)):
        yield [table]
    else:
        yield from (_alternatives(pages, slot) for slot in alone)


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
    """The occurrences nearest to the rarest value, in the first row's order if possible."""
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


def _alternatives(pages: Pages, slot: str) -> list[Table]:
    """A table of every tag, then tables of one occurrence a value, for labels with no offsets.

    Each occurrence of the rarest value is tried in turn, with the most similar one of each other.
    """
    values: dict[tuple[int, Symbols], list[Field]] = defaultdict(list)
    for page, document in enumerate(pages.tokens.documents):
        for field in pages.tagged(page, [tag for tag in document.annotations if tag.slot == slot]):
            values[page, tuple(pages.words[page][field.start : field.end])].append(field)
    choices = [
        sorted(max(own, key=lambda f: _likeness(pages, [model, f])) for own in values.values())
        for model in min(values.values(), key=len, default=[])[:MOST_PLACES]
    ]
    choices.sort(key=lambda fields: _likeness(pages, fields), reverse=True)
    every = sorted(field for own in values.values() for field in own)
    alternatives = (Table(slot, (slot,), tuple(zip(fields))) for fields in (every, *choices))
    return list(dict.fromkeys(alternatives))


def _likeness(pages: Pages, fields: Sequence[Field]) -> tuple[int, int]:
    """How alike some fields' contexts are: the sides with a common tag, and the common symbols."""
    sides = [common([pages.outwards(field, side) for field in fields]) for side in (-1, 1)]
    return sum(bool(gaps[0].marks) for gaps in sides), sum(len(symbols(s)) for s in sides)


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
            lines += [f"skip({left}, Never, {reach})"] if number else []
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
        for alternatives in tables(pages, training.slots, training.template):
            _check_names(alternatives[0])
            found = filter(None, map(induction.wrapper, alternatives))
            if wrapper := next(found, None):
                wrappers.append(wrapper)
            else:
                failures.append(induction.obstacle(alternatives[:2][-1]))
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
        """The LR wrapper, then HLRT ones with each head and tail that exclude its false rows."""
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
        landmarks = self._landmarks(heads, dict.fromkeys(rows, 0), -1)
        for head, places in islice(landmarks, MOST_REGIONS):
            after = {page: place + 1 for page, place in places.items()}
            for tail, _ in islice(self._landmarks(tails, after, 1), 2):
                yield replace(lr, region=(head, tail))

    def _landmarks(
        self, bounds: dict[int, tuple[int, int]], starts: dict[int, int], side: int
    ) -> Iterator[tuple[Symbols, dict[int, int]]]:
        """Heads or tails that first occur within every page's bounds, nearest to the rows first."""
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
