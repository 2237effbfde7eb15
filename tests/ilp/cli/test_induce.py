import os
import signal
import subprocess
import sys
from itertools import product

import pytest

import ilp
from prolog.support.output_guard import unsealed

RULE = "t(A, B) :- parent(A, C), parent(C, B)"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bk.pl").write_text("".join(f"parent(p{n // 2}, p{n}).\n" for n in range(2, 16)))
    pairs = product(range(1, 16), repeat=2)
    examples = (f"{'pos' if b // 4 == a else 'neg'}(t(p{a},p{b})).\n" for a, b in pairs)
    (tmp_path / "exs.pl").write_text("".join(examples))
    (tmp_path / "test.pl").write_text("pos(t(p1,p4)).\npos(t(p1,p2)).\n")
    return tmp_path


@pytest.fixture
def sortal(sortal, folder):
    return sortal


def test_a_theory_is_printed_saved_and_evaluated(sortal, folder):
    status, out, err = sortal("induce", ".", "--out", "theory.pl")
    assert (status, out) == (0, unsealed((folder / "theory.pl").read_text()))
    assert err == "This program is exact, and no exact program within the limits is smaller.\n"
    assert "Proves 12 of 12 positives and 0 of 213 negatives, with 3 literals." in out
    status, out, _ = sortal("evaluate", "theory.pl", ".")
    assert status == 0
    assert [line.split()[3] for line in out.splitlines()] == ["accuracy", "1.000", "0.500"]
    assert sortal("evaluate", "theory.pl", ".", "--fail-below", "0.9")[0] == 4
    assert ilp.evaluate("theory.pl", folder)["accuracy"].tolist() == [1, 0.5]


def test_a_file_of_the_task_is_never_overwritten(sortal, folder):
    for name in "bk.pl", "exs.pl", "test.pl":
        before = (folder / name).read_text()
        assert sortal("induce", ".", "--out", name)[0] == 1
        assert (folder / name).read_text() == before


def test_check_trace_and_folds(sortal):
    assert "No limit excludes it" in sortal("induce", ".", "--check", RULE)[1]
    assert "against max_body=1" in sortal("induce", ".", "--check", RULE, "--max-body", "1")[1]
    assert sortal("induce", ".", "--check", "t(A, B) :- ")[0] == 1
    assert "+12     -0      gain" in sortal("induce", ".", "--trace")[2]
    assert "Mean accuracy 1.000" in sortal("induce", ".", "--folds", "3")[1]


def test_progress_shows_the_best_theory_so_far(sortal, monkeypatch):
    monkeypatch.setattr("ilp.cli.induce.SECONDS_BETWEEN_THEORIES", -1)
    assert "the best theory misses 0 positives" in sortal("induce", ".")[2]


def test_no_theory_comes_with_the_reason(sortal):
    _, _, err = sortal("induce", ".", "--max-body", "1")
    assert "Uncovered: t(p1, p4)" in err
    assert "max_body=1" in err


def test_hash_order_changes_nothing_and_heavy_libraries_stay_out(folder):
    script = (
        "import atexit, sys, ilp.cli\n"
        "atexit.register(lambda: print({'spacy', 'pandas'} & set(sys.modules)))\n"
        "ilp.cli.main()"
    )
    command = [sys.executable, "-c", script, "induce", ".", "--trace"]
    one, other = (
        subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": seed}, capture_output=True)
        for seed in "12"
    )
    assert (one.stdout, one.stderr) == (other.stdout, other.stderr)
    assert one.stdout.endswith(b"set()\n")


def test_ctrl_c_in_a_call_of_the_background_still_gives_a_theory(folder):
    with (folder / "bk.pl").open("a") as background:
        background.write("slow(_) :- writeln(user_error, asleep), sleep(1000).\n")
    (folder / "bias.pl").write_text(
        "head_pred(t,2). type(t,(p,p)). body_pred(slow,1). type(slow,(p,)). direction(slow,(in,))."
    )
    command = [sys.executable, "-c", "import ilp.cli; ilp.cli.main()", "induce", "."]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stderr.readline() == b"asleep\n"
        process.send_signal(signal.SIGINT)
        out, err = process.communicate()
    assert b"Proves 0 of 12 positives" in out
    assert b"An interrupt cut the search short" in err
