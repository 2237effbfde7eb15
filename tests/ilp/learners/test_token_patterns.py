"""What is particular to (LP)², BWI, RAPIER and SRV."""

import random
import re

import pytest

import ilp
from case_frames.documents import Annotation, Document

LEARNERS = ["lp2", "bwi", "rapier", "srv"]
WORDS = ["Alder", "Birch", "Cedar", "Elm", "Fir", "Hazel", "Larch", "Maple", "Oak", "Pine", "Yew"]


def corpus(*forms, size=24, first=0):
    """Documents in these forms by turns. Each W is a random word, and [ ] is the filler."""
    documents = []
    for number in range(first, first + size):
        dice = random.Random(number)
        text = re.sub("W", lambda _, d=dice: d.choice(WORDS), forms[number % len(forms)])
        tags = (Annotation(text.index("["), text.index("]") - 1, "tree"),) if "[" in text else ()
        documents.append(Document(str(number), re.sub(r"[][]", "", text), tags))
    return documents


def learned(learner, documents, **options):
    return ilp.learn(documents, learner=learner, evidence="tokens", **options)


def f1(model, documents):
    return ilp.evaluate(model, documents).f.iloc[-1]


@pytest.mark.parametrize("learner", LEARNERS)
def test_the_context_finds_fillers_of_any_wording_and_nothing_else(learner):
    forms = "W W near W ; plant : [W W] ! W", "see W W , plant : [W] ! W W", "W near W W , see W ."
    model = learned(learner, corpus(*forms, size=45))
    assert f1(model, corpus(*forms, first=100)) == 1
    assert learned(learner, corpus(*forms, size=45)).text == model.text


@pytest.mark.filterwarnings("ignore:no rule was found")
@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("form", ["[W]", "W plant : [W W] ! W"])
def test_one_document_is_no_error(learner, form):
    assert learned(learner, corpus(form, size=1)).slot_names == ("tree",)


@pytest.mark.parametrize("learner", LEARNERS)
def test_the_users_own_token_tests_are_used(learner, tmp_path):
    (tmp_path / "own.pl").write_text(
        ":- modeb(1, even(+token)).\neven(T) :- word(T, W), atom_number(W, N), N mod 2 =:= 0.\n"
    )

    def numbers(start):
        forms = (f"a [{n}] b" if n % 2 == 0 else f"a {n} b" for n in range(start, start + 40))
        return corpus(*forms, size=40)

    model = learned(learner, numbers(100), background=tmp_path / "own.pl")
    assert f1(model, numbers(200)) == 1


def test_lp2_drops_a_tag_that_has_no_partner():
    model = learned("lp2", corpus("W W plant : [W W] ! W W", "W plant : [W W W] ! W"))
    assert ilp.extract(model, corpus("Oak plant : Elm Fir Yew Oak Pine Elm Fir Yew", size=1)).empty


def test_lp2_closes_an_open_slot_with_a_contextual_rule():
    """A comma is no sign of an end, except after a start."""
    noise = "1 1 1 1 1 77 22 22 22 , 1 1 1 1 1 "
    forms = [f"{noise * 2}plant : [33 22 22 22] {mark} {noise}" for mark in ",!"]
    model = learned("lp2", corpus(*forms))
    assert "contextual_end_of_tree(X) :-" in model.text
    assert f1(model, corpus(*forms, first=100)) == 1


def test_lp2_shifts_a_tag_that_a_rule_misplaces():
    forms = [f"1 1 plant : [{n} 22 22 22 22] ! 1" for n in (22, 33, 44)] * 2
    forms.append("1 1 plant : 55 [22 22 22 22 22] ! 1")
    model = learned("lp2", corpus(*forms, size=42))
    assert "first_token(Misplaced, Before1)" in model.text
    assert model.rules().wrong.sum() == 0
    assert f1(model, corpus(*forms, first=100)) == 1


def test_bwi_has_detectors_of_each_boundary_and_a_histogram():
    forms = *["W W plant : [W W] ! W W"] * 3, "W W plant : [W] ! W W"
    rules = learned("bwi", corpus(*forms)).rules()
    fore, aft = (rules.clause.str.contains(side) for side in ("First|Before", "Last|After"))
    assert fore.any() and aft.any() and not (fore & aft).any()
    one, two = rules[rules.clause.str.contains("token_count")].strength
    assert 0 < one < two


def test_rapier_compresses_its_examples_into_a_rule_with_a_disjunction():
    forms = "W plant [W] W", "W grow [W] W", "W fell W W", "W burn W W", "W see W W", "W cut W W"
    model = learned("rapier", corpus(*forms, size=72))
    best = model.rules().iloc[0]
    assert "[grow, plant]" in best.clause and (best.right, best.wrong) == (24, 0)
    assert f1(model, corpus(*forms, first=100)) == 1


def test_srv_tests_every_token_and_counts_confidence_on_unseen_documents():
    forms = "; [W W W W W W W] ;", "; W W W 7 W W W ;", "; W W W 77 W W W ;", "; W W W 777 W W W ;"
    documents = corpus(*forms, size=40) + corpus("; [W 7 W 77 W 777 W] ;", size=1, first=40)
    rules = learned("srv", documents).rules()
    assert rules.clause.str.contains(r"\+ (contains(X, Each), \+ ", regex=False).any()
    assert (rules.right > 1).all()
