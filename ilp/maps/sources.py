"""Any extractions, seen as a store."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from ilp.extraction.outputs import read_rows
from ilp.extraction.rows import as_rows
from ilp.extraction.store import Store
from prolog.errors import SortalError
from prolog.support.files import FilePath

if TYPE_CHECKING:
    from pandas import DataFrame

Extractions: TypeAlias = "FilePath | Store | DataFrame"


@contextmanager
def opened(source: Extractions) -> Iterator[Store]:
    """One moment of a store. Anything but a current store is copied to a temporary one."""
    with ExitStack() as stack:
        if isinstance(source, Store):
            store = source
        elif not isinstance(source, str | PathLike):
            store = stack.enter_context(Store.temporary("the table"))
            store.replace_rows(as_rows(source))
        elif Path(source).is_dir():
            remedy = "Write its extractions with `sortal extract --out found.db`, and give that."
            raise SortalError("this is a folder, not a file of extractions", source, remedy=remedy)
        elif Path(source).suffix.lower() == ".db":
            store = stack.enter_context(Store(source))
        else:
            store = stack.enter_context(Store.temporary(source))
            store.replace_rows(read_rows(source))
        if not store.is_current:
            store = stack.enter_context(Store.temporary(store.path, store))
        with store.reading():
            yield store
