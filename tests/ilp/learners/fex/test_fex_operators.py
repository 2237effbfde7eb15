"""Each operator alone, on rules that are written for it."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from case_frames.documents import Annotation, Document
from case_frames.graphs import Graphs
from case_frames.knowledge import Knowledge
from ilp.engine.bindings import Bindings, match
from ilp.engine.database import Database
from ilp.induction.clauses import readable_body
from ilp.learners.examples import slot_examples
from ilp.learners.fex.loop import Loop, SyntacticVariants, correct, merge, relax
from ilp.learners.fex.rules import Scorer, chain
from ilp.learners.fex.verification import Verdicts
from ilp.learners.problem import HEAD, Problem
from ilp.learners.shared.elements import Elements
from ilp.models.features.modes import FRAME_MODES, TOKEN_MODES
from ilp.models.rule_set import SPAN
from prolog.terms import Var

NAMES = "Alice", "Brian", "Carol", "David"
RIGHT = "They hired {} today.", "They employed {} today.", "Then {} was hired today."
WRONG = "They fired {} today.", "They never hired {} today.", "Then {} was fired today."
T = Var("token")


@pytest.fixture(scope="module")
def problem():
    documents = []
    for form in RIGHT + WRONG:
        for name in NAMES:
            tag = Annotation(form.index("{"), form.index("{") + len(name), "new")
            documents.append(Document(form + name, form.format(name), (tag,) * (form in RIGHT)))
    knowledge = Knowledge()
    facts = knowledge.facts(documents)
    (examples,) = slot_examples(facts, ["new"])
    modes, random = [*TOKEN_MODES, *FRAME_MODES], np.random.default_rng(0)
    return Problem(examples, Database(facts.tables), modes, knowledge.hierarchy, random, facts)


@pytest.fixture(scope="module")
def scorer(problem):
    chains, rows, count = problem.sample()
    return Scorer(Elements(chains), Verdicts(problem, rows, count))


def before(scorer, *words):
    """The rule that asks for these words before the filler."""
    steps = (
        chain(("token_before", SPAN, n, T), ("word", T, word))
        for n, word in enumerate(reversed(words), 1)
    )
    return scorer.rule(map(scorer.elements.add, steps), frozenset())


def counts(scorer, rule):
    return scorer.right(rule.rows), scorer.wrong(rule.rows)


def test_correction_removes_the_wrong_extractions(scorer):
    rule = before(scorer, "hired")
    assert counts(scorer, rule) == (4, 4)
    assert counts(scorer, correct(rule, scorer, 0.9)) == (4, 0)


def test_a_rule_that_is_always_wrong_is_discarded(scorer):
    assert correct(before(scorer, "fired"), scorer, 0.5) is None


def test_merging_finds_the_concept_of_two_verbs(scorer):
    rows = (
        scorer.elements.unpack(before(scorer, "they", v).rows)[0] for v in ("hired", "employed")
    )
    one, other = map(scorer.encode, rows)
    merged = merge(one, other, scorer)
    assert merged.predecessors == (one, other)
    assert merged.rows & one.rows and merged.rows & other.rows


def test_relaxing_drops_context_that_does_not_help(scorer):
    rule = before(scorer, "they", "hired")
    relaxed = relax(rule, scorer, 0.5)
    assert relaxed.pattern < rule.pattern
    assert scorer.right(relaxed.rows) > scorer.right(rule.rows)


def test_a_variant_has_the_trigger_in_another_place(scorer):
    texts = "The firm hired a cook in May.", "A man from the mill was seen."
    syntax = SyntacticVariants(
        Graphs(Knowledge().analyse([Document(text, text) for text in texts]))
    )
    assert ("token_after", ("aux",)) in syntax.arrangements("hired")
    variants = list(syntax.variants(before(scorer, "hired"), scorer))
    assert (4, 0) in [counts(scorer, variant) for variant in variants]


def test_a_generalisation_that_does_worse_is_undone(scorer, problem):
    loop = Loop(scorer, SyntacticVariants(Graphs(problem.facts.analyses)), 0.9, 1)
    good = before(scorer, "they", "hired")
    worse = replace(before(scorer, "hired"), predecessors=(good,))
    assert loop.needed([good, *loop.upheld([worse], 0.9)]) == [good]
    assert loop.generalise([good], 0.9)
    assert not loop.generalise([good], 0.9)


@given(st.data())
def test_a_pattern_covers_what_its_clause_matches(scorer, problem, data):
    elements = scorer.elements
    pattern = data.draw(st.lists(st.integers(-elements.width, elements.width - 1), max_size=3))
    body = readable_body([elements.step(element) for element in pattern], HEAD)
    found = match(problem.database, Bindings.of({SPAN: problem.examples.candidates.ids}), body)
    assert elements.unpack(elements.rows(pattern)).tolist() == found.example.tolist()
