"""What the Revision page asks of the worker, which keeps the last reviser open between jobs."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

import ilp
from case_frames.corpus.listing import is_left_out
from ilp.revision.elements import Element, Example
from ilp.revision.proposals import Proposal
from ilp.revision.revise import Reviser
from ilp.tasks.formats.read_task import is_task
from ilp.workbench.shell.project import DEEPEST, project_at

if TYPE_CHECKING:
    import networkx as nx

CONTEXT = 110  # Characters on each side of an example.


@dataclass(frozen=True)
class Start:
    root: Path
    rules: str
    text: str
    examples: str
    state: int  # Of the examples and imports, so that they are read again after an edit.


@dataclass(frozen=True)
class Course:
    """All that the user has decided. Any worker can go on from it."""

    start: Start
    steps: tuple[Proposal, ...] = ()
    rejected: tuple[Proposal, ...] = ()
    bias: tuple[str, str] = ("", "<bias>")  # Its text and its file.
    saved: tuple[
        Proposal, ...
    ] = ()  # The steps that the rule file has. The bias names those rules.


@dataclass(frozen=True)
class Survey:
    text: str
    score: float
    wrong: tuple[Example, ...]
    clauses: list[Element]
    graph: "nx.DiGraph[str]"
    bias: str  # With the numbers that its elements have in `text`.
    originals: dict[str, Element]  # What each element is in the saved rules, if it has changed.


class Excerpt(NamedTuple):
    text: str
    start: int
    end: int


_open: dict[Start, Reviser] = {}
_biases: WeakKeyDictionary[Reviser, object] = WeakKeyDictionary()  # The last that each was given.


def survey(course: Course) -> Survey:
    session = _resumed(course)
    clauses = [_portable(clause, None) for clause in session.rules.clauses]
    pairs = ((e, session.bias.original(e)) for c in session.rules.clauses for e in c.walk())
    originals = {
        e.name: _alone(old) for e, old in pairs if (old.name, old.text) != (e.name, e.text)
    }
    state = session.text, session.score, session.wrong, clauses, session.graph.whole()
    return Survey(*state, session.bias_text, originals)


def proposed(course: Course, example: Example | None) -> tuple[list[Proposal], Excerpt | None]:
    """The repairs of an example, or the best of all, and the text around the example."""
    found = _resumed(course).proposals(example)
    proposals = [replace(p, elements=tuple(map(_alone, p.elements))) for p in found]
    return proposals, _excerpt(course.start, example) if example and example.slot else None


def tasks(root: Path) -> list[str]:
    """The names of the ILP tasks in a folder: folders of Popper's, and Aleph's and FOIL's files."""
    return sorted(path.relative_to(root).as_posix() for path in _tasks(root))


def _tasks(root: Path) -> Iterator[Path]:
    for place, folders, files in os.walk(root):
        deep = len(Path(place).relative_to(root).parts) >= DEEPEST
        folders[:] = [] if deep else [name for name in folders if not is_left_out(name)]
        for name in files:
            if name.lower() == "exs.pl":
                yield Path(place)
            elif name.lower().endswith((".b", ".d")) and not is_left_out(name):
                yield Path(place, name)


def _resumed(course: Course) -> Reviser:
    start = course.start
    if start not in _open:
        while _open:
            _open.popitem()[1].close()
        project = project_at(start.root)
        path = project.path(start.examples)
        examples = path if is_task(path) else project.documents(start.examples)
        _open[start] = ilp.reviser(project.path(start.rules), examples, text=start.text)
    session = _open[start]
    if _biases.get(session) != (bias := (course.bias, [step.edits for step in course.saved])):
        session.resume(course.saved, course.rejected)
        session.set_bias(*course.bias)
        _biases[session] = bias
    session.resume(course.steps, course.rejected)
    return session


def _excerpt(start: Start, example: Example) -> Excerpt | None:
    for document in project_at(start.root).documents(start.examples):
        if document.id == example.document:
            text, first, last = document.text, example.start - CONTEXT, example.end + CONTEXT
            before, after = text[max(first, 0) : example.start], text[example.end : last]
            before = "… " + before.partition(" ")[2] if first > 0 else before
            after = after.rpartition(" ")[0] + " …" if last < len(text) else after
            fill = text[example.start : example.end]
            return Excerpt(before + fill + after, len(before), len(before + fill))
    return None


def _portable(element: Element, parent: Element | None) -> Element:
    """A copy without its language's own records, which are large."""
    copy = replace(element, parent=parent, node=None, children=[])
    for child in element.children:
        _portable(child, copy)
    return copy


def _alone(element: Element) -> Element:
    """A portable copy, with the elements that it is in but none of their other parts."""
    return replace(
        element, parent=element.parent and _alone(element.parent), node=None, children=[]
    )
