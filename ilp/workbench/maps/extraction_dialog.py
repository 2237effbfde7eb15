"""Filling a store from rules and documents, or bringing it up to date."""

from pathlib import Path, PurePosixPath
from typing import NamedTuple

from nicegui import ui

import ilp
from ilp.workbench.shell.project import project_at
from ilp.workbench.shell.session import Visit
from ilp.workbench.shell.widgets import answered, box, dialog, free_name
from prolog.errors import SortalError
from prolog.legible import counted


class Order(NamedTuple):
    rules: str
    corpus: str
    store: str
    replace: bool


async def ask_order(visit: Visit, store: str | None) -> Order | None:
    """What the user wants extracted, or None for Cancel."""
    project = visit.project
    found = await visit.work(project.contents)
    models, corpora = [*found["rules"], *found["tagger"]], found["corpus"]
    if not (models and corpora):
        raise SortalError("the folder needs both rules and documents to extract from")
    store = store if store in found["store"] else free_name(project, "found.db")
    namesake = str(PurePosixPath(store).with_suffix(""))
    with dialog("Extract into a store") as asked:
        ui.label("Only documents that are new or changed are read again, unless the rules changed.")
        rules = _select("Rules", models, project.chosen.get("rules"))
        corpus = _select("Documents", corpora, namesake, project.chosen.get("corpus"))
        name = ui.input("Store", value=store)
        replace = ui.checkbox("Remove any other documents from the store")
        with box("toolbar end"):
            ui.button("Cancel", on_click=asked.close).props("flat")
            ui.button("Extract", on_click=lambda: asked.submit(True))
    if not await answered(asked):
        return None
    if (typed := name.value.strip()) not in found["store"]:
        typed = typed if typed.lower().endswith(".db") else f"{typed or 'found'}.db"
        typed = typed if typed in found["store"] else project.new_name(typed)
    return Order(rules.value, corpus.value, typed, bool(replace.value))


def fill(root: Path, order: Order) -> str:
    """Carry out an order, and say what was done."""
    project = project_at(root)
    rules, store = project.path(order.rules), project.path(order.store)
    written = ilp.extract_to(rules, project.documents(order.corpus), store, replace=order.replace)
    done = f"{counted(written.rows, 'fill')} from {counted(written.documents, 'document')}"
    return f"{done}, and {written.unchanged:,} unchanged" if written.unchanged else done


def _select(label: str, names: list[str], *wishes: str | None) -> ui.select:
    return ui.select(names, label=label, value=next(w for w in (*wishes, names[0]) if w in names))
