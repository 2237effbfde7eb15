import pytest
from hypothesis import given
from hypothesis import strategies as st

from ilp import lgg, subsumes
from prolog import Clause, KnowledgeBase, Var, compound
from prolog.terms import substitute
from sorts import load_sorts

VARIABLES = [Var(name) for name in "ABC"]
leaves = st.sampled_from([*VARIABLES, "a", "b"])
terms = leaves | st.builds(compound, st.just("f"), leaves) | st.tuples(leaves)
literals = st.builds(compound, st.sampled_from("pq"), terms, terms)
heads = st.builds(compound, st.just("t"), leaves)
clauses = st.builds(Clause, heads, st.lists(literals, max_size=3).map(tuple))
SORTS = "dog, cat < mammal. mammal, bird < animal. rex : dog. tom : cat. tweety : bird."


@pytest.fixture(scope="module")
def prolog():
    with KnowledgeBase() as base:
        base.add("embeds(H-B, H-Facts) :- all_in(B, Facts).")
        base.add("all_in([], _). all_in([L|Ls], Facts) :- member(L, Facts), all_in(Ls, Facts).")
        yield base


@given(clauses, clauses)
def test_subsumption_agrees_with_prolog(prolog, one, other):
    frozen = substitute((other.head, other.body), {v: compound("k", v.name) for v in VARIABLES})
    goal = compound("embeds", compound("-", one.head, one.body), compound("-", *frozen))
    assert subsumes(one, other) == prolog.holds(goal)


@given(clauses, clauses, clauses)
def test_the_lgg_is_the_least_clause_above_both(one, other, third):
    least = lgg(one, other)
    assert subsumes(least, one)
    assert subsumes(least, other)
    assert subsumes(third, least) == (subsumes(third, one) and subsumes(third, other))


def test_sorts_in_subsumption_and_generalisation(tmp_path):
    (tmp_path / "a.sorts").write_text(SORTS)
    sorts = load_sorts(tmp_path / "a.sorts")
    mammal = "t(X) :- isa(X, mammal)"
    assert subsumes(mammal, "t(X) :- isa(X, dog)", sorts)
    assert not subsumes(mammal, "t(X) :- isa(X, dog)")
    assert not subsumes(mammal, "t(tweety)", sorts)
    assert lgg("t(rex)", "t(tom)", sorts).body == (compound("isa", Var("A"), "mammal"),)
    assert lgg(mammal, "t(tweety)", sorts).body == (compound("isa", Var("A"), "animal"),)
