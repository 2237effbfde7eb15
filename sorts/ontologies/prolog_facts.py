"""Prolog facts as a hierarchy, and a hierarchy as Prolog facts. The file is read, and never run."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from prolog.errors import SortalError
from prolog.reading import SourceTerm, read_program
from prolog.support.files import FilePath, read_text
from prolog.terms import Compound, String, Term, format_indicator, format_term, legible, quote_atom
from sorts.digraphs import above
from sorts.grammars import refuse
from sorts.hierarchy import Hierarchy
from sorts.language import LONGEST_NAME
from sorts.loading import unambiguous
from sorts.ontologies.ontology import Ontology, new_sorts
from sorts.statements import (
    Constant,
    Disjoint,
    Equivalent,
    Identifier,
    Labels,
    Members,
    Signature,
    Statement,
    Subsorts,
)

_SPELLINGS = {
    ("subsort", 2): (
        "subsort subsort_of subclass subclass_of sub_class_of subClassOf subtype subtype_of "
        "ako a_kind_of kind_of"
    ),
    ("supersort", 2): "supersort superclass superclass_of supertype",
    ("instance_of", 2): "instance_of instanceOf instance inst member_of has_sort has_type",
    ("isa", 2): "isa",
    ("is_a", 2): "is_a",
    ("sort", 1): "sort class",
    ("wordnet_sort", 1): "wordnet_sort",
    ("equivalent", 2): "equivalent equivalent_class",
    ("disjoint", 1): "disjoint",
    ("disjoint", 2): "disjoint disjoint_with",
    ("signature", 1): "signature",
    ("signature", 2): "signature",
    ("label", 2): "label synonym",
    ("iri", 2): "iri",
}
_MEANINGS = {
    (name, arity): meaning
    for (meaning, arity), names in _SPELLINGS.items()
    for name in names.split()
}
_LINKS = {"subsort", "supersort", "isa", "is_a"}
_MAY_HAVE_LINKS = re.compile(r"sub_?[sct]|super[sct]|ako|kind_of|is_?a", re.IGNORECASE).search

_RULES = """\
% isa(?Member, ?Sort): Member belongs to Sort, or to a sort below it.
isa(Member, Sort) :- instance_of(Member, Below), below(Below, Sort).
isa(Member, Alias) :- equivalent(Sort, Alias), isa(Member, Sort).
isa(Term, Sort) :-
    compound(Term), Term =.. [Name|Parts], signature(Made, Below), Made =.. [Name|Sorts],
    once(maplist(fits, Parts, Sorts)), below(Below, Sort).

% fits(+Term, +Sort): Term may stand where a signature has Sort, which may be built in.
fits(Term, Sort) :- sort(Sort), !, isa(Term, Sort).
fits(_, any) :- !.
fits(Term, list) :- !, is_list(Term).
fits(Term, Sort) :- memberchk(Sort, [number, integer, float, atom, string]), !, call(Sort, Term).
fits(Term, Sort) :- isa(Term, Sort).

