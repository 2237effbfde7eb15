"""DIAL rules as a model: applying them, explaining their fills, and copying them to another file.

A predicate is a template, and its head variables are the slots.
"""

import os
import re
import warnings
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np

from case_frames.documents import Document
from case_frames.knowledge import Knowledge
from ilp.engine.bindings import Bindings
from ilp.engine.database import JoinTooLarge
from ilp.engine.near_proofs import NearProof, NearProver
from ilp.extraction.judge import wording
from ilp.extraction.rows import Extraction
from ilp.models.clausal.reader import imported_clauses
from ilp.models.model import (
    NO_SLOTS,
    RUNTIME,
    Applied,
    Editor,
    Export,
    Labels,
    Model,
    RuleCopier,
    RuleRow,
    add_runtime,
)
from ilp.models.reasons import Extent, Question, Reason, SlotExplainer
from ilp.models.rule_set import RuleSet
from ilp.patterns import (
    Edit,
    Fill,
    Match,
    Matcher,
    Node,
    RuleBase,
    apply,
    matches,
    parse_rules,
    quote,
)
from ilp.patterns.compile.elements import bare
from ilp.patterns.compile.rules import Rule, Step
from ilp.patterns.run.export import program
from ilp.patterns.run.matcher import OverBudget
from ilp.patterns.run.results import rewritten, run_actions
from ilp.patterns.syntax.imports import Statement
from ilp.tasks.program import PrologProgram
from prolog.errors import SortalError
from prolog.interning import Tables
from prolog.reading import read_program
from prolog.support.files import files_read
from prolog.support.grouping import grouped
from prolog.terms import Clause, Compound, Term, Var, compound, conjunction, variables

_PATTERN_PARTS = ("sequence", "choice", "both", "group", "not", "repeat")
_REMARK = re.compile(r'("(?:[^"\\\n]|\\.)*+")|//.*|(?<!@)%.*|/\*[\s\S]*?(?:\*/|\Z)')
DEEPEST_CALL = 4
_CONSTRAINTS = ("verify", "block", "marker")
_NAMING = ("name", "call", "feature", "variable", "head", "class", "setting")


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
    def needs_facts(self) -> bool:
        return self.base.needs_facts

    def apply(self, documents: Sequence[Document], labels: Labels = None) -> "PatternApplication":
        return PatternApplication(self, documents, labels)

    def reasons(self, question: Question, labels: Labels) -> list[Reason]:
        with self.apply([question.document], labels) as application:
            matcher, found = application.matcher, application.matches()
            slots = filter(question.is_about, self.slot_names)
            return question.answers(
                PatternExplainer(question.document, slot, matcher, found) for slot in slots
            )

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

    def rule_copier(self) -> RuleCopier:
        return partial(dial_addition, self.base)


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
        rows, records = list[Extraction](), Counter[tuple[str, str]]()
        for found in self.matches():
            key = self.facts.names[found.document], found.predicate
            records[key] += bool(found.fills)
            rows += match_rows(found, key[0], records[key])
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

    def export(self) -> Export:
        """The rules are compiled into the export, so it runs without the model's file."""
        lines = [*self.matcher.tables.source(), *program(self.matcher)]
        lines += (f"\n:- encoding(utf8).\n{text}\n" for text, *_ in self.model.base.files.prolog)
        return Export("".join(lines), [], NO_SLOTS + RUNTIME)


def match_rows(found: Match, document: str, record: int) -> Iterator[Extraction]:
    key, source = (document, found.predicate, record), (found.confidence, found.label)
    return (Extraction(*key, f.slot, f.text, f.start, f.end, *source) for f in found.fills)


def _pair(fill: Fill) -> Compound:
    return compound("=", fill.slot, wording(fill.text))


class _Trace(NamedTuple):
    rule: Rule
    proof: tuple[str, ...]  # The elements that match, each with its text.
    failures: tuple[str, ...]  # The element that fails, then what fails in the rule that it calls.
    progress: float  # The share of the rule that matches.


def slot_rules(base: RuleBase) -> Iterator[tuple[str, Rule]]:
    """Each rule whose predicate is extracted, once for each slot that it fills."""
    for name in base.outputs:
        for rule in base.rules.get(name, ()):
            slots = [child.value for child in rule.node.children[0].children] or [name]
            yield from ((slot, rule) for slot in slots)


