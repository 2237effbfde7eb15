"""The Revision page: wrong examples, the repairs proposed under each clause, and the bias."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import PurePosixPath

from nicegui import ui

from ilp.revision.bias.language import parse_bias
from ilp.revision.elements import Element, Example, all_elements
from ilp.revision.proposals import Proposal
from ilp.tasks.formats.hierarchy_files import POPPER_FILES
from ilp.workbench.revision.jobs import (
    Decisions,
    Excerpt,
    Inputs,
    Snapshot,
    proposed,
    snapshot,
    tasks,
)
from ilp.workbench.revision.views import (
    BiasForm,
    ExampleList,
    clause_view,
    draw_graph,
    example_link,
    proposal_view,
)
from ilp.workbench.shell.project import OpenFile, printable
from ilp.workbench.shell.session import PageSession
from ilp.workbench.shell.widgets import (
    ProgressBar,
    box,
    empty,
    free_name,
    marked,
    paged,
    panel,
    pick,
    save,
    user_text,
)
from prolog.errors import SortalError, counted

FEW_EXAMPLES = 100  # With more wrong ones, the best repairs of all are sought only on request.
NO_BIAS = "(none)"


@dataclass
class Draft:
    """A revision in progress. The server keeps it, so that leaving the page loses nothing."""

    file: OpenFile
    decisions: Decisions
    first_score: float | None = None


async def page(session: PageSession) -> None:
    found = session.contents
    rules = [n for n in found["rules"] if PurePosixPath(n).name.lower() not in POPPER_FILES]
    examples = [*found["corpus"], *await session.in_thread(tasks, session.project.root)]
    if rules and examples:
        await RevisionPage(session, rules, list(dict.fromkeys(examples))).open()
    else:
        empty("Nothing to revise", "The folder needs rules, and tagged documents or an ILP task.")


class RevisionPage:
    def __init__(self, session: PageSession, rules: list[str], examples: list[str]) -> None:
        self.session, biases = session, session.contents["bias"]
        self._drafts = session.project.shared("revisions", dict[tuple[str, str], Draft])
        self._biases = session.project.shared("biases", dict[str, str])  # By rule file.
        self._snapshot_of: Decisions | None = None
        self._snapshot: Snapshot | None = None
        self._example: Example | None = None
        self._proposals: list[Proposal] | None = None  # Until they have been looked for.
        self._element = ""
        written = next((name for name in rules if name.lower().endswith(".dial")), "")
        with box("toolbar"):
            self.rules = session.picker("rules", "Rules", rules, written)
            self.examples = session.picker("examples", "Examples", examples, starting="train")
            session.project.chosen.pop("bias", None)  # It may be that of other rules.
            self.bias = session.picker("bias", "Bias", [NO_BIAS, *biases], self._usual_bias())
            self.rules.on_value_change(self._other_rules)
            for picker in self.examples, self.bias:
                picker.on_value_change(self.open)
            box("grow")
            self._score = ui.label().classes("heading revision-score")
            self._gain = ui.label().classes("tag good")
            self._undo = ui.button("Undo", icon="undo", on_click=self._undo_step).props("flat")
            self._saving = ui.button("Save rules", on_click=self._save)
        with box("message warning outdated") as self._outdated:
            ui.label(
                "The rules have changed on disk. The steps that you have not saved, and all that "
                "is shown, are for their old text."
            ).classes("grow")
            ui.button("Discard the steps", on_click=self._start_again).props("flat")
        with box("columns"):
            with panel("Examples", "narrow"):
                self._list = ExampleList(self._choose)
            with panel(classes="grow revising"):
                self._build_tabs()
            with panel("Bias table", "side bias"):
                self._form = box("stack")
        self._clear()

    @property
    def _key(self) -> tuple[str, str]:
        return self.rules.value, self.examples.value

    @property
    def draft(self) -> Draft:
        return self._drafts[self._key]

    def _build_tabs(self) -> None:
        with ui.tabs() as self._tabs:
            for name in "Proposals", "Clauses", "Rule graph", "Accepted":
                ui.tab(name)
        self._tabs.value = "Proposals"
        self._tabs.on_value_change(self._show_tab)
        self._progress = ProgressBar(self._cancel)
        self._body = box("stack grow scroll")
        self._excerpt: Excerpt | None = None
        self._predicate: str | None = None

    def _clear(self) -> None:
        self._snapshot, self._snapshot_of, self._example, self._proposals = None, None, None, None
        self._score.text, self._gain.visible, self._predicate = "", False, None
        self._undo.enabled = self._saving.enabled = self._outdated.visible = False
        self._list.show((), None)
        self._body.clear()
        self._form.clear()

    def _usual_bias(self) -> str:
        return self._biases.get(self.rules.value, _bias_name(self.rules.value))

    async def _other_rules(self) -> None:
        usual = self._usual_bias()
        await self._switch(self.bias, usual if usual in self.bias.options else NO_BIAS)

    async def open(self) -> None:
        self._biases[self.rules.value] = self.bias.value
        self.session.project.choose("rules", self.rules.value)  # For the links to documents.
        self._cancel()
        self._clear()
        self._refresh()

    async def _start_again(self) -> None:
        self._drafts.pop(self._key, None)
        await self.open()

    async def _reread(self) -> None:
        """Bring the draft up to date with the files, unless that would lose unsaved steps."""
        project, key = self.session.project, self._key
        chosen = self.bias.value != NO_BIAS
        name = self.bias.value if chosen else free_name(project, _bias_name(key[0]))
        file, bias = [await self.session.in_thread(project.open, each) for each in (key[0], name)]
        ignoring = ".bias", str(project.path(key[0]))
        version = await self.session.in_thread(project.version, key[1], ignoring=ignoring)
        inputs = Inputs(project.root, key[0], file.text, key[1], version)
        draft = self._drafts.get(key)
        if draft is None or (draft.decisions.steps == draft.decisions.saved and draft.file != file):
            draft = self._drafts[key] = Draft(file, Decisions(inputs))
        self._bias_file, self._outdated.visible = bias, draft.file != file
        inputs = replace(inputs, text=draft.decisions.inputs.text)
        if (inputs, (bias.text, name)) != (draft.decisions.inputs, draft.decisions.bias):
            draft.decisions = replace(draft.decisions, inputs=inputs, bias=(bias.text, name))

    def _decide(self, **changes: object) -> None:
        self.draft.decisions = replace(self.draft.decisions, **changes)  # type: ignore[arg-type]
        self._refresh()

    def _choose(self, example: Example | None) -> None:
        self._example, self._tabs.value = example, "Proposals"
        self._list.mark(example)
        self._refresh()

    def _refresh(self) -> None:
        self.session.clear_error()
        self._saving.enabled, self._proposals = False, None
        self.session.start("update", self._update())

    async def _update(self) -> None:
        try:
            with self._progress.running("Running the rules"):
                self._body.classes("stale")
                await self._reread()
                await self._run_jobs(self.draft.decisions)
        except SortalError:
            self._body.clear()
            raise
        finally:
            if not self._progress.element.visible:  # No later update has begun.
                self._body.classes(remove="stale")
                self._show_buttons()

    async def _run_jobs(self, decisions: Decisions) -> None:
        """Score the rules, unless that is done, and then look for repairs."""
        run = partial(self.session.in_turn, progress=self._progress)
        if decisions is not self._snapshot_of:
            self._show_snapshot(await run(partial(snapshot, decisions)), decisions)
        self._progress("Looking for repairs")
        self._show_buttons()
        self._proposals, self._excerpt = await run(partial(proposed, decisions, self._example))
        self._show_tab()

    def _cancel(self) -> None:
        self.session.kill_turn()
        if self.session.cancel("update"):
            with self._body.clear():
                empty("The search was cancelled", "Pick an example to look for its repairs.")
        self._proposals = None

    def _show_buttons(self) -> None:
        if (draft := self._drafts.get(self._key)) is None:
            return
        decisions = draft.decisions
        self._undo.enabled = bool(decisions.steps)
        self._saving.enabled = decisions is self._snapshot_of and decisions.steps != decisions.saved
        if decisions is not self._snapshot_of:  # The run was cancelled, or it failed.
            self._score.text, self._gain.visible = "", False

    def _show_snapshot(self, found: Snapshot, decisions: Decisions) -> None:
        draft, first = self.draft, self._snapshot is None
        self._snapshot, self._snapshot_of, self._proposals = found, decisions, None
        if not decisions.steps or draft.first_score is None:
            draft.first_score = found.score
        gain = round(found.score - draft.first_score, 3)
        self._score.text = f"F1 {found.score:.3f}"
        self._gain.text, self._gain.visible = f"{gain:+.3f}", gain != 0
        self._gain.classes("good" if gain > 0 else "bad", remove="good bad")
        if (first or self._example) and self._example not in found.wrong:
            self._example = found.wrong[0] if len(found.wrong) > FEW_EXAMPLES else None
        self._list.show(found.wrong, self._example)
        elements = all_elements(found.clauses)
        self._inspect(next((each for each in elements if each.name == self._element), None))

    def _show_tab(self) -> None:
        if (found := self._snapshot) is None:
            return
        with self._body.clear():
            match self._tabs.value:
                case "Proposals":
                    self._show_proposals(found)
                case "Clauses":
                    self._show_clauses(found)
                case "Rule graph":
                    repairable = {e.predicate for p in self._proposals or () for e in p.elements}
                    defined = {clause.predicate for clause in found.clauses}
                    draw_graph(found.graph, defined, repairable, self._go_to)
                case _:
                    self._show_steps()

    def _show_proposals(self, found: Snapshot) -> None:
        if self._proposals is None:
            empty("Repairs have not been found yet", "Pick an example to look for them.")
            return
        if example := self._example:
            with box("toolbar"):
                sign = "missed" if example.positive else "wrong"
                ui.label(sign).classes(f"tag {'note' if example.positive else 'bad'}")
                user_text(example.slot or example.text, "subheading")
                example_link(example, self.examples.value)
            if self._excerpt:
                marked(self._excerpt.text, [self._excerpt[1:]], "excerpt")
        names = dict.fromkeys(p.elements[0].clause.name for p in self._proposals)
        clauses = {clause.name: clause for clause in found.clauses}
        paged(self._show_clause, [clauses[name] for name in names], 15)
        if not found.wrong:
            empty("Every example is right")
        elif not names:
            empty("No repair is justified", "Try another example, or loosen the bias.")

    def _show_clauses(self, found: Snapshot) -> None:
        names = list(dict.fromkeys(clause.predicate for clause in found.clauses))
        chosen = self._predicate if self._predicate in names else None
        select = ui.select(names, label="Predicate", value=chosen, clearable=True, with_input=True)
        select.classes("picker").on_value_change(lambda event: self._go_to(event.value))
        own = [clause for clause in found.clauses if chosen in (None, clause.predicate)]
        paged(self._show_clause, own, 25)

    def _show_clause(self, clause: Element) -> None:
        with box("stack clause-card"):
            clause_view(clause, self._inspect)
            own = [p for p in self._proposals or () if p.elements[0].clause.name == clause.name]
            paged(partial(proposal_view, self.examples.value, self._decision_buttons), own, 3)

    def _decision_buttons(self, proposal: Proposal) -> None:
        async def decide(accepted: bool) -> None:
            if proposal not in (self._proposals or ()):
                return  # A second click, before the new proposals have come.
            seen, self._proposals = self.draft.decisions, None
            try:
                await self._reread()
            finally:
                self._refresh()
            decisions = self.draft.decisions
            if (decisions.inputs.text, decisions.bias) != (seen.inputs.text, seen.bias):
                ui.notify("The rules or their bias have changed, so here are new proposals")
            elif accepted:
                self._decide(steps=(*decisions.steps, proposal))
            else:
                self._decide(rejected=(*decisions.rejected, proposal))

        ui.button("Reject", on_click=lambda: decide(False)).props("flat dense")
        ui.button("Accept", on_click=lambda: decide(True)).props("dense")

    def _show_steps(self) -> None:
        decisions = self.draft.decisions
        paged(partial(proposal_view, self.examples.value, None), decisions.steps[::-1], 15)
        if not decisions.steps:
            empty("Nothing is accepted yet", "The file changes only when you save the rules.")
        if decisions.rejected:
            again = f"Offer the {counted(len(decisions.rejected), 'rejected proposal')} again"
            ui.button(again, on_click=lambda: self._decide(rejected=())).props("flat")

    def _go_to(self, predicate: str | None) -> None:
        self._predicate = predicate
        if self._tabs.value == "Clauses":
            self._show_tab()
        self._tabs.value = "Clauses"

    def _inspect(self, element: Element | None) -> None:
        with self._form.clear():
            if element is None or self._snapshot is None:
                self._element = ""
                empty("No element is chosen", "Click a literal, or Bias beside a clause.")
                return
            self._element, parts = element.name, list(element.clause.walk())
            titles = [parts[0].name, *(f"{e.classes[-2]} {e.number}: {e.brief}" for e in parts[1:])]
            names = dict(enumerate(map(printable, titles)))
            select = ui.select(names, label="Element", value=parts.index(element))
            select.classes("element").on_value_change(lambda e: self._inspect(parts[e.value]))
            saved = self._snapshot.originals.get(element.name, element)
            file = self._bias_file
            save_bias = partial(self._save_bias, file)
            BiasForm(element, saved, (file.text, file.name), self.rules.value, save_bias)

    def _undo_step(self) -> None:
        self._decide(steps=self.draft.decisions.steps[:-1])

    async def _save(self) -> None:
        draft, found = self.draft, self._snapshot
        if found is None or draft.decisions is not self._snapshot_of:
            return
        steps = draft.decisions.steps
        if (file := await save(self.session, draft.file, found.text)) is None:
            return
        if (file.name, file.text) == (draft.file.name, found.text):
            draft.file, self._outdated.visible = file, False
            if found.bias != self._bias_file.text:  # Its elements have other numbers now.
                await save(self.session, self._bias_file, found.bias)
            self._decide(saved=steps)
            ui.notify(f"Saved {file.name}")
        else:  # The user kept the file that was on disk.
            self._drafts.pop(self._key, None)
            await self._switch(self.rules, file.name)

    async def _save_bias(self, opened: OpenFile, text: str) -> None:
        parse_bias(text, opened.name)
        if (file := await save(self.session, opened, text)) is None:
            return
        if file.name == self.bias.value:
            self._refresh()
        else:
            await self._switch(self.bias, file.name)

    async def _switch(self, picker: ui.select, name: str) -> None:
        if picker.value == name:
            await self.open()
        pick(picker, name)


def _bias_name(rules: str) -> str:
    return str(PurePosixPath(rules).with_suffix(".bias"))
