"""The Documents page: each document with its tags and fills, and the details of what is clicked."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import TypeVar

from nicegui import ui

from case_frames.documents import Document
from case_frames.semantics.structures import ROLES, Frame, Mention
from ilp.extraction.rows import Extraction, as_table
from ilp.models.reasons import Reason
from ilp.workbench.documents.annotation_view import annotate
from ilp.workbench.documents.document_list import (
    CorpusSource,
    DocumentList,
    DocumentSource,
    open_source,
)
from ilp.workbench.documents.jobs import (
    Mark,
    RuleFile,
    Sentence,
    error_counts,
    extracted,
    marks_of,
    models_giving,
    reasons_for,
    sentence_at,
)
from ilp.workbench.documents.text_view import WORDS, TextView
from ilp.workbench.shell.project import printable
from ilp.workbench.shell.session import PageSession, url
from ilp.workbench.shell.widgets import ProgressBar, box, empty, panel, rule_code, table, user_text
from prolog.errors import SortalError, counted

Result = TypeVar("Result")

LONGEST_SECONDS = 120  # For the rules on one document.
OPEN_RULES = 2  # The others are folded away.
MOST_RULES = 30

_TONES = {"right": "good", "wrong": "bad", "missed": "note"}


async def page(session: PageSession) -> None:
    found, annotating = session.contents, session.query.get("mode") == "annotate"
    sources = found["corpus"] if annotating else [*found["corpus"], *found["store"]]
    if not sources:
        remedy = "Put text files in it and reload the page, or make an example with `sortal demo`."
        with panel(classes="grow"):
            empty("This folder has no documents", remedy)
        return

    def reopen(document: str | None) -> None:
        asked = "annotate" if mode.value == "Annotate" else None
        search = session.query.get("search")
        ui.navigate.to(url("/", source=source.value, document=document, mode=asked, search=search))

    with box("toolbar"):
        source = session.picker("source", "Documents", sources, starting="test")
        rules = session.picker("rules", "Rules", [*found["rules"], *found["tagger"]])
        if session.project.chosen.get("rules") == "":  # The user cleared it.
            rules.value = None
        rules.props("clearable").visible = bool(rules.options) and not annotating
        box("grow")
        mode = ui.toggle(["Read", "Annotate"], value="Annotate" if annotating else "Read")
    mode.on_value_change(lambda: reopen(session.query.get("document")))
    mode.bind_visibility_from(source, "value", found["corpus"].__contains__)
    if annotating:
        source.on_value_change(lambda: reopen(None))
        await annotate(session, source.value)
    else:
        DocumentsPage(session, source, rules)


class DocumentsPage:
    def __init__(self, session: PageSession, picker: ui.select, rules: ui.select) -> None:
        self.session, self.picker, self.rules = session, picker, rules
        self._errors: dict[str, int] = {}
        self._version: int | None = None  # Of the files when they were read.
        with box("columns"):
            with panel(classes="narrow"):
                self.list = DocumentList(session, self._open)
            self.view = DocumentView(session, self._reload_if_changed)
        self.list.note = lambda name: counted(n, "error") if (n := self._errors.get(name)) else ""
        with self.list.filters:
            self._errors_only = ui.checkbox("With errors", value="show" in session.query)
            self._progress = ProgressBar(lambda: self._errors_only.set_value(False))
        self.picker.on_value_change(self._another_source)
        self.rules.on_value_change(lambda: self.session.start("list", self._load()))
        self._errors_only.on_value_change(self._refilter)
        self.session.start("list", self._load())

    def _another_source(self) -> None:
        self.session.remember(document=None, start=None, end=None)
        self.session.start("list", self._load())

    async def _refilter(self) -> None:
        if not await self._reload_if_changed():
            self.session.start("list", self._filter())

    async def _load(self) -> None:
        self._errors, self._version = {}, None
        self.list.clear()
        project, picked, rules = self.session.project, self.picker.value, self.rules.value
        project.choose("source", picked)
        self.view.reset(RuleFile(project.path(rules)) if rules else None)
        version = await self.session.in_thread(project.version, picked)
        self.list.source = await self.session.in_thread(open_source, project, picked)
        self.list.choose(asked := self.session.query.get("document", ""))
        await self.list.search()
        if name := asked or next(iter(self.list.names), None):
            await self._open(name, self._asked_span())
        self._version = version
        await self._filter()

    async def _reload_if_changed(self) -> bool:
        """Read the documents and the rules again if a file has changed, and say whether it has."""
        if (known := self._version) is None:
            return False
        version = await self.session.in_thread(self.session.project.version, self.picker.value)
        if changed := version != known == self._version:
            self.session.start("list", self._load())
        return changed

    def _asked_span(self) -> tuple[int, int] | None:
        start, end = (self.session.query.get(edge, "")[:12] for edge in ("start", "end"))
        return (int(start), int(end)) if start.isdecimal() and end.isdecimal() else None

    async def _open(self, name: str, span: tuple[int, int] | None = None) -> None:
        assert self.list.source is not None
        self.list.choose(name)
        start, end = span or (None, None)
        self.session.remember(source=self.picker.value, document=name, start=start, end=end)
        await self.view.open(self.list.source, name, span)
        await self._reload_if_changed()

    async def _filter(self) -> None:
        source = self.list.source
        possible = isinstance(source, CorpusSource) and bool(source.slots and self.view.rules)
        wanted = possible and self._errors_only.value
        self.list.filters.visible = possible
        self.session.remember(show="errors" if wanted else None)
        if wanted or self.list.only is not None:
            self._errors = await self._count_errors() if wanted else {}
            self.list.only = self._errors if wanted else None
            await self.list.search()
            if wanted and self.list.names and self.list.current not in self.list.names:
                await self._open(self.list.names[0])

    async def _count_errors(self) -> dict[str, int]:
        assert self.view.rules and self.list.source is not None
        corpus = self.session.project.root, self.picker.value, self.list.source.slots
        with self._progress.running("Scoring"):
            job = partial(error_counts, self.view.rules, *corpus)
            return await self.session.in_process(job, self._progress)


class DocumentView:
    """One document with its marks, beside the details of what was last clicked in it."""

    def __init__(self, session: PageSession, refresh: Callable[[], Awaitable[bool]]) -> None:
        self.session, self._reload_if_changed = session, refresh
        self.rules: RuleFile | None = None
        self.document = Document("", "")
        self._stored: list[Extraction] | None = None
        self._tagged = frozenset[str]()
        with panel(classes="grow"):
            with box("toolbar"):
                self._name = ui.label().classes("heading grow")
                self._legend = box("toolbar legend")
            self._view = TextView(
                lambda mark: self.session.start("details", self._explain(mark)),
                lambda offset: self.session.start("details", self._analyse(offset)),
                lambda start, end: None,
            )
        self._details = panel(classes="side details")

    def reset(self, rules: RuleFile | None) -> None:
        for purpose in "document", "marks", "details":
            self.session.cancel(purpose)
        self.rules, self.document, self._name.text = rules, Document("", ""), ""
        self._view.open("")
        self._legend.clear()
        self._details.clear()

    async def open(self, source: DocumentSource, name: str, span: tuple[int, int] | None) -> None:
        await asyncio.wait([self.session.start("document", self._open(source, name, span))])

    async def _open(self, source: DocumentSource, name: str, span: tuple[int, int] | None) -> None:
        self.document, self._stored = await self.session.in_thread(source.get, name)
        self._tagged, self._name.text = source.slots, printable(name)
        self._view.open(self.document.text, span)
        self._mark(marks_of(self.document, self._stored or ()))
        self.session.start("marks", self._extract())
        self.session.start("details", self._show_hint())

    async def _in_time(self, job: Callable[[], Result]) -> Result:
        try:
            return await self.session.in_turn(job, lambda *_: None, LONGEST_SECONDS)
        except TimeoutError:
            cause = f"this document took more than {LONGEST_SECONDS} seconds"
            raise SortalError(cause, remedy="Look for a loop in the rules.") from None

    async def _extract(self) -> None:
        if self.rules is not None and self._stored is None:
            job = partial(extracted, self.rules, self.document, self._tagged)
            self._mark(await self._in_time(job))

    def _mark(self, marks: list[Mark]) -> None:
        self._view.mark(marks)
        counts = Counter(mark.kind for mark in marks)
        with self._legend.clear():
            for kind, word in WORDS.items():
                if counts[kind]:
                    ui.label(f"{counts[kind]} {word}").classes(f"mark {kind} small")

    async def _show_hint(self) -> None:
        with self._details.clear():
            if self._stored and not self.document.text:
                ui.label("The store has these fills, but not the document's text.")
                table(as_table(self._stored)[["slot", "text", "confidence", "rule"]], rows=50)
                return
            for slot, text in self.document.unaligned:
                user_text(f"Tagged, but not in the text: {slot} {text}", "muted")
            empty(
                "Click in the text",
                "A fill shows its rule and proof, a miss shows why it was missed, and any other "
                "word shows its sentence's case frames and sorts.",
            )

    async def _explain(self, mark: Mark) -> None:
        if mark.kind == "tag":
            return await self._analyse(mark.start)
        with self._details.clear():
            show_mark(mark, self.document)
        rules = self.rules if self._stored is None else await self._origin(mark, self._stored)
        if rules:
            reasons = await self._in_time(partial(reasons_for, rules, self.document, mark))
            with self._details:
                show_reasons(reasons)
        if self._stored is None and await self._reload_if_changed():
            ui.notify("A file has changed, so the document is shown afresh")
        return None

    async def _origin(self, mark: Mark, stored: list[Extraction]) -> RuleFile | None:
        """A store names a fill's rule but not its file, so look for rules that give the same."""
        project, chosen = self.session.project, self.rules and self.rules.path
        contents = await self.session.in_thread(project.contents)
        paths = map(project.path, [*contents["rules"], *contents["tagger"]])
        version = await self.session.in_thread(project.version)
        models = [RuleFile(p, version) for p in sorted(paths, key=lambda path: path != chosen)]
        found = await self._in_time(
            partial(models_giving, models, self.document, mark.slot, stored)
        )
        names = [project.relative(rules.path) for rules in found]
        with self._details:
            show_origin(mark, names)
        return found[0] if found else None

    async def _analyse(self, offset: int) -> None:
        if sentence := await self._in_time(partial(sentence_at, self.rules, self.document, offset)):
            self._view.focus((sentence.start, sentence.end))
            with self._details.clear():
                show_sentence(sentence)


