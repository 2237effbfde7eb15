"""A quick start, for a command whose whole work may take less than importing its libraries."""

import atexit
import gc
import sys
from importlib.util import LazyLoader, find_spec, module_from_spec

# Importing scipy.sparse touches every part of numpy, and these take over half of its time.
_UNUSED = ("f2py", "testing", "polynomial", "fft", "char", "rec", "ctypeslib", "ma")
_OBJECTS_BETWEEN_COLLECTIONS = 200_000  # Terms have no cycles, so collecting them finds nothing.


def collect_seldom() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # Python would otherwise collect them several times as it ends.


def start_lean() -> None:
    import numpy

    for part in _UNUSED:
        name = f"numpy.{part}"
        if name not in sys.modules and (spec := find_spec(name)) and spec.loader:
            spec.loader = LazyLoader(spec.loader)
            module = sys.modules[name] = module_from_spec(spec)
            spec.loader.exec_module(module)
            setattr(numpy, part, module)
