"""FEx as a learner: each slot from its tags, or else from its description."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from case_frames.documents import Document
from case_frames.graphs import Graphs
from case_frames.readers import Source, read_documents
from ilp.learners.fex.loop import Loop, SyntacticVariants
from ilp.learners.fex.rules import FexRule, Scorer
from ilp.learners.fex.schema import Description, Generator, SeedRule
from ilp.learners.fex.verification import User, UserVerdicts, Verdicts, Verify
from ilp.learners.problem import Learned, SlotProblem, Training, by_confidence
from ilp.learners.shared.clausal import Draft, warn_of_records
from ilp.learners.shared.elements import Elements
from prolog.errors import SortalError, suggestion, warn
from prolog.progress import track

PRECISION, RECALL, QUESTIONS = 0.4, 0.95, 20
LEAST_TRUST = 0.2  # A pattern with a lower confidence after verification is dropped.


@dataclass(frozen=True)
class Fex:
    """An option that is None has its default. `questions` is the most for each slot."""

    schema: Sequence[Description] = ()
    verify: Verify | None = None
    questions: int | None = None
    precision: float | None = None
    recall: float | None = None

    def __post_init__(self) -> None:
        for name, value in ("precision", self.precision), ("recall", self.recall):
            if value is not None and not 0 <= value <= 1:
                raise SortalError(f"{name} cannot be {value}", remedy="Give a share from 0 to 1.")
        if self.verify and not self.schema:
            raise SortalError("tags need no verification", remedy="Add --schema, or drop --verify.")

    def read(
        self, source: Source, *, format: str | None, slots: Iterable[str] | None
    ) -> tuple[list[Document], tuple[str, ...]]:
        """Read documents, which need no tags, and the names of the chosen slots of the schema."""
        known = {description.slot.lower(): description.slot for description in self.schema}
        asked = [slot.strip().lower() for slot in slots or known]
        for slot in asked:
            if slot not in known:
                remedy = suggestion(slot, known) or f"Its slots are {', '.join(known.values())}."
                raise SortalError(f"the schema has no slot called {slot}", remedy=remedy)
        names = tuple(dict.fromkeys(known[slot] for slot in asked))
        return read_documents(source, format=format, to_parse=True), names

    def __call__(self, training: Training) -> str:
        syntax = SyntacticVariants(Graphs(training.facts.analyses))
        tagged = {each.slot for document in training.documents for each in document.annotations}
        described = {d.slot: d for d in self.schema if d.slot not in tagged}
        from_tags = tuple(slot for slot in training.slots if slot not in described)
        if self.schema and from_tags:
            warn(f"the tags of {', '.join(from_tags)} are used in place of the schema")
        solved = [
            (problem, self._from_tags(problem, syntax))
            for problem in replace(training, slots=from_tags).problems()
        ]
        if wanted := [described[slot] for slot in training.slots if slot in described]:
            solved += self._from_schema(wanted, training, syntax)
        warn_of_records(training)
        draft = Draft(training, described)
        for problem, rules in solved:
            draft.add_slot(rules if problem.examples.positive.any() else [], problem)
        return draft.text()

    def _from_tags(self, problem: SlotProblem, syntax: SyntacticVariants) -> list[Learned]:
        if not problem.examples.positive.any():
            return []
        chains, rows, count = problem.sample()
        scorer = Scorer(Elements(chains), Verdicts(problem, rows, count), problem.examples.expected)
        rules = self._rules(problem, scorer, syntax)
        return by_confidence(((scorer.steps(r), scorer.confidence(r.rows)) for r in rules), problem)

    def _from_schema(
        self, descriptions: Sequence[Description], training: Training, syntax: SyntacticVariants
    ) -> Iterator[tuple[SlotProblem, list[Learned]]]:
        generator = Generator(training, syntax.graphs)
        questions = QUESTIONS if self.questions is None else self.questions
        user = User(self.verify, questions) if self.verify and questions > 0 else None
        # A progress bar would be drawn over the questions.
        for each in descriptions if user else track(descriptions, "Slots", len(descriptions)):
            examples, seeds = generator.examples(each)
            problem = training.problem(examples)
            if not examples.positive.any():
                warn(f"nothing here fits the description of {each.slot}: widen its categories")
            elif user and not user.stopped:
                problem, seeds = self._verified(problem, seeds, syntax, user)
                if not (seeds and problem.examples.positive.any()):
                    warn(f"the answers leave no rule for {each.slot}: change its description")
            yield problem, by_confidence(((seed.steps, seed.trust) for seed in seeds), problem)

    def _verified(
        self, problem: SlotProblem, seeds: list[SeedRule], syntax: SyntacticVariants, user: User
    ) -> tuple[SlotProblem, list[SeedRule]]:
        """The problem relabelled by the user's answers, and the described and the learned rules."""
        chains, rows, count = problem.sample()
        verdicts = UserVerdicts(problem, rows, count, user)
        scorer = Scorer(Elements(chains), verdicts)
        described = [scorer.described(seed.steps) for seed in seeds]
        rules = self._rules(problem, scorer, syntax, described)
        if not (verdicts.right | verdicts.wrong).any():
            return problem, seeds
        old = (
            replace(seed, trust=scorer.verified(rule, seed.trust))
            for seed, rule in zip(seeds, described, strict=True)
            if rule.rows & ~scorer.elements.pack(verdicts.wrong)
        )
        new = (SeedRule(scorer.steps(rule), scorer.verified(rule, 0)) for rule in rules)
        least = max(LEAST_TRUST, self.precision or 0)
        positive = np.zeros_like(problem.examples.positive)
        positive[rows] = scorer.weights[0] > 0
        facts = len(np.unique(problem.examples.group[positive]))
        examples = replace(problem.examples, positive=positive, negative=~positive, expected=facts)
        return replace(problem, examples=examples), [s for s in (*old, *new) if s.trust >= least]

    def _rules(
        self,
        problem: SlotProblem,
        scorer: Scorer,
        syntax: SyntacticVariants,
        described: Sequence[FexRule] = (),
    ) -> list[FexRule]:
        precision = PRECISION if self.precision is None else self.precision
        recall = RECALL if self.recall is None else self.recall
        loop = Loop(scorer, syntax, precision, recall, described)
        rules = loop.run()
        if self.recall is not None and loop.recall_reached < recall:
            reached = f"{problem.examples.name} reach a recall of only {loop.recall_reached:.0%}"
            warn(f"at a precision of {precision:.0%}, the rules for {reached}")
        return rules
