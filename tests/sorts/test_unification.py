"""Sorted unification and sorted variables, against the enumeration of members."""

from itertools import product

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from ilp.tasks.isa import isa_block
from prolog import KnowledgeBase
from prolog.errors import SortalError
from prolog.reading import read_term
from prolog.terms import Compound, Var, compound, format_term, substitute, subterms, variables
from sorts import parse_sorts, unify
from sorts.clashes import clashes
from sorts.sorted_variables import plain_goal

SORTS, CONSTANTS = list("abcde"), ["k", "l", "m", "n"]
FIRMS = parse_sorts("""
bank, credit_union < organization, lender. disjoint person, organization. person. shop.
even, odd < nat. zero : even. function s(even) : odd. function s(odd) : even.
acme : bank. ann : person, lender.
""")


@pytest.mark.parametrize(
    ("one", "other", "instances"),
    [
        ("X:organization", "Y:lender", ["X:bank", "X:credit_union"]),
        ("f(X:bank, X)", "f(Y:lender, acme)", ["f(acme, acme)"]),
        ("X:person", "Y:bank", []),
        ("X:person", "acme", []),
        ("X:person", "Y:lender", ["X:(person:lender)"]),
        ("X:even", "s(s(Y))", ["s(s(Y:even))"]),
        ("X:nat", "s(Y)", ["s(Y:even)", "s(Y:odd)"]),
        ("X:odd", "s(s(zero))", []),
        ("[X:number|T]", "[Y:integer, 2]", ["[X:integer, 2]"]),
        ("X:nat", "s(X)", []),
    ],
)
def test_instances(one, other, instances):
    def normal(term):
        renamed = substitute(term, dict.fromkeys(variables(term), Var("V")))
        return format_term(read_term(format_term(renamed)))

    found = unify(read_term(one), read_term(other), FIRMS)
    assert list(map(normal, found)) == [normal(read_term(each)) for each in instances]


def test_an_unknown_sort_is_an_error():
    with pytest.raises(SortalError, match="Did you mean person"):
        unify(read_term("X:persn"), "ann", FIRMS)


sorts = st.sampled_from(SORTS)


@st.composite
def hierarchies(draw):
    links = draw(
        st.sets(st.tuples(sorts, sorts).filter(lambda link: link[0] > link[1]), max_size=5)
    )
    text = ", ".join(SORTS) + "." + "".join(f" {a} < {b}." for a, b in sorted(links))
    for constant in CONSTANTS:
        text += f" {constant} : {', '.join(draw(st.lists(sorts, min_size=1, max_size=2)))}."
    for argument, result in draw(st.lists(st.tuples(sorts, sorts), max_size=3)):
        text += f" function f({argument}) : {result}."
    for pair in draw(st.lists(st.lists(sorts, min_size=2, max_size=2, unique=True), max_size=2)):
        more = f"{text} disjoint {', '.join(pair)}."
        hierarchy = parse_sorts(more)
        if not any(hierarchy.clash(own) for own in ground_terms(hierarchy).values()):
            text = more
    return parse_sorts(text)


def ground_terms(hierarchy, depth=3):
    """Each term up to a depth with all of its sorts, found bottom-up."""
    level = {
        c: {s for own in hierarchy.members[c] for s in hierarchy.closure(own)} for c in CONSTANTS
    }
    found = dict(level)
    signatures = hierarchy.functions.get(("f", 1), ())
    for _ in range(depth):
        level = {
            compound("f", term): {
                sort
                for each in signatures
                if each.arguments[0] in own
                for sort in hierarchy.closure(each.result)
            }
            for term, own in level.items()
        }
        found |= level
    return found


def patterns(names):
    plain = st.sampled_from(list(map(Var, names)))
    leaves = st.builds(compound, st.just(":"), plain, sorts) | plain | st.sampled_from(CONSTANTS)
    arguments = leaves | st.builds(compound, st.just("f"), leaves)
    return st.builds(compound, st.just("p"), arguments, arguments)


def instances(pattern, universe):
    """The ground instances whose arguments are in the universe."""

    def matches(part, term, values):
        if isinstance(part, Var):
            return values.setdefault(part, term) == term
        if isinstance(part, Compound) and part.name == ":":
            wanted = {each for each in subterms(part) if isinstance(each, str)}
            return wanted <= universe[term] and matches(part.args[0], term, values)
        if isinstance(part, Compound):
            return isinstance(term, Compound) and matches(part.args[0], term.args[0], values)
        return part == term

    return {
        pair
        for pair in product(universe, repeat=2)
        for values in [{}]
        if all(matches(*each, values) for each in zip(pattern.args, pair, strict=True))
    }


@settings(max_examples=300)
@given(hierarchies(), patterns("XY"), patterns("UV"))
def test_unification_agrees_with_the_enumeration_of_members(hierarchy, one, other):
    universe = ground_terms(hierarchy)
    found = set().union(*(instances(each, universe) for each in unify(one, other, hierarchy)))
    assert found == instances(one, universe) & instances(other, universe)


@given(hierarchies(), sorts, sorts)
def test_greatest_common_subsorts_agree_with_enumeration(hierarchy, one, other):
    below = {
        s for s in SORTS if {one, other} <= {*hierarchy.closure(s)} and not hierarchy.clash([s])
    }
    greatest = {sort for sort in below if below.isdisjoint(hierarchy.ancestors(sort))}
    assert set(hierarchy.greatest_common([one, other])) == greatest
    empty = {sort for sort in SORTS if hierarchy.disjoint(sort, sort)}
    assert bool(clashes(hierarchy)) == bool(empty)


@settings(max_examples=25)
@given(hierarchies(), st.lists(st.tuples(patterns("XY"), patterns("UV")), min_size=8, max_size=8))
def test_prolog_agrees_with_the_enumeration_of_members(hierarchy, pairs):
    universe = ground_terms(hierarchy)
    assume(any(universe.values()))
    each = compound(",", *(compound("term", Var(name)) for name in "AB"))
    with KnowledgeBase() as prolog:
        prolog.load_text(isa_block(hierarchy))
        prolog.add_facts("term", [(term,) for term in universe])
        for one, other in pairs:
            both = (compound("=", compound("p", Var("A"), Var("B")), side) for side in (one, other))
            goal = plain_goal(compound(",", each, compound(",", *both)), hierarchy)
            found = [(row["A"], row["B"]) for row in prolog.solutions(goal)]
            assert len(found) == len(set(found))
            assert set(found) == instances(one, universe) & instances(other, universe)
