"""The worker's jobs for the Revision page. It keeps the last reviser open between them."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary

import networkx as nx

import ilp
from case_frames.corpus.listing import is_left_out
from ilp.revision.elements import Element, Example, all_elements
from ilp.revision.proposals import Proposal
from ilp.revision.revise import Reviser
from ilp.tasks.formats.read_task import is_task
from ilp.workbench.shell.project import DEEPEST, project_at

CONTEXT = 110  # Characters on each side of an example.


@dataclass(frozen=True)
class Inputs:
    root: Path
    rules: str
    text: str
    examples: str
    version: int  # Of the examples and imports, so that they are read again after an edit.


@dataclass(frozen=True)
class Decisions:
    """All that the user has decided, from which any worker can rebuild the reviser."""

    inputs: Inputs
    steps: tuple[Proposal, ...] = ()
    rejected: tuple[Proposal, ...] = ()
    bias: tuple[str, str] = ("", "<bias>")  # Its text and its file.
    saved: tuple[Proposal, ...] = ()  # The steps in the rule file, whose numbers the bias uses.


@dataclass(frozen=True)
class Snapshot:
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


_open: dict[Inputs, Reviser] = {}
_biases: WeakKeyDictionary[Reviser, object] = WeakKeyDictionary()  # The last that each was given.


def snapshot(decisions: Decisions) -> Snapshot:
    reviser = _resumed(decisions)
    clauses = reviser.rules.clauses
    pairs = ((e, reviser.bias.original(e)) for e in all_elements(clauses))
    originals = {e.name: old for e, old in pairs if (old.name, old.text) != (e.name, e.text)}
    fields = reviser.text, reviser.score, reviser.wrong, clauses, reviser.graph.whole()
    return Snapshot(*fields, reviser.bias_text, originals)


def proposed(
    decisions: Decisions, example: Example | None
) -> tuple[list[Proposal], Excerpt | None]:
    """The repairs of an example, or the best of all, and the text around the example."""
    proposals = _resumed(decisions).proposals(example)
    return proposals, _excerpt(decisions.inputs, example) if example and example.slot else None


def tasks(root: Path) -> list[str]:
    """The names of the ILP tasks in a folder: folders of Popper's, and Aleph's and FOIL's files."""
    found = []
    for place, folders, files in os.walk(root):
        deep = len(Path(place).relative_to(root).parts) >= DEEPEST
        folders[:] = [] if deep else [name for name in folders if not is_left_out(name)]
        for name in files:
            if name.lower() == "exs.pl":
                found.append(Path(place))
            elif name.lower().endswith((".b", ".d")) and not is_left_out(name):
                found.append(Path(place, name))
    return sorted(path.relative_to(root).as_posix() for path in found)


def _resumed(decisions: Decisions) -> Reviser:
    inputs = decisions.inputs
    if inputs not in _open:
        while _open:
            _open.popitem()[1].close()
        project = project_at(inputs.root)
        path = project.path(inputs.examples)
        examples = path if is_task(path) else project.documents(inputs.examples)
        _open[inputs] = ilp.reviser(project.path(inputs.rules), examples, text=inputs.text)
    reviser = _open[inputs]
    if _biases.get(reviser) != (bias := (decisions.bias, [step.edits for step in decisions.saved])):
        reviser.resume(decisions.saved, decisions.rejected)
        reviser.set_bias(*decisions.bias)
        _biases[reviser] = bias
    reviser.resume(decisions.steps, decisions.rejected)
    return reviser


def _excerpt(inputs: Inputs, example: Example) -> Excerpt | None:
    for document in project_at(inputs.root).documents(inputs.examples):
        if document.id == example.document:
            text, first, last = document.text, example.start - CONTEXT, example.end + CONTEXT
            before, after = text[max(first, 0) : example.start], text[example.end : last]
            before = "… " + before.partition(" ")[2] if first > 0 else before
            after = after.rpartition(" ")[0] + " …" if last < len(text) else after
            fill = text[example.start : example.end]
            return Excerpt(before + fill + after, len(before), len(before + fill))
    return None
