"""Parts of the Revision page: examples, clauses, proposals, the bias form and the rule graph."""

from collections.abc import Awaitable, Callable, Collection, Sequence
from functools import partial
from itertools import islice

import networkx as nx
from nicegui import ui

from ilp.revision.bias.edits import WrittenRow, declared_for, statement, with_statement
from ilp.revision.bias.language import Cluster, parse_bias
from ilp.revision.bias.tables import Bias, Table, bias_table
from ilp.revision.elements import Element, Example
from ilp.revision.identity import NEW
from ilp.revision.operators import OPERATORS
from ilp.revision.proposals import Proposal
from ilp.workbench.shell.project import printable
from ilp.workbench.shell.session import document_url, url
from ilp.workbench.shell.widgets import (
    Drawing,
    Shape,
    Span,
    box,
    diff,
    highlight,
    list_item,
    marked,
    paged,
    shape,
    table,
    user_text,
)
from prolog.errors import SortalError, counted
from sorts.layout import layered

LISTED = 30  # Of the examples that a proposal fixes or breaks.
_SIGNS = {True: "Missed", False: "Wrong"}
_OPERATORS = [*OPERATORS, *(f"user({name})" for name in OPERATORS), "nop", "I"]
_EXAMPLE = "e.g. N = empty, O != empty"
MOST_PREDICATES = 150
LONGEST_NAME = 30
_CHARACTER, _PADDING, _HEIGHT, _ROW, _GAP, _MARGIN = 7.6, 20, 26, 36, 70, 16

Place = tuple[float, float, float]  # The left, the middle and the width.


class ExampleList:
    def __init__(self, on_pick: Callable[[Example | None], object]) -> None:
        self._on_pick, self._wrong = on_pick, tuple[Example, ...]()
        self._items: dict[Example | None, ui.element] = {}
        self._current: Example | None = None
        self._sign = ui.toggle(dict(_SIGNS), value=True).props("spread")
        self._filter = ui.input(placeholder="Filter").props("clearable aria-label=Filter")
        self._list = box("grow scroll examples")
        self._sign.on_value_change(self._fill)
        self._filter.props("debounce=200").on_value_change(self._fill)

    def show(self, wrong: tuple[Example, ...], current: Example | None) -> None:
        self._wrong, self._current = wrong, current
        missed = sum(example.positive for example in wrong)
        counts = {True: missed, False: len(wrong) - missed}
        sign = self._sign.value if counts[self._sign.value] or not wrong else not self._sign.value
        labels = {s: f"{name} {counts[s]:,}" if wrong else name for s, name in _SIGNS.items()}
        self._sign.set_options(labels, value=sign)
        self._fill()

    def mark(self, current: Example | None) -> None:
        self._current = current
        highlight(self._items, current)

    def _fill(self) -> None:
        wanted = (self._filter.value or "").casefold()
        own = [e for e in self._wrong if e.positive == self._sign.value]
        own = [e for e in own if wanted in f"{e.text} {e.slot} {e.document}".casefold()]
        self._items = {}
        with self._list.clear():
            if self._wrong:
                self._item(None, "All examples", "The best repairs for any of them")
            paged(lambda example: self._item(example, example.text, place_of(example)), own)

    def _item(self, example: Example | None, title: str, note: str) -> None:
        item = self._items[example] = list_item(title, note, lambda: self._on_pick(example))
        item.classes("current" if example == self._current else "")


def place_of(example: Example) -> str:
    return f"{example.slot} · {example.document}" if example.slot else ""


def example_link(example: Example, corpus: str) -> None:
    if example.slot:
        place = document_url(corpus, example.document, example.start, example.end)
        ui.link(printable(example.document), place)


def clause_view(clause: Element, on_pick: Callable[[Element], object]) -> None:
    """The clause's text, in which each literal opens its bias table."""
    with box("toolbar"):
        title = clause.name[0].upper() + clause.name[1:]
        user_text(title if clause.number else f"{clause.predicate} has no clauses", "heading")
        ui.label(f"line {clause.line}" if clause.number else "").classes("small muted grow")
        ui.button("Bias", on_click=lambda: on_pick(clause)).props("flat dense")
    literals, done = [], clause.start
    for literal in sorted(clause.children, key=lambda each: each.start):
        if done <= literal.start < literal.end <= clause.end:
            literals.append(literal)
            done = literal.end
    places = [(each.start - clause.start, each.end - clause.start) for each in literals]
    marks = marked(clause.text, places, "code clause") if clause.text else []
    for literal, mark in zip(literals, marks, strict=False):
        mark.props("role=button tabindex=0")
        for event in "click", "keydown.enter":
            mark.on(event, partial(on_pick, literal))


