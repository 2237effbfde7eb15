"""`sortal revise` and `sortal bias`."""

import pytest
from typer.testing import CliRunner

from ilp.cli import application
from prolog.errors import SortalError

RULES = "% Who flies.\nflies(X) :- bird(X), small(X).\n"
REVISED = RULES.replace(", small(X)", "")


@pytest.fixture
def sortal(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "task").mkdir()
    (tmp_path / "task/bk.pl").write_text("bird(tit). bird(swan). small(tit). small(ant).")
    (tmp_path / "task/exs.pl").write_text("pos(flies(tit)). pos(flies(swan)). neg(flies(ant)).")
    (tmp_path / "rules.pl").write_text(RULES)

    def run(*arguments, input=None):
        return CliRunner().invoke(application(), arguments, input, catch_exceptions=False).output

    return run


def test_revise_explains_and_leaves_the_input_alone(sortal, tmp_path):
    output = sortal("revise", "rules.pl", "task", "--out", "new.pl")
    assert "fixes 1: + flies(swan)" in output and "+flies(X) :- bird(X)." in output
    assert [(tmp_path / name).read_text() for name in ("rules.pl", "new.pl")] == [RULES, REVISED]
    for taken in "rules.pl", "task/bk.pl":
        with pytest.raises(SortalError, match="this output"):
            sortal("revise", "rules.pl", "task", "--out", taken)


def test_interactive_accepts_undoes_and_rejects(sortal, tmp_path):
    output = sortal(
        "revise", "rules.pl", "task", "--in-place", "--interactive", input="?\n1\nu\nr\nq\n"
    )
    assert "Undid: delete small(X)" in output and "+ flies(swan)" in output
    assert (tmp_path / "rules.pl").read_text() == RULES
    sortal("revise", "rules.pl", "task", "--in-place", "--interactive", input="a\n")
    assert (tmp_path / "rules.pl").read_text() == REVISED


def test_bias_shows_a_table_and_draws_the_graph(sortal, tmp_path):
    (tmp_path / "b").write_text("leaf : 0.3 { delete / (N = empty) }.")
    output = sortal("bias", "rules.pl", "literal 2 in flies/1", "--bias", "b", "--draw", "g.svg")
    assert "small(X)" in output and "N = empty" in output and "leaf (b:1)" in output
    assert (tmp_path / "g.svg").stat().st_size
    assert "literal 2 in clause 1 in flies/1" in sortal("bias", "rules.pl")
