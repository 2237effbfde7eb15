"""Elements and their bias, as tables."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ilp.revision.bias.inheritance import Bias, TableRow
from ilp.revision.bias.language import parse_bias
from ilp.revision.bias.preconditions import Call
from ilp.revision.elements import Element
from ilp.revision.graph import RuleGraph
from ilp.revision.sites import CELLS, OPERATORS
from prolog.errors import SortalError

if TYPE_CHECKING:
    from pandas import DataFrame


def pick(clauses: Sequence[Element], bias: Bias, selector: str) -> list[Element]:
    """The elements that a selector, such as `literal 2 in clause 1 in p/1`, holds."""
    cluster = parse_bias(f"{selector} : I.", "the selector").clusters[0]
    found = [e for clause in clauses for e in clause.walk() if bias.selects(cluster, e)]
    if not found:
        remedy = "`sortal bias RULES` lists them all."
        raise SortalError(f"no element is a {selector}", bias.file, remedy=remedy)
    return found


def element_table(clauses: Sequence[Element], bias: Bias, graph: RuleGraph) -> "DataFrame":
    from pandas import DataFrame

    rows = [
        (
            *(e.name, e.kind, e.line, bias.table(e).confidence),
            *(
                measure(e, most)
                for measure in (graph.depth, graph.height)
                for most in (False, True)
            ),
            e.brief,
        )
        for clause in clauses
        for e in clause.walk()
    ]
    topology = ["mindepth", "maxdepth", "minheight", "maxheight"]
    return DataFrame(rows, columns=["element", "class", "line", "confidence", *topology, "text"])


def bias_table(element: Element, bias: Bias) -> "DataFrame":
    """A row for the confidence, and one for each cell of each operator."""
    from pandas import DataFrame

    table = bias.table(element)
    rows = [("", "confidence", f"{table.confidence:g}", str(table.source or "the default"))]
    every = [TableRow(Call(name)) for name in sorted(OPERATORS, key=bias.cost)]
    for row in () if table.confidence == 1 else every if table.rows is None else table.rows:
        name = str(row.operator)
        if row.source is None:
            rows.append((name, "cost", f"{bias.cost(row.call.name):g}", "the cost table"))
            continue
        for title, cell in zip(CELLS, row.cells, strict=True):
            rows.append((name, title, str(cell), str(cell.source or "the default")))
    return DataFrame(rows, columns=["operator", "cell", "value", "from"])
