"""A rule base: read, compiled, and checked for left recursion and for stratification."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, TypeVar

from ilp.patterns.compile.clauses import PREFIX, Context, Definition
from ilp.patterns.compile.elements import bare
from ilp.patterns.compile.primitives import Phrase, class_name, compile_class, phrases
from ilp.patterns.compile.rules import (
    Effect,
    Rule,
    compile_predicate,
    compile_rule,
    compile_variable,
    ranked,
    view_of,
)
from ilp.patterns.compile.scope import declare
from ilp.patterns.facts import BOUNDARIES
from ilp.patterns.syntax.edits import Edit, apply
from ilp.patterns.syntax.imports import Files, Statement, flatten, gather
from ilp.patterns.syntax.parser import parse
from ilp.patterns.syntax.tree import DialError, Node, Source
from prolog.errors import SortalError
from prolog.support.files import FilePath, read_text
from prolog.support.grouping import grouped
from prolog.terms import Clause, Compound, Term
from sorts.grammars import Problems

Made = TypeVar("Made")

Definitions = Mapping[str, Definition]


def load_rules(path: FilePath) -> "RuleBase":
    """The rules in a file. All of their problems are raised together."""
    return parse_rules(read_text(path), str(path))


def parse_rules(
    text: str, file: str = "<rules>", files: Mapping[str, str] | None = None
) -> "RuleBase":
    """The rules in a text. Imports come from `files` if it is given, or else from beside `file`."""
    gathered = gather(Source(file, text), files)
    return RuleBase(gathered, gathered.statements).checked()


class RuleBase:
    def __init__(
        self, files: Files, statements: Sequence[Statement], earlier: "RuleBase | None" = None
    ) -> None:
        self.files, self.statements = files, statements
        self.scope = scope = declare(files, statements)
        self.problems = [*files.problems, *scope.problems]
        same = earlier is not None and earlier.scope.signature() == scope.signature()
        self._earlier: dict[object, Any] = earlier._compiled if earlier and same else {}
        self._compiled: dict[object, Any] = {}
        self.definitions: dict[str, Definition] = {}
        self.rules = {
            name: [self._rule(statement, number) for number, statement in enumerate(written, 1)]
            for name, written in scope.rules.items()
        }
        self._link()
        self._earlier = {}
        self.cycles = cycles(self.definitions)
        self.problems += recursion_problems(self.definitions, self.cycles)
        self.problems += self._repeated_labels()
        distinct = {str(problem): problem for problem in self.problems}.values()
        self.problems = sorted(
            distinct, key=lambda p: (str(p.file), p.line or 0, getattr(p, "column", 0))
        )

    @property
    def tree(self) -> Node:
        """The syntax tree of the main file."""
        return self.files.tree

    def checked(self) -> "RuleBase":
        if self.problems:
            raise Problems(self.problems)
        return self

    def single_slots(self, outputs: Mapping[str, Sequence[str]]) -> frozenset[str]:
        """The slots of these predicates that are filled only under the overlap policy `one`."""
        many = {s for name in outputs if self.scope.policy(name) != "one" for s in outputs[name]}
        return frozenset(slot for slots in outputs.values() for slot in slots) - many

    def plugins(self) -> dict[str, bool]:
        """The required Python functions, each with whether an action calls it for its effects."""
        effects = {effect.call.value for rule in self.all_rules() for effect in rule.effects}
        return {name: name in effects for name in self.scope.required}

    def all_rules(self) -> Iterator[Rule]:
        """The rules of the user's files, without the built-in ones."""
        own = {statement.node for statement in self.statements}
        return (rule for rules in self.rules.values() for rule in rules if rule.node in own)

    def ranked(self, name: str) -> list[Rule]:
        return ranked(self.rules.get(name, ()))

    def phrases(self, name: str) -> list[Phrase]:
        return list(phrases(self.scope, name, []))

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The predicates, word classes and annotations that the user's files define."""
        built_in = "<built in>"
        return tuple(n for n, node in self.scope.places.items() if node.source.file != built_in)

    @cached_property
    def outputs(self) -> dict[str, tuple[str, ...]]:
        """What is extracted, with its slots: the templates, or else what no other rule uses."""
        scope = self.scope
        used = {"SkipFail"} | {
            node.value.lstrip("@")
            for rule in self.all_rules()
            for part in (*(step.node for step in rule.steps), *rule.node.children[2:])
            for node in part.walk()
            if node.kind in ("name", "call", "feature") and node.value != rule.predicate
            if not any(
                node is effect.call.children[0] for effect in rule.effects if effect.call.children
            )
        }
        defined = (name for name in self.names if name in self.rules or name not in scope.classes)
        names = list(scope.templates) or [name for name in defined if name not in used]
        slots = {n: [s for rule in self.rules.get(n, ()) for s in rule.slots] for n in names}
        return {n: scope.templates.get(n) or tuple(dict.fromkeys(slots[n])) or (n,) for n in names}

    @cached_property
    def needs_facts(self) -> bool:
        """Whether any rule reads the annotations of an outside tagger."""
        nodes = (node for statement in self.statements for node in statement.node.walk())
        return any((node.kind, node.value) == ("call", "Label") for node in nodes)

    def hierarchy(self) -> list[tuple[str, str]]:
        """The pairs (SubClass, Class) of the rules `Class :- SubClass`."""
        bodies = ((bare(rule.node.children[1]), rule.predicate) for rule in self.all_rules())
        return [
            (body.value, name)
            for body, name in bodies
            if name and body.kind in ("name", "call") and body.value in self.scope.arities
        ]

    def trial(self, edits: Sequence[Edit], source: Source | None = None) -> "RuleBase":
        """The rule base after some edits to one file, the main one unless `source` is given.

        Only the statements that they touch are parsed and compiled again. Those get positions of
        their own, so to keep the edits, `apply` them to the file's text and load that.
        """
        source = source or self.tree.source
        statements, pending = list(self.statements), sorted(edits)
        own = [s for s in statements if s.node.source is source and s.node.kind != "block"]
        for old in own:
            start, end = old.node.start, old.node.end
            inner = [
                e for e in pending if start <= e.start < end and e.end <= end and e.end > start
            ]
            if inner:
                pending = [edit for edit in pending if edit not in inner]
                moved = (Edit(e.start - start, e.end - start, e.text) for e in inner)
                tree = parse(apply(old.node.text, moved), source.file)
                index = statements.index(old)
                statements[index : index + 1] = flatten(tree, old.blocks, old.key)
        for edit in pending:
            statements = _between_statements(statements, source, edit)
        return RuleBase(self.files, statements, self).checked()

    def _cached(self, key: object, make: Callable[[], Made]) -> Made:
        made: Made = self._earlier[key] if key in self._earlier else make()
        self._compiled[key] = made
        return made

    def _rule(self, statement: Statement, number: int) -> Rule:
        key = statement, number
        rule = self._cached(key, partial(compile_rule, self.scope, *key))
        self.definitions.update(rule.definitions)
        self.problems += rule.problems
        return rule

    def _add(self, key: object, blocks: Sequence[Node], compile: Callable[[Context], None]) -> None:
        def make() -> Context:
            context = view_of(self.scope, blocks)
            try:
                compile(context)
            except SortalError as error:
                context.problems.append(error)
            return context

        context = self._cached(key, make)
        self.definitions.update(context.definitions)
        self.problems += context.problems

    def _link(self) -> None:
        scope, effects = self.scope, defaultdict[str, list[Effect]](list)
        for rule in self.all_rules():
            for effect in rule.effects:
                if effect.call.value in ("Mark", "Score", "Set"):
                    effects[effect.call.children[0].value].append(effect)
        called = {name for definition in self.definitions.values() for name in definition.calls}
        for blocks in dict.fromkeys([(), *(statement.blocks for statement in self.statements)]):
            view = Context(scope, tuple(b.children[0] for b in blocks if b.value == "hiding"))
            for name, written in scope.classes.items():
                if not blocks or (view.hidden and class_name(view, name) in called):
                    self._add((name, blocks, *written), blocks, partial(compile_class, name=name))
        for name in scope.arities:
            rules, made = self.rules.get(name, []), effects[name]
            compile = partial(compile_predicate, name=name, rules=rules, effects=made)
            self._add((name, *rules, *made), (), compile)
        for name in scope.made:
            if name.startswith("$"):
                compile = partial(compile_variable, name=name, effects=effects[name])
                self._add((name, *effects[name]), (), compile)

    def _repeated_labels(self) -> Iterator[SortalError]:
        seen: dict[str, Node] = {}
        for rule in self.all_rules():
            if (first := seen.setdefault(rule.label, rule.node)) is not rule.node:
                cause = f"the rule on line {first.line} has the label {rule.label} too"
                yield rule.node.problem(cause, "Give each its own label.")


