"""A bias follows its element through edits, and edited text gets fresh variables."""

import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import ilp
from ilp.patterns.syntax.edits import Edit
from ilp.revision.bias.language import parse_bias
from ilp.revision.bias.tables import Bias
from ilp.revision.proposals import Proposal
from prolog.terms import Var, compound

PARCELS = """
holds(p1, petrol). holds(p2, matches). holds(p3, bleach). holds(p4, acid). holds(p5, petrol).
holds(p6, bleach). holds(p7, books). holds(p8, tea). holds(p9, books).
goes_by(p1, jet). goes_by(p2, glider). goes_by(p3, jet). goes_by(p4, glider). goes_by(p5, van).
goes_by(p6, van). goes_by(p7, jet). goes_by(p8, glider). goes_by(p9, van).
"""
SORTS = """
flammable, corrosive < hazardous.  hazardous, harmless < goods.  aircraft, surface < vehicle.
petrol, matches : flammable.  bleach, acid : corrosive.  books, tea : harmless.
jet, glider : aircraft.  van : surface.
"""
WRONG = "refused(P) :- holds(P, books), goes_by(P, van).\n"
NARROW = "refused(P) :- holds(P, G), isa(G, flammable), goes_by(P, V), isa(V, aircraft).\n"
FROZEN = "clause 2 in refused/1 : 1.  % Law.\nclause 1 in refused/1 : 0.3 { delete }.\n"


def parcels(folder, rules, refused):
    (task := folder / "task").mkdir()
    (task / "bk.pl").write_text(PARCELS)
    (task / "t.sorts").write_text(SORTS)
    examples = (f"{'pos' if n in refused else 'neg'}(refused(p{n})).\n" for n in range(1, 10))
    (task / "exs.pl").write_text("".join(examples))
    (folder / "old.pl").write_text(rules)
    return folder / "old.pl", task


def test_a_frozen_clause_stays_when_the_one_before_it_is_deleted(tmp_path):
    (tmp_path / "old.bias").write_text(FROZEN)
    result = ilp.revise(
        *parcels(tmp_path, WRONG + NARROW, (1, 2, 3, 4)), bias=tmp_path / "old.bias"
    )
    assert NARROW in result.text
    assert [step.title for step in result.steps] == ["delete clause 1 in refused/1"]
    assert result.bias == (
        "clause 1 in refused/1 : 1.  % Law.\n% Deleted: clause 1 in refused/1 : 0.3 { delete }.\n"
    )


def test_revising_in_place_twice_keeps_a_frozen_clause(tmp_path):
    from ilp.cli.revise import revise

    (bias := tmp_path / "old.bias").write_text(FROZEN)
    rules, task = parcels(tmp_path, WRONG + NARROW, (1, 2, 3, 4))
    for _ in range(2):
        revise(rules, task, in_place=True, bias=bias)
        assert NARROW in rules.read_text()


@pytest.mark.parametrize("refused", [(1, 2), (1, 2, 3, 4, 5, 6)])
def test_two_climbs_in_one_clause_get_two_variables(tmp_path, refused):
    (tmp_path / "bias").write_text("element : 0.5 { climb(2) }.")
    rules = "refused(P) :- holds(P, petrol), goes_by(P, jet).\n"
    text = ilp.revise(*parcels(tmp_path, rules, refused), bias=tmp_path / "bias").text
    goods, vehicle = re.search(r"holds\(P, (\w+)\).*goes_by\(P, (\w+)\)", text).groups()
    assert {goods, vehicle} == {"Member", "Member2"}


def test_a_rejection_follows_its_clause(theory):
    session = theory("ok(X) :- fish(X).\nok(X) :- snake(X).\nok(X) :- dog(X).\n", "rex fido spot")

    def deletions():
        found = (p for example in session.wrong for p in session.proposals(example))
        return {p.elements[0].text: p for p in found if p.title.startswith("delete clause")}

    session.reject(deletions()["ok(X) :- snake(X)."])
    session.accept(deletions()["ok(X) :- fish(X)."])
    assert not deletions()


def step(session, edits):
    session.accept(Proposal("", (), (), tuple(edits), 0.5, 1, before=session.rules.text))


