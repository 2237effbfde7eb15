"""A DIAL rule base as a model. A predicate is a template, and its head variables are the slots."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from case_frames.documents import Document
from case_frames.knowledge import Knowledge
from ilp.extraction.annotating import Labels, annotated_facts
from ilp.extraction.model import RUNTIME
from ilp.extraction.rows import Extraction
from ilp.patterns import Fill, Match, Matcher, RuleBase, matches, parse_rules
from ilp.patterns.exporting import program
from ilp.patterns.results import run_actions
from ilp.tasks.program import Program
from prolog.errors import SortalError
from prolog.files import FilePath
from prolog.interning import Tables
from prolog.output_files import write_text
from prolog.terms import Compound, compound

if TYPE_CHECKING:
    from pandas import DataFrame

_NO_SLOTS = ":- dynamic slot/4.\n"
_REMARK = re.compile(r'("(?:[^"\\\n]|\\.)*+")|//.*|(?<!@)%.*|/\*[\s\S]*?(?:\*/|\Z)')


def is_dial(text: str, file: str) -> bool:
    """Prolog ends with a full stop, and DIAL with `;` or `}`. Failing that, the name decides."""
    code = _REMARK.sub(lambda found: found[1] or "", text).rstrip()
    suffix = Path(file).suffix.lower()
    if re.search(r"^sortal_model\(", code, re.MULTILINE):
        return False
    if suffix == ".pl" and re.search(r"\.[ \t]*$", code, re.MULTILINE):
        return False
    return code.endswith((";", "}")) or suffix == ".dial"


def parse_pattern_model(text: str, file: str) -> "PatternModel":
    rules = parse_rules(text, file)
    return PatternModel(text, file, rules, rules.files.knowledge)


@dataclass(frozen=True)
class PatternModel:
    text: str = field(repr=False)
    file: str
    base: RuleBase = field(repr=False, compare=False)
    knowledge: Knowledge = field(repr=False)

    @property
    def slot_names(self) -> tuple[str, ...]:
        return tuple({slot: None for slots in self.base.outputs.values() for slot in slots})

    @property
    def templates(self) -> tuple[str, ...]:
        return tuple(self.base.outputs)

    @property
    def repeated_slots(self) -> frozenset[str]:
        return frozenset()

    @property
    def needs_facts(self) -> bool:
        return self.base.needs_facts

    def save(self, path: FilePath) -> None:
        write_text(path, self.text)

    def rules(self) -> "DataFrame":
        """One row for each slot of each rule whose predicate is extracted."""
        from pandas import DataFrame

        rows = [
            (slot, rule.label, "confidence", rule.confidence, None, None, rule.node.text)
            for name in self.base.outputs
            for rule in self.base.rules.get(name, ())
            for slot in [child.value for child in rule.node.children[0].children] or [name]
        ]
        columns = ["slot", "rule", "kind", "strength", "right", "wrong", "clause"]
        return DataFrame(rows, columns=columns)

    def add_to(self, program: Program) -> None:
        program.add(_NO_SLOTS)
        for text, file, clauses in self.base.files.prolog:
            program.add(text, file, clauses)

    def apply(self, documents: Sequence[Document], labels: Labels = None) -> "PatternApplication":
        return PatternApplication(self, documents, labels)


class PatternApplication:
    def __init__(self, model: PatternModel, documents: Sequence[Document], labels: Labels) -> None:
        self.model, self.documents = model, documents
        self.facts = annotated_facts(model.knowledge, documents, labels, None)
        self.matcher = Matcher(model.base, self.facts)

    def __enter__(self) -> "PatternApplication":
        return self

    def __exit__(self, *_: object) -> None:
        self.matcher.program.close()

    def matches(self) -> list[Match]:
        """Those that are extracted, by document, then predicate, then position."""
        found = [each for name in self.model.base.outputs for each in matches(self.matcher, name)]
        return sorted(found, key=lambda each: each.document)

    def extractions(self) -> list[Extraction]:
        if not self.model.base.outputs and not any(r.effects for r in self.model.base.all_rules()):
            remedy = 'Write a rule such as Buyer(B) :- NP -> B "bought"; or declare a template.'
            raise SortalError("these rules extract nothing", self.model.file, remedy=remedy)
        rows, records = [], Counter[tuple[str, str]]()
        for found in self.matches():
            key = self.facts.names[found.document], found.predicate
            records[key] += bool(found.fills)
            rows += [
                Extraction(
                    *key,
                    records[key],
                    f.slot,
                    f.text,
                    f.start,
                    f.end,
                    found.confidence,
                    found.label,
                )
                for f in found.fills
            ]
        run_actions(self.matcher)
        return rows

    def tables(self) -> Tables:
        """The facts, with `dial/5` for every predicate and `dial_fill/5`."""
        tables, names = self.facts.tables, self.facts.names
        every = (each for name in self.model.base.names for each in matches(self.matcher, name))
        rows = [
            (m.predicate, names[m.document], m.start, m.end, tuple(map(_pair, m.fills)))
            for m in every
        ]
        fills = [
            (names[m.document], fill.slot, fill.start, fill.end, m.confidence)
            for m in self.matches()
            for fill in m.fills
        ]
        tables.add_terms("dial", 5, rows)
        tables.add_terms("dial_fill", 5, fills)
        return tables

    def program(self) -> Iterator[str]:
        yield from self.matcher.tables.source()
        yield from program(self.matcher)
        for text, _, _ in self.model.base.files.prolog:
            yield f"\n:- encoding(utf8).\n{text}\n"
        yield _NO_SLOTS + RUNTIME


def _pair(fill: Fill) -> Compound:
    return compound("=", fill.slot, " ".join(fill.text.split()))
