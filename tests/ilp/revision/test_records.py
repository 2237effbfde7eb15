"""DIAL rules whose records are right or wrong as a whole."""

import re
from itertools import permutations
from pathlib import Path

import pytest
from typer.testing import CliRunner

import ilp
from case_frames.documents import Annotation, Argument, Document, Relation
from ilp.cli import application
from prolog.errors import SortalError

CASE = Path(__file__).parent / "relation"
FIRMS = ["Norvik", "Tessel", "Orla", "Brenn", "Kessa", "Dovre"]
PAIRS = list(permutations(FIRMS, 2))
FIRM = f"Firm = {' '.join(FIRMS)};\n"


def corpus(*marked):
    """In `[a,b:Acme]`, Acme has the roles a and b. A digit after a role numbers its record."""
    documents = []
    for number, sentence in enumerate(marked):
        text, tags, records = "", [], {}
        for plain, roles, words in re.findall(r"([^[]*)(?:\[([\w,]+):([^]]+)])?", sentence):
            text += plain + words
            tags += [Annotation(len(text) - len(words), len(text), "Name")] * bool(words)
            for role, record in re.findall(r"([a-z]+)(\d*)", roles):
                records.setdefault(record, []).append(Argument(role, (tags[-1],)))
        relations = tuple(Relation("Deal", tuple(own)) for own in records.values())
        documents.append(Document(f"d{number}", text, tuple(tags), relations=relations))
    return documents


def each_pair(*forms, times=3):
    pairs = iter(PAIRS * 3)
    return [form.format(*next(pairs)) for form in forms for _ in range(times)]


@pytest.fixture
def revised(tmp_path):
    """It also checks that `evaluate` counts the errors that the revision reports."""

    def revise(rules, *marked, bias=""):
        documents = corpus(*marked)
        with ilp.reviser("rules.dial", documents, text=rules) as session:
            session.set_bias(bias)
            result, score = session.run(), session.score
        (tmp_path / "revised.dial").write_text(result.text)
        evaluation = ilp.evaluation(tmp_path / "revised.dial", documents)
        assert len(evaluation.errors) == len(result.unrepaired)
        assert evaluation.scores["f"].iloc[-1] == pytest.approx(score)
        return result

    return revise


def sortal(*arguments, input=None):
    arguments = list(map(str, arguments))
    return CliRunner().invoke(application(), arguments, input, catch_exceptions=False).output


def test_a_relation_is_revised_and_evaluated_from_the_command_line(tmp_path):
    rules, examples, out = CASE / "r.dial", CASE / "c.jsonl", tmp_path / "new.dial"
    before = sortal("evaluate", rules, examples, "--errors", 3)
    assert re.search(r"Buys +1 +1 +3 ", before)
    assert "missed Buys\n    [head: Orla; tail: Brenn]\n    Orla acquired Brenn.\n" in before
    assert '1. add "acquired" to Verb' in sortal("revise", rules, examples, "--out", out)
    assert re.search(r"Buys +3 +3 +3 ", sortal("evaluate", out, examples))
    asked = sortal("revise", rules, examples, "--interactive", input="1\nq\n")
    assert 'Wrong: + c.jsonl#2: Buys "head: Orla; tail: Brenn"' in asked
    assert 'Accepted: add "acquired" to Verb' in asked


BOUGHT = "Deal(a, b) :- Firm -> a skip(Verb, SkipFail, 1) Verb Firm -> b;\nVerb = bought;\n" + FIRM


@pytest.mark.parametrize(
    ("forms", "title"),
    [
        (["[a:{}] bought [b:{}].", "[a:{}] buys [b:{}]."], 'add "buys" to Verb'),
        (["[a:{}] has now finally bought [b:{}]."], "change 1 to 3 in skip(Verb, SkipFail, 1)"),
        (
            ["[a:{}] bought [b:{}].", "{} never bought {}."],
            "change 1 to 0 in skip(Verb, SkipFail, 1)",
        ),
        (["[a:{}] bought [b:Zeta]."], 'add "Zeta" to Firm'),
    ],
)
def test_the_cheap_operators_repair_a_relation(revised, forms, title):
    result = revised(BOUGHT, *each_pair(*forms))
    assert [step.title for step in result.steps] == [title] and not result.unrepaired


def test_two_faults_between_the_fillers_are_repaired_together(revised):
    result = revised(BOUGHT, "[a:Orla] said that it buys [b:Brenn].")
    assert result.text == BOUGHT.replace("1)", "3)").replace("= bought", "= bought buys")


