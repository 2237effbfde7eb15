import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

import ilp
from ilp.cli import application
from ilp.learners.demo import CORPUS
from prolog.errors import SortalError, SortalWarning

pytestmark = pytest.mark.usefixtures("steady_source")


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def ended(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True)
    return state.stdout.strip()[:1] in ("", "Z")


def test_a_plan_gives_rows_tables_curves_and_a_manifest(plan):
    file = plan(
        'splits = 1\ntest_share = 0.5\nsizes = [4, 1.0]\nlearners = ["default", "mine:memorise"]'
    )
    result = ilp.experiment(file)
    assert result.runs["train"].tolist() == [4, 8] * 2
    assert result.summary["accuracy"].tolist()[1:] == [0.5, 1.0, 0.5]
    assert result.comparisons["difference"].iloc[-1] == 0.5
    written = {path.name for path in Path("plan-results").iterdir()}
    assert {"summary.tex", "comparisons.md", "curves.png", "manifest.json"} < written
    assert len(pd.read_csv("plan-results/results.csv")) == 4
    before = Path("plan-results/results.csv").read_bytes()
    assert ilp.experiment(file).reused == 4
    assert Path("plan-results/results.csv").read_bytes() == before


def test_a_manifest_reruns_without_its_plan_and_tells_what_changed(plan, task):
    text = '[learners.t]\nuse = "mine.py:threshold"\nvary = { at = [10, 19] }'
    file = plan(text, 'tasks = ["$data"]\n')
    command = CliRunner().invoke(application(), ["experiment", str(file), "--path", "data=things"])
    assert "t (at=19)" in command.stdout and "0.750" in command.stdout
    file.unlink()
    (task / "test.pl").write_text("pos(big(t18)).\n")
    with pytest.warns(SortalWarning, match="changed: data things$"):
        again = ilp.experiment("plan-results/manifest.json", jobs=2)
    assert again.runs["accuracy"].tolist() == [1.0, 0.0]


def test_failures_are_rows_without_scores(plan):
    file = plan('learners = ["mine:broken", "mine:forgetful", "mine:crash"]')
    with pytest.warns(SortalWarning):
        runs = ilp.experiment(file).runs
        assert ilp.experiment(file).reused == 3
    assert runs["status"].tolist() == ["error", "error", "crash"]
    assert runs["accuracy"].isna().all()
    assert "ZeroDivisionError" in runs["message"][0] and "NoneType" in runs["message"][1]


def test_a_run_that_overruns_is_a_row_and_can_be_retried(plan):
    file = plan('kill_after = 0.01\nlearners = ["mine:right"]')
    with pytest.warns(SortalWarning, match="timeout"):
        assert ilp.experiment(file).runs["status"].tolist() == ["timeout"]
        assert ilp.experiment(file, retry=True).reused == 0


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_script_leaves_no_process_and_resumes(plan, stop):
    file = plan(
        '[learners.quick]\nuse = "mine:right"\n'
        '[learners.slow]\nuse = "mine:hang_once"\nsettings = { note = "pids" }'
    )
    Path("script.py").write_text(
        "import signal, ilp, ilp.studies.plans\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "ilp.studies.plans.versions = lambda: {'sortal': '1'}\n"
        "ilp.experiment('plan.toml', jobs=1)\n"
    )
    with subprocess.Popen([sys.executable, "script.py"], stderr=subprocess.DEVNULL) as script:
        try:
            wait_until(lambda: Path("pids").exists() or script.poll() is not None)
        finally:
            os.kill(script.pid, stop)
    wait_until(lambda: all(map(ended, Path("pids").read_text().split())))
    result = ilp.experiment(file)
    assert (result.reused, result.runs["status"].tolist()) == (1, ["ok", "ok"])


def test_a_folder_of_other_files_is_not_written_to(plan):
    with pytest.raises(SortalError, match="holds an input"):
        ilp.experiment(plan('learners = ["mine:right"]'), out=".")


def test_a_corpus_scores_as_learn_and_evaluate_do(plan):
    Path("peek.py").write_text(
        "def peek(train):\n"
        "    return lambda test: [(d.id, 't', 0, a.slot, d.text[a.start:a.end], a.start, a.end,\n"
        "        1.0, '') for d in test for a in d.annotations]\n"
    )
    file = plan(
        '[learners.foil]\nsettings = { evidence = "tokens" }\n[learners."peek:peek"]',
        'corpora = [{ path = "$d/train", test = "$d/test", slots = ["buyer"] }]\n',
    )
    runs = ilp.experiment(file, paths={"d": CORPUS}).runs
    model = ilp.learn(CORPUS / "train", slots=["buyer"], evidence="tokens")
    expected = ilp.evaluate(model, CORPUS / "test")["f"].iloc[-1]
    assert runs["f1"].tolist() == runs["f1_buyer"].tolist() == [expected, 0]
