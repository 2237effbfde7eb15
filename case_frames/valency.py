"""Reads valency dictionaries. The language is in `docs/reference/case-frames.md`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from case_frames.language import Language
from case_frames.languages import DEFAULT, language_of
from case_frames.semantics.structures import (
    ANY_VERB,
    MODALITIES,
    ROLES,
    Case,
    Implication,
    Reading,
    Readings,
    Valency,
)
from prolog.errors import Place, SortalError, suggestion
from prolog.support.files import FilePath, read_text
from sorts import Hierarchy, wordnet
from sorts.grammars import MOST_SUGGESTIONS, Grammar, Production, refuse, rule

VERSION = "1"


def english(hierarchy: Hierarchy | None = None) -> Valency:
    """The general English dictionary that ships with Sortal."""
    return shipped_valency(language_of("en"), hierarchy)


def shipped_valency(language: Language, hierarchy: Hierarchy | None = None) -> Valency:
    """A language's dictionary. Its sorts are WordNet's, under their names in `hierarchy`."""
    shipped = _shipped(language)
    if hierarchy is None or not hierarchy.lexicon.renamed:
        return shipped
    name = hierarchy.from_wordnet

    def renamed(reading: Reading) -> Reading:
        cases = (case._replace(sorts=tuple(map(name, case.sorts))) for case in reading.cases)
        return Reading(reading.sense and name(reading.sense), tuple(cases))

    def entries(layers: tuple[Readings, ...]) -> tuple[Readings, ...]:
        return tuple(tuple(map(renamed, layer)) for layer in layers)

    verbs = {verb: entries(layers) for verb, layers in shipped.verbs.items()}
    sorts = {name(sort): entries(layers) for sort, layers in shipped.sorts.items()}
    return replace(shipped, verbs=verbs, sorts=sorts)


@cache
def _shipped(language: Language) -> Valency:
    path = language.valency_file
    return parse_valency(path.read_text(encoding="utf-8"), wordnet(), path, language=language)


def valency_source(path: FilePath, language: Language = DEFAULT) -> str:
    """The text of a valency file, or the translation of a folder of VerbNet classes."""
    return language.translate_valency(Path(path)) if Path(path).is_dir() else read_text(path)


def parse_valency(
    text: str,
    hierarchy: Hierarchy,
    file: Place = None,
    base: Valency | None = None,
    *,
    language: Language = DEFAULT,
) -> Valency:
    """Read a dictionary, whose entries extend those of `base` and win over them."""
    base = base or Valency()
    statements, errors = LANGUAGE.parse_each(text, file)
    builder = _Builder(hierarchy, file, errors, language.markers)
    for statement in statements:
        builder.add(statement)
    refuse(errors)
    implied = {w: base.implications.get(w, {}) | own for w, own in builder.implications.items()}
    return Valency(
        _layered(builder.verbs, base.verbs),
        _layered(builder.sorts, base.sorts),
        {**base.nouns, **builder.nouns},
        base.support | builder.support,
        {**base.implications, **implied},
    )


def _layered(
    new: Mapping[str, list[Reading]], old: Mapping[str, tuple[Readings, ...]]
) -> dict[str, tuple[Readings, ...]]:
    return {**old, **{key: (tuple(readings), *old.get(key, ())) for key, readings in new.items()}}


class _Name(NamedTuple):
    text: str
    line: int

    @property
    def word(self) -> str:
        return self.text.lower().replace(" ", "_")


class _Statement(NamedTuple):
    kind: str
    subjects: list[_Name]
    values: list[_Name]
    cases: list[tuple[_Name, list[_Name], list[_Name]]]
    implications: Sequence[tuple[list[_Name], _Name, _Name]] = ()


@dataclass
class _Builder:
    hierarchy: Hierarchy
    file: Place
    errors: list[SortalError]
    markers: frozenset[str]
    unions: dict[str, tuple[str, ...]] = field(default_factory=dict)
    verbs: dict[str, list[Reading]] = field(default_factory=dict)
    sorts: dict[str, list[Reading]] = field(default_factory=dict)
    nouns: dict[str, str] = field(default_factory=dict)
    support: set[str] = field(default_factory=set)
    implications: dict[str, dict[str, Implication]] = field(default_factory=dict)

    def add(self, statement: _Statement) -> None:
        kind, subjects, values, written, implications = statement
        words = [name.word for name in subjects]
        cases = tuple(self._case(*case) for case in written)
        if kind == "verbs":
            reading = Reading(next(self._sorts(values), None), cases)
            for verb in words:
                self.verbs.setdefault(verb, []).append(reading)
        elif kind == "sorts":
            for sort in self._sorts(subjects) if subjects else [ANY_VERB]:
                self.sorts.setdefault(sort, []).append(Reading(None, cases))
        elif kind == "nouns":
            self.nouns.update(dict.fromkeys(words, values[0].word))
        elif kind == "implications":
            own = {marker: each for parts in implications for marker, each in self._implied(*parts)}
            for word in words:
                self.implications.setdefault(word, {}).update(own)
        elif kind == "union":
            self.unions[subjects[0].text] = tuple(dict.fromkeys(self._sorts(values)))
        elif self._known(subjects[0], "declaration", ("support", "version")) == "support":
            self.support.update(name.word for name in values)
        elif words == ["version"] and [name.text for name in values] != [VERSION]:
            cause = f"this is version {values[0].text} of the valency format, not {VERSION}"
            self._complain(cause, values[0], "Upgrade Sortal.")

    def _case(self, role: _Name, markers: list[_Name], sorts: list[_Name]) -> Case:
        return Case(
            self._known(role, "role", ROLES),
            tuple(self._known(marker, "marker", self.markers) for marker in markers),
            tuple(self._sorts(sorts)),
        )

    def _implied(self, markers: list[_Name], *values: _Name) -> list[tuple[str, Implication]]:
        known = (self._known(value, "modality", (*MODALITIES, "ended")) for value in values)
        implication, allowed = Implication(*known), {*self.markers, "content"}
        return [(self._known(marker, "marker", allowed), implication) for marker in markers]

    def _known(self, name: _Name, what: str, known: Iterable[str]) -> str:
        if name.word not in known:
            remedy = suggestion(name.word, known) or f"Use one of {', '.join(sorted(known))}."
            self._complain(f"{name.text} is not a {what}", name, remedy)
        return name.word

    def _sorts(self, names: list[_Name]) -> Iterator[str]:
        for name in names:
            if name.text in self.unions:
                yield from self.unions[name.text]
            elif name.text in self.hierarchy:
                yield self.hierarchy.canonical(name.text)
            else:
                self._complain(f"{name.text} is not a sort", name, self._nearest_sort(name.text))

    def _nearest_sort(self, text: str) -> str:
        is_early = len(self.errors) < MOST_SUGGESTIONS
        near = is_early and (suggestion(text, self.unions) or self.hierarchy.suggest(text))
        return near or "Declare it in a .sorts file."

    def _complain(self, cause: str, name: _Name, remedy: str) -> None:
        self.errors.append(SortalError(cause, self.file, name.line, remedy))


@rule("statement : names ':' cases '.'", "statement : names '(' name ')' ':' cases '.'")
def _verbs(p: Production) -> None:
    p[0] = _Statement("verbs", p[1], [p[3]] if len(p) == 8 else [], p[len(p) - 2])


@rule("statement : '<' names '>' ':' cases '.'", "statement : '*' ':' cases '.'")
def _verb_sorts(p: Production) -> None:
    p[0] = _Statement("sorts", p[2] if len(p) == 7 else [], [], p[len(p) - 2])


@rule("statement : names ARROW name '.'")
def _nouns(p: Production) -> None:
    p[0] = _Statement("nouns", p[1], [p[3]], [])


@rule("statement : names IMPLIES implications '.'")
def _implications(p: Production) -> None:
    p[0] = _Statement("implications", p[1], [], [], p[3])


@rule("implication : choices name '/' name")
def _implication(p: Production) -> None:
    p[0] = (p[1], p[2], p[4])


@rule("statement : name '=' choices '.'")
def _union(p: Production) -> None:
    p[0] = _Statement("union", [p[1]], p[3], [])


@rule("statement : name names '.'")
def _declaration(p: Production) -> None:
    p[0] = _Statement("declaration", [p[1]], p[2], [])


@rule("case : name choices", "case : name choices '(' choices ')'")
def _case(p: Production) -> None:
    p[0] = (p[1], p[2], p[4] if len(p) == 6 else [])


@rule(
    *("names : name", "names : names ',' name"),
    *("choices : name", "choices : choices '|' name"),
    *("cases : case", "cases : cases ',' case"),
    *("implications : implication", "implications : implications ',' implication"),
)
def _list(p: Production) -> None:
    p[0] = p[1] if len(p) == 4 else []
    p[0].append(p[len(p) - 1])


@rule("name : NAME", "name : QUOTED")
def _name(p: Production) -> None:
    p[0] = _Name(p[1].strip('"'), p.lineno(1))


LANGUAGE = Grammar(
    tokens={
        "ARROW": "->",
        "IMPLIES": "=>",
        "NAME": r"\w(?:[\w']|-(?!>))*(?:\.[nv]\.\d+)?",
        "QUOTED": r'"[^"\n]+"',
    },
    literals=".,:|()<>*=/",
    rules=[
        *(_verbs, _verb_sorts, _nouns, _implications, _union, _declaration),
        *(_case, _implication, _list, _name),
    ],
    descriptions={"ARROW": "'->'", "IMPLIES": "'=>'", "NAME": "a name", "QUOTED": "a quoted name"},
    remedy="An entry looks like this: carry: n1 subject(person), n2 object, n5 to|into(location).",
)