def check(session, clause_bias, literal_bias):
    """Each clause and literal has a number in its text, by which its confidence is known."""
    for bias in session.bias, Bias(parse_bias(session.bias_text), "saved"):
        for clause in (clause for clause in session.rules.clauses if clause.number):
            outer = clause_bias.get(int(re.search(r"\d+", clause.text)[0]), 0.5)
            assert bias.table(clause).confidence == outer
            for literal in clause.children:
                if number := re.search(r"\d+", literal.text):
                    assert bias.table(literal).confidence == literal_bias.get(int(number[0]), outer)


def prolog_edits(rules, action, clause, literal, new):
    if action == "add clause":
        return [rules.source.following(clause, f"p(X, {new}) :- q(X, {new + 1}).")]
    if action == "add literal":
        return rules.source.with_literals(clause, [compound("q", Var("X"), new)])[0]
    if action == "replace":
        return [Edit(literal.start, literal.end, f"r{literal.text[1:]}, s{literal.text[1:]}")]
    return rules.removal([literal if action == "delete literal" else clause])


def dial_edits(rules, action, clause, literal, new):
    if action == "add clause":
        return [Edit(clause.end, clause.end, f'\nP :- "{new}" "{new + 1}";')]
    if action == "add literal":
        return [Edit(literal.start, literal.start, f'"{new}" ')]
    if action == "replace":
        return [Edit(literal.start, literal.end, f'({literal.text} | "a")')]
    return rules.removal([literal if action == "delete literal" else clause])


ACTIONS = ["add clause", "add literal", "replace", "delete literal", "delete clause", "undo"]
LANGUAGES = {
    "p.pl": ("p/2", "p(X, {}) :- q(X, {}),\n    q(X, {}), q(X, {}).  % A remark.\n", prolog_edits),
    "p.dial": ("P", 'P :- "{}" "{}" "{}" "{}";\n', dial_edits),
}


@pytest.mark.parametrize("file", LANGUAGES)
@settings(max_examples=20, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(st.lists(st.tuples(st.sampled_from(ACTIONS), st.integers(0, 9)), min_size=3, max_size=6))
def test_each_element_keeps_its_bias_through_any_edits(file, actions):
    predicate, form, edits_for = LANGUAGES[file]
    skipped = file.endswith("dial")  # There, a clause's own number is its first literal.
    text = "".join(form.format(*range(10 * n, 10 * n + 4)) for n in (1, 2, 3))
    clause_bias = {10 * n: n / 10 for n in (1, 2, 3)}
    literal_bias = {10 * n + 2: 0.9 for n in (1, 2, 3)} | {23: 1.0}
    bias = "".join(f"clause {n} in {predicate} : {n / 10}.\n" for n in (1, 2, 3))
    bias += "".join(f"literal {2 + skipped} in clause {n} : 0.9.\n" for n in (1, 2, 3))
    bias += f"literal {3 + skipped} in clause 2 in {predicate} : 1.\n"
    with ilp.reviser(file, text=text) as session:
        session.set_bias(bias)
        for new, (action, choice) in enumerate(actions, 10):
            clauses = [clause for clause in session.rules.clauses if clause.children[skipped:]]
            if action == "undo" or not clauses:
                session.undo()
            else:
                clause = clauses[choice % len(clauses)]
                literal = (literals := clause.children[skipped:])[choice % len(literals)]
                step(session, edits_for(session.rules, action, clause, literal, 10 * new))
            check(session, clause_bias, literal_bias)


def test_a_bias_that_is_given_after_a_step_follows_an_undo():
    with ilp.reviser("p.pl", text="p(1).\np(2).\np(3).\n") as session:
        step(session, session.rules.removal(session.select("clause 1")))
        session.set_bias("clause 1 in p/1 : 1.")
        session.undo()
        assert session.elements()["confidence"].tolist() == [0.5, 1, 0.5]
        assert session.bias_text == "clause 2 in p/1 : 1."


def test_a_frozen_clause_of_a_model_stays(tmp_path):
    frozen = "buyer(Doc, X) :- mention(Doc, X), role(E, n1, X), isa(E, 'buy.v.01').\n"
    (tmp_path / "m.pl").write_text("buyer(Doc, X) :- mention(Doc, X), role(_, n2, X).\n" + frozen)
    (tmp_path / "bias").write_text(FROZEN.replace("refused/1", "buyer/2"))
    (tmp_path / "news").write_text("<buyer>Acme Inc</buyer> acquired a factory.")
    result = ilp.revise(tmp_path / "m.pl", tmp_path / "news", bias=tmp_path / "bias")
    assert result.text.strip() == frozen.strip()
