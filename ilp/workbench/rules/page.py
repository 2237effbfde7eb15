"""The Rules page: an editor that shows each rule's problems and score as you type."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import accumulate
from pathlib import PurePosixPath
from typing import Any

from nicegui import ui

import ilp
from ilp.evaluations.evaluate import Evaluation
from ilp.models.dial.model import is_dial
from ilp.models.model import Model
from ilp.workbench.rules.jobs import checked, scored
from ilp.workbench.rules.learner_panel import LearningPanel
from ilp.workbench.shell.project import OpenFile
from ilp.workbench.shell.session import PageSession, url
from ilp.workbench.shell.widgets import ProgressBar, ask_name, box, empty, panel, pick, save, table
from prolog.errors import SortalError, counted

PAUSE_SECONDS = 0.5  # In typing, before the text is checked.
RULES_A_PAGE = 100
MOST_PROBLEMS = 50


async def page(session: PageSession) -> None:
    await RulesPage(session).start()


class RulesPage:
    def __init__(self, session: PageSession) -> None:
        self.session = session
        files, corpora = session.contents["rules"], session.contents["corpus"]
        self._lines: dict[str, int] = {}
        with box("toolbar"):
            self.file = session.picker("rules", "Rules", files).on_value_change(self._open)
            self.corpus = session.picker("corpus", "Score on", corpora, starting="test")
            self.corpus.on_value_change(self._reset_scores)
            ui.button("New file", icon="add", on_click=self._new).props("flat")
        with box("columns"):
            with panel(classes="grow") as self._editing:
                self.editor = Editor(session, self._changed, self._opened)
            with panel(classes="grow") as self._nothing:
                empty("No rules yet", "Start a new file, or learn rules from tagged documents.")
            with panel(classes="side wide"):
                self._side(learn=not files)
        self._editing.visible = False

    def _side(self, learn: bool) -> None:
        with ui.tabs() as tabs:
            ui.tab("Scores")
            ui.tab("Learn")
        with ui.tab_panels(tabs, value="Scores", animated=False).classes("grow"):
            with ui.tab_panel("Scores").classes("stack"):
                self._progress = ProgressBar(self._cancel)
                self._scores = box("stack scores")
            with ui.tab_panel("Learn").classes("stack"):
                learning = LearningPanel(self.session, self.corpus, self._take)
        tabs.value = "Learn" if learn or learning.is_running else "Scores"

    async def start(self) -> None:
        await self._open()
        if (line := self.session.query.get("line", "")).isdecimal():
            self.editor.go_to(int(line[:9]))
        self.session.remember(line=None)

    async def _open(self) -> None:
        try:
            await self.editor.switch_to(self.file.value or "")
        except SortalError as error:  # The picker must name the file that is still open.
            self.file.value = self.editor.opened.name or None
            self.session.show(error)

    def _opened(self, name: str) -> None:
        self._editing.visible, self._nothing.visible = True, False
        pick(self.file, name)
        self._reset_scores()

    def _reset_scores(self) -> None:
        """Drop the scores, which are those of another file or corpus."""
        self._cancel("")
        self._changed()

    async def _new(self) -> None:
        title = "A new file: .pl for Prolog, or .dial"
        if name := await ask_name(self.session, title, "mine.dial"):
            if PurePosixPath(name).suffix.lower() not in (".pl", ".dial"):
                raise SortalError("a rule file's name ends in .pl or .dial", name)
            await self.editor.open(name)
            await self.editor.save()

    async def _take(self, model: Model, labels: list[str], into: str | None) -> None:
        """Add rules to a file, or to the open one. What is typed there is saved first."""
        editor, project = self.editor, self.session.project
        if into is None and editor.text != editor.opened.text and not await editor.save():
            return
        if not (name := into or editor.opened.name):
            raise SortalError("no rule file is open", remedy="Take the rules into a new file.")
        before = await self.session.in_thread(project.open, name)
        added = await self.session.in_thread(ilp.take, model, labels, project.path(name))
        await editor.open(name)
        editor.go_to(before.text.count("\n") + 1)
        count = added["rule"].nunique()
        ui.notify(f"Added {counted(count, 'rule')} to {name}" if count else f"{name} has them")

    def _changed(self) -> None:
        self._scores.classes("stale")
        if self.editor.opened.name:
            self.session.start("check", self._check())

    async def _check(self) -> None:
        await asyncio.sleep(PAUSE_SECONDS)
        name, text = self.editor.opened.name, self.editor.text
        if not text.strip():
            self.editor.mark_problems([])
            return self._say("Write a rule, or take some from a learner.")
        path = self.session.project.path(name)
        problems, self._lines = await self.session.in_thread(checked, path, text)
        self.editor.mark_problems(problems)
        if not self.corpus.value:
            self._say("The folder has no documents to score on.")
        elif not problems:
            await self._score(name, text)
        return None

    async def _score(self, name: str, text: str) -> None:
        job = partial(scored, self.session.project.root, name, text, self.corpus.value)
        try:
            with self._progress.running("Scoring"):
                self._show(await self.session.in_turn(job, self._progress))
        except SortalError as error:
            if error.line:
                self.editor.mark_problems([error])
            self._say(self.session.project.relative(error))

    def _cancel(self, message: str = "Scoring was cancelled.") -> None:
        self.session.cancel("check")
        self.session.kill_turn()
        self._say(message)
        if self.editor.opened.name:
            self.editor.mark_scores([])

    def _say(self, text: str) -> None:
        with self._scores.clear().classes(remove="stale"):
            ui.label(text).classes("muted")

    def _show(self, evaluation: Evaluation) -> None:
        scores = evaluation.scores.rename(columns={"f": "F1"})
        rules = evaluation.rules
        with self._scores.clear().classes(remove="stale"):
            columns = ["slot", "right", "expected", "precision", "recall", "F1"]
            table(scores[columns]).classes("totals")
            if errors := len(evaluation.errors):
                place = url("/", source=self.corpus.value, rules=self.file.value, show="errors")
                link = ui.link(f"See the {counted(errors, 'error')} in their documents", place)
                # That page runs the saved rules, which may have other errors.
                link.bind_visibility_from(self.editor.unsaved, "visible", value=False)
            shown = table(rules, rows=RULES_A_PAGE).classes("clickable")
            shown.on(
                "rowClick",
                lambda event: self.editor.go_to(self._lines.get(event.args, 0)),
                js_handler="(_, row) => emit(row.rule)",
            )
        totals = rules.groupby("rule")[["right", "answered"]].sum()
        self.editor.mark_scores(
            (self._lines[rule], f"{right} of {answered} right" if answered else "no answers")
            for rule, right, answered in totals.itertuples(name=None)
            if rule in self._lines
        )


class Editor:
    """Text that is not saved yet is kept by the server, so leaving the page does not lose it.

    Each file has a CodeMirror of its own, and so its own history for undo.
    """

    def __init__(
        self,
        session: PageSession,
        changed: Callable[[], None],
        opened_another: Callable[[str], None],
    ) -> None:
        self.session, self.opened = session, OpenFile("", "", None)
        self._changed, self._opened_another, self._asked = changed, opened_another, ""
        self._editors: dict[str, ui.codemirror] = {}
        self._drafts = session.project.shared("drafts", dict[str, tuple[OpenFile, str]])
        self._notes: list[dict[str, Any]] = []
        self._chosen: list[dict[str, Any]] = []
        with box("toolbar"):
            self._name = ui.label().classes("heading")
            self.unsaved = ui.label("Not saved").classes("tag note unsaved")
            box("grow")
            self._revert = ui.button("Revert", on_click=self.revert).props("flat")
            ui.button("Save", on_click=self.save).props('title="Ctrl+S" data-shortcut=s')
        self._panels = ui.tab_panels(animated=False, keep_alive=True).classes("grow editors")
        self._problems = box("problems")

    @property
    def text(self) -> str:
        return str(self._code.value) if self._editors else ""

    @property
    def _code(self) -> ui.codemirror:
        return self._editors[self.opened.name]

    async def switch_to(self, name: str) -> None:
        """Open a file, unless it is the open one."""
        self._asked = name
        if name != self.opened.name:
            await self.open(name)

    async def open(self, name: str) -> None:
        self._asked = name
        if name in self._drafts:
            self._show(*self._drafts[name])
        else:
            opened = await self.session.in_thread(self.session.project.open, name)
            if name == self._asked:
                self._show(opened, opened.text)

    async def revert(self) -> None:
        """Go back to what is on disk. The editor's undo brings the edits back."""
        self._drafts.pop(self.opened.name, None)
        await self.open(self.opened.name)

    async def save(self) -> bool:
        self.session.clear_error()
        before, text = self.opened, self.text
        if (saved := await save(self.session, before, text)) is None:
            return False
        self._drafts.pop(before.name, None)
        if self.opened is before:
            self._show(saved, self.text if saved.text == text else saved.text)
        return True

    def go_to(self, line: int) -> None:
        if self._editors and 0 < line <= self.text.count("\n") + 1:
            self._code.reveal_line(line)
            self._chosen = [{"kind": "line", "line": line, "class": "chosen-line"}]
            self._code.decorations = [*self._notes, *self._chosen]

    def mark_problems(self, problems: Sequence[SortalError]) -> None:
        project, marks = self.session.project, []
        path = str(project.path(self.opened.name))
        with self._problems.clear():
            for problem in problems[:MOST_PROBLEMS]:
                line = problem.line if str(problem.file) == path else None
                words = project.relative(SortalError(problem.cause, remedy=problem.remedy))
                with ui.element("button").classes("item") as item:
                    ui.label(f"Line {line}: {words}" if line else project.relative(problem))
                if line:
                    item.on("click", lambda _, line=line: self.go_to(line))
                    marks += [(line, words)]
        self._annotate(marks, "problem")

    def mark_scores(self, scores: Iterable[tuple[int, str]]) -> None:
        self._annotate(scores, "score")

    def _annotate(self, notes: Iterable[tuple[int, str]], kind: str) -> None:
        ends = list(accumulate(len(line) + 1 for line in self.text.split("\n")))
        self._notes = []
        for line, note in notes:
            line = min(line, len(ends))
            self._notes += [
                {"kind": "line", "line": line, "class": f"{kind}-line"},
                {"kind": "widget", "position": ends[line - 1] - 1, "text": note, "class": kind},
            ]
        self._code.decorations = [*self._notes, *self._chosen]

    def _show(self, opened: OpenFile, text: str) -> None:
        renamed, self.opened = opened.name != self.opened.name, opened
        self._name.text = opened.name
        if renamed:
            self._switch(text)
        # CodeMirror knows neither language. These two have the same comments, strings and names.
        self._code.language = "ProtoBuf" if is_dial(text, opened.name) else "Erlang"
        self._code.value = text
        self._keep_draft()
        if renamed:
            self._opened_another(opened.name)

    def _switch(self, text: str) -> None:
        """A file that has changed since it was last shown starts a new history."""
        if self.opened.name not in self._editors or self.text != text:
            with self._panels, ui.tab_panel(str(len(self._panels.default_slot.children))):
                code = ui.codemirror(text, theme="githubLight", line_wrapping=True)
            code.on_value_change(self._keep_draft).on_value_change(self._changed)
            self._editors[self.opened.name] = code
        assert self._code.parent_slot is not None
        self._panels.value = self._code.parent_slot.parent.props["name"]

    def _keep_draft(self) -> None:
        self._notes, self._chosen = [], []  # Their places are those of the old text.
        edited = self.text != self.opened.text
        self.unsaved.visible = self._revert.visible = edited
        if edited:
            self._drafts[self.opened.name] = self.opened, self.text
        else:
            self._drafts.pop(self.opened.name, None)
