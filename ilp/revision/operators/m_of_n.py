"""The m-of-n operator: a clause holds if enough of its tests do."""

import textwrap
from collections.abc import Iterator, Sequence
from weakref import WeakKeyDictionary

from ilp.revision.elements import Change, Element
from ilp.revision.prolog_source import fresh, literal_text
from ilp.revision.sites import Site
from ilp.revision.theory.rules import TheoryRules
from ilp.revision.theory.runner import note
from ilp.tasks.program import indicator
from prolog.terms import Clause, Compound, Term, Var, compound, substitute, variables

FEWEST, MOST, DEEPEST = 4, 200, 5  # Tests, and levels of unfolding.
_COUNTED: WeakKeyDictionary[Element, list[Change]] = WeakKeyDictionary()


def m_of_n(site: Site) -> Iterator[Change]:
    """Count the tests beneath a failing literal's clause, or beneath all of it but one literal.

    Intermediate predicates are unfolded, so a test that several of their clauses make counts
    several times. The count goes in a new clause, beside the old one.
    """
    rules, clause = site.rules, site.element.clause
    if not isinstance(rules, TheoryRules) or not site.generalise or clause.node is None:
        return
    if clause not in _COUNTED:
        _COUNTED[clause] = list(_changes(rules, clause))
    yield from _COUNTED[clause]


def _changes(rules: TheoryRules, clause: Element) -> Iterator[Change]:
    old: Clause = clause.node.clause
    beneath = [_tests(rules, goal, 0) for goal in old.body]
    if None in beneath:
        return
    optional = [n for n, goal in enumerate(old.body) if indicator(goal) in rules.defined]
    for left_out in [-1, *optional]:
        tests = [test for n, part in enumerate(beneath) if n != left_out for test in part or ()]
        shared = set(variables(tuple(tests))) <= set(variables(old.head))
        if shared and FEWEST <= len(tests) <= MOST:
            yield from _counted(rules, clause, tests)


def _tests(rules: TheoryRules, goal: Term, depth: int) -> list[Term] | None:
    """The leaves beneath a goal, or None if it cannot be unfolded."""
    if indicator(goal) not in rules.defined:
        return [goal] if goal != "!" else None
    found: list[Term] = []
    for clause in rules.defined[indicator(goal)]:
        own = clause.head.args if isinstance(clause.head, Compound) else ()
        if depth > DEEPEST or set(variables(clause.body)) - set(own) or variables(own) != own:
            return None
        values = dict(zip(variables(own), getattr(goal, "args", ()), strict=True))
        for literal in clause.body:
            if (part := _tests(rules, substitute(literal, values), depth + 1)) is None:
                return None
            if len(found := found + part) > MOST:
                return None
    return found


def _counted(rules: TheoryRules, clause: Element, tests: Sequence[Term]) -> Iterator[Change]:
    """The clause with the number that puts most examples right, midway between any that tie."""
    old: Clause = clause.node.clause
    own = indicator(old.head)
    test, count = (fresh(stem, variables(old.term)) for stem in ("Test", "Count"))
    each = compound(",", compound("member", test, tuple(tests)), compound("once", test))
    counting = compound("aggregate_all", "count", each, count)
    always = rules.wrong_with({own: [*rules.defined[own], Clause(old.head)]})
    relevant = [each for each in rules.examples if (each in always) != (each in rules.wrong)]
    spy = Clause(old.head, (counting, note(count), "fail"))
    notes = zip(relevant, rules.noted({own: [*rules.defined[own], spy]}, relevant), strict=True)
    votes = [(max(n, default=0), 1 if example in rules.wrong else -1) for example, n in notes]
    gains = {m: sum(vote for n, vote in votes if n >= m) for m in range(2, len(tests))}
    best = [m for m, gain in gains.items() if gain == max(gains.values())]
    least = best[len(best) // 2]
    if gains[least] > 0:
        edit = rules.source.following(clause, _text(rules, clause, tests, (test, count), least))
        title = f"count {least} of the {len(tests)} tests of {clause.name}"
        yield Change((edit,), title, support=3)


def _text(
    rules: TheoryRules, clause: Element, tests: Sequence[Term], names: tuple[Var, Var], least: int
) -> str:
    head, (test, count) = clause.node.literal_positions[0], (name.name for name in names)
    items = ", ".join(literal_text(goal).replace(" ", "\0") for goal in tests)
    lines = textwrap.wrap(items, 88, break_long_words=False, break_on_hyphens=False)
    listed = "".join(f"        {line}\n" for line in lines).replace("\0", " ")
    return (
        f"{rules.text[head.start : head.end]} :-\n"
        f"    aggregate_all(count, (member({test}, [\n{listed}    ]), once({test})), {count}),\n"
        f"    {count} >= {least}."
    )
