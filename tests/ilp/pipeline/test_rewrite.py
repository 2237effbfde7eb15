import ilp


def test_tags_that_are_not_the_models_slots_stay_in_the_text(tmp_path):
    (tmp_path / "a.dial").write_text('Firm(name) :- "Acme" -> name { Replace(name, "Bolt"); };')
    (tmp_path / "a.txt").write_text("Write <b>Acme</b> in bold.")
    table = ilp.rewrite(tmp_path / "a.dial", tmp_path / "a.txt")
    assert table.text.tolist() == ["Write <b>Bolt</b> in bold."]
