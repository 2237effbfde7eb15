"""`check` on sorts, tasks and Prolog files."""

import pytest

import ilp

SORTS = """\
person, organization < agent.
bank < organization.
disjoint person, organization.
predicate employs(organization, person).
predicate age(person, integer).
predicate boss(person).
ann, bob : person.
acme : bank.
even, odd < nat. zero : even.
function s(even) : odd. function s(odd) : even.
predicate half(even, nat).
predicate owns(person, bank). predicate owns(bank, bank).
"""


@pytest.fixture
def check(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*names, **files):
        for name, text in {"my_sorts": SORTS, **files}.items():
            (tmp_path / name.replace("_", ".")).write_text(text)
        return list(ilp.check(*names)["message"])

    return run


@pytest.mark.parametrize(
    "clause",
    [
        "employs(acme, ann). age(ann, 40). half(s(s(zero)), s(zero)). owns(acme, acme).",
        "half(s(s(X)), s(Y)) :- half(X, Y).",
        "p(X) :- ( isa(X, bank) ; isa(X, person) ).",
        "p :- findall(Y, employs(Y, _), _), findall(Y, age(Y, _), _).",
        "p(X:agent) :- owns(X, _), employs(X, _).",
        "p(X:agent) :- \\+ isa(X, person), employs(X, _).",
        "isa(cy, person). age(cy, 3).",
        "p(X:bank, Y:person) :- \\+ isa(X, person), \\+ X = Y, call(_M:q, X).",
        "isa(M, bank) :- filler(_:'lend.v.01', n1, M).",
    ],
)
def test_well_sorted_clauses_pass(check, clause):
    assert check("my.sorts", "a.pl", a_pl=clause) == []


@pytest.mark.parametrize(
    ("clause", "words"),
    [
        ("employs(ann, bob).", "argument 1 of employs/2 must be of the sort organization, but ann"),
        ("employs(acme, anne).", "anne has no declared sort. Did you mean ann?"),
        ("age(ann, 4.5).", "integer, but 4.5 is of the sort float"),
        ("half(s(zero), zero).", "must be of the sort odd, but zero is of the sort even"),
        ("owns(zero, acme).", "must be of the sort person or bank"),
        ("p(X) :- once(age(X, _)), employs(X, _).", "but these are disjoint"),
        ("p(X) :- employs(X, X).", "but these are disjoint"),
        ("p(X:bank) :- age(X, _).", "isa(X, bank), but these are disjoint"),
        ("p(X) :- employs(X, _), age(Y, _), X = Y.", "but these are disjoint"),
        ("p(X) :- age(X, _), \\+ employs(X, _).", "but these are disjoint"),
        ("p(X) :- age(X, _), X > 60.", "no member and no sort in common"),
        ("p(X) :- age(X, _), half(X, _).", "no member and no sort in common"),
        ("p(X) :- age(acme, X).", "but acme is of the sort bank"),
        ("p(X:persn) :- age(X, _).", "persn is not a sort. Did you mean person?"),
        ("p(X) :- isa(X, bnak).", "bnak is not a sort"),
    ],
)
def test_an_ill_sorted_clause_is_reported_with_its_line(check, clause, words):
    [message] = check("my.sorts", "a.pl", a_pl=f"ok.\n{clause}\n")
    assert message.startswith("a.pl:2: ") and words in message


def steps(message):
    return [" ".join(line.split()) for line in message.splitlines()[1:]]


def test_the_chain_of_declarations_is_given(check):
    [message] = check("my.sorts", "a.pl", a_pl="age(acme, 3).")
    assert steps(message) == [
        "predicate age(person, integer). % my.sorts:5",
        "acme : bank. % my.sorts:8",
        "bank < organization. % my.sorts:2",
        "disjoint person, organization. % my.sorts:3",
    ]


def test_empty_sorts_and_members_of_disjoint_sorts_are_reported(check):
    more = "person = human.\ncentaur < human, bank.\nfoal < centaur.\nbob : bank.\n"
    empty, member = check("my.sorts", my_sorts=SORTS + more)
    assert empty.startswith("my.sorts:14: the sort centaur can have no member")
    assert steps(empty)[:2] == ["centaur < human. % my.sorts:14", "person = human. % my.sorts:13"]
    assert member.startswith("my.sorts:16: bob is a member of both")


def test_a_chain_may_go_through_wordnet(check):
    [message] = check("my.sorts", my_sorts="disjoint person, animal.\nrex : dog, professor.")
    assert "dog < " in message and "% WordNet" in message


def test_a_member_that_a_rule_adds_is_checked(check):
    [message] = check("my.sorts", "a.pl", a_pl="rich(bob).\nisa(X, bank) :- rich(X).\n")
    assert message.startswith("a.pl:2: bob is a member of both")


def test_a_signature_of_the_wrong_arity_is_reported(check):
    [message] = check("my.sorts", "a.pl", a_pl="age(ann).")
    assert message == "my.sorts:5: this signature is for age/2, but the program has age/1"


def test_a_task_is_checked_with_its_examples_consulted_files_and_theory(check):
    facts = "".join(f"age(x{number}, 1).\n" for number in range(12))
    found = check(
        *(".", "theory.pl"),
        bk_pl=f":- [more].\n{facts}",
        more_pl="\nrich(X) :- age(X, _), employs(X, _).\n",
        exs_pl="pos(boss(ann)).\nneg(boss(acme)).\n",
        theory_pl="boss(X:bank).\n",
    )
    places = [message.split(": ")[0].rpartition("/")[2] for message in found]
    assert places == ["exs.pl:2", *(f"bk.pl:{n}" for n in range(2, 14)), "more.pl:2", "theory.pl:1"]


def test_the_errors_of_a_hierarchy_are_rows_too(check):
    assert len(check("my.sorts", my_sorts="a < b.\nb < a.\nx : nonesuch.")) == 2


def test_the_command_prints_the_chain_and_fails(check, sortal):
    check("my.sorts", a_pl="age(acme, 3).")
    status, out, _ = sortal("check", "my.sorts", "a.pl")
    assert status == 1 and "\n    acme : bank." in out
    assert out.endswith("my.sorts, a.pl: 1 problem.\n")


def test_an_ontology_is_checked_with_its_assertions(check):
    turtle = """\
@prefix : <http://example.org/#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
:Cat a owl:Class ; owl:disjointWith :Dog .
:Dog a owl:Class .
:Chimera a owl:Class ; rdfs:subClassOf :Cat, :Dog .
:age a owl:DatatypeProperty ; rdfs:range <http://www.w3.org/2001/XMLSchema#integer> .
:tom a :Cat ; :age "old" .
"""
    empty, value = check("pets.ttl", pets_ttl=turtle)
    assert empty.startswith("pets.ttl:6: the sort chimera can have no member")
    assert "in age(tom, old), argument 2 of age/2 must be of the sort integer" in value
