"""Optional libraries, and the command that installs what is missing."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from prolog.errors import SortalError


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
        raise SortalError(
            cause, remedy=python_remedy("pip", "install", *_libraries(extra))
        ) from None


def _libraries(extra: str) -> list[str]:
    """A remedy names these, because pip would look `sortal[extra]` up on PyPI."""
    from importlib.metadata import requires

    declared = (line.partition(";") for line in requires("sortal") or ())
    return [library.strip() for library, _, marker in declared if extra in marker]
