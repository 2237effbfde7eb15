"""An element's bias table, inherited from the clusters that it is in (Feldman et al., 4.5)."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import networkx as nx

from ilp.revision.bias.language import (
    INHERIT,
    Cluster,
    Declarations,
    Part,
    cell_of,
    operator_name,
    parse_inline,
    parse_selector,
)
from ilp.revision.bias.preconditions import Call, is_open
from ilp.revision.elements import SYNTAX, Element, above, all_elements, named
from ilp.revision.operators import OPERATORS
from ilp.revision.rule_graph import RuleGraph
from ilp.revision.sites import CELLS
from prolog.errors import SortalError, suggestion, warn
from sorts.grammars import refuse

if TYPE_CHECKING:
    from pandas import DataFrame

CONFIDENCE = 0.5  # The default, for an element that no bias selects.
_inline = lru_cache(maxsize=4096)(parse_inline)


class Cell(NamedTuple):
    conditions: tuple[Call, ...]
    source: Cluster | None

    def __str__(self) -> str:
        return ", ".join(map(str, self.conditions)) or "X"


class TableRow(NamedTuple):
    operator: Call
    cells: tuple[Cell, ...] = (Cell((), None),) * len(CELLS)
    source: Cluster | None = None  # None for a row of the cost table.

    @property
    def asks(self) -> bool:
        return operator_name(self.operator.name) == "user"

    @property
    def call(self) -> Call:
        """The operator, without any `user` around it and as it is registered."""
        call = self.operator.arguments[0] if self.asks else self.operator
        assert isinstance(call, Call)
        return call._replace(name=operator_name(call.name))

    @property
    def conditions(self) -> list[Call]:
        return [condition for cell in self.cells for condition in cell.conditions]

    @property
    def is_forced(self) -> bool:
        """A declared deletion with no precondition on N is made whatever it breaks."""
        cares = any(not is_open(c) and "N" in str(c).upper() for c in self.cells[0].conditions)
        return self.source is not None and self.call.name == "delete" and not cares

    def __str__(self) -> str:
        conditions = ", ".join(map(str, self.conditions))
        row = f"{self.operator} / ({conditions})" if conditions else str(self.operator)
        return f"{row}, from {self.source or 'the cost table'}"


class Table(NamedTuple):
    confidence: float
    source: Cluster | None  # Of the confidence.
    rows: tuple[TableRow, ...] | None  # None leaves the choice to the costs.

    @property
    def priority(self) -> float:
        """The confidence, or just above it if that is inherited from an element with a table."""
        waits = self.rows is None and self.source is not None and self.source.rows is not None
        return self.confidence + 1e-9 * waits


class _Match(NamedTuple):
    """A cluster that selects an element. One with more `syntax` and `scope` is more specific."""

    cluster: Cluster
    syntax: frozenset[str]
    scope: frozenset[str]


class Bias:
    def __init__(
        self,
        declared: Declarations,
        file: str,
        original: Callable[[Element], Element] = lambda element: element,
    ) -> None:
        """`file` is that of the rules. `original` gives an element as the declarations know it."""
        self.declared, self.file, self.original = declared, file, original

    def cost(self, name: str) -> float:
        return self.declared.costs.get(name, OPERATORS[name].cost)

    def table(self, element: Element) -> Table:
        element = self.original(element)
        chain = [match.cluster for match in self._matches(element)]
        confident = self._confidence_source(element)
        source = confident.cluster if confident else None
        confidence = CONFIDENCE if source is None else source.confidence
        assert confidence is not None
        return Table(confidence, source, _rows([each for each in chain if each.rows is not None]))

    def selects(self, cluster: Cluster, element: Element) -> bool:
        """Whether a cluster selects an element by the name that it has now."""
        return self._match(cluster, element) is not None

    def has_own(self, argument: Element) -> bool:
        """Whether an argument has a bias apart from its literal's."""
        return any("argument" in match.syntax for match in self._matches(self.original(argument)))

    def check(self, clauses: Sequence[Element]) -> None:
        """Read every annotation, and warn of selectors that pick nothing."""
        elements = all_elements(clauses)
        problems = []
        for element in (element for element in elements if element.inline):
            try:
                _inline(element.inline, self.file, element.line)
            except SortalError as error:
                problems.append(error)
        names = {name for e in elements for name in (e.predicate, e.calls, e.label) if name}
        names |= set(self.declared.classes)
        for cluster in self.declared.clusters:
            last = cluster.selector[-1].name
            written = [part.calls for part in cluster.selector] + ([] if last in SYNTAX else [last])
            for name in filter(None, written):
                if not any(named(name, each) for each in names):
                    cause = f"{name} is no predicate of the rules, and no semantic class"
                    problems.append(SortalError(cause, *cluster[3:], suggestion(name, names)))
            numbered = any(part.number is not None for part in cluster.selector)
            if numbered and not any(self.selects(cluster, element) for element in elements):
                warn("this selector picks no element of the rules", cluster.file, cluster.line)
        refuse(problems)
        for member in self.declared.members:
            if not any(named(member, each) for each in names):
                warn(f"the bias puts {member} in a class, but it is not in the rules", self.file)

    def _confidence_source(self, element: Element) -> _Match | None:
        """An element has its parent's confidence, unless its own is at least as specific."""
        own = next((h for h in self._matches(element) if h.cluster.confidence is not None), None)
        outer = self._confidence_source(element.parent) if element.parent else None
        if own is None or outer is None or own.cluster.confidence == 1:
            return own or outer
        general = own.syntax == {"element"} and own.scope <= outer.scope
        return outer if general or own.scope < outer.scope else own

    def _matches(self, element: Element) -> list[_Match]:
        """The clusters that hold an element, from the most specific."""
        found = (self._match(cluster, element) for cluster in self.declared.clusters)
        pending, ordered = list(filter(None, found)), []
        if self.declared.ties == "last":
            pending.reverse()
        elif self.declared.ties == "syntactic":
            pending.sort(key=lambda match: -len(match.syntax))
        elif self.declared.ties == "semantic":
            pending.sort(key=lambda match: -len(match.scope))
        if element.inline:
            cluster = _inline(element.inline, self.file, element.line)
            scope = {"predicate", "inline", *self._classes(element), *_numbered(element)}
            ordered.append(_Match(cluster, frozenset(element.classes), frozenset(scope)))
        while pending:
            best = next(a for a in pending if not any(_narrower(b, a) for b in pending))
            pending.remove(best)
            ordered.append(best)
        return ordered

    def _match(self, cluster: Cluster, element: Element) -> _Match | None:
        scope: set[str] = set()
        at: Element | None = element
        for index, part in enumerate(cluster.selector):
            if part.name not in SYNTAX:
                if not (place := self._place(part.name, element)):
                    return None
                scope |= place
                continue
            while index and at is not None and part.name not in at.classes:
                at = at.parent
            if at is None or not _fits(part, at):
                return None
            scope |= {f"number of {at.classes[-2]}"} if part.number is not None else set()
            scope |= {"calls", *self._classes_of([at.calls])} if part.calls else set()
        return _Match(cluster, frozenset(above(cluster.selector[0].name)), frozenset(scope))

    def _place(self, name: str, element: Element) -> set[str]:
        """The scope of `in name` for an element, which is empty if the element is not in it."""
        classes = self._classes(element)
        if name in self.declared.classes:
            return self._closure([name]) if f"class {name}" in classes else set()
        if name == element.clause.label:
            return {"predicate", "number of clause", *classes}
        is_class = element.kind == "word_class" and named(name, element.calls)
        return {"predicate", *classes} if is_class or named(name, element.predicate) else set()

    def _classes(self, element: Element) -> set[str]:
        return self._classes_of([element.predicate, element.whole.calls])

    def _classes_of(self, predicates: Sequence[str]) -> set[str]:
        members = self.declared.members
        written = (name for each in predicates for name in (each, each.rpartition("/")[0]))
        return self._closure(own for name in written for own in members.get(name, ()))

    def _closure(self, names: Iterable[str]) -> set[str]:
        graph = self.declared.classes
        return {f"class {up}" for name in names for up in (name, *nx.descendants(graph, name))}


