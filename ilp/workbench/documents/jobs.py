"""The worker's jobs for the Documents page: a document's marks, proofs and case frames.

Rules run in the worker and not in a thread, since a regular expression can block a whole process.
"""

import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from time import monotonic_ns
from typing import Literal

import ilp
from case_frames.documents import Document
from case_frames.knowledge import Knowledge
from case_frames.readers import read_documents
from case_frames.semantics.structures import Analysis
from ilp.extraction.judge import Judge
from ilp.extraction.rows import Extraction, as_rows
from ilp.models.model import Model
from ilp.models.reasons import Reason
from ilp.pipeline.extract import extractions, labels_for
from ilp.workbench.shell.project import project_at
from prolog.errors import SortalError
from prolog.support.grouping import grouped

Kind = Literal["right", "wrong", "missed", "fill", "tag", "proposal", "focus"]
_DEFAULT_KNOWLEDGE = Knowledge()


@dataclass(frozen=True)
class Mark:
    start: int
    end: int
    slot: str
    kind: Kind
    rule: str = ""
    confidence: float | None = None


def marks_of(
    document: Document,
    rows: Sequence[Extraction],
    judged: Collection[str] = (),
    single: Collection[str] = (),
) -> list[Mark]:
    """A mark for each fill, and for each tag that is not exactly a fill.

    Only the `judged` slots have right, wrong and missed marks, and each error has one mark. That
    of a label with no place in the text has offsets below 0.
    """
    verdicts = Judge([document], judged, single).verdicts(rows)
    kinds: dict[Extraction, Kind] = {
        row: "right" if ok else "wrong" for row, ok in verdicts.answers
    }
    marks: dict[tuple[int, int, str], Mark] = {}
    for row in (*kinds, *rows):
        place = row.start, row.end, row.slot
        marks.setdefault(place, Mark(*place, kinds.get(row, "fill"), row.rule, row.confidence))
    missed = [Mark(label.start, label.end, label.slot, "missed") for label in verdicts.missed]
    others = {(tag.start, tag.end, tag.slot) for tag in document.annotations} - marks.keys()
    others -= {(mark.start, mark.end, mark.slot) for mark in missed}
    every = [*marks.values(), *missed, *(Mark(*place, "tag") for place in others)]
    return sorted(every, key=lambda mark: (mark.start, mark.end, mark.slot))


@dataclass(frozen=True)
class RuleFile:
    """A model's file. The worker reads it again whenever `version` differs."""

    path: Path
    version: int = field(default_factory=monotonic_ns)


@dataclass(frozen=True)
class Sentence:
    analysis: Analysis
    start: int
    end: int


@lru_cache(8)
def _model(rules: RuleFile) -> Model:
    return ilp.load_model(rules.path)


def extracted(rules: RuleFile, document: Document, tagged: frozenset[str]) -> list[Mark]:
    return _marks(rules, [document], tagged)[document.id]


def error_counts(
    rules: RuleFile, root: Path, corpus: str, tagged: frozenset[str]
) -> dict[str, int]:
    """How many wrong and missed marks each document has, if it has any."""
    marks = _marks(rules, project_at(root).documents(corpus), tagged)
    return Counter(name for name in marks for m in marks[name] if m.kind in ("wrong", "missed"))


def _marks(
    rules: RuleFile, documents: Sequence[Document], tagged: frozenset[str]
) -> dict[str, list[Mark]]:
    """Fills are judged if their slot is among those `tagged` in the corpus."""
    model, known = _model(rules), {slot.lower() for slot in tagged}
    documents = read_documents(documents, slots=model.slot_names)
    found = extractions(model, documents, False, labels_for(model, None, documents))
    rows = grouped((row.document, row) for row in found)
    judged = [slot for slot in model.slot_names if slot.lower() in known]
    return {d.id: marks_of(d, rows[d.id], judged, model.single_slots) for d in documents}


def models_giving(
    models: Sequence[RuleFile], document: Document, slot: str, stored: Sequence[Extraction]
) -> list[RuleFile]:
    """The models that give a slot exactly its stored fills, with the same rules and confidences."""

    def fills(rows: Iterable[Extraction]) -> set[tuple[object, ...]]:
        return {(*r.text.split(), r.rule, r.confidence) for r in rows if r.slot == slot}

    found = []
    for rules in models:
        with suppress(SortalError), warnings.catch_warnings(action="ignore"):
            if slot not in (model := _model(rules)).slot_names:
                continue
            if fills(as_rows(ilp.extract(model, [document], jobs=1))) == fills(stored):
                found.append(rules)
    return found


def reasons_for(rules: RuleFile, document: Document, mark: Mark) -> list[Reason]:
    """The rows of `explain` that are about this span, or its words, or a record that holds it."""
    if mark.slot not in (model := _model(rules)).slot_names:
        return []
    table = ilp.explain(model, [document], slot=mark.slot).dropna(subset=["start"])
    table = table[table["outcome"] == ("miss" if mark.kind == "missed" else "fill")]
    around = (table["start"] <= mark.start) & (table["end"] >= mark.end)
    same = table["text"] == " ".join(document.text[mark.start : mark.end].split())
    best = next((table[each] for each in (around & same, same, around) if each.any()), table[:0])
    rows = best.astype(object).where(best.notna(), None).itertuples(index=False, name=None)
    return [Reason(*row) for row in rows]


def sentence_at(rules: RuleFile | None, document: Document, offset: int) -> Sentence | None:
    [analysis] = (_model(rules).knowledge if rules else _DEFAULT_KNOWLEDGE).analyse([document])
    if not (words := analysis.words):
        return None
    number = next((word for word in words if word.end >= offset), words[-1]).sentence
    own = [word for word in words if word.sentence == number]
    return Sentence(analysis, own[0].start, own[-1].end)