def show_mark(mark: Mark, document: Document) -> None:
    with box("toolbar"):
        user_text(mark.slot, "heading")
        ui.label(WORDS[mark.kind].title()).classes(f"tag {_TONES.get(mark.kind, '')}")
        if mark.confidence is not None:
            ui.label(f"confidence {mark.confidence:.2f}").classes("small muted")
    user_text(" ".join(document.text[mark.start : mark.end].split()), "quoted")
    if mark.kind == "wrong":
        tags = (document.text[t.start : t.end] for t in document.annotations if t.slot == mark.slot)
        right = "; ".join(dict.fromkeys(" ".join(text.split()) for text in tags))
        user_text(f"The tags say: {right or 'there is none'}.", "muted")


def show_origin(mark: Mark, files: Sequence[str]) -> None:
    """The rule of a stored fill, and the files that give the same fill by a rule of that name."""
    user_text(f"The rule {mark.rule} gave it." if mark.rule else "Its rule is not stored.")
    if not files:
        note = "No rules in this folder now give the same, so there is no proof to show."
    else:
        note = f"This proof is from {files[0]}, which gives the same."
        if files[1:]:
            note += f" So do {', '.join(files[1:])}, and the store does not say which made it."
    ui.label(note).classes("muted")


def show_reasons(reasons: Sequence[Reason]) -> None:
    if not reasons:
        return
    why = reasons[0].why
    user_text(f"{why[:1].upper()}{why[1:]}.")
    ruled = [reason for reason in reasons if reason.rule][:MOST_RULES]
    for reason in ruled[:OPEN_RULES]:
        _show_rule(reason)
    if others := ruled[OPEN_RULES:]:
        with ui.expansion(counted(len(others), "more rule")).props("dense").classes("w-full"):
            for reason in others:
                _show_rule(reason)


