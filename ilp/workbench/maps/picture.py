"""An event map's layout, drawn so that its entities and links can be clicked."""

from collections.abc import Callable

from nicegui import ui

from ilp.maps.events import EventMap
from ilp.maps.layout import INK, LINE_SPACING, Box, Line
from ilp.workbench.documents.text_view import shown
from ilp.workbench.shell.drawing import Drawing, Shape, shape
from ilp.workbench.shell.widgets import box
from prolog.legible import counted

Link = tuple[str, str]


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
            ui.label(shown(slot)).classes("tag").style(f"background: {colour}; color: {INK}")
        ui.label("Larger: more mentions. Darker: more documents.")
        if any(line.dashed for line in found.layout.lines):
            ui.label("Denied or called off").classes("denied")


def _line(line: Line, number: int, support: int, chosen: bool) -> Shape:
    ends = {"x1": line.x1, "y1": line.y1, "x2": line.x2, "y2": line.y2}
    name = shown(f"{line.source} – {line.target}")
    dashes = "7 5" if line.dashed else "none"
    parts = [
        shape("title", f"{name}: {counted(support, 'document')}"),
        shape("line", (), **ends, class_="halo"),
        shape(
            "line", (), **ends, stroke=line.colour, stroke_width=line.width, stroke_dasharray=dashes
        ),
    ]
    return shape("g", parts, pick=number, aria_label=name, class_="link" + " chosen" * chosen)


def _box(entity: Box, number: int, mentions: int) -> Shape:
    x, y, font, middle = entity.x, entity.y, entity.font, (len(entity.lines) - 1) / 2
    size = {"width": entity.width, "height": entity.height, "rx": font / 2}
    parts = [
        shape("title", f"{entity.entity}: {counted(mentions, 'mention')}"),
        shape(
            "rect", (), x=x - entity.width / 2, y=y - entity.height / 2, fill=entity.fill, **size
        ),
        *(
            shape(
                "text", text, x=x, y=y + font * (LINE_SPACING * (n - middle) + 0.35), font_size=font
            )
            for n, text in enumerate(entity.lines)
        ),
    ]
    classes = "entity" + " chosen" * entity.focus
    return shape("g", parts, pick=number, aria_label=shown(entity.entity), class_=classes)
