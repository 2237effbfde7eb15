import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import ilp
from case_frames.documents import Annotation, Document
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


@pytest.fixture(scope="module")
def workspace(files):
    with ilp.Workspace(files / "a", files / "my.sorts") as opened:
        yield opened


@pytest.mark.parametrize(
    ("goal", "message"),
    [
        ("mention(_, M), isa(M, persn)", "persn is not a sort.* person"),
        ("isa(E, buy)", r"buy is not a sort.*'buy\.v\.01'"),
        ("isa(M, 'person.n.99')", "is not a sort"),
        ("isa(M, organizaton)", "Did you mean organization"),
        ("filler(E, subject, M)", "subject is not a role.* n1"),
        ("role(E, 'N2', M)", "Did you mean n2"),
        ("role(E, buyer, M)", r"n4 \(source\)"),
        ("frame(_, _, _, _, _, [object-M | _])", "Did you mean n2"),
        ("frame(_, _, _, _, _, Roles), member(object-M, Roles)", "Did you mean n2"),
        ("true ; \\+ findall(S, (fail -> kind_of(S, persn)), _)", "persn is not"),
        ("aggregate_all(count, user:subsort(persn, _), N)", "persn is not"),
        ("member(S, [person, anmal]), isa(_, S)", "anmal is not"),
        ("S = persn, isa(_, S)", "persn is not"),
        ("call(isa(M), persn)", "persn is not"),
        ("maplist(isa(M), [person, anmal])", "anmal is not"),
    ],
)
def test_an_unknown_sort_or_role_is_an_error_wherever_it_stands(workspace, goal, message):
    with pytest.raises(SortalError, match=message):
        workspace.query(goal)
    with pytest.raises(SortalError, match=message):
        workspace.stream(goal, print)


@pytest.mark.parametrize("name", ["organization.n.01", "organisation.n.02", "organization.n.1"])
def test_every_spelling_of_a_sort_has_the_same_answers(workspace, name):
    expected = workspace.query("isa(M, organization)").M.tolist()
    assert len(expected) > 1
    for goal in (
        f"isa(M, {name})",
        f"isa(M, '{name}')",
        f'isa(M, "{name}")',
        f"_S = '{name}', isa(M, _S)",
    ):
        assert workspace.query(goal).M.tolist() == expected
    assert workspace.query("isa(M, Sort)", Sort=name).M.tolist() == expected
    assert workspace.query(f"kind_of(firm, '{name}'), X = '{name}'").X.tolist() == [name]


def test_a_goal_about_frames_says_that_extractions_have_none():
    with pytest.warns(UserWarning, match="no tokens, mentions or frames"):
        assert ilp.query("found.csv", goal="role(_, R, _)").empty


def test_a_goal_may_use_operators_that_are_declared_together(tmp_path):
    (tmp_path / "own.pl").write_text(":- op(700, xfx, [likes, knows]).\nann knows bo.\n")
    assert ilp.query(tmp_path / "own.pl", goal="X knows bo").X.tolist() == ["ann"]


def test_the_users_own_names_are_never_unknown(tmp_path):
    (tmp_path / "own.pl").write_text("role(ann, boss, acme).\nisa(rex, 'dog.n.01').\n")
    with ilp.Workspace(tmp_path / "own.pl") as own:
        assert own.query("role(X, boss, _), \\+ role(X, clerk, _)").X.tolist() == ["ann"]
        assert own.query("isa(X, 'dog.n.01'), \\+ isa(X, wug)").X.tolist() == ["rex"]
    with ilp.Workspace("a") as own:
        for goal in "assertz(isa(rex, wug)), isa(X, wug)", "isa(X, wug)":
            assert own.query(goal).X.tolist() == ["rex"]
    (tmp_path / "own.sorts").write_text("wug < organization.\nacme : wug.\n")
    for name in "facts.db", "facts.pl":
        ilp.frames_to("a", tmp_path / name, sorts=tmp_path / "own.sorts")
        assert "acme" in ilp.query(tmp_path / name, goal="isa(X, wug)").X.tolist()
        with pytest.raises(SortalError, match="persn is not a sort"):
            ilp.query(tmp_path / name, goal="isa(X, persn)")


