"""Revising a theory that has sorted variables, under signatures."""

import pytest

import ilp

SORTS = """
person, organization, lender < agent. bank < organization, lender. shop < organization.
usurer < person, lender. disjoint person, organization.
hsbc, ing : bank. aldi : shop. shylock : usurer. ann, bob, cy : person.
"""
SIGNATURES = "predicate employs(organization, person). predicate paid(person)."


@pytest.fixture
def task(tmp_path):
    def write(positives, signatures=SIGNATURES):
        (tmp_path / "my.sorts").write_text(SORTS + signatures)
        (tmp_path / "bk.pl").write_text("employs(hsbc, ann). employs(ing, bob). employs(aldi, cy).")
        signs = {name: "pos" if name in positives else "neg" for name in ("ann", "bob", "cy")}
        (tmp_path / "exs.pl").write_text("".join(f"{s}(paid({n})).\n" for n, s in signs.items()))
        return tmp_path

    return write


def moves(folder, theory, operator):
    (folder / "theory.pl").write_text(theory)
    (folder / "my.bias").write_text(f"element : 1.\nliteral : 0.1 {{ {operator} }}.")
    with ilp.reviser(folder / "theory.pl", folder, bias=folder / "my.bias") as reviser:
        return {proposal.title.split()[4] for proposal in reviser.proposals(reviser.wrong[0])}


def test_a_climb_stops_at_the_sort_of_the_signature(task):
    theory = "paid(P) :- employs(O, P), isa(O, bank).\n"
    assert moves(task("ann bob cy", ""), theory, "climb(2)") == {"organization", "agent"}
    assert moves(task("ann bob cy"), theory, "climb(2)") == {"organization"}


def test_a_descent_spends_no_tries_on_sorts_that_the_signature_rules_out(task):
    theory = "paid(P) :- employs(O, P), isa(O, agent).\n"
    people = ", ".join(f"actor{number}" for number in range(20)) + " < person."
    assert moves(task("ann bob", people), theory, "descend(2)") == {"lender"}
    assert moves(task("ann bob", people + SIGNATURES), theory, "descend(2)") == {"lender", "bank"}


def test_sorted_variables_are_revised_and_written_as_plain_prolog(task, swipl):
    folder = task("ann bob")
    (folder / "theory.pl").write_text("% Who is paid.\npaid(P) :- employs(_:organization, P).\n")
    result = ilp.revise(folder / "theory.pl", folder)
    assert result.text.startswith("% Who is paid.\npaid(P) :- employs(V1, P), isa(V1, ")
    background = (folder / "bk.pl").read_text()
    assert swipl("setof(P, paid(P), All), print(All)", background, result.text) == "[ann,bob]"
