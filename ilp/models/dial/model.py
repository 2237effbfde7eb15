"""DIAL rules as a model, and their application to documents.

A predicate is a template, and its head variables are the slots.
"""

import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from case_frames.documents import Document
from case_frames.facts.events import PLACE_FACTS
from case_frames.facts.optional import OPTIONAL
from case_frames.knowledge import Knowledge
from ilp.extraction.fact_files import Printed, Selection, printed
from ilp.extraction.judge import Count, wording
from ilp.extraction.rows import Extraction
from ilp.models.clausal.reader import imported_clauses
from ilp.models.dial.explanation import PatternExplainer, filled_slots, record_reasons, slot_rules
from ilp.models.dial.take import dial_addition
from ilp.models.model import (
    NO_SLOTS,
    RUNTIME,
    Applied,
    Editor,
    Labels,
    Model,
    RuleCopier,
    RuleRow,
    add_runtime,
)
from ilp.models.reasons import Question, Reason
from ilp.models.rule_set import RuleSet
from ilp.patterns import (
    Fill,
    Match,
    Matcher,
    Node,
    RuleBase,
    matches,
    parse_rules,
)
from ilp.patterns.run.export import program
from ilp.patterns.run.results import rewritten, run_actions
from ilp.patterns.syntax.imports import pipeline_comment
from ilp.tasks.program import PrologProgram
from prolog.errors import SortalError
from prolog.interning import Tables
from prolog.reading import read_program
from prolog.support.files import files_read
from prolog.terms import Compound, compound

_PATTERN_PARTS = ("sequence", "choice", "both", "group", "not", "repeat")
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


def parse_pattern_model(
    text: str, file: str, imports: Mapping[str, str] | None = None
) -> "PatternModel":
    rules = parse_rules(text, file, imports)
    return PatternModel(text, file, rules, rules.files.knowledge)


@dataclass(frozen=True)
class PatternModel(Model):
    language, suffix = "DIAL", ".dial"
    fills_are_facts = True
    exports_in_batches = False  # Compiled rules number the tokens of all documents in one series.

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
    def single_slots(self) -> frozenset[str]:
        return self.base.single_slots(self.base.outputs)

    @property
    def record_templates(self) -> tuple[str, ...]:
        return tuple(relations(self.base))

    def default_count(self, gold: Sequence[Document]) -> Count:
        return "record" if labelled_relations(self.base, gold) else "one"

    @property
    def needs_facts(self) -> bool:
        return self.base.needs_facts

    def apply(self, documents: Sequence[Document], labels: Labels = None) -> "PatternApplication":
        return PatternApplication(self, documents, labels)

    def reasons(self, question: Question, labels: Labels) -> list[Reason]:
        with self.apply([question.document], labels) as application:
            matcher, found = application.matcher, application.matches()
            document, outputs, every = question.document, self.base.outputs, relations(self.base)
            by_record = self.default_count([document]) == "record"
            whole = [name for name in every if by_record or name == question.slot]
            apart = {slot for name in outputs if name not in whole for slot in outputs[name]}
            slots = (slot for slot in self.slot_names if slot in apart and question.is_about(slot))
            own = [each for each in found if each.predicate not in whole]
            reasons = question.answers(PatternExplainer(document, s, matcher, own) for s in slots)
            rows = application.rows(found)
            for name in whole:
                if question.is_about(name, *every[name]):
                    reasons += record_reasons(question, name, matcher, found, rows)
            return reasons

    def rewriter(self) -> Callable[[Sequence[Document], Labels], list[str]]:
        def texts(documents: Sequence[Document], labels: Labels) -> list[str]:
            with self.apply(documents, labels) as application:
                return list(rewritten(application.matcher))

        return texts

    def add_to(self, program: PrologProgram) -> None:
        program.add(NO_SLOTS)
        for text, file, clauses in self.base.files.prolog:
            program.add(text, file, clauses)
        add_runtime(program)

    def rule_rows(self) -> Iterator[RuleRow]:
        """A row for each slot of each rule whose predicate is extracted."""
        for slot, rule in slot_rules(self.base):
            yield RuleRow(
                slot, rule.label, "confidence", rule.confidence, None, None, rule.node.text
            )

    def template_rules(self) -> dict[str, list[str]]:
        rules = self.base.rules
        return {name: [r.label for r in rules.get(name, ())] for name in self.record_templates}

    def rule_lines(self) -> dict[str, int]:
        own = (rule for rule in self.base.all_rules() if rule.node.source.file == self.file)
        return {rule.label: rule.node.line for rule in own}

    def rule_features(self) -> list[list[str]]:
        return [list(_features(rule.node.children[1])) for rule in self.base.all_rules()]

    def loader(self) -> Callable[[str], Model]:
        return partial(parse_pattern_model, self.text, imports=dict(self.imports))

    @property
    def imports(self) -> Mapping[str, str]:
        return self.base.files.texts

    def prolog_files(self) -> list[Path]:
        with files_read() as paths, warnings.catch_warnings(action="ignore"):
            for text, file, _ in self.base.files.prolog:
                list(imported_clauses(read_program(text, file), file))
        return paths

    @property
    def patterns(self) -> RuleBase:
        return self.base

    def editor(
        self, clauses: Callable[[RuleSet], Editor], patterns: Callable[[RuleBase], Editor]
    ) -> Editor:
        return patterns(self.base)

    def pipeline_record(self) -> str:
        return pipeline_comment(self.knowledge.pipeline)

    def rule_copier(self) -> RuleCopier:
        return partial(dial_addition, self.base)


