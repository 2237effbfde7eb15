"""Places for the boxes of a graph: linked ones near each other, and none on top of another.

Each connected part is laid out by stress majorization (Gansner, Koren and North, 2004) from a
fixed start, so nothing is random. The parts are then packed, the largest first.
"""

from collections.abc import Sequence

import numpy as np

from prolog.interning import Floats, Ids

GAP = 14.0  # Between boxes, in pixels.
SHOWN = 36.0  # Between linked boxes.
PART_GAP = 40.0
LINK = 92.0  # The height of an upright link.
STRETCH = np.array([1.75, 1.0])  # Labels are wide.
ASPECT = 1.5
_ROUNDS = 60


def place(sizes: Floats, links: Sequence[tuple[int, int]]) -> Floats:
    """The centre of each box, given a row with its width and height. The corner is at 0, 0."""
    import networkx as nx

    graph = nx.Graph(links)
    parts = sorted(map(sorted, nx.connected_components(graph)), key=lambda p: (-len(p), p[0]))
    centres, extents = np.zeros_like(sizes), []
    for part in parts:
        number = {node: at for at, node in enumerate(part)}
        own = np.array([(number[a], number[b]) for a, b in links if a in number])
        points = _part(sizes[part], own)
        centres[part] = points - (points - sizes[part] / 2).min(axis=0)
        extents.append((centres[part] + sizes[part] / 2).max(axis=0) + PART_GAP)
    for part, corner in zip(parts, _packed(np.array(extents).reshape(-1, 2)), strict=True):
        centres[part] += corner
    return centres.round(1)


def _part(sizes: Floats, links: Ids) -> Floats:
    distances = _distances(len(sizes), links)
    if len(links) < len(sizes) <= 4 and np.bincount(links.ravel()).max() <= 2:
        order, points = distances[distances[0].argmax()].argsort(), np.zeros_like(sizes)
        points[order, 0] = np.cumsum(sizes[order, 0] + LINK / 2) - sizes[order, 0] / 2
        return points  # A short chain is a row.
    gaps = np.full((len(sizes), len(sizes), 1), GAP)
    gaps[links[:, 0], links[:, 1]] = gaps[links[:, 1], links[:, 0]] = SHOWN
    room = (sizes[:, None] + sizes) / 2 + gaps
    points = _unstressed(distances)
    points -= points.mean(axis=0)
    (xx, xy), (_, yy) = points.T @ points
    angle = np.arctan2(round(2 * xy, 3), round(xx - yy, 3)) / 2
    points = points @ [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]] * STRETCH
    for _ in range(_ROUNDS):
        push = _apart(points, room) + _off_links(points, sizes, links)
        if not push.any():
            break
        points += push.clip(-GAP, GAP)
    while (push := _apart(points, room)).any():
        points = (points + push.clip(-GAP, GAP)) * 1.01
    return np.asarray(points)


def _distances(count: int, links: Ids) -> Floats:
    """The links of a busy entity are longer, which leaves room for its neighbours."""
    import networkx as nx

    lengths = LINK * np.maximum(1, np.sqrt(np.bincount(links.ravel())[links].max(axis=1) / 6))
    graph = nx.Graph([(a, b, {"weight": n}) for (a, b), n in zip(links, lengths, strict=True)])
    return np.asarray(nx.floyd_warshall_numpy(graph, range(count)))


def _unstressed(distances: Floats) -> Floats:
    """The start has two axes, each between entities that are far apart."""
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


def _apart(points: Floats, room: Floats) -> Floats:
    """Boxes that overlap move the shorter way out."""
    offset = points[:, None] - points
    overlap = room - abs(offset)
    one, other = np.nonzero((overlap > 0).all(axis=2) & ~np.eye(len(points), dtype=bool))
    axis = overlap[one, other].argmin(axis=1)
    away = np.sign(offset[one, other, axis] + 1e-6 * np.sign(one - other))
    push = np.zeros_like(points)
    np.add.at(push, (one, axis), away * (overlap[one, other, axis] / 2 + 1))
    return push


def _off_links(points: Floats, sizes: Floats, links: Ids) -> Floats:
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


def _packed(extents: Floats) -> Floats:
    """The corners of rectangles, on the smallest page of the wanted shape that is found."""
    widths = np.sqrt(ASPECT * extents.prod(axis=1).sum()) * np.linspace(0.9, 1.4, 11)
    pages = [_filled(extents, max([width, *extents[:, 0]])) for width in widths]
    return min(pages, key=lambda page: max((page + extents).max(axis=0, initial=0) * [1, ASPECT]))


def _filled(extents: Floats, width: float) -> Floats:
    """Each rectangle goes to the highest free place of a page, and then to the leftmost."""
    skyline, corners = np.zeros(int(width / 10) + 2), []
    for wide, high in extents:
        cells = int(wide / 10) + 1
        tops = np.lib.stride_tricks.sliding_window_view(skyline, cells).max(axis=1)
        left = int(tops.argmin())
        corners.append((10.0 * left, float(tops[left])))
        skyline[left : left + cells] = tops[left] + high
    return np.array(corners).reshape(-1, 2)
