"""Learned and written models of clauses: of slots, of relations and of merged records."""

import random
import re
from pathlib import Path

import pytest

import ilp
from case_frames.documents import Annotation, Argument, Document, Relation

TRAIN = Path(ilp.__file__).parent / "learners/data/demo/train"


def errors(model):
    scores = ilp.evaluate(model, TRAIN).iloc[-1]
    return scores["expected"] + scores["answered"] - 2 * scores["right"]


@pytest.mark.parametrize("learner", ["foil", "boost"])
def test_a_damaged_model_is_repaired_and_its_strengths_refitted(learner, tmp_path):
    text = ilp.learn(TRAIN, learner=learner, slots=["buyer"]).text
    damaged = re.sub(r"(candidate\(Doc, buyer, X\),)", r"\1 token_count(X, 9),", text)
    (tmp_path / "damaged.pl").write_text(damaged)
    result = ilp.revise(tmp_path / "damaged.pl", TRAIN)
    result.save(tmp_path / "revised.pl")
    assert result.wrong_before == errors(tmp_path / "damaged.pl")
    assert len(result.unrepaired) == errors(tmp_path / "revised.pl") < result.wrong_before / 3


def test_a_written_model_climbs_a_sort(tmp_path):
    rules = "buyer(Doc, X) :- mention(Doc, X), role(E, n1, X), isa(E, 'buy.v.01').  % Buyers.\n"
    (tmp_path / "rules.pl").write_text(rules)
    (tmp_path / "bias").write_text("element : 0.5 { climb(2) }.")
    (tmp_path / "news").write_text("<buyer>Acme Inc</buyer> acquired a factory.")
    result = ilp.revise(tmp_path / "rules.pl", tmp_path / "news", bias=tmp_path / "bias")
    assert result.text == rules.replace("buy.v", "get.v")


def test_a_deleted_clause_takes_its_strength_with_it(tmp_path):
    kept = """\
slot(buyer, buyer, many, 0.5).

rule(subject, confidence(0.9), right(9), wrong(0)).
buyer(Doc, X) :- rule(subject), mention(Doc, X), role(_, n1, X).
"""
    deleted = """
rule(anything, confidence(0.6), right(1), wrong(0)).
buyer(Doc, X) :- rule(anything), mention(Doc, X).
"""
    (tmp_path / "rules.pl").write_text(kept + deleted)
    (tmp_path / "bias").write_text("element : 1.\nclause : 0.5 { delete }.")
    (tmp_path / "news").write_text("<buyer>Acme Inc</buyer> acquired a factory.")
    result = ilp.revise(tmp_path / "rules.pl", tmp_path / "news", bias=tmp_path / "bias")
    assert result.text == kept


PEOPLE = ["Ada Park", "Tom Reyes", "Lena Fox", "Omar Hale", "Iris Lund", "Paul Okoye"]
FIRMS = ["Acme Inc", "Bolt Ltd", "Corvus Corp", "Delta Inc", "Ember Ltd"]
SITES = ["warehouse", "school", "bridge", "factory", "hospital", "library"]
WORDS = {"person": PEOPLE, "firm": FIRMS, "who": PEOPLE, "where": FIRMS, "site": SITES}


def documents(*sentences, seeds=range(12)):
    """A sentence is a template or None, and a text in which [role:slot] is some such filler."""
    found = []
    for seed in seeds:
        chance, text, tags, records = random.Random(seed), "", [], []
        pools = {id(pool): chance.sample(pool, len(pool)) for pool in WORDS.values()}
        for template, sentence in chance.sample(sentences, len(sentences)):
            arguments = []
            for plain, role, slot in re.findall(r"([^[]*)(?:\[(\w*):(\w+)])?", sentence):
                text += plain + (words := pools[id(WORDS[slot])].pop() if slot else "")
                if slot:
                    tags.append(Annotation(len(text) - len(words), len(text), slot))
                    arguments += [Argument(role, (tags[-1],))] * bool(role)
            records += [Relation(template, tuple(arguments))] * bool(template)
            text += " "
        found.append(Document(f"d{seed}", text, tuple(tags), relations=tuple(records)))
    return found


WORKS = "job", "[who:person] works for [where:firm] now."
HIRED = "job", "Last year [where:firm] hired [who:person]."
SUED = None, "[:person] has sued [:firm] again."
NEW = range(20, 26)


def f1(model, corpus):
    return ilp.evaluate(model, corpus)["f"].iloc[-1]


