"""The conditions that an induced DIAL rule may put on a span, and the spans that meet them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from case_frames.semantics.structures import ROLES
from ilp.patterns import Matcher, quote
from ilp.patterns.compile.primitives import PARTS_OF_SPEECH
from ilp.revision.dial.matching import PatternMatches, Spans, distinct
from prolog.deadline import check_deadline
from prolog.interning import Ids, Mask, ranges

NEAR = 6  # Tokens.
MARKS = (
    *("@LineStart", "@LineEnd", "@SentenceStart", "@SentenceEnd", "@ParagraphStart"),
    *("@ParagraphEnd", "@DocumentStart", "Mention(name)", "Mention(nominal)", "Mention(value)"),
    *("Sort(person)", "Sort(organization)", "Sort(location)"),
)
TOKEN_KINDS = ("@Capital", "@AllCaps", "@Lower", "@Number", "@Punctuation")
OFFSETS = (5, 10, 20, 40, 60, 100, 200)  # The limits on tokens before a span that are tried.
LENGTHS = (1, 2, 3, 4, 6)  # And those on its own tokens.


class Relation(NamedTuple):
    """Where a pattern matches, relative to a span: its `edge` lies `gaps` from the span's."""

    side: str  # The condition stands "before" or "after" the span, or is a "check" of it.
    form: str
    edge: int = 0  # 0 for the pattern's start, and 1 for its end.
    own: int = 0  # The same for the span.
    gaps: Sequence[int] = ()


RELATIONS = (
    Relation("before", "Behind({})", 1, 0, (0,)),
    Relation("after", "Ahead({})", 0, 1, (0,)),
    Relation("check", "WholeInPredicate({x}, {})", 0, 0, (0,)),
    Relation("check", "StartInPredicate({x}, {})", 0, 0, (0,)),
    Relation("check", "EndInPredicate({x}, {})", 1, 1, (0,)),
    Relation("before", "Behind({} @Any)", 1, 0, (-1,)),
    Relation("after", "Ahead(@Any {})", 0, 1, (1,)),
    Relation("check", "Contains({x}, {})", 0, 0, range(NEAR)),
    Relation("before", f"Behind({{}} @Any{{{{0,{NEAR}}}}})", 1, 0, range(-NEAR, 1)),
    Relation("after", f"Ahead(@Any{{{{0,{NEAR}}}}} {{}})", 0, 1, range(NEAR + 1)),
)
EARLY = Relation("before", "Behind(@DocumentStart @Any{{0,{}}})")
LONGER = Relation("check", "Length({x}) > {}")
INSIDE = Relation("check", "Inside({x}, {})")


class Condition(NamedTuple):
    relation: Relation
    pattern: str
    negated: bool = False

    def text(self, variable: str) -> str:
        side, form = self.relation[:2]
        text = form.format(self.pattern, x=variable)
        if self.relation is LONGER:
            return f"verify({text.replace('>', '<=') if self.negated else text})"
        if side == "check":
            return f"verify({'!' if self.negated else ''}{text})"
        if self.pattern in MARKS[:7] and self.relation.gaps == (0,) and not self.negated:
            return self.pattern
        return ("Not" if self.negated else "") + text


class Tests(NamedTuple):
    """A matrix with a row for each span and a column for each condition, and 1 where it holds."""

    holds: sparse.csr_array
    conditions: list[Condition]
    family: Ids  # Conditions of one family differ only in a word, a name or a number.


class Family(NamedTuple):
    """Patterns of one kind. `rows` are the start, the end and the pattern of each match."""

    texts: Sequence[str]
    rows: Ids
    far: bool  # Whether a condition may look for them some way off.


def general_patterns(matcher: Matcher, matches: PatternMatches) -> list[Family]:
    """Those that do not depend on the rules."""
    built_in = _matched(matches, MARKS, True), _matched(matches, TOKEN_KINDS, False)
    return [*built_in, *_tokens(matcher), *_roles(matcher)]


def _matched(matches: PatternMatches, texts: Iterable[str], far: bool) -> Family:
    found = {text: spans for text in texts if (spans := matches[text])}
    rows = [(own.start, own.end, np.full(len(own), n)) for n, own in enumerate(found.values())]
    return Family(list(found), np.concatenate([np.empty((3, 0), np.intp), *rows], axis=1), far)


def _tokens(matcher: Matcher) -> Iterator[Family]:
    tokens = matcher.facts.tokens
    words = [tokens.words[word] for word in tokens.word.tolist()]
    tags = [tag if (tag := word.pos.lower()) in PARTS_OF_SPEECH else "" for word in words]
    columns: list[tuple[list[str], Callable[[str], str], bool]] = [
        (tokens.lower, quote, True),
        (tokens.shape, lambda shape: f"Shape({quote(shape)})", False),
        (tags, str, False),
        ([word.entity.lower() for word in words], "Entity({})".format, True),
    ]
    for values, written, far in columns:
        check_deadline()
        numbers = {"": -1}
        which = np.array([numbers.setdefault(v, len(numbers) - 1) for v in values], np.intp)
        at = matcher.positions.before[which >= 0]
        yield Family(
            list(map(written, numbers))[1:], np.array([at, at + 1, which[which >= 0]]), far
        )


