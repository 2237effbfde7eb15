"""Inducing conditions and rules for the DIAL predicates whose records are judged whole.

A candidate is a tuple of spans, one for each filler from left to right. Its features are those of
each span, and those of each gap between two of them.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from ilp.engine.bindings import Bindings
from ilp.engine.database import Database
from ilp.extraction.judge import wording
from ilp.induction.clauses import Steps
from ilp.induction.foil_loop import Search
from ilp.induction.refinement.chains import Chains, RefinementSpace
from ilp.patterns import Edit, quote
from ilp.revision.dial.conditions import (
    RELATIONS,
    Condition,
    Relation,
    SpanFeatures,
    bracketed,
    by_side,
)
from ilp.revision.dial.elements import FlatRule
from ilp.revision.dial.induction import PatternInducer
from ilp.revision.dial.matching import Spans, distinct
from ilp.revision.dial.near_proofs import Reading
from ilp.revision.dial.rules import PatternRules
from ilp.revision.elements import Change, Edits, Element, Example, Fault
from ilp.revision.induction import LabelledSpans, Primitives, best_clause
from ilp.tasks.modes import mode
from prolog.interning import Ids, Tables, ranges
from prolog.support.grouping import grouped
from prolog.terms import Var

LENGTHS = (0, 1, 2, 3, 4, 6, 8, 12, 16, 24)  # The limits on a gap that are tried, in tokens.
MOST_FORMS = 4  # Orders of slots for which new rules are sought.
MOST_CHOICES = 4  # Of a pattern for each filler, in each such order.
MOST_TUPLES = 40_000
MOST_WORDINGS, LONGEST_WORDING = 3, 5  # Rules with fixed words in their gaps, and those words.
CONTAINS = Relation("check", "Contains({x}, {})", 0, 0, range(LENGTHS[-1]))
WHOLE = Relation("check", "WholeInPredicate({x}, {})", 0, 0, [0])
_TUPLE = Var("Tuple")


class Tests(NamedTuple):
    """What a clause asks of each filler and of each gap, in the order of the text."""

    fillers: list[list[Condition]]
    gaps: list[list[Condition]]
    lengths: list[tuple[int, int | None]]  # The least and the most tokens in each gap.


_NewRule = tuple[Tests, Ids, frozenset[Example], int]  # With its tuples, its fixes and its size.


class Tuples:
    """Candidate records. `start` and `end` have a row of positions for each slot."""

    def __init__(self, slots: Sequence[str], start: Ids, end: Ids, features: SpanFeatures) -> None:
        self.slots, self.start, self.end, self.features = slots, start, end, features
        # The tests of a filler or a gap are numbered in blocks: a relation, or else the lengths.
        fillers, gaps = range(len(slots)), range(len(slots) - 1)
        self._blocks: list[tuple[bool, int, Relation | None]] = [
            *((True, n, relation) for n in gaps for relation in (None, WHOLE, CONTAINS)),
            *((False, n, relation) for n in fillers for relation in RELATIONS),
        ]
        self._size = max(len(features.patterns), len(LENGTHS))
        self.search = self._search()

    def _search(self) -> Search:
        keys, count = [], self.start.shape[1]
        for number, block in enumerate(self._blocks):
            row, test = self._holding(*block)
            keys.append(distinct((number * self._size + test) << 32 | row))
        pairs, tables = np.concatenate(keys), Tables()
        _, counts = np.unique(pairs >> 32, return_counts=True)
        pairs = pairs[np.repeat(counts >= min(3, 1 + count // 100), counts)]
        ids = tables.symbols.ids(f"tuple {n}" for n in range(count))
        tables.add("holds", ids[pairs & 0xFFFFFFFF], tables.symbols.integers(pairs >> 32))
        space = RefinementSpace(Database(tables), [mode("holds", "+tuple", "#test")], None, 1, 1)
        space.admit("tuple", ids)
        chains = Chains(space, Bindings.of({_TUPLE: ids}), {_TUPLE: "tuple"})
        return Search(chains, np.random.default_rng(0))

    def _holding(self, is_gap: bool, n: int, relation: Relation | None) -> tuple[Ids, Ids]:
        """Each tuple with each test of a block that it passes."""
        start, end = (self.end[n], self.start[n + 1]) if is_gap else (self.start[n], self.end[n])
        if relation is None:
            row, length = np.nonzero((end - start)[:, None] <= LENGTHS)
            return row, length
        spans = Spans(start, end)
        span, pattern = self.features.related(spans, relation)
        own = spans.keys.searchsorted(start << 32 | end)
        low, high = (np.searchsorted(span, own, side) for side in ("left", "right"))
        row, found = ranges(low, high - low)
        return row, pattern[found]

    def tests(self, steps: Steps) -> Tests:
        gaps = self.slots[1:]
        tests = Tests([[] for _ in self.slots], [[] for _ in gaps], [(0, None) for _ in gaps])
        for step in steps:
            block, test = divmod(int(str(step.links[0].literal.args[1])), self._size)
            is_gap, n, relation = self._blocks[block]
            if relation is not None:
                condition = Condition(relation, self.features.patterns[test], step.negated)
                (tests.gaps if is_gap else tests.fillers)[n].append(condition)
                continue
            (least, most), length = tests.lengths[n], LENGTHS[test]
            if step.negated:
                tests.lengths[n] = max(least, length + 1), most
            else:
                tests.lengths[n] = least, length if most is None else min(most, length)
        return tests


class RecordInducer(PatternInducer):
    """It leaves the predicates that are judged by slot to its base class."""

    def __init__(self, rules: PatternRules) -> None:
        super().__init__(rules)
        self._tuples: dict[object, tuple[list[Spans], Tuples | None]] = {}

    def literals(
        self, element: Element, faults: Sequence[Fault], primitives: Primitives
    ) -> Iterator[Change]:
        if element.kind != "clause" and element.predicate in self.rules.corpus.templates:
            yield from self._swaps(element, faults)
        yield from super().literals(element, faults, primitives)

    def _swaps(self, element: Element, faults: Sequence[Fault]) -> Iterator[Change]:
        """Exchange two slots throughout a rule that has some missed records the wrong way round."""
        clause, swapped = element.clause, self.rules.swapped
        found = ((pair, f.example) for f in faults for pair in swapped[element, f.example])
        for (one, other), aims in grouped(found).items():
            names = {one: other, other: one}
            nodes = (node for part in clause.node.children[1:] for node in part.walk())
            own = (node for node in nodes if node.kind == "name" and node.value in names)
            edits = sorted(Edit(n.start, n.start + len(n.value), names[n.value]) for n in own)
            yield Change(tuple(edits), f"swap {one} and {other} in {clause.name}", frozenset(aims))

    def _labelled(self, template: str, slots: Sequence[str], start: Ids, end: Ids) -> LabelledSpans:
        positions, corpus = self.rules.matcher.positions, self.rules.corpus
        document, answers = positions.document[start[0]], []
        for number, *edges in zip(document.tolist(), start.T.tolist(), end.T.tolist(), strict=True):
            places = zip(slots, *edges, strict=True)
            fillers = ((slot, *positions.offsets(first, last)) for slot, first, last in places)
            answers.append(corpus.answered_record(template, number, fillers))
        return LabelledSpans(template, document, answers)

    def _conditions(
        self, layout: FlatRule, faults: Sequence[Fault], primitives: Sequence[str]
    ) -> Iterator[Change]:
        """Conditions that separate a rule's right records from those for which it is blamed."""
        rules, name = self.rules, layout.rule.predicate
        if name not in rules.corpus.templates:
            yield from super()._conditions(layout, faults, primitives)
            return
        examples = dict.fromkeys(fault.example for fault in faults if fault.example.slot == name)
        blamed = {frozenset(each): e for e in examples for each in rules.readings(e)}
        table = rules.matcher.table(layout.rule.table)
        columns = 2 + 3 * np.arange(len(layout.rule.slots))
        start, end = (rules.matcher.positions.numbers(table[:, columns + n].T) for n in (0, 1))
        wanted = {}
        for first, last in zip(start.T.tolist(), end.T.tolist(), strict=True):
            every = zip(layout.rule.slots, first, last, strict=True)
            fillers = frozenset(filler for filler in every if filler[1] < filler[2])
            if fillers in blamed or (fillers and self._is_right(name, fillers)):
                wanted[fillers] = {slot: (a, b) for slot, a, b in fillers}
        if not (slots := _testable(layout)) or blamed.keys().isdisjoint(wanted):
            return
        edges = np.array([[own.get(slot, (0, 0)) for slot in slots] for own in wanted.values()]).T
        bad = [blamed.get(fillers) for fillers in wanted]
        is_bad = np.array([example is not None for example in bad])
        weights = np.array([~is_bad * 1.0, is_bad * 2.0])
        for own in [primitives, ()] if primitives else [()]:
            tuples = Tuples(slots, edges[0], edges[1], self._features_for(name, own))
            if (found := best_clause(tuples.search, weights)) and found[0]:
                passed = set(found[1].tolist())
                aims = {e for row, e in enumerate(bad) if e is not None and row not in passed}
                edits, added = _constrained(layout, slots, tuples.tests(found[0]))
                title = f"add {added} to {layout.clause.name}"
                yield self._literal_change(edits, title, aims, len(found[0]))
                if len(aims) == len(examples):
                    return

    def _is_right(self, template: str, fillers: frozenset[tuple[str, int, int]]) -> bool:
        positions = self.rules.matcher.positions
        number = int(positions.document[min(start for _, start, _ in fillers)])
        places = ((slot, *positions.offsets(start, end)) for slot, start, end in fillers)
        return self.rules.corpus.answered_record(template, number, places) is not None

    def _induced(self, name: str, slot: str, primitives: Primitives) -> Iterator[Change]:
        """Rules of one pattern for each filler, with conditions on them and on the gaps."""
        rules = self.rules
        if name not in rules.corpus.templates:
            yield from super()._induced(name, slot, primitives)
            return
        missed = sorted(each for each in rules.wrong if each.positive and each.slot == name)
        placed = ((sorted(r, key=lambda f: f[1:]), e) for e in missed for r in rules.readings(e))
        forms = grouped(
            (tuple(str(slot) for slot, _, _ in reading), (tuple(reading), example))
            for reading, example in placed
            if self._can_give(name, reading)
        )
        for slots in sorted(forms, key=lambda each: -len(forms[each]))[:MOST_FORMS]:
            for patterns in self._choices(name, forms[slots], primitives):
                if tuples := self._candidates(name, slots, patterns):
                    yield from self._rules(name, patterns, tuples)

    def _can_give(self, name: str, reading: Sequence[tuple[str | None, int, int]]) -> bool:
        """Whether one new rule could bind these fillers, which are in the order of the text."""
        slots, own = {slot for slot, _, _ in reading}, set(self.rules.outputs[name])
        fits = slots <= own if name in self.rules.base.scope.templates else slots == own
        gaps = (later[1] - earlier[2] for earlier, later in pairwise(reading))
        return fits and len(slots) == len(reading) > 1 and all(0 <= n <= LENGTHS[-1] for n in gaps)

    def _choices(
        self, name: str, missed: Sequence[tuple[Reading, Example]], primitives: Primitives
    ) -> Iterator[tuple[str, ...]]:
        """A pattern for each filler, in the ways that match the most examples between them."""
        options = [
            self._patterns(name, [(reading[n][1:], e) for reading, e in missed], primitives)
            for n in range(len(missed[0][0]))
        ]
        choices = {
            tuple(pattern for pattern, _ in choice): frozenset.intersection(*(a for _, a in choice))
            for choice in product(*(each[: 12 // len(options)] for each in options))
        }
        times = Counter[Example]()

        def worth(patterns: tuple[str, ...]) -> float:
            sizes = (len(self.rules.matches[pattern] or ()) for pattern in patterns)
            fresh = sum(0.4 ** times[example] for example in sorted(choices[patterns]))
            return fresh / float(np.log(20 + np.prod([*map(float, sizes)])))

        for _ in range(min(MOST_CHOICES, len(choices))):
            best = max(choices, key=worth)
            times.update(aims := choices.pop(best))
            if len(aims) > (not self.few):
                yield best

    def _candidates(
        self, name: str, slots: Sequence[str], patterns: Sequence[str]
    ) -> Tuples | None:
        """The tuples that these patterns match, near one another, unless there are too many."""
        features, last = self._features_for(name, ()), self.rules.matcher.positions.last
        every = [spans for pattern in patterns if (spans := self.rules.matches[pattern])]
        if (key := (features, slots, patterns)) not in self._tuples or self._tuples[key][
            0
        ] != every:
            self._tuples[key] = every, None
            start, end = every[0].start[None], every[0].end[None]
            for spans in every[1:]:
                low = spans.start.searchsorted(end[-1])
                high = spans.start.searchsorted(
                    np.minimum(end[-1] + LENGTHS[-1], last[end[-1]]), "right"
                )
                if (high - low).sum() > MOST_TUPLES:
                    return None
                row, new = ranges(low, high - low)
                start = np.vstack([start[:, row], spans.start[new]])
                end = np.vstack([end[:, row], spans.end[new]])
            self._tuples[key] = every, Tuples(slots, start, end, features) if end.size else None
        return self._tuples[key][1]

    def _rules(self, name: str, patterns: Sequence[str], tuples: Tuples) -> Iterator[Change]:
        labelled = self._labelled(name, tuples.slots, tuples.start, tuples.end)
        head = f"{name}({', '.join(s for s in self.rules.outputs[name] if s in tuples.slots)})"
        is_ranked = any(each.rule.confidence < 1 for each in self.rules.layouts.get(name, ()))
        unnamed = sum(pattern not in self.rules.base.names for pattern in patterns)
        found = (*self._worded(tuples, labelled), *self._tested(tuples, labelled))
        for tests, covered, aims, size in found:
            right = covered[labelled.right[covered] > 0]
            longest = (tuples.start[1:, right] - tuples.end[:-1, right]).max(axis=1, initial=0)
            body = _body(tuples.slots, patterns, tests, longest.tolist())
            if is_ranked:
                body += f" {{ Confidence({labelled.precision(covered, single=False)}) }}"
            text, support = f"{head} :- {body};", size if self.few else max(2, size)
            edits = self._placed(name, text)
            yield Change(edits, f"add the rule {text}", aims, size + unnamed / 10, support)

    def _tested(self, tuples: Tuples, labelled: LabelledSpans) -> Iterator[_NewRule]:
        """From the top down: the conditions that separate missed records from the other tuples."""
        for steps, covered, aims in self._covering(tuples.search, labelled):
            yield tuples.tests(steps), covered, aims, 1 + len(steps)

    def _worded(self, tuples: Tuples, labelled: LabelledSpans) -> Iterator[_NewRule]:
        """From the bottom up: the very words between the fillers of some missed records."""
        text, wrong = self.rules.matcher.positions.text, self.rules.wrong
        starts, ends = tuples.end[:-1], tuples.start[1:]
        short = np.flatnonzero((ends - starts <= LONGEST_WORDING).all(axis=0))
        gaps = zip(short.tolist(), starts.T[short].tolist(), ends.T[short].tolist(), strict=True)
        wordings = ((map(wording, map(text, a, b)), row) for row, a, b in gaps)
        rows = grouped((tuple(map(str.lower, words)), row) for words, row in wordings)
        rules = []
        for words, own in rows.items():
            answers = [labelled.answers[row] for row in own]
            aims = frozenset(each for each in answers if each in wrong and each is not None)
            gain = len(aims) - answers.count(None)
            if gain > 0 and (not self.few or self._has_content(starts[:, own[0]], ends[:, own[0]])):
                tests = tuples.tests(())
                for n, gap in enumerate(words):
                    tests.gaps[n] = [Condition(WHOLE, quote(gap), False)] if gap else []
                rules.append((gain, (tests, np.array(own, np.intp), aims, 1)))
        yield from (rule for _, rule in sorted(rules, key=lambda each: -each[0])[:MOST_WORDINGS])

    def _has_content(self, starts: Ids, ends: Ids) -> bool:
        """Whether some gaps hold a word that can state a relation. With few examples, a gap such as
        "and" is no evidence: the word that matters is then before or after the fillers."""
        words = self.rules.matches["verb | noun | adj"]
        return words is not None and bool(
            np.isin(ranges(starts, ends - starts)[1], words.start).any()
        )


def _gap_names(taken: Sequence[str], count: int) -> list[str]:
    names = (f"gap{number}" if number > 1 else "gap" for number in range(1, len(taken) + count + 1))
    return [name for name in names if name not in taken][:count]


def _body(slots: Sequence[str], patterns: Sequence[str], tests: Tests, longest: list[int]) -> str:
    """A gap whose length is not tested is allowed about the `longest` that a right record has."""
    parts, checks, names = list[str](), list[str](), _gap_names(slots, len(longest))
    for n, slot in enumerate(slots):
        before, after, own = by_side(tests.fillers[n], slot)
        parts += [*before, f"{bracketed(patterns[n])} -> {slot}", *after]
        checks += own
        if n == len(longest):
            break
        (least, most), conditions = tests.lengths[n], list(tests.gaps[n])
        most = next(each for each in LENGTHS if each >= longest[n]) if most is None else most
        wholes = (c for c in conditions if c.relation is WHOLE and not c.negated)
        gap = f"@Any{{{least},{most}}}" if most or conditions else ""
        if (whole := next(wholes, None)) and not least:
            gap = whole.pattern
            conditions.remove(whole)
        parts += [f"{gap} -> {names[n]}" if conditions else gap]
        checks += (each.text(names[n]) for each in conditions)
    return " ".join(filter(None, [*parts, *checks]))


def _testable(layout: FlatRule) -> list[str]:
    """The slots that one variable outside any option or choice fills, from left to right."""
    sources = {slot: layout.sources(slot) for slot in layout.rule.slots}
    own = {
        layout.bound[names[0]]: slot
        for slot, names in sources.items()
        if len(names) == 1 and names[0] not in layout.nested
    }
    return [own[anchors] for anchors in sorted(own)]


def _constrained(layout: FlatRule, slots: Sequence[str], tests: Tests) -> tuple[Edits, str]:
    """The edits that add some tests to a rule, and the text that they add."""
    variables = [layout.sources(slot)[0] for slot in slots]
    anchors, names = [layout.bound[v] for v in variables], _gap_names([*layout.bound], len(slots))
    texts, added, checks = list[tuple[int, str]](), list[str](), list[str]()
    for n, variable in enumerate(variables):
        first, last = (layout.wrapped[layout.atoms[index]] for index in anchors[n])
        before, after, own = by_side(tests.fillers[n], variable)
        texts += [(first.start, f"{text} ") for text in before]
        texts += [(last.stop, f" {text}") for text in after]
        added += [*before, *after]
        checks += own
        if n == len(tests.gaps):
            break
        (least, most), distance = tests.lengths[n], f"Distance({variable}, {variables[n + 1]})"
        checks += [f"verify({distance} >= {least})"] if least else []
        checks += [] if most is None else [f"verify({distance} <= {most})"]
        between = layout.atoms[anchors[n][1] + 1 : anchors[n + 1][0]]
        if tests.gaps[n] and between:
            if not (name := _variable_of(layout, between)):
                name, opening, closing = names[n], *(layout.wrapped[between[at]] for at in (0, -1))
                texts += [(opening.start, "("), (closing.stop, f") -> {name}")]
            checks += (each.text(name) for each in tests.gaps[n])
    texts += [(layout.rule.node.children[1].end, f" {text}") for text in checks]
    edits = (Edit(at, at, "".join(own)) for at, own in sorted(grouped(texts).items()))
    return tuple(edits), " ".join([*added, *checks])


def _variable_of(layout: FlatRule, atoms: Sequence[Element]) -> str:
    """The variable that is bound to these atoms, apart from any that only look ahead or behind."""
    wide = [layout.atoms.index(a) for a in atoms if not a.calls.endswith(("Ahead", "Behind"))]
    own = (n for n, (a, b) in layout.bound.items() if wide and a <= wide[0] and wide[-1] <= b)
    return next((name for name in own if name not in layout.nested), "")