@pytest.fixture
def revised(tmp_path):
    """The revised model's file. The reviser's own score must be that of `evaluate`."""

    def revise(text, corpus, bias=""):
        (tmp_path / "before.pl").write_text(text)
        with ilp.reviser(tmp_path / "before.pl", corpus) as session:
            session.set_bias(bias)
            assert session.score == pytest.approx(f1(tmp_path / "before.pl", corpus)) != 1
            (tmp_path / "after.pl").write_text(session.run().text)
            assert session.score == pytest.approx(f1(tmp_path / "after.pl", corpus))
        return tmp_path / "after.pl"

    return revise


@pytest.mark.parametrize("learner", ["foil", "boost"])
def test_a_learned_relation_gets_clauses_for_a_new_wording(revised, learner):
    text = ilp.learn(documents(WORKS, SUED), learner=learner).text
    model = revised(text, documents(WORKS, HIRED, SUED))
    assert f1(model, documents(WORKS, HIRED, SUED, seeds=NEW)) == 1


RELATION = """
:- discontiguous slot/4.
slot(person, person, many, 0). slot(firm, firm, many, 0).
sortal_relation(job, [who, where], job, 0.5).
sortal_tuples(job, [filled([person]), filled([firm])], 0).
person(Doc, X) :- mention(Doc, X), last_token(X, T), \\+ suffix(T), mention_kind(X, name).
firm(Doc, X) :- mention(Doc, X), last_token(X, T), suffix(T){firm}.
suffix(T) :- word(T, W), memberchk(W, [inc, ltd, corp]).
job(Doc, A, B) :- {job}.
"""
BETWEEN = "candidates(Doc, job, A, B), pair(A, B, P), gap(P, N), N =< 2"
WORKING = BETWEEN + ", wording_between(P, 'works for')"


@pytest.mark.parametrize(
    ("job", "firm", "bias", "repaired"),
    [
        (WORKING.replace("2", "1"), "", "", "N =< 2"),
        (WORKING + ", same_wording(P)", "", "", WORKING + "."),
        (BETWEEN, "", "clause : 0.5 { add_literal }. literal : 1.", BETWEEN + ", "),
        (WORKING, ", starts_sentence(X)", "", "last_token(X, T), suffix(T)."),
    ],
)
def test_the_fault_behind_a_wrong_relation_is_repaired_where_it_is(
    revised, job, firm, bias, repaired
):
    model = revised(RELATION.format(job=job, firm=firm), documents(WORKS, SUED), bias)
    assert repaired in model.read_text() and model.read_text().count("pair(") == 1
    assert f1(model, documents(WORKS, SUED, seeds=NEW)) == 1


def test_a_missed_relation_is_offered_the_repair_of_its_slot():
    text = RELATION.format(job=WORKING, firm=", starts_sentence(X)")
    with ilp.reviser("rules.pl", documents(WORKS, SUED), text=text) as session:
        missed = next(each for each in session.wrong if each.slot == "job")
        assert session.proposals(missed)[0].title.startswith("delete starts_sentence(X)")


def test_a_relation_that_calls_a_slot_sees_its_repair(revised):
    job = "person(Doc, A), firm(Doc, B), token_after(A, 2, T), token_before(B, 1, T), word(T, for)"
    text = RELATION.format(job=job, firm=", starts_sentence(X)")
    assert f1(revised(text, documents(WORKS, SUED)), documents(WORKS, SUED, seeds=NEW)) == 1


def test_a_written_relation_over_mentions_gets_a_new_clause(revised):
    text = """sortal_relation(job, [who, where], job, 0).
job(Doc, A, B) :- mention(Doc, A), token_after(A, 2, T), word(T, for), token_before(B, 1, T).
"""
    model = revised(text, documents(WORKS, HIRED, SUED))
    assert model.read_text().startswith(text)
    assert f1(model, documents(WORKS, HIRED, SUED, seeds=NEW)) == 1


def test_slots_named_after_roles_are_revised_through_the_records(revised):
    joined, left = (
        ("job", "[who:who] joined [where:where]."),
        ("job", "[where:where] hired [who:who]."),
    )
    text = ilp.learn(documents(joined, joined)).text
    model = revised(text, documents(joined, left))
    assert f1(model, documents(joined, left, seeds=NEW)) == 1


FIRE = "fire", "A fire burned the [site:site] and injured [person:person]."
FLOOD = "flood", "A flood swamped the [site:site]."
QUIET = "fire", "A fire gutted the [site:site]."


@pytest.mark.parametrize("part", ["same_record", "flood", "person"])
def test_each_part_of_a_model_that_merges_is_repaired(revised, part):
    corpus = documents(FIRE, FLOOD, QUIET)
    text = ilp.learn(corpus).text
    damaged, times = re.subn(rf"(rule\({part}_\d+\),[^.]*)\.", r"\1, mention(Doc, 0).", text)
    assert times
    assert f1(revised(damaged, corpus), documents(FIRE, FLOOD, QUIET, seeds=NEW)) == 1
