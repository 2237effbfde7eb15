"""Learned models, on the demo corpus."""

import re
from pathlib import Path

import pytest

import ilp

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
