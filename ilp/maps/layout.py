"""A map as boxes and lines, in pixels from the top left. The image and the browser both draw it."""

import textwrap
import unicodedata
from collections.abc import Sequence
from math import log
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ilp.maps.placement import place
from prolog.errors import SortalError

if TYPE_CHECKING:
    from pandas import DataFrame

MOST_LINKS = 300
MARGIN = 24.0
LINE_SPACING = 1.2
INK = "#1c2733"
_FONTS = 12.0, 21.0
_FILLS = "#dcebfa", "#fdeccf", "#dff2e1", "#eee3f7", "#fbe2e4", "#d9f1f0"
_PLAIN = "#eceff2"
_SHADES = {False: ((170, 183, 197), (20, 42, 72)), True: ((232, 160, 150), (150, 24, 20))}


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


def lay_out(entities: "DataFrame", links: "DataFrame", focus: str | None) -> Layout:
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
    centres = place(sizes, pairs) + MARGIN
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
    """About that of DejaVu Sans, which is wider than most fonts."""
    return font * sum(map(_advance, text))


def _advance(character: str) -> float:
    if unicodedata.east_asian_width(character) in "WF" or character in "mwMW@%…":
        return 1.0
    if character in " iljftrI.,'-()/":
        return 0.35
    return 0.72 if character.isupper() else 0.62


def _share(count: int, least: int, most: int) -> float:
    """On a logarithmic scale, on which a small range stays small."""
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