def default_rows() -> list[TableRow]:
    """Every repair operator with no preconditions, for an element that has no table.

    A user's operator that needs arguments runs only where a table gives them.
    """
    repairing = (name for name, each in OPERATORS.items() if not each.tidies)
    return [TableRow(Call(name)) for name in repairing if _runs_alone(OPERATORS[name].changes)]


@lru_cache
def _runs_alone(operator: Callable[..., object]) -> bool:
    _, *others = inspect.signature(operator).parameters.values()
    return all(
        each.default is not each.empty or each.kind is each.VAR_POSITIONAL for each in others
    )


def _numbered(element: Element | None) -> Iterator[str]:
    while element is not None:
        yield f"number of {element.classes[-2]}"
        element = element.parent


def _fits(part: Part, element: Element) -> bool:
    calls = not part.calls or named(part.calls, element.calls)
    return part.name in element.classes and part.number in (None, element.number) and calls


def _narrower(one: _Match, other: _Match) -> bool:
    return one.syntax >= other.syntax and one.scope >= other.scope and one[1:] != other[1:]


def _rows(chain: Sequence[Cluster]) -> tuple[TableRow, ...] | None:
    """The first cluster's rows, with each `I` filled from the clusters after it."""
    if not chain:
        return None
    cluster, rows = chain[0], list[TableRow]()
    for row in cluster.rows or ():
        if row.operator == INHERIT:
            rows += _rows(chain[1:]) or default_rows()
            continue
        cells, wanted = [], TableRow(row.operator).call.name
        for index, name in enumerate(CELLS):
            written = [each for each in row.conditions if cell_of(each) == name]
            own = tuple(each for each in written if INHERIT not in each.arguments)
            if len(own) == len(written) and (own or INHERIT not in row.conditions):
                cells.append(Cell(own, cluster))
                continue
            tables = (_rows(chain[start:]) or () for start in range(1, len(chain)))
            same = (r.cells[index] for table in tables for r in table if r.call.name == wanted)
            inherited = next(same, Cell((), None))
            cells.append(Cell(own + inherited.conditions, inherited.source))
        rows.append(TableRow(row.operator, tuple(cells), cluster))
    return tuple(rows)


