"""Folding and unfolding, which shorten a theory and leave what its targets prove as it was.

Both use only a definition: a predicate that has one clause, with no cut and no recursion, and
that no directive names.
"""

from collections.abc import Iterator, Sequence
from itertools import islice

from ilp.engine.subsumption import Theta, instance
from ilp.revision.elements import Change
from ilp.revision.operators.small_edits import vocabulary_at
from ilp.revision.prolog_source import fresh, is_anonymous, literal_text, name_of
from ilp.revision.sites import Site
from ilp.revision.theory.vocabulary import Vocabulary
from ilp.tasks.program import Indicator, indicator
from prolog.terms import Clause, Compound, Term, Var, substitute, subterms, variables

MOST_MATCHES = 100


def fold(site: Site) -> Iterator[Change]:
    """Put a call of a definition in the place of the literals that make up its body."""
    if site.element.kind != "clause" or (words := vocabulary_at(site)) is None:
        return
    element, rules = site.element, words.rules
    clause = element.node.clause
    callers = rules.version.callers.reachable([indicator(clause.head)])
    for definition in (each for own, each in _definitions(words) if own not in callers):
        if len(definition.body) < 2:
            continue
        for places, values in islice(_matches(definition.body, clause.body, (), {}), MOST_MATCHES):
            if _keeps_answers(definition, clause, places, values, words.stored):
                call = literal_text(substitute(definition.head, values))
                literals = [each for each in element.children if each.number - 1 in places]
                title = f"fold {', '.join(e.brief for e in literals)} into {call} in {element.name}"
                yield Change(rules.source.replacing(literals, call), title)


def unfold(site: Site) -> Iterator[Change]:
    """Put a definition's body in the place of its only call, and delete the definition."""
    element = site.element
    if element.kind != "intermediate" or element.negated or (words := vocabulary_at(site)) is None:
        return
    rules, goal = words.rules, element.node.term
    definition = dict(_definitions(words)).get(own := indicator(goal))
    if (
        definition is None
        or own in rules.numbers
        or own in words.task.targets
        or rules.is_called_by_background
        or not definition.body
    ):
        return
    calls = sum(callee == own for _, callee in rules.version.calls)
    if (
        calls == 1
        and not any(map(is_anonymous, variables(goal)))
        and (values := instance(definition.head, goal, {})) is not None
    ):
        taken = set(variables(element.clause.node.term))
        for var in (each for each in variables(definition.body) if each not in values):
            values[var] = new = fresh(var.name.rstrip("0123456789"), taken)
            taken.add(new)
        body = ", ".join(literal_text(substitute(each, values)) for each in definition.body)
        (whole,) = rules.groups[name_of(goal)]
        if rules.source.has_comments(whole):  # They would be lost.
            return
        edits = (
            *rules.source.replacing([element], body),
            *rules.source.removal([whole], declares=False),
        )
        yield Change(
            tuple(sorted(edits)), f"unfold {element.brief} in {element.clause.name}", deletes=whole
        )


def _definitions(words: Vocabulary) -> Iterator[tuple[Indicator, Clause]]:
    """The head of each has distinct variables, all of which its body has too."""
    rules = words.rules
    for own, clauses in rules.defined.items():
        if len(clauses) == 1 and not rules.is_in_a_directive(own) and not words.is_recursive(own):
            clause = clauses[0]
            arguments = clause.head.args if isinstance(clause.head, Compound) else ()
            is_general = variables(arguments) == arguments and {*arguments} <= {
                *variables(clause.body)
            }
            if is_general and "!" not in subterms(clause.body):
                yield own, clause


def _matches(
    body: Sequence[Term], goals: Sequence[Term], places: tuple[int, ...], values: Theta
) -> Iterator[tuple[tuple[int, ...], Theta]]:
    """Each way in which the literals of a body have instances among some goals."""
    if not body:
        yield places, values
    for place, goal in enumerate(goals) if body else ():
        if place not in places and (more := instance(body[0], goal, values)) is not None:
            yield from _matches(body[1:], goals, (*places, place), more)


def _keeps_answers(
    definition: Clause, clause: Clause, places: Sequence[int], values: Theta, facts: set[Indicator]
) -> bool:
    """The definition's own variables must stand for distinct variables that nothing else uses.

    Literals may change their order only if they are all facts.
    """
    local = [
        values[var] for var in variables(definition.body) if var not in variables(definition.head)
    ]
    others = (goal for place, goal in enumerate(clause.body) if place not in places)
    outside = variables((clause.head, substitute(definition.head, values), *others))
    is_private = all(isinstance(var, Var) and var not in outside for var in local)
    span = range(min(places), max(places) + 1)
    keeps_order = list(places) == list(span) or all(
        indicator(clause.body[n]) in facts for n in span
    )
    return is_private and len(set(local)) == len(local) and keeps_order