def test_an_element_is_deleted_and_a_rule_is_copied(revised):
    rules = 'Deal(a, b) :- Firm -> a "bought" Firm -> b "today";\n' + FIRM
    result = revised(rules, *each_pair("[a:{}] bought [b:{}]."))
    assert result.text == rules.replace(' "today"', "")
    forms = "[a:{}] bought [b:{}] today.", "[a:{}] took over [b:{}] today.", "{} sued {} today."
    with ilp.reviser("rules.dial", corpus(*each_pair(*forms)), text=rules) as session:
        offered = {each.title: each for each in session.proposals(session.wrong[0])}
        session.accept(offered['copy clause 1 in Deal with "took over" for "bought"'])
        assert not session.wrong


def test_right_fills_in_the_wrong_records_are_wrong(revised):
    rules = "overlap all;\nDeal(a, b) :- Firm -> a @Any{1,6} Firm -> b;\n" + FIRM
    marked = each_pair("[a1:{}] bought [b1:{}] and [a2:Zeta] bought [b2:Ypsi].")
    result = revised(rules.replace("Firm = ", "Firm = Zeta Ypsi "), *marked)
    assert result.wrong_before == 12 and not result.unrepaired


def test_a_condition_on_the_gap_is_added(revised):
    rules = "Deal(a, b) :- Firm -> a @Any{5} Firm -> b;\n" + FIRM
    gaps = ["will at X then buy", "will then X at buy", "will X at then buy", "will at then X buy"]
    good = [f"[a:{{}}] {gap.replace('X', 'last')} [b:{{}}]." for gap in gaps]
    bad = [f"{{}} {gap.replace('X', 'never')} {{}}." for gap in gaps]
    result = revised(
        rules, *each_pair(*good, *bad), bias="element : 1. clause : 0.5 { add_literal }."
    )
    assert len(result.steps) == 1 and not result.unrepaired


@pytest.mark.parametrize("rules", [BOUGHT, "stub Deal(a, b);\n" + FIRM])
def test_a_new_rule_binds_both_fillers_and_holds_on_new_text(revised, tmp_path, rules):
    forms = "[b:{}] was sold to [a:{}].", "{} was sued by {}.", "{} spoke with {}."
    assert not revised(rules, *each_pair(*forms, times=5)).unrepaired
    found = ilp.extract(
        tmp_path / "revised.dial", "Dovre was sold to Kessa. Orla was sued by Brenn."
    )
    assert found[["slot", "text"]].values.tolist() == [["a", "Kessa"], ["b", "Dovre"]]


def test_a_rule_with_its_slots_the_wrong_way_round_has_them_swapped(revised):
    rules = 'Deal(a, b) :- Firm -> a "was sold to" Firm -> b;\n' + FIRM
    result = revised(rules, *each_pair("[b:{}] was sold to [a:{}]."))
    assert result.text == 'Deal(a, b) :- Firm -> b "was sold to" Firm -> a;\n' + FIRM


def test_a_record_of_three_slots(revised):
    rules = 'Deal(a, b, c) :- Firm -> a "bought" Firm -> b From Firm -> c;\nFrom = from;\n' + FIRM
    forms = "[a:{}] bought [b:{}] off [c:Dovre].", "[c:{}] sold [b:{}] to [a:Dovre]."
    result = revised(rules, *each_pair(*forms, "{} told {} about Dovre.", times=5))
    assert "From = from off;" in result.text and not result.unrepaired


def test_a_slot_in_an_option_may_be_filled_or_not(revised):
    rules = "Deal(a, b, c) :- Firm -> a Verb Firm -> b (For @Number -> c)?;\n"
    rules += "Verb = bought;\nFor = for;\n"
    forms = "[a:{}] buys [b:{}].", "[a:{}] buys [b:{}] for [c:5].", "[a:{}] bought [b:{}] at [c:7]."
    result = revised(rules + FIRM, *each_pair(*forms))
    assert (
        result.text
        == rules.replace("= bought", "= bought buys").replace("= for", "= for at") + FIRM
    )


def test_a_new_rule_of_a_template_fills_only_the_slots_of_its_examples(revised):
    rules = 'template Deal(a, b, c);\nDeal(a, b) :- Firm -> a "bought" Firm -> b;\n' + FIRM
    forms = "[a:{}] bought [b:{}].", "[c:{}] got rid of [b:{}].", "{} heard of {}."
    result = revised(rules, *each_pair(*forms, times=5))
    assert "\nDeal(b, c) :- " in result.text and not result.unrepaired


