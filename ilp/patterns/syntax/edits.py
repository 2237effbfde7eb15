"""Changes to one element of a rule file, which leave every other byte alone."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from ilp.patterns.syntax.grammar import COMMENT
from ilp.patterns.syntax.tree import Node
from prolog.errors import SortalError

_STATEMENTS = ("rule", "class", "setting", "declaration", "block")
_SEPARATORS = {"call": ",", "head": ",", "choice": "|", "both": "&", "actions": ";"}


class Edit(NamedTuple):
    start: int
    end: int
    text: str


def apply(text: str, edits: Iterable[Edit]) -> str:
    """The text after some edits, whose offsets all count from before any of them."""
    pieces, at = [], 0
    for edit in sorted(edits, key=lambda edit: edit[:2]):
        if edit.start < at:
            raise SortalError("two edits change the same text", remedy="Apply them one at a time.")
        pieces += [text[at : edit.start], edit.text]
        at = edit.end
    return "".join([*pieces, text[at:]])


def shifted(edits: Iterable[Edit], made: tuple[Edit, ...]) -> tuple[Edit, ...]:
    """Some edits at their places after others have been made, or none if they collide."""
    moved = []
    for edit in edits:
        rivals = (other for other in made if other.start < other.end or edit.start < edit.end)
        if any(other.start <= edit.end and edit.start <= other.end for other in rivals):
            return ()
        shift = sum(len(m.text) - (m.end - m.start) for m in made if m.end <= edit.start)
        moved.append(Edit(edit.start + shift, edit.end + shift, edit.text))
    return tuple(moved)


def replace(node: Node, text: str) -> Edit:
    """Put other text in an element's place. A bias annotation after it stays."""
    return Edit(node.start, node.end, text)


def insert(parent: Node, index: int, text: str) -> Edit:
    """Make `text` the child number `index` of a sequence, class, call, block or the like."""
    children, source = parent.children, parent.source.text
    if not children:
        closed = parent.kind in ("class", "call", "actions")
        gap = "\n" if parent.kind == "file" else " "
        return Edit(parent.end - closed, parent.end - closed, gap + text)
    neighbour = children[min(index, len(children) - 1)]
    gap = {"choice": " | ", "both": " & "}.get(parent.kind, _SEPARATORS.get(parent.kind, "") + " ")
    if parent.kind in ("file", "block"):
        if neighbour.kind not in _STATEMENTS:
            return Edit(parent.end - 1, parent.end - 1, text + "\n")
        before = source[source.rfind("\n", 0, neighbour.start) + 1 : neighbour.start]
        gap = "\n" + (before if before.isspace() else "")
    if index < len(children):
        return Edit(neighbour.start, neighbour.start, text + gap)
    remark = re.compile(r"[ \t]*//[^\n]*").match(source, neighbour.stop)
    at = remark.end() if remark and gap.startswith("\n") else neighbour.stop
    return Edit(at, at, gap + text)


def delete(parent: Node, node: Node) -> Edit:
    """Remove a child with its bias, its separator and its line, if it has one to itself."""
    source, siblings = node.source.text, parent.children
    start, end, index = node.start, node.stop, siblings.index(node)
    if parent.kind in _SEPARATORS and len(siblings) > 1:
        last = index == len(siblings) - 1
        start, end = (siblings[index - 1].stop, end) if last else (start, siblings[index + 1].start)
        between = source[start : node.start] + source[node.stop : end]
        return Edit(start, end, "".join(f" {c}\n" for c in re.findall(COMMENT, between)))
    line_start = source.rfind("\n", 0, start) + 1
    rest = re.compile(r"[ \t]*\r?\n").match(source, end)
    if not source[line_start:start].strip():
        return Edit(line_start, rest.end(), "") if rest else Edit(start, end, "")
    spaced = source[start - 1] == " " and source[end : end + 1] in tuple(" \n;,)")
    return Edit(start - spaced, end, "" if spaced or source[start - 1] in " (" else " ")


def parent_of(root: Node, node: Node) -> Node:
    """The node under `root` that has this one as a child."""
    while node not in root.children:
        root = next(c for c in root.children if c.start <= node.start and node.end <= c.end)
    return root
