"""The parts of the Revision page that show examples, clauses and proposals."""

from collections.abc import Callable, Sequence
from functools import partial

from nicegui import ui

from ilp.revision.elements import Element, Example
from ilp.revision.proposals import Proposal
from ilp.workbench.documents.text_view import shown
from ilp.workbench.shell.drawing import Span, marked
from ilp.workbench.shell.session import document_url
from ilp.workbench.shell.widgets import box, code, diff
from prolog.legible import counted

AT_ONCE = 60
LISTED = 30  # Of the examples that a proposal fixes or breaks.
_SIGNS = {True: "Missed", False: "Wrong"}


def gradually(items: Sequence[Callable[[], object]], step: int = AT_ONCE) -> None:
    """Build the first of these, and a button for the next."""
    for build in items[:step]:
        build()
    if rest := items[step:]:

        def more() -> None:
            gradually(rest, step)
            button.delete()

        button = ui.button(f"Show more of the other {len(rest):,}", on_click=more).props("flat")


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
        for example, item in self._items.items():
            item.classes(add="current") if example == current else item.classes(remove="current")

    def _fill(self) -> None:
        wanted = (self._filter.value or "").casefold()
        own = [e for e in self._wrong if e.positive == self._sign.value]
        own = [e for e in own if wanted in f"{e.text} {e.slot} {e.document}".casefold()]
        self._items = {}
        with self._list.clear():
            if self._wrong:
                self._item(None, "All examples", "The best repairs for any of them")
            gradually([partial(self._item, e, e.text, place_of(e)) for e in own])

    def _item(self, example: Example | None, title: str, note: str) -> None:
        item = ui.element("button").classes("item current" if example == self._current else "item")
        with item.on("click", lambda: self._on_pick(example)):
            ui.label(shown(title)).classes("clipped")
            ui.label(shown(note)).classes("small muted clipped")
        self._items[example] = item


def place_of(example: Example) -> str:
    return f"{example.slot} · {example.document}" if example.slot else ""


def example_link(example: Example, corpus: str) -> None:
    if example.slot:
        place = document_url(corpus, example.document, example.start, example.end)
        ui.link(shown(example.document), place)


def clause_view(clause: Element, on_pick: Callable[[Element], object]) -> None:
    """The clause's text, in which each literal opens its bias table."""
    with box("toolbar"):
        title = clause.name if clause.number else f"{clause.predicate} has no clauses"
        ui.label(shown(title[0].upper() + title[1:] if clause.number else title)).classes("heading")
        ui.label(f"line {clause.line}" * bool(clause.number)).classes("small muted grow")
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


def proposal_view(proposal: Proposal, corpus: str, actions: Callable[[], object]) -> None:
    with box("proposal-card"):
        with box("toolbar"):
            title = ui.label(shown(proposal.title)).classes("subheading grow")
            title.props["title"] = title.text
            ui.label(f"fixes {len(proposal.fixes):,}").classes("tag good")
            ui.label(f"breaks {len(proposal.breaks):,}").classes(
                "tag" + " bad" * bool(proposal.breaks)
            )
            actions()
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
        code(shown(f"Allowed by {proposal.allowed_by}"))


def _effect(example: Example, fixed: bool) -> str:
    what = f"{example.slot} “{example.text}”" if example.slot else example.text
    return f"{'now gives' if example.positive == fixed else 'no longer gives'} {what}"
