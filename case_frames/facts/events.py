"""The optional facts about events, and whether a program asks for an event's place in the text."""

from collections.abc import Collection, Iterator, Sequence

from case_frames.facts.names import event_names
from case_frames.semantics.structures import Analysis
from prolog.interning import Indicator
from prolog.support.grouping import grouped
from prolog.terms import ANONYMOUS, Clause, Compound, Term, Var, subterms
from sorts import Hierarchy

PLACE_FACTS = ("span", 3), ("text", 2), ("sentence_number", 2), ("head_token", 2)

_ABOUT_EVENTS = "frame/6 predicate/2 tense/2 polarity/2 filler/3 role/3 modality/2 happened/1"
_EVENT_ARGUMENTS = {
    *((name, int(n), 0) for name, n in (each.split("/") for each in _ABOUT_EVENTS.split())),
    ("embeds", 2, 0),
    ("embeds", 2, 1),
}


def embeds(analysis: Analysis, _: Hierarchy) -> Iterator[tuple[Term, ...]]:
    pairs = list(zip(event_names(analysis), analysis.frames, strict=True))
    at_word = grouped((frame.word, name) for name, frame in pairs)
    for name, frame in pairs:
        if frame.within is not None:
            yield from ((outer, name) for outer in at_word[frame.within])


def modality(analysis: Analysis, _: Hierarchy) -> Iterator[tuple[Term, ...]]:
    return zip(event_names(analysis), (frame.modality for frame in analysis.frames), strict=True)


def happened(analysis: Analysis, hierarchy: Hierarchy) -> Iterator[tuple[Term, ...]]:
    return ((event,) for event, value in modality(analysis, hierarchy) if value == "actual")


def asks_for_places(clauses: Sequence[Clause], facts: Collection[Indicator]) -> bool:
    """Whether these clauses may pass an event to one of the `PLACE_FACTS`.

    A variable is taken for an event if it is an event's argument of one of the `facts`, or is
    linked to such a variable through the clauses' own predicates or any other goal.
    """
    own = {clause.head.indicator for clause in clauses if isinstance(clause.head, Compound)}
    links: list[tuple[object, object]] = []
    wanted = set[object]()
    for number, clause in enumerate(clauses):
        for goal in subterms((clause.head, *clause.body)) if clause.body else ():
            for place, argument in enumerate(goal.args) if isinstance(goal, Compound) else ():
                assert isinstance(goal, Compound)
                if not isinstance(argument, Var) or argument == ANONYMOUS:
                    continue
                variable, position = (number, argument), (*goal.indicator, place)
                if goal.indicator in own:
                    links.append((variable, position))
                elif position in _EVENT_ARGUMENTS:
                    links.append((variable, "event"))
                elif goal.indicator in PLACE_FACTS and place == 0:
                    wanted.add(variable)
                elif goal.indicator not in facts:
                    links.append((variable, (number, id(goal))))
    neighbours = grouped([*links, *((b, a) for a, b in links)])
    reached: list[object] = ["event"]
    for node in reached:
        reached += neighbours.pop(node, ())
    return not wanted.isdisjoint(reached)