def pick(clauses: Sequence[Element], bias: Bias, selector: str) -> list[Element]:
    """The elements that a selector, such as `literal 2 in clause 1 in p/1`, holds."""
    cluster = parse_selector(selector)
    found = [e for e in all_elements(clauses) if bias.selects(cluster, e)]
    if not found:
        remedy = "`sortal bias RULES` lists them all."
        raise SortalError(f"no element is a {selector}", bias.file, remedy=remedy)
    return found


def element_table(clauses: Sequence[Element], bias: Bias, graph: RuleGraph) -> "DataFrame":
    from pandas import DataFrame

    rows = [
        (
            *(e.name, e.kind, e.line, bias.table(e).confidence),
            *(graph.depth(e, longest) for longest in (False, True)),
            *(graph.height(e, longest) for longest in (False, True)),
            e.brief,
        )
        for e in all_elements(clauses)
    ]
    topology = ["mindepth", "maxdepth", "minheight", "maxheight"]
    return DataFrame(rows, columns=["element", "class", "line", "confidence", *topology, "text"])


def bias_table(element: Element, bias: Bias) -> "DataFrame":
    """A row for the confidence, and one for each cell of each operator."""
    from pandas import DataFrame

    table = bias.table(element)
    rows = [("", "confidence", f"{table.confidence:g}", str(table.source or "the default"))]
    every = sorted(default_rows(), key=lambda row: bias.cost(row.call.name))
    for row in () if table.confidence == 1 else every if table.rows is None else table.rows:
        name = str(row.operator)
        if row.source is None:
            rows.append((name, "cost", f"{bias.cost(row.call.name):g}", "the cost table"))
            continue
        for title, cell in zip(CELLS, row.cells, strict=True):
            rows.append((name, title, str(cell), str(cell.source or "the default")))
    return DataFrame(rows, columns=["operator", "cell", "value", "from"])
