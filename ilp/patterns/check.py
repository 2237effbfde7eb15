"""`check`: list all the problems of a DIAL file at once."""

from typing import TYPE_CHECKING

from ilp.patterns.compile.rule_base import RuleBase
from ilp.patterns.run.plugins import missing_plugins
from ilp.patterns.syntax.imports import gather
from ilp.patterns.syntax.tree import DialError, Source
from prolog.errors import SortalError
from prolog.support.files import FilePath, read_text, with_encoding

if TYPE_CHECKING:
    from pandas import DataFrame


@with_encoding
def check(rules: FilePath, *, encoding: str | None = None) -> "DataFrame":
    """One row for each problem of a DIAL file and its imports. No document is read."""
    from pandas import DataFrame

    files = gather(Source(str(rules), read_text(rules)))
    base = RuleBase(files, files.statements)
    rows = [
        (str(p.file), p.line, *_where(p), p.cause, p.remedy or "", str(p))
        for p in (*base.problems, *missing_plugins(base.scope.required))
    ]
    table = DataFrame(
        rows, columns=["file", "line", "column", "source", "cause", "remedy", "message"]
    )
    return table.astype({"line": "Int64", "column": "Int64"})


def _where(problem: SortalError) -> tuple[int | None, str]:
    """The column and the text of the line. Errors in imported Prolog and sorts have neither."""
    if not isinstance(problem, DialError):
        return None, ""
    return problem.column, problem.source.line_text(problem.line or 1)
