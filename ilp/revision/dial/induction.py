"""Inducing conditions, elements and rules for a DIAL rule base."""

import math
import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ilp.engine.bindings import Bindings
from ilp.engine.database import Database
from ilp.induction.clauses import Steps
from ilp.induction.foil_loop import Search
from ilp.induction.refinement.chains import Chains, RefinementSpace
from ilp.patterns import Edit, Matcher, apply, quote
from ilp.patterns.compile.primitives import PARTS_OF_SPEECH
from ilp.revision.dial.elements import FlatRule, called
from ilp.revision.dial.matching import PatternMatches, Spans, distinct
from ilp.revision.dial.rules import PatternRules
from ilp.revision.elements import Change, Edits, Element, Example, Fault
from ilp.revision.induction import LabelledSpans, Primitives, SpanInducer, best_clause
from ilp.tasks.modes import mode
from prolog.interning import Ids, Tables, ranges
from prolog.terms import Var

GENERAL = ("Mention(name)", "Mention(nominal)", "Mention(value)", "CapitalWords")
MOST_NAMES = 60  # The rule base's own predicates and classes that new elements may use.
MOST_PATTERNS = 6  # The patterns that are tried in one place.
MOST_SPANS = 60_000
Extents = Sequence[tuple[tuple[int, int], Example]]
NEAR = 6  # Tokens.
MARKS = (
    *("@LineStart", "@LineEnd", "@SentenceStart", "@SentenceEnd", "@ParagraphStart"),
    *("@ParagraphEnd", "@DocumentStart", "Mention(name)", "Mention(nominal)", "Mention(value)"),
    *("Sort(person)", "Sort(organization)", "Sort(location)"),
)
_SPAN = Var("Span")


class Relation(NamedTuple):
    """Where a pattern matches, relative to a span: its `edge` lies `gaps` from the span's."""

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
            return f"verify({'!' if self.negated else ''}{form.format(self.pattern, x=variable)})"
        if self.pattern.startswith("@") and self.relation.gaps == [0] and not self.negated:
            return self.pattern
        return ("Not" if self.negated else "") + form.format(self.pattern)


class SpanFeatures:
    """What DIAL can test about a span, as facts from which the induction engine chooses."""

    def __init__(
        self, matcher: Matcher, matches: PatternMatches, names: Iterable[str], only: bool
    ) -> None:
        """With `only`, the patterns are the `names` alone."""
        self.positions, self.patterns = matcher.positions, list[str]()
        blocks = [np.empty((4, 0), np.intp)]
        for text in dict.fromkeys([*names, *(() if only else MARKS)]):
            if spans := matches[text]:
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
                span, pattern = self.related(spans, relation)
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

    def related(self, spans: Spans, relation: Relation) -> tuple[Ids, Ids]:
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


