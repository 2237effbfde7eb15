import ilp


def test_tags_are_scored_against_a_head_variable_in_capitals(tmp_path):
    (tmp_path / "rules.dial").write_text('Company(C) :- @Capital -> C "Inc";')
    (tmp_path / "news").write_text("They sued <C>Acme</C> Inc today.")
    scores = ilp.evaluate(tmp_path / "rules.dial", tmp_path / "news")
    assert scores[["slot", "right", "expected"]].values.tolist()[0] == ["C", 1, 1]
