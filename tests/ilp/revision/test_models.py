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
