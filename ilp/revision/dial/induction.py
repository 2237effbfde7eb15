"""Inducing conditions, elements and rules for a DIAL rule base."""

import math
import re
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby

import numpy as np

from ilp.patterns import Edit, apply, quote
from ilp.revision.dial.conditions import (
    Condition,
    Family,
    SpanFeatures,
    Tests,
    bracketed,
    by_side,
    general_patterns,
)
from ilp.revision.dial.decision_lists import Answers, Candidates, RankedRule, best_rule
from ilp.revision.dial.elements import FlatRule, called
from ilp.revision.dial.likeness import Likeness
from ilp.revision.dial.matching import Spans
from ilp.revision.dial.new_rules import NewRule, Pattern, SlotRules, estimate, filler_positions
from ilp.revision.dial.rules import PatternRules
from ilp.revision.elements import Change, Edits, Element, Example, Fault
from ilp.revision.induction import Primitives, SpanInducer

GENERAL = ("Mention(name)", "Mention(nominal)", "Mention(value)", "CapitalWords")
MOST_NAMES = 60  # The rule base's own predicates and classes that new elements may use.
MOST_PATTERNS = 6  # The patterns that are tried in one place.
MOST_SPANS = 60_000  # Of a pattern for a new rule's filler.
SPANS_FOR_ONE = 300  # The matches that one more example is worth.
FEW_SPANS, DENSE = 2000, 0.1  # A second pattern has few spans, or at most so many for a token.
Extents = Sequence[tuple[tuple[int, int], Example]]


