"""One switch that confines Prolog programs, and the files that they name, to a folder.

It is kept in the environment, so it holds in every thread, and in every process started later.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from prolog.errors import Place, SortalError

_VARIABLE = "SORTAL_SANDBOX"


@contextmanager
def sandbox(folder: str | os.PathLike[str]) -> Iterator[None]:
    """Within the block, goals and programs are guarded, and only files in `folder` are read."""
    before = os.environ.get(_VARIABLE, "")
    check_inside(folder)
    os.environ[_VARIABLE] = os.path.realpath(folder)
    try:
        yield
    finally:
        os.environ[_VARIABLE] = before


def sandbox_folder() -> Path | None:
    """The folder of the sandbox, if it is on."""
    return Path(folder) if (folder := os.environ.get(_VARIABLE)) else None


def check_inside(path: str | os.PathLike[str], file: Place = None, line: int | None = None) -> None:
    """In the sandbox, refuse a path that leads out of the folder, even by a symbolic link."""
    folder = sandbox_folder()
    if folder and not Path(os.path.realpath(path)).is_relative_to(folder):
        cause = f"{os.fspath(path)} is outside the folder {folder}"
        raise SortalError(cause, file, line, "Copy it into the folder.")
