import shlex
import sys

import pytest

from prolog.errors import SortalError
from prolog.support.extras import needing


def test_a_missing_extra_gives_a_command_for_this_python(monkeypatch):
    monkeypatch.setitem(sys.modules, "nicegui", None)
    with pytest.raises(SortalError) as raised, needing("workbench", "the workbench"):
        import nicegui  # noqa: F401
    assert raised.value.cause.startswith("the workbench needs the module nicegui")
    *command, library = shlex.split(raised.value.remedy.removeprefix("Run: "))
    assert command == [sys.executable, "-m", "pip", "install"]
    assert library.startswith("nicegui<")
