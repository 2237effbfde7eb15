"""What a store keeps of one document. None of it depends on the other documents of a batch."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from textwrap import shorten
from typing import NamedTuple

from case_frames.documents import Document, GivenParse
from case_frames.facts.entities import named_in
from case_frames.facts.tables import Facts
from case_frames.languages import DEFAULT, language_of
from case_frames.semantics.entities import NAMED, Entity
from case_frames.semantics.identity import Named
from case_frames.semantics.structures import POLARITIES, Analysis
from case_frames.semantics.tree import Tree
from ilp.extraction.rows import Extraction
from ilp.extraction.stored_facts import PackedFacts, pack
from prolog.interning import Tables
from prolog.support.grouping import grouped
from sorts import Hierarchy

LONGEST_TITLE = 120
_HEADER = re.compile(rf"^{DEFAULT.title_fields}:[ \t]*(\S.*)", re.IGNORECASE | re.MULTILINE)


class Context(NamedTuple):
    """What is known of an extraction beyond its row. Without its document, that is the entity."""

    entity: Entity
    polarity: str | None = None  # Of its record.
    sentence_start: int | None = None
    sentence_end: int | None = None


@dataclass(frozen=True, slots=True)
class Result:
    """If `rows` or `facts` is None, it was not computed, and the store keeps what it has."""

    document: str
    title: str
    text: str
    digest: str  # Of what it was made from.
    rows: tuple[Extraction, ...] | None = None
    contexts: tuple[Context, ...] = ()  # One for each row.
    facts: PackedFacts | None = None
    named: tuple[Named, ...] = ()
    parse: GivenParse | None = None  # The one that the facts were made from, if it was given.


def extraction_results(
    facts: Facts, rows: Iterable[Extraction], digests: Mapping[str, str] | None = None
) -> list[Result]:
    """A result for each document of a batch, even one with no rows."""
    by_document = grouped((row.document, row) for row in rows)
    results = []
    for analysis in facts.analyses:
        own = tuple(by_document[analysis.document.id])
        contexts = _ContextFinder(analysis, facts.hierarchy).contexts(own) if own else ()
        heading = _heading(analysis.document, digests)
        results.append(Result(*heading, own, contexts, named=named_in(analysis)))
    return results


def fact_results(
    facts: Facts, digests: Mapping[str, str] | None = None, tables: Tables | None = None
) -> list[Result]:
    """The facts of each document of a batch. `tables` are those of a model applied to it."""
    facts.provide()
    packed = pack(facts.tables if tables is None else tables, facts.names, facts.hierarchy)
    pairs = zip(facts.analyses, packed, strict=True)
    return [
        Result(
            *_heading(analysis.document, digests),
            facts=own,
            named=named_in(analysis),
            parse=analysis.document.parse,
        )
        for analysis, own in pairs
    ]


def _heading(document: Document, digests: Mapping[str, str] | None) -> tuple[str, str, str, str]:
    return document.id, title_of(document), document.text, digests[document.id] if digests else ""


def bare_contexts(rows: Sequence[Extraction]) -> list[Context]:
    """The contexts of one document's rows, when its text is not available."""
    entities = [DEFAULT.entity_of_text(row.text) for row in rows]
    return [Context(each) for each in DEFAULT.with_full_names(entities)]


def title_of(document: Document) -> str:
    """Its title element or header, or else its first line."""
    text = document.text
    marked = (
        text[element.start : element.end]
        for name in ("title", "headline", "h1")
        for element in document.elements
        if element.name.lower() == name
    )
    header = _HEADER.search(text.lstrip()[:2000].split("\n\n")[0])
    lines = *marked, header[1] if header else "", text.lstrip().partition("\n")[0]
    title = " ".join(next((line for line in lines if line.strip()), "")[:1000].split())
    cut = shorten(title, LONGEST_TITLE, placeholder="…")
    return title[:LONGEST_TITLE] if cut == "…" else cut


class _ContextFinder:
    def __init__(self, analysis: Analysis, hierarchy: Hierarchy) -> None:
        self.analysis, self.words = analysis, analysis.words
        self.language = language_of(analysis.language)
        self.mentions = self.language.mentions(analysis, hierarchy)
        self.tree = Tree(analysis.document.text, analysis.words)
        self.sentences: dict[int, tuple[int, int]] = {}
        for word in self.words:
            start, _ = self.sentences.get(word.sentence, (word.start, 0))
            self.sentences[word.sentence] = start, word.end

    def contexts(self, rows: Sequence[Extraction]) -> tuple[Context, ...]:
        entities = self.language.with_full_names(
            [self.mentions.entity(row.start, row.end) for row in rows]
        )
        sentences = list(map(self._sentence, rows))
        together = grouped(((r.template, r.record, sentences[at]), r) for at, r in enumerate(rows))
        for at, row in enumerate(rows):
            near = together[row.template, row.record, sentences[at]]
            later = (other.text for other in near if other.start >= row.end)
            entities[at] = self.language.kept_apart(row.text, entities[at], later)
        records = grouped(((r.template, r.record), (r, entities[at])) for at, r in enumerate(rows))
        polarity = {record: self._polarity(fills) for record, fills in records.items()}
        return tuple(
            Context(entity, polarity[row.template, row.record], *sentence)
            for row, entity, sentence in zip(rows, entities, sentences, strict=True)
        )

    def _sentence(self, row: Extraction) -> tuple[int, int]:
        if not (words := self.mentions.words(row.start, row.end)):
            return row.start, row.end
        first, last = (self.sentences[self.words[at].sentence] for at in (words[0], words[-1]))
        return min(first[0], row.start), max(last[1], row.end)

    def _polarity(self, fills: Sequence[tuple[Extraction, Entity]]) -> str:
        """A record's polarity in the sentence with most of its entities. Headlines lose a tie."""
        named = [fill for fill in fills if fill[1].kind == "name"]
        if len({entity.core for _, entity in named}) < 2:
            named = [fill for fill in fills if fill[1].kind in (*NAMED, "thing")]
        heads: dict[int, dict[str, int]] = defaultdict(dict)
        for row, entity in named or fills:
            if words := self.mentions.words(row.start, row.end):
                outer = (at for at in reversed(words) if self.words[at].head not in words)
                head = next(outer, words[-1])
                heads[self.words[head].sentence].setdefault(entity.core, head)
        if len(heads) > 1:
            for row, entity in named:
                if mention := self.mentions.mention(row.start, row.end):
                    for sentence in heads.keys() & self._aliases[mention.entity].keys():
                        alias = self._aliases[mention.entity][sentence]
                        heads[sentence].setdefault(entity.core, alias)
        best = min(heads, key=lambda s: (-len(heads[s]), self._is_headline(s), s), default=0)
        chosen = list(heads[best].values())
        return POLARITIES[self.language.is_called_off(self.analysis, self.tree, chosen)]

    @cached_property
    def _aliases(self) -> dict[int, dict[int, int]]:
        """For each entity, the head of its first mention in each sentence."""
        found: dict[int, dict[int, int]] = defaultdict(dict)
        for mention in self.analysis.mentions:
            found[mention.entity].setdefault(self.words[mention.head].sentence, mention.head)
        return found

    def _is_headline(self, sentence: int) -> bool:
        return self.analysis.document.text[slice(*self.sentences[sentence])].isupper()
