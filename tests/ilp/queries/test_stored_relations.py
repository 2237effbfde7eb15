import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

import ilp
from case_frames.documents import Document
from case_frames.knowledge import Knowledge
from ilp.cli import application
from ilp.extraction import stored_facts
from ilp.extraction.results import extraction_results, fact_results
from ilp.extraction.rows import as_table
from ilp.extraction.store import Store
from ilp.queries import stored_relations
from prolog.errors import SortalError
from prolog.sandbox import sandbox
from prolog.swi.session import LimitExceeded

LEARNED = Path(__file__).parents[2] / "fixtures" / "model-format-1.pl"
DOCUMENTS = [
    Document("a", "Acme Systems agreed to buy Bolt Labs for $5 million. It did not pay."),
    Document("a#1", "Bolt Labs agreed to buy Corvan Foods for $7 million."),
    Document("buy", "Corvan Foods bought Acme Systems. Ann Lee said so."),
    Document("empty", ""),
    Document("é's", "Acme Systems will not buy Dune Oil for $5 million."),
]
ROW = "extraction({}, _, _, {}, {}, {}, _, _, _)"
# Each argument has a type, which gives it variables to share and constants to try.
LITERALS = {
    "document({})": "D",
    "mention({}, {})": "DM",
    "text({}, {})": "MT",
    "span({}, {}, _)": "MN",
    "role({}, {}, {})": "ERM",
    "predicate({}, {})": "EV",
    "frame({}, {}, {}, _, _, [{}-{}|_])": "EDVRM",
    "isa({}, {})": "MK",
    "alias({}, {})": "MM",
    ROW: "DSTN",
}
CONSTANTS = {
    "D": ["a", "'a#1'", "buy", "absent", "1"],
    "M": ["'a#0-12'", "'a#1#0-9'", "a", "f(x)"],
    "T": ["'Acme Systems'", "'Bolt Labs'", '"Bolt Labs"', "buy"],
    "N": ["0", "'0'", "0.0"],
    "E": ["'a#e23'"],
    "R": ["n1", "n2"],
    "V": ["buy", "agree"],
    "K": ["organization", "person"],
    "S": ["buyer", "target"],
}


@st.composite
def literals(draw):
    shape = draw(st.sampled_from(sorted(LITERALS)))
    arguments = (
        st.just(kind) | st.sampled_from([kind, f"{kind}2"]) | st.sampled_from(CONSTANTS[kind])
        if kind != "K"
        else st.sampled_from(CONSTANTS[kind])
        for kind in LITERALS[shape]
    )
    return shape.format(*map(draw, arguments))


@st.composite
def goals(draw):
    wrappers = ["{}"] * 4 + ["\\+ {}", "aggregate_all(count, {}, Count)"]
    wrappers += ["aggregate_all(set(D), ({}, nonvar(D)), Set)"]
    rest = st.builds(str.format, st.sampled_from(wrappers), literals())
    return ", ".join([draw(literals()), *draw(st.lists(rest, max_size=2))])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stores")
    digests = {document.id: "x" for document in DOCUMENTS}
    with ilp.load_model(LEARNED).apply(DOCUMENTS) as applied:
        rows = applied.extractions()
        results = extraction_results(applied.facts, rows, digests)
        facts = fact_results(applied.facts, digests, applied.tables())
        (folder / "facts.pl").write_text(
            "".join(applied.tables().source()) + applied.runtime, encoding="utf-8"
        )
    ilp.write_extractions(as_table(rows), folder / "rows.pl")
    parts = {"all": results + facts, "one": results[:3] + facts[:2], "two": results + facts[2:]}
    for name, own in parts.items():
        with Store(folder / f"{name}.db", write=True) as store:
            store.put(own[::-1])
    return folder


