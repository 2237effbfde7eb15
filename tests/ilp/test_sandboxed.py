"""Models, rule bases and tasks give the same results in the sandbox, and stay in its folder."""

import pytest

import ilp
from prolog import SortalError
from prolog.sandbox import sandbox

DIAL = 'import "helpers.pl";\nFirm(C) :- (CapitalWords Suffix) -> C;\nSuffix = file("forms.txt");\n'
NEWS = "<C>Acme Inc</C> sold a plant to <C>Bolt Corp</C>."
ALEPH = """\
:- modeh(1, adult(+person)), modeb(1, age(+person, -years)), modeb(1, grown(+years)).
:- determination(adult/1, age/2), determination(adult/1, grown/1).
age(a, 10). age(b, 19). age(c, 40). age(d, 7).
grown(Years) :- maplist(<(17), [Years]).
"""


@pytest.fixture
def folder(tmp_path):
    files = {"r.dial": DIAL, "helpers.pl": "ok.", "forms.txt": "Inc\n", "news.txt": NEWS}
    files |= {"t.b": ALEPH, "t.f": "adult(b). adult(c).", "t.n": "adult(a). adult(d)."}
    for place in tmp_path / "inside", tmp_path:
        place.mkdir(exist_ok=True)
        for name, text in files.items():
            (place / name).write_text(text)
    return tmp_path / "inside"


def results(folder):
    rules, news = folder / "r.dial", folder / "news.txt"
    return (
        ilp.query(rules, news, goal="fill(Doc, Slot, Start, End, _)").to_csv(),
        ilp.revise(rules, news).text,
        str(ilp.induce(folder / "t.b")),
    )


def test_the_results_are_the_same(folder):
    with sandbox(folder):
        guarded = results(folder)
    assert guarded == results(folder)
    fills, revised, theory = guarded
    assert ",C," in fills and revised != DIAL and "grown" in theory


@pytest.mark.parametrize("name", ["helpers.pl", "forms.txt"])
def test_dial_reads_nothing_outside_the_folder(folder, name):
    (folder / "r.dial").write_text(DIAL.replace(name, f"../{name}"))
    with sandbox(folder), pytest.raises(SortalError, match=r"r.dial:[13]\b.*outside the folder"):
        ilp.load_model(folder / "r.dial")


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        ("t.b", ALEPH + ":- modeb(1, age(+a, -b)), MARK.", 5),
        ("exs.pl", "pos(adult(b)) :- MARK.", 0),
    ],
)
def test_a_task_cannot_have_an_effect(folder, name, text, line):
    marker = folder / "marker"
    (folder / "bk.pl").write_text("age(b, 19).")
    (folder / name).write_text(text.replace("MARK", f"make_directory('{marker}')"))
    with sandbox(folder), pytest.raises(SortalError, match="does not allow make_dir") as error:
        ilp.induce(folder / name)
    assert (error.value.line or 0) == line
    assert not marker.exists()


def test_a_model_cannot_have_an_effect(folder):
    marker = folder / "marker"
    (folder / "m.pl").write_text(
        f"slot('C', firm, many, 0).\nfirm(D, M) :- mention(D, M),\n make_directory('{marker}').\n"
    )
    with sandbox(folder), pytest.raises(SortalError, match=r"m.pl:2: the sandbox does not allow"):
        ilp.extract(folder / "m.pl", folder / "news.txt")
    assert not marker.exists()
