"""The ways in which an embedded SWI-Prolog is known to hurt its host."""

import ast
import os
import select
import signal
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import prolog
from prolog import (
    KnowledgeBase,
    LimitExceeded,
    PrologError,
    SortalError,
    SortalWarning,
    String,
    compound,
    installation,
    quote_atom,
)


@pytest.fixture(scope="module")
def kb():
    with KnowledgeBase() as base:
        base.load_text("kept(1). kept(gone).\nloop :- loop.\ngrow(X) :- grow([X|X]), kept(X).")
        base.add_facts("kept", [(2,)])
        base.retract("kept(gone)")
        yield base
        assert intact(base)


def intact(kb):
    return kb.solutions("kept(X)") == [{"X": 1}, {"X": 2}]


def script(source):
    return [sys.executable, "-c", "from prolog import *\n" + textwrap.dedent(source)]


def output(source, **environment):
    return subprocess.check_output(script(source), env=os.environ | environment, text=True).strip()


def test_halt_ends_only_the_load(kb):
    with pytest.raises(PrologError, match=r"f\.pl:2: the program called halt"):
        kb.load_text("kept(3).\n:- halt.", "f.pl")
    assert intact(kb)


@pytest.mark.parametrize("goal", ["halt(3)", "abort", "assertz(atom_length(a, b))", "throw(_)"])
def test_no_goal_ends_python_or_opens_the_tracer(kb, goal):
    with pytest.raises(PrologError):
        kb.holds(goal)
    assert intact(kb)


def test_a_crash_loses_nothing(kb):
    worker = kb.solutions("current_prolog_flag(pid, Pid)")[0]["Pid"]
    with pytest.raises(PrologError, match="crashed"):
        kb.holds(f"shell('kill -SEGV {worker}'), sleep(30)")
    assert intact(kb)


def test_a_program_that_reads_and_writes_does_not_disturb_the_answers(kb):
    assert kb.solutions("writeln('.'), read(X), told, seen") == [{"X": "end_of_file"}]


def test_answers_are_plain_values_that_outlive_their_query():
    assert output("""
        kb = KnowledgeBase()
        one = iter(kb.solutions("between(1, inf, _N), X = f(_N)", first=5))
        two = iter(kb.solutions("between(1, inf, _N), X = f(_N)", first=5))
        print(next(one) == next(two))
    """) == "True"  # fmt: skip


def test_threads_take_turns(kb):
    with ThreadPoolExecutor(4) as pool:
        answers = pool.map(lambda n: kb.solutions("X is N * 2", N=n)[0]["X"], range(200))
        assert list(answers) == list(range(0, 400, 2))


def test_a_fork_gets_a_worker_of_its_own_with_working_limits():
    assert output("""
        import os, sys
        kb = KnowledgeBase()
        kb.add("p(1)")
        if os.fork() == 0:
            kb.add("p(2)")
            try:
                kb.holds("p(1), sleep(100)", seconds=0.2)
            except LimitExceeded:
                print("limited")
            sys.exit()
        os.wait()
        print(kb.solutions("p(X)"))
    """) == "limited\n[{'X': 1}]"  # fmt: skip


def test_ctrl_c_stops_a_query_at_once(kb):
    with pytest.raises(KeyboardInterrupt):
        kb.holds(f"shell('kill -INT {os.getpid()}'), sleep(1000)", seconds=1000)
    assert intact(kb)


def test_a_killed_parent_leaves_no_prolog_behind():
    source = "KnowledgeBase().holds('writeln(busy), flush_output, sleep(1000)', seconds=1000)"
    with subprocess.Popen(script(source), stderr=subprocess.PIPE) as parent:
        assert parent.stderr.readline() == b"busy\n"
        parent.send_signal(signal.SIGKILL)
        assert select.select([parent.stderr], [], [], 60)[0] and parent.stderr.read() == b""


@pytest.mark.parametrize("text", ["a'), halt, ('", "x\\", "%p ~w", "a.\n:- halt.\n", "\n.\n", "😀"])
def test_document_text_stays_text(kb, text):
    kb.add_facts("said", [(text,)])
    assert kb.holds("said(Text)", Text=text) and kb.holds(f"said({quote_atom(text)})")
    assert kb.solutions("said(X)")[-1] == {"X": text}


def test_values_that_look_alike_stay_apart(kb):
    (answer,) = kb.solutions(
        "A = f('a, b'), B = f(a, b), C = \"s\", D = 'a\\0\\b', E is 2 ** 63, F = [], G = '[]'"
    )
    expected = [compound("f", "a, b"), compound("f", "a", "b"), String("s"), "a\0b", 2**63]
    assert list(answer.values()) == [*expected, (), "[]"]


