"""A rule file in an editor, with its problems and its rules' scores at their lines."""

from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate
from typing import Any

from nicegui import ui

from ilp.models.dial import is_dial
from ilp.workbench.shell.project import Opened
from ilp.workbench.shell.session import Visit
from ilp.workbench.shell.widgets import box, save
from prolog.errors import SortalError

MOST_PROBLEMS = 50


class Editor:
    """Text that is not saved yet is kept by the server, so leaving the page does not lose it.

    Each file has a CodeMirror of its own, and so its own history for undo.
    """

    def __init__(
        self, visit: Visit, changed: Callable[[], None], opened_another: Callable[[str], None]
    ) -> None:
        self.visit, self.opened = visit, Opened("", "", None)
        self._changed, self._opened_another, self._asked = changed, opened_another, ""
        self._editors: dict[str, ui.codemirror] = {}
        self._drafts = visit.project.kept("drafts", dict[str, tuple[Opened, str]])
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
            opened = await self.visit.work(self.visit.project.open, name)
            if name == self._asked:
                self._show(opened, opened.text)

    async def revert(self) -> None:
        """Go back to what is on disk. The editor's undo brings the edits back."""
        self._drafts.pop(self.opened.name, None)
        await self.open(self.opened.name)

    async def save(self) -> bool:
        self.visit.clear_error()
        before, text = self.opened, self.text
        if (saved := await save(self.visit, before, text)) is None:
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
        project, marks = self.visit.project, []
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

    def mark_scores(self, scores: Mapping[int, str]) -> None:
        self._annotate(list(scores.items()), "score")

    def _annotate(self, notes: Sequence[tuple[int, str]], kind: str) -> None:
        ends = list(accumulate(len(line) + 1 for line in self.text.split("\n")))
        self._notes = []
        for line, note in notes:
            line = min(line, len(ends))
            self._notes += [
                {"kind": "line", "line": line, "class": f"{kind}-line"},
                {"kind": "widget", "position": ends[line - 1] - 1, "text": note, "class": kind},
            ]
        self._code.decorations = [*self._notes, *self._chosen]

    def _show(self, opened: Opened, text: str) -> None:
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
