"""FEx as a learner: each slot from its tags, or else from its description."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from case_frames.documents import Document
from case_frames.graphs import Graphs
from case_frames.readers import Source, read_documents
from ilp.induction.rules import readable_body
from ilp.learners.clausal import Clausal
from ilp.learners.fex.elements import Elements
from ilp.learners.fex.generation import Generator, Seed
from ilp.learners.fex.loop import Loop
from ilp.learners.fex.rules import Bench, Rule
from ilp.learners.fex.schema import Description, read_schema
from ilp.learners.fex.variants import Grammar
from ilp.learners.fex.verification import Interview, User, Verdicts, Verify
from ilp.learners.problem import HEAD, Learned, Problem, Training
from prolog.errors import SortalError, suggestion, warn
from prolog.files import FilePath
from prolog.interning import Floats, Ids
from prolog.progress import track
from sorts import Hierarchy

PRECISION, RECALL, QUESTIONS = 0.4, 0.95, 20


@dataclass(frozen=True)
class Fex:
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
        """Documents that need no tags, and the described slots that were asked for."""
        known = {description.slot.lower(): description.slot for description in self.schema}
        asked = [slot.strip().lower() for slot in slots or known]
        for slot in asked:
            if slot not in known:
                remedy = suggestion(slot, known) or f"Its slots are {', '.join(known.values())}."
                raise SortalError(f"the schema has no slot called {slot}", remedy=remedy)
        names = tuple(dict.fromkeys(known[slot] for slot in asked))
        return read_documents(source, format=format), names

    def __call__(self, training: Training) -> str:
        graphs = Graphs(training.facts.analyses)
        grammar = Grammar(graphs)
        tagged = {each.slot for document in training.documents for each in document.annotations}
        described = [d for d in self.schema if d.slot in training.slots and d.slot not in tagged]
        from_tags = tuple(slot for slot in training.slots if slot in tagged or not self.schema)
        if self.schema and from_tags:
            warn(f"the tags of {', '.join(from_tags)} are used in place of the schema")
        solved = [
            (problem, self._from_tags(problem, grammar))
            for problem in replace(training, slots=from_tags).problems()
        ]
        generator = Generator(training, graphs) if described else None
        questions = QUESTIONS if self.questions is None else self.questions
        user = User(self.verify, questions) if self.verify and questions > 0 else None
        # A bar would be drawn over the questions.
        for description in described if user else track(described, "Slots", len(described)):
            assert generator is not None
            examples, seeds = generator.examples(description)
            shared = training.database, training.modes, training.hierarchy
            problem = Problem(examples, *shared, training.random(examples.name), training.facts)
            solved.append(self._from_description(problem, seeds, grammar, user))
        learned = {problem.examples.name: rules for problem, rules in solved}
        done = _Solved(**vars(training), solved=[problem for problem, _ in solved])
        return Clausal(lambda problem: learned[problem.examples.name])(done)

    def _from_tags(self, problem: Problem, grammar: Grammar) -> list[Learned]:
        if not problem.examples.positive.any():
            return []
        elements, rows, count = _elements(problem)
        bench = Bench(elements, Verdicts(problem, rows, count), problem.examples.expected)
        return _written(self._rules(problem, bench, grammar, ()), bench)

    def _from_description(
        self, problem: Problem, seeds: Sequence[Seed], grammar: Grammar, user: User | None
    ) -> tuple[Problem, list[Learned]]:
        """The problem as the verdicts leave it, and its rules."""
        trusted = [Learned(readable_body(s.steps, HEAD), "confidence", s.trust) for s in seeds]
        if user is None or user.stopped or not seeds:
            return problem, trusted
        elements, rows, count = _elements(problem)
        interview = Interview(problem, rows, count, user)
        bench = Bench(elements, interview)
        rules = self._rules(problem, bench, grammar, [bench.described(s.steps) for s in seeds])
        if not (interview.right | interview.wrong).any():
            return problem, trusted
        positive = np.zeros_like(problem.examples.positive)
        positive[rows] = bench.weights[0] > 0
        expected = len(np.unique(problem.examples.group[positive]))
        examples = replace(
            problem.examples, positive=positive, negative=~positive, expected=expected
        )
        return replace(problem, examples=examples), _written(rules, bench)

    def _rules(
        self, problem: Problem, bench: Bench, grammar: Grammar, described: Sequence[Rule]
    ) -> list[Rule]:
        precision = PRECISION if self.precision is None else self.precision
        loop = Loop(bench, grammar, precision, RECALL if self.recall is None else self.recall)
        rules = loop.run(described)
        if self.recall is not None and loop.recall_reached < self.recall:
            reached = f"{problem.examples.name} reach a recall of only {loop.recall_reached:.0%}"
            warn(f"at a precision of {precision:.0%}, the rules for {reached}")
        return rules


def guided(
    learner: str,
    hierarchy: Hierarchy,
    schema: FilePath | None,
    verify: Verify | None,
    questions: int | None,
    precision: float | None,
    recall: float | None,
) -> Fex | None:
    """The learner with the options of `learn` that only it takes, if any was given."""
    if all(option is None for option in (schema, verify, questions, precision, recall)):
        return None
    if learner != "fex":
        cause = f"{learner} takes no schema, verification, precision or recall"
        raise SortalError(cause, remedy="Add --learner fex.")
    described = read_schema(schema, hierarchy) if schema else ()
    return Fex(described, verify, questions, precision, recall)


@dataclass(frozen=True)
class _Solved(Training):
    solved: Sequence[Problem] = field(default=(), kw_only=True)

    def problems(self) -> Iterator[Problem]:
        return iter(self.solved)


def _elements(problem: Problem) -> tuple[Elements, Ids, Floats]:
    search, rows, count = problem.search()
    return Elements(search.refiner.space, problem.examples.candidates.ids[rows]), rows, count


def _written(rules: Iterable[Rule], bench: Bench) -> list[Learned]:
    learned = []
    for rule in rules:
        steps = [bench.elements.step(element) for element in bench.ranked(rule.pattern)]
        learned.append(
            Learned(readable_body(steps, HEAD), "confidence", bench.confidence(rule.rows))
        )
    return sorted(learned, key=lambda each: -each.strength)
