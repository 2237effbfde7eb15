"""The one root of errors and warnings that users can act on."""

import warnings
from collections.abc import Collection, Iterable
from difflib import get_close_matches
from os import PathLike

Place = str | PathLike[str] | None


class SortalError(Exception):
    """Bad input or a broken installation: where, why and what to do about it."""

    def __init__(
        self, cause: str, file: Place = None, line: int | None = None, remedy: str | None = None
    ) -> None:
        super().__init__(cause, file, line, remedy)
        self.cause, self.file, self.line, self.remedy = cause, file, line, remedy

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line) if part is not None)
        message = f"{place}: {self.cause}" if place else self.cause
        return f"{message}. {self.remedy}" if self.remedy else message


class SortalWarning(UserWarning):
    """Something the user should know, which did not stop the work."""


class SkippedDocument(SortalWarning):
    """A batch went on without one of its documents. A command then exits non-zero."""


def warn(cause: str, file: Place = None, line: int | None = None) -> None:
    warnings.warn(str(SortalError(cause, file, line)), SortalWarning, stacklevel=2)


def skip(error: SortalError) -> None:
    warnings.warn(str(error), SkippedDocument, stacklevel=2)


def suggestion(name: str, known: Iterable[str]) -> str | None:
    """A remedy for a misspelt name, if a known one is close."""
    close = get_close_matches(name, sorted(known), n=1)
    return f"Did you mean {close[0]}?" if close else None


def check_choice(what: str, given: str, known: Collection[str]) -> None:
    if given not in known:
        remedy = suggestion(given.lower(), known) or f"Use one of {', '.join(known)}."
        raise SortalError(f"there is no {what} called {given}", remedy=remedy)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
