"""New DIAL rules for one slot: their candidate spans, their search, and their text."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from case_frames.facts.tokens import split
from ilp.patterns import Matcher, matches, quote
from ilp.patterns.compile.rules import Rule
from ilp.revision.dial.conditions import Condition, Tests, bracketed, by_side
from ilp.revision.dial.decision_lists import Answers, Candidates, RankedRule, decision_list
from ilp.revision.dial.elements import FlatRule
from ilp.revision.dial.matching import Spans
from ilp.revision.dial.rules import PatternRules
from ilp.revision.elements import Example
from ilp.revision.induction import LabelledSpans
from prolog.deadline import check_deadline
from prolog.interning import Ids, Mask
from prolog.support.grouping import grouped

RECURRING = 1 / 3  # Fillers make a word class if this share of them is tagged in other documents.
LEAST_PRECISION = 0.3  # A member is tagged in this share of the documents that have it.
LONGEST_MEMBER, MOST_MEMBERS = 8, 80  # Tokens, and phrases.


class Pattern(NamedTuple):
    """What a new rule may take as its filler."""

    text: str
    spans: Spans
    tests: Tests
    members: Sequence[str] = ()  # If it is a new word class.
    unseen: Mask | None = None  # Its spans that would match if their own document had no tags.


class NewRule(NamedTuple):
    pattern: Pattern
    filter: tuple[Condition, ...]
    own: tuple[Condition, ...]
    confidence: float
    fixes: frozenset[Example]  # Given the rules before it.


class SlotRules:
    """The rules that the predicate `name` could gain for a slot."""

    def __init__(self, rules: PatternRules, name: str, slot: str) -> None:
        self.rules, self.name, self.slot = rules, name, slot
        self.positions, self.single = rules.matcher.positions, slot in rules.corpus.single

    def known_fillers(self) -> tuple[list[str], Spans, Mask] | None:
        """The phrases of a slot whose fillers recur, their matches, and which of those are
        `unseen`. A phrase from one document is taken only if the others have all of its words."""
        documents = self.rules.corpus.documents
        tags = (
            (tuple(split(text.lower())), (number, " ".join(text.split())))
            for number, document in enumerate(documents)
            for tag in document.annotations
            if tag.slot == self.slot and (text := document.text[tag.start : tag.end])
        )
        tagged = {words: dict(own) for words, own in grouped(tags).items()}
        sizes = [len(own) for own in tagged.values()]
        if sum(size for size in sizes if size > 1) <= RECURRING * sum(sizes):
            return None
        having = grouped((word, n) for words, own in tagged.items() for word in words for n in own)
        wanted = {
            words
            for words in tagged
            if 0 < len(words) <= LONGEST_MEMBER and all(len({*having[w]}) > 1 for w in words)
        }
        places, document = grouped(self._occurrences(wanted)), self.positions.document
        precise = (
            words
            for words, own in places.items()
            if len(tagged[words]) >= LEAST_PRECISION * len({*document[own].tolist()})
        )
        members = sorted(precise, key=lambda words: (-len(tagged[words]), words))[:MOST_MEMBERS]
        rows = sorted(
            (at, at + len(words), tagged[words].keys() != {document[at]})
            for words in members
            for at in places[words]
        )
        if len(members) < 2:
            return None
        start, end, unseen = np.array(rows, np.intp).T
        texts = [max(tagged[words].values()) for words in sorted(members)]
        return texts, Spans(start, end), unseen > 0

    def _occurrences(self, phrases: set[tuple[str, ...]]) -> Iterator[tuple[tuple[str, ...], int]]:
        lower, positions = self.rules.matcher.facts.tokens.lower, self.positions
        lengths = grouped(sorted({(words[0], len(words)) for words in phrases}))
        for number, at in enumerate(positions.before.tolist()):
            for length in lengths.get(lower[number], ()):
                words = tuple(lower[number : number + length])
                if words in phrases and at + len(words) <= positions.last[at]:
                    yield words, at

    def induced(self, patterns: Iterable[Pattern]) -> Iterator[NewRule]:
        """Rules for the missed examples, each of them given those before it."""
        _rules, found = self.rules, dict[Candidates, tuple[Pattern, LabelledSpans]]()
        groups: dict[object, int] = {}
        for pattern in patterns:
            labelled, spans = self._labelled(pattern.spans), pattern.spans
            right, group = labelled.right > 0, labelled.document
            usable = np.ones(len(spans), bool) if pattern.unseen is None else pattern.unseen
            if not self.single:  # The spans of one example are a group, and so is each wrong one.
                keys = (a or k for a, k in zip(labelled.answers, spans.keys.tolist(), strict=True))
                group = np.array([groups.setdefault(key, len(groups)) for key in keys], np.intp)
            order = np.lexsort((-spans.end, spans.start, group))
            found[Candidates(pattern.tests, order[usable[order]], group, right)] = pattern, labelled
        answers = self._answers(groups)
        for rule in decision_list(list(found), answers):
            yield self._named(rule, *found[rule.candidates], answers)

    def _named(
        self, rule: RankedRule, pattern: Pattern, labelled: LabelledSpans, answers: Answers
    ) -> NewRule:
        candidates = rule.candidates
        rows = candidates.firsts(rule.rows)
        rows = candidates.order[rows[answers.right[candidates.group[rows]]]]
        fixes = self.rules.wrong.intersection(labelled.answers[row] for row in rows.tolist())
        shared, own = (tuple(map(candidates.condition, part)) for part in (rule.filter, rule.own))
        return NewRule(pattern, shared, own, rule.confidence, fixes)

    def firsts(self, layout: FlatRule) -> list[Example | None]:
        """For each document in which a rule matches, the example that its first fill answers."""
        if layout.anchors(self.slot) is None:
            return []
        rows = filler_positions(self.rules.matcher, layout.rule, self.slot)
        rows = rows[:, rows[2] < rows[3]]
        rows = rows[:, np.lexsort((-rows[3], -rows[2], -rows[1], rows[0]))]
        _, first = np.unique(self.positions.document[rows[0]], return_index=True)
        return list(self._labelled(Spans(*rows[2:, first])).answers)

    def _labelled(self, spans: Spans) -> LabelledSpans:
        check_deadline()
        document, tokens = self.positions.document[spans.start], self.rules.matcher.facts.tokens
        first = np.minimum(spans.start - document, len(tokens) - 1)
        offsets = tokens.start[first], tokens.end[np.maximum(first, spans.end - 1 - document)]
        return LabelledSpans.of(self.rules.corpus, self.slot, document, *offsets)

    def _answers(self, groups: dict[object, int]) -> Answers:
        """What the rules now answer. A rule is ranked by its precision, whatever it states."""
        rules, corpus = self.rules, self.rules.corpus
        size = len(corpus.documents) if self.single else len(groups)
        answers = Answers.none(size, rules.negative_cost, self.single)
        for key, group in groups.items():
            if isinstance(key, Example) and key not in rules.wrong:
                answers.confidence[group], answers.right[group] = 1, True
        best = {}
        every = (m for name in rules.fillers[self.slot] for m in matches(rules.matcher, name))
        for match in sorted(every, key=lambda each: each.confidence) if self.single else ():
            for fill in (fill for fill in match.fills if fill.slot == self.slot):
                best[match.document] = match
                answer = corpus.answered(self.slot, match.document, fill.start, fill.end)
                answers.right[match.document] = answer is not None
        for numbers in grouped((match.label, number) for number, match in best.items()).values():
            right, stated = int(answers.right[numbers].sum()), best[numbers[0]].confidence
            answers.confidence[numbers] = estimate(right, len(numbers), stated)
        return answers

    def statements(self, new: Sequence[NewRule]) -> list[str]:
        """The rules, most confident first, after the word class and the predicates they share."""
        written, names = [], dict[object, str]()
        for pattern in {rule.pattern.text: rule.pattern for rule in new}.values():
            if pattern.members:
                phrases = (m if m.isascii() and m.isalpha() else quote(m) for m in pattern.members)
                written.append(f"{pattern.text} = {' '.join(phrases)};")
        for (text, shared), times in Counter((r.pattern.text, r.filter) for r in new).items():
            if shared and (times > 1 or len(shared) > 2):
                names[text, shared] = name = self.fresh_name("{}Candidate", names.values())
                written.append(f"{name} :- {_body(text, shared, '')};")
        scope, own = self.rules.base.scope, self.rules.layouts.get(self.name, ())
        variable = self.slot if scope.arities[self.name] else ""
        head = f"{self.name}({variable})" if variable else self.name
        is_ranked = self.single or any(each.rule.confidence < 1 for each in own)
        for rule in sorted(new, key=lambda each: -each.confidence):
            name = names.get((rule.pattern.text, rule.filter), "")
            conditions = rule.own if name else (*rule.filter, *rule.own)
            body = _body(name or rule.pattern.text, conditions, variable)
            actions = f" {{ Confidence({rule.confidence}) }}" if is_ranked else ""
            written.append(f"{head} :- {body}{actions};")
        return written

    def fresh_name(self, form: str, taken: Iterable[str] = ()) -> str:
        stem = form.format("".join(word[:1].upper() + word[1:] for word in self.slot.split("_")))
        used = {*taken, *self.rules.base.scope.arities, *self.rules.base.scope.places}
        names = (f"{stem}{n}" if n > 1 else stem for n in count(1))
        return next(name for name in names if name not in used)


def estimate(right: int, answers: int, stated: float) -> float:
    """The precision of a rule. Its stated confidence counts as two answers."""
    return (right + 2 * stated) / (answers + 2)


def filler_positions(matcher: Matcher, rule: Rule, slot: str | None) -> Ids:
    """Four rows: the start and end of each match of a rule, and those of its slot."""
    column = 2 + 3 * rule.slots.index(slot) if slot in rule.slots else 0
    table = matcher.table(rule.table)
    return np.array([matcher.positions.numbers(table[:, n]) for n in (0, 1, column, column + 1)])


def _body(pattern: str, conditions: Sequence[Condition], variable: str) -> str:
    before, after, checks = by_side(conditions, variable or "x")
    filler = bracketed(pattern) + (f" -> {variable or 'x'}" if variable or checks else "")
    return " ".join([*before, filler, *after, *checks])
