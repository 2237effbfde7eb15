"""A job in its worker process, which tells the page of progress and warnings as they come."""

import time
import traceback
import warnings
from collections.abc import Callable

from prolog.errors import SortalError, SortalWarning
from prolog.parallel.children import tell
from prolog.progress import listening

SECONDS_BETWEEN_REPORTS = 0.1


def reporting(job: Callable[[], object]) -> object:
    """A note is the text of a warning, or a stage with its work done and its total."""
    last = 0.0

    def report(stage: str, done: int, total: int) -> None:
        nonlocal last
        if done in (0, total) or time.monotonic() - last > SECONDS_BETWEEN_REPORTS:
            last = time.monotonic()
            tell((stage, done, total))

    def show(message: Warning | str, category: type[Warning], *_: object, **__: object) -> None:
        if issubclass(category, SortalWarning):
            tell(str(message))

    with warnings.catch_warnings(), listening(report):
        warnings.simplefilter("always", SortalWarning)
        warnings.showwarning = show
        try:
            return job()
        except SortalError as error:
            raise SortalError(error.cause, error.file, error.line, error.remedy) from None
        except Exception as error:
            traceback.print_exc()
            raise SortalError(f"Sortal failed with {error!r}") from None
