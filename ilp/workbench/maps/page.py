"""The Event maps page: from a map to an entity, a link, its sentences and their documents."""

import asyncio
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from nicegui import ui
from pandas import DataFrame

import ilp
from ilp.maps.drawing import EventMap
from ilp.maps.events import event_map, event_types, evidence, find_entities
from ilp.maps.layout import INK, LINE_SPACING, Box, Line
from ilp.workbench.shell.project import printable, project_at
from ilp.workbench.shell.session import PageSession, document_url
from ilp.workbench.shell.widgets import (
    Drawing,
    ProgressBar,
    Shape,
    answered,
    box,
    dialog,
    empty,
    free_name,
    list_item,
    marked,
    paged,
    panel,
    pick,
    shape,
    user_text,
)
from prolog.errors import SortalError, counted

SENTENCES = 40  # The number that are fetched at once.
_POLARITIES = {"": "All", "positive": "Positive", "negative": "Negative"}
LINKS = 25  # More make the names too small to read in a laptop's window.
_SIZES = [10, LINKS, 50, 100, 300]
Link = tuple[str, str]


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


@dataclass(frozen=True)
class Filters:
    """The arguments of `event_map`."""

    template: str | None = None
    polarity: str | None = None
    support: int = 1
    links: int = LINKS
    slots: tuple[str, ...] | None = None
    entity: str | None = None


async def page(session: PageSession) -> None:
    await MapsPage(session, [*session.contents["store"], *session.contents["extractions"]]).open()


