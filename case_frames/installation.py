"""Whether each thing that Sortal needs is installed and works."""

import platform
from typing import NamedTuple


class Check(NamedTuple):
    part: str
    ok: bool
    found: str
    remedy: str = ""


def check_installation() -> list[Check]:
    return [Check("Python", True, platform.python_version())]
