"""The learning panel, after TextRuler's: run learners, compare them, and take their rules."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from nicegui import background_tasks, ui
from pandas import DataFrame

from case_frames.knowledge import hierarchy_inputs
from ilp.learners.learning import LEARNER_NAMES
from ilp.models.load_model import parse_any_model
from ilp.models.model import Model
from ilp.workbench.rules.jobs import HELD_OUT, Learned, LearningData, learned
from ilp.workbench.shell.jobs import in_process
from ilp.workbench.shell.project import OpenFile
from ilp.workbench.shell.session import PageSession
from ilp.workbench.shell.widgets import ProgressBar, ask_name, box, rule_code, table
from prolog.errors import SortalError

REFRESH_SECONDS = 0.25
MOST_RULES = 300  # The most that are listed for one slot.

Take = Callable[[Model, list[str], str | None], Awaitable[None]]


@dataclass
class Comparison:
    """Learners that run one after another, and go on while the user is on other pages."""

    data: LearningData | None = None
    outcomes: dict[str, Learned | SortalError] = field(default_factory=dict)
    waiting: list[str] = field(default_factory=list)  # The first is running.
    progress: tuple[str, int, int] = ("", 0, 0)
    warnings: list[str] = field(default_factory=list)
    task: asyncio.Task[None] | None = None

    def start(self, root: Path, learners: Sequence[str], data: LearningData) -> None:
        self.cancel()
        kept = self.outcomes if data == self.data else {}
        self.outcomes = {name: each for name, each in kept.items() if name not in learners}
        self.data, self.waiting, self.warnings = data, list(learners), []
        self.task = background_tasks.create(self._run(root, data))

    def cancel(self) -> None:
        if self.task is not None:
            self.task.cancel()
        self.waiting = []

    async def _run(self, root: Path, data: LearningData) -> None:
        while self.waiting:
            learner = self.waiting[0]
            self._report("Starting", 0, 0)
            try:
                job = partial(learned, root, learner, data)
                self.outcomes[learner] = await in_process(job, self.warnings, self._report)
            except SortalError as error:
                self.outcomes[learner] = error
            del self.waiting[0]

    def _report(self, stage: str, done: int, total: int) -> None:
        self.progress = stage, done, total


class LearningPanel:
    def __init__(self, session: PageSession, test: ui.select, take: Take) -> None:
        corpora, sorts = session.contents["corpus"], session.contents["sorts"]
        self.session, self._test, self._take = session, test, take
        self.comparison = session.project.shared("comparison", Comparison)
        last = self.comparison.data or LearningData("", "")
        self._shown: list[int] = []
        self._chosen: set[str] = set()
        with box("toolbar"):
            self._train = session.picker("train", "Learn from", corpora, starting="train")
            self._train.classes("grow")
            slots = ",".join(last.slots)
            self._slots = ui.input("Slots", placeholder="All, or as a,b", value=slots)
            self._slots.classes("grow").props("stack-label")
            self._sorts = ui.select(sorts, label="Sorts", clearable=True).classes("grow")
            self._sorts.value = last.sorts if last.sorts in sorts else None
            self._sorts.visible = bool(sorts)
        with box("learners"):
            self._learners = {n: ui.checkbox(n, value=n == "foil") for n in LEARNER_NAMES}
        with box("toolbar"):
            self._start = ui.button("Learn", icon="play_arrow", on_click=self._learn)
            self._progress = ProgressBar(self.comparison.cancel)
            self._progress.element.classes("grow")
        self._results = box("stack results")
        self._rules = box("stack")
        ui.timer(REFRESH_SECONDS, self._refresh)

    @property
    def is_running(self) -> bool:
        return bool(self.comparison.waiting)

    async def _learn(self) -> None:
        self.session.clear_error()
        if not self._train.value:
            raise SortalError("the folder has no documents to learn from")
        if not (learners := [name for name, tick in self._learners.items() if tick.value]):
            raise SortalError("no learner is chosen", remedy="Tick one or more.")
        slots = tuple(filter(None, map(str.strip, (self._slots.value or "").split(","))))
        train, test, sorts = self._train.value, self._test.value, self._sorts.value
        project = self.session.project
        read = await self.session.in_thread(hierarchy_inputs, project.path(sorts)) if sorts else []
        names = filter(None, (train, test, *map(str, read)))
        version = await self.session.in_thread(project.version, *names, imports=False)
        data = LearningData(train, test, slots, sorts, version)
        self.comparison.start(self.session.project.root, learners, data)
        self._refresh()

    def _refresh(self) -> None:
        comparison = self.comparison
        self._start.enabled = not comparison.waiting
        self._progress.element.visible = bool(comparison.waiting)
        if comparison.waiting:
            (stage, done, total), (running, *queue) = comparison.progress, comparison.waiting
            then = f" (then {', '.join(queue)})" if queue else ""
            self._progress(f"{running}{then} · {stage}", done, total)
        if (state := list(map(id, comparison.outcomes.values()))) != self._shown:
            self._shown = state
            self.session.warn(comparison.warnings)
            self._compare()

    def _compare(self) -> None:
        data, outcomes = self.comparison.data, self.comparison.outcomes
        done = {name: each for name, each in outcomes.items() if isinstance(each, Learned)}
        self._rules.clear()
        with self._results.clear():
            for name, each in outcomes.items():
                if name not in done:
                    ui.label(self.session.project.relative(f"{name}: {each}")).classes("failure")
            if not done or data is None:
                return
            held_out = f"the other {HELD_OUT:.0%}" if data.test == data.train else data.test
            ui.label(f"Learned from {data.train}, scored on {held_out}").classes("small muted")
            summary = DataFrame([_summary(name, each) for name, each in done.items()])
            shown = table(summary, select="single")
            shown.on_select(lambda event: self._list(done, event.selection))
            shown.selected = [shown.rows[int(summary["F1"].argmax())]]
        self._list(done, shown.selected)

    def _list(self, done: dict[str, Learned], selection: list[dict[str, str]]) -> None:
        self._chosen.clear()
        with self._rules.clear():
            for row in selection:
                name, result = row["learner"], done[row["learner"]]
                with box("toolbar actions"):
                    if len(result.rules):
                        take = partial(self._take_chosen, result)
                        ui.button("Take into the open file", on_click=take)
                        ui.button("Into a new file", on_click=partial(take, new=True)).props(
                            "outline"
                        )
                    save = partial(self._save, name, result)
                    ui.button("Save the model", on_click=save).props("flat")
                for slot, rules in result.rules.groupby("slot", sort=False):
                    self._list_slot(str(slot), rules)

    def _list_slot(self, slot: str, rules: DataFrame) -> None:
        labels, ticks = list(rules["rule"]), list[ui.checkbox]()

        def choose(chosen: list[str], value: bool | None) -> None:
            (self._chosen.update if value else self._chosen.difference_update)(chosen)

        whole = ui.checkbox(f"All {len(labels)} for {slot}").classes("heading")
        whole.on_value_change(lambda event: choose(labels, event.value))
        whole.on_value_change(lambda event: [tick.set_value(event.value) for tick in ticks])
        for rule in rules.head(MOST_RULES).to_dict("records"):
            with box("learned-rule"):
                with box("toolbar"):
                    tick = ui.checkbox(rule["rule"]).classes("grow")
                    tick.on_value_change(lambda event: choose([event.sender.text], event.value))
                    ticks.append(tick)
                    score = f"{rule['right']:.0f} of {rule['answered']:.0f} right"
                    ui.label(score if rule["answered"] else "no answers").classes("small muted")
                rule_code(rule["clause"])

    async def _take_chosen(self, result: Learned, *, new: bool = False) -> None:
        self.session.clear_error()
        if not (labels := [rule for rule in result.rules["rule"] if rule in self._chosen]):
            raise SortalError("no rule is chosen", remedy="Tick the rules to take.")
        into = None
        if new and not (into := await ask_name(self.session, "Take into", f"mine{result.suffix}")):
            return
        model = await self.session.in_thread(parse_any_model, result.text, "<model>")
        await self._take(model, labels, into)

    async def _save(self, learner: str, result: Learned) -> None:
        if name := await ask_name(self.session, "Save the model as", learner + result.suffix):
            new = OpenFile(name, "", None)
            await self.session.in_thread(self.session.project.save, new, result.text)
            ui.notify(f"Saved {name}")


def _summary(learner: str, result: Learned) -> dict[str, object]:
    micro = result.scores.iloc[-1]
    return {
        "learner": learner,
        "F1": micro["f"],
        "precision": micro["precision"],
        "recall": micro["recall"],
        "rules": len(result.rules),
        "seconds": round(result.seconds),
    }
