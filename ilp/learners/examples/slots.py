"""From a tagged corpus to one learning problem for each slot."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from case_frames.facts.spans import LONGEST_SPAN
from case_frames.facts.tables import Facts
from ilp.extraction.judge import wording
from ilp.models.features.candidates import Candidates, Classes, Shapes, add_candidates
from ilp.models.features.units import usual_units
from ilp.models.rule_set import SPAN
from ilp.tagging.slots import SEVERAL_FILLERS, has_several
from prolog.errors import warn
from prolog.interning import Ids, Mask
from prolog.terms import Var


@dataclass(frozen=True)
class SlotExamples:
    """A slot's candidates. Those that are neither positive nor negative are not examples."""

    name: str
    decoder: str
    shapes: Shapes
    repeats: bool
    candidates: Candidates
    positive: Mask
    negative: Mask
    group: Ids  # Candidates that compete for one answer.
    expected: int  # The right answers, whether or not a candidate gives them.
    recall: float  # The share of them that some candidate gives.

    @property
    def columns(self) -> dict[Var, Ids]:
        return {SPAN: self.candidates.ids}

    @property
    def types(self) -> dict[Var, str]:
        return {SPAN: "span"}


def slot_examples(
    facts: Facts, slots: Sequence[str], several: Collection[str] = (), units: bool = False
) -> list[SlotExamples]:
    """The slots in `several` take many fillers, however few the corpus shows. With `units`,
    each kind of phrase or line that a slot's fillers often are is a candidate too."""
    classes = Classes(facts.tokens)
    fillers = {slot: _fillers(facts, slot) for slot in slots}
    shapes = {}
    for slot, (first, last) in fillers.items():
        short = last - first < LONGEST_SPAN
        shapes[slot] = classes.shapes(first[short], last[short])
        if units:
            shapes[slot] = replace(shapes[slot], units=usual_units(facts, first, last))
    candidates = add_candidates(facts, classes, shapes)
    return [
        _labelled(facts, slot, shapes[slot], candidates[slot], *fillers[slot], slot in several)
        for slot in slots
    ]


def tagged_tokens(facts: Facts, slot: str) -> tuple[Ids, Ids]:
    """The first and last token of each annotation."""
    return facts.tokens.covering(*_tagged(facts, slot))


def _tagged(facts: Facts, slot: str) -> Ids:
    """Three rows: the document, the start and the end."""
    tagged = [
        (number, annotation.start, annotation.end)
        for number, document in enumerate(facts.tokens.documents)
        for annotation in document.annotations
        if annotation.slot == slot and document.text[annotation.start : annotation.end].strip()
    ]
    return np.array(tagged, np.intp).reshape(-1, 3).T


def _fillers(facts: Facts, slot: str) -> tuple[Ids, Ids]:
    """The tagged tokens, with a warning for each tag that they do not give exactly."""
    tokens, (number, start, end) = facts.tokens, _tagged(facts, slot)
    first, last = tokens.covering(number, start, end)
    for row in np.flatnonzero((tokens.start[first] < start) | (tokens.end[last] > end)):
        document = tokens.documents[number[row]]
        wider = document.text[tokens.start[first[row]] : tokens.end[last[row]]]
        cause = f"a <{slot}> tag starts or ends inside a token, and is taken as {wider!r:.60}"
        warn(cause, document.place, document.line_of(start[row]))
    if len(long := np.flatnonzero(last - first >= LONGEST_SPAN)):
        document = tokens.documents[number[long[0]]]
        cause = f"this and {len(long) - 1} more <{slot}> fillers pass {LONGEST_SPAN} tokens"
        warn(f"{cause}, and cannot be learned", document.place, document.line_of(start[long[0]]))
    return first, last


def _labelled(
    facts: Facts,
    slot: str,
    shapes: Shapes,
    candidates: Candidates,
    first: Ids,
    last: Ids,
    several: bool,
) -> SlotExamples:
    """What `Judge` would say of each candidate, for all at once and with tags taken as tokens."""
    tokens = facts.tokens

    def answers(firsts: Ids, lasts: Ids) -> list[tuple[int, str]]:
        columns = tokens.document[firsts], tokens.start[firsts], tokens.end[lasts]
        places = zip(*(column.tolist() for column in columns), strict=True)
        return [(n, wording(tokens.documents[n].text[a:b])) for n, a, b in places]

    right = dict.fromkeys(answers(first, last))
    tagged = np.isin(candidates.first << 32 | candidates.last, first << 32 | last)
    offered = answers(candidates.first, candidates.last)
    same_text = np.array([answer in right for answer in offered], bool)
    values = ((n, value) for n, d in enumerate(tokens.documents) for value in d.unaligned)
    negative = ~same_text
    if unplaced := {(n, wording(value.text)) for n, value in values if value.slot == slot}:
        negative &= np.array([answer not in unplaced for answer in offered], bool)
    if several or _has_several(list(right)):
        decoder, positive, group = "many", tagged, np.arange(len(tagged))
        expected = len(first)
    else:
        decoder, positive, group = "one", same_text, tokens.document[candidates.first]
        expected = len({number for number, _ in right})
    recall = len(np.unique(group[positive])) / max(expected, 1)
    repeats = bool(len(first) - len(right) > (same_text.sum() - len(right)) / 2 > 0)
    labels = positive, negative, group
    return SlotExamples(slot, decoder, shapes, repeats, candidates, *labels, expected, recall)


def _has_several(answers: Sequence[tuple[int, str]]) -> bool:
    by_document = defaultdict(list)
    for number, text in answers:
        by_document[number].append(text)
    return sum(map(has_several, by_document.values())) > SEVERAL_FILLERS * len(by_document)
