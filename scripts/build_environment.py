"""Build the environment of `./run`: Python, SWI-Prolog and the spaCy model, then Sortal itself.

This runs on the machine's own `python3`, so it starts with the standard library alone. It puts
py-rattler in a throwaway venv and calls itself there to install the conda-forge packages.
"""

import asyncio
import fcntl
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# Without the lower bound, the solver settles for a model from 2021.
CONDA_PACKAGES = ["python=3.12", "swi-prolog", "pip", "spacy-model-en_core_web_sm>=3.8"]


async def install_conda_packages(prefix: str) -> None:
    from rattler import VirtualPackage, install, solve

    records = await solve(["conda-forge"], CONDA_PACKAGES, virtual_packages=VirtualPackage.detect())
    await install(records, target_prefix=prefix, show_progress=sys.stderr.isatty())


def pip_install(python: Path, *arguments: str) -> None:
    command = [str(python), "-m", "pip", "install", "--quiet", "--root-user-action=ignore"]
    subprocess.run([*command, *arguments], check=True)


def build(prefix: Path) -> None:
    conda_stamp = prefix / ".conda-packages"
    if not holds(conda_stamp, f"{prefix} {CONDA_PACKAGES}"):
        print("Installing Python, SWI-Prolog and the spaCy model (first use only)...", flush=True)
        subprocess.run(["rm", "-rf", str(prefix)], check=True)
        with tempfile.TemporaryDirectory() as scratch:
            venv.create(scratch, with_pip=True)
            python = Path(scratch, "bin", "python")
            subprocess.run([python, "-m", "pip", "install", "--quiet", "py-rattler"], check=True)
            subprocess.run([python, __file__, "--conda", prefix], check=True)
        # The packages' own bytecode is stale once installed, which triples the time to start.
        library = next(prefix.glob("lib/python3.??"))
        compile_all = [prefix / "bin" / "python", "-m", "compileall", "-qq", "-f", "-j0", library]
        subprocess.run(compile_all, check=False)
        conda_stamp.write_text(f"{prefix} {CONDA_PACKAGES}")
    print("Installing Sortal and its Python packages...", flush=True)
    pip_install(prefix / "bin" / "python", "--editable", f"{ROOT}[dev]")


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
    if sys.argv[1] == "--conda":
        asyncio.run(install_conda_packages(sys.argv[2]))
    else:
        try:
            main(Path(sys.argv[1]), sys.argv[2])
        except subprocess.CalledProcessError:
            sys.exit("The environment could not be built: see the error above, then run again.")