def proposal_view(
    corpus: str, buttons: Callable[[Proposal], None] | None, proposal: Proposal
) -> None:
    with box("proposal-card"):
        with box("toolbar"):
            title = user_text(proposal.title, "subheading grow")
            title.props["title"] = title.text
            ui.label(f"fixes {len(proposal.fixes):,}").classes("tag good")
            user_text(f"breaks {len(proposal.breaks):,}", "tag bad" if proposal.breaks else "tag")
            if buttons:
                buttons(proposal)
        diff(proposal.before, proposal.after)
        summary = f"{proposal.operator}, at cost {proposal.cost:.3g}. What it fixes and breaks"
        with ui.expansion(summary).props("dense switch-toggle-side") as details:
            inside = box("stack")
        details.on_value_change(partial(_effects, inside, proposal, corpus))


def _effects(inside: ui.element, proposal: Proposal, corpus: str) -> None:
    with inside.clear():
        with box("effects"):
            for verb, examples in ("fixes", proposal.fixes), ("breaks", proposal.breaks):
                for example in examples[:LISTED]:
                    with box("toolbar"):
                        ui.label(verb).classes(f"tag {'good' if verb == 'fixes' else 'bad'}")
                        Span(_effect(example, verb == "fixes"))
                        example_link(example, corpus)
                if (more := len(examples) - LISTED) > 0:
                    ui.label(f"and {verb} {counted(more, 'more example')}").classes("muted")
        user_text(f"Allowed by {proposal.allowed_by}", "code")


def _effect(example: Example, fixed: bool) -> str:
    what = f"{example.slot} “{example.text}”" if example.slot else example.text
    return f"{'now gives' if example.positive == fixed else 'no longer gives'} {what}"


class BiasForm:
    def __init__(
        self,
        element: Element,
        saved: Element,
        bias: tuple[str, str],
        rules: str,
        save: Callable[[str], Awaitable[None]],
    ) -> None:
        """`saved` is the element in the saved rules, which the bias file is about. `bias` is the
        text and the name of that file, and `save` takes its new text."""
        self._selector, (self._text, self._file), self._save = saved.name, bias, save
        declared = Bias(parse_bias(*bias), rules)
        effective = declared.table(saved)
        user_text(element.brief or f"{element.predicate} has no clauses", "code")
        if element.inline:
            ui.label(f"Its bias is written in the rules, as {element.inline}")
            ui.link("Edit it there", url("/rules", rules=rules, line=element.line))
        elif saved.number == NEW:
            ui.label("It is new. Save the rules to give it a bias of its own.")
        else:
            self._form(declared_for(self._text, saved.name), effective)
        with ui.expansion("The table in effect, and its sources").props("dense"):
            table(bias_table(saved, declared)).props("wrap-cells")

    def _form(self, own: Cluster | None, effective: Table) -> None:
        self._own, self._effective = own, effective
        self._confidence = ui.number("Confidence", value=effective.confidence, step=0.1)
        source = effective.source or "the default"
        ui.label(f"Lower is revised first, and 1 never. From {source}.").classes("small muted")
        self._fields: list[tuple[ui.input, ui.input]] = []
        self._rows = box("bias-rows")
        self._hint = ui.label().classes("small muted")
        self._shown = _written(own, effective)
        for row in self._shown:
            self._add(*row)
        self._explain()
        with box("toolbar"):
            ui.button("Add a row", icon="add", on_click=lambda: self._add("", "")).props("flat")
            box("grow")
            if own:
                ui.button("Inherit", on_click=partial(self._write, "")).props("flat")
            ui.button("Save bias", on_click=self._submit).props("outline")
        self._problem = ui.label().classes("failure").props("role=alert")

    def _add(self, operator: str, conditions: str) -> None:
        with self._rows, box("bias-row") as row:
            fields = (
                ui.input("Operator", value=operator, autocomplete=_OPERATORS).classes("mono"),
                ui.input("Preconditions", value=conditions, placeholder=_EXAMPLE).classes("mono"),
            )

            def remove() -> None:
                self._fields.remove(fields)
                row.delete()
                self._explain()

            ui.button(icon="close", on_click=remove).props('flat round aria-label="Remove the row"')
        self._fields.append(fields)
        self._explain()

    def _explain(self) -> None:
        self._hint.text = (
            f"The first row that applies is used. The operators are {', '.join(OPERATORS)}; "
            "nop ends the table."
            if self._fields
            else "It has no table, so every operator may be tried."
        )

    async def _submit(self) -> None:
        typed = [(a.value.strip(), b.value.strip()) for a, b in self._fields]
        rows = [row for row in typed if any(row)]
        own, confidence = self._own, self._confidence.value
        inherits = rows == list(self._shown) and (own is None or own.rows is None)
        if confidence == self._effective.confidence and (own is None or own.confidence is None):
            confidence = None
        try:
            if confidence is not None and not 0 <= confidence <= 1:
                raise SortalError(f"a confidence is from 0 to 1, and not {confidence:g}")
            new = statement(self._selector, confidence, None if inherits else rows or None)
        except SortalError as error:
            self._problem.text = str(error)
        else:
            await self._write(new)

    async def _write(self, new: str) -> None:
        await self._save(with_statement(self._text, self._selector, new, self._file))