% below(+Sort, ?Above): Above is Sort or one of its ancestors.
below(Sort, Sort).
below(Sort, Above) :- subsort(Sort, Parent), below(Parent, Above).
"""
_WRITTEN = (
    *(("sort", 1), ("wordnet_sort", 1), ("subsort", 2), ("equivalent", 2), ("instance_of", 2)),
    *(("disjoint", 1), ("signature", 1), ("signature", 2), ("label", 2), ("iri", 2)),
)


def is_prolog_hierarchy(text: str, path: FilePath) -> bool:
    """Whether it has links between sorts, and no clause that a hierarchy would leave out."""
    if not _MAY_HAVE_LINKS(text):
        return False
    if _RULES in text:
        return not _read(text, path).left_out
    starts = set(re.findall(r"^([a-z]\w*)\(", text, re.MULTILINE))
    if not starts <= {name for name, _ in _MEANINGS}:  # Spares the reading of a large program.
        return False
    ontology = _read(text, path)
    linked = any(isinstance(each, Subsorts) and each.parents for each in ontology.statements)
    return linked and not ontology.left_out


def read_prolog_facts(path: FilePath) -> Ontology:
    ontology = _read(read_text(path), path)
    if ontology.left_out and not ontology.statements:
        remedy = "Write facts such as subsort(dog, animal) and instance_of(rex, dog)."
        raise SortalError("no fact here is about sorts", path, remedy=remedy)
    return ontology


def _read(text: str, path: FilePath) -> Ontology:
    facts: list[tuple[str, tuple[Term, ...], int]] = []
    left_out = Counter[str]()
    for source in read_program(text.replace(_RULES, "\n" * _RULES.count("\n")), path):
        if isinstance(source.term, Compound) and source.term.indicator in _MEANINGS:
            facts.append((_MEANINGS[source.term.indicator], source.term.args, source.line))
        elif source.clause is not None:
            left_out[_kind(source)] += 1
    reader = _Reader(facts)
    statements, errors = list[Statement](), []
    for meaning, arguments, line in facts:
        try:
            statements += (
                replace(s, file=path, line=line) for s in reader.read(meaning, arguments)
            )
        except SortalError as error:
            errors.append(SortalError(error.cause, path, line, error.remedy))
    refuse(errors)
    return Ontology([*new_sorts(sorted(reader.sorts), path), *statements], left_out)


def _kind(source: SourceTerm) -> str:
    head = source.clause.head if source.clause else source.term
    name, arity = head.indicator if isinstance(head, Compound) else (str(head), 0)
    is_rule = source.clause and source.clause.body
    return f"{'rule' if is_rule else 'fact'} of {format_indicator(name, arity)}"


class _Reader:
    def __init__(self, facts: Sequence[tuple[str, tuple[Term, ...], int]]) -> None:
        self.sorts: set[str] = set()
        meanings = {meaning for meaning, _, _ in facts}
        self._of_wordnet = {args[0] for meaning, args, _ in facts if meaning == "wordnet_sort"}
        self._known = {a[-1] for m, a, _ in facts if m in (*_LINKS, "instance_of", "sort")}
        self._known.update(a[0] for m, a, _ in facts if m in ("subsort", "supersort"))
        # isa/2 and is_a/2 do whichever job no other predicate of the file does.
        self._links = set[str]()
        if meanings.isdisjoint({"subsort", "supersort"}):
            only_isa_is_free = "instance_of" in meanings and "is_a" not in meanings
            self._links = {"isa"} if only_isa_is_free else {"is_a"}
        self._members = {
            a[0] for m, a, _ in facts if m in {"instance_of", "isa", "is_a"} - self._links
        }

    def read(self, meaning: str, arguments: tuple[Term, ...]) -> Iterator[Statement]:
        sort = self._sort
        if meaning in ("isa", "is_a"):
            is_link = meaning in self._links or arguments[0] in self._known
            meaning = "subsort" if is_link else "instance_of"
        match meaning, *arguments:
            case ("subsort", child, parent) | ("supersort", parent, child):
                if sort(child) != sort(parent):
                    yield Subsorts((sort(child),), (sort(parent),))
            case "instance_of", member, parent:
                yield Members((_constant(member),), (sort(parent),))
            case "sort", name:
                sort(name)
            case "equivalent", one, other:
                yield Equivalent((sort(one), sort(other)))
            case "disjoint", tuple(group) if len(group) > 1:
                yield Disjoint(tuple(map(sort, group)))
            case "disjoint", one, other:
                yield Disjoint((sort(one), sort(other)))
            case "signature", Compound(name, sorts), *result if sorts:
                yield Signature(name, tuple(map(self._spelt, sorts)), *map(self._spelt, result))
            case "label", name, text:
                yield Labels(self._named(name), (str(_constant(text)),))
            case "iri", name, iri:
                yield Identifier(self._named(name), str(_constant(iri)))
            case "disjoint" | "signature", *_:
                remedy = "Write disjoint([a, b]), signature(p(a, b)) or signature(f(a), b)."
                raise SortalError(f"this {meaning} fact has the wrong form", remedy=remedy)

    def _named(self, term: Term) -> str:
        return str(_constant(term)) if term in self._members else self._spelt(term)

    def _spelt(self, term: Term) -> str:
        name = _constant(term)
        if not isinstance(name, str):
            raise SortalError(f"the number {name} cannot be a sort", remedy="Put it in quotes.")
        return unambiguous(name) if name in self._of_wordnet else name

    def _sort(self, term: Term) -> str:
        self.sorts.add(name := self._spelt(term))
        return name


def _constant(term: Term) -> Constant:
    value = term.text if isinstance(term, String) else term
    is_finite = not isinstance(value, float) or math.isfinite(value)
    if not isinstance(value, str | int | float) or not is_finite:
        remedy = "Use an atom, in quotes if it starts with a capital."
        raise SortalError(f"{format_term(term):.40} cannot be a sort or a member", remedy=remedy)
    if not 0 < len(str(value).strip()) <= LONGEST_NAME:
        raise SortalError(f"a name has 1 to {LONGEST_NAME} characters", remedy="Rename this one.")
    return value


def _argument(term: Term) -> str:
    return quote_atom(term) if isinstance(term, str) else format_term((term,))[1:-1]


def format_prolog(statements: Sequence[Statement], hierarchy: Hierarchy) -> str:
    """Sorts have the names that theories use. WordNet's come with their ancestors."""
    own = set(hierarchy.own_sorts)

    def spelt(name: str) -> str:
        return hierarchy.lexicon.sense(name) or name

    rows: dict[tuple[str, int], dict[str, None]] = {indicator: {} for indicator in _WRITTEN}

    def add(name: str, *arguments: Term) -> None:
        rows[name, len(arguments)][f"{name}({', '.join(map(_argument, arguments))})"] = None

    used: list[str] = []
    for statement in statements:
        sorts = tuple(map(spelt, getattr(statement, "sorts", ())))
        is_signature = isinstance(statement, Signature)
        used += (s for s in sorts if not (is_signature and hierarchy.is_built_in(s)))
        match statement:
            case Subsorts(_, parents):
                used += map(spelt, parents)
            case Members(members):
                for member in members:
                    for sort in sorts:
                        add("instance_of", member, sort)
            case Equivalent():
                for alias in sorts[1:]:
                    add("equivalent", sorts[0], alias)
            case Disjoint():
                add("disjoint", sorts)
            case Signature(name, arguments):
                add("signature", Compound(name, sorts[: len(arguments)]), *sorts[len(arguments) :])
            case Labels(name, texts):
                used += [spelt(name)] if spelt(name) != name else []
                for text in texts:
                    add("label", spelt(name), text)
            case Identifier(name, iri):
                add("iri", spelt(name), iri)
    for sort in above(hierarchy.links, *(sort for sort in used if sort in hierarchy.links)):
        add("sort" if sort in own else "wordnet_sort", sort)
        for parent in hierarchy.links[sort]:
            add("subsort", sort, parent)
    declared = ", ".join(format_indicator(*indicator) for indicator in _WRITTEN)
    directives = f":- encoding(utf8).\n:- dynamic {declared}.\n:- table isa/2, below/2.\n"
    blocks = ("".join(f"{fact}.\n" for fact in facts) for facts in rows.values() if facts)
    return "\n".join([directives, _RULES, *map(legible, blocks)])
