"""A model of Prolog clauses, learned or written, with the tagged corpus that it is revised on.

The clauses of its slots, relations and merged records are revised. Its helpers are background
knowledge.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from case_frames.documents import Document
from case_frames.readers import Source
from ilp.engine.near_proofs import NearProver
from ilp.models.clausal.application import Application, anchored
from ilp.models.clausal.decoding import Outcome
from ilp.models.clausal.model import parse_model
from ilp.models.features.stacked_predictions import SHORTLIST, predicates_in
from ilp.models.rule_set import Linking, Part, RuleSet, Slot, SlotRule, is_declaration, label_of
from ilp.patterns.syntax.edits import Edit, apply
from ilp.revision.corpus import TaggedCorpus, read_tagged
from ilp.revision.elements import (
    Blame,
    Edits,
    Element,
    Example,
    Fault,
    Rules,
    Trial,
    by_predicate,
    stub,
)
from ilp.revision.model.candidates import (
    DOCUMENT,
    Candidates,
    MergeCandidates,
    RelationCandidates,
    SlotCandidates,
)
from ilp.revision.prolog_source import PrologText, name_of
from ilp.tasks.program import indicator
from prolog.errors import SortalError
from prolog.interning import Ids
from prolog.support.grouping import grouped
from prolog.terms import Clause, Compound, Term, format_indicator, variables

_NONE = np.empty(0, np.intp)
_FIXED = (("rule", 1), ("candidate", 3), (SHORTLIST, 3), ("!", 0))
_FIXED_IN_RECORDS = ("candidates", "earlier_fill", "merged_fill", "pair")
_COMPARISONS = ("<", "=<", ">", ">=", "=:=", "=\\=", "=", "\\=")


class ModelRules(Rules):
    """Its `parts` and `groups` of clauses are given by their predicates."""

    def __init__(self, model: RuleSet, corpus: Source | None, format: str | None) -> None:
        self.file = file = model.file
        if corpus is not None and model.needs_facts:
            cause = "a model that reads an outside tagger's labels cannot be revised"
            raise SortalError(cause, file, remedy="Learn it again.")
        documents = read_tagged(corpus, format, model.slot_names)
        linkings = _labelled_linkings(model, documents)
        templates = [each.name for each in linkings if each.kind == "relation"]
        merged = [slot for each in linkings if each.kind == "merge" for slot in each.slots]
        self.corpus = TaggedCorpus(documents, model.single_slots, templates, merged)
        self.corpus.check(corpus, model.slot_names)
        self.application = Application(model, documents)
        counted = self.corpus.counted(slot.name for slot in model.slots) if documents else []
        slots = [slot for slot in model.slots if slot.name in counted]
        self._slots = {
            _predicate(slot): SlotCandidates(self.application, self.corpus, slot) for slot in slots
        }
        self._tuples: dict[str, Candidates] = {}
        self._linkings = list(map(_predicate, linkings))
        # A relation's slots count too, as a missed record often needs a repair of both in turn.
        self._unmerged = [name for name in counted if name not in merged]
        self._use(model)
        judged = [*self._unmerged, *templates, *merged]
        self.negative_cost = self.corpus.negative_cost(judged, self.wrong)

    @property
    def score(self) -> float:
        application, linkings = self.application, self.model.linkings
        if not self._linkings:
            outcomes = application.outcomes
            return self.corpus.score({s: application.fills(s, o) for s, o in outcomes.items()})
        rows, by_slot = [row for _, row in application.records(linkings)], self.corpus.merged
        found = grouped((row.slot if by_slot else row.template, row) for row in rows)
        names = [s for each in linkings for s in each.slots] if by_slot else self.model.templates
        return self.corpus.score({name: found[name] for name in names})

    def candidates(self, predicate: str) -> Candidates | None:
        """None for a part that the corpus has no labels for."""
        part = self.parts[predicate]
        if isinstance(part, Linking) and predicate in self._linkings:
            if predicate not in self._tuples:
                kind = RelationCandidates if part.kind == "relation" else MergeCandidates
                self._tuples[predicate] = kind(self.application, self.corpus, part)
            return self._tuples[predicate]
        return self._slots.get(predicate)

    def is_current(self, candidates: Candidates) -> bool:
        return candidates in (*self._slots.values(), *self._tuples.values())

    def load(self, text: str) -> None:
        model = parse_model(text, self.file)
        if self._called:
            self.close()
            self.application.start_program(model)
        outcomes = self._outcomes(model.slots)
        if model.linkings and (self._called or len(self._changed_documents(outcomes))):
            self.application.link(model.slots, outcomes)
            self._tuples = {}
        self.application.outcomes = outcomes
        # The candidates of a written relation include whatever its clauses cover.
        self._tuples = {name: each for name, each in self._tuples.items() if each.examples.pairs}
        self._use(model)

    def _use(self, model: RuleSet) -> None:
        self.model, self.text, self.source = model, model.text, PrologText(model.text, self.file)
        self.parts = {_predicate(part): part for part in model.parts}
        self.tops, self.sorts = list(self.parts), model.knowledge.hierarchy
        self.clauses = self.source.elements(lambda c: name_of(c.head) in self.parts, self._kind)
        self.groups = {name: list[Element]() for name in self.parts} | by_predicate(self.clauses)
        self.rule = {
            clause: rule
            for name, part in self.parts.items()
            for clause, rule in zip(self.groups[name], part.rules, strict=True)
        }
        for clause, rule in self.rule.items():
            clause.label = rule.label
        for name, group in self.groups.items():
            if not group:
                group.append(stub(name, self.text))
                self.clauses += group
        self.facts = {  # Each label's rule/4 fact.
            term.term.args[0]: term
            for term in self.source.terms
            if isinstance(term.term, Compound) and term.term.indicator == ("rule", 4)
        }
        called = predicates_in(tuple(clause.body for clause in model.clauses))
        self._called = {
            name for name, p in self.parts.items() if (p.predicate, 1 + p.arity) in called
        }
        exclusive = any(slot.exclusive for slot in model.slots)
        self._coupled = model.has_stacking or exclusive or bool(self._linkings)
        self._wrong = {name: self._wrong_alone(self.parts, name) for name in self._slots}
        self._wrong |= {name: self._wrong_alone(self.parts, name) for name in self._linkings}
        in_records = (self._wrong[name] for name in self._linkings)
        self._in_records = frozenset[Example]().union(*in_records)
        self.wrong = self._in_records | self._wrong_fills(self.application.outcomes)

    def _kind(self, goal: Term) -> str | None:
        name, _ = predicate = indicator(goal)
        if predicate in _FIXED or (self.model.linkings and name in _FIXED_IN_RECORDS):
            return None
        return "constraint" if name in _COMPARISONS else "leaf"

    def _wrong_alone(self, parts: Mapping[str, Part], predicate: str) -> frozenset[Example]:
        """A slot has the current stacked predictions, and no competition from other slots. Records
        are made from the current fills."""
        if isinstance(part := parts[predicate], Slot):
            fills = self.application.fills(part.name, self.application.outcome(part))
            return self.corpus.wrong(part.name, fills)
        return self._wrong_records(parts, [predicate], range(len(self.corpus.documents)))

    def _wrong_records(
        self, parts: Mapping[str, Part], predicates: Iterable[str], numbers: Sequence[int]
    ) -> frozenset[Example]:
        """The errors of some linkings in some documents. Those that merge have the same errors."""
        linkings = {name: part for name, part in parts.items() if isinstance(part, Linking)}
        chosen, wrong = [linkings[name] for name in predicates], set[Example]()
        for relation in (each for each in chosen if each.kind == "relation"):
            rows = (row for _, row in self.application.records([relation]))
            wrong |= self.corpus.wrong(relation.name, rows)
        if any(each.kind != "relation" for each in chosen):
            merging = [each for each in linkings.values() if each.kind != "relation"]
            rows = (row for _, row in self.application.records(merging))
            wrong |= self.corpus.wrong_in_records(rows, numbers)
        names = {self.corpus.documents[number].id for number in numbers}
        return frozenset(example for example in wrong if example.document in names)

    def _outcomes(self, slots: Sequence[Slot]) -> dict[str, Outcome]:
        """As a side effect, the stacked predictions become those of these slots."""
        if self.model.has_stacking:
            self.application.stack(slots)
        return self.application.decoded(slots)

    def _wrong_fills(self, outcomes: Mapping[str, Outcome]) -> frozenset[Example]:
        fills = ((s, self.application.fills(s, outcomes[s])) for s in self._unmerged)
        return frozenset[Example]().union(*(self.corpus.wrong(*each) for each in fills))

    def _changed_documents(self, outcomes: Mapping[str, Outcome]) -> Ids:
        """Those in which these outcomes have other fills than the current ones."""
        old = self.application.outcomes
        spans = [np.setxor1d(old[name].filled, new.filled) for name, new in outcomes.items()]
        return np.unique(self.application.facts.document_of(np.concatenate([_NONE, *spans])))

    def _wrong_together(self, parts: Mapping[str, Part], text: str | None) -> frozenset[Example]:
        """The errors of the whole model. Its `text` is given if clauses call an edited part."""
        application, slots = self.application, [p for p in parts.values() if isinstance(p, Slot)]
        with application.restoring():
            if text is not None:
                application.start_program(parse_model(text, self.file))
            outcomes = self._outcomes(slots)
            wrong, changed = self._wrong_fills(outcomes), self._changed_documents(outcomes)
            if text is not None or any(parts[p] is not self.parts[p] for p in self._linkings):
                changed = np.arange(len(self.corpus.documents))
            if self._linkings and len(changed):
                application.link(slots, outcomes, changed)
                wrong |= self._wrong_records(parts, self._linkings, changed.tolist())
        names = {self.corpus.documents[number].id for number in changed}
        return wrong.union(each for each in self._in_records if each.document not in names)

    def close(self) -> None:
        self.application.database.program.close()

    def trial(self, edits: Edits) -> Trial:
        """Where parts depend on a slot, an edit that helps the slot is tried on them all."""
        predicates, clauses = self.source.edited(edits)
        edited = [name for each in predicates if (name := format_indicator(*each)) in self._wrong]
        parts = dict(self.parts)
        fixes, breaks, refits = set[Example](), set[Example](), list[Edit]()
        for name in edited:
            part, candidates = self.parts[name], self.candidates(name)
            assert candidates is not None
            rules = _part_rules(part, clauses)
            refitted = candidates.refitted(part, rules)
            parts[name] = replace(part, rules=refitted)
            wrong = self._wrong_alone(parts, name)
            fixes |= self._wrong[name] - wrong
            breaks |= wrong - self._wrong[name]
            refits += (self._strength(b) for a, b in zip(rules, refitted, strict=True) if a != b)
            if len(rules) < len(part.rules):
                refits += self._unused_facts(part, clauses)
        is_called = not self._called.isdisjoint(edited)
        is_shared = is_called or (self._coupled and not self._slots.keys().isdisjoint(edited))
        if is_shared and fixes and (not self._linkings or self._helps(fixes, breaks)):
            text = apply(self.text, (*edits, *refits)) if is_called else None
            wrong = self._wrong_together(parts, text)
            return Trial(self.wrong - wrong, wrong - self.wrong, tuple(refits))
        return Trial(frozenset(fixes), frozenset(breaks), tuple(refits))

    def _helps(self, fixes: set[Example], breaks: set[Example]) -> bool:
        """Making the records again is slow, so only an edit that could be accepted gets that."""
        signs = [1 if each.positive else self.negative_cost for each in (*fixes, *breaks)]
        return not breaks or sum(signs[: len(fixes)]) - sum(signs[len(fixes) :]) >= 2

    def _strength(self, rule: SlotRule) -> Edit:
        _, strength, _, wrong = self.facts[label_of(rule.clause) or ""].position.args
        counts = f"right({rule.right or 0}), wrong({rule.wrong or 0})"
        return Edit(strength.start, wrong.end, f"{rule.kind}({rule.strength}), {counts}")

    def _unused_facts(self, part: Part, clauses: Sequence[Clause]) -> Iterator[Edit]:
        """Delete the rule/4 facts of the part's labels that none of these clauses has."""
        labels = {label_of(rule.clause) for rule in part.rules} - set(map(label_of, clauses))
        for fact in (fact for label, fact in self.facts.items() if label in labels):
            apart = self.text.endswith("\n\n", 0, fact.start) and self.text.startswith(
                "\n", fact.end
            )
            yield Edit(fact.start - 2 * apart, fact.end, "")

    def blame(self, examples: Sequence[Example]) -> Iterator[Blame]:
        examples = [example for example in examples if self.corpus.places(example)]
        for name, part in self.parts.items():
            if (candidates := self.candidates(name)) is None:
                continue
            rows = {example: candidates.rows(example) for example in examples}
            for example, own in rows.items():
                if example.positive and (own or example.slot == part.name):
                    yield from ((Fault(clause, True, example),) for clause in self.groups[name])
            if pairs := [(example, row) for example, own in rows.items() for row in own]:
                for clause in (clause for clause in self.groups[name] if clause.node):
                    yield from self._faults(clause, candidates, pairs)

    def _faults(
        self, clause: Element, candidates: Candidates, pairs: Sequence[tuple[Example, int]]
    ) -> Iterator[Blame]:
        """A literal is at fault if the clause would cover a candidate without it, or now does."""
        rule, database = self.rule[clause], self.application.database
        examples, rows = [example for example, _ in pairs], np.array([row for _, row in pairs])
        goals = anchored(rule, DOCUMENT, *candidates.fillers)
        offset = len(goals) - len(rule.clause.body)
        wanted = (candidates.right[rows] == (rule.strength >= 0)).tolist()
        prover = NearProver(database, goals, candidates.bindings(rows))
        covered = set(prover.match(range(len(goals))).example.tolist())
        yield from ((Fault(clause, False, examples[n]),) for n in sorted(covered) if not wanted[n])
        for literal in clause.children:
            at = offset + literal.number - 1
            compared = variables(goals[at]) if literal.kind == "constraint" else ()
            if (near := prover.without(at, compared)) is None:
                continue
            found = near.bindings
            values = [database.symbols.numbers(column) for column in found.columns.values()]
            for row, n in enumerate(found.example.tolist()):
                if wanted[n] != (n in covered):
                    met = (column[row] for column in values if not np.isnan(column[row]))
                    numbers = tuple(int(v) if v.is_integer() else float(v) for v in met)
                    yield (Fault(literal, wanted[n], examples[n], numbers),)

    def removal(self, elements: Sequence[Element]) -> Edits:
        return self.source.removal(elements)

    def renaming(self, element: Element, name: str) -> Edits:
        return self.source.renaming(element, name, is_member=False)


