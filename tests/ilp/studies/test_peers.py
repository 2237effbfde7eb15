"""The real peers are tried only where SORTAL_ALEPH and SORTAL_POPPER name them."""

import os
from pathlib import Path

import pytest

import ilp
from ilp.learners.demo import CORPUS
from ilp.studies.peers import popper_program
from ilp.tasks.formats.read_task import read_task
from ilp.tasks.judging import judge
from prolog.errors import SortalError, SortalWarning

ALEPH = """
:- dynamic '$aleph_global'/2.
set_def(nodes, 5000).
set(nodes, N) :- sleep(N).
noset(_).
modeh(_, _).  modeb(_, _).  determination(_, _).
read_all(Back, _) :- atom_concat(Back, '.b', File), consult(File).
induce :-
    assertz('$aleph_global'(rules, rules([1]))),
    assertz('$aleph_global'(theory, theory(1, _, (big(X) :- heavy(X), X \\== 'T 1'), _, _))).
"""
POPPER = """#!/bin/sh
[ "$1" = --help ] && { echo "--noisy --timeout"; exit; }
[ -e "$1/test.pl" ] || [ "$(wc -l < "$1/exs.pl")" -ne 4 ] || [ "$4" != --noisy ] && exit 1
echo "********** SOLUTION **********"
echo "Precision:1.00 Recall:1.00 TP:2 FN:0 TN:2 FP:0 Size:2"
echo "big(V0):- size(V0,18)."
echo "******************************"
"""


def test_a_program_is_scored_and_its_report_ignored(plan):
    Path("popper-ilp").write_text(POPPER)
    Path("popper-ilp").chmod(0o755)
    text = 'sizes = [4]\n[learners.popper]\npath = "popper-ilp"\nvary = { noisy = [true, false] }'
    with pytest.warns(SortalWarning, match="Popper ended without a program"):
        runs = ilp.experiment(plan(text)).runs
    assert runs["status"].tolist() == ["ok", "error"] and runs["accuracy"][0] == 0.75


def test_aleph_is_stopped_at_the_time_limit(plan):
    Path("aleph.pl").write_text(ALEPH)
    learner = '[learners.aleph]\npath = "aleph.pl"\n'
    assert ilp.experiment(plan(learner)).runs["accuracy"].tolist() == [1.0]
    with pytest.warns(SortalWarning, match=r"killed after 0.5 s \(timeout\)"):
        ilp.experiment(plan(f"timeout = 0.5\n{learner}settings = {{ nodes = 300 }}"))
    with pytest.raises(SortalError, match="Did you mean nodes"):
        ilp.experiment(plan(f"{learner}settings = {{ node = 1 }}"))


def test_poppers_log_times_are_no_part_of_its_program():
    output = f"1.0s {'*' * 10} SOLUTION {'*' * 10}\n1.0s TP:1\n1.0s f(V0):- g(V0).\n1.1s {'*' * 30}"
    assert popper_program(output) == "f(V0):- g(V0).\n"
    assert popper_program("NO SOLUTION\n") == ""


@pytest.mark.parametrize("peer", ["aleph", "popper"])
def test_the_real_peer_learns(plan, peer):
    if not (path := os.environ.get(f"SORTAL_{peer.upper()}")):
        pytest.skip(f"SORTAL_{peer.upper()} is not set")
    result = ilp.experiment(plan(f'[learners.{peer}]\npath = "$peer"'), paths={"peer": path})
    assert result.runs["accuracy"].tolist() == [1.0]


@pytest.mark.filterwarnings("ignore:Popper is given")
@pytest.mark.parametrize("dialect", ["aleph", "popper"])
def test_an_exported_corpus_reads_back(tmp_path, dialect):
    options = {"evidence": "frames", "negatives": 50}
    written = ilp.export(CORPUS / "train", "buyer", dialect, tmp_path, **options)
    rule = "buyer(S) :- role(_, n1, S)."
    with read_task(written) as read, ilp.corpus_task(CORPUS / "train", "buyer", **options) as made:
        assert (read.positives, read.negatives) == (made.positives, made.negatives)
        assert len(read.negatives) == 50
        assert judge(read, rule) == judge(made, rule) and judge(read, rule).true_positives > 20
    (tmp_path / "notes").write_text("Mine.")
    with pytest.raises(SortalError, match="--force"):
        ilp.export(CORPUS / "train", "buyer", dialect, tmp_path)