def _between_statements(statements: list[Statement], source: Source, edit: Edit) -> list[Statement]:
    """The statements after an edit that adds or removes whole ones."""
    own = [s for s in statements if s.node.source is source]
    gone = [s for s in own if edit.start <= s.node.start and s.node.end <= edit.end]
    around = [s.node for s in own if s.node.start < edit.start and edit.end < s.node.end]
    if any(node.kind != "block" or edit.start < node.children[0].end for node in around):
        raise SortalError("a trial cannot change the opening of a block", source.file)
    later = (statements.index(s) for s in own if s.node.start >= edit.start)
    index = next(later, len(statements))
    added = flatten(parse(edit.text, source.file), tuple(around), own[0].key if own else "")
    return [s for s in (*statements[:index], *added, *statements[index:]) if s not in gone]


def cycles(definitions: Definitions) -> dict[str, tuple[str, ...]]:
    """For each recursive definition, all that are in a cycle with it."""
    calls = {name: list(definition.calls) for name, definition in definitions.items()}
    return {
        name: tuple(sorted(group))
        for group in _strong_components(calls)
        for name in sorted(group)
        if len(group) > 1 or name in calls.get(name, ())
    }


def _strong_components(calls: Mapping[str, list[str]]) -> Iterable[set[str]]:
    import networkx as nx  # Not at the top, since only DIAL rules need this slow import.

    edges = ((name, callee) for name, callees in calls.items() for callee in callees)
    return nx.strongly_connected_components(nx.DiGraph(edges))


