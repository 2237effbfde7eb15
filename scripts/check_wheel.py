"""Build the wheel and the sdist, check what they hold, and run the demo from the wheel alone.

    ./run python scripts/check_wheel.py

The wheel goes into a new venv outside the checkout. To save downloading them again, the libraries
that it declares are linked in from this environment. Nothing else is, so neither the checkout, nor
an extra, nor a development tool can stand in for something that the wheel lacks.
"""

import os
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import venv
import zipfile
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

ROOT = Path(__file__).resolve().parent.parent
PACKAGES = ("prolog", "sorts", "case_frames", "ilp")
PIP = [sys.executable, "-m", "pip", "--quiet"]
INSTALL = ["install", "--root-user-action=ignore"]


def require(condition: object, problem: str) -> None:
    if not condition:
        sys.exit(f"check_wheel: {problem}")


def build(scratch: Path) -> tuple[Path, Path]:
    subprocess.run([*PIP, *INSTALL, "--target", scratch / "tools", "hatchling"], check=True)
    command = [sys.executable, "-m", "hatchling", "build", "--directory", scratch]
    tools = {"PYTHONPATH": str(scratch / "tools")}
    subprocess.run(command, cwd=ROOT, env=os.environ | tools, check=True, timeout=300)
    return next(scratch.glob("*.whl")), next(scratch.glob("*.tar.gz"))


def check_contents(wheel: Path, sdist: Path) -> None:
    paths = (path for package in PACKAGES for path in (ROOT / package).rglob("*") if path.is_file())
    wanted = {path.relative_to(ROOT).as_posix() for path in paths if path.suffix != ".pyc"}
    with zipfile.ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if ".dist-info/" not in name}
    require(packed == wanted, f"the wheel and the packages differ in {sorted(packed ^ wanted)}")
    with tarfile.open(sdist) as source:
        packed = {name.partition("/")[2] for name in source.getnames()}
    require(packed >= wanted, f"the sdist lacks {sorted(wanted - packed)}")
    hidden = {name for name in packed if name.startswith(".") or name.endswith(".pyc")}
    require(hidden <= {".ci/run", ".gitignore"}, f"the sdist holds {sorted(hidden)}")


def link_libraries(site: Path) -> None:
    """The language model, and all that the installed wheel requires, directly or not."""
    pending = [*metadata.distributions(path=[str(site)]), metadata.distribution("en_core_web_sm")]
    seen = set()
    for library in pending:
        for top in {file.parts[0] for file in library.files or ()} - {"..", "__pycache__"}:
            if not (site / top).exists():
                (site / top).symlink_to(str(library.locate_file(top)))
        for needed in map(Requirement, library.requires or ()):
            if needed.name not in seen and (not needed.marker or needed.marker.evaluate()):
                seen.add(needed.name)
                pending.append(metadata.distribution(needed.name))


def check_demo(wheel: Path, scratch: Path) -> None:
    prefix = scratch / "venv"
    venv.create(prefix, symlinks=True)
    python, sortal = prefix / "bin" / "python", prefix / "bin" / "sortal"
    subprocess.run([*PIP, "--python", python, *INSTALL, "--no-deps", wheel], check=True)
    link_libraries(Path(sysconfig.get_path("purelib", "venv", {"base": prefix})))
    clean = {"PATH": os.environ["PATH"], "SORTAL_CACHE": str(scratch / "cache")}

    def run(*command: str | Path, status: int = 0) -> str:
        done = subprocess.run(
            command, cwd=scratch, env=clean, capture_output=True, text=True, timeout=300
        )
        require(done.returncode == status, f"{command} gave {done.returncode}:\n{done.stderr}")
        return done.stdout + done.stderr

    places = run(python, "-c", f"for name in {PACKAGES}: print(__import__(name).__file__)")
    inside = [Path(place).resolve().is_relative_to(prefix) for place in places.splitlines()]
    require(inside == [True] * len(PACKAGES), f"these are not the wheel's:\n{places}")
    require("buyer(Doc, " in run(sortal, "demo"), "the demo printed no rule")
    (scratch / "empty.xmi").touch()
    refusal = run(sortal, "frames", "empty.xmi", status=1)
    require("-m pip install 'dkpro-cassis" in refusal, f"a missing extra gave:\n{refusal}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder).resolve()
        wheel, sdist = build(scratch)
        check_contents(wheel, sdist)
        check_demo(wheel, scratch)
        print(f"{wheel.name} is complete, and runs the demo.")
