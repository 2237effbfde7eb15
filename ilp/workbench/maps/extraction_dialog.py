"""The dialog and the job that extract into a store, or bring it up to date."""

from pathlib import Path, PurePosixPath
from typing import NamedTuple

from nicegui import ui

import ilp
from ilp.workbench.shell.project import project_at
from ilp.workbench.shell.session import PageSession
from ilp.workbench.shell.widgets import answered, dialog, free_name
from prolog.errors import SortalError
from prolog.legible import counted


class ExtractionRequest(NamedTuple):
    rules: str
    corpus: str
    store: str
    replace: bool


async def ask_request(session: PageSession, store: str | None) -> ExtractionRequest | None:
    """What the user wants extracted, or None for Cancel."""
    project = session.project
    found = await session.in_thread(project.contents)
    models, corpora = [*found["rules"], *found["tagger"]], found["corpus"]
    if not (models and corpora):
        raise SortalError("the folder needs both rules and documents to extract from")
    store = store if store in found["store"] else free_name(project, "found.db")
    namesake = str(PurePosixPath(store).with_suffix(""))
    with dialog("Extract into a store", "Extract") as asked:
        ui.label("Only documents that are new or changed are read again, unless the rules changed.")
        rules = _select("Rules", models, project.chosen.get("rules"))
        corpus = _select("Documents", corpora, namesake, project.chosen.get("corpus"))
        name = ui.input("Store", value=store)
        replace = ui.checkbox("Remove any other documents from the store")
    if not await answered(asked):
        return None
    if (typed := name.value.strip()) not in found["store"]:
        typed = typed if typed.lower().endswith(".db") else f"{typed or 'found'}.db"
        typed = typed if typed in found["store"] else project.new_name(typed)
    return ExtractionRequest(rules.value, corpus.value, typed, bool(replace.value))


def fill(root: Path, request: ExtractionRequest) -> str:
    """Extract into the store, and say what was done."""
    project = project_at(root)
    rules, store = project.path(request.rules), project.path(request.store)
    documents = project.documents(request.corpus)
    written = ilp.extract_to(rules, documents, store, replace=request.replace)
    done = f"{counted(written.rows, 'fill')} from {counted(written.documents, 'document')}"
    return f"{done}, and {written.unchanged:,} unchanged" if written.unchanged else done


def _select(label: str, names: list[str], *preferred: str | None) -> ui.select:
    return ui.select(names, label=label, value=next(n for n in (*preferred, *names) if n in names))