class PatternExplainer(SlotExplainer):
    def __init__(
        self, document: Document, slot: str, matcher: Matcher, matches: Sequence[Match]
    ) -> None:
        self.document, self.slot, self.matcher = document, slot, matcher
        fills = ((match, fill) for match in matches for fill in match.fills if fill.slot == slot)
        self._found = grouped(((fill.start, fill.end), (match, fill)) for match, fill in fills)
        self.fills = {at: max(m.confidence for m, _ in own) for at, own in self._found.items()}
        self._traces = cache(self._attempts)

    def wording(self, place: Extent) -> str:
        """An action may have given a fill other words than those at its place."""
        found = self._found.get(place)
        return wording(found[0][1].text) if found else super().wording(place)

    def closeness(self, place: Extent) -> tuple[float, int]:
        return max((trace.progress for trace in self._traces(place)), default=0), -place[0]

    def about(self, place: Extent | None) -> list[Reason]:
        if place and place in self._found:
            return [self._proved(*found) for found in self._found[place]]
        why, traces = "no rule matches it" if place else "no rule matches", self._traces(place)
        if whole := next((trace for trace in traces if not trace.failures), None):
            policy = self.matcher.rules.scope.policy(whole.rule.predicate)
            why = f"a rule matches, but the overlap policy `{policy}`"
            why += " or its actions give other words"
        reason = self.reason(place, 0.0, why)
        return [_traced(reason, t) for t in sorted(traces, key=lambda t: -t.progress)] or [reason]

    def _proved(self, match: Match, fill: Fill) -> Reason:
        why = f"it is in a match of {match.predicate}"
        reason = self.reason((fill.start, fill.end), match.confidence, why)
        reason = replace(reason, text=wording(fill.text))
        if match.rule is None:
            return replace(reason, why="it is a phrase of that word class, or an action marked it")
        rule, wanted = match.rule, (*match.row[:2], *match.row[3:])
        every = tuple(range(len(rule.steps)))
        for clause in rule.clauses:
            prover = _RuleProver(self.matcher, rule, dict(zip(_head(clause), wanted, strict=False)))
            if len(bindings := prover.solve(clause.body, rule.steps)):
                return _traced(reason, prover.trace(NearProof(every, None, bindings)))
        return _traced(reason, _Trace(rule, (), (), 0))

    def _attempts(self, place: Extent | None) -> list[_Trace]:
        matcher, where = self.matcher, None
        if place is not None:
            start, end = matcher.positions.covering(*(np.array([n]) for n in (0, *place)))
            where = int(start[0]), int(end[0])
        return [
            _near_proof(matcher, rule, rule.slots.index(slot) if rule.slots else None, where)
            for slot, rule in slot_rules(matcher.rules)
            if slot == self.slot
        ]


class _RuleProver(NearProver):
    """A literal is an element of the rule's source, with all the goals that it compiled to."""

    def __init__(self, matcher: Matcher, rule: Rule, known: Mapping[Term, Term]) -> None:
        super().__init__(matcher, [conjunction(step.goals) for step in rule.steps])
        self.matcher, self.rule = matcher, rule
        self.known = {v: matcher.symbols.ids([t]) for v, t in known.items() if isinstance(v, Var)}

    def match(self, literals: Sequence[int], keep: Collection[Var] = ()) -> Bindings:
        steps = [self.rule.steps[n] for n in literals]
        goals = compound("dial_position", steps[0].start), *(g for s in steps for g in s.goals)
        try:
            return self.solve(goals, steps)
        except OverBudget:
            raise JoinTooLarge(goals[-1]) from None

    def solve(self, goals: tuple[Term, ...], steps: Sequence[Step]) -> Bindings:
        """The start and end positions of these steps, for each way in which the goals hold."""
        self.matcher.renew_budget()
        known = {var: ids for var, ids in self.known.items() if var in variables(goals)}
        ends = variables(tuple(end for step in steps for end in (step.start, step.end)))
        return self.matcher.bindings(goals, known, ends)

    def trace(self, near: NearProof, inside: _Trace | None = None) -> _Trace:
        """Of several ways to match, the one furthest to the right is shown."""
        rule, positions, proof = self.rule, self.matcher.positions, []
        steps = [rule.steps[n] for n in near.held]
        ends = variables(tuple(end for step in steps for end in (step.start, step.end)))
        rows = zip(
            *(positions.numbers(near.bindings.columns[v]).tolist() for v in ends), strict=True
        )
        at: dict[Term, int] = dict(zip(ends, max(rows, default=()), strict=True))
        for step in steps:
            element, text = wording(step.node.text), positions.text(at[step.start], at[step.end])
            proof.append(f"{element}: {quote(wording(text))}" if text else element)
        failed = [] if near.failed is None else [rule.steps[near.failed].node]
        failures = [f"{wording(node.text)} ({rule.label}, line {node.line})" for node in failed]
        inner, progress = (inside.failures, inside.progress) if inside else ((), 0)
        progress = (len(steps) + progress * 0.9) / max(1, len(rule.steps))
        return _Trace(rule, tuple(proof), (*failures, *inner), progress)


