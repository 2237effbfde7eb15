"""The inverted subtree of a token: its ancestors in the outline, and the nodes beside them."""

from collections.abc import Iterator

import numpy as np

from case_frames.outline import Node
from ilp.tagging.features import Feature, Values
from ilp.tagging.page import Page
from prolog.interning import Ids

ANCESTORS = 3
_BLOCKS = "paragraph", "field", "element"


def scale(count: int) -> int:
    """Small counts as they are, and larger ones by their power of two."""
    return count if count < 5 else 1 << (count - 1).bit_length()


def inverted_subtree(page: Page) -> Iterator[Feature]:
    """A node is known by its kind, its head word and its place among its siblings."""
    nodes = page.outline.nodes
    parent = np.array([*(-1 if n.parent is None else n.parent for n in nodes), -1], np.intp)
    before, after, place = _siblings(page)
    heads = Values.of(_heads(page))
    kinds = Values.of(node.kind if node.kind == "token" else _kind(node) for node in nodes)
    places = Values.of(map(scale, place.tolist()))
    tokens = node = np.array(page.outline.tokens, np.intp)
    for height in range(1, ANCESTORS + 1):
        node, name = parent[node], f"ancestor{height}"
        yield f"{name}_place", places.at(node)
        yield f"{name}_head", heads.at(node)
        yield name, kinds.at(node)
        yield f"{name}_before", heads.at(before[node])
        yield f"{name}_after", heads.at(after[node])
        if height == 1:
            yield f"{name}_two_before", heads.at(before[before[node]])
    for kind in _BLOCKS:
        node = _nearest(nodes, kind)[tokens]
        yield f"{kind}_before", heads.at(before[node])
        yield kind, (places if kind == "paragraph" else kinds).at(node)


def _kind(node: Node) -> str:
    classes = dict(node.attributes).get("class", "")
    return f"{node.name}.{classes}" if classes else node.name


def _siblings(page: Page) -> tuple[Ids, Ids, Ids]:
    """The nodes before and after each, and its place. A last row serves for the node -1."""
    before, after, place = np.full((3, len(page.outline.nodes) + 1), -1)
    for children in page.outline.children:
        if children:
            before[children[1:]], after[children[:-1]] = children[:-1], children[1:]
            place[children] = range(len(children))
    return before, after, place


def _heads(page: Page) -> list[str]:
    """A node with no head word of its own has that of its first child."""
    nodes, children, words = page.outline.nodes, page.outline.children, page.analysis.words
    heads = [""] * len(nodes)
    for number, node in reversed(list(enumerate(nodes))):
        if node.kind == "token":
            heads[number] = node.name.lower()
        elif node.head is not None:
            heads[number] = words[node.head].lemma
        elif children[number]:
            heads[number] = heads[children[number][0]]
    return heads


def _nearest(nodes: tuple[Node, ...], kind: str) -> Ids:
    """For each node, the lowest of a kind that holds it."""
    nearest: list[int] = []
    for number, node in enumerate(nodes):
        inherited = -1 if node.parent is None else nearest[node.parent]
        nearest.append(number if node.kind == kind else inherited)
    return np.array(nearest, np.intp)