@pytest.fixture(scope="module")
def oracle(folder):
    """Plain swipl with everything loaded. It gives the value of Digest after a goal."""
    serve = (
        "prompt(_, ''), repeat, read(Line),"
        " ( Line = Goal-Digest -> once(Goal), writeln(Digest), flush_output, fail ; halt )"
    )
    command = ["swipl", "-q", "-f", "none", "-g", serve, folder / "facts.pl", folder / "rows.pl"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as run:

        def ask(goal):
            print(f"({goal})-Digest.", file=run.stdin, flush=True)
            return run.stdout.readline().strip()

        yield ask


@pytest.fixture(scope="module")
def workspace(folder):
    with ilp.Workspace(folder / "all.db", LEARNED) as opened:
        yield opened


@pytest.fixture(scope="module")
def mixed(folder):
    rows = ilp.read_extractions(folder / "rows.pl")[2:5]
    with ilp.Workspace(folder / "one.db", rows, folder / "two.db") as opened:
        yield opened


def every_proof(goal):
    """A goal whose Digest tells all the answers of this one, and how often each is proved."""
    answer = f"_G = ({goal}), _G, numbervars(_G, 0, _)"
    return f"findall(_G, ({answer}), _All), msort(_All, _Sorted), variant_sha1(_Sorted, Digest)"


@settings(max_examples=120)
@given(goals(), st.booleans())
def test_a_store_answers_as_swipl_does_with_everything_loaded(
    workspace, mixed, oracle, goal, small
):
    with pytest.MonkeyPatch.context() as patch:
        if small:
            patch.setattr(stored_relations, "PAGE_ROWS", 2)
            patch.setattr(stored_relations, "PAGE_DOCUMENTS", 2)
            patch.setattr(stored_facts, "RARE", 2)
        found = [each.query(every_proof(goal)).Digest[0] for each in (workspace, mixed)]
    assert found == [oracle(every_proof(goal))] * 2


def test_every_fact_is_stored(folder, workspace, oracle):
    for name, arity in sql_predicates(folder / "all.db"):
        if name != "subsort":
            goal = every_proof(f"{name}({', '.join('_' * arity)})")
            assert workspace.query(goal).Digest[0] == oracle(goal), name


def sql_predicates(path):
    with Store(path) as store:
        return store.select("SELECT name, arity FROM sortal_predicate")


def test_a_model_proves_its_fills_from_stored_facts(workspace):
    proved = workspace.query("fill(D, S, Start, _, _)").values.tolist()
    stored = workspace.query(ROW.format("D", "S", "_", "Start")).values.tolist()
    assert len(proved) > 6 and sorted(proved) == sorted(stored)


def test_answers_survive_the_dropping_of_fetched_facts(workspace, oracle):
    goal = every_proof("mention(D, M), drop, text(M, T), text(_, T)")
    found = workspace.query(f"assertz((drop :- sortal_stored:forget)), {goal}").Digest[0]
    assert found == oracle(f"assertz(drop), {goal}")


def test_titles_and_polarity(workspace):
    found = workspace.query("record_polarity(D, _, _, negative), document_title(D, Title)")
    assert found.values.tolist() == [[DOCUMENTS[4].id, DOCUMENTS[4].text]]


def test_answers_stream_and_are_limited(workspace):
    parts = []
    goal = "between(1, 700, N), document(D), Same = Same"
    assert workspace.stream(goal, parts.append) == 3500 and len(parts) > 3
    assert [row for part in parts for row in part.values.tolist()] == (
        workspace.query(goal).values.tolist()
    )
    parts.clear()
    assert workspace.stream("between(1, inf, N), document(D)", parts.append, first=3, D="a") == 3
    assert [n for part in parts for n in part.N] == [1, 2, 3]
    with pytest.raises(LimitExceeded, match="limit of 4 answers"):
        workspace.stream("document(D)", parts.append, answers=4)


def test_a_limit_that_falls_during_a_fetch_does_no_harm(workspace):
    for inferences in range(1, 400, 7):
        with pytest.raises(LimitExceeded):
            workspace.query("token(_, T), word(T, absent)", inferences=inferences)
    assert workspace.query("aggregate_all(count, document(_), N)").N[0] == len(DOCUMENTS)


def test_goals_see_later_writes_and_the_stored_sorts_even_in_the_sandbox(tmp_path):
    (tmp_path / "my.sorts").write_text("firm < organization.\nacme : firm.\nbank < person.\n")
    facts = Knowledge().extended(tmp_path / "my.sorts", None).facts(DOCUMENTS[:2])
    results = fact_results(facts, dict.fromkeys(facts.names, "x"))
    with sandbox(tmp_path), Store(tmp_path / "a.db", write=True) as store:
        store.put(results[:1])
        with ilp.Workspace(store) as opened:
            assert len(opened.query("isa(acme, firm), subsort(bank, person), document(D)")) == 1
            store.put(results[1:])
            own = "ignore(sortal_running:emit(x)), sortal_running:flush"
            assert len(opened.query(f"document(D), {own}")) == 2
        with pytest.raises(SortalError, match="model's candidates"):
            ilp.Workspace(store, ilp.load_model(shutil.copy(LEARNED, tmp_path)))


@pytest.mark.parametrize("other", ["one.db", DOCUMENTS[:1]])
def test_a_document_is_not_given_twice(folder, other):
    with pytest.raises(SortalError, match="two sources have the document a"):
        ilp.Workspace(folder / "all.db", folder / other if other == "one.db" else other)


def test_the_command_prints_a_long_stream_as_one_table(folder):
    arguments = ["query", str(folder / "all.db"), "--goal", "between(1, 300, N), document(D)"]
    lines = CliRunner().invoke(application(), arguments).stdout.splitlines()
    assert (len(lines), lines[0], lines[-1]) == (1501, "  N  D", "300  é's")
