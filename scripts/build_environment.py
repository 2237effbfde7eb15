"""Build the environment of `./run`: Python, SWI-Prolog and the spaCy model, then Sortal itself.

This runs on the machine's own `python3`, so it starts with the standard library alone. It puts
py-rattler in a throwaway venv and calls itself there to install the conda-forge packages.
"""

from __future__ import annotations

import asyncio
import fcntl
import platform
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
RATTLER = "py-rattler>=0.22,<0.31"
PROLOG = "swi-prolog>=9.2,<10"
# Without the lower bound, the solver settles for a model from 2021.
PYTHON_PACKAGES = ["python=3.12", "pip", "spacy-model-en_core_web_sm>=3.8"]
PROLOG_INSTALLERS = {
    "Darwin": "brew install swi-prolog",
    "Linux": "sudo apt-get install swi-prolog-nox",
}


class BuildError(Exception):
    """A step failed. The message names the step and says how it ended."""


def conda_packages() -> list[str]:
    """conda-forge builds SWI-Prolog for x86-64 Linux only. Elsewhere the system's is used."""
    system = platform.system()
    if (system, platform.machine()) == ("Linux", "x86_64"):
        return [*PYTHON_PACKAGES, PROLOG]
    if not shutil.which("swipl"):
        remedy = PROLOG_INSTALLERS.get(system, "your system's installer for SWI-Prolog 9 or later")
        raise BuildError(f"there is no swipl on PATH, and conda-forge has none here. Run: {remedy}")
    return PYTHON_PACKAGES


async def install_conda_packages(prefix: str, receipt: str, *packages: str) -> None:
    from rattler import VirtualPackage, install, solve

    records = await solve(["conda-forge"], packages, virtual_packages=VirtualPackage.detect())
    await install(records, target_prefix=prefix, show_progress=sys.stderr.isatty())
    Path(receipt).touch()


def run_step(name: str, *command: str | Path, receipt: Path | None = None) -> None:
    """A step that writes a `receipt` when its work is done is judged by that, not by its status.

    py-rattler can crash while Python shuts down, after it has installed everything.
    """
    status = subprocess.run(command, check=False).returncode
    if receipt.exists() if receipt else status == 0:
        return
    if status == -signal.SIGINT:
        raise KeyboardInterrupt
    if status < 0:
        raise BuildError(f"{name} was killed by signal {-status} ({signal.strsignal(-status)})")
    raise BuildError(f"{name} ended with status {status} before its work was done")


def pip_install(name: str, python: Path, *arguments: str) -> None:
    run_step(f"installing {name}", python, "-m", "pip", "install", "--quiet", *arguments)


def build_conda_environment(prefix: Path, packages: list[str]) -> None:
    print(f"Installing {', '.join(packages)} (first use only)...", flush=True)
    shutil.rmtree(prefix, ignore_errors=True)
    with tempfile.TemporaryDirectory() as scratch:
        python, receipt = Path(scratch, "bin", "python"), Path(scratch, "installed")
        run_step("making a venv", sys.executable, "-m", "venv", scratch)
        pip_install("py-rattler", python, RATTLER)
        command = [python, __file__, "--conda", prefix, receipt, *packages]
        run_step("installing from conda-forge", *command, receipt=receipt)
    # The packages' own bytecode is stale once installed, which triples the time to start.
    library = next(prefix.glob("lib/python3.??"))
    compile_all = [prefix / "bin" / "python", "-m", "compileall", "-qq", "-f", "-j0", library]
    subprocess.run(compile_all, check=False)


def build(prefix: Path) -> None:
    packages, stamp = conda_packages(), prefix / ".conda-packages"
    if not holds(stamp, f"{prefix} {packages}"):
        build_conda_environment(prefix, packages)
        stamp.write_text(f"{prefix} {packages}")
    print("Installing Sortal and its Python packages...", flush=True)
    python = prefix / "bin" / "python"
    pip_install("Sortal", python, "--root-user-action=ignore", "--editable", f"{ROOT}[dev]")


def holds(stamp: Path, text: str) -> bool:
    return stamp.exists() and stamp.read_text() == text


def main(prefix: Path, fingerprint: str) -> None:
    with Path(__file__).open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Two first runs at once build only one environment.
        stamp = prefix / ".built-from"
        if not holds(stamp, fingerprint):
            build(prefix)
            stamp.write_text(fingerprint)


if __name__ == "__main__":
    try:
        if sys.argv[1] == "--conda":
            asyncio.run(install_conda_packages(*sys.argv[2:]))
        else:
            main(Path(sys.argv[1]), sys.argv[2])
    except BuildError as error:
        sys.exit(f"The environment could not be built: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
