"""A map as boxes and lines, in pixels from the top left. The image and the browser both draw it.

Each connected component is laid out by stress majorization (Gansner, Koren and North, 2004) from a
fixed start, so nothing is random. networkx's Kamada-Kawai layout minimises the same stress, but is
slower. Boxes are then pushed off each other and off the lines, and the components are packed.
"""

import textwrap
import unicodedata
from collections.abc import Sequence
from math import log
from typing import NamedTuple

import networkx as nx
import numpy as np
from pandas import DataFrame

from prolog.errors import SortalError
from prolog.interning import Floats, Ids

MOST_LINKS = 300
MARGIN = 24.0
LINE_SPACING = 1.2
INK = "#1c2733"
_FONTS = 12.0, 21.0
_FILLS = "#dcebfa", "#fdeccf", "#dff2e1", "#eee3f7", "#fbe2e4", "#d9f1f0"
_PLAIN = "#eceff2"
_SHADES = {False: ((170, 183, 197), (20, 42, 72)), True: ((232, 160, 150), (150, 24, 20))}

GAP = 14.0  # Between boxes, in pixels.
LINKED_GAP = 36.0  # Between linked boxes.
COMPONENT_GAP = 40.0
LINK = 92.0  # The height of an upright link.
STRETCH = np.array([1.75, 1.0])  # Labels are wide.
ASPECT = 1.5
_ROUNDS = 60


class Box(NamedTuple):
    entity: str
    lines: tuple[str, ...]
    x: float  # Of the centre.
    y: float
    width: float
    height: float
    font: float  # Larger for more mentions.
    fill: str  # By slot.
    focus: bool


class Line(NamedTuple):
    source: str
    target: str
    x1: float
    y1: float
    x2: float
    y2: float
    width: float
    colour: str  # Darker for more support.
    dashed: bool  # At least half of its documents deny the event or call it off.


class Layout(NamedTuple):
    """Draw the lines in order, and the boxes over them."""

    width: float
    height: float
    boxes: list[Box]
    lines: list[Line]
    fills: dict[str, str]  # The colour of each slot.


def lay_out(entities: DataFrame, links: DataFrame, focus: str | None) -> Layout:
    if len(links) > MOST_LINKS:
        cause = f"{len(links):,} links are too many to draw: the limit is {MOST_LINKS}"
        raise SortalError(cause, remedy="Ask for fewer, or write a .graphml file.")
    names, mentions = entities["entity"].tolist(), entities["mentions"].tolist()
    fills = dict(zip(sorted({*entities["slot"]}), _FILLS, strict=False))
    labels = [_label(name) for name in names]
    fonts = [_between(*_FONTS, _share(count, min(mentions), max(mentions))) for count in mentions]
    sizes = np.array(list(map(_size, labels, fonts))).reshape(-1, 2)
    number = {name: at for at, name in enumerate(names)}
    pairs = [(number[a], number[b]) for a, b in zip(links["source"], links["target"], strict=True)]
    centres = _place_boxes(sizes, pairs) + MARGIN
    x, y = centres.T.tolist()
    colours = [fills.get(slot, _PLAIN) for slot in entities["slot"]]
    columns = names, labels, x, y, *sizes.T.tolist(), fonts, colours, [n == focus for n in names]
    boxes = list(map(Box._make, zip(*columns, strict=True)))
    most, lines = max(links["support"], default=1), []
    for (a, b), support, negative in zip(pairs, links["support"], links["negative"], strict=True):
        dashed = bool(2 * negative >= support)
        ends = names[a], names[b], x[a], y[a], x[b], y[b]
        lines.append((support, Line(*ends, *stroke(support, most, dashed), dashed)))
    width, height = ((centres + sizes / 2).max(axis=0, initial=0) + MARGIN).tolist()
    return Layout(width, height, boxes, [line for _, line in sorted(lines)], fills)


