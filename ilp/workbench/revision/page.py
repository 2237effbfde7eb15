"""The Revision page: wrong examples, the repairs proposed under each clause, and the bias."""

import asyncio
from dataclasses import dataclass, replace
from functools import partial
from pathlib import PurePosixPath

from nicegui import ui

from ilp.revision.bias.language import parse_bias
from ilp.revision.elements import Element, Example
from ilp.revision.proposals import Proposal
from ilp.tasks.formats.read_task import POPPER_FILES
from ilp.workbench.revision.jobs import (
    Course,
    Excerpt,
    Start,
    Survey,
    proposed,
    survey,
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
from ilp.workbench.shell.project import Opened, shown
from ilp.workbench.shell.session import Visit
from ilp.workbench.shell.widgets import (
    Meter,
    box,
    empty,
    free_name,
    gradually,
    marked,
    named,
    panel,
    pick,
    save,
)
from prolog.errors import SortalError
from prolog.legible import counted

FEW_EXAMPLES = 100  # With more wrong ones, the best repairs of all are sought only on request.
NO_BIAS = "(none)"


@dataclass
class Draft:
    """It outlasts the page, so that following a link loses nothing."""

    file: Opened
    course: Course
    first_score: float | None = None


async def page(visit: Visit) -> None:
    found = await visit.work(visit.project.contents)
    rules = [
        name for name in found["rules"] if PurePosixPath(name).name.lower() not in POPPER_FILES
    ]
    examples = [*found["corpus"], *await visit.work(tasks, visit.project.root)]
    if rules and examples:
        await RevisionPage(visit, rules, list(dict.fromkeys(examples)), found["bias"]).open()
    else:
        empty("Nothing to revise", "The folder needs rules, and tagged documents or an ILP task.")


class RevisionPage:
    def __init__(
        self, visit: Visit, rules: list[str], examples: list[str], biases: list[str]
    ) -> None:
        self.visit = visit
        self._drafts = visit.project.kept("revisions", dict[tuple[str, str], Draft])
        self._biases = visit.project.kept("biases", dict[str, str])  # The last of each rule file.
        self._task: asyncio.Task[None] | None = None
        self._surveyed: Course | None = None
        self._survey: Survey | None = None
        self._example: Example | None = None
        self._offers: list[Proposal] | None = None  # Until they have been looked for.
        self._element, self._may_have_changed = "", True
        written = next((name for name in rules if name.lower().endswith(".dial")), None)
        with box("toolbar"):
            self.rules = visit.picker("rules", "Rules", rules, written)
            self.examples = visit.picker("examples", "Examples", examples, named(examples, "train"))
            visit.project.chosen.pop("bias", None)  # It may be that of other rules.
            self.bias = visit.picker("bias", "Bias", [NO_BIAS, *biases], self._usual_bias())
            self.rules.on_value_change(self._other_rules)
            for picker in self.examples, self.bias:
                picker.on_value_change(self.open)
            box("grow")
            self._score = ui.label().classes("heading revision-score")
            self._gain = ui.label().classes("tag good")
            self._undo = ui.button("Undo", icon="undo", on_click=self._take_back).props("flat")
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
                self._middle()
            with panel("Bias table", "side bias"):
                self._form = box("stack")
        self._blank()

    @property
    def _key(self) -> tuple[str, str]:
        return self.rules.value, self.examples.value

    @property
    def draft(self) -> Draft:
        return self._drafts[self._key]

    def _middle(self) -> None:
        with ui.tabs() as self._tabs:
            for name in "Proposals", "Clauses", "Rule graph", "Accepted":
                ui.tab(name)
        self._tabs.value = "Proposals"
        self._tabs.on_value_change(self._show_tab)
        self._meter = Meter(self._cancel)
        self._body = box("stack grow scroll")
        self._excerpt: Excerpt | None = None
        self._predicate: str | None = None

    def _blank(self) -> None:
        self._survey, self._surveyed, self._example, self._offers = None, None, None, None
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
        self.visit.project.choose("rules", self.rules.value)  # For the links to documents.
        self._cancel()
        self._blank()
        self._refresh()

    async def _start_again(self) -> None:
        self._drafts.pop(self._key, None)
        await self.open()

    async def _reread(self) -> None:
        """Bring the draft up to date with the files, short of losing steps that are not saved."""
        project, key = self.visit.project, self._key
        chosen = self.bias.value != NO_BIAS
        name = self.bias.value if chosen else free_name(project, _bias_name(key[0]))
        file, bias = [await self.visit.work(project.open, each) for each in (key[0], name)]
        ignoring = ".bias", str(project.path(key[0]))
        state = await self.visit.work(project.state, key[1], ignoring=ignoring)
        start, draft = Start(project.root, key[0], file.text, key[1], state), self._drafts.get(key)
        if draft is None or (draft.course.steps == draft.course.saved and draft.file != file):
            draft = self._drafts[key] = Draft(file, Course(start))
        self._bias_file, self._outdated.visible = bias, draft.file != file
        start = replace(start, text=draft.course.start.text)
        if (start, (bias.text, name)) != (draft.course.start, draft.course.bias):
            draft.course = replace(draft.course, start=start, bias=(bias.text, name))

    def _decide(self, **changes: object) -> None:
        self.draft.course = replace(self.draft.course, **changes)  # type: ignore[arg-type]
        self._refresh()

    def _choose(self, example: Example | None) -> None:
        self._example, self._tabs.value = example, "Proposals"
        self._list.mark(example)
        self._refresh()

    def _refresh(self) -> None:
        self.visit.clear_error()
        self._body.classes("stale")
        self._saving.enabled, self._offers, self._may_have_changed = False, None, True
        if self._task is None or self._task.done():
            self._task = self.visit.start(self._catch_up())

    async def _catch_up(self) -> None:
        """An outdated job is left to finish, since killing the worker would close the reviser."""
        try:
            while True:
                self._meter("Running the rules")
                if self._may_have_changed:
                    self._may_have_changed = False
                    await self._reread()
                if (course := self.draft.course) is not self._surveyed:
                    found = await self.visit.job(partial(survey, course), self._meter)
                    if course is self.draft.course:
                        self._show_survey(found)
                    continue
                self._meter("Looking for repairs")
                self._show_buttons()
                job = partial(proposed, course, self._example)
                offers, excerpt = await self.visit.job(job, self._meter)
                if course is self.draft.course and not self._may_have_changed:
                    self._offers, self._excerpt = offers, excerpt
                    return self._show_tab()
        except SortalError:
            self._body.clear()
            raise
        finally:
            if self._task in (None, asyncio.current_task()):
                self._meter.element.visible = False
                self._body.classes(remove="stale")
                self._show_buttons()

    def _cancel(self) -> None:
        if self._task is not None and self._task.cancel():
            with self._body.clear():
                empty("The search was cancelled", "Pick an example to look for its repairs.")
        self._task, self._offers = None, None

    def _show_buttons(self) -> None:
        if (draft := self._drafts.get(self._key)) is None:
            return
        course = draft.course
        self._undo.enabled = bool(course.steps)
        self._saving.enabled = course is self._surveyed and course.steps != course.saved
        if course is not self._surveyed:  # The run was cancelled, or it failed.
            self._score.text, self._gain.visible = "", False

    def _show_survey(self, found: Survey) -> None:
        draft, first = self.draft, self._survey is None
        self._survey, self._surveyed, self._offers = found, draft.course, None
        if not draft.course.steps or draft.first_score is None:
            draft.first_score = found.score
        gain = round(found.score - draft.first_score, 3)
        self._score.text = f"F1 {found.score:.3f}"
        self._gain.text, self._gain.visible = f"{gain:+.3f}", gain != 0
        self._gain.classes("good" if gain > 0 else "bad", remove="good bad")
        if (first or self._example) and self._example not in found.wrong:
            self._example = found.wrong[0] if len(found.wrong) > FEW_EXAMPLES else None
        self._list.show(found.wrong, self._example)
        elements = (element for clause in found.clauses for element in clause.walk())
        self._inspect(next((each for each in elements if each.name == self._element), None))

    def _show_tab(self) -> None:
        if (found := self._survey) is None:
            return
        with self._body.clear():
            match self._tabs.value:
                case "Proposals":
                    self._show_proposals(found)
                case "Clauses":
                    self._show_clauses(found)
                case "Rule graph":
                    repairable = {
                        e.predicate for offer in self._offers or () for e in offer.elements
                    }
                    defined = {clause.predicate for clause in found.clauses}
                    draw_graph(found.graph, defined, repairable, self._go_to)
                case _:
                    self._show_steps()

    def _show_proposals(self, found: Survey) -> None:
        if self._offers is None:
            empty("Repairs have not been found yet", "Pick an example to look for them.")
            return
        if example := self._example:
            with box("toolbar"):
                sign = "missed" if example.positive else "wrong"
                ui.label(sign).classes(f"tag {'note' if example.positive else 'bad'}")
                ui.label(shown(example.slot or example.text)).classes("subheading")
                example_link(example, self.examples.value)
            if self._excerpt:
                marked(self._excerpt.text, [self._excerpt[1:]], "excerpt")
        names = dict.fromkeys(offer.elements[0].clause.name for offer in self._offers)
        clauses = {clause.name: clause for clause in found.clauses}
        gradually([partial(self._show_clause, clauses[name]) for name in names], 15)
        if not found.wrong:
            empty("Every example is right")
        elif not names:
            empty("No repair is justified", "Try another example, or loosen the bias.")

    def _show_clauses(self, found: Survey) -> None:
        names = list(dict.fromkeys(clause.predicate for clause in found.clauses))
        chosen = self._predicate if self._predicate in names else None
        select = ui.select(names, label="Predicate", value=chosen, clearable=True, with_input=True)
        select.classes("picker").on_value_change(lambda event: self._go_to(event.value))
        own = [clause for clause in found.clauses if chosen in (None, clause.predicate)]
        gradually([partial(self._show_clause, clause) for clause in own], 25)

    def _show_clause(self, clause: Element) -> None:
        with box("stack clause-card"):
            clause_view(clause, self._inspect)
            own = [p for p in self._offers or () if p.elements[0].clause.name == clause.name]
            corpus = self.examples.value
            gradually([partial(proposal_view, p, corpus, partial(self._offer, p)) for p in own], 3)

    def _offer(self, proposal: Proposal) -> None:
        async def decide(accepted: bool) -> None:
            if proposal not in (self._offers or ()):
                return  # A second click, before the new proposals have come.
            seen, self._offers = self.draft.course, None
            try:
                await self._reread()
            finally:
                self._refresh()
            course = self.draft.course
            if (course.start.text, course.bias) != (seen.start.text, seen.bias):
                ui.notify("The rules or their bias have changed, so here are new proposals")
            elif accepted:
                self._decide(steps=(*course.steps, proposal))
            else:
                self._decide(rejected=(*course.rejected, proposal))

        ui.button("Reject", on_click=lambda: decide(False)).props("flat dense")
        ui.button("Accept", on_click=lambda: decide(True)).props("dense")

    def _show_steps(self) -> None:
        course = self.draft.course
        steps = [partial(proposal_view, s, self.examples.value, lambda: None) for s in course.steps]
        gradually(steps[::-1], 15)
        if not course.steps:
            empty("Nothing is accepted yet", "The file changes only when you save the rules.")
        if course.rejected:
            again = f"Offer the {counted(len(course.rejected), 'rejected proposal')} again"
            ui.button(again, on_click=lambda: self._decide(rejected=())).props("flat")

    def _go_to(self, predicate: str | None) -> None:
        self._predicate = predicate
        if self._tabs.value == "Clauses":
            self._show_tab()
        self._tabs.value = "Clauses"

    def _inspect(self, element: Element | None) -> None:
        with self._form.clear():
            if element is None:
                self._element = ""
                empty("No element is chosen", "Click a literal, or Bias beside a clause.")
                return
            self._element, parts = element.name, list(element.clause.walk())
            names = {
                n: shown(f"{e.classes[-2]} {e.number}: {e.brief}") for n, e in enumerate(parts)
            }
            names[0] = shown(parts[0].name)
            select = ui.select(names, label="Element", value=parts.index(element))
            select.classes("element").on_value_change(lambda e: self._inspect(parts[e.value]))
            saved = self._survey.originals.get(element.name, element) if self._survey else element
            file = self._bias_file
            save_bias = partial(self._save_bias, file)
            BiasForm(element, saved, (file.text, file.name), self.rules.value, save_bias)

    def _take_back(self) -> None:
        self._decide(steps=self.draft.course.steps[:-1])

    async def _save(self) -> None:
        draft, found = self.draft, self._survey
        if found is None or draft.course is not self._surveyed:
            return
        steps = draft.course.steps
        if (file := await save(self.visit, draft.file, found.text)) is None:
            return
        if (file.name, file.text) == (draft.file.name, found.text):
            draft.file, self._outdated.visible = file, False
            if found.bias != self._bias_file.text:  # Its elements have other numbers now.
                await save(self.visit, self._bias_file, found.bias)
            self._decide(saved=steps)
            ui.notify(f"Saved {file.name}")
        else:  # The user kept the file that was on disk.
            self._drafts.pop(self._key, None)
            await self._switch(self.rules, file.name)

    async def _save_bias(self, opened: Opened, text: str) -> None:
        parse_bias(text, opened.name)
        if (file := await save(self.visit, opened, text)) is None:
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
