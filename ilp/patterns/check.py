"""All the problems of a DIAL file at once."""

from ilp.patterns.compile.rule_base import RuleBase
from ilp.patterns.run.plugins import missing_plugins
from ilp.patterns.syntax.imports import gather
from ilp.patterns.syntax.tree import Source
from prolog.errors import SortalError
from prolog.support.files import FilePath, read_text


def dial_problems(rules: FilePath) -> list[SortalError]:
    """Those of its imports are among them. No document is read."""
    files = gather(Source(str(rules), read_text(rules)))
    base = RuleBase(files, files.statements)
    return [*base.problems, *missing_plugins(base.scope.required)]
