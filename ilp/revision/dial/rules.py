"""A DIAL rule base, with the tagged corpus that it is revised on."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import combinations, islice

import numpy as np

from case_frames.readers import Source
from ilp.extraction.rows import Extraction
from ilp.models.dial.model import labelled_relations, match_rows, relations
from ilp.patterns import Edit, Matcher, RuleBase, matches, parse_rules, quote
from ilp.patterns.compile.rules import chosen_name
from ilp.revision.corpus import TaggedCorpus, read_tagged
from ilp.revision.dial.elements import FlatRule, called, layouts, removal
from ilp.revision.dial.matching import PatternMatches, RuleDependencies
from ilp.revision.dial.near_proofs import (
    DEEPEST,
    PatternNearProof,
    PatternNearProver,
    Reading,
    Step,
    hull,
)
from ilp.revision.elements import Blame, Edits, Element, Example, Fault, Rules, Trial, stub
from prolog.deadline import check_deadline
from prolog.errors import SortalError
from prolog.interning import Ids
from prolog.support.grouping import grouped
from sorts import Hierarchy

MOST_FOR_PAIRS = 50  # With more wrong examples than this, near-proofs relax one element, not two.
MOST_PLACES = 3  # Occurrences of a missed filler that are looked at.
MOST_NEAR_PROOFS = 400  # For one rule at one of them.
Fills = dict[str, list[Extraction]]  # By slot, or by template where records are judged whole.


class PatternRules(Rules):
    sorts: Hierarchy

    def __init__(self, base: RuleBase, corpus: Source | None, format: str | None) -> None:
        self.file = file = base.tree.source.file
        if base.needs_facts and corpus is not None:
            raise SortalError("rules that read an outside tagger's labels cannot be revised", file)
        own = {
            n: tuple(dict.fromkeys(s for r in rs for s in r.slots)) for n, rs in base.rules.items()
        }
        slots = list(dict.fromkeys(s for each in (own | base.outputs).values() for s in each))
        documents = read_tagged(corpus, format, slots)
        tagged = {tag.slot for document in documents for tag in document.annotations}
        spare = tagged - {slot for each in base.outputs.values() for slot in each}
        self.outputs = base.outputs | {n: s for n, s in own.items() if spare.intersection(s)}
        self.tops, self.sorts = list(self.outputs), base.files.knowledge.hierarchy
        templates = labelled_relations(base, documents)
        self.corpus = TaggedCorpus(documents, base.single_slots(self.outputs), templates)
        self.corpus.check(corpus, slots)
        self._relations = relations(base) if templates else {}
        self.outputs |= self._relations
        apart = (name for name in self.outputs if name not in self._relations)
        fillers = grouped((slot, name) for name in apart for slot in self.outputs[name])
        self.fillers = {slot: fillers[slot] for slot in self.corpus.counted(fillers)}
        self.fillers |= {name: [name] for name in templates}
        self.matcher = Matcher(base, base.files.knowledge.facts(documents))
        self.matches = PatternMatches(self.matcher)
        self.original = base  # As the user wrote it. Any other name has been induced.
        self.fitted: set[str] = set()  # Induced rules, which only a single example can blame.
        self.readings = cache(self._find_readings)
        self._tables: dict[str, Ids] = {}
        self._answers: dict[str, Fills] = {}
        self._wrong: dict[str, frozenset[Example]] = {}
        self._use(base)
        self.negative_cost = self.corpus.negative_cost(self.fillers, self.wrong)

    @property
    def links(self) -> Iterable[tuple[str, str]]:
        return self.base.hierarchy()

    @property
    def score(self) -> float:
        """F1 on the records, or else on the extracted slots or, if only helper predicates' slots
        are tagged, on those."""
        if self._relations:
            own = {name: self._fills(self.matcher, name).get(name, []) for name in self._relations}
            return self.corpus.score(own)
        extracted = {slot for slots in self.base.outputs.values() for slot in slots}
        outputs = self.outputs if extracted.isdisjoint(self.fillers) else self.base.outputs
        found: Fills = {slot: [] for slots in outputs.values() for slot in slots}
        for name in outputs:
            known = (
                self._answers[name] if name in self._answers else self._fills(self.matcher, name)
            )
            for slot, answers in known.items():
                found.setdefault(slot, []).extend(answers)
        return self.corpus.score(found)

    def load(self, text: str) -> None:
        old, base = self.base, parse_rules(text, self.file, self.base.files.texts)
        self.matcher = self.matcher.with_rules(base)
        self._use(base)
        self.matches.follow(self.matcher, self._dependencies.changed_since(old))

    def _use(self, base: RuleBase) -> None:
        self.text = text = base.tree.source.text
        self.base, self._dependencies = base, RuleDependencies(self.matcher)
        self.layout = {each.clause: each for each in layouts(base)}
        self.layouts = grouped((each.rule.predicate, each) for each in self.layout.values())
        self._induced = {each for each in self.layout.values() if each.clause.brief in self.fitted}
        self.stubs = {
            name: stub(name, text, base.scope.places[name].line)
            for name in self.outputs
            if name not in self.layouts and name in base.scope.places
        }
        self.clauses = [*sorted(self.layout, key=lambda each: each.start), *self.stubs.values()]
        tables, answers, wrong = self._outcome(self.matcher)
        self._tables |= tables
        self._answers |= answers
        self._wrong |= wrong
        self.wrong = frozenset[Example]().union(*self._wrong.values())
        self.near: dict[Example, list[tuple[FlatRule, PatternNearProof]]] = {}
        self.swapped = defaultdict[tuple[Element, Example], set[tuple[str, str]]](set)

    def close(self) -> None:
        self.matcher.program.close()

    def _outcome(
        self, matcher: Matcher
    ) -> tuple[dict[str, Ids], dict[str, Fills], dict[str, frozenset[Example]]]:
        """For what has changed: each predicate's matches and fills, and each slot's errors."""
        tables, answers = {}, dict[str, Fills]()
        for name in dict.fromkeys(name for names in self.fillers.values() for name in names):
            if name not in matcher.rules.scope.arities:
                continue
            check_deadline()
            table = matcher.table(chosen_name(name))
            if name not in self._tables or not np.array_equal(table, self._tables[name]):
                tables[name], answers[name] = table, self._fills(matcher, name)
        every = self._answers | answers
        wrong = {
            slot: self.corpus.wrong(slot, (a for name in names for a in every[name].get(slot, ())))
            for slot, names in self.fillers.items()
            if not answers.keys().isdisjoint(names)
        }
        return tables, answers, wrong

    def _fills(self, matcher: Matcher, name: str) -> Fills:
        found, names = enumerate(matches(matcher, name), 1), matcher.facts.names
        rows = (row for n, each in found for row in match_rows(each, names[each.document], n))
        return grouped((name if name in self._relations else row.slot, row) for row in rows)

    def trial(self, edits: Edits) -> Trial:
        matcher = self._dependencies.after(edits)
        if not self.base.scope.templates and not set(self.original.names).issuperset(
            matcher.rules.outputs
        ):
            raise SortalError("an induced predicate would be left unused, and so be extracted")
        _, _, wrong = self._outcome(matcher)
        fixes = (self._wrong[slot] - now for slot, now in wrong.items())
        breaks = (now - self._wrong[slot] for slot, now in wrong.items())
        return Trial(frozenset[Example]().union(*fixes), frozenset[Example]().union(*breaks))

    def extents(self, example: Example) -> list[tuple[int, int]]:
        """The positions around each place of an example."""
        places = np.array(self.corpus.places(example), np.intp).reshape(-1, 3)
        starts, ends = self.matcher.positions.covering(*places.T)
        return list(zip(starts.tolist(), ends.tolist(), strict=True))

    def _find_readings(self, example: Example) -> list[Reading]:
        """The positions around each filler of an example, for each way to place them."""
        found: list[Reading] = []
        for number, fillers in self.corpus.readings(example):
            places = np.array([(number, f.start, f.end) for f in fillers], np.intp).reshape(-1, 3)
            starts, ends = (each.tolist() for each in self.matcher.positions.covering(*places.T))
            found.append(tuple(zip((each.slot for each in fillers), starts, ends, strict=True)))
        return found

    def blame(self, examples: Sequence[Example]) -> Iterator[Blame]:
        prover = PatternNearProver(self.layouts, self.matches)
        budget = 1 + (len(examples) <= MOST_FOR_PAIRS)
        settled = self._induced if len(examples) > 1 else ()
        for example in filter(self.corpus.places, examples):
            found: dict[Blame, None] = {}
            self.near[example] = []
            for name in self.fillers[example.slot]:
                if example.positive and name in self.stubs:
                    found[Fault(self.stubs[name], True, example),] = None
                for layout in self.layouts.get(name, ()):
                    if layout not in settled:
                        found |= dict.fromkeys(self._blames(prover, layout, example, budget))
            yield from found

    def _blames(
        self, prover: PatternNearProver, layout: FlatRule, example: Example, budget: int
    ) -> Iterator[Blame]:
        budget = budget if example.positive else 0
        if example.positive:
            yield (Fault(layout.clause, True, example),)
        for reading in self.readings(example)[:MOST_PLACES]:
            if example.positive:
                yield from self._wrong_way_round(prover, layout, example, reading)
            extent = hull(reading)
            fillers = {filler[1:] for filler in reading} if example.fillers else ()
            for proof in islice(prover.near_proofs(layout, reading, budget), MOST_NEAR_PROOFS):
                if not example.positive:
                    yield (Fault(layout.clause, False, example, (), extent),)
                    yield from ((f,) for f in self._used(prover, proof, example, 0))
                elif len(relaxed := proof.relaxed) == 1:
                    if relaxed[0][1:3] not in fillers:  # A copy would only memorise that one.
                        self.near[example].append((layout, proof))
                    yield from ((f,) for f in self._failed(prover, relaxed[0], example, 0))
                elif relaxed:
                    relaxed.sort(key=lambda step: step.atom.start)
                    yield tuple(self._fault(step, True, example) for step in relaxed)
                else:
                    yield from ((f,) for f in self._checks(proof, True, example))

    def _wrong_way_round(
        self, prover: PatternNearProver, layout: FlatRule, example: Example, reading: Reading
    ) -> Iterator[Blame]:
        """If a rule gives a missed record with two slots exchanged, the first is at fault."""
        for one, other in combinations(sorted(str(slot) for slot, _, _ in reading), 2):
            names: dict[str | None, str] = {one: other, other: one}
            swapped = tuple((names.get(slot, slot), start, end) for slot, start, end in reading)
            anchors = sorted(filter(None, map(layout.anchors, names)))
            if anchors and any(prover.near_proofs(layout, swapped, 0)):
                atom = layout.atoms[anchors[0][0]]
                self.swapped[atom, example].add((one, other))
                yield (Fault(atom, True, example),)

    def _fault(self, step: Step, generalise: bool, example: Example) -> Fault:
        length, atom = step.end - step.start, step.atom
        counts = atom.kind == "skip" or atom.node.kind == "repeat"
        return Fault(atom, generalise, example, (length,) if counts else (), (step.start, step.end))

    def _inner(self, step: Step, generalise: bool, example: Example) -> Iterator[Fault]:
        """The names inside an atom. In a repetition, or in a choice that binds variables, each may
        be at fault for any one token."""
        extents, node = [(step.start, step.end)], step.atom.node
        binds = any(part.kind == "bind" for part in node.walk())
        if node.kind == "repeat" or binds or step.start == step.end:
            extents = [(at, at + 1) for at in range(step.start, max(step.end, step.start + 1))]
        for inner in self.layout[step.atom.clause].inner.get(step.atom, ()):
            yield from (Fault(inner, generalise, example, (), extent) for extent in extents)

    def _failed(
        self, prover: PatternNearProver, step: Step, example: Example, depth: int
    ) -> Iterator[Fault]:
        yield self._fault(step, True, example)
        yield from self._inner(step, True, example)
        if step.atom.kind == "intermediate" and depth < DEEPEST and step.start < step.end:
            for proof in prover.inside(step.atom.calls, step.start, step.end, 1):
                for inner in proof.relaxed:
                    yield from self._failed(prover, inner, example, depth + 1)
                yield from () if proof.relaxed else self._checks(proof, True, example)

    def _used(
        self, prover: PatternNearProver, proof: PatternNearProof, example: Example, depth: int
    ) -> Iterator[Fault]:
        yield from self._checks(proof, False, example)
        for step in proof.steps:
            yield self._fault(step, False, example)
            yield from self._inner(step, False, example)
            if step.atom.kind == "intermediate" and depth < DEEPEST:
                for inner in prover.inside(step.atom.calls, step.start, step.end, 0):
                    clause = inner.steps[0].atom.clause
                    yield Fault(clause, False, example, (), (step.start, step.end))
                    yield from self._used(prover, inner, example, depth + 1)

    def _checks(
        self, proof: PatternNearProof, generalise: bool, example: Example
    ) -> Iterator[Fault]:
        """The constraints of the rules in a proof, with the lengths and numbers they tested."""
        for clause in dict.fromkeys(step.atom.clause for step in proof.steps):
            layout = self.layout[clause]
            own = {step.atom: step for step in proof.steps if step.atom.clause is clause}
            for check in layout.checks:
                names = (n.value for n in check.node.walk() if n.value in layout.bound)
                for first, last in (layout.bound[name] for name in names):
                    extent = own[layout.atoms[first]].start, own[layout.atoms[last]].end
                    words = self.matcher.positions.text(*extent).split()
                    written = (int(word) for word in words if word.isdecimal() and len(word) < 12)
                    numbers = extent[1] - extent[0], *written
                    for element in (check, *layout.inner.get(check, ())):
                        yield Fault(element, generalise, example, numbers, extent)

    def removal(self, elements: Sequence[Element]) -> Edits:
        # Induced rules take over examples, after which a helper only seems to be needless.
        helpers = (e for e in elements if e.kind == "clause" and e.predicate not in self.outputs)
        if self._induced and any(len(self.layouts[each.predicate]) == 1 for each in helpers):
            return ()
        clauses = (c for c in dict.fromkeys(each.clause for each in elements) if c in self.layout)
        return tuple(
            edit
            for clause in clauses
            for edit in removal(
                self.base, self.layout[clause], [each for each in elements if each.clause is clause]
            )
        )

    def renaming(self, element: Element, name: str) -> Edits:
        if element.kind == "argument":
            return (Edit(element.start, element.end, name if name.isidentifier() else quote(name)),)
        node = called(element.node)
        start = node.start + node.value.startswith("@")
        return (Edit(start, start + len(element.calls), name),)
