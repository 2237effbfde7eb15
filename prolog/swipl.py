"""Finding SWI-Prolog."""

import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from functools import cache
from pathlib import Path
from typing import NamedTuple

from prolog.errors import SortalError

# For one that is there but cannot be used. A system's own package may be the very one at fault.
REMEDY = "Put SWI-Prolog 9 or later first on PATH. swi-prolog.org lists its builds."
_INSTALLERS = {
    "apt-get": "sudo apt-get install swi-prolog-nox",
    "brew": "brew install swi-prolog",
}


class Installation(NamedTuple):
    path: str
    version: str
    home: str
    library: str


def installation() -> Installation:
    """The first `swipl` on PATH, or an error that says how to get a usable one."""
    path = shutil.which("swipl")
    if path is None:
        raise SortalError("SWI-Prolog was not found: there is no swipl on PATH", remedy=_remedy())
    return _describe(path)


def _remedy() -> str:
    """The one command that suits this machine."""
    prefix = Path(sys.prefix)
    if shutil.which("swipl", path=prefix / "bin"):  # The environment has it, but is not active.
        return f'Run: export PATH={shlex.quote(str(prefix / "bin"))}:"$PATH"'
    # conda-forge builds SWI-Prolog for x86-64 Linux only.
    if (prefix / "conda-meta").is_dir() and sysconfig.get_platform() == "linux-x86_64":
        conda = next(filter(shutil.which, ("micromamba", "mamba")), "conda")
        return f"Run: {conda} install -p {shlex.quote(sys.prefix)} -c conda-forge swi-prolog"
    commands = (command for tool, command in _INSTALLERS.items() if shutil.which(tool))
    return next((f"Run: {command}" for command in commands), REMEDY)


@cache
def _describe(path: str) -> Installation:
    command = [path, "--dump-runtime-variables"]
    try:
        dump = subprocess.check_output(command, stdin=subprocess.DEVNULL, text=True, timeout=60)
    except (OSError, subprocess.SubprocessError) as error:
        raise SortalError("SWI-Prolog does not run", path, remedy=REMEDY) from error
    settings = dict(re.findall(r'^(\w+)="(.*)";$', dump, re.MULTILINE))
    number = int(settings.get("PLVERSION", 0))
    version = f"{number // 10000}.{number // 100 % 100}.{number % 100}"
    if number < 90000:
        raise SortalError(f"SWI-Prolog {version} is too old", path, remedy=REMEDY)
    if not settings.get("PLLIBSWIPL"):
        raise SortalError("this SWI-Prolog has no shared library", path, remedy=REMEDY)
    return Installation(path, version, settings["PLBASE"], settings["PLLIBSWIPL"])
