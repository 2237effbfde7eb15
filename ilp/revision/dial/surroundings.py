"""What DIAL can say about a span, as facts that the induction engine chooses among."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ilp.engine.bindings import Bindings
from ilp.engine.database import Database
from ilp.induction.clauses import Steps
from ilp.induction.foil_loop import Search
from ilp.induction.refinement.chains import Chains, RefinementSpace
from ilp.patterns import Matcher, quote
from ilp.patterns.compile.primitives import PARTS_OF_SPEECH
from ilp.revision.dial.probes import Probes, Spans, distinct
from ilp.tasks.modes import mode
from prolog.interning import Ids, Tables, ranges
from prolog.terms import Var

NEAR = 6  # Tokens.
MARKS = (
    *("@LineStart", "@LineEnd", "@SentenceStart", "@SentenceEnd", "@ParagraphStart"),
    *("@ParagraphEnd", "@DocumentStart", "Mention(name)", "Mention(nominal)", "Mention(value)"),
    *("Sort(person)", "Sort(organization)", "Sort(location)"),
)
_SPAN = Var("Span")


class Relation(NamedTuple):
    """A pattern's place against a span. The pattern's `edge` lies `gaps` from the span's."""

    side: str  # The condition stands "before" or "after" the span, or is a "check" of it.
    form: str
    edge: int  # 0 for the pattern's start, and 1 for its end.
    own: int  # The same for the span.
    gaps: Sequence[int]


RELATIONS = (
    Relation("before", "Behind({})", 1, 0, [0]),
    Relation("after", "Ahead({})", 0, 1, [0]),
    Relation("check", "WholeInPredicate({x}, {})", 0, 0, [0]),
    Relation("check", "StartInPredicate({x}, {})", 0, 0, [0]),
    Relation("check", "EndInPredicate({x}, {})", 1, 1, [0]),
    Relation("before", "Behind({} @Any)", 1, 0, [-1]),
    Relation("after", "Ahead(@Any {})", 0, 1, [1]),
    Relation("check", "Contains({x}, {})", 0, 0, range(NEAR)),
    Relation("before", f"Behind({{}} @Any{{{{0,{NEAR}}}}})", 1, 0, range(-NEAR, 1)),
    Relation("after", f"Ahead(@Any{{{{0,{NEAR}}}}} {{}})", 0, 1, range(NEAR + 1)),
)


class Condition(NamedTuple):
    relation: Relation
    pattern: str
    negated: bool

    def text(self, variable: str) -> str:
        side, form = self.relation[:2]
        if side == "check":
            return f"verify({'!' * self.negated}{form.format(self.pattern, x=variable)})"
        if self.pattern.startswith("@") and self.relation.gaps == [0] and not self.negated:
            return self.pattern
        return "Not" * self.negated + form.format(self.pattern)


class Surroundings:
    """Every match of the patterns that conditions are made of."""

    def __init__(self, matcher: Matcher, probes: Probes, names: Iterable[str], only: bool) -> None:
        """With `only`, the patterns are the `names` alone."""
        self.positions, self.patterns = matcher.positions, list[str]()
        blocks = [np.empty((4, 0), np.intp)]
        for text in dict.fromkeys([*names, *(() if only else MARKS)]):
            if spans := probes[text]:
                blocks.append(self._block(spans.start, spans.end, [text], 0, True))
        blocks += () if only else self._facts(matcher)
        rows = np.concatenate(blocks, axis=1)
        self._by_edge = [rows[:, np.argsort(rows[edge], kind="stable")] for edge in (0, 1)]

    def _block(
        self, start: Ids, end: Ids, texts: Sequence[str], which: Ids | int, far: bool
    ) -> Ids:
        """Rows of start, end, pattern, and whether the pattern may be some way off."""
        pattern = np.broadcast_to(len(self.patterns) + which, start.shape)
        self.patterns += texts
        return np.array([start, end, pattern, np.full(len(start), far)], np.intp)

    def _facts(self, matcher: Matcher) -> Iterator[Ids]:
        tokens, at = matcher.facts.tokens, self.positions.before
        tags = [tokens.words[word].pos.lower() for word in tokens.word.tolist()]
        tags = [tag if tag in PARTS_OF_SPEECH else "@Any" for tag in tags]
        columns = (tokens.lower, quote), (tokens.shape, lambda s: f"Shape({quote(s)})"), (tags, str)
        for values, written in columns:
            numbers: dict[str, int] = {}
            which = np.array([numbers.setdefault(value, len(numbers)) for value in values], np.intp)
            yield self._block(at, at + 1, list(map(written, numbers)), which, written is quote)
        tables = matcher.tables
        places, term = tables.rows["dial_extent", 3], tables.symbols.terms.__getitem__
        places = places[np.isin(places[:, 0], matcher.facts.mention_ids)].tolist()
        extent = {term(thing): (term(start), term(end)) for thing, start, end in places}
        verbs = {event: str(verb) for event, verb in tables.facts(("predicate", 2))}
        roles: dict[str, int] = {}
        rows = [
            (*extent[filler], roles.setdefault(text, len(roles)))
            for event, role, filler in tables.facts(("role", 3))
            if filler in extent and event in verbs
            for text in (f"Role({role}, {quote(verbs[event])})", f"Role({role})")
        ]
        start, end, which = np.array(rows, np.intp).reshape(-1, 3).T
        yield self._block(start, end, list(roles), which, False)

    def search(self, spans: Spans, checks: bool) -> Search:
        """A search with one example for each span. Without `checks`, it has no variable."""
        tables, keys = Tables(), []
        for number, relation in enumerate(RELATIONS):
            if checks or relation.side != "check":
                span, pattern = self._related(spans, relation)
                keys.append(distinct((number * len(self.patterns) + pattern) << 32 | span))
        pairs = np.concatenate(keys)
        _, counts = np.unique(pairs >> 32, return_counts=True)
        pairs = pairs[np.repeat(counts >= min(3, 1 + len(spans) // 100), counts)]
        ids = tables.symbols.ids(f"span {n}" for n in range(len(spans)))
        tables.add("holds", ids[pairs & 0xFFFFFFFF], tables.symbols.integers(pairs >> 32))
        space = RefinementSpace(Database(tables), [mode("holds", "+span", "#test")], None, 1, 1)
        space.admit("span", ids)
        return Search(
            Chains(space, Bindings.of({_SPAN: ids}), {_SPAN: "span"}), np.random.default_rng(0)
        )

    def _related(self, spans: Spans, relation: Relation) -> tuple[Ids, Ids]:
        rows, own = self._by_edge[relation.edge], (spans.start, spans.end)[relation.own]
        rows = rows[:, rows[3] == 1] if len(relation.gaps) > 1 else rows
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

    def conditions(self, steps: Steps) -> list[Condition]:
        found = []
        for step in steps:
            relation, pattern = divmod(int(str(step.links[0].literal.args[1])), len(self.patterns))
            found.append(Condition(RELATIONS[relation], self.patterns[pattern], step.negated))
        return found


def written(conditions: Sequence[Condition], side: str, variable: str) -> list[str]:
    return [each.text(variable) for each in conditions if each.relation.side == side]
