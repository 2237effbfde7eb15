"""One element's bias table, as a form that writes a statement of the bias file."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from nicegui import ui

from ilp.revision.bias.edits import WrittenRow, declared_for, statement, with_statement
from ilp.revision.bias.inheritance import Bias, Table
from ilp.revision.bias.inspection import bias_table
from ilp.revision.bias.language import Cluster, parse_bias
from ilp.revision.elements import Element
from ilp.revision.identity import NEW
from ilp.revision.sites import OPERATORS
from ilp.workbench.shell.session import url
from ilp.workbench.shell.widgets import box, code, table
from prolog.errors import SortalError

_OPERATORS = [*OPERATORS, *(f"user({name})" for name in OPERATORS), "nop", "I"]
_EXAMPLE = "e.g. N = empty, O != empty"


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
        code(element.brief or f"{element.predicate} has no clauses")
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
        rows, own, confidence = (
            [row for row in typed if any(row)],
            self._own,
            self._confidence.value,
        )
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
