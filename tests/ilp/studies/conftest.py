import pytest

LEARNERS = """
import os, signal, subprocess, sys, time
from pathlib import Path

def right(task):
    return "big(X) :- size(X, N), N >= 10."

def threshold(task, seed, at=10):
    return f"big(X) :- size(X, N), N >= {at}."

def memorise(task):
    return "".join(f"{example}.\\n" for example in task.positives)

def broken(task):
    return 1 / 0

def forgetful(task):
    pass

def crash(task):
    os.kill(os.getpid(), signal.SIGKILL)

def hang(task, note):
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(300)"])
    Path(note + ".new").write_text(f"{os.getpid()} {child.pid}")
    Path(note + ".new").rename(note)
    time.sleep(300)

def hang_once(task, note):
    return right(task) if Path(note).exists() else hang(task, note)
"""


@pytest.fixture
def task(tmp_path, monkeypatch):
    """Things 10 to 19 are big. The current folder has the task, and learners for it."""
    monkeypatch.chdir(tmp_path)
    folder = tmp_path / "things"
    folder.mkdir()

    def examples(numbers):
        return "".join(f"{'pos' if n >= 10 else 'neg'}(big(t{n})).\n" for n in numbers)

    facts = "".join(f"size(t{n}, {n}).\n" for n in range(20))
    (folder / "bk.pl").write_text(facts + "heavy(X) :- size(X, N), N >= 10.\n")
    (folder / "bias.pl").write_text("head_pred(big,1).\nbody_pred(heavy,1).\n")
    (folder / "exs.pl").write_text(examples(range(2, 18)))
    (folder / "test.pl").write_text(examples([0, 1, 18, 19]))
    (tmp_path / "mine.py").write_text(LEARNERS)
    return folder


@pytest.fixture
def plan(task):
    def write(text, data='tasks = ["things"]\n'):
        (task.parent / "plan.toml").write_text(data + text, encoding="utf-8")
        return task.parent / "plan.toml"

    return write


@pytest.fixture
def steady_source(monkeypatch):
    """Lets a test say when the software changes."""
    versions = {"sortal": "1"}
    monkeypatch.setattr("ilp.studies.plans.versions", lambda: dict(versions))
    return versions