def stroke(support: int, most: int, dashed: bool = False) -> tuple[float, str]:
    """The width and colour of a link."""
    share = _share(support, 1, most)
    channels = (round(_between(*ends, share)) for ends in zip(*_SHADES[dashed], strict=True))
    return _between(1.6, 4.5, share), "#" + "".join(f"{channel:02x}" for channel in channels)


def text_width(text: str, font: float) -> float:
    """An estimate for DejaVu Sans, which is wider than most fonts."""
    return font * sum(map(_advance, text))


def _advance(character: str) -> float:
    if unicodedata.east_asian_width(character) in "WF" or character in "mwMW@%…":
        return 1.0
    if character in " iljftrI.,'-()/":
        return 0.35
    return 0.72 if character.isupper() else 0.62


def _share(count: int, least: int, most: int) -> float:
    """Where a count lies from 0 to 1 on a log scale. A narrow range uses only part of it."""
    return log(count / least) / log(max(most / least, 4))


def _between(low: float, high: float, share: float) -> float:
    return round(low + (high - low) * share, 1)


def _label(name: str) -> tuple[str, ...]:
    """Up to three lines of about equal length."""
    shown = "".join(c if c.isprintable() else "\ufffd" for c in name)
    longest = min(max(map(len, shown.split()), default=1), 22)
    for width in range(max(longest, len(shown) // 2 if len(shown) > 16 else 16), 23):
        if len(lines := textwrap.wrap(shown, width)) <= 2:
            return tuple(lines)
    return tuple(textwrap.wrap(shown, 22, max_lines=3, placeholder="…"))


def _size(lines: Sequence[str], font: float) -> tuple[float, float]:
    width = max(text_width(line, font) for line in lines)
    return round(width + 1.3 * font, 1), round(font * (LINE_SPACING * len(lines) + 0.7), 1)


def _place_boxes(sizes: Floats, links: Sequence[tuple[int, int]]) -> Floats:
    """The centre of each box, given a row with its width and height. The corner is at 0, 0."""
    graph = nx.Graph(links)
    parts = sorted(map(sorted, nx.connected_components(graph)), key=lambda p: (-len(p), p[0]))
    centres, extents = np.zeros_like(sizes), []
    for part in parts:
        number = {node: at for at, node in enumerate(part)}
        own = np.array([(number[a], number[b]) for a, b in links if a in number])
        points = _place_component(sizes[part], own)
        centres[part] = points - (points - sizes[part] / 2).min(axis=0)
        extents.append((centres[part] + sizes[part] / 2).max(axis=0) + COMPONENT_GAP)
    for part, corner in zip(parts, _pack(np.array(extents).reshape(-1, 2)), strict=True):
        centres[part] += corner
    return centres.round(1)


def _place_component(sizes: Floats, links: Ids) -> Floats:
    distances = _distances(len(sizes), links)
    if len(links) < len(sizes) <= 4 and np.bincount(links.ravel()).max() <= 2:
        order, points = distances[distances[0].argmax()].argsort(), np.zeros_like(sizes)
        points[order, 0] = np.cumsum(sizes[order, 0] + LINK / 2) - sizes[order, 0] / 2
        return points  # A short chain is a row.
    gaps = np.full((len(sizes), len(sizes), 1), GAP)
    gaps[links[:, 0], links[:, 1]] = gaps[links[:, 1], links[:, 0]] = LINKED_GAP
    room = (sizes[:, None] + sizes) / 2 + gaps
    points = _minimise_stress(distances)
    points -= points.mean(axis=0)
    (xx, xy), (_, yy) = points.T @ points
    angle = np.arctan2(round(2 * xy, 3), round(xx - yy, 3)) / 2
    points = points @ [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]] * STRETCH
    for _ in range(_ROUNDS):
        push = _separation(points, room) + _push_off_links(points, sizes, links)
        if not push.any():
            break
        points += push.clip(-GAP, GAP)
    while (push := _separation(points, room)).any():
        points = (points + push.clip(-GAP, GAP)) * 1.01
    return np.asarray(points)


def _distances(count: int, links: Ids) -> Floats:
    """Shortest paths. The links of a node of high degree are longer, to leave room around it."""
    lengths = LINK * np.maximum(1, np.sqrt(np.bincount(links.ravel())[links].max(axis=1) / 6))
    graph = nx.Graph([(a, b, {"weight": n}) for (a, b), n in zip(links, lengths, strict=True)])
    return np.asarray(nx.floyd_warshall_numpy(graph, range(count)))


def _minimise_stress(distances: Floats) -> Floats:
    """Stress majorization. It starts from two axes, each between nodes that are far apart."""
    count = len(distances)
    pivots = [int(distances[0].argmax())]
    for _ in range(3):
        pivots.append(int(distances[pivots].min(axis=0).argmax()))
    turns = 2.4 * np.arange(count)
    points = (distances[pivots[::2]] - distances[pivots[1::2]]).T / 2
    points = points + GAP * np.column_stack([np.cos(turns), np.sin(turns)])
    weights = 1 / (distances + np.eye(count)) ** 2 - np.eye(count)
    inverse = np.linalg.inv(np.diag(weights.sum(axis=1)) - weights + 1 / LINK**2)
    for _ in range(3 * _ROUNDS):
        apart = np.hypot(*(axis[:, None] - axis for axis in points.T))
        pull = weights * distances / np.maximum(apart, 1e-6)
        points = inverse @ (pull.sum(axis=1)[:, None] * points - pull @ points)
    return np.asarray(points.round(2))


def _separation(points: Floats, room: Floats) -> Floats:
    """The push that separates overlapping boxes, along the axis on which they overlap least."""
    offset = points[:, None] - points
    overlap = room - abs(offset)
    one, other = np.nonzero((overlap > 0).all(axis=2) & ~np.eye(len(points), dtype=bool))
    axis = overlap[one, other].argmin(axis=1)
    away = np.sign(offset[one, other, axis] + 1e-6 * np.sign(one - other))
    push = np.zeros_like(points)
    np.add.at(push, (one, axis), away * (overlap[one, other, axis] / 2 + 1))
    return push


def _push_off_links(points: Floats, sizes: Floats, links: Ids) -> Floats:
    """A box that lies on a link between two others would seem to be linked to them."""
    start, along = points[links[:, 0]], points[links[:, 1]] - points[links[:, 0]]
    length = np.maximum(np.hypot(*along.T), 1e-6)
    normal = along[:, ::-1] * [-1, 1] / length[:, None]
    share = (points @ along.T - (start * along).sum(axis=1)) / length**2
    side = points @ normal.T - (start * normal).sum(axis=1)
    depth = (sizes / 2 + GAP / 3) @ abs(normal.T) - abs(side)
    hit = (depth > 0) & (share > 0.05) & (share < 0.95)
    force = hit * np.where(side < 0, -1, 1) * (depth / 3 + 1)
    push = force @ normal
    for end, lever in (0, 1 - share), (1, share):
        np.add.at(push, links[:, end], -(force * lever).sum(axis=0)[:, None] * normal / 2)
    return np.asarray(push)


def _pack(extents: Floats) -> Floats:
    """The corners of rectangles, on the smallest page of the wanted shape that is found."""
    widths = np.sqrt(ASPECT * extents.prod(axis=1).sum()) * np.linspace(0.9, 1.4, 11)
    pages = [_fill_page(extents, max([width, *extents[:, 0]])) for width in widths]
    return min(pages, key=lambda page: max((page + extents).max(axis=0, initial=0) * [1, ASPECT]))


def _fill_page(extents: Floats, width: float) -> Floats:
    """Each rectangle goes to the highest free place of a page, and then to the leftmost."""
    skyline, corners = np.zeros(int(width / 10) + 2), []
    for wide, high in extents:
        cells = int(wide / 10) + 1
        tops = np.lib.stride_tricks.sliding_window_view(skyline, cells).max(axis=1)
        left = int(tops.argmin())
        corners.append((10.0 * left, float(tops[left])))
        skyline[left : left + cells] = tops[left] + high
    return np.array(corners).reshape(-1, 2)
