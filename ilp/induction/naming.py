"""Names for the variables of a learned clause, from their types."""

from collections import Counter
from collections.abc import Mapping

from prolog.terms import Clause, Var, substitute, variables


def named_by_type(clause: Clause, types: Mapping[Var, str]) -> Clause:
    taken = Counter[str]()
    names = {var: named_after(types.get(var, ""), taken) for var in variables(clause.term)}
    return Clause(substitute(clause.head, names), tuple(substitute(g, names) for g in clause.body))


def named_after(kind: str, taken: Counter[str]) -> Var:
    name = "".join(filter(str.isalpha, kind.title().encode("ascii", "ignore").decode())) or "Value"
    taken[name] += 1
    return Var(name if taken[name] == 1 else f"{name}{taken[name]}")
