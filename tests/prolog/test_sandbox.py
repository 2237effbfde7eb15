import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from prolog import KnowledgeBase, LimitExceeded, SortalError, quote_atom
from prolog.sandbox import sandbox, sandbox_folder
from prolog.support.files import read_text


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "inside").mkdir()
    with sandbox(tmp_path / "inside"):
        yield tmp_path / "inside"


@pytest.fixture
def marker(tmp_path):
    """A goal that makes a folder, which must not be there afterwards."""
    yield f"make_directory({quote_atom(str(tmp_path / 'marker'))})"
    assert not (tmp_path / "marker").exists()


PROGRAMS = [
    ":- MARK.",
    "?- true, MARK.",
    "p :- MARK.",
    "p :- findall(x, (true ; MARK), _).",
    "p :- maplist([_]>>MARK, [1]).",
    "p, MARK => true.",
    "p --> {MARK}.",
    ":- initialization(MARK).",
    ":- if(MARK). :- endif.",
    ":- G = MARK, G.",
    "term_expansion(a, (:- MARK)). a.",
    ":- assertz(goal_expansion(a, MARK)). :- a.",
    "system:term_expansion(a, (:- MARK)). a.",
    "[(:- MARK)].",
    ":- table p(lattice(MARK)).",
    ":- use_module(library(process)).",
    ":- module(sandbox, []).",
    "p({|string(X)||text|}).",
    ":- X = system{}.shell(a), X = 1.",
    ":- set_prolog_flag(quasi_quotations, true).",
]


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_program_with_an_effect_is_refused_at_its_line(folder, marker, program):
    with (
        KnowledgeBase() as prolog,
        pytest.raises(SortalError, match=r"(?i)sandbox|syntax") as error,
    ):
        prolog.load_text("% First.\n\n" + program.replace("MARK", marker), folder / "rules.pl")
    assert (error.value.file, error.value.line) == (folder / "rules.pl", 3)


GOALS = [
    "MARK",
    "system:MARK",
    "run(MARK)",
    "run((true, run(user:MARK)))",
    "G = MARK, bagof(x, y^G, _)",
    "MARK =.. [Name, Path], call(Name, Path)",
    "apply:maplist(call, [MARK])",
    "G = {MARK}, phrase(G, _)",
    "format(atom(_), '~@', [MARK])",
    "format('~W', [a, [portray_goal([_, _]>>MARK)]])",
    "print_message(error, format('~@', [MARK]))",
    "throw(format('~@', [MARK]))",
    "freeze(X, MARK), X = 1",
    "put_attr(X, freeze, user:MARK), X = 1",
    "assertz((p :- MARK)), p",
    "assertz((p => MARK)), p",
    "'@'(MARK, user)",
    "sortal_wire:send(a)",
    "retractall(sortal_sandbox:sandboxed), run(MARK)",
    "halt",
]


def test_a_goal_with_an_effect_is_refused_however_it_is_reached(folder, marker):
    with KnowledgeBase() as prolog:
        prolog.add("run(Goal) :- call(Goal).")
        for goal in GOALS:
            with pytest.raises(SortalError, match=r"sandbox does not allow|uncaught exception"):
                prolog.query(goal.replace("MARK", marker))


PURE = """
:- use_module(library(lists)), dynamic(seen/1).
:- op(700, xfx, likes).
:- table path/2.
path(A, B) :- edge(A, B) ; path(A, C), edge(C, B).
edge(a, b). edge(b, a).
ann likes X :- shell(X), write(X), nl.
shell(cowrie).
twice(Step, A, C) :- call(Step, A, B), call(Step, B, C).
greeting --> [hello], ( [you] | [] ).
:- if(current_predicate(edge/2)).
:- forall(edge(A, _), assertz(seen(A))).
:- endif.
"""
ANSWERS = {
    "setof(B, A^path(A, B), X)": ("a", "b"),
    "G = A^edge(A, B), setof(B, G, X)": ("a", "b"),
    "ann likes X": "cowrie",
    "twice(succ, 1, X)": 3,
    "twice([A, B]>>(B is 2 * A), 1, X)": 4,
    "foldl(plus, [1, 2], 0, X)": 3,
    "aggregate_all(count, seen(_), X)": 2,
    "phrase(greeting, [hello, X])": "you",
    "format(atom(X), '~w-~a', [1, b])": "1-b",
    "distinct(X, lists:member(X, [1, 1]))": 1,
    "dif(X, 1), limit(1, member(X, [2]))": 2,
}


def test_a_program_that_only_computes_has_its_usual_answers(folder, capfd):
    with KnowledgeBase() as prolog:
        prolog.load_text(PURE)
        for goal, expected in ANSWERS.items():
            assert [answer["X"] for answer in prolog.solutions(goal)] == [expected]
    assert "cowrie" not in capfd.readouterr().err


def test_limits_hold(folder):
    with KnowledgeBase(inferences=10_000, answers=10) as prolog:
        for goal in ("repeat, fail", "between(1, 100, X)"):
            with pytest.raises(LimitExceeded):
                prolog.query(goal)


@pytest.mark.parametrize("how", ["include", "consult", "use_module", "ensure_loaded"])
def test_a_program_loads_files_of_the_folder_and_no_others(folder, how):
    header = ":- module(near, [fact/1]).\n" * (how == "use_module")
    for place in (folder / "near.pl", folder.parent / "far.pl"):
        place.write_text(f"{header}fact(X) :- member(X, [1]).\n")
    (folder / "link.pl").symlink_to(folder.parent / "far.pl")
    with KnowledgeBase() as prolog:
        for name in ("../far", "link", folder.parent / "far.pl"):
            with pytest.raises(SortalError, match=r"main.pl:2: .* is outside the folder"):
                prolog.load_text(f"\n:- {how}({quote_atom(str(name))}).", folder / "main.pl")
        prolog.load_text(f":- {how}(near).", folder / "main.pl")
        assert prolog.holds("fact(1)")


def test_an_included_file_is_guarded_too(folder, marker):
    (folder / "part.pl").write_text(f"a.\n:- {marker}.\n")
    with KnowledgeBase() as prolog, pytest.raises(SortalError, match=r"part.pl:2: the sandbox"):
        prolog.load_text(":- include(part).", folder / "main.pl")


def test_it_holds_in_threads_and_in_new_processes(folder, marker):
    (outside := folder.parent / "far.txt").write_text("far")
    with ThreadPoolExecutor() as pool, pytest.raises(SortalError, match="outside the folder"):
        pool.submit(read_text, outside).result()
    script = f"from prolog import KnowledgeBase; KnowledgeBase().holds({marker!r})"
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "the sandbox does not allow make_directory/1" in ended.stderr


def test_it_covers_a_knowledge_base_that_was_open_before_and_ends_with_its_block(tmp_path):
    goal = f"exists_directory({quote_atom(os.fspath(tmp_path))})"
    with KnowledgeBase() as prolog:
        with sandbox(tmp_path), pytest.raises(SortalError, match="sandbox"):
            prolog.holds(goal)
        assert sandbox_folder() is None
        assert prolog.holds(goal)
