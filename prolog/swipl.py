"""Finding SWI-Prolog."""

import re
import shutil
import subprocess
from functools import cache
from typing import NamedTuple

from prolog.errors import SortalError

REMEDY = (
    "Install SWI-Prolog 9 or later (`apt install swi-prolog-nox`, `brew install swi-prolog` or "
    "`conda install -c conda-forge swi-prolog`) and put swipl on PATH, or use ./run."
)


class Installation(NamedTuple):
    path: str
    version: str
    home: str
    library: str


def installation() -> Installation:
    """The first `swipl` on PATH, or an error that says how to get a usable one."""
    path = shutil.which("swipl")
    if path is None:
        raise SortalError("SWI-Prolog was not found: there is no swipl on PATH", remedy=REMEDY)
    return _describe(path)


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