class PatternInducer(SpanInducer[PatternRules]):
    """Its searches outlast edits: features of the old rules' matches are still a fair guide."""

    def __init__(self, rules: PatternRules) -> None:
        super().__init__(rules, rules.corpus)
        self._features: dict[object, SpanFeatures] = {}
        self._searches: dict[object, tuple[Spans, Search]] = {}

    def literals(
        self, element: Element, faults: Sequence[Fault], primitives: Primitives
    ) -> Iterator[Change]:
        if element.kind == "clause":
            return self._conditions(self.rules.layout[element], faults, primitives)
        return self._replacements(element, faults, primitives)

    def _names(self, predicate: str) -> list[str]:
        """The names that a rule of this predicate can use without becoming recursive."""
        rules, barred = self.rules, {predicate, *self.rules.outputs}
        uses = {
            n: {c.calls for x in own for c in x.clause.children} for n, own in rules.layouts.items()
        }
        while more := {name for name in uses if name not in barred and uses[name] & barred}:
            barred |= more
        near = sorted(uses.get(predicate, ()))
        names = dict.fromkeys(
            n for n in (*near, *rules.base.names) if n in rules.base.scope.arities
        )
        return [name for name in names if name not in barred and name][:MOST_NAMES]

    def _features_for(self, predicate: str, primitives: Sequence[str]) -> SpanFeatures:
        names = tuple(primitives or sorted(self._names(predicate)))
        if (key := (names, bool(primitives))) not in self._features:
            rules = self.rules
            self._features[key] = SpanFeatures(rules.matcher, rules.matches, names, key[1])
        return self._features[key]

    def _shape(self, extent: tuple[int, int], chunks: Sequence[str]) -> str:
        """A pattern for these tokens: the longest of `chunks` that fits, or a token's own kind."""
        positions, tokens = self.rules.matcher.positions, self.rules.matcher.facts.tokens
        tables = [(text, spans) for text in chunks if (spans := self.rules.matches[text])]
        (at, end), kinds = extent, []
        while at < end:
            word = tokens.text[at - int(positions.document[at])]
            own = "@Capital" if word[0].isupper() else "@Number" if word[0].isdigit() else ""
            fits = [(to, text) for text, spans in tables for to in spans.beyond(at, True)]
            longer = (fit for fit in fits if at + 1 < fit[0] <= end)
            at, kind = max(longer, key=lambda fit: fit[0], default=(at + 1, own or quote(word)))
            kinds.append(kind)
        runs = ((kind, len(list(run))) for kind, run in groupby(kinds))
        return " ".join(f"{kind}{{{count}}}" if count > 1 else kind for kind, count in runs)

    def _shapes(self, extents: Extents, known: Sequence[str]) -> list[str]:
        """The commonest shapes of some extents: in tokens, names or the user's predicates."""
        found = []
        for chunks in (), GENERAL[:1], [*known, GENERAL[0]]:
            pairs = dict.fromkeys((self._shape(e, chunks), example) for e, example in extents)
            common = Counter(shape for shape, _ in pairs).most_common(3)
            found += [text for text, times in common if times > 1 or self.few]
        return found

    def _patterns(
        self, predicate: str, extents: Extents, primitives: Sequence[str]
    ) -> list[tuple[str, frozenset[Example]]]:
        """The patterns that match most of some extents exactly: primitives, if any do."""
        positions = self.rules.matcher.positions
        extents = [(e, example) for e, example in extents if e[0] < e[1] <= positions.last[e[0]]]
        keys = np.array([start << 32 | end for (start, end), _ in extents], np.intp)
        known = self._names(predicate)
        used = {c.calls for x in self.rules.layouts.get(predicate, ()) for c in x.clause.children}
        shapes = self._shapes(extents, [name for name in known if name in used])
        others = list(dict.fromkeys([*known, *GENERAL, *shapes]))
        for texts in (primitives, others) if extents else ():
            found = []
            for text in texts:
                if spans := self.rules.matches[text]:
                    nearest = spans.keys.take(spans.keys.searchsorted(keys), mode="clip")
                    if aims := frozenset(extents[n][1] for n in np.flatnonzero(nearest == keys)):
                        found.append((text, aims, len(spans)))
            if found:
                return list(_varied(found))
        return []

    def _support(self, pattern: str) -> int:
        """One example is enough for a name of the user's, or in a small corpus."""
        return 1 if pattern in self.rules.base.names or (self.few and '"' not in pattern) else 2

    def _replacements(
        self, element: Element, faults: Sequence[Fault], primitives: Sequence[str]
    ) -> Iterator[Change]:
        """Another pattern in a literal's place, or beside it as a choice."""
        layout = self.rules.layout[element.clause]
        if not faults[0].generalise or element.kind == "skip" or element not in layout.atoms:
            return
        extents = [(fault.extent, fault.example) for fault in faults if fault.extent]
        node = called(element.node)
        binds = node.kind == "call" and element.calls in self.rules.base.scope.arities
        for pattern, aims in self._patterns(element.predicate, extents, primitives)[:2]:
            new = bracketed(pattern)
            new += f" -> {node.children[0].value}" if binds and node.children else ""
            for extra, text in enumerate([new, f"({element.text} | {new})"]):
                title = f"replace {element.brief} with {text} in {element.clause.name}"
                edit = Edit(element.start, element.end, text)
                yield Change((edit,), title, aims, 1 + extra / 2, self._support(pattern))

    def _conditions(
        self, layout: FlatRule, faults: Sequence[Fault], primitives: Sequence[str]
    ) -> Iterator[Change]:
        """Conditions that separate a rule's right fills from those for which it is blamed."""
        rules, positions = self.rules, self.rules.matcher.positions
        is_top = layout.rule.predicate in rules.outputs
        slot = faults[0].example.slot if is_top else None
        bad = {f.extent: f.example for f in faults if f.extent and slot in (None, f.example.slot)}
        if (anchors := layout.anchors(slot)) is None or not bad:
            return
        table = rules.matcher.table(layout.rule.table)
        column = 2 + 3 * layout.rule.slots.index(slot) if slot in layout.rule.slots else 0
        every = Spans(*(positions.numbers(table[:, column + edge]) for edge in (0, 1)))
        pairs = [(start, end) for start, end in every.pairs() if start < end]
        kept = [p for p in pairs if p not in bad and self._is_tagged(slot, *p)]
        spans = Spans(*np.array([*kept, *bad]).T)
        is_bad = np.array([pair in bad for pair in spans.pairs()])
        weights = np.array([~is_bad * 1.0, is_bad * 2.0])
        names = (
            layout.sources(slot) if slot else [n for n, r in layout.bound.items() if r == anchors]
        )
        variable = names[0] if len(names) == 1 else ""
        for own in [primitives, ()] if primitives else [()]:
            features = self._features_for(layout.rule.predicate, own)
            found = best_clause(features.search(spans, bool(variable)), weights)
            if found and found[0]:
                passed = {(int(spans.start[n]), int(spans.end[n])) for n in found[1]}
                aims = frozenset(example for p, example in bad.items() if p not in passed)
                conditions = features.conditions(found[0])
                edits, title = _constrained(layout, anchors, conditions, variable)
                yield self._literal_change(edits, title, aims, len(conditions))
                if len(aims) == len(bad):
                    return

    def _is_tagged(self, slot: str | None, start: int, end: int) -> bool:
        """A match of an inner rule may be needed by any example, so each of them is kept."""
        positions = self.rules.matcher.positions
        place = int(positions.document[start]), *positions.offsets(start, end)
        return slot is None or self.rules.corpus.answered(slot, *place) is not None

    def clauses(
        self, element: Element, faults: Sequence[Fault], primitives: Primitives
    ) -> Iterator[Change]:
        if element.kind == "intermediate":
            yield from self._helpers(element.calls, faults, primitives)
        elif element.kind == "clause":
            yield from self._copies(element, faults)
            for slot in dict.fromkeys(fault.example.slot for fault in faults):
                yield from self._cached(self._induced, element.predicate, slot, primitives)

    def _placed(self, predicate: str, text: str) -> tuple[Edit, ...]:
        """A rule after the last of its predicate, or at the end of the file."""
        tree, own = self.rules.base.tree, self.rules.layouts.get(predicate)
        node = own[-1].rule.node if own else tree.children[-1]
        if "\n" not in text and len(text) > 100:
            text = _wrapped(text)
        comment = re.compile(r"[ \t]*//[^\n]*").match(tree.text, node.end)
        at = comment.end() if comment else node.end
        return (Edit(at, at, "\n" + text),)

    def _helpers(
        self, name: str, faults: Sequence[Fault], primitives: Sequence[str]
    ) -> Iterator[Change]:
        """A rule by which an inner predicate matches the tokens at which its call failed."""
        extents = [(fault.extent, fault.example) for fault in faults if fault.extent]
        arity = self.rules.base.scope.arities[name]
        for pattern, aims in self._patterns(name, extents, primitives) if arity < 2 else ():
            text = f"{name}(x) :- {bracketed(pattern)} -> x;" if arity else f"{name} :- {pattern};"
            edits = self._placed(name, text)
            yield Change(edits, f"add the rule {text}", aims, 1, self._support(pattern))

    def _copies(self, clause: Element, faults: Sequence[Fault]) -> Iterator[Change]:
        """The rule again, with the words of a near-proof in place of the failing element."""
        rules, drafts = self.rules, dict[tuple[Element, str, bool], set[Example]]()
        for example in (fault.example for fault in faults):
            for layout, proof in rules.near.get(example, ()):
                step = proof.relaxed[0]
                if (
                    layout.clause is clause is step.atom.clause
                    and step.start < step.end
                    and step.atom.kind != "skip"
                ):
                    words = " ".join(rules.matcher.positions.text(step.start, step.end).split())
                    drafts.setdefault((step.atom, words, words == example.text), set()).add(example)
        ranked = sorted(drafts.items(), key=lambda item: (-len(item[1]), len(item[0][1].split())))
        for (atom, words, is_filler), aims in ranked[:MOST_PATTERNS]:
            node = clause.node
            start = node.children[0].start if node.value else node.start  # Without its label.
            edit = Edit(atom.start - start, atom.node.stop - start, quote(words))
            text = apply(rules.text[start : node.end], [edit])
            title = f"copy {clause.name} with {quote(words)} for {atom.brief}"
            support = 1 if self.few and not is_filler else 2
            is_context = not any(words in example.text for example in aims)
            extra = (len(words.split()) + (atom.kind != "word_class") + is_context) / 2
            edits = self._placed(clause.predicate, text)
            yield Change(edits, title, frozenset(aims), extra, support)

    def _induced(self, name: str, slot: str, primitives: Primitives) -> Iterator[Change]:
        """Rules of one pattern for the filler, with conditions on it and on what is around it."""
        rules, positions = self.rules, self.rules.matcher.positions
        scope = rules.base.scope
        missed = [e for e in rules.wrong if e.positive and e.slot == slot]
        if (scope.arities[name] > 1 and name not in scope.templates) or len(missed) < 2:
            return
        extents = [(extent, each) for each in sorted(missed) for extent in rules.extents(each)]
        for pattern, _ in self._patterns(name, extents, primitives):
            if not (spans := rules.matches[pattern]) or len(spans) > MOST_SPANS:
                continue
            features = self._features_for(name, ())
            if self._searches.get((features, pattern), (None,))[0] is not spans:
                self._searches[features, pattern] = spans, features.search(spans, True)
            document, tokens = positions.document[spans.start], rules.matcher.facts.tokens
            first = np.minimum(spans.start - document, len(tokens) - 1)
            offsets = tokens.start[first], tokens.end[np.maximum(first, spans.end - 1 - document)]
            labelled = LabelledSpans.of(rules.corpus, slot, document, *offsets)
            search = self._searches[features, pattern][1]
            for steps, covered, aims in self._covering(search, labelled):
                precision = labelled.precision(covered, slot in rules.corpus.single)
                text = self._rule(name, slot, pattern, features.conditions(steps), precision)
                title, size = f"add the rule {text}", 1 + len(steps)
                yield Change(self._placed(name, text), title, aims, size, max(2, size))

    def _rule(
        self, name: str, slot: str, pattern: str, conditions: Sequence[Condition], precision: float
    ) -> str:
        has_slots = self.rules.base.scope.arities[name] > 0
        variable = slot if has_slots else "x"
        before, after, checks = by_side(conditions, variable)
        filler = bracketed(pattern) + (f" -> {variable}" if has_slots or checks else "")
        is_ranked = any(each.rule.confidence < 1 for each in self.rules.layouts.get(name, ()))
        is_ranked = is_ranked or slot in self.rules.corpus.single
        actions = [f"{{ Confidence({precision}) }}"] if is_ranked else []
        head = f"{name}({slot})" if has_slots else name
        return f"{head} :- {' '.join([*before, filler, *after, *checks, *actions])};"


