import shlex
import sys
import tomllib
from pathlib import Path

import pytest

from prolog.errors import SortalError
from prolog.extras import EXTRAS, needing


def test_the_remedies_install_what_the_package_declares():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    assert {k: v for k, v in project["optional-dependencies"].items() if k != "dev"} == EXTRAS


def test_a_missing_extra_gives_a_command_for_this_python(monkeypatch):
    monkeypatch.setitem(sys.modules, "nicegui", None)
    with pytest.raises(SortalError) as raised, needing("workbench", "the workbench"):
        import nicegui  # noqa: F401
    assert raised.value.cause.startswith("the workbench needs the module nicegui")
    command = shlex.split(raised.value.remedy.removeprefix("Run: "))
    assert command == [sys.executable, "-m", "pip", "install", "nicegui>=3,<4"]
