"""The decisions of `./run`'s build script. Nothing here installs anything."""

import runpy
import sys
from pathlib import Path

import pytest

SCRIPT = runpy.run_path(str(Path(__file__).parents[1] / "scripts" / "build_environment.py"))
conda_packages, run_step = SCRIPT["conda_packages"], SCRIPT["run_step"]
BuildError = SCRIPT["BuildError"]
KILL = "import os, signal; os.kill(os.getpid(), signal.SIGKILL)"


def pretend(monkeypatch, system, machine):
    monkeypatch.setattr("platform.system", lambda: system)
    monkeypatch.setattr("platform.machine", lambda: machine)


@pytest.mark.parametrize(
    ("system", "machine", "from_conda"),
    [("Linux", "x86_64", True), ("Linux", "aarch64", False), ("Darwin", "x86_64", False)],
)
def test_prolog_comes_from_conda_only_where_it_is_built(monkeypatch, system, machine, from_conda):
    pretend(monkeypatch, system, machine)
    assert any(name.startswith("swi-prolog") for name in conda_packages()) == from_conda


def test_a_mac_without_swipl_is_given_the_command(monkeypatch, tmp_path):
    pretend(monkeypatch, "Darwin", "arm64")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(BuildError, match="Run: brew install swi-prolog"):
        conda_packages()


@pytest.mark.parametrize(
    ("program", "ending"), [("raise SystemExit(7)", "status 7"), (KILL, "signal 9")]
)
def test_a_failed_step_is_named_with_its_ending(program, ending):
    with pytest.raises(BuildError, match=f"solving .* {ending}"):
        run_step("solving", sys.executable, "-c", program)


def test_a_step_is_judged_by_its_receipt_and_not_by_its_status(tmp_path):
    receipt = tmp_path / "installed"
    with pytest.raises(BuildError, match="status 0 before its work was done"):
        run_step("installing", sys.executable, "-c", "pass", receipt=receipt)
    crash = f"open({str(receipt)!r}, 'w').close(); {KILL}"
    run_step("installing", sys.executable, "-c", crash, receipt=receipt)