def test_a_syntax_error_is_not_skipped(kb):
    with pytest.raises(SortalError, match=r"f\.pl:2: Syntax error"):
        kb.load_text("kept(3).\nkept(a b).\nkept(6).", "f.pl")
    assert intact(kb)


def test_two_files_add_to_one_predicate(tmp_path):
    (tmp_path / "a.pl").write_text("p(1). q(1). p(2).")
    (tmp_path / "b.pl").write_text("p(3).")
    with KnowledgeBase(tmp_path / "a.pl", tmp_path / "b.pl") as both:
        assert list(both.query("p(X)").X) == [1, 2, 3]


def test_built_ins_are_replaced_only_where_plain_swipl_allows():
    with KnowledgeBase() as kb:
        with pytest.warns(SortalWarning, match="length/2 is built into Prolog") as warnings:
            kb.load_text("length(a, 1). length(b, 2). is_list(mine).")
        assert len(warnings) == 1
        assert kb.holds("length([a], 1), is_list(mine), \\+ is_list([])")
        assert kb.can_define("is_list", 1) and not kb.can_define("sort", 2)
        with pytest.raises(SortalError, match="number/1 is built into Prolog"):
            kb.add_facts("number", [("one",)])


def test_only_the_worker_imports_pyswip_and_it_registers_no_callback():
    sources = {file.name: file.read_text() for file in Path(prolog.__file__).parent.rglob("*.py")}
    importers = [
        (name, [alias.name for alias in node.names])
        for name, source in sources.items()
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Import | ast.ImportFrom) and "pyswip" in ast.unparse(node)
    ]
    assert importers == [("worker.py", ["Prolog"])]
    assert "register_foreign" not in sources["worker.py"]


@pytest.mark.parametrize(
    "goal", ["loop", "\\+ loop", "catch(loop, _, true)", "catch(loop, _, fail)", "repeat"]
)
def test_the_inference_limit_is_never_taken_for_an_answer(kb, goal):
    with pytest.raises(LimitExceeded, match="inferences"):
        kb.solutions(goal, inferences=10_000)


def test_the_deadline_stops_a_program_that_swallows_every_signal(kb):
    with pytest.raises(LimitExceeded, match="time limit"):
        kb.holds("repeat, catch(loop, _, fail)", inferences=1000, seconds=0.3)
    with pytest.raises(LimitExceeded, match=r"f\.pl: the time limit"):
        kb.load_text(":- loop.", "f.pl", seconds=0.3)
    assert intact(kb)


def test_the_stack_is_limited_for_one_query(kb):
    with pytest.raises(LimitExceeded, match="stack"):
        kb.holds("grow(a)", stack=2 << 20)
    assert kb.holds("length(_List, 300000)", _List=(1,) * 300_000)


def test_memory_outside_the_stacks_is_limited():
    with KnowledgeBase(memory=256 << 20) as kb:
        kb.add("double(A) :- atom_concat(A, A, B), double(B)")
        with pytest.raises(PrologError):
            kb.holds("double(a)", seconds=10)
        assert kb.defines("double", 1)


def test_the_users_init_file_and_locale_change_nothing(tmp_path):
    (tmp_path / "swi-prolog").mkdir()
    (tmp_path / "swi-prolog/init.pl").write_text("from_init.")
    (tmp_path / "words.txt").write_text("'é'.", encoding="utf-8")
    source = f"""
        kb = KnowledgeBase()
        answers = kb.solutions("open(F, read, _S), read(_S, X)", F={str(tmp_path / "words.txt")!r})
        print(kb.defines("from_init", 0), ascii(answers[0]["X"]))
    """
    assert output(source, XDG_CONFIG_HOME=str(tmp_path), LC_ALL="C") == r"False '\xe9'"


def test_the_host_loads_neither_pyswip_nor_pandas():
    assert output("""
        import sys
        exit = sys.exit
        KnowledgeBase().solutions("X = 1")
        print(sys.exit is exit, {"pyswip", "pandas", "numpy"} & set(sys.modules))
    """) == "True set()"  # fmt: skip


def test_the_worker_runs_the_swipl_on_the_path(monkeypatch):
    monkeypatch.setenv("LIBSWIPL_PATH", "/nowhere")
    with KnowledgeBase() as kb:
        (answer,) = kb.solutions("current_prolog_flag(version_data, swi(A, B, C, _))")
    assert ".".join(map(str, answer.values())) == installation().version


def test_a_missing_swipl_names_the_remedy(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SortalError, match=r"no swipl on PATH.*(Run: |SWI-Prolog 9)"):
        KnowledgeBase()


def test_the_sandbox_is_for_typed_goals_and_not_for_programs(kb):
    assert kb.holds("kept(X), X > 1", sandboxed=True)
    with pytest.raises(PrologError, match="sandbox"):
        kb.holds("nl", sandboxed=True)
    assert kb.holds("nl")
