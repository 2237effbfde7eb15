"""Learning without annotations: the schema file, and the initial patterns that it gives.

A schema is a TOML file with a table that describes each slot. Patterns are generated from that
description, a thesaurus and the corpus's semantic graph.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from case_frames.facts.tables import WINDOW, Facts
from case_frames.facts.tokens import WORDNET_POS, split
from case_frames.graphs import Graphs
from case_frames.semantics.structures import ROLES
from ilp.engine.bindings import Bindings, match
from ilp.induction.clauses import Step, Steps, goals
from ilp.learners.examples import SlotExamples, filler_shapes
from ilp.learners.fex.rules import chain
from ilp.learners.problem import Training
from ilp.models.features.candidates import Classes, add_candidates
from ilp.models.features.tuples import token_range
from ilp.models.rule_set import SPAN
from prolog.errors import SortalError, suggestion
from prolog.interning import Floats, Ids, Mask, number_rows
from prolog.support.files import FilePath, read_text
from prolog.support.toml_text import parse_toml
from prolog.terms import Var
from sorts import Hierarchy, verbs_of, word_key
from sorts.grammars import refuse

VERSION = 1
MAX_CHARACTERS, MAX_ENTRIES = 100_000, 100
SYNTAX = "name", "full name", "short name", "noun phrase", "value", "word"
_KEYS = "denotation", "syntax", "roles", "sorts", "terms", "several"
_ROLE_CODES = {name: code for code, name in ROLES.items()} | {code: code for code in ROLES}

# A pattern's confidence before any verdict, by how its filler is related to its term.
IN_ROLE, BESIDE, THROUGH_NOUN, UNTIED = 0.6, 0.4, 0.35, 0.2
SYNONYM = 0.8  # The share of that confidence which a synonym of the term gets.
SIMILAR = 0.1  # In the semantic graph, for words that share only a rarer sense.

_EVENT, _THING, _TOKEN, _MARKER = Var("event"), Var("thing"), Var("token"), Var("marker")
_NAME, _MAIN = chain(("mention_kind", SPAN, "name")), chain(("main_mention", SPAN))
_CATEGORIES: dict[str, Steps] = {
    "name": (_NAME,),
    "full name": (_NAME, _MAIN),
    "short name": (_NAME, _MAIN._replace(negated=True)),
    "noun phrase": (chain(("mention_kind", SPAN, "nominal")),),
    "value": (chain(("mention_kind", SPAN, "value")),),
}


@dataclass(frozen=True)
class Description:
    slot: str
    denotation: tuple[str, ...]
    syntax: tuple[str, ...]
    sorts: tuple[str, ...]
    terms: tuple[tuple[str, tuple[str, ...]], ...]  # Each with the filler's roles beside it.
    several: bool


def read_schema(path: FilePath, hierarchy: Hierarchy) -> list[Description]:
    """All problems are reported together, each with its line."""
    reader = _Reader(read_text(path), path, hierarchy)
    tables = reader.tables()
    found = [reader.description(slot, table) for slot, table in tables.items()]
    refuse(reader.problems)
    if not found:
        remedy = 'Start one with [buyer], and then denotation = "buyer".'
        raise SortalError("this schema describes no slot", path, remedy=remedy)
    return found


class _Reader:
    def __init__(self, text: str, path: FilePath, hierarchy: Hierarchy) -> None:
        self.text, self.path, self.hierarchy = text, path, hierarchy
        self.problems: list[SortalError] = []

    def tables(self) -> dict[str, dict[str, Any]]:
        content = parse_toml(self.text.replace("\xa0", " "), self.path, "schema", MAX_CHARACTERS)
        for name, value in content.items():
            if name.lower() == "version" and not isinstance(value, dict):
                if str(value) != str(VERSION):
                    self.problem("", name, f"this schema has version {value!r:.20}, not {VERSION}")
            elif not isinstance(value, dict) or not name.strip():
                remedy = "Start each slot with [its_name]."
                self.problem("", name, f"{name!r} is not a slot", remedy)
        tables = {name: value for name, value in content.items() if isinstance(value, dict)}
        for name, times in Counter(map(str.lower, tables)).items():
            if times > 1:
                self.problem(name, "", f"{name} is described twice", "Rename one.")
        return tables

    def description(self, slot: str, written: dict[str, Any]) -> Description:
        table = {self.choice(slot, key, key, _KEYS): value for key, value in written.items()}
        if len(table) < len(written):
            self.problem(slot, "", f"{slot} has a key twice", "Keep one.")
        denotation, syntax, roles, sorts, terms = (self.words(slot, k, table) for k in _KEYS[:5])
        if table.get("denotation", []) == []:
            remedy = 'Add denotation = "a word for what it holds".'
            self.problem(slot, "", f"{slot} has no denotation", remedy)
        if not isinstance(several := table.get("several", False), bool):
            self.problem(slot, "several", "several must be true or false, without quotes")
        codes = tuple(self.role(slot, "roles", role) for role in roles)
        with_roles = (map(str.strip, term.lower().partition(":")) for term in terms)
        return Description(
            slot,
            tuple(word.lower() for word in denotation),
            tuple(self.choice(slot, "syntax", s, SYNTAX) for s in syntax or ("name", "value")),
            tuple(self.sort(slot, sort) for sort in sorts),
            tuple((t, (self.role(slot, "terms", r),) if r else codes) for t, _, r in with_roles),
            bool(several),
        )

    def words(self, slot: str, key: str, table: dict[str, Any]) -> tuple[str, ...]:
        values = value if isinstance(value := table.get(key, []), list) else [value]
        if not all(isinstance(each, str) and each.partition(":")[0].strip() for each in values):
            self.problem(slot, key, f"{key} must be a word in quotes, or a list of them")
        elif len(values) > MAX_ENTRIES:
            self.problem(slot, key, f"{key} has more than {MAX_ENTRIES} entries", "Use a sort.")
        elif listed := [each for each in values if re.search(r"[,;] ", each)]:
            remedy = 'Give each word its own quotes, as in ["buy", "sell"].'
            self.problem(slot, key, f"{listed[0]!r:.60} is several entries in one", remedy)
        else:
            return tuple(dict.fromkeys(" ".join(each.split()) for each in values))
        return ()

    def role(self, slot: str, key: str, name: str) -> str:
        return _ROLE_CODES.get(self.choice(slot, key, name, _ROLE_CODES), name)

    def sort(self, slot: str, name: str) -> str:
        for spelling in name, name.lower().replace(" ", "_"):
            if spelling in self.hierarchy:
                return self.hierarchy.canonical(spelling)
        remedy = self.hierarchy.suggest(name) or "Declare it in a file for --sorts."
        self.problem(slot, "sorts", f"{name} is not a sort", remedy)
        return name

    def choice(self, slot: str, key: str, given: str, known: Collection[str]) -> str:
        if (word := given.lower()) not in known:
            remedy = suggestion(word, known) or f"Use one of {', '.join(known)}."
            self.problem(slot, key, f"{given!r:.60} has no meaning here", remedy)
        return word

    def problem(self, slot: str, key: str, cause: str, remedy: str | None = None) -> None:
        """Record an error, at the key's line under the slot's header."""
        start = 0
        for opening, name in (r"\[", slot), ("", key):
            pattern = re.compile(rf"(?im)^[ \t]*{opening}[ \t\"']*{re.escape(name)}(?!\w)")
            if name and (found := pattern.search(self.text, start)):
                start = found.start()
        line = self.text.count("\n", 0, start) + 1
        self.problems.append(SortalError(cause, self.path, line, remedy))


@dataclass(frozen=True, eq=False)
class SeedRule:
    """A pattern, and its confidence so far."""

    steps: Steps
    trust: float


class Generator:
    def __init__(self, training: Training, graphs: Graphs) -> None:
        self.facts, self.database, self.graphs = training.facts, training.database, graphs
        self.hierarchy = training.knowledge.hierarchy
        self.classes = Classes(self.facts.tokens)
        self.lemmas = {word.text.lower(): word.lemma for word in self.facts.tokens.words}
        self.vocabulary: dict[str, dict[str, tuple[str, ...]]] = {"n": {}, "v": {}}
        for lemma, pos in dict.fromkeys((w.lemma, w.pos) for w in self.facts.tokens.words):
            if pos in ("NOUN", "VERB"):
                part = WORDNET_POS[pos]
                self.vocabulary[part][lemma] = self.hierarchy.senses(lemma, part)

    def examples(self, description: Description) -> tuple[SlotExamples, list[SeedRule]]:
        """Candidates, labelled by the description's patterns, and the patterns that match any."""
        facts, tokens, slot = self.facts, self.facts.tokens, description.slot
        words = self._occurrences(description) if "word" in description.syntax else {}
        spans = np.unique(np.concatenate([facts.mention_ids, *words.values()]))
        seeds = [SeedRule((chain(("wording", SPAN, text)),), _trust(text)) for text in words]
        seeds += self._seeds(description, tied=True)
        found = self._matches(seeds, spans) or self._matches(self._seeds(description, False), spans)
        ids = spans[np.unique(np.concatenate([np.empty(0, np.intp), *found.values()]))]
        shapes = filler_shapes(self.classes, *token_range(facts, ids))
        candidates = add_candidates(facts, self.classes, {slot: shapes})[slot]
        found = self._matches(list(found), candidates.ids)
        doubt = np.ones(len(candidates.ids))
        for seed, rows in found.items():
            doubt[rows] *= 1 - seed.trust
        group = np.arange(len(doubt)) if description.several else tokens.document[candidates.first]
        positive = _likeliest(facts, candidates.ids, group, doubt)
        decoder, expected = "many" if description.several else "one", len(set(group[positive]))
        labels = positive, ~positive, group, expected
        return SlotExamples(slot, decoder, shapes, False, candidates, *labels, 1), list(found)

    def _matches(self, seeds: Sequence[SeedRule], spans: Ids) -> dict[SeedRule, Ids]:
        every = Bindings.of({SPAN: spans})
        found = {seed: match(self.database, every, goals(seed.steps)).example for seed in seeds}
        return {seed: rows for seed, rows in found.items() if len(rows)}

    def _seeds(self, description: Description, tied: bool) -> list[SeedRule]:
        """Each combination of a syntactic category, a semantic one and a relation to a term."""
        categories = [_CATEGORIES[name] for name in description.syntax if name != "word"]
        sorts: list[Steps] = [(chain(("isa", SPAN, sort)),) for sort in description.sorts] or [()]
        ties = list(self._ties(description)) if tied else [SeedRule((), UNTIED)]
        held = self._matches(ties, self.facts.mention_ids) if categories else {}
        trust: dict[tuple[object, ...], SeedRule] = {}
        for category, sort, tie in product(categories, sorts, held):
            steps = (*category, *sort, *tie.steps)
            trust.setdefault(tuple(goals(steps)), replace(tie, steps=steps))
        return list(trust.values())

    def _ties(self, description: Description) -> Iterator[SeedRule]:
        terms = [*description.terms, *((word, ()) for word in description.denotation)]
        for term, roles in terms:
            yield from (SeedRule((step,), trust) for step, trust in self._tied(term, roles))
        for term, roles in terms:
            for synonym in self.synonyms(term, "v" if roles else "n"):
                ties = self._tied(synonym, roles)
                yield from (SeedRule((step,), trust * SYNONYM) for step, trust in ties)

    def _tied(self, term: str, roles: Sequence[str]) -> Iterator[tuple[Step, float]]:
        lemma = word_key(" ".join(self.lemmas.get(word, word) for word in term.split()))
        verbs = dict.fromkeys([word_key(term), lemma, *verbs_of(lemma)[:1]])
        noun = "link", _THING, _MARKER, SPAN
        for role, verb in product(roles, verbs):
            event = "predicate", _EVENT, verb
            yield chain(("role", _EVENT, role, SPAN), event), IN_ROLE
            yield chain(noun, ("role", _EVENT, role, _THING), event), THROUGH_NOUN
        if not roles:
            yield chain(noun, ("head_word", _THING, lemma)), BESIDE
            test = ("lemma", _TOKEN, term) if term == lemma else ("word", _TOKEN, term.split()[-1])
            for side, distance in product(("token_before", "token_after"), range(1, WINDOW)):
                yield chain((side, SPAN, distance, _TOKEN), test), BESIDE

    def synonyms(self, term: str, pos: str) -> list[str]:
        """Corpus words with the term's commonest sense, or any sense and similar neighbours."""
        senses = self.hierarchy.senses(term, pos)
        return [
            word
            for word, own in self.vocabulary[pos].items()
            if word != term and not set(own).isdisjoint(senses)
            if own[0] == senses[0] or self.graphs.similarity(term, word) >= SIMILAR
        ]

    def _occurrences(self, description: Description) -> dict[str, Ids]:
        """The occurrences of the denotation and its synonyms, by their wording."""
        synonyms = (s for w in description.denotation for p in "nv" for s in self.synonyms(w, p))
        tokens, found = self.facts.tokens, defaultdict(list)
        for phrase in dict.fromkeys([*description.denotation, *synonyms]):
            for first, last in self._places(phrase):
                number, start, end = tokens.document[first], tokens.start[first], tokens.end[last]
                wording = " ".join(tokens.documents[number].text[start:end].lower().split())
                found[wording].append((number, start, end))
        return {text: self.facts.spans(*np.array(spans).T) for text, spans in found.items()}

    def _places(self, phrase: str) -> Iterator[tuple[int, int]]:
        """The first and last tokens of a phrase as it is written, or of any form of a word."""
        tokens, words = self.facts.tokens, split(phrase)
        for first, word in enumerate(tokens.lower):
            if word == words[0] and tokens.lower[first : first + len(words)] == words:
                if tokens.document[first] == tokens.document[last := first + len(words) - 1]:
                    yield first, last
            elif self.lemmas.get(word) == phrase:
                yield first, first


def _trust(wording: str) -> float:
    """A phrase is less ambiguous than a word."""
    return IN_ROLE if " " in wording else BESIDE


def _likeliest(facts: Facts, ids: Ids, group: Ids, doubt: Floats) -> Mask:
    """The best matched candidate of each group, and the others there with its text."""
    order = np.lexsort([doubt, group])
    best = order[np.unique(group[order], return_index=True)[1]]
    _, answer = number_rows([group, facts.extents(ids)[2]], len(ids))
    return np.isin(answer, answer[best[doubt[best] < 1]])
