import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from prolog import executors
from prolog.errors import SkippedDocument, SortalError
from prolog.executors import Batches, Workers
from prolog.parallel.children import Overran, WorkerDied
from prolog.support.disk_dict import DiskDict

TASKS = """
import os, signal, time
from pathlib import Path
from prolog.errors import SortalError, skip

def doubled(numbers):
    if 13 in numbers:
        os.kill(os.getpid(), signal.SIGKILL)
    if 7 in numbers:
        skip(SortalError("seven"))
    if -1 in numbers:
        raise SortalError("negative", "a.txt", 3)
    time.sleep(0.3 * (0 in numbers))
    return [2 * number for number in numbers]

def dies_once(note):
    if not Path(note).exists():
        Path(note).touch()
        os._exit(9)
    return "survived"
"""


@pytest.fixture
def tasks(tmp_path, monkeypatch):
    (tmp_path / "some_tasks.py").write_text(TASKS)
    monkeypatch.syspath_prepend(tmp_path)
    yield __import__("some_tasks")
    del sys.modules["some_tasks"]


def test_results_come_in_order_with_their_warnings_and_without_a_deadly_item(tasks):
    lost = []
    with Workers(2) as workers, pytest.warns(SkippedDocument, match="seven"):
        batches = Batches(workers, tasks.doubled, lambda *what: lost.append(what))
        results = [result for _, result in batches.map([[0, 1], [7], [12, 13, 14], [20]])]
    assert results == [[0, 2], [14], [24], [28], [40]]
    assert lost == [(13, signal.strsignal(signal.SIGKILL))]


def test_workers_that_die_on_everything_stop_the_work(tasks, monkeypatch):
    monkeypatch.setattr(executors, "MOST_FAILURES_AT_FIRST", 2)
    with pytest.raises(SortalError, match="die on all"), Workers(1) as workers:
        list(Batches(workers, tasks.doubled, lambda *_: None).map([[13]] * 1000))


def test_only_a_few_batches_are_read_ahead(tasks):
    read = []
    endless = (read.append(number) or [number] for number in range(20, 10**9))
    with Workers(1) as workers:
        next(Batches(workers, tasks.doubled, print).map(endless))
    assert len(read) < 10


def test_errors_deaths_and_overruns_reach_the_caller(tasks, tmp_path):
    with Workers(1) as workers:
        with pytest.raises(SortalError, match=r"^a\.txt:3: negative"):
            workers.submit(tasks.doubled, [-1]).result()
        assert workers.submit(tasks.dies_once, tmp_path / "note").result() == "survived"
        with pytest.raises(WorkerDied, match="exit status 4"):
            workers.submit(os._exit, 4).result()
        with pytest.raises(Overran):
            workers.submit_alone(0.2, time.sleep, 300).result()
        assert list(workers.map(abs, [-1, -2])) == [1, 2]


def test_an_unguarded_script_runs_once_and_its_worker_dies_with_it(tmp_path):
    (tmp_path / "script.py").write_text(
        "import os, tempfile, time\nfrom prolog.executors import Workers\nworkers = Workers(1)\n"
        "print(*(workers.submit(f).result() for f in (os.getpid, tempfile.mkdtemp)), flush=True)\n"
        "workers.submit(time.sleep, 300).result()\n"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, tmp_path / "script.py"], **pipes) as script:
        pid, folder = script.stdout.readline().split()
        script.kill()
        assert script.communicate(timeout=120) == ("", "")  # The worker holds stderr open.
    assert int(pid) != script.pid and not Path(folder).exists()


def test_jobs_are_checked():
    with pytest.raises(SortalError, match="jobs must be from 1"):
        Workers(0)


@given(st.dictionaries(st.text(st.characters(), max_size=3), st.integers(0, 9)))
def test_a_disk_dict_is_a_sorted_dictionary(entries):
    names = DiskDict(-1)
    for name, value in entries.items():
        names[name] = value
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("prolog.support.disk_dict._PAGE", 2)
        assert list(names.items()) == sorted(entries.items())
    assert (len(names), names["absent"], "absent" in names) == (len(entries), -1, False)
