"""Optional libraries, and the command that installs what is missing."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from prolog.errors import SortalError

# As in pyproject.toml. A remedy names these, since `sortal[...]` would be looked up on PyPI.
EXTRAS = {
    "cluster": ["distributed>=2024.8"],
    "uima": ["dkpro-cassis>=0.12"],
    "workbench": ["nicegui>=3,<4"],
}


def python_remedy(*arguments: str) -> str:
    """A remedy that runs a module of this very Python, which need not be the one on PATH."""
    return f"Run: {shlex.join([sys.executable, '-m', *arguments])}"


@contextmanager
def needing(extra: str, purpose: str) -> Iterator[None]:
    """Wrap the imports of an extra: `with needing("uima", "XMI"): import cassis`."""
    try:
        yield
    except ModuleNotFoundError as error:
        cause = f"{purpose} needs the module {error.name}, which is not installed"
        raise SortalError(cause, remedy=python_remedy("pip", "install", *EXTRAS[extra])) from None
