"""Whatever stops a run, its store opens and then completes to the rows of an undisturbed one."""

import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import ilp
from ilp.patterns.run.plugins import load_plugin
from ilp.pipeline import jobs
from prolog.errors import SkippedDocument, SortalError

TRAP = """
import os, signal, time
from pathlib import Path
from ilp.patterns import condition

@condition
def passes(word):
    trap = Path("trap")
    if word == "Trap" and trap.exists():
        kind = trap.read_text()
        if kind != "always":
            trap.unlink()
        time.sleep(300) if kind == "hang" else os.kill(os.getpid(), signal.SIGKILL)
    return True
"""
SORTAL = "import ilp.pipeline.jobs as j, ilp.cli; j.BATCH_CHARACTERS = 700; ilp.cli.main()"
WORDS = "extract rules.dial news --plugin trap.py --out found.db --jobs 2"
COMMAND = [sys.executable, "-c", SORTAL, *WORDS.split()]


@pytest.fixture
def undisturbed(news):
    (news / "46a.txt").write_text("The Trap is set.")
    Path("rules.dial").write_text("require passes; Name :- @Capital -> x verify(passes(x));")
    Path("trap.py").write_text(TRAP)
    load_plugin("trap.py")
    return ilp.extract("rules.dial", news)


def completes_to(expected):
    written = ilp.extract_to("rules.dial", "news", "found.db")
    assert ilp.read_extractions("found.db").equals(expected)
    return written


def wait_until(condition):
    deadline = time.monotonic() + 240
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_killed_worker_is_replaced(undisturbed, recwarn):
    Path("trap").write_text("once")
    assert ilp.extract_to("rules.dial", "news", "found.db", jobs=2).documents == 11
    assert not Path("trap").exists() and not recwarn
    assert ilp.read_extractions("found.db").equals(undisturbed)


def test_a_document_that_kills_every_worker_is_skipped_alone(undisturbed, monkeypatch):
    monkeypatch.setattr(jobs, "SMALL_CHARACTERS", 1000)
    Path("trap").write_text("always")
    for expected in 10, 0:  # When it is all that is left, it still does not run in the caller.
        with pytest.warns(SkippedDocument, match=r"46a\.txt: it brings down each worker"):
            assert ilp.extract_to("rules.dial", "news", "found.db", jobs=1).documents == expected
    monkeypatch.setattr(jobs, "SMALL_CHARACTERS", 10**9)
    Path("trap").unlink()
    assert completes_to(undisturbed).documents == 1


def test_a_killed_command_leaves_no_worker_and_resumes(undisturbed):
    Path("trap").write_text("hang")
    with subprocess.Popen(COMMAND, stderr=subprocess.PIPE) as command:
        try:
            wait_until(lambda: not Path("trap").exists() or command.poll() is not None)
            wait_until(lambda: len(ilp.read_extractions("found.db")))
        finally:
            command.kill()
        command.communicate(timeout=120)  # Its workers hold stderr open.
    assert command.returncode == -signal.SIGKILL
    assert 0 < len(ilp.read_extractions("found.db")) < len(undisturbed)
    assert 0 < completes_to(undisturbed).unchanged < 11


def test_a_terminated_command_leaves_no_half_written_file(undisturbed):
    Path("trap").write_text("hang")
    with subprocess.Popen([*COMMAND, "--out", "found.csv"]) as command:
        try:
            wait_until(lambda: not Path("trap").exists() or command.poll() is not None)
            assert list(Path().glob(".*.csv"))
        finally:
            command.terminate()
    assert command.returncode == 143 and not list(Path().glob("*.csv"))


def test_a_full_disk_is_an_error_and_the_run_resumes(undisturbed):
    ilp.extract_to("rules.dial", "news/41.txt", "found.db")
    Path("found.jsonl").write_text("As it was.")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    try:
        for out, size in ("found.db", 1000), ("found.db", 100_000), ("found.jsonl", 1000):
            resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
            with pytest.raises(SortalError, match=f"{out}.*(Free some space|too large)"):
                ilp.extract_to("rules.dial", "news", out, force=True)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert Path("found.jsonl").read_text() == "As it was." and not list(Path().glob(".*"))
    assert 0 < len(ilp.read_extractions("found.db")) < len(undisturbed)
    assert 1 < completes_to(undisturbed).unchanged < 11


def test_files_have_the_same_bytes_from_workers(news):
    for name, count in ("here", None), ("there", 2):
        ilp.extract_to("model.pl", news, f"{name}.csv", jobs=count)
        ilp.frames_to(news, f"{name}.pl", model="model.pl", jobs=count)
    for suffix in "csv", "pl":
        assert Path(f"here.{suffix}").read_bytes() == Path(f"there.{suffix}").read_bytes()


def test_a_small_job_starts_no_worker(news, monkeypatch):
    monkeypatch.delattr("prolog.parallel.children.Pool.call")
    assert len(ilp.extract("model.pl", news))
