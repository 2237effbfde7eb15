"""The smallest repair of a theory: divide it into faulty parts, and search each in turn.

Two wrong targets are in one part if they may call the same predicate of the theory. A fault in a
helper is thus judged on the examples of all its callers, and mended once.
"""

from collections import Counter
from contextlib import closing
from math import inf

import networkx as nx

from ilp.revision.elements import all_elements
from ilp.revision.hill_climbing import Session
from ilp.revision.repair.effort import BRIEF
from ilp.revision.repair.part_search import PartSearch
from ilp.revision.theory.induction import TheoryInducer
from ilp.revision.theory.screening import Screen
from ilp.tasks.program import Indicator
from prolog.deadline import seconds_left

SHARE = 0.9  # Of the time. Hill climbing has the rest, for a theory that has no exact repair.
Part = frozenset[Indicator]


def smallest_repair(session: Session, inducer: TheoryInducer) -> bool:
    """Make the best repair that the search finds. True if it is exact, and proved the smallest.

    Every part but the last gets a brief search first, so that a hard one holds up no other.
    """
    steps = len(session.steps)
    if not _make_forced_deletions(session):
        return False
    is_smallest = len(session.steps) == steps
    waiting = sorted(_faulty_parts(inducer).items(), key=lambda pair: len(pair[0]))
    put_off: set[Part] = set()
    while waiting:
        (part, errors), parts = waiting.pop(0), _faulty_parts(inducer)
        if all(each.isdisjoint(part) for each in parts):
            continue
        others = frozenset().union(*(each for each in parts if each.isdisjoint(part)))
        search = PartSearch(session, inducer, part, others)
        is_brief = bool(waiting) and part not in put_off
        share = max(1 / (1 + len(waiting)), errors / (errors + sum(n for _, n in waiting)))
        with closing(search):
            search.run(BRIEF if is_brief else inf, SHARE * share * seconds_left())
        if is_brief and not search.is_done:
            if len(search.repairs.best.wrong) > errors / 4:
                session.go_to(search.repairs.root.steps)
            else:  # It is most of the repair, and the next search goes on from it.
                is_smallest = False
            put_off.add(part)
            waiting.append((part, errors))
        else:
            is_smallest &= search.is_smallest
    return is_smallest and not session.rules.wrong


def _make_forced_deletions(session: Session) -> bool:
    """False if the bias leaves the best repair to the user, so that no other should replace it."""
    tables = map(session.search.drafter.table, all_elements(session.rules.clauses))
    if not any(row.asks or row.is_forced for table in tables for row in table.rows or ()):
        return True
    while found := session.search.proposals(session.wrong, thorough=False):
        if found[0].asks or not all(row.is_forced for row in found[0].rows):
            return not found[0].asks
        session.accept(found[0])
    return True


def _faulty_parts(inducer: TheoryInducer) -> dict[Part, int]:
    """Each with the number of its wrong examples."""
    rules = inducer.rules
    wrong = Counter(rules.goals[number].indicator for number in Screen(rules).wrong)
    graph: nx.Graph[Indicator] = nx.Graph()
    for target in sorted(wrong):
        nx.add_star(graph, [target, *rules.beneath([target])])
    return {frozenset(each): sum(wrong[p] for p in each) for each in nx.connected_components(graph)}
