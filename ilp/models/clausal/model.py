"""Prolog clauses, learned or written, as a model."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from case_frames.documents import Document
from case_frames.facts.tables import Facts
from ilp.extraction.judge import Count
from ilp.models.clausal.application import Application, add_rules
from ilp.models.clausal.explanation import ClauseExplainer, RuleExplainer, record_reasons
from ilp.models.clausal.reader import parse_rule_set
from ilp.models.clausal.take import prolog_addition
from ilp.models.clausal.writer import format_rule, pipeline_facts
from ilp.models.features.candidates import Classes, fitting
from ilp.models.model import Editor, Labels, Model, RuleCopier, RuleRow
from ilp.models.reasons import Question, Reason
from ilp.models.rule_set import RuleSet, is_declaration, vocabulary
from ilp.patterns import RuleBase
from ilp.tasks.program import PrologProgram, indicator
from prolog.support.files import files_read
from prolog.terms import Compound, Term, format_clause

_CONTROL = (",", ";", "->", "\\+")
_BOOKKEEPING = (("rule", 1), ("candidate", 3), ("shortlisted", 3))
_NAVIGATION = frozenset(
    {"first_token", "last_token", "next_token", "token_before", "token_after", "contains"}
)


def parse_model(text: str, file: str) -> "RuleModel":
    return parse_rule_set(RuleModel, text, file)


class RuleModel(RuleSet, Model):
    language, suffix = "Prolog", ".pl"

    @property
    def repeated_slots(self) -> frozenset[str]:
        return self.single_slots.intersection(slot.name for slot in self.slots if slot.repeats)

    @property
    def record_templates(self) -> tuple[str, ...]:
        return self.templates if self.linkings else ()

    def default_count(self, gold: Sequence[Document]) -> Count:
        kinds = {linking.kind for linking in self.linkings}
        return "filler" if "merge" in kinds else "record" if kinds else "one"

    @property
    def adds_facts(self) -> bool:
        return bool(self.shapes or self.lexicon) or self.has_stacking

    def apply(self, documents: Sequence[Document], labels: Labels = None) -> Application:
        return Application(self, documents, labels)

    def reasons(self, question: Question, labels: Labels) -> list[Reason]:
        with self.apply([question.document], labels) as application:
            clauses = ClauseExplainer(application)
            slots = (slot for slot in self.slots if question.is_about(slot.name))
            explainers = (RuleExplainer(application, clauses, slot) for slot in slots)
            return [*question.answers(explainers), *record_reasons(application, clauses, question)]

    def candidates(self, facts: Facts) -> dict[str, set[tuple[int, int, int]]]:
        tokens, classes, places = facts.tokens, Classes(facts.tokens), {}
        for slot, shapes in self.shapes.items():
            first, last = fitting(facts, classes, shapes)
            columns = tokens.document[first], tokens.start[first], tokens.end[last]
            places[slot] = set(zip(*(column.tolist() for column in columns), strict=True))
        return places

    def add_to(self, program: PrologProgram) -> None:
        add_rules(program, self)

    def rule_rows(self) -> Iterator[RuleRow]:
        """A row for each clause of each slot, relation and template."""
        for part in self.parts:
            for rule in part.rules:
                strength = rule.kind, rule.strength, rule.right, rule.wrong
                yield RuleRow(part.name, rule.label, *strength, format_clause(rule.clause))

    def template_rules(self) -> dict[str, list[str]]:
        labels = {each.name: [rule.label for rule in each.rules] for each in self.linkings}
        merging = [r.label for each in self.linkings if each.kind == "merge" for r in each.rules]
        return {name: labels.get(name, merging) for name in self.record_templates}

    def rule_lines(self) -> dict[str, int]:
        return {rule.label: rule.line for part in self.parts for rule in part.rules}

    def rule_features(self) -> list[list[str]]:
        return [
            [
                goal[0] if goal in vocabulary() and goal[0] not in _NAVIGATION else ""
                for goal in map(indicator, _literals(clause.body))
                if goal not in _BOOKKEEPING
            ]
            for clause in self.clauses
            if clause.body and not is_declaration(clause)
        ]

    def listing(self, most: int) -> str:
        groups = ([rule for rule in part.rules if rule.strength > 0] for part in self.parts)
        return "".join(f"{format_rule(rule)}\n\n" for rules in groups for rule in rules[:most])

    def loader(self) -> Callable[[str], Model]:
        return partial(parse_model, self.text)

    def prolog_files(self) -> list[Path]:
        with files_read() as paths, warnings.catch_warnings(action="ignore"):
            parse_model(self.text, self.file)
        return paths

    @property
    def patterns(self) -> RuleBase | None:
        return self.annotator

    def editor(
        self, clauses: Callable[[RuleSet], Editor], patterns: Callable[[RuleBase], Editor]
    ) -> Editor:
        return clauses(self)

    def pipeline_record(self) -> str:
        return pipeline_facts(self.knowledge.pipeline)

    def rule_copier(self) -> RuleCopier:
        return partial(prolog_addition, self)


def _literals(goals: Sequence[Term]) -> Iterator[Term]:
    for goal in goals:
        if isinstance(goal, Compound) and goal.name in _CONTROL:
            yield from _literals(goal.args)
        else:
            yield goal
