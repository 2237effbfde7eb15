"""Prolog theories, with the situations of section 3.1 of Feldman et al."""

import subprocess

import pytest

import ilp
from ilp.revision.elements import Change
from ilp.revision.operators import OPERATORS
from ilp.revision.sites import PRECONDITIONS, operator, precondition
from ilp.tasks.judging import judge
from prolog.errors import SortalError

TABLE_1 = """
literal : 0.8 { delete      / (N = empty, O != empty);
                climb(1)    / (O != empty, size(parents(1)) = 1);
                user(climb) / (O != empty, size(ancestors(1)) > 1);
                nop }.
clause : 0.9 { nop }.
"""
FURRY = "furry(P) :- dog(P).\nfurry(P) :- cat(P).\n"


def test_a_number_is_moved_and_the_layout_stays(theory):
    text = "% Old enough.\nok(Pet) :-\n    age(Pet, Years),  % in years\n    Years > 8.\n"
    result = theory(text, "rex tom kaa").run()
    assert result.text == text.replace("> 8", "> 6")
    assert [str(example) for example in result.steps[0].fixes] == ["+ ok(tom)"]


def test_a_number_that_is_passed_down_is_moved(theory):
    text = "ok(P) :- over(P, 8).\nover(P, N) :- age(P, A), A > N.\n"
    assert theory(text, "rex tom kaa").run().text == text.replace("8", "6")


def test_a_fault_is_found_through_a_negation(theory):
    text = "ok(P) :- \\+ risky(P).\nrisky(P) :- snake(P).\nrisky(P) :- cat(P).\n"
    result = theory(text, "rex fido spot tom kit nemo dory", "clause in risky/1 : 0.2.").run()
    assert result.text == text.replace("risky(P) :- cat(P).\n", "")


def test_a_clause_is_added_under_a_negation(theory):
    text = "ok(P) :- \\+ risky(P).\nrisky(P) :- snake(P).\n"
    result = theory(text, "rex fido spot tom kit", "literal of risky/1 : 0.1 { add_clause }.").run()
    assert result.text == text + "risky(P) :- fish(P).\n"


def test_one_example_can_need_two_edits(theory):
    text = "ok(P) :- dog(P), small(P), age(P, A), A < 5.\n"
    (step,) = (
        theory(text, "fido spot rex", "clause : 0.9.\nliteral : 0.5 {delete; change_number}.")
        .run()
        .steps
    )
    assert len(step.elements) == 2 and not step.breaks


def test_a_stub_gets_clauses_from_the_primitives(theory):
    text = "ok(P) :- calm(P), furry(P).\n"
    result = theory(
        text, "rex fido tom kit", "literal of furry/1 : 0.1 { add_clause(dog, cat) }."
    ).run()
    assert result.text.startswith(text) and not result.unrepaired
    assert "dog(" in result.text and "cat(" in result.text


def test_an_extraneous_literal_goes_even_if_negatives_must_be_handled_elsewhere(theory):
    text = "ok(P) :- pet(P), small(P) /*:{0.1, delete/(O = X, N = X)}*/.\npet(P) :- calm(P).\n"
    result = theory(text, "fido kit nemo rex tom").run()
    assert result.steps[0].operator == "delete" and result.steps[0].breaks
    assert "small" not in result.text and not result.unrepaired


def test_an_under_constrained_clause_gets_the_users_primitive(theory):
    result = theory("ok(P) :- dog(P).\n", "rex fido", "clause : 0.2 { add_literal(calm/1) }.").run()
    assert result.text == "ok(P) :- dog(P), calm(P).\n"


def test_a_literal_is_replaced(theory):
    result = theory("ok(P) :- calm(P), dog(P).\n", "tom kit", "literal : 0.2 { replace }.").run()
    assert result.text == "ok(P) :- calm(P), cat(P).\n"


def test_climbing_and_descending_the_predicate_hierarchy(theory):
    up = theory("ok(P) :- calm(P), dog(P).\n" + FURRY, "rex fido tom kit", TABLE_1).run()
    assert up.text == "ok(P) :- calm(P), furry(P).\n" + FURRY
    down = theory(up.text, "tom kit", "literal in ok/1 : 0.1 { descend(1) }.").run()
    assert down.text == "ok(P) :- calm(P), cat(P).\n" + FURRY


def test_an_ambiguous_climb_is_left_to_the_user(theory):
    text = "ok(P) :- calm(P), dog(P).\n" + FURRY + "loud(P) :- dog(P).\n"
    result = theory(text, "rex fido tom kit", TABLE_1).run()
    assert result.text == text and result.questions[0].operator == "user(climb)"


def test_a_sort_climbs_only_as_far_as_the_bias_allows_and_runs_in_swipl(theory, tmp_path):
    text = "ok(P) :- kind(P, collie).\n"
    bias = "element : 1.\nargument 2 in literal 1 in ok/1 : 0.2 {{ climb({}) }}."
    assert len(theory(text, "rex fido spot tom kit", bias.format(1)).run().text.split("canine")) > 1
    result = theory(text, "rex fido spot tom kit", bias.format(2)).run()
    assert result.text.startswith("ok(P) :- kind(P, Member), isa(Member, mammal).\n")
    (tmp_path / "all.pl").write_text("kind(tom, tabby).\n" + result.text)
    run = ["swipl", "-g", "ok(tom)", "-t", "halt", tmp_path / "all.pl"]
    assert subprocess.run(run, capture_output=True, check=True).stderr == b""
    down = theory(result.text, "tom kit", "literal : 0.2 { descend(1) }.").run()
    assert down.text == result.text.replace("Member, mammal", "Member, feline")


