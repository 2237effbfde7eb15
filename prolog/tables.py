"""Rows to facts, and answers to DataFrames."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count, islice
from typing import TYPE_CHECKING, Any

from prolog.errors import SortalError
from prolog.swi.wire import encode_row
from prolog.terms import Term, quote_atom

if TYPE_CHECKING:
    import pandas as pd

_BATCH = 10_000
_DTYPES: dict[frozenset[type], Any] = {frozenset([kind]): None for kind in (str, int, float)}


def fact_requests(name: str, rows: Any, arity: int | None) -> Iterator[str]:
    """Requests that add a fact for each row, and declare the predicate if its arity is known."""
    if hasattr(rows, "itertuples"):
        arity = len(rows.columns) if arity is None else arity
        rows = _complete_rows(name, rows)
    remaining = iter(rows)
    for first in count(1, _BATCH):
        batch = list(islice(remaining, _BATCH))
        if batch:
            arity = _check_rows(name, batch, first, arity)
        if arity is not None and (batch or first == 1):
            yield f"add_facts({quote_atom(name)},{arity:d},[{','.join(map(encode_row, batch))}])"
        if len(batch) < _BATCH:
            return


def _complete_rows(name: str, table: "pd.DataFrame") -> Iterable[tuple[Any, ...]]:
    for column, missing in table.isna().any().items():
        if missing:
            raise SortalError(
                f"column {column!r} of the rows for {name} has missing values",
                remedy="Drop them with dropna(), or replace them with fillna().",
            )
    return table.itertuples(index=False, name=None)


def _check_rows(name: str, rows: Iterable[Any], first: int, arity: int | None) -> int | None:
    for number, row in enumerate(rows, first):
        if not isinstance(row, tuple | list) and getattr(row, "ndim", 0) != 1:
            raise SortalError(
                f"row {number} for {name} is {row!r:.60}, not a tuple",
                remedy="Write a row of one value as (value,).",
            )
        if arity is None:
            arity = len(row)
        elif len(row) != arity:
            raise SortalError(f"row {number} for {name} has {len(row)} values, not {arity}")
    return arity


def data_frame(names: Sequence[str], rows: Sequence[tuple[Term, ...]]) -> "pd.DataFrame":
    """A column of mixed types keeps each cell as it is, so 1 does not become 1.0."""
    import pandas as pd

    columns = {}
    for index, name in enumerate(names):
        cells = [row[index] for row in rows]
        columns[name] = pd.Series(cells, dtype=_DTYPES.get(frozenset(map(type, cells)), object))
    return pd.DataFrame(columns, index=pd.RangeIndex(len(rows)))
