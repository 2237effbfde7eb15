"""The Queries page: a Prolog goal over any of the folder's sources, and its answers."""

from collections.abc import Callable
from functools import partial
from typing import Any

from nicegui import ui
from pandas import DataFrame

from ilp.workbench.queries.jobs import MOST_ANSWERS, Sources, answers, as_csv, predicates, proof
from ilp.workbench.shell.session import PageSession
from ilp.workbench.shell.widgets import ProgressBar, box, empty, panel, table, user_text
from prolog.errors import SortalError, counted

ROWS_A_PAGE = 100
_LONGEST_REMEMBERED = 2000  # An address has to fit in a request.
_NO_PROOF = "It has no proof. Fills come from a store or rules, and frames from documents."
_ON_FILLS = {
    "Every fill": "extraction(Doc, Template, _, Slot, Text, _, _, Confidence, _)",
    "Fills by slot": "aggregate(count, _D^_T^_R^_X^_S^_E^_C^_L^"
    "extraction(_D, _T, _R, Slot, _X, _S, _E, _C, _L), Fills)",
}
_ON_DOCUMENTS = {
    "Organisations": "mention(Doc, _M), isa(_M, organization), text(_M, Name)",
    "Who does what": "frame(_E, Doc, Verb, _, Polarity, _), role(_E, n1, _M), text(_M, Who)",
}


async def page(session: PageSession) -> None:
    QueriesPage(session)


class QueriesPage:
    def __init__(self, session: PageSession) -> None:
        self.session, found = session, session.contents
        files = [n for kind in ("store", "extractions", "rules", "sorts") for n in found[kind]]
        corpora, stores = found["corpus"], found["store"]
        self._asked: tuple[str, list[str]] | None = None  # The goal and sources of the answers.
        self._last = session.project.shared("query", dict[str, str])
        query, names = session.query or self._last, list(dict.fromkeys([*files, *corpora]))
        goal = query.get("goal")
        asked = [name for name in query.get("sources", "").split("\n") if name in names]
        kind, usual = ("corpus", corpora) if goal or not stores else ("store", stores)
        usual = [n for n in (*reversed(session.project.chosen.values()), *usual) if n in usual][:1]
        usual += [name for name in files if name == query.get("sorts")]
        with box("toolbar"):
            self.sources = ui.select(names, label="Sources", value=asked or usual, multiple=True)
            self.sources.classes("sources").props("use-chips")
            ui.label("A store, or documents with any rules and sorts.").classes("small muted")
        with panel(classes="goal"):
            first = _ON_FILLS["Every fill"] if kind == "store" else _ON_DOCUMENTS["Who does what"]
            self.goal = ui.textarea("Goal", value=goal or first).classes("mono")
            self.goal.props("autogrow spellcheck=false")
            with box("toolbar"):
                run = ui.button("Run", icon="play_arrow", on_click=lambda: self._run(False))
                run.props("data-shortcut=enter")
                ui.label("Ctrl+Enter").classes("small muted")
                ui.button("Prove", on_click=lambda: self._run(True)).props("outline")
                ui.button("Predicates", on_click=self._list).props("outline")
                ui.space()
                ui.label("Examples:").classes("muted")
                for examples, fitting in (_ON_FILLS, stores), (_ON_DOCUMENTS, corpora):
                    for title, example in examples.items() if fitting else ():
                        choose = partial(self._choose, example, fitting)
                        ui.button(title, on_click=choose).props("flat")
        self._progress = ProgressBar(self._cancel)
        self._outdated = ui.label("The goal or its sources have changed since it was run.")
        self._outdated.classes("muted").visible = False
        with panel(classes="grow answers") as self._answers:
            empty("No goal has been run", "A variable that starts with _ gets no column.")
        for field in self.goal, self.sources:
            field.on_value_change(self._mark_outdated)

    def _mark_outdated(self) -> None:
        outdated = self._asked not in (None, (self.goal.value.strip(), self.sources.value))
        self._outdated.visible = outdated
        self._answers.classes(**{"add" if outdated else "remove": "stale"})

    def _choose(self, example: str, fitting: list[str]) -> None:
        """Fill in an example goal, and choose a source that can answer it."""
        self.goal.value = example
        if set(fitting).isdisjoint(self.sources.value):
            self.sources.value = fitting[:1]

    def _run(self, prove: bool) -> None:
        self._cancel()
        goal, chosen = self.goal.value.strip(), self.sources.value
        self.session.clear_error()
        if not goal:
            raise SortalError("there is no goal", remedy="Type one, or click an example.")
        short = len(goal) <= _LONGEST_REMEMBERED
        self.session.remember(goal=goal if short else None, sources="\n".join(chosen))
        self._last.update(goal=goal, sources="\n".join(chosen))
        self._asked = goal, list(chosen)
        self._mark_outdated()
        self._answers.clear()
        job, show = (proof, self._show_proof) if prove else (answers, self._show)
        self.session.start("goal", self._solve(partial(job, goal=goal), show, list(chosen)))

    def _list(self) -> None:
        self._cancel()
        self.session.clear_error()
        self._asked = None
        self._mark_outdated()
        self._answers.clear()
        show = partial(self._show, noun="predicate")
        self.session.start("goal", self._solve(predicates, show, list(self.sources.value)))

    def _cancel(self) -> None:
        if self.session.cancel("goal"):
            with self._answers.clear():
                empty("The goal was cancelled")

    async def _solve(
        self, job: Callable[[Sources], Any], show: Callable[[Any], None], chosen: list[str]
    ) -> None:
        project = self.session.project
        corpora = tuple(name for name in chosen if name in self.session.contents["corpus"])
        files = tuple(name for name in chosen if name not in corpora)
        try:
            with self._progress.running("Running the goal"):
                version = await self.session.in_thread(project.version, *chosen)
                sources = Sources(project.root, files, corpora, version)
                show(await self.session.in_process(partial(job, sources), self._progress))
        except SortalError as error:
            with self._answers.clear():
                ui.label(self.session.project.relative(error)).classes("failure").props(
                    "role=alert"
                )

    def _show_proof(self, tree: str) -> None:
        with self._answers.clear():
            if tree:
                user_text("The proof of the first answer", "heading")
                user_text(self.session.project.relative(tree), "code tree")
            else:
                empty("false", _NO_PROOF)

    def _show(self, found: DataFrame, noun: str = "answer") -> None:
        with self._answers.clear():
            if found.empty:
                empty("true" if len(found) else "false", "" if len(found) else _NO_PROOF)
                return
            cut, found = len(found) > MOST_ANSWERS, found[:MOST_ANSWERS]
            with box("toolbar"):
                count = counted(len(found), noun)
                user_text(f"The first {count}" if cut else count, "heading")
                user_text("The command sortal query gives them all." if cut else "", "muted grow")
                download = ui.button("Download CSV", icon="download").props("outline")
            shown = table(found).classes("grow").props("wrap-cells binary-state-sort")
            shown.columns = [
                {key: value for key, value in column.items() if key != ":format"}
                | {"label": column["name"]}
                for column in shown.columns
            ]
            shown.pagination = {"rowsPerPage": ROWS_A_PAGE}
            shown.props["hide-pagination"] = len(found) <= ROWS_A_PAGE
            shown.props["rows-per-page-options"] = [ROWS_A_PAGE]
            download.on_click(lambda: self._download(found, shown))

    async def _download(self, found: DataFrame, shown: ui.table) -> None:
        order = shown.pagination.get("sortBy"), bool(shown.pagination.get("descending"))
        ui.download.content(
            await self.session.in_thread(as_csv, found, *order), "answers.csv", "text/csv"
        )
