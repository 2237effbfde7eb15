"""The Prolog file of facts: which predicates it holds, and how it is written.

Many things have the same sorts, and many roles the same mentions. So `isa/2`, `role/3` and
`link/3` are written as numbered sets and a rule, and so is `sentence_text/2`. A set is a list of
distinct items, and a thing has one set, so the rule gives each answer once.
`docs/reference/facts.md` has the layout.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TextIO

import numpy as np

from case_frames.facts.optional import OPTIONAL, SENTENCE_TEXT
from prolog.errors import SortalError, suggestion
from prolog.interning import Indicator, Tables
from prolog.support.grouping import grouped
from prolog.terms import Term, format_indicator, format_term, quote_atom

FACTS_VERSION = 2
DOCUMENT, TEXT, FRAME = ("document", 1), ("text", 2), ("frame", 6)
ISA, SUBSORT = ("isa", 2), ("subsort", 2)
MODEL_FACTS = {("candidate", 3), ("dial_fill", 5)}  # What is written with a model has one.
MODEL_GROUP = "model"
SET_ASIDE = "sortal_optional_"
GROUPS = {
    "tokens": "token next_token text span word lemma word_ending shape pos tag dependency "
    "entity_type",
    "spans": "wording first_token last_token token_count token_before token_after line_number "
    "sentence_number paragraph_number starts_line starts_sentence starts_paragraph ends_line "
    "ends_sentence ends_paragraph crosses_line crosses_sentence crosses_paragraph line_opener "
    "opener_above opener_below indented contains form head_token governor overlaps "
    "starts_mention ends_mention occurrences first_occurrence sentence_text",
    "mentions": "mention mention_kind head_word main_mention mention_count alias link denotes "
    "refers_to",
    "frames": "frame predicate tense polarity filler role embeds modality happened",
    "values": "quantity quantity_range calendar_date time_of_day value_span document_date metadata",
    "sorts": "isa subsort",
    "annotations": "annotation annotation_start annotation_end annotation_part",
    "extractions": "extraction record_polarity document_title",
}
# These bring the texts of spans.
_WITH_TEXT = "spans", "mentions", "frames", "values", "annotations"
_PROVED_FROM = {"kind_of": "subsort", "kind_of/2": "subsort", "fill": "model", "fill/5": "model"}

# The predicates that are written as sets, with the arguments that select a set.
_AS_SETS = {
    ISA: "Thing",
    ("role", 3): "Event, Role",
    ("link", 3): "Noun, Marker",
    SENTENCE_TEXT: "Thing",
}
_SET_DECLARATION = ":- dynamic sortal_{0}/{1}, sortal_{0}_set/2, sortal_{0}_item/2.\n"
_SET_RULE = """\
% It also holds of each item of a set. A directive at the end of the file indexes the items.
{name}({key}, Item) :-
    (   var({first}), nonvar(Item)
    ->  sortal_{name}_item(Set, Item), sortal_{name}({key}, Set)
    ;   sortal_{name}({key}, Set), sortal_{name}_item(Set, Item)
    ).
"""
_SET_INDEX = """
:- retractall(sortal_{name}_item(_, _)),
   forall(( sortal_{name}_set(Set, Items), lists:member(Item, Items) ),
          assertz(sortal_{name}_item(Set, Item))).
"""
_SET_ANSWERS = """
:- forall(( sortal_{name}({key}, Set), sortal_{name}_item(Set, Item) ),
          assertz({answer}({key}, Item))),
   retractall(sortal_{name}({key}, _)), retractall(sortal_{name}_set(_, _)).
