"""Equivalence, disjointness, signatures and labels."""

import pickle

import pytest

from prolog.errors import SortalError
from sorts import parse_sorts, wordnet

FIRMS = parse_sorts("""
person, organization, lender < agent.
bank, credit_union < organization, lender.
savings_bank < bank.
disjoint person, organization.
centaur < person, organization.
predicate employs(organization, person).
predicate age(person, integer).
nat. zero : nat.
function s(nat) : nat.
acme : bank.
label bank : "Lending House". label acme : "Acme Corp.".
""")


def test_greatest_common_subsorts():
    assert FIRMS.greatest_common(["organization", "lender"]) == ("bank", "credit_union")
    assert FIRMS.greatest_common(["agent", "bank"]) == ("bank",)
    assert FIRMS.greatest_common(["person", "lender"]) == ()
    assert FIRMS.greatest_common(["person", "organization"]) == ()


def test_disjointness_is_inherited():
    assert FIRMS.disjoint("savings_bank", "person")
    assert FIRMS.clash(["savings_bank", "person"]) == ("person", "organization")
    assert not FIRMS.disjoint("person", "lender") and not FIRMS.disjoint("person", "person")
    assert FIRMS.disjoint("centaur", "centaur")


def test_signatures():
    assert FIRMS.signatures["age", 2][0].arguments == ("person", "integer")
    assert FIRMS.functions["s", 1][0].result == "nat"
    assert FIRMS.is_built_in("integer") and not parse_sorts("carbon < atom.").is_built_in("atom")


def test_labels_are_words_and_not_members():
    assert FIRMS.declared("lending  house") == FIRMS.declared("ACME corp.") == ("bank",)
    assert set(FIRMS.members) == {"zero", "acme"}


def test_a_keyword_may_name_a_sort():
    sorts = parse_sorts("function < relation. import, label < predicate.\niri : function .")
    assert sorts.parents("function") == ("relation",) and sorts.members == {"iri": ("function",)}


def test_equivalent_names_are_one_sort():
    sorts = parse_sorts("person = human. human < agent. ann : human. human < person.")
    assert sorts.edges() == [("person", "agent")] and sorts.members == {"ann": ("person",)}
    assert sorts.canonical("human") == "person" and sorts.subsumes("human", "person")


def test_an_equivalence_joins_the_sorts_of_earlier_files():
    base = parse_sorts("""a < x. b < y. c < b. m : b. disjoint b, z. z.
        predicate p(b). label b : "bee".""")
    sorts = parse_sorts("a = b.", base=base)
    assert sorts.parents("b") == ("x", "y") and sorts.children("a") == ("c",)
    assert sorts.members == {"m": ("a",)} and sorts.disjoint("c", "z")
    assert sorts.signatures["p", 1][0].arguments == ("a",) and sorts.declared("bee") == ("a",)
    assert "b" not in sorts.own_sorts and base.parents("b") == ("y",)


def test_an_equivalence_keeps_the_name_of_wordnet():
    sorts = parse_sorts("human = person. wheels = car.", base=wordnet())
    assert sorts.canonical("human") == "person" and sorts.subsumes("human", "professor")
    assert sorts.subsumes("vehicle", "wheels") and sorts.senses("wheels", "n")[0] == "car"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("disjoint person, organisaton.", "Did you mean organization?"),
        ("predicate p(persn).", "persn is not declared"),
        ("disjoint person.", "two sorts or more"),
        ("import pizza.", "in quotes"),
        ("function f(person) : integer.", "built-in sort integer"),
        ('label nobodyy : "x".', "not declared"),
        ("person = organization.", "cannot be made one"),
    ],
)
def test_problems(text, words):
    with pytest.raises(SortalError, match=rf"my.sorts:2: .*{words}"):
        parse_sorts(f"\n{text}", "my.sorts", wordnet())


def test_a_hierarchy_can_be_sent_to_another_process():
    copy = pickle.loads(pickle.dumps(FIRMS))
    assert copy.disjoint("bank", "person") and copy.declarations[3].line == 5