def _roles(matcher: Matcher) -> Iterator[Family]:
    """The mentions with a role: in any frame, in one of a verb, and in one of a sort."""
    tables, term = matcher.tables.rows, matcher.symbols.terms.__getitem__
    places = tables["dial_extent", 3].astype(np.intp)
    places = places[np.argsort(places[:, 0])]
    event, role, filler = tables["role", 3].astype(np.intp).T
    own = places[places[:, 0].searchsorted(filler)]
    start, end = (matcher.positions.numbers(own[:, edge]) for edge in (1, 2))
    for form, frames in (
        ("Role({})", np.unique(event)[:, None] * [1, 0]),
        ("Role({}, {})", tables["predicate", 2]),
        ("Role({}, Sort({}))", tables["isa", 2][np.isin(tables["isa", 2][:, 0], event)]),
    ):
        check_deadline()
        frames = frames[np.argsort(frames[:, 0], kind="stable")].astype(np.intp)
        low, high = (np.searchsorted(frames[:, 0], event, side) for side in ("left", "right"))
        row, frame = ranges(low, high - low)
        keys, which = np.unique(role[row] << 32 | frames[frame, 1], return_inverse=True)
        texts = [
            form.format(_role_name(str(term(key >> 32))), quote(str(term(key & 0xFFFFFFFF))))
            for key in keys.tolist()
        ]
        order = np.argsort(texts)
        rows = np.array([start[row], end[row], np.argsort(order)[which]], np.intp)
        yield Family(sorted(texts), rows, False)


class SpanFeatures:
    """The matches of the patterns that conditions may use."""

    def __init__(
        self, matches: PatternMatches, names: Iterable[str], general: Sequence[Family]
    ) -> None:
        """The patterns are the `names`, and the `general` ones."""
        self.positions, self.patterns, self._only = matches.positions, list[str](), not general
        self._kinds: list[int] = []  # For each pattern.
        blocks = []
        for texts, (start, end, which), far in (_matched(matches, names, True), *general):
            blocks.append(
                np.array([start, end, len(self.patterns) + which, np.full(len(end), far)])
            )
            self._kinds += [len(self.patterns)] * len(texts)
            self.patterns += texts
        every = np.concatenate(blocks, axis=1)
        self._by_edge = {
            (edge, far): own[:, np.argsort(own[edge], kind="stable")]
            for far, own in ((False, every), (True, every[:, every[3] == 1]))
            for edge in (0, 1)
        }

    def tests(self, spans: Spans, checks: bool = True) -> Tests:
        """Without `checks`, the conditions need no variable. The very rare ones are left out."""
        least, columns = min(3, 1 + len(spans) // 100), []
        conditions, family, sizes = list[Condition](), list[int](), list[int]()
        for number, relation in enumerate(RELATIONS):
            if checks or relation.side != "check":
                span, pattern = self.related(spans, relation)
                keys = distinct(pattern << 32 | span)
                counts = np.bincount(keys >> 32, minlength=len(self.patterns))
                columns.append(keys[counts[keys >> 32] >= least] & 0xFFFFFFFF)
                common = np.flatnonzero(counts >= least).tolist()
                sizes += counts[common].tolist()
                conditions += (Condition(relation, self.patterns[n]) for n in common)
                family += (self._kinds[n] * len(RELATIONS) + number for n in common)
        for condition, holds in () if self._only else self._measures(spans):
            if checks or condition.relation.side != "check":
                columns.append(np.flatnonzero(holds))
                sizes.append(len(columns[-1]))
                conditions.append(condition)
                family.append(-1)
        rows, shape = np.concatenate(columns).astype(np.int32), (len(spans), len(sizes))
        starts = np.cumsum([0, *sizes], dtype=np.int32)
        matrix = sparse.csc_array((np.ones(len(rows), np.float32), rows, starts), shape)
        return Tests(matrix.tocsr(), conditions, np.array(family, np.intp))

    def _measures(self, spans: Spans) -> Iterator[tuple[Condition, Mask]]:
        positions = self.positions
        for most in OFFSETS:
            yield Condition(EARLY, str(most)), spans.start - positions.first[spans.start] <= most
        for most in LENGTHS:
            yield Condition(LONGER, str(most)), spans.end - spans.start > most
        lines = positions.before[positions.facts.tokens.starts_line]
        breaks = lines.searchsorted(spans.end) - lines.searchsorted(spans.start, "right")
        yield Condition(INSIDE, "@Line"), breaks == 0

    def related(self, spans: Spans, relation: Relation) -> tuple[Ids, Ids]:
        """Each span with each pattern that has this relation to it."""
        check_deadline()
        rows = self._by_edge[relation.edge, len(relation.gaps) > 1]
        own = (spans.start, spans.end)[relation.own]
        first = np.maximum(own + relation.gaps[0], self.positions.first[own])
        last = np.minimum(own + relation.gaps[-1], self.positions.last[own])
        low = np.searchsorted(rows[relation.edge], first)
        high = np.maximum(low, np.searchsorted(rows[relation.edge], last, "right"))
        span, row = ranges(low, high - low)
        if relation.side == "check":
            start, end = rows[0, row], rows[1, row]
            fits = (spans.start[span] <= start) & (end <= spans.end[span]) & (start < end)
            fits &= (end == spans.end[span]) | ("Whole" not in relation.form)
            span, row = span[fits], row[fits]
        return span, rows[2, row]


def _role_name(code: str) -> str:
    return name if (name := ROLES.get(code, code).replace(" ", "_")).isidentifier() else code


def by_side(conditions: Sequence[Condition], variable: str) -> Iterator[list[str]]:
    for side in "before", "after", "check":
        yield [each.text(variable) for each in conditions if each.relation.side == side]


def bracketed(pattern: str) -> str:
    return f"({pattern})" if " " in pattern else pattern
