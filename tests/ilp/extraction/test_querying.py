import shutil
from pathlib import Path

import pytest

import ilp
from prolog.errors import SortalError

LEARNED = Path(__file__).parents[2] / "fixtures" / "model-format-1.pl"
COUNTED = {
    "documents": "document(_)",
    "parents": "subsort(organization, _)",
    "members": "isa(acme, firm)",
    "rows": "extraction(_, _, _, _, _, _, _, _, _)",
    "fills": "fill(_, _, _, _, _)",
}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")
    shutil.copy(LEARNED, folder / "model.pl")
    for name in "a", "b":
        (folder / name).mkdir()
        (folder / name / name).write_text("Acme Systems agreed to buy Bolt Labs for $5 million.")
        ilp.frames(folder / name, model=LEARNED, out=folder / f"{name}.pl")
    ilp.frames(folder / "a", out=folder / "bare.pl")
    for name in "found.csv", "found.pl":
        ilp.write_extractions(ilp.extract(LEARNED, folder / "a"), folder / name)
    (folder / "my.sorts").write_text("firm < organization.\nacme : firm.\n")
    (folder / "own.pl").write_text(":- op(700, xfx, does).\n:- [more].\nX does V :- acts(X, V).\n")
    (folder / "more.pl").write_text("acts(T, V) :- role(E, n1, X), text(X, T), predicate(E, V).\n")
    (folder / "written.pl").write_text("slot(s, s, one, 0).\ns(D, X) :- mention(D, X).\n")
    return folder


@pytest.fixture(autouse=True)
def inside(files, monkeypatch):
    monkeypatch.chdir(files)


@pytest.mark.parametrize(
    ("sources", "counts"),
    [
        ("my.sorts", {"documents": 0, "members": 1}),
        ("a a a/a b", {"documents": 2}),
        ("a model.pl model.pl my.sorts", {"rows": 3, "fills": 3, "members": 1}),
        ("a b model.pl found.csv found.pl", {"rows": 3, "fills": 6}),
        ("a.pl a.pl b.pl model.pl my.sorts", {"documents": 2, "fills": 6, "members": 1}),
        ("a.pl b model.pl", {"documents": 2, "fills": 6}),
        ("a written.pl", {"rows": 1, "fills": 1}),
    ],
)
def test_any_mix_of_sources_says_each_thing_once(sources, counts):
    with ilp.Workspace(*sources.split()) as workspace:
        for name, count in {"parents": 1, **counts}.items():
            assert list(workspace.query(f"aggregate_all(count, {COUNTED[name]}, N)").N) == [count]


def test_an_answer_with_several_proofs_is_one_row():
    answers = ilp.query("a", "model.pl", goal="price(Doc, _X), text(_X, Text).")
    assert answers.to_dict("records") == [{"Doc": "a", "Text": "$5 million"}]


def test_own_prolog_with_operators_imports_and_parameters():
    assert list(ilp.query("a", "own.pl", goal="Who does V", V="buy").Who) == ["Acme Systems"]


@pytest.mark.parametrize(
    ("sources", "message"),
    [
        ("a a.pl", "two sources have the document a"),
        ("bare.pl model.pl", "frames --model"),
        ("model.pl written.pl", "one model"),
        ("absent.pl", "absent.pl: cannot be read"),
    ],
)
def test_sources_that_do_not_go_together(sources, message):
    with pytest.raises(SortalError, match=message):
        ilp.Workspace(*sources.split())


def test_a_document_is_never_run(tmp_path):
    (tmp_path / "mail").write_text(f"sortal_facts(1).\n:- open('{tmp_path}/ran', write, _).\n")
    assert list(ilp.query(tmp_path / "mail", goal="document(D)").D) == ["mail"]
    assert not (tmp_path / "ran").exists()
