"""The semantic graph and the three syntactic graphs of a corpus.

Siniakov, "Rule-based learning algorithm for fact extraction". Every edge has a `count`.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise
from math import hypot
from typing import TYPE_CHECKING, NamedTuple

from case_frames.language import Language
from case_frames.languages import language_of
from case_frames.semantics.structures import Analysis, Word
from case_frames.semantics.tree import Tree
from prolog.interning import Tables

if TYPE_CHECKING:
    import networkx as nx

START, END = "start", "end"
GRAPH_FACTS = frozenset({"semantic_edge", "semantic_value", "syntactic_edge"})
_HEADS = {"np": ("NOUN", "PROPN"), "vp": ("VERB", "AUX"), "pp": ("ADP",)}


class Constituent(NamedTuple):
    """A flat group of words. A `pp` is the preposition alone, and its noun group follows it."""

    kind: str
    words: tuple[Word, ...]

    @property
    def head(self) -> Word | None:
        """Its last noun, verb or preposition."""
        heads = _HEADS.get(self.kind, ())
        return next((word for word in reversed(self.words) if word.pos in heads), None)


@dataclass(frozen=True)
class Graphs:
    """Each graph is built when it is first read."""

    analyses: Sequence[Analysis]

    @cached_property
    def semantic(self) -> "nx.Graph[str]":
        """Heads of neighbouring constituents. An edge's `length` is 1 / `count`, and a node's
        `values` count the other words of its constituents."""
        import networkx as nx

        graph: nx.Graph[str] = nx.Graph()
        for sentence in self._sentences:
            for part in sentence:
                if head := part.head:
                    if head.lemma not in graph:
                        graph.add_node(head.lemma, values=Counter())
                    others = (w.lemma for w in part.words if w is not head and w.pos != "DET")
                    graph.nodes[head.lemma]["values"].update(others)
        pairs = (pair for s in self._sentences for pair in pairwise(part.head for part in s))
        counts = Counter(tuple(sorted((a.lemma, b.lemma))) for a, b in pairs if a and b)
        for (one, other), count in counts.items():
            graph.add_edge(one, other, count=count, length=1 / count)
        return graph

    @cached_property
    def words(self) -> "nx.DiGraph[str]":
        """The order of parts of speech inside constituents, as `np/det` and `np/noun`."""
        parts = (part for sentence in self._sentences for part in sentence)
        return _orders([f"{p.kind}/{word.pos.lower()}" for word in p.words] for p in parts)

    @cached_property
    def constituents(self) -> "nx.DiGraph[str]":
        """The order of constituents in sentences."""
        return _orders([part.kind for part in sentence] for sentence in self._sentences)

    @cached_property
    def clauses(self) -> "nx.DiGraph[str]":
        """The order of main and subordinate clauses in sentences."""
        return _orders(kinds for analysis in self.analyses for kinds in _clauses(analysis))

    @cached_property
    def kinds(self) -> dict[str, str]:
        """For each head word and its lemma, the kind of constituent that it most often heads."""
        heads = ((head, p.kind) for s in self._sentences for p in s if (head := p.head))
        counts = Counter((w, kind) for head, kind in heads for w in (head.lemma, head.text.lower()))
        return dict(pair for pair, _ in reversed(counts.most_common()))

    def similarity(self, one: str, other: str) -> float:
        """How alike two lemmas' neighbours are, from 0 to 1. Common neighbours count less."""
        first, second = self._neighbours(one), self._neighbours(other)
        shared = sum(weight * second.get(word, 0) for word, weight in first.items())
        return shared and shared / hypot(*first.values()) / hypot(*second.values())

    def add_facts(self, tables: Tables) -> None:
        edges = self.semantic.to_directed(as_view=True).edges(data=True)
        tables.add_terms("semantic_edge", 4, ((a, b, e["count"], e["length"]) for a, b, e in edges))
        nodes = self.semantic.nodes(data=True)
        values = ((head, *value) for head, node in nodes for value in node["values"].items())
        tables.add_terms("semantic_value", 3, values)
        levels = {"words": self.words, "constituents": self.constituents, "clauses": self.clauses}
        orders = (
            (level, a, b, edge["count"])
            for level, graph in levels.items()
            for a, b, edge in graph.edges(data=True)
        )
        tables.add_terms("syntactic_edge", 4, orders)

    def _neighbours(self, lemma: str) -> dict[str, float]:
        graph = self.semantic
        edges = graph[lemma].items() if lemma in graph else ()
        return {word: (edge["count"] / len(graph[word])) ** 0.5 for word, edge in edges}

    @cached_property
    def _sentences(self) -> list[list[Constituent]]:
        return [
            list(_constituents(words, language_of(analysis.language)))
            for analysis in self.analyses
            for _, words in groupby(analysis.words, key=lambda word: word.sentence)
        ]


def _constituents(sentence: Iterable[Word], language: Language) -> Iterator[Constituent]:
    for kind, run in groupby(sentence, key=language.constituent_kind):
        words: list[Word] = []
        for word in run:
            if words and (kind == "pp" or language.opens_constituent(word, words[-1])):
                yield Constituent(kind, tuple(words))
                words = []
            words.append(word)
        yield Constituent(kind, tuple(words))


def _clauses(analysis: Analysis) -> Iterator[list[str]]:
    """For each sentence, the kinds of the clauses that its words pass through."""
    words, owner, kinds = analysis.words, {}, language_of(analysis.language).clause_kinds
    for index in Tree(analysis.document.lined_text, words).top_down:
        word = words[index]
        if word.head == index:
            owner[index] = index, "main"
        elif word.pos in _HEADS["vp"] and word.dep in kinds:
            owner[index] = index, kinds[word.dep]
        else:
            owner[index] = owner[word.head]
    spoken = (index for index in sorted(owner) if words[index].pos != "PUNCT")
    for _, sentence in groupby(spoken, key=lambda index: words[index].sentence):
        yield [kind for (_, kind), _ in groupby(owner[index] for index in sentence)]


def _orders(sequences: Iterable[Sequence[str]]) -> "nx.DiGraph[str]":
    import networkx as nx

    counts = Counter(pair for sequence in sequences for pair in pairwise([START, *sequence, END]))
    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_edges_from((a, b, {"count": count}) for (a, b), count in counts.items())
    return graph