def _varied(
    patterns: list[tuple[str, frozenset[Example], int]],
) -> Iterator[tuple[str, frozenset[Example]]]:
    """The patterns with most examples for fewest matches. A covered example counts less."""
    times = Counter[Example]()
    for _ in range(min(MOST_PATTERNS, len(patterns))):
        best = max(
            patterns, key=lambda p: math.fsum(0.4 ** times[e] for e in p[1]) / math.log(20 + p[2])
        )
        patterns.remove(best)
        times.update(best[1])
        yield best[:2]


def _wrapped(text: str) -> str:
    """A rule in lines of 100 characters, with no break inside brackets or a string."""
    depth, quoted, escaped, characters = 0, False, False, []
    for character in text:
        quoted ^= character == '"' and not escaped
        escaped = character == "\\" and not escaped
        depth += 0 if quoted else (character in "({") - (character in ")}")
        characters.append("\0" if character == " " and (depth or quoted) else character)
    wrapper = textwrap.TextWrapper(100, "", "    ", break_long_words=False, break_on_hyphens=False)
    return wrapper.fill("".join(characters)).replace("\0", " ")


def _constrained(
    layout: FlatRule, anchors: tuple[int, int], conditions: Sequence[Condition], variable: str
) -> tuple[Edits, str]:
    """The edits that put conditions around the slot of a rule, and their title."""
    first, last = (layout.wrapped[layout.atoms[index]] for index in anchors)
    before, after, checks = by_side(conditions, variable)
    end = layout.rule.node.children[1].end
    edits = {first.start: "".join(f"{text} " for text in before), last.stop: "", end: ""}
    edits[last.stop] += "".join(f" {text}" for text in after)
    edits[end] += "".join(f" {text}" for text in checks)
    title = f"add {' '.join([*before, *after, *checks])} to {layout.clause.name}"
    return tuple(Edit(at, at, text) for at, text in sorted(edits.items()) if text), title


def by_side(conditions: Sequence[Condition], variable: str) -> Iterator[list[str]]:
    for side in "before", "after", "check":
        yield [each.text(variable) for each in conditions if each.relation.side == side]


def bracketed(pattern: str) -> str:
    return f"({pattern})" if " " in pattern else pattern