class MapsPage:
    def __init__(self, session: PageSession, stores: list[str]) -> None:
        self.session, asked = session, session.query
        self.filters = Filters(
            asked.get("type"),
            asked.get("polarity"),
            _positive(asked.get("support"), 1),
            min(_positive(asked.get("links"), LINKS), _SIZES[-1]),
            tuple(asked["slots"].split("\n")) if asked.get("slots") else None,
            asked.get("entity"),
        )
        self._link = (asked["one"], asked["other"]) if {"one", "other"} <= {*asked} else None
        self._controlled: tuple[str, str] | None = None  # The store and type of the controls.
        with box("toolbar"):
            self.store = session.picker("store", "Store", stores).on_value_change(self._reopen)
            self._controls = box("toolbar map-filters")
            ui.button("Extract…", icon="refresh", on_click=self._extract).props("flat")
        self._progress = ProgressBar(lambda: session.cancel("extract"))
        with box("columns"):
            self._picture = panel(classes="grow")
            with panel(classes="side map-aside") as self._aside:
                search = ui.input(placeholder="Find an entity", on_change=self._search)
                self._words = search.props('clearable debounce=150 aria-label="Find an entity"')
                self._side = box("stack grow scroll map-side")

    @property
    def _source(self) -> Path:
        return self.session.project.path(self.store.value)

    async def _reopen(self) -> None:
        self.filters, self._link = Filters(), None
        await self.open()

    async def open(self) -> None:
        for part in self._controls, self._picture, self._side:
            part.clear()
        self._types, early = None, None
        if self.store.value:
            # SQLite counts both at once. If the map fails, `_change` tries again and says why.
            types = self.session.in_thread(event_types, self._source)
            self._types, early = await asyncio.gather(types, self._attempt())
        self._aside.visible = self._types is not None and len(self._types) > 0
        self._controlled = None
        if not self._aside.visible:
            with self._picture:
                empty("There are no extractions yet", "Choose Extract to fill a store.")
            return
        try:
            await self._change(self._link, early)
        except SortalError as error:
            if (self.filters, self._link) != (Filters(), None):  # The address may be an old one.
                await self._reopen()
            self.session.show(error)

    async def _attempt(self) -> EventMap | None:
        with suppress(SortalError):
            return await self.session.in_thread(_laid_out, self._source, self.filters)
        return None

    async def _change(
        self, link: Link | None = None, found: EventMap | None = None, **changes: Any
    ) -> None:
        """Only the answer to the latest change is shown."""
        self.filters = filters = replace(self.filters, **changes)
        self.session.clear_error()
        try:
            found = found or await self.session.in_thread(_laid_out, self._source, filters)
        except SortalError:
            for part in (self._picture, self._side) if filters is self.filters else ():
                part.clear()  # The last map is not that of these filters.
            raise
        if filters is self.filters:
            self._map = found
            if self._controlled != (self.store.value, found.template):
                self._controlled = self.store.value, found.template
                self._show_controls(found)
            await self._follow(link)

    async def _follow(self, link: Link | None, first: int = SENTENCES) -> None:
        self._link, found, filters = link, self._map, self.filters
        one, other = link or (None, None)
        self.session.remember(
            **{name: getattr(filters, name) for name in ("polarity", "support", "links", "entity")},
            **{"type": filters.template, "slots": "\n".join(filters.slots or ())},
            **{"one": one, "other": other},
        )
        self._show_map(found)
        if link is None:
            self._show_links(found)
            return
        fetch = partial(evidence, polarity=found.polarity, slots=filters.slots, first=first + 1)
        rows = await self.session.in_thread(fetch, self._source, *link, found.template)
        if (link, found) == (self._link, self._map):
            self._show_evidence(link, rows, first)

    def _show_controls(self, found: EventMap) -> None:
        assert self._types is not None
        slots = dict(zip(self._types["template"], self._types["slots"], strict=True))
        change, filters = self._change, self.filters
        with self._controls.clear():
            kind = ui.select(list(slots), label="Event type", value=found.template)
            kind.classes("picker")
            kind.on_value_change(lambda e: change(template=e.value, slots=None, entity=None))
            linked = ui.select(
                list(slots[found.template]), label="Slots", value=list(found.slots), multiple=True
            )
            linked.classes("picker").on_value_change(lambda e: change(slots=(*e.value,) or None))
            polarity = ui.toggle(_POLARITIES, value=filters.polarity or "")
            polarity.on_value_change(lambda e: change(polarity=e.value or None))
            support = ui.number("Least support", value=filters.support, min=1, precision=0)
            support.props("debounce=200").classes("short")
            support.on_value_change(lambda e: change(support=max(1, int(e.value or 1))))
            sizes = sorted({*_SIZES, filters.links})
            most = ui.select(sizes, label="Most links", value=filters.links).classes("short")
            most.on_value_change(lambda e: change(links=e.value))

    def _show_map(self, found: EventMap) -> None:
        with self._picture.clear():
            with box("toolbar"):
                user_text(found.title, "heading")
                ui.label(found.caption).classes("muted grow")
                if found.entity:
                    ui.button("Whole map", on_click=partial(self._focus, None)).props("flat dense")
                enlarge = ui.checkbox("Full size")
            if found.links.empty:
                enlarge.visible = False
                empty(*_why_empty(found))
                return
            drawing = draw_map(found, self._link, self._focus, self._follow)
            enlarge.on_value_change(lambda: drawing.classes(toggle="full-size"))
            legend(found)

    async def _focus(self, entity: str | None) -> None:
        await self._change(entity=entity)

    async def _search(self) -> None:
        if not (text := (self._words.value or "").strip()):
            return await self._follow(self._link)
        find = partial(find_entities, slots=self.filters.slots)
        found = await self.session.in_thread(find, self._source, text, self._map.template)
        if text == (self._words.value or "").strip():
            with self._side.clear():
                for entity, mentions in found.itertuples(index=False, name=None):
                    list_item(entity, counted(mentions, "mention"), partial(self._focus, entity))
                if found.empty:
                    empty("No entity has such a name")
        return None

    def _show_links(self, found: EventMap) -> None:
        def show(one: str, other: str, support: int, negative: int) -> None:
            name = " – ".join(end for end in (one, other) if end != found.entity)
            note = counted(support, "document") + (f", {negative:,} negative" if negative else "")
            list_item(name, note, partial(self._follow, (one, other)))

        with self._side.clear():
            title = f"Neighbours of {found.entity}" if found.entity else "Strongest links"
            user_text(title, "heading").visible = found.total > 0
            rows = found.links.itertuples(index=False, name=None)
            paged(lambda row: show(*row), list(rows))

    def _show_evidence(self, link: Link, rows: DataFrame, first: int) -> None:
        with self._side.clear():
            with box("toolbar"):
                user_text(" – ".join(link), "heading grow")
                ui.button("All links", on_click=lambda: self._follow(None)).props("flat dense")
            for row in rows[:first].astype(object).where(rows.notna(), None).to_dict("records"):
                self._show_sentence(row, link)
            if len(rows) > first:
                ui.button("Show more", on_click=lambda: self._follow(link, 2 * first)).props("flat")

    def _show_sentence(self, row: dict[Any, Any], link: Link) -> None:
        with box("sentence"):
            title = printable(row["title"] or row["document"])
            if row["sentence"] is None:
                ui.label(title).classes("subheading")
                ui.label("Only a store has the sentence and the document.").classes("small muted")
                return
            place = document_url(self.store.value, row["document"], row["start"], row["end"])
            ui.link(title, place).classes("subheading")
            marked(row["sentence"], [_place(name, row["sentence"]) for name in link])
            with box("toolbar small muted"):
                user_text(row["document"])
                if row["polarity"] == "negative":
                    ui.label("negative").classes("tag bad")

    async def _extract(self) -> None:
        if self.session.is_running("extract"):
            ui.notify("An extraction is still running")
        elif request := await ask_request(self.session, self.store.value):
            self.session.start("extract", self._fill_store(request))

    async def _fill_store(self, request: ExtractionRequest) -> None:
        with self._progress.running("Extracting"):
            job = partial(fill, self.session.project.root, request)
            ui.notify(await self.session.in_process(job, self._progress))
        if request.store == self.store.value:
            await self.open()
        pick(self.store, request.store)