def test_fillers_are_followed_into_a_called_rule(revised):
    rules = "Deal(a, b) :- Pair(b, a);\nPair(x, y) :- Firm -> y Verb Firm -> x;\nVerb = bought;\n"
    result = revised(rules + FIRM, "[a:Orla] buys [b:Brenn].")
    assert [step.title for step in result.steps] == ['add "buys" to Verb']


def test_a_pair_that_is_labelled_twice_is_needed_twice(revised):
    result = revised(BOUGHT, "[a1:Orla] bought [b1:Brenn], or so [a2:Orla] buys [b2:Brenn].")
    assert [str(step.fixes[0]) for step in result.steps] == ['+ d0: Deal "a: Orla; b: Brenn"']
    assert result.steps[0].fixes[0].start == 25 and not result.unrepaired


def test_a_symmetric_relation_gets_a_rule_for_its_other_direction(revised):
    rules = 'overlap all;\nDeal(a, b) :- Firm -> a "merged with" Firm -> b;\n' + FIRM
    forms = "[a1,b2:{}] merged with [b1,a2:{}].", "{} fought with {}."
    result = revised(rules, *each_pair(*forms, times=5))
    assert result.text.startswith(rules.removesuffix(FIRM)) and not result.unrepaired


def test_a_relation_that_nothing_labels_is_left_alone(revised):
    rules = BOUGHT + 'Suit(a, b) :- Firm -> a "sued" Firm -> b;\n'
    with ilp.reviser(
        "rules.dial", corpus("[a:Orla] buys [b:Brenn]. Orla sued Kessa."), text=rules
    ) as session:
        assert [each.slot for each in session.wrong] == ["Deal"]


def test_rules_with_other_roles_than_the_records_are_refused():
    with pytest.raises(SortalError, match=r"Its records are Deal\(x, y\)"):
        ilp.reviser("rules.dial", corpus("[x:Orla] buys [y:Brenn]."), text=BOUGHT)


def test_explain_gives_whole_records_and_where_a_missed_one_fails(tmp_path):
    (rules := tmp_path / "rules.dial").write_text(BOUGHT)
    text = "[a1:Orla] bought [b1:Brenn]. Kessa bought Orla. [a2:Dovre] bought [b2:Zeta]."
    table = ilp.explain(rules, corpus(text))
    assert table[["outcome", "text", "wrong", "failed"]].values.tolist() == [
        ["fill", "a: Orla; b: Brenn", False, ""],
        ["fill", "a: Kessa; b: Orla", True, ""],
        ["miss", "a: Dovre; b: Zeta", True, "Firm -> b (Deal_1, line 1)"],
    ]
    asked = ilp.explain(rules, "Dovre bought Zeta.", slot="Deal", text="Dovre")
    assert asked[["outcome", "text", "wrong"]].values.tolist() == [["miss", "a: Dovre", False]]


def test_without_counterexamples_a_new_rule_keeps_the_words_between_its_fillers(revised):
    result = revised(BOUGHT, "[b:Orla] was sold to [a:Brenn].")
    assert result.steps[0].title == 'add the rule Deal(a, b) :- Firm -> b "was sold to" Firm -> a;'


def test_a_word_class_inside_a_choice_of_two_orders_is_extended(revised):
    rules = 'Deal(a, b) :- (Firm -> a Verb Firm -> b | Firm -> b "sold to" Firm -> a);\n'
    result = revised(rules + "Verb = bought;\n" + FIRM, *each_pair("[a:{}] buys [b:{}]."))
    assert [step.title for step in result.steps] == ['add "buys" to Verb']


def test_a_record_that_two_rules_give_is_one_answer(revised):
    rules = "overlap all;\n" + BOUGHT + 'Deal(a, b) :- Firm -> a Verb Firm -> b ".";\n'
    assert revised(rules, "[a:Orla] bought [b:Brenn].").wrong_before == 0


def test_the_merger_of_the_paper_gets_its_two_repairs(revised):
    rules = """Deal(a, b) :- Company(a) "and" Company(b) skip(Merger, SkipFail, 2) Merger;
        Company(C) :- @Capital -> head Suffix -> suffix { C = head + suffix };
        Suffix = Inc; Merger = merged;"""
    merging = "[a:Orla Inc] and [b:Brenn Inc] announced that they are merging."
    result = revised(rules, "[a:Orla Corp] and [b:Brenn Inc] merged.", merging)
    repaired = rules.replace("2)", "4)").replace("= Inc", "= Inc Corp")
    assert result.text == repaired.replace("= merged", "= merged merging")