def _near_proof(
    matcher: Matcher, rule: Rule, slot: int | None, place: Extent | None, depth: int = 0
) -> _Trace:
    """How far a rule gets if a slot, or its whole match, is to lie between two positions.

    It starts at the slot, goes right, then left, and takes the constraints last. Without a
    `place`, it goes from left to right, anywhere.
    """
    matcher.prepare(rule.table)
    steps, (first, last) = rule.steps, _anchors(rule.clauses[0], slot) if place else (0, 0)
    pattern = [n for n, step in enumerate(steps) if step.node.kind not in _CONSTRAINTS]
    starts = (n for n in pattern if steps[n].end != first and first in variables(steps[n].goals))
    own = pattern.index(next(starts, pattern[0])) if pattern else 0
    order = dict.fromkeys([*pattern[own:], *reversed(pattern[:own]), *range(len(steps))])
    prover = _RuleProver(matcher, rule, dict(zip((first, last), place or (), strict=False)))
    near = prover.first_failure(order)
    if near.failed is None or near.failed != next(iter(order)) or depth == DEEPEST_CALL:
        return prover.trace(near)
    step = steps[near.failed]
    if len({first, last} & {step.start, *variables(step.goals)}) < 2:
        return prover.trace(near)
    # The failing element is the whole slot, so the rules that it calls may show the cause.
    node = bare(step.node.children[0] if step.node.kind == "bind" else step.node)
    callees = matcher.rules.rules.get(node.value, ()) if node.kind in ("name", "call") else ()
    calls = (g.args for g in reversed(step.goals) if isinstance(g, Compound) and first in g.args)
    index = -1 if first == step.start else next(((a.index(first) - 2) // 3 for a in calls), -1)
    traces = (
        _near_proof(matcher, callee, index if index >= 0 else None, place, depth + 1)
        for callee in callees
        if callee.node.source.file != "<built in>"
    )
    return prover.trace(near, max(traces, key=lambda trace: trace.progress, default=None))


def _head(clause: Clause) -> tuple[Term, ...]:
    assert isinstance(clause.head, Compound)
    return clause.head.args


def _anchors(clause: Clause, slot: int | None) -> tuple[Term, Term]:
    """The position variables at which a slot starts and ends, even if `+` joins its parts."""
    first, last = _head(clause)[:2] if slot is None else _head(clause)[2 + 3 * slot :][:2]
    for goal in reversed(clause.body):
        if isinstance(goal, Compound) and goal.name == "dial_join":
            first = (goal.args[0] or goal.args[3]) if first == goal.args[7] else first
            last = (goal.args[4] or goal.args[1]) if last == goal.args[8] else last
    return first, last


def _traced(reason: Reason, trace: _Trace) -> Reason:
    rule, failed = trace.rule, ", because of ".join(trace.failures)
    named = replace(reason, rule=rule.label, strength=rule.confidence, clause=rule.node.text)
    return replace(named, proof=trace.proof, failed=failed)


def dial_addition(
    base: RuleBase, labels: Sequence[str], text: str, file: str
) -> tuple[list[str], list[str]]:
    """The `RuleCopier` for DIAL. A helper is renamed if the file has another of its name."""
    own = parse_rules(text, file)
    rules = [rule for rule in base.all_rules() if rule.label in labels]
    predicates = list(dict.fromkeys(rule.predicate for rule in rules))
    chosen = [each for each in base.statements if each.node in {rule.node for rule in rules}]
    names: dict[str, str] = {}
    helpers: dict[str, None] = {}

    def written(statement: Statement) -> str:
        return _written(statement, names, Path(base.tree.source.file).parent, Path(file).parent)

    for name in reversed(_needed(base, chosen, predicates)):
        for names[name] in (f"{name}{n}" if n > 1 else name for n in count(1)):
            texts = [written(each) for each in _about(base, name)]
            there = [_written(each, {}, Path(), Path()) for each in _about(own, names[name])]
            if there == texts or not (there or (names[name] != name and _about(base, names[name]))):
                break
        helpers |= dict.fromkeys([] if there else texts)
    present = {_unlabelled(_written(each, {}, Path(), Path()), each) for each in own.statements}
    used, blocks, added = {rule.label for rule in own.all_rules()}, [], []
    for rule in rules:
        statement = next(each for each in chosen if each.node is rule.node)
        if (bare := _unlabelled(written(statement), statement)) not in present:
            free = (rule.label, *(f"{rule.predicate}_{n + 1}" for n in range(len(used) + 1)))
            used.add(label := next(each for each in free if each not in used))
            opening = "".join(f"{_opening(b, names)} {{ " for b in statement.blocks)
            blocks.append(f"{opening}{label}: {bare[len(opening) :]}")
            added.append(label)
    declared = [*_imports(base, own, file), *_declarations(base, own, predicates)]
    return list(filter(None, ["\n".join(declared), *blocks, "\n".join(helpers)])), added


def _subjects(node: Node) -> Iterator[str]:
    """The names that a statement defines, or says something about."""
    if node.kind == "rule":
        yield node.children[0].value
        for call in node.children[2].walk() if len(node.children) > 2 else ():
            if call.kind == "call" and call.value in ("Mark", "Score", "Set") and call.children:
                yield call.children[0].value
    elif node.kind == "declaration":
        parts = node.children[0].children
        yield from (part.value for part in parts[: None if node.value == "require" else 1])
    elif node.kind != "block":
        yield node.value


def _about(base: RuleBase, name: str) -> list[Statement]:
    """The statements about a name. Its template is left out, or a helper would be extracted."""
    found = (each for each in base.statements if name in _subjects(each.node))
    return [
        each for each in found if (each.node.kind, each.node.value) != ("declaration", "template")
    ]


def _needed(base: RuleBase, chosen: Sequence[Statement], predicates: Sequence[str]) -> list[str]:
    defined = {name for each in base.statements for name in _subjects(each.node)}
    found: dict[str, None] = {}
    pending = list(chosen)
    for statement in pending:
        body = statement.node.children[statement.node.kind == "rule" :]
        for part in (*body, *(block.children[0] for block in statement.blocks)):
            for node in part.walk():
                name = node.value.lstrip("@")
                if node.kind in _NAMING and name in defined and name not in (*found, *predicates):
                    found[name] = None
                    pending += _about(base, name)
    return list(found)


def _renamed(root: Node, names: Mapping[str, str], more: Sequence[Edit] = ()) -> str:
    edits = list(more)
    for node in root.walk():
        if node.kind in _NAMING and (name := node.value.lstrip("@")) in names:
            start = node.start + node.text.index(name)
            edits.append(Edit(start, start + len(name), names[name]))
    moved = (Edit(start - root.start, end - root.start, text) for start, end, text in edits)
    return apply(root.source.text[root.start : root.stop], moved)


def _opening(block: Node, names: Mapping[str, str]) -> str:
    return f"{block.value} {_renamed(block.children[0], names)}"


def _written(statement: Statement, names: Mapping[str, str], source: Path, target: Path) -> str:
    """A statement's text inside its blocks, with word lists named from the target's folder."""
    node, folder = statement.node, (source / statement.key).parent if statement.key else source
    lists = [part.children[0] for part in node.children if node.kind == "class" and part.children]
    paths = [Edit(n.start, n.end, _relative(folder / n.value, target)) for n in lists]
    opening = "".join(f"{_opening(block, names)} {{ " for block in statement.blocks)
    return opening + _renamed(node, names, paths) + " }" * len(statement.blocks)


def _unlabelled(text: str, statement: Statement) -> str:
    node = statement.node
    if node.kind != "rule":
        return text
    return text.replace(node.source.text[node.start : node.children[0].start], "", 1)


def _relative(path: Path, folder: Path) -> str:
    return quote(Path(os.path.relpath(path, folder)).as_posix())


def _imports(base: RuleBase, own: RuleBase, file: str) -> Iterator[str]:
    """Imports of the model's Prolog, sorts and valency files. Imported DIAL rules are copied."""
    folder = Path(base.tree.source.file).parent
    for key, text in base.files.texts.items():
        imported = Path(key).suffix.lower() in (".pl", ".sorts", ".valency")
        if imported and text not in own.files.texts.values():
            yield f"import {_relative(folder / key, Path(file).parent)};"


def _declarations(base: RuleBase, own: RuleBase, predicates: Sequence[str]) -> Iterator[str]:
    """Templates and overlap policies. A file with any template extracts only what has one."""
    new = [name for name in predicates if name not in own.scope.templates]
    if own.scope.templates or any(name in base.scope.templates for name in new):
        outputs = ({} if own.scope.templates else own.outputs) | {n: base.outputs[n] for n in new}
        for name, slots in outputs.items():
            bare = 0 in (own.scope.arities.get(name), base.scope.arities.get(name))
            yield f"template {name};" if bare else f"template {name}({', '.join(slots)});"
    for name in predicates:
        if name not in own.rules and base.scope.policy(name) != own.scope.policy(name):
            yield f"overlap {name} {base.scope.policy(name)};"