def _show_rule(reason: Reason) -> None:
    with box("stack rule"):
        with box("toolbar"):
            user_text(reason.rule, "subheading")
            if reason.strength is not None:
                ui.label(f"strength {reason.strength:.3g}").classes("small muted")
        if reason.clause:
            rule_code(reason.clause)
        with box("proof"):
            for line in reason.proof:
                user_text(line, "inner" if line.startswith(" ") else "holds")
            if reason.failed:
                user_text(reason.failed, "fails")


def show_sentence(sentence: Sentence) -> None:
    analysis, span = sentence.analysis, range(sentence.start, sentence.end)
    frames = [frame for frame in analysis.frames if analysis.words[frame.word].start in span]
    ui.label("Case frames").classes("heading")
    for frame in frames:
        _show_frame(sentence, frame)
    if not frames:
        ui.label("This sentence has none.").classes("muted")
    if mentions := [m for m in analysis.mentions if m.start in span and m.kind != "clause"]:
        ui.label("Mentions and their sorts").classes("heading")
        with box("roles"):
            for mention in mentions:
                _show_filler(mention.kind, _wording(sentence, mention), mention.sorts)


def _show_frame(sentence: Sentence, frame: Frame) -> None:
    with box("stack frame"):
        with box("toolbar"):
            user_text(frame.predicate, "subheading")
            _show_sort(frame.sorts)
            if frame.tense != "none":
                ui.label(frame.tense).classes("tag")
            if frame.polarity == "negative":
                ui.label(frame.polarity).classes("tag bad")
            if frame.modality not in ("actual", "negated"):
                ui.label(frame.modality).classes("tag")
        with box("roles"):
            for role, index in frame.roles:
                mention = sentence.analysis.mentions[index]
                _show_filler(f"{role} {ROLES[role]}", _wording(sentence, mention), mention.sorts)


def _show_filler(role: str, words: str, sorts: Sequence[str]) -> None:
    ui.label(role).classes("muted")
    user_text(words, "" if sorts else "unsorted")
    _show_sort(sorts)


def _show_sort(sorts: Sequence[str]) -> None:
    for sort in sorts[:1]:
        ui.link(sort, url("/sorts", sort=sort)).classes("sort")


def _wording(sentence: Sentence, mention: Mention) -> str:
    return " ".join(sentence.analysis.document.text[mention.start : mention.end].split())