def recursion_problems(
    definitions: Definitions, groups: Mapping[str, tuple[str, ...]]
) -> Iterator[DialError]:
    shared = [group for group in dict.fromkeys(groups.values()) if len(group) > 1]
    empty = _can_be_empty(definitions) if shared else set()
    for group in shared:
        members = set(group)
        strict = (n for n in group for c, s in definitions[n].calls.items() if s and c in members)
        if (name := next(strict, None)) is not None:
            yield definitions[name].origin.problem(
                f"{_names(group)} depends on itself through a negation, a skip, "
                "a reluctant quantifier or an action",
                "These need all the matches of what they use. Give the result another name.",
            )
            continue
        calls = {n: list(_first_calls(definitions[n], members, empty)) for n in group}
        for cycle in _strong_components(calls):
            rules = [definitions[n].origin for n in cycle if definitions[n].origin.kind == "rule"]
            if len(cycle) > 1 and rules:
                yield min(rules, key=lambda node: node.start).problem(
                    f"{_names(tuple(sorted(cycle)))} is left recursive: "
                    "it can call itself before it has matched a token",
                    'Use a quantifier, as in Item ("," Item)*, or put the call later.',
                )


def _names(group: tuple[str, ...]) -> str:
    names = [name.removeprefix(PREFIX) for name in group if name.count(" ") == 1]
    return f"{names[0]} (through {', '.join(names[1:6])})" if names[1:] else "".join(names)


def _can_be_empty(definitions: Definitions) -> set[str]:
    empty, pending = {f"@{name}" for name in BOUNDARIES}, list(definitions)
    callers = grouped((callee, name) for name, each in definitions.items() for callee in each.calls)
    while pending:
        if (name := pending.pop()) not in empty and any(
            clause.head.args[1] in _at_start(clause, empty)
            for clause in definitions[name].clauses
            if isinstance(clause.head, Compound) and len(clause.head.args) > 1
        ):
            empty.add(name)
            pending += callers.get(name, ())
    return empty


def _at_start(clause: Clause, empty: set[str]) -> set[Term]:
    """The positions of a clause that can be the same as its first."""
    assert isinstance(clause.head, Compound)
    same = {clause.head.args[0]}
    for goal in clause.body:
        assert isinstance(goal, Compound)
        short = goal.name in empty or (goal.name == "dial_within" and goal.args[2] == 0)
        if short and goal.args[0] in same:
            same.add(goal.args[1])
    return same


def _first_calls(definition: Definition, among: set[str], empty: set[str]) -> Iterator[str]:
    for clause in definition.clauses:
        same = _at_start(clause, empty)
        for goal in clause.body:
            if isinstance(goal, Compound) and goal.name in among and goal.args[0] in same:
                yield goal.name
