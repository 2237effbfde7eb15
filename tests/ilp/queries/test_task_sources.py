import json
import subprocess
import sys
from pathlib import Path

import pytest

import ilp
from prolog import SortalError

FACTS = "bird(tit).\nbird(swan).\n"
TURTLE = """\
@prefix : <http://example.org/> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
:Finch a owl:Class ; rdfs:subClassOf :Flier . :Flier a owl:Class . :Bug a owl:Class .
:eats a owl:ObjectProperty . :eatenBy a owl:ObjectProperty ; owl:inverseOf :eats .
:tit a :Finch ; :eats :ant . :swan a :Flier . :ant a :Bug .
"""
METAGOL = ":- use_module(metagol).\nbody_pred(bird/1).\nmetarule([P,Q], [P,A], [[Q,A]]).\n"
FOIL = "thing: tit, swan, ant.\n\n*bird(thing)\ntit\nswan\n.\n"
TASKS = {
    "t": {
        "t/bk.pl": FACTS,
        "t/exs.pl": "pos(flies(tit)).\nneg(flies(ant)).\n",
        "t/bias.pl": "head_pred(flies, 1). body_pred(bird, 1). type(bird, (thing,)).",
    },
    "t.b": {
        "t.b": f":- modeh(1, flies(+thing)), modeb(*, bird(-thing)).\n{FACTS}",
        "t.f": "flies(tit).",
        "t.n": "flies(ant).",
    },
    "t.d": {"t.d": f"{FOIL}flies(thing)\ntit\n;\nant\n.\n"},
    "t.pl": {"t.pl": f"{METAGOL}{FACTS}:- learn([flies(tit)], [flies(ant)])."},
}


