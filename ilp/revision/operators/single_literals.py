"""Every literal without a constant that can be added to a Prolog clause, each in its place."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations, islice, product

from ilp.induction.naming import named_after
from ilp.revision.elements import Change, named
from ilp.revision.operators.small_edits import vocabulary_at
from ilp.revision.prolog_source import literal_text, name_of
from ilp.revision.sites import Site
from ilp.revision.theory.occurrences import Variable, clause_variables, with_names
from ilp.revision.theory.vocabulary import TESTS, Vocabulary
from ilp.tasks.modes import Mode
from ilp.tasks.program import indicator
from prolog.terms import ANONYMOUS, Clause, Compound, Term, Var, compound, variables

MOST_LITERALS = 3000  # For one clause.
_UNUSED = Variable(ANONYMOUS, set())


def single_literals(site: Site, *primitives: str) -> Iterator[Change]:
    if site.element.kind == "clause" and (words := vocabulary_at(site)) is not None:
        yield from islice(_changes(site, words, primitives), MOST_LITERALS)


def _changes(site: Site, words: Vocabulary, primitives: Sequence[str]) -> Iterator[Change]:
    element, source = site.element, words.rules.source
    clause: Clause = element.node.clause
    known = clause_variables(element, words)
    body = _Body(Clause.from_term(with_names(element.node.position, known)), words)
    written = set(map(literal_text, (clause.head, *clause.body)))
    for declared in (each for each in words.calls(indicator(clause.head)) if not each.constants):
        is_given = any(named(name, name_of(declared.goal)) for name in primitives)
        extra = 1 + 0.05 * (declared.goal.indicator in words.rules.defined)
        extra += 0.5 * bool(primitives and not is_given)
        for chosen in _arguments(declared, known, words):
            values = {
                a.variable: each.var for a, each in zip(declared.arguments, chosen, strict=True)
            }
            goal: Term = declared.literal(values)
            goal = compound("\\+", goal) if declared.negated else goal
            if (text := literal_text(goal)) in written:
                continue
            written.add(text)
            pairs = zip(declared.arguments, chosen, strict=True)
            inputs = {each.var for a, each in pairs if a.direction == "+" or declared.negated}
            naming = {edit for each in chosen for edit in each.naming}
            for place in body.places({each.var for each in chosen}, inputs - {ANONYMOUS}):
                edits = tuple(sorted([source.inserted(element, place, text), *naming]))
                unusual = 0.1 * (_UNUSED in chosen) + 0.01 * len(naming)
                yield Change(edits, f"add {text} to {element.name}", extra=extra + unusual)


def single_clauses(head: Mode, words: Vocabulary) -> Iterator[Clause]:
    """The clauses with one literal and no constant, whose head may have one variable twice."""
    taken = Counter[str]()
    known = [Variable(named_after(each.type, taken), {each.type}) for each in head.arguments]
    yield from _with_one_literal(head, known, known, words)
    for one, other in (
        pair for pair in combinations(known, 2) if words.agree(*(v.types for v in pair))
    ):
        arguments = [one if each is other else each for each in known]
        needed = [each for each in known if each is not one and each is not other]
        yield from _with_one_literal(head, arguments, needed, words)


def _with_one_literal(
    head: Mode, arguments: Sequence[Variable], needed: Sequence[Variable], words: Vocabulary
) -> Iterator[Clause]:
    goal = Compound(head.goal.name, tuple(each.var for each in arguments))
    known = list({each.var: each for each in arguments}.values())
    for declared in words.calls(goal.indicator):
        if declared.constants or declared.negated or declared.goal.indicator == goal.indicator:
            continue
        for chosen in islice(_arguments(declared, known, words), MOST_LITERALS):
            if all(each in chosen for each in needed):
                values = zip(declared.arguments, chosen, strict=True)
                yield Clause(goal, (declared.literal({a.variable: v.var for a, v in values}),))


def _arguments(
    declared: Mode, known: Sequence[Variable], words: Vocabulary
) -> Iterator[tuple[Variable, ...]]:
    choices = [
        [each for each in known if words.agree([argument.type], each.types)]
        + [_UNUSED] * (argument.direction == "-")
        for argument in declared.arguments
    ]
    is_test = declared.goal.indicator in TESTS  # It has no use for one variable twice.
    useful = (chosen for chosen in product(*choices) if any(each is not _UNUSED for each in chosen))
    return (chosen for chosen in useful if not (is_test and chosen[0] is chosen[-1]))


class _Body:
    """A new literal goes at the end, unless a later literal needs a variable that it binds."""

    def __init__(self, clause: Clause, words: Vocabulary) -> None:
        self._length, own = len(clause.body), indicator(clause.head)
        above = words.rules.version.callers.reachable([own])
        recursive = [n for n, goal in enumerate(clause.body) if indicator(goal) in above]
        self._bound_after = dict.fromkeys(words.given(clause.head), 0)
        self._needed_at: dict[Var, int] = {}
        for place, missing in words.unbound(clause):
            for var in (v for v in variables(clause.body[place]) if v not in self._bound_after):
                if var in missing or (place in recursive and words.is_undirected):
                    self._needed_at.setdefault(var, place)
                if var not in missing:
                    self._bound_after[var] = place + 1
        self._outputs = set(variables(clause.head))
        # A test has to come before a cut that it guards, and before a call that would not end.
        cuts = [n for n, goal in enumerate(clause.body) if goal == "!"]
        self._guarded = cuts[:1] + (recursive[:1] if "l" in words.rules.version.letters else [])

    def places(self, own: set[Var], inputs: set[Var]) -> list[int]:
        """Where a literal with these variables may go. Nowhere, if nothing binds an input."""
        if inputs - self._bound_after.keys() - self._outputs:
            return []
        first = max((self._bound_after.get(var, self._length) for var in inputs), default=0)
        needed = (self._needed_at[var] for var in own - inputs if var in self._needed_at)
        last = min((place for place in needed if place >= first), default=self._length)
        return [*(place for place in self._guarded if first <= place < last), last]
