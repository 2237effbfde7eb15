"""The context representation: each token's own features, and those of the tree around it.

Order matters, as feature combination pairs a feature with the few before it.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import TypeAlias

import numpy as np

from case_frames.outline import Node
from ilp.tagging.features import Feature, Page, Values
from prolog.errors import SortalError, check_choice
from prolog.interning import Ids
from sorts import Hierarchy

ANCESTORS = 3
_BLOCKS = "paragraph", "field", "element"

Context: TypeAlias = Callable[[Page], Iterable[Feature]]

SORT_DEPTHS = 3, 5, 7
MOST_OWN_SORTS = 3
MOST_ROLES = 4


def scale(count: int) -> int:
    """Small counts as they are, and larger ones by their power of two."""
    return count if count < 5 else 1 << (count - 1).bit_length()


def inverted_subtree(page: Page) -> Iterator[Feature]:
    """Features of a token's ancestors in the outline, and of the nodes beside them.

    A node is described by its kind, its head word and its place among its siblings.
    """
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


@dataclass(frozen=True)
class TreeContext:
    """The features of every one of `SOURCES` that is not in `without`."""

    without: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for source in self.without:
            check_choice("source of information", source, SOURCES)
        if SOURCES.keys() <= set(self.without):
            raise SortalError("no source of information is left", remedy="Keep at least one.")

    def __call__(self, page: Page) -> Iterator[Feature]:
        for name, source in SOURCES.items():
            if name not in self.without:
                yield from source(page)


def _form(page: Page) -> Iterator[Feature]:
    lower = page.tokens.lower
    yield "prefix", Values.of(text[:3] for text in lower)
    yield "suffix", Values.of(text[-3:] for text in lower)
    yield "length", Values.of(scale(len(text)) for text in lower)
    yield "word", page.words
    yield "shape", page.shapes


def _neighbours(page: Page) -> Iterator[Feature]:
    for distance in -1, 1, -2, 2:
        yield f"word{distance:+}", page.words.at(page.neighbour(distance))
        yield f"shape{distance:+}", page.shapes.at(page.neighbour(distance))
    for distance in -3, -4, 3, 4:
        yield f"word{distance:+}", page.words.at(page.neighbour(distance))
    # The context of a word's first occurrence is evidence about the later ones too.
    first: dict[str, int] = {}
    earliest = np.array([first.setdefault(t, n) for n, t in enumerate(page.tokens.lower)], np.intp)
    times = np.bincount(earliest)[earliest]
    yield "is_repeat", Values.of(earliest < page.places)
    yield "times", Values.of(map(scale, times.tolist()))
    for distance in -2, -1, 1:
        yield f"first_use{distance:+}", page.words.at(page.neighbour(distance)).at(earliest)


def _layout(page: Page) -> Iterator[Feature]:
    tokens = page.tokens
    line, openers = tokens.ordinal(tokens.starts_line) - 1, np.flatnonzero(tokens.starts_line)
    opener, sizes = openers[line], np.bincount(line)
    before = np.minimum(tokens.breaks_before + 2 * tokens.starts_document, 2)
    gaps = np.minimum(tokens.start - np.append(0, tokens.end[:-1]) - tokens.breaks_before, 2)
    spaces = Values.of(f"{a} lines {b} spaces" for a, b in zip(before, gaps, strict=True))
    yield "line_number", Values.of(map(scale, range(len(sizes)))).at(line)
    yield "opener_above", page.words.at(np.append(-1, openers)[line])
    yield "opener_below", page.words.at(np.append(openers, -1)[line + 1])
    yield "indent", spaces.at(opener)
    yield "line_length", Values.of(map(scale, sizes.tolist())).at(line)
    yield "line_opener", page.words.at(opener)
    yield "place_in_line", Values.of(map(scale, (page.places - opener).tolist()))
    yield "space_before", spaces
    yield "space_after", spaces.at(page.neighbour(1))


def _syntax(page: Page) -> Iterator[Feature]:
    words = page.analysis.words
    tags, entities = page.of_word(lambda word: word.tag), page.of_word(lambda word: word.entity)
    for distance in -1, 1:
        yield f"entity_type{distance:+}", entities.at(page.neighbour(distance))
        yield f"tag{distance:+}", tags.at(page.neighbour(distance))
    yield "tag", tags
    yield (
        "entity_type",
        page.of_word(lambda word: word.entity and word.entity + "+" * word.begins_entity),
    )
    yield "lemma", page.of_word(lambda word: word.lemma)
    yield "dependency", page.of_word(lambda word: word.dep)
    yield "governor", page.of_word(lambda word: words[word.head].lemma)


@lru_cache(maxsize=2)
def _own_sorts(hierarchy: Hierarchy) -> frozenset[str]:
    return frozenset(hierarchy.own_sorts)


def _sorts(page: Page) -> Iterator[Feature]:
    hierarchy, users = page.hierarchy, _own_sorts(page.hierarchy)

    @cache
    def levels(sorts: tuple[str, ...]) -> tuple[str, ...]:
        """The first sort's ancestors at some depths, then itself, then the user's own sorts."""
        above = hierarchy.closure(sorts[0]) if sorts else ("",)
        at = {hierarchy.depth(sort): sort for sort in above if sort}
        own = [s for sort in sorts for s in hierarchy.closure(sort) if s in users]
        general = (at.get(depth, "") for depth in SORT_DEPTHS)
        return *general, above[0], *_padded(own, MOST_OWN_SORTS)

    tokens = list(map(levels, page.tokens.sorts(hierarchy)))
    mentions = [levels(mention.sorts) for mention in page.analysis.mentions]
    first = len(SORT_DEPTHS)
    own = range(first + 1, first + 1 + MOST_OWN_SORTS)
    yield from (("sort", Values.of(row[n] for row in tokens)) for n in (*own, *range(first + 1)))
    yield "part", page.part
    for level in 1, first, *own:
        yield "mention_sort", Values.of(row[level] for row in mentions).at(page.mention)


def _frames(page: Page) -> Iterator[Feature]:
    """The roles and links of a token's mention, and of the other mentions of the same thing."""
    analysis, mentions = page.analysis, page.analysis.mentions
    own: dict[int, list[str]] = defaultdict(list)
    shared: dict[int, list[str]] = defaultdict(list)
    roles = [(m, f"{role} of {f.predicate}") for f in analysis.frames for role, m in f.roles]
    roles += [
        (dependent, f"{marker} {analysis.words[mentions[governor].head].lemma}")
        for governor, marker, dependent in analysis.links
    ]
    for mention, role in roles:
        own[mention].append(role)
        shared[mentions[mention].entity].append(role)
    counts = Counter(mention.entity for mention in mentions)
    names = dict.fromkeys(mention.entity for mention in mentions if mention.kind == "name")
    rank = {entity: min(number, 4) for number, entity in enumerate(names)}
    kinds = (f"{m.kind} {'main' if m.entity == n else 'alias'}" for n, m in enumerate(mentions))
    kind = Values.of(kinds).at(page.mention)
    yield "mentions", Values.of(scale(counts[n]) for n in range(len(mentions))).at(page.entity)
    yield "name_rank", Values.of(rank.get(n, "") for n in range(len(mentions))).at(page.entity)
    yield "part", page.part
    yield "mention_kind", kind
    yield from (("role", v.at(page.mention)) for v in _sets(own, len(mentions), 2))
    for number, values in enumerate(_sets(shared, len(mentions), 2 * MOST_ROLES)):
        if number % MOST_ROLES == 0:
            yield "mention_kind", kind
        yield "alias_role", values.at(page.entity)


def _sets(sets: dict[int, list[str]], things: int, most: int) -> Iterator[Values]:
    """The first few members of each thing's set."""
    rows = [_padded(sets[number], most) for number in range(things)]
    return (Values.of(row[column] for row in rows) for column in range(most))


def _padded(members: Iterable[str], size: int) -> list[str]:
    return [*dict.fromkeys(members), *[""] * size][:size]


SOURCES: dict[str, Context] = {
    "layout": _layout,
    "form": _form,
    "neighbours": _neighbours,
    "syntax": _syntax,
    "tree": inverted_subtree,
    "sorts": _sorts,
    "frames": _frames,
}