def _part_rules(part: Part, clauses: Sequence[Clause]) -> list[SlotRule]:
    """A part's rules among edited clauses. A new rule's strength is in the same edit."""
    strengths = {label_of(rule.clause): rule for rule in part.rules}
    rules = []
    for clause in clauses:
        match clause:
            case Clause(Compound("rule", (label, Compound(kind, (int() | float() as n,)), *_))):
                strengths.setdefault(label, SlotRule(str(label), clause, -1, kind, n))
            case Clause(head) if name_of(head) == _predicate(part):
                own = None if is_declaration(clause) else label_of(clause)
                known = SlotRule("", clause, -1) if own is None else strengths[own]
                rules.append(replace(known, clause=clause))
    return rules


def _predicate(part: Part) -> str:
    return format_indicator(part.predicate, 1 + part.arity)


def _labelled_linkings(model: RuleSet, documents: Sequence[Document]) -> list[Linking]:
    """The relations that are labelled, and all that merges if any merged template is."""
    forms = {
        (r.name, frozenset(a.role for a in r.arguments)) for d in documents for r in d.relations
    }
    relations = {each.name for each in model.linkings if each.kind == "relation"}
    merges = any(name in model.templates and name not in relations for name, _ in forms)
    return [
        each
        for each in model.linkings
        if ((each.name, frozenset(each.slots)) in forms if each.kind == "relation" else merges)
    ]