def _laid_out(source: Path, filters: Filters) -> EventMap:
    found = event_map(source, **vars(filters))
    _ = found.layout
    return found


def _place(name: str, sentence: str) -> tuple[int, int]:
    """Where a sentence has an entity's name, or at least the first half of its words."""
    words = list(map(re.escape, name.split()))
    for count in range(len(words), (len(words) - 1) // 2, -1):
        pattern = r"\s+".join(words[:count])
        if found := re.search(rf"(?<!\w){pattern}(?!\w)", sentence, re.IGNORECASE):
            return found.span()
    return 0, 0


def _why_empty(found: EventMap) -> tuple[str, str]:
    if found.support > 1 or found.polarity or found.entity:
        return "No link passes these filters", "Lower the support, or show every polarity."
    return "These events link no entities", "A link needs two names in the slots of one record."


def _positive(text: str | None, usual: int) -> int:
    return max(1, int(text[:9])) if text and text.isdecimal() else usual


def draw_map(
    found: EventMap,
    chosen: Link | None,
    on_entity: Callable[[str], object],
    on_link: Callable[[Link], object],
) -> Drawing:
    layout = found.layout
    support = {(a, b): int(n) for a, b, n, _ in found.links.itertuples(index=False, name=None)}
    mentions = dict(zip(found.entities["entity"], found.entities["mentions"], strict=True))
    lines = [
        _line(line, n, support[line[:2]], {*line[:2]} == {*(chosen or ())})
        for n, line in enumerate(layout.lines)
    ]
    boxes = [_box(b, len(lines) + n, int(mentions[b.entity])) for n, b in enumerate(layout.boxes)]

    def pick(number: int) -> object:
        if number < len(lines):
            return on_link(layout.lines[number][:2])
        return on_entity(layout.boxes[number - len(lines)].entity)

    return Drawing(layout.width, layout.height, lines + boxes, pick).classes("grow event-map")


def legend(found: EventMap) -> None:
    with box("toolbar small muted map-legend"):
        for slot, colour in found.layout.fills.items():
            user_text(slot, "tag").style(f"background: {colour}; color: {INK}")
        ui.label("Larger: more mentions. Darker: more documents.")
        if any(line.dashed for line in found.layout.lines):
            ui.label("Denied or called off").classes("denied")


def _line(line: Line, number: int, support: int, chosen: bool) -> Shape:
    ends = {"x1": line.x1, "y1": line.y1, "x2": line.x2, "y2": line.y2}
    name = printable(f"{line.source} – {line.target}")
    dashes = "7 5" if line.dashed else "none"
    parts = [
        shape("title", f"{name}: {counted(support, 'document')}"),
        shape("line", **ends, class_="halo"),
        shape("line", **ends, stroke=line.colour, stroke_width=line.width, stroke_dasharray=dashes),
    ]
    classes = "link chosen" if chosen else "link"
    return shape("g", parts, pick=number, aria_label=name, class_=classes)


def _box(entity: Box, number: int, mentions: int) -> Shape:
    x, y, font, middle = entity.x, entity.y, entity.font, (len(entity.lines) - 1) / 2
    size = {"width": entity.width, "height": entity.height, "rx": font / 2}
    parts = [
        shape("title", f"{entity.entity}: {counted(mentions, 'mention')}"),
        shape("rect", x=x - entity.width / 2, y=y - entity.height / 2, fill=entity.fill, **size),
    ]
    for n, text in enumerate(entity.lines):
        baseline = y + font * (LINE_SPACING * (n - middle) + 0.35)
        parts.append(shape("text", text, x=x, y=baseline, font_size=font))
    classes = "entity chosen" if entity.focus else "entity"
    return shape("g", parts, pick=number, aria_label=printable(entity.entity), class_=classes)