@pytest.mark.parametrize("written_with", [None, "old.sorts", "new.sorts"])
def test_a_sorts_file_applies_to_a_store_as_to_text(tmp_path, monkeypatch, written_with):
    monkeypatch.chdir(tmp_path)
    Path("old.sorts").write_text('militia < person.\n"Blue Dawn" : militia.\n')
    Path("new.sorts").write_text('militia < organization.\n"Red Lantern Front" : militia.\n')
    texts = [Document("a", "Red Lantern Front attacked Blue Dawn."), Document("b", "It rained.")]
    labels = [replace(texts[0], annotations=(Annotation(0, 17, "group"),)), texts[1]]
    ilp.frames_to(texts, "a.db", sorts=written_with, facts=labels)
    before = Path("a.db").read_bytes()
    with (
        ilp.Workspace("a.db", "new.sorts") as stored,
        ilp.Workspace(texts, "new.sorts", facts=labels) as read,
    ):
        found = stored.query("mention(_, _M), isa(_M, militia), text(_M, T)")
        assert found["T"].tolist() == ["Red Lantern Front"]
        for goal in "isa(X, Y)", "subsort(militia, X)", "role(X, Y, Z)", "annotation(X, Y)":
            one, other = (sorted(each.query(goal).values.tolist()) for each in (stored, read))
            assert one == other != []
    assert Path("a.db").read_bytes() == before


@pytest.mark.parametrize(
    ("name", "text", "format"),
    [
        ("t.csv", "id,text\n1,Acme bought Bolt.\n", None),
        ("t.csv", "id,text\n1,Acme bought Bolt.\n", "csv"),
        ("t.jsonl", '{"text": "Acme bought a record slot with confidence."}\n', None),
    ],
)
def test_a_table_of_documents_is_a_source(tmp_path, name, text, format):
    (tmp_path / name).write_text(text)
    found = ilp.query(tmp_path / name, "found.csv", goal="predicate(_, V)", format=format)
    assert found.V.tolist() == ["buy"]


@pytest.mark.parametrize("text", ["Acme bought Bolt. " * 20, "Acme bought Bolt.\0 It did."])
def test_a_text_that_no_file_could_be_named_is_a_source(text):
    assert "buy" in ilp.query(text, goal="predicate(_, V)").V.tolist()


@pytest.mark.parametrize("as_file", [True, False])
def test_fills_have_the_offsets_that_extract_gives(tmp_path, as_file):
    source = text = "<b>Today</b>, Acme Systems agreed to buy Bolt Labs for $5 million."
    if as_file:
        (source := tmp_path / "a.txt").write_text(text)
    found = ilp.query(source, LEARNED, goal="fill(_, target, Start, End, _)").to_numpy().tolist()
    rows = ilp.extract(LEARNED, source).query("slot == 'target'")
    assert found == rows[["start", "end"]].to_numpy().tolist()
    assert [text[start:end] for start, end in found] == ["Bolt Labs"]


def test_another_language_is_refused():
    text = (
        "Le gouvernement a décidé de ne pas augmenter les impôts cette année, parce que la "
        "croissance est trop faible et que les ménages sont déjà très endettés dans tout le pays."
    )
    with pytest.raises(SortalError, match="not English"):
        ilp.query(text, goal="mention(_, M)")


def test_analysing_a_store_again_without_its_model_gives_a_warning(tmp_path):
    ilp.frames_to("a", tmp_path / "a.db", model="model.pl")
    sources, goal = (tmp_path / "a.db", "my.sorts"), "candidate(_, buyer, X)"
    assert len(ilp.query(*sources, "model.pl", goal=goal))
    with pytest.warns(UserWarning, match="facts that a model added are left out"):
        assert ilp.query(*sources, goal=goal).empty


def test_analysing_a_store_again_warns_dial_rules_of_lost_markup(tmp_path, recwarn):
    (rules := tmp_path / "cells.dial").write_text("Cell(x) :- Element(td) -> x;")
    (page := tmp_path / "page.html").write_text("<table><tr><td>Acme</td></tr></table>")
    ilp.frames_to("a", tmp_path / "plain.db", model=rules)
    ilp.frames_to(page, tmp_path / "page.db", model=rules)
    goal = "fill(_, x, _, _, _)"
    assert len(ilp.query(tmp_path / "page.db", rules, goal=goal))
    ilp.query(tmp_path / "plain.db", rules, "my.sorts", goal=goal)
    assert not any("elements" in str(each.message) for each in recwarn)
    with pytest.warns(UserWarning, match="without their HTML or XML elements"):
        assert not len(ilp.query(tmp_path / "page.db", rules, "my.sorts", goal=goal))


def test_a_store_that_was_written_without_the_dial_rules_gives_a_warning(tmp_path):
    (rules := tmp_path / "names.dial").write_text("Name(x) :- Mention(name) -> x;")
    ilp.frames_to("a", tmp_path / "a.db")
    with pytest.warns(UserWarning, match="written without this model"):
        assert not len(ilp.query(tmp_path / "a.db", rules, goal="fill(_, x, _, _, _)"))
