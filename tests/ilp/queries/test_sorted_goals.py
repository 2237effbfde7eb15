"""Sorted variables, and rules that add members, over files, documents and stores."""

import pytest

import ilp

SORTS = """
bank < organization. lender < organization. bank < lender. raider < organization.
disjoint person, organization.
hsbc : bank. ann, bob : person.
nat. zero : nat. function s(nat) : nat.
"""
RULES = """
employs(hsbc, ann).
idle(P) :- \\+ employs(_, P).
buyer(M:organization) :- filler(E, n1, M), isa(E, 'get.v.01').
isa(M, raider) :- buyer(M).
"""


@pytest.fixture(scope="module", params=["files", "documents", "store", "facts"])
def workspace(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sorted")
    sorts, rules, text = folder / "my.sorts", folder / "my.pl", folder / "a.txt"
    sorts.write_text(SORTS)
    rules.write_text(RULES)
    text.write_text("Alder Systems Inc bought Brightwell Labs Inc. Mary Smith bought a car.")
    sources = {"files": [], "documents": [text]}.get(request.param)
    if sources is None:
        sources = [folder / ("a.db" if request.param == "store" else "facts.pl")]
        ilp.frames_to(text, sources[0], sorts=sorts)
    with ilp.Workspace(*sources, sorts, rules) as opened:
        opened.has_text = request.param != "files"
        yield opened


def values(workspace, goal):
    return list(map(str, workspace.query(goal).iloc[:, 0]))


def test_sorted_variables_in_a_goal(workspace):
    assert values(workspace, "employs(X:lender, _:person)") == ["hsbc"]
    assert values(workspace, "X:lender = _:bank") == ["hsbc"]
    assert values(workspace, "X:person = _:bank") == []


def test_a_sort_gives_its_members_to_a_rule_that_needs_them(workspace):
    assert "bob" in values(workspace, "idle(X:person)")
    assert "ann" not in values(workspace, "idle(X:person)")


def test_functions_make_members(workspace):
    assert values(workspace, "limit(3, isa(X, nat))") == ["zero", "s(zero)", "s(s(zero))"]


def test_a_rule_adds_mentions_to_a_sort_once(workspace):
    expected = ["Alder Systems Inc"] * workspace.has_text
    assert values(workspace, "text(_:raider, X)") == expected
    goal = "isa(_M, raider), aggregate_all(count, isa(_M, organization), X)"
    assert values(workspace, goal) == ["1"] * workspace.has_text


def test_a_model_may_have_sorted_variables(tmp_path):
    (tmp_path / "rules.pl").write_text(
        ":- [helpers].\nbuyer(Doc, X:organization) :- mention(Doc, X), buys(X).\n"
    )
    (tmp_path / "helpers.pl").write_text("buys(X) :- filler(_:'get.v.01', n1, X).\n")
    text = "Alder Systems Inc bought Brightwell Labs Inc. Mary Smith bought a car."
    assert list(ilp.extract(tmp_path / "rules.pl", [text])["text"]) == ["Alder Systems Inc"]


def test_a_bad_value_loses_no_other_member(tmp_path):
    (tmp_path / "a.pl").write_text(
        "age(bob, unknown). age(cy, 7).\nisa(P, kid) :- age(P, Y), Y < 18.\n"
    )
    assert list(ilp.query(["Nobody came."], tmp_path / "a.pl", goal="isa(X, kid)")["X"]) == ["cy"]


def test_endless_sorts_that_cannot_unify_fail(tmp_path):
    (tmp_path / "a.sorts").write_text(
        "disjoint even, odd. even, odd. zero : even.\n"
        "function s(even) : odd. function s(odd) : even."
    )
    with ilp.Workspace(tmp_path / "a.sorts", wordnet=False) as opened:
        assert opened.query("X:even = Y:odd").empty and opened.query("X:even = s(Y:even)").empty
        assert values(opened, "once(X:odd = s(_:even))") == ["s(zero)"]


@pytest.mark.parametrize("name", ["a.db", "facts.pl"])
def test_stored_facts_bring_their_sorts(tmp_path, name):
    (tmp_path / "a.sorts").write_text("margherita < pizza_pie. pizza_pie, bank < supper.")
    ilp.frames_to(["Mary ate a margherita."], tmp_path / name, sorts=tmp_path / "a.sorts")
    with ilp.Workspace(tmp_path / name) as opened:
        assert values(opened, "text(_:pizza_pie, X)") == ["margherita"]
        assert values(opened, "greatest_common(pizza_pie, supper, X)") == ["pizza_pie"]


def test_one_prolog_file_may_have_the_links_and_the_sorted_rules(tmp_path):
    (tmp_path / "a.pl").write_text(
        "subsort(dog, animal).\nisa(rex, dog).\nowns(ann, rex). owns(ann, van).\n"
        "pet(X:animal) :- owns(_, X).\n"
    )
    assert list(ilp.query(tmp_path / "a.pl", goal="pet(X)")["X"]) == ["rex"]


def test_without_a_hierarchy_no_variable_is_sorted(tmp_path):
    (tmp_path / "a.pl").write_text("slot(buyer:organization).\n")
    assert list(ilp.query(tmp_path / "a.pl", goal="slot(X:organization)")["X"]) == ["buyer"]


def test_a_text_in_place_of_a_file_name_gets_a_message(sortal):
    status, _, err = sortal("query", "Mary bought a car. " * 20, "--goal", "true")
    assert status == 1 and "too long to be a file's name" in err
