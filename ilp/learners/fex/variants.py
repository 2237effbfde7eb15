"""Syntactic variants: a pattern's trigger word, in the other places that the grammar allows.

The graph of constituents is the grammar. Each path between the trigger's constituent and a noun
group gives an arrangement: "bought X" gives "bought by X" and "X bought". The graph of words
adds what may open a constituent: "bought the X" and "X was bought".
"""

from collections.abc import Iterator
from functools import cache

from case_frames.facts.tables import WINDOW
from case_frames.graphs import END, START, Graphs
from ilp.induction.clauses import Step
from ilp.learners.fex.rules import Bench, FexRule, chain
from ilp.models.rule_set import SPAN
from prolog.terms import Compound, Var

USUAL = 0.1  # The share of the edges out of a node that a usual one has.
_FUNCTION_WORDS = "/det", "/aux", "/part"
_TOKEN = Var("token")
_SIDES = "token_before", "token_after"

Arrangement = tuple[str, tuple[str, ...]]  # A side, and the tags from the filler to the trigger.


class Grammar:
    def __init__(self, graphs: Graphs) -> None:
        self.graphs = graphs
        self.arrangements = cache(self._arrangements)

    def variants(self, rule: FexRule, bench: Bench) -> Iterator[FexRule]:
        """Those that would extract a right candidate which the rule does not."""
        elements = bench.elements
        links = {e: elements.step(e).links for e in sorted(rule.pattern)}
        near = {e for e in links if links[e][0].literal.name in _SIDES}
        rest = rule.pattern - near
        missed = elements.rows(rest) & bench.good & ~rule.rows
        for element in sorted(near) if missed else ():
            test = elements.test(element)
            if element < 0 or test.name not in ("word", "lemma"):
                continue
            for arrangement in self.arrangements(str(test.args[1])):
                placed = map(elements.add, _arranged(test, *arrangement))
                variant = bench.rule([*rest, *placed], rule.common)
                if variant.rows & missed:
                    yield variant

    def _arrangements(self, trigger: str) -> list[Arrangement]:
        """None unless the trigger heads a noun or verb group."""
        if (kind := self.graphs.kinds.get(trigger)) not in ("np", "vp"):
            return []
        ahead = [(*tags, *lead) for tags in self._between(kind, "np") for lead in self._leads("np")]
        behind = [
            (*tags, *lead) for tags in self._between("np", kind) for lead in self._leads(kind)
        ]
        sides = [(_SIDES[0], tags[::-1]) for tags in ahead] + [(_SIDES[1], t) for t in behind]
        return [(side, tags) for side, tags in sides if len(tags) < WINDOW]

    def _leads(self, kind: str) -> list[tuple[str, ...]]:
        """Nothing, or a function word that usually opens such a constituent."""
        graph = self.graphs.words
        opening = {n: e["count"] for n, e in graph[START].items() if n.startswith(f"{kind}/")}
        usual = (node for node, count in opening.items() if count >= USUAL * sum(opening.values()))
        return [(), *((n.partition("/")[2],) for n in usual if n.endswith(_FUNCTION_WORDS))]

    def _between(self, start: str, end: str) -> list[tuple[str, ...]]:
        """For each usual path through constituents of one word, their parts of speech."""
        graph, found = self.graphs.constituents, []
        paths: list[tuple[str, tuple[str, ...]]] = [(start, ())] if start in graph else []
        for kind, tags in paths:  # Grows as it is read.
            for following, edge in graph[kind].items():
                if edge["count"] >= USUAL * graph.out_degree(kind, weight="count"):
                    if following == end:
                        found.append(tags)
                    elif following != END and len(tags) + 1 < WINDOW:
                        paths.append((following, (*tags, self._usual_tag(following))))
        return found

    def _usual_tag(self, kind: str) -> str:
        """The part of speech that most often ends a constituent."""
        ends = self.graphs.words.pred[END]
        own = (node for node in ends if node.startswith(f"{kind}/"))
        return max(own, key=lambda node: ends[node]["count"]).partition("/")[2]


def _arranged(trigger: Compound, side: str, tags: tuple[str, ...]) -> Iterator[Step]:
    tests = [*(("pos", tag) for tag in tags), (trigger.name, trigger.args[1])]
    for distance, (name, value) in enumerate(tests, 1):
        yield chain((side, SPAN, distance, _TOKEN), (name, _TOKEN, value))