@pytest.fixture(autouse=True)
def inside(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def values(workspace, goal):
    return workspace.query(goal).X.tolist()


@pytest.mark.parametrize(
    ("source", "usage", "line"),
    [
        ("t", "bird(thing)", 1),
        ("t.b", "bird(-thing)", 2),
        ("t.d", "bird(-thing)", None),
        ("t.pl", "", 4),
    ],
)
def test_each_format_with_and_without_a_theory(source, usage, line):
    write({**TASKS[source], "theory.pl": "flies(X) :- bird(X).\n"})
    with ilp.Workspace(source) as task:
        assert values(task, "pos(flies(X)) ; neg(flies(X))") == ["tit", "ant"]
        assert task.predicates("bird/1").usage.tolist() == [usage]
        with pytest.warns(UserWarning, match="flies/1 is to be learned"):
            assert task.query("flies(X)").empty
        with pytest.raises(SortalError, match="unknown predicate word/2"):
            task.query("word(X, Y)")
    with ilp.Workspace(source, "theory.pl") as task:
        assert values(task, "flies(X), \\+ pos(flies(X))") == ["swan"]
        (step,) = task.why("flies(tit)")[0].steps
        assert (step.file, step.line) == (next(iter(TASKS[source])), line)


@pytest.mark.filterwarnings("ignore:.*no examples to query")
@pytest.mark.parametrize(
    ("source", "files"),
    [
        ("t", {"t/bk.pl": FACTS, "t/README.md": "Birds."}),
        ("t", {"t/t.b": FACTS}),
        ("t.d", {"t.d": FOIL}),
        ("t.pl", {"t.pl": f"% To learn from.\n{METAGOL}{FACTS}"}),
    ],
)
def test_a_task_needs_neither_examples_nor_modes(source, files):
    write(files)
    assert ilp.query(source, goal="bird(X), \\+ pos(_), \\+ neg(_)").X.tolist() == ["tit", "swan"]


@pytest.mark.parametrize("other", ["memo.b", "memo.d", "memo.f", "bk.pl", "pos.txt"])
def test_a_folder_of_documents_is_no_task(other):
    write({"news/a.txt": "Acme bought Bolt.", f"news/{other}": "Note: it rained (a lot)."})
    assert "buy" in ilp.query("news", goal="predicate(_, X)").X.tolist()


def test_a_theory_follows_the_sorts_of_the_task_and_applies_to_text():
    sorts = "finch < flier.\ntit, linnet : finch.\nswan : flier.\nant, bee : bug.\nbug.\nflier.\n"
    examples = "pos(f(tit)). pos(f(linnet)). pos(f(swan)). neg(f(ant)). neg(f(bee))."
    write({"t/bk.pl": "seen(tit).", "t/exs.pl": examples, "t/my.sorts": sorts})
    with ilp.read_task("t") as task:
        ilp.induce(task).save("theory.pl")
    assert "isa_member(tit" in Path("theory.pl").read_text()
    write({"t/my.sorts": sorts.replace("swan", "goose")})
    with ilp.Workspace("t", "theory.pl", "t/my.sorts", "t/bk.pl") as workspace:
        assert values(workspace, "findall(_Y, f(_Y), X)") == [("tit", "linnet", "goose")]
        assert values(workspace, "kind_of(finch, X) ; findall(_Y, seen(_Y), X)") == [
            "flier",
            ("tit",),
        ]
    with ilp.Workspace("t", "theory.pl", "A goose ate a bee.") as workspace:
        assert values(workspace, "mention(_, _M), f(_M), text(_M, X)") == ["goose"]
        assert values(workspace, "aggregate_all(count, f(tit), X)") == [1]


@pytest.mark.parametrize("source", ["t", "t/birds.ttl", "bare"])
def test_an_ontology_gives_sorts_and_facts(source):
    write({"t/birds.ttl": TURTLE, "t/pos.txt": "tit\n", "t/neg.txt": "ant\n", "bare/b.ttl": TURTLE})
    with ilp.Workspace(source) as workspace:
        assert values(workspace, "findall(_Y, eaten_by(ant, _Y:flier), X)") == [("tit",)]
        (proof,) = workspace.why("eats(tit, ant)")
        assert (Path(proof.file).suffix, proof.line) == (".ttl", None)
        if source == "t":
            assert values(workspace, "pos(target(X)) ; neg(target(X))") == ["tit", "ant"]


def test_an_ontology_gives_facts_beside_documents_too():
    write({"birds.ttl": TURTLE})
    goal = "eats(X, _), mention(_, _M), isa(_M, flier)"
    assert ilp.query("birds.ttl", "We saw a finch.", goal=goal).X.tolist() == ["tit"]


def test_facts_about_sorts_are_a_hierarchy_and_a_program():
    write({"s.pl": "subsort(wug, blick).\ninstance_of(w1, wug).\n"})
    with ilp.Workspace("s.pl") as workspace:
        assert values(workspace, "isa(X, blick), instance_of(X, wug)") == ["w1"]
        assert values(workspace, "findall(_Y, subsort(wug, _Y), X)") == [("blick",)]


@pytest.mark.parametrize("source", ["t", "t/bk.pl"])
def test_a_task_or_a_program_starts_without_heavy_libraries(source):
    write(TASKS["t"])
    script = (
        "import atexit, sys, sorts; from ilp.cli import main; sorts.wordnet = None;"
        "atexit.register(lambda: print(*sys.modules, file=sys.stderr)); main()"
    )
    command = [sys.executable, "-c", script, "query", source, "--goal", "bird(X)"]
    done = subprocess.run(command, capture_output=True, text=True)
    heavy = {"spacy", "pandas", "numpy", "networkx", "clingo", "rdflib", "prompt_toolkit"}
    assert done.stdout == "X\ntit\nswan\n" and not heavy & set(done.stderr.split())


def test_the_options_and_piped_commands(sortal, monkeypatch):
    write({**TASKS["t"], "own.pl": "make. help(me)."})
    assert sortal("query", "t", "--goal", "bird(X).", "--out", "o.jsonl")[0] == 0
    assert [*map(json.loads, Path("o.jsonl").read_text().splitlines())][1] == {"X": "swan"}
    proofs = sortal("query", "t", "--goal", "bird(X)", "--why", "--first", "2")[1]
    assert proofs == "bird(tit)  % t/bk.pl:1\n\nbird(swan)  % t/bk.pl:2\n"
    for words, message in (
        (["--out", "o.csv"], "save("),
        (["--goal", "bird(X)", "--out", "o.txt"], ".csv or .jsonl"),
        (["--goal", "bird(X)", "--out", "t/o.csv"], "inside the input"),
        (["--goal", "bird(tit)", "--out", "o.csv"], "true or false"),
        (["t.b", "--goal", "true"], "no such file"),
    ):
        status, _, err = sortal("query", "t", *words)
        assert status == 1 and message in err
    typed = "make\nhelp(X)\nwhy bird(swan)\nassertz(a)\nwhy\nhalt(4)\nbird(X)\n"
    Path("typed").write_text(typed)
    with Path("typed").open() as lines:
        monkeypatch.setattr("sys.stdin", lines)
        status, out, err = sortal("query", "t", "own.pl")
    assert (status, out) == (4, "true\nX\nme\nbird(swan)  % t/bk.pl:2\ntrue\n")
    assert "not run again" in err
