"""`sortal revise` and `sortal bias`."""

import pytest
from typer.testing import CliRunner

from ilp.cli import application
from ilp.revision.result import Revision
from prolog.errors import SortalError, SortalWarning
from prolog.support.output_guard import unsealed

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
    assert (tmp_path / "rules.pl").read_text() == RULES
    assert unsealed((tmp_path / "new.pl").read_text()) == REVISED
    for taken in "rules.pl", "task/bk.pl":
        with pytest.raises(SortalError, match="this output"):
            sortal("revise", "rules.pl", "task", "--out", taken)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("ends", [["\r\n"] * 4, ["\r"] * 4, ["\n", "\r\n", "\r\n", "\r\n"]])
def test_the_encoding_and_the_line_ends_stay(sortal, tmp_path, encoding, ends):
    def saved(text):
        lines = ["% Café.", "", *text.splitlines()]
        return "".join(map(str.__add__, lines, ends)).encode(encoding)

    (tmp_path / "rules.pl").write_bytes(saved(RULES))
    sortal("revise", "rules.pl", "task", "--in-place")
    assert (tmp_path / "rules.pl").read_bytes() == saved(REVISED)


def test_an_edit_that_the_encoding_cannot_hold_is_not_lost(tmp_path):
    (file := tmp_path / "rules.dial").write_bytes("Town = Zürich;".encode("cp1252"))
    with pytest.warns(SortalWarning, match="saved as UTF-8"):
        Revision("Town = Zürich Łódź;", "", str(file), (), 0, ()).save(file)
    assert file.read_text("utf-8") == "Town = Zürich Łódź;"


@pytest.mark.parametrize(
    ("arguments", "out"),
    [
        ("rules.pl task --bias b", "b"),
        ("rules.pl task --plugin p.py", "p.py"),
        ("rules.pl task", "task/more.pl"),
        ("rules.pl task/bk.pl", "task/exs.pl"),
        ("rules.dial news", "news"),
        ("rules.dial news", "forms.txt"),
    ],
)
def test_no_file_that_is_read_is_overwritten(sortal, tmp_path, arguments, out):
    files = {
        "b": "leaf : 0.3.",
        "p.py": "pass",
        "task/bk.pl": ":- consult(more).",
        "task/more.pl": "bird(tit). bird(swan). small(tit). small(ant).",
        "rules.dial": 'Firm :- @Capital Form; Form = file("forms.txt");',
        "forms.txt": "Inc",
        "news": "<Firm>Acme Corp</Firm> won.",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    before = (tmp_path / out).read_bytes()
    with pytest.raises(SortalError, match="also an input"):
        sortal("revise", *arguments.split(), "--out", out, "--force")
    assert (tmp_path / out).read_bytes() == before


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