"""
_FRAME_PARTS = {  # Beside frame/6, these are written as rules.
    ("predicate", 2): "frame(Event, _, Value, _, _, _)",
    ("tense", 2): "frame(Event, _, _, Value, _, _)",
    ("polarity", 2): "frame(Event, _, _, _, Value, _)",
}


@dataclass(frozen=True)
class Selection:
    """The predicates that a file is to hold. None stands for all."""

    predicates: frozenset[Indicator] | None = None
    token_texts: bool = True  # Whether `text/2` holds of tokens as well as spans.

    def __contains__(self, indicator: Indicator) -> bool:
        return self.predicates is None or indicator in self.predicates

    def is_derived(self, indicator: Indicator) -> bool:
        return indicator in _FRAME_PARTS and FRAME in self


def select(
    only: str | Iterable[str], available: Collection[Indicator], of_model: Collection[str] | None
) -> Selection:
    """The selection for some names, indicators and groups. `of_model` is what a model calls."""
    groups = {group: names.split() for group, names in GROUPS.items()}
    groups[MODEL_GROUP] = list(of_model or ())
    parts = ",".join([only] if isinstance(only, str) else only).split(",")
    names = [_PROVED_FROM.get(name, name) for name in map(str.strip, parts) if name]
    if not names:
        raise SortalError("no predicates are named", remedy=f"Name some, or {_group_list()}.")
    chosen: set[Indicator] = set()
    for name in names:
        wanted = groups.get(name, [name])
        found = {key for key in available if key[0] in wanted or format_indicator(*key) == name}
        if not found:
            raise _not_available(name, available)
        chosen |= found
    token_texts = TEXT in chosen or not any(name in _WITH_TEXT for name in names)
    if any(key[0] not in groups["extractions"] for key in chosen):
        chosen |= {DOCUMENT} if token_texts else {DOCUMENT, TEXT}
    return Selection(frozenset(chosen), token_texts)


def group_of(name: str) -> str:
    return next((group for group, names in GROUPS.items() if name in names.split()), MODEL_GROUP)


def _not_available(name: str, available: Collection[Indicator]) -> SortalError:
    bare = name.partition("/")[0]
    if others := [format_indicator(*key) for key in available if key[0] == bare]:
        return SortalError(f"there is no predicate {name}", remedy=f"Did you mean {others[0]}?")
    if name == MODEL_GROUP:
        return SortalError("no model is given whose facts could be chosen", remedy="Give --model.")
    if bare in ("extractions", *GROUPS["extractions"].split()):
        remedy = "Write a store with `sortal extract --out FILE.db`, and give that as the source."
        return SortalError("this source has no extractions", remedy=remedy)
    if DOCUMENT not in available and any(bare in (g, *n.split()) for g, n in GROUPS.items()):
        remedy = "Add the documents' facts to it with `sortal frames DOCUMENTS --out FILE.db`."
        return SortalError(f"this store has no facts, so it has no {name}", remedy=remedy)
    known = [*GROUPS, MODEL_GROUP, *(key[0] for key in available)]
    remedy = suggestion(bare.lower(), known) or f"Name a predicate, or {_group_list()}."
    if any(bare == key[0] for key in OPTIONAL):
        remedy = "Write the facts from the documents, and without a model that defines it."
    if bare in ("candidate", "known_phrase", "known_word", "shortlisted", "dial", "dial_fill"):
        remedy = "It is among the facts that --model adds."
    return SortalError(f"there is no predicate or group called {name}", remedy=remedy)


def _group_list() -> str:
    return f"one of the groups {', '.join(GROUPS)} and {MODEL_GROUP}"


class Printed(NamedTuple):
    """The selected facts of some documents, printed but for the numbers of their sets."""

    facts: dict[Indicator, str]
    sets: dict[Indicator, list[tuple[str, str]]]  # The printed key and items of each.
    links: Sequence[str] = ()  # The `subsort/2` facts, which other documents may have as well.
    program: str = ""  # Prolog that needs no declarations.


def printed(tables: Tables, selection: Selection) -> Printed:
    terms = tables.symbols.terms
    rows = {
        key: table
        for key, table in tables.rows.items()
        if key in selection and not selection.is_derived(key)
    }
    if not selection.token_texts and TEXT in rows:
        things = rows[TEXT][:, 0].tolist()
        rows[TEXT] = rows[TEXT][np.array([not _is_token(terms[n]) for n in things], bool)]
    used = np.unique(np.concatenate([[], *(table.ravel() for table in rows.values())]))
    texts = {n: _argument(terms[n]) for n in used.astype(np.intp).tolist()}
    facts, sets = dict[Indicator, str](), {}
    for key, table in rows.items():
        arguments = _arguments(table, texts)
        if key in _AS_SETS:
            groups = grouped((", ".join(row[:-1]), row[-1]) for row in arguments).items()
            least = 1 if key == SENTENCE_TEXT else 2  # A long text is worth a set of its own.
            sets[key] = [(first, ", ".join(own)) for first, own in groups if len(own) >= least]
            arguments = ((first, *own) for first, own in groups if len(own) < least)
        functor = quote_atom(key[0])
        facts[key] = "".join([f"{functor}({', '.join(row)}).\n" for row in arguments])
    links = facts.get(SUBSORT, "").splitlines(keepends=True)
    return Printed(facts | ({SUBSORT: ""} if links else {}), sets, links)


def _arguments(table: Any, texts: Mapping[int, str]) -> Iterator[tuple[str, ...]]:
    return zip(*(map(texts.__getitem__, column.tolist()) for column in table.T), strict=True)


def _argument(term: Term) -> str:
    return format_term((term,))[1:-1]


def _is_token(thing: Term) -> bool:
    return isinstance(thing, str) and thing.rpartition("#")[2].startswith("t")


@dataclass
class FactWriter:
    """Writes a file part by part. It remembers only what is known about sorts."""

    file: TextIO
    selection: Selection
    _declared: set[Indicator] = field(default_factory=set)
    _links: dict[str, None] = field(default_factory=dict)
    _sort_sets: dict[str, int] = field(default_factory=dict)
    _sets: int = 0

    def __post_init__(self) -> None:
        self.file.write(f"% Documents as facts, from Sortal.\n\nsortal_facts({FACTS_VERSION}).\n")
        if (chosen := self.selection.predicates) is not None:
            listed = ", ".join(format_indicator(*key) for key in sorted(chosen))
            self.file.write(f"% This file has only these predicates.\nsortal_only([{listed}]).\n")
        if not self.selection.token_texts:
            self.file.write("% Spans have text/2, but tokens do not.\nsortal_no_token_texts.\n")
        self.file.write(":- style_check(-discontiguous).\n")

    def add(self, part: Printed) -> None:
        for key, facts in part.facts.items():
            self._declare(key)
            self.file.write(facts)
            if key in part.sets:
                self._add_sets(key[0], part.sets[key], self._sort_sets if key == ISA else {})
        self._links |= dict.fromkeys(part.links)
        self.file.write(part.program)

    def finish(self, available: Iterable[Indicator], runtime: str) -> None:
        """End the file. A selected predicate that had no facts is defined as well."""
        for key in available:
            if key in self.selection:
                self._declare(key)
        self.file.writelines(self._links)
        self.file.writelines(_SET_INDEX.format(name=k[0]) for k in _AS_SETS if k in self._declared)
        self.file.write(f"\n{runtime}")

    def _declare(self, key: Indicator) -> None:
        if key in self._declared:
            return
        self._declared.add(key)
        self.file.write(f"\n:- dynamic({format_indicator(*key)}).\n")
        if key in _AS_SETS:
            self.file.write(_SET_DECLARATION.format(*key))
        if key in _AS_SETS or self.selection.is_derived(key):
            self.file.write(_rule(key))

    def _add_sets(self, name: str, sets: list[tuple[str, str]], numbers: dict[str, int]) -> None:
        for items in dict.fromkeys(items for _, items in sets if items not in numbers):
            self._sets = numbers[items] = self._sets + 1
            self.file.write(f"sortal_{name}_set({self._sets}, [{items}]).\n")
        self.file.writelines(f"sortal_{name}({key}, {numbers[items]}).\n" for key, items in sets)


def _rule(key: Indicator) -> str:
    if key in _FRAME_PARTS:
        return f"{key[0]}(Event, Value) :- {_FRAME_PARTS[key]}.\n"
    return _SET_RULE.format(name=key[0], key=_AS_SETS[key], first=_AS_SETS[key].partition(",")[0])


def without_rules(text: str) -> str:
    """A file of facts with directives that assert the answers of its rules, in their place.

    Another file can be loaded after it, although that gives its own sets the same numbers.
    The optional facts get names that start with `SET_ASIDE`, in case the user has taken theirs.
    """
    directives = []
    for key in (*_AS_SETS, *_FRAME_PARTS):
        if (rule := f"\n{_rule(key)}") not in text:
            continue
        text, name = text.replace(rule, "\n" * rule.count("\n")), key[0]
        if key in _AS_SETS:
            answer = SET_ASIDE + name if key in OPTIONAL else name
            directives.append(_SET_ANSWERS.format(name=name, answer=answer, key=_AS_SETS[key]))
        else:
            new = f"{_FRAME_PARTS[key]}, \\+ {name}(Event, _)"
            directives.append(f"\n:- forall(( {new} ), assertz({name}(Event, Value))).\n")
    for name, arity in OPTIONAL:
        text = text.replace(f"\n{name}(", f"\n{SET_ASIDE}{name}(")
        declared = f"{name}/{arity})."
        text = text.replace(f"\n:- dynamic({declared}", f"\n:- dynamic({SET_ASIDE}{declared}")
    return "".join([text, *directives])


def selection_of(text: str) -> Selection:
    """What the opening of a file says that it holds."""
    opening = text.partition("\n:- style_check")[0]
    if not (found := re.search(r"^sortal_only\(\[(.*)\]\)\.", opening, re.MULTILINE)):
        return Selection()
    listed = frozenset((name, int(n)) for name, n in re.findall(r"(\w+)/(\d+)", found[1]))
    return Selection(listed, "\nsortal_no_token_texts." not in opening)