def test_enough_of_a_clauses_tests_can_do(theory):
    text = "ok(P) :- calm(P), small(P), dog(P), cat(P).\n"
    bias = "element : 0.5 { m_of_n }."
    result = theory(text, "rex fido spot tom kit nemo", bias).run()
    assert "Count >= 2" in result.text and not result.unrepaired


def test_a_predicate_that_loses_its_last_clause_is_declared(theory):
    text = "ok(P) :- dog(P).\nok(P) :- odd(P).\nodd(P) :- snake(P).\n"
    result = theory(text, "rex fido spot", "clause in odd/1 : 0.1.").run()
    assert result.text == text.replace("odd(P) :- snake(P).", ":- dynamic odd/1.")


def test_contradictory_labels_end_the_loop_and_are_listed(theory):
    for incremental in False, True:
        result = theory("ok(P) :- dog(P).\n", "rex fido spot", bad="rex tom kaa").run(
            incremental=incremental
        )
        assert (result.steps, [str(e) for e in result.unrepaired]) == ((), ["- ok(rex)"])


def test_a_recursive_theory_has_depths_and_heights(theory):
    text = "ok(P) :- a(P).\nok(P) :- b(P).\na(P) :- dog(P), b(P).\n"
    text += "b(P) :- cat(P).\nb(P) :- fish(P), a(P).\n"
    table = theory(text, "tom kit").elements().set_index("element")
    columns = ["mindepth", "maxdepth", "minheight", "maxheight"]
    assert list(table.loc["literal 1 in clause 1 in ok/1", columns]) == [0, 0, 1, 1]
    assert list(table.loc["literal 1 in clause 1 in b/1", columns]) == [1, 1, 0, 0]


def test_topology_keeps_revision_at_the_leaves(theory):
    text = "ok(P) :- dog(P), quiet(P).\nquiet(P) :- calm(P), small(P).\n"
    result = theory(
        text, "rex fido", "element : 0.5 { delete / (maxheight = 0, mindepth >= 1, N = empty) }."
    ).run()
    assert result.text == text.replace(", small(P)", "")


def test_accept_reject_and_undo(theory):
    text = "ok(P) :- dog(P), small(P).\n"
    session = theory(text, "rex fido spot")
    first, second, *_ = session.proposals(session.wrong[0])
    assert "-ok(P) :- dog(P), small(P)." in first.diff and "cost table" in first.allowed_by
    session.accept(first)
    assert not session.wrong
    with pytest.raises(SortalError, match="have changed"):
        session.accept(second)
    assert session.undo() is first and session.text == text
    session.reject(first)
    assert session.proposals(session.wrong[0])[0].title == second.title


def test_background_knowledge_cannot_be_in_the_theory(theory):
    with pytest.raises(SortalError, match=r"rules.pl:2: dog/1 is background"):
        theory("ok(P) :- dog(P).\ndog(tom).\n", "rex")


def test_an_operator_and_a_precondition_are_one_function_each(theory):
    @precondition("topology")
    def line(site):
        return site.element.line

    @operator(cost=1)
    def swap(site, name):
        yield Change(site.rules.renaming(site.element, f"{name}/1"), f"swap in {name}")

    try:
        result = theory(
            "ok(P) :- dog(P).\n", "tom kit", "leaf : 0.1 { swap(cat) / (line = 1) }."
        ).run()
    finally:
        del OPERATORS["swap"], PRECONDITIONS["line"]
    assert result.text == "ok(P) :- cat(P).\n"


@pytest.mark.filterwarnings("ignore:.*no clause defines r/1")
@pytest.mark.parametrize(("target", "proved"), [(None, 16), ("p", 8)])
def test_a_task_with_several_targets(tmp_path, target, proved):
    numbers = range(8)
    (tmp_path / "bk.pl").write_text("s(none). " + " ".join(f"q({n})." for n in numbers))
    (tmp_path / "exs.pl").write_text(" ".join(f"pos(p({n})). pos(r({n}))." for n in numbers))
    (tmp_path / "theory.txt.pl").write_text("p(X) :- q(X), s(X).\n")
    revised = ilp.revise(tmp_path / "theory.txt.pl", tmp_path, target=target).text
    with ilp.read_task(tmp_path) as task:
        assert judge(task, revised).true_positives == proved


def test_the_examples_of_a_helper_count_without_a_head_mode(tmp_path):
    modes = ":- modeh(1, top(+n)).\n:- modeb(1, a(+n)).\n:- modeb(1, b(+n)).\n"
    (tmp_path / "t.b").write_text(modes + "a(1). a(2). a(3). b(1). b(4).\n")
    (tmp_path / "t.f").write_text("top(1).\n")
    (tmp_path / "t.n").write_text("top(2).\ntop(4).\nlow(3).\n")
    (tmp_path / "rules").write_text("top(X) :- low(X).\nlow(X) :- a(X).\n")
    result = ilp.revise(tmp_path / "rules", tmp_path / "t.b")
    assert result.wrong_before == 2
    assert result.text == "top(X) :- low(X).\nlow(X) :- a(X), b(X).\n"