def relations(base: RuleBase) -> dict[str, tuple[str, ...]]:
    """The extracted predicates whose every rule fills several slots, with those slots."""
    found = {}
    for name, slots in base.outputs.items():
        rules = base.rules.get(name, ())
        if not rules and base.scope.arities[name]:  # A template or a stub.
            slots = tuple(child.value for child in base.scope.places[name].children)
        if len(slots) > 1 and all(len(filled_slots(rule)) > 1 for rule in rules):
            found[name] = slots
    return found


def labelled_relations(base: RuleBase, gold: Iterable[Document]) -> list[str]:
    """The relations of which some labelled record has no role beyond the slots of one rule."""
    forms = {(r.name, frozenset(a.role for a in r.arguments)) for d in gold for r in d.relations}
    return [
        name
        for name, slots in relations(base).items()
        if any(
            own == name and len(roles) > 1 and roles.issubset(filled)
            for filled in list(map(filled_slots, base.rules.get(name, ()))) or [slots]
            for own, roles in forms
        )
    ]


def _features(pattern: Node) -> Iterator[str]:
    pending = [pattern]
    for node in pending:
        if node.kind in _PATTERN_PARTS:
            pending += node.children
        elif node.kind == "bind":
            pending.append(node.children[0])
        else:
            yield "word" if node.kind == "string" else node.value or node.kind


class PatternApplication(Applied):
    runtime = NO_SLOTS + RUNTIME

    def __init__(self, model: PatternModel, documents: Sequence[Document], labels: Labels) -> None:
        super().__init__(model.knowledge, documents, labels)
        self.model, self.matcher = model, Matcher(model.base, self.facts)

    def __exit__(self, *_: object) -> None:
        self.matcher.program.close()

    def matches(self) -> list[Match]:
        """The matches that are extracted, ordered by document, predicate and position."""
        found = [each for name in self.model.base.outputs for each in matches(self.matcher, name)]
        return sorted(found, key=lambda each: each.document)

    def extractions(self) -> list[Extraction]:
        if not self.model.base.outputs and not any(r.effects for r in self.model.base.all_rules()):
            remedy = 'Write a rule such as Buyer(B) :- NP -> B "bought"; or declare a template.'
            raise SortalError("these rules extract nothing", self.model.file, remedy=remedy)
        rows = self.rows(self.matches())
        run_actions(self.matcher)
        return rows

    def rows(self, chosen: Iterable[Match]) -> list[Extraction]:
        """Each match is a record."""
        rows, records = list[Extraction](), Counter[tuple[str, str]]()
        for found in chosen:
            key = self.facts.names[found.document], found.predicate
            records[key] += bool(found.fills)
            rows += match_rows(found, key[0], records[key])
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
        self._add_values()
        return tables

    def _add_values(self) -> None:
        """A fill need not be a span, but has values as one does."""
        fills = ((self.facts.names[m.document], f) for m in self.matches() for f in m.fills)
        self.facts.values.add_fills(((name, f.start, f.end), f.text) for name, f in fills)

    def export(self, selection: Selection) -> Printed:
        """A full export has the compiled rules, so it runs without the model's file."""
        if selection.predicates is not None:
            return super().export(selection)
        lines = [*program(self.matcher)]
        lines += (f"\n:- encoding(utf8).\n{text}\n" for text, *_ in self.model.base.files.prolog)
        tables = self.facts.without_members(self.matcher.tables)
        self._add_values()
        self.facts.provide()
        added = self.facts.tables.rows
        tables.rows |= {key: added[key] for key in (*OPTIONAL, *PLACE_FACTS) if key in added}
        return printed(tables, selection)._replace(program="".join(lines))


def match_rows(found: Match, document: str, record: int) -> Iterator[Extraction]:
    key, source = (document, found.predicate, record), (found.confidence, found.label)
    return (Extraction(*key, f.slot, f.text, f.start, f.end, *source) for f in found.fills)


def _pair(fill: Fill) -> Compound:
    return compound("=", fill.slot, wording(fill.text))