class PatternInducer(SpanInducer[PatternRules]):
    """Its searches outlast edits: features of the old rules' matches are still a fair guide."""

    def __init__(self, rules: PatternRules) -> None:
        super().__init__(rules, rules.corpus)
        self._features: dict[object, SpanFeatures] = {}
        self._tests: dict[object, tuple[Spans, Tests]] = {}

    @cached_property
    def _general(self) -> list[Family]:
        return general_patterns(self.rules.matcher, self.rules.matches)

    @cached_property
    def likeness(self) -> Likeness:
        rules = self.rules
        return Likeness(
            rules.matcher.facts, rules.sorts, rules.base.files.knowledge.facts, self.few
        )

    def confidences(self, clause: Element, faults: Sequence[Fault]) -> Iterator[Change]:
        """A rule's precision as its confidence, in a slot whose one fill is the most confident."""
        rules, layout, slot = self.rules, self.rules.layout.get(clause), faults[0].example.slot
        if (
            not layout
            or slot not in rules.corpus.single
            or clause.predicate not in rules.fillers[slot]
        ):
            return
        old, answers = (
            layout.rule.confidence,
            SlotRules(rules, clause.predicate, slot).firsts(layout),
        )
        new = round(estimate(sum(each is not None for each in answers), len(answers), old), 2)
        raises, node = faults[0].generalise, layout.rule.node
        aims = frozenset(f.example for f in faults if not raises or f.example in answers)
        if not aims or new == old or (new > old) != raises:
            return
        actions = [call for part in node.children[2:] for call in part.children]
        given = [
            call.children[0]
            for call in actions
            if (call.kind, call.value) == ("call", "Confidence")
        ]
        if given:
            edit = Edit(given[-1].start, given[-1].end, str(new))
        elif actions:
            edit = Edit(actions[0].start, actions[0].start, f"Confidence({new}); ")
        else:
            edit = Edit(node.children[1].stop, node.children[1].stop, f" {{ Confidence({new}) }}")
        title = f"change the confidence of {clause.name} from {old:g} to {new}"
        yield Change((edit,), title, aims, 1, 2)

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
        own = set(rules.original.names).intersection(rules.base.scope.arities)
        names = dict.fromkeys(n for n in (*near, *rules.original.names) if n in own)
        return [name for name in names if name not in barred and name][:MOST_NAMES]

    def _features_for(self, predicate: str, primitives: Sequence[str]) -> SpanFeatures:
        names = tuple(primitives or sorted(self._names(predicate)))
        if (key := (names, bool(primitives))) not in self._features:
            general = () if primitives else self._general
            self._features[key] = SpanFeatures(self.rules.matches, names, general)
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
            # In a corpus, the shape of a few examples is no substitute for what the user wrote.
            is_named = self.few or pattern in (*self.rules.original.names, *GENERAL, *primitives)
            for extra, text in [(0, new), (1, f"({element.text} | {new})")][not is_named :]:
                title = f"replace {element.brief} with {text} in {element.clause.name}"
                edit = Edit(element.start, element.end, text)
                yield Change((edit,), title, aims, 1 + extra / 2, self._support(pattern))

    def _conditions(
        self, layout: FlatRule, faults: Sequence[Fault], primitives: Sequence[str]
    ) -> Iterator[Change]:
        """Conditions that separate a rule's right fills from those for which it is blamed."""
        rules = self.rules
        is_top = layout.rule.predicate in rules.outputs
        slot = faults[0].example.slot if is_top else None
        bad = {f.extent: f.example for f in faults if f.extent and slot in (None, f.example.slot)}
        if (anchors := layout.anchors(slot)) is None or not bad:
            return
        every = Spans(*filler_positions(rules.matcher, layout.rule, slot)[2:])
        pairs = [(start, end) for start, end in every.pairs() if start < end]
        kept = [p for p in pairs if p not in bad and self._is_tagged(slot, *p)]
        spans = Spans(*np.array([*kept, *bad]).T)
        is_bad = np.array([pair in bad for pair in spans.pairs()])
        rows, answers = np.arange(len(spans)), Answers.none(len(spans), 2.0, compete=False)
        names = (
            layout.sources(slot) if slot else [n for n, r in layout.bound.items() if r == anchors]
        )
        variable = names[0] if len(names) == 1 else ""
        for own in [primitives, ()] if primitives else [()]:
            features = self._features_for(layout.rule.predicate, own)
            candidates = Candidates(features.tests(spans, bool(variable)), rows, rows, ~is_bad)
            if (found := best_rule(RankedRule(candidates, (), (), rows), answers)).own:
                passed = {(int(spans.start[n]), int(spans.end[n])) for n in found.rows}
                aims = frozenset(example for p, example in bad.items() if p not in passed)
                conditions = list(map(candidates.condition, found.own))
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
            induce = self._induced if len(faults) > 1 else self._induced_apart
            for slot in dict.fromkeys(fault.example.slot for fault in faults):
                yield from self.cached(induce, element.predicate, slot, primitives)

    def _placed(self, predicate: str, text: str) -> tuple[Edit, ...]:
        """A rule after the last of its predicate, or at the end of the file."""
        tree, own = self.rules.base.tree, self.rules.layouts.get(predicate)
        node = own[-1].rule.node if own else tree.children[-1]
        if "\n" not in text:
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
        """Rules of one pattern for the filler, with conditions on it and on what is around it.

        They are one edit, since the confidence of each is chosen for its place among the others.
        """
        own = SlotRules(self.rules, name, slot)
        new = self._new_rules(own, primitives)
        while new[1:] and len(_fixes(new)) < 2 * len(new):
            new = new[:-1]
        if new:
            yield self._addition(own, new)

    def _induced_apart(self, name: str, slot: str, primitives: Primitives) -> Iterator[Change]:
        """The same rules, each as an edit of its own, from which to choose for one example."""
        if slot in self.rules.corpus.templates:
            yield from self._induced(name, slot, primitives)
            return
        own = SlotRules(self.rules, name, slot)
        yield from (self._addition(own, [rule]) for rule in self._new_rules(own, primitives))

    def _addition(self, own: SlotRules, new: Sequence[NewRule]) -> Change:
        texts, size = own.statements(new), _size(new)
        many = f"add {len(new)} rules for {own.slot} to {own.name}"
        title = many if new[1:] else f"add the rule {texts[-1]}"
        edits = self._placed(own.name, "\n".join(map(_wrapped, texts)))
        self.rules.fitted.update(" ".join(text.split()) for text in texts if not self.few)
        return Change(
            edits,
            title,
            _fixes(new),
            size / len(new) + len(new) - 1,
            max(2, len(new) if new[1:] else size),
        )

    def _new_rules(self, own: SlotRules, primitives: Primitives) -> list[NewRule]:
        rules, scope = self.rules, self.rules.base.scope
        missed = sorted(e for e in rules.wrong if e.positive and e.slot == own.slot)
        if (scope.arities[own.name] > 1 and own.name not in scope.templates) or len(missed) < 2:
            return []
        extents = [(extent, each) for each in missed for extent in rules.extents(each)]
        features, patterns = self._features_for(own.name, ()), list[Pattern]()
        most, aims = (
            max(FEW_SPANS, DENSE * len(rules.matcher.positions)),
            dict[str, frozenset[Example]](),
        )
        for text, examples in self._patterns(own.name, extents, primitives):
            if len(rules.matches[text] or ()) <= min(MOST_SPANS, most if aims else MOST_SPANS):
                aims[text] = examples
        for text in dict.fromkeys([*aims, self._choice(aims)]) if aims else ():
            if spans := rules.matches[text]:
                if self._tests.get((features, text), (None,))[0] is not spans:
                    self._tests[features, text] = spans, features.tests(spans)
                patterns.append(Pattern(text, *self._tests[features, text]))
        if not primitives and (known := own.known_fillers()):
            name, (members, spans, unseen) = own.fresh_name("Known{}"), known
            patterns.append(Pattern(name, spans, features.tests(spans), members, unseen))
        return list(own.induced(patterns))

    def _choice(self, aims: dict[str, frozenset[Example]]) -> str:
        """The best pattern, or any other that adds some examples and few matches."""
        chosen, covered = list(aims)[:1], set(next(iter(aims.values())))
        for text, examples in aims.items():
            if len(examples - covered) >= 2 + len(self.rules.matches[text] or ()) / SPANS_FOR_ONE:
                chosen.append(text)
                covered |= examples
        return " | ".join(chosen)


def _fixes(new: Sequence[NewRule]) -> frozenset[Example]:
    return frozenset(example for rule in new for example in rule.fixes)


def _size(new: Sequence[NewRule]) -> int:
    """Their patterns and conditions. A filter that they share counts once."""
    filters = {(rule.pattern.text, rule.filter) for rule in new}
    return sum(1 + len(rule.own) for rule in new) + sum(len(shared) for _, shared in filters)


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