def _written(own: Cluster | None, effective: Table) -> Sequence[WrittenRow]:
    """The element's own rows keep their `I`s. Inherited ones are spelt out."""
    rows = own.rows if own and own.rows is not None else effective.rows
    if rows is None:
        return []
    written = [(str(row.operator), ", ".join(map(str, row.conditions))) for row in rows]
    return written or [("nop", "")]


def draw_graph(
    graph: "nx.DiGraph[str]",
    defined: Collection[str],
    repairable: Collection[str],
    on_pick: Callable[[str], object],
) -> None:
    """Draw callers left of callees. Of a large graph, draw the part nearest to the proposals."""
    starts = [name for name in graph if name in repairable] or list(graph)[:1]
    near = (name for layer in nx.bfs_layers(graph.to_undirected(), starts) for name in layer)
    kept = set(islice(near, MOST_PREDICATES) if len(graph) > MOST_PREDICATES else graph)
    widths = {name: _PADDING + _CHARACTER * len(_short(name)) for name in kept}
    found, _ = layered(graph.subgraph(kept).reverse(), widths, _GAP, spare_rows=False)
    top = _MARGIN + _HEIGHT / 2
    places = {n: (_MARGIN + at.left, top + _ROW * at.row, widths[n]) for n, at in found.items()}
    with box("toolbar small muted"):
        ui.label("Callers are on the left. Point at a predicate for its calls, or click it.")
        ui.label("has proposals").classes("tag note")
        if len(kept) < len(graph):
            ui.label(f"These are the nearest {len(kept)} of {len(graph):,} predicates.")
    edges = {(a, b): _edge(places[a], places[b]) for a, b in graph.edges if {a, b} <= kept}
    nodes = [
        _node(n, place, n in defined, n in repairable, [edges[e] for e in edges if n in e])
        for n, place in places.items()
    ]
    width = max((left + wide for left, _, wide in places.values()), default=0) + _GAP / 2
    height = max((middle for _, middle, _ in places.values()), default=0) + _HEIGHT + _MARGIN
    Drawing(width, height, [*edges.values(), *nodes], on_pick).classes("grow rule-graph")


def _short(name: str) -> str:
    return name if len(name) <= LONGEST_NAME else name[: LONGEST_NAME - 1] + "…"


def _edge(caller: Place, called: Place) -> Shape:
    x1, y1, x2, y2 = caller[0] + caller[2], caller[1], called[0], called[1]
    if x2 > x1:
        return shape("path", d=f"M{x1},{y1} C{x1 + 45},{y1} {x2 - 45},{y2} {x2},{y2}")
    x2 += called[2]  # Recursion stays in its column.
    return shape("path", d=f"M{x1},{y1 - 6} C{x1 + 30},{y1 - 18} {x2 + 30},{y2 + 18} {x2},{y2 + 6}")


def _node(name: str, place: Place, defined: bool, repairable: bool, own: list[Shape]) -> Shape:
    """Its `own` edges light up when it is pointed at."""
    left, middle, width = place
    parts = [
        shape("title", name),
        *own,
        shape("rect", x=left, y=middle - _HEIGHT / 2, width=width, height=_HEIGHT, rx=6),
        shape("text", _short(name), x=left + width / 2, y=middle + 4.5),
    ]
    if not defined:
        return shape("g", parts, class_="leaf")
    return shape("g", parts, class_="repairable" if repairable else "", pick=name, aria_label=name)
