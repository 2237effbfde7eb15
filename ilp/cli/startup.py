"""The start of a command, whose whole work may take less time than importing its libraries."""

import atexit
import gc
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import LazyLoader
from types import ModuleType

INTERRUPTED = 130  # The exit status after Ctrl-C.
# Importing scipy.sparse touches every part of numpy, and these take over half of its time.
_UNUSED = {
    f"numpy.{part}"
    for part in ("f2py", "testing", "polynomial", "fft", "char", "rec", "ctypeslib", "ma")
}
_OBJECTS_BETWEEN_COLLECTIONS = 200_000  # Terms have no cycles, so collecting them finds nothing.


@contextmanager
def exit_on_interrupt() -> Iterator[None]:
    """After Ctrl-C the status is 130, even if the command kept its work or an import failed."""
    interrupts = []

    def interrupt(number: int, frame: object) -> None:
        interrupts.append(number)
        raise KeyboardInterrupt

    if signal.getsignal(signal.SIGINT) is not signal.default_int_handler:  # A background job.
        yield
        return
    signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        atexit.register(signal.signal, signal.SIGINT, signal.SIG_IGN)  # Only tidying is left.
        if interrupts:
            sys.exit(INTERRUPTED)


def collect_seldom() -> None:
    """Run the garbage collector far less often."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # Python would otherwise collect them several times as it ends.


class _LazyNumpyParts:
    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in _UNUSED else None
        if spec and spec.loader:
            spec.loader = LazyLoader(spec.loader)
        return spec


def defer_numpy_imports() -> None:
    """Run the parts of numpy that Sortal does not use only if something touches them."""
    sys.meta_path.insert(0, _LazyNumpyParts)
