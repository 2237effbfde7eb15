"""Popper's tasks: `bk.pl`, `exs.pl` and any `bias.pl`, an answer-set program that clingo reads."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import permutations
from pathlib import Path
from typing import TYPE_CHECKING, Any

import clingo
from clingo import ast

from ilp.tasks.classes import with_classes
from ilp.tasks.examples import keep_targets, predicates_of, sibling, signed_examples
from ilp.tasks.mode_inference import infer_modes, survey
from ilp.tasks.modes import Mode, flat_mode
from ilp.tasks.program import Indicator, PrologProgram
from ilp.tasks.signature_modes import full_signatures, signature_types
from ilp.tasks.sort_rules import add_members
from ilp.tasks.task import Bias, Task, defined_predicates
from prolog.deadline import call_by_deadline, reading
from prolog.errors import SortalError, suggestion, warn
from prolog.support.files import read_text
from prolog.support.grouping import grouped
from prolog.terms import Compound, format_indicator

if TYPE_CHECKING:
    from sorts import Hierarchy

MAX_RULES = 200_000
LIMITS = {"max_vars": "max_variables", "max_body": "max_body", "max_clauses": "max_clauses"}
_HONOURED = {"head_pred": 2, "body_pred": 2, "type": 2, "direction": 2} | dict.fromkeys(LIMITS, 1)
# The last two allow clauses that Sortal always allows.
_HONOURED |= dict.fromkeys(["enable_recursion", "enable_pi", "non_datalog", "allow_singletons"], 0)
_UNHONOURED = ("enable_negation", "functional")
_MOST_VARIABLES = 16  # A constraint that allows this many of a type is taken to allow any number.
_WIDEST_BAD_BODY = 5  # Arguments.
_WORD = re.compile(r"(?<![#\w])[a-z]\w*")


def read_popper(
    program: PrologProgram, file: Path, hierarchy: "Hierarchy | None", wanted: str | None
) -> Task:
    bias_file = sibling(file, "bias.pl")
    text = read_text(bias_file) if bias_file.exists() else ""
    with reading(bias_file):
        bias = call_by_deadline(lambda: read_bias(bias_file, text))
    program.record_directives(aleph=False, lines=hierarchy is not None)
    if hierarchy is None or file.exists():  # Sorts and signatures may be all the background.
        program.add(read_text(file), str(file))
    with reading(given := sibling(file, "exs.pl")):
        positives, negatives = signed_examples(program, given, bias.bodies.keys() - bias.heads)
    targets = keep_targets(positives, negatives, bias.heads, wanted)
    _check_heads(bias, bias_file, targets, wanted)
    program.declare_targets(targets, file)
    atoms = positives.atoms + negatives.atoms
    hierarchy = add_members(program, atoms)
    if bias.bodies:
        types, modes = _declared_modes(program, bias, bias_file, atoms, hierarchy)
    else:
        if bias_file.exists():
            warn("there is no body_pred, so every background predicate is used", bias_file)
        inferred, modes = infer_modes(program, atoms, hierarchy, bias.types)
        types = grouped((h.goal.indicator, [a.type for a in h.arguments]) for h in inferred)
    heads = [
        flat_mode(p[0], bias.directions.get(p, "+" * p[1]), each)
        for p in targets
        for each in types[p]
    ]
    if bias.bodies:
        heads, modes = with_classes(program, heads, modes, atoms)
    recursive = bias.limits.recursive or (len(targets) == 1 and targets[0] in bias.bodies)
    if any(mode.goal.indicator in targets for mode in modes):  # The terms of a function nest.
        recursive = True
    elif recursive or len(targets) > 1:
        modes += heads
    limits = replace(bias.limits, recursive=recursive)
    examples = tuple(positives.atoms), tuple(negatives.atoms)
    name = file.resolve().parent.name
    task = Task(name, tuple(heads), tuple(modes), *examples, program, limits, hierarchy, file)
    return replace(task, infers_modes=not bias.bodies, read=(positives, negatives))


def _check_heads(
    bias: "PopperBias", file: Path, targets: Sequence[Indicator], wanted: str | None
) -> None:
    name, arity = targets[0]
    if bias.heads and targets[0] not in bias.heads:
        cause = f"the examples are of {format_indicator(name, arity)}, which has no head_pred"
        raise SortalError(
            cause, file, min(bias.heads.values()), f"Write head_pred({name},{arity})."
        )
    for head, line in bias.heads.items():
        if head not in targets and wanted is None:
            cause = f"{format_indicator(*head)} has no positive examples, so it is not learned"
            warn(cause, file, line)


def _declared_modes(
    program: PrologProgram,
    bias: "PopperBias",
    file: Path,
    examples: Sequence[Compound],
    hierarchy: "Hierarchy | None",
) -> tuple[Mapping[Indicator, Sequence[Sequence[str]]], list[Mode]]:
    """The types of each predicate, and the modes of the body predicates other than the targets."""
    targets = predicates_of(examples)
    places = {p: (file, line) for p, line in bias.bodies.items() if p not in targets}
    kinds = defined_predicates(program, places, hierarchy is not None)
    facts = [predicate for predicate, kind in kinds.items() if kind == "facts"]
    given = dict(bias.types)
    is_typed = given or any(signature_types(hierarchy, p) for p in (*targets, *kinds))
    if not is_typed and len(facts) < len(kinds) and kinds.keys() <= bias.directions.keys():
        # Samples cannot show all that a rule accepts, so take one type, as Popper does.
        given = {predicate: ("term",) * predicate[1] for predicate in (*targets, *kinds)}
    types: dict[Indicator, Sequence[Sequence[str]]] = {
        p: signed for p in kinds if (signed := full_signatures(hierarchy, p))
    }
    types |= {predicate: [own] for predicate, own in given.items()}
    unsure = [p for p in kinds if p not in facts and not (p in bias.directions and p in types)]
    tried = {}
    if unsure or not {*targets, *facts} <= given.keys():
        found = survey(program, examples, facts, given, hierarchy)
        types |= found.types
        tried = found.rule_modes(program, unsure, bias.directions)
    modes = []
    for predicate in kinds:
        name, arity = predicate
        if arity and predicate not in tried:
            directions = bias.directions.get(predicate, "-" * arity)
            modes += [flat_mode(name, directions, each) for each in types[predicate]]
        elif arity and tried[predicate]:
            modes += tried[predicate]
        else:
            cause = f"no way was found to use {format_indicator(name, arity)}"
            remedy = ". Declare its type and direction" if arity else ", which has no arguments"
            warn(cause + remedy, *places[predicate])
    return types, modes


@dataclass
class PopperBias:
    heads: dict[Indicator, int] = field(default_factory=dict)  # Each with its line.
    bodies: dict[Indicator, int] = field(default_factory=dict)
    types: dict[Indicator, Sequence[str]] = field(default_factory=dict)
    directions: dict[Indicator, Sequence[str]] = field(default_factory=dict)
    limits: Bias = field(default_factory=Bias)


@dataclass(frozen=True)
class _ClingoRule:
    head: str
    body: str
    line: int


class _BiasFile:
    def __init__(self, file: Path, text: str) -> None:
        self.file = file
        self.messages: list[str] = []
        self.rules: list[_ClingoRule] = []
        self.definitions: list[str] = []
        self._grounded = 0
        # clingo aborts the process if a message quotes part of a character.
        text = re.sub(r"[^\0-\x7f]", "`", text)
        if found := re.search(r"#(include|script)", _without_comments(text)):
            line = text.count("\n", 0, found.start()) + 1
            raise SortalError(f"#{found[1]} is not supported", file, line, "Write the facts here.")
        self._lines: dict[str, int] = {}
        with self._reporting():
            ast.parse_string(text, self._take, logger=self._log)

    def _take(self, statement: ast.AST) -> None:
        text, line = str(statement), statement.location.begin.line
        if text.startswith(("%", "#program")):
            return
        self._lines[text] = line
        head, _, body = text.partition(" :- ")
        if head != "#false":
            self.definitions.append(text)
        if head == "#false" or not head.startswith("#"):
            self.rules.append(_ClingoRule(head, body, line))

    def _log(self, code: clingo.MessageCode, message: str) -> None:
        if code == clingo.MessageCode.RuntimeError:
            self.messages.append(message)

    @contextmanager
    def _reporting(self, lines: Sequence[int | None] = ()) -> Iterator[None]:
        try:
            yield
        except OverflowError:
            cause = f"it gives more than {MAX_RULES:,} rules"
            remedy = "Look for a rule that derives facts without end."
            raise SortalError(cause, self.file, remedy=remedy) from None
        except RuntimeError as error:
            message = self.messages[0] if self.messages else str(error)
            found = re.match(r"<\w+>:(\d+):\S+ error: (.*)", message, re.DOTALL)
            cause = " ".join((found[2] if found else message).split("\n<")[0].split())
            line = int(found[1]) if found else None
            line = lines[line - 1] if line and lines else line
            remedy = "This file is in clingo's syntax, with names in ASCII."
            raise SortalError(cause.rstrip("."), self.file, line, remedy) from None

    def rule(self, *_: object) -> None:
        """Called by clingo for each ground rule."""
        self._grounded += 1
        if self._grounded > MAX_RULES:
            raise OverflowError

    def grounded(self, more: Sequence[str] = ()) -> clingo.Control:
        control = clingo.Control(logger=self._log)
        observer: Any = self
        control.register_observer(observer)
        statements = [*self.definitions, *more]
        with self._reporting([self._lines.get(text) for text in statements]):
            control.add("base", [], "\n".join(statements))
            control.ground([("base", [])])
        return control

    def line_of(self, atom: clingo.Symbol) -> int:
        """The line of the fact, or else of the first rule that may have derived it."""
        rules = (rule for rule in self.rules if re.match(rf"{atom.name}\b", rule.head))
        return self._lines.get(f"{atom}.") or next(
            (rule.line for rule in sorted(rules, key=lambda rule: not rule.body)), 1
        )


def read_bias(file: Path, text: str) -> PopperBias:
    program = _BiasFile(file, text)
    atoms: dict[str, list[clingo.Symbol]] = defaultdict(list)
    control = program.grounded()  # Its atoms last only as long as it does.
    for atom in control.symbolic_atoms:
        if atom.is_fact:
            atoms[atom.symbol.name].append(atom.symbol)
    _report_unknown(program, atoms)
    bias = PopperBias()
    for name, found in (("head_pred", bias.heads), ("body_pred", bias.bodies)):
        for line, symbol in sorted((program.line_of(symbol), symbol) for symbol in atoms[name]):
            found[_name(symbol.arguments[0]), _number(program, symbol, 1)] = line
    bias.types = _tuples(program, atoms["type"], bias)
    bias.directions = _tuples(program, atoms["direction"], bias)
    recursive, invent = bool(atoms["enable_recursion"]), bool(atoms["enable_pi"])
    values: dict[str, Any] = {"recursive": recursive, "invent": invent}
    declared = {}
    for name, setting in LIMITS.items():
        # Otherwise Popper combines any number of clauses, whatever max_clauses says.
        for symbol in atoms[name] if name != "max_clauses" or recursive or invent else ():
            values[setting] = _number(program, symbol, 0)
            declared[setting] = f"{symbol} at {file}:{program.line_of(symbol)}"
    most: dict[str, int] = {}
    for limits, line in [*_bad_bodies(program, bias), *_type_limits(program, bias.types.values())]:
        most |= {kind: min(count, most.get(kind, count)) for kind, count in limits.items()}
        declared["variables_of_type"] = f"the constraint at {file}:{line}"
    bias.limits = Bias(**values, variables_of_type=most, declared=declared)
    return bias


def _without_comments(text: str) -> str:
    """The same length, with blanks for strings and for the comments that end with their line."""
    if "%*" in text:  # Block comments nest, so any line may be code.
        return text
    return re.sub(r'"(?:[^"\\\n]|\\.)*"|%.*', lambda found: " " * len(found[0]), text)


def _name(symbol: clingo.Symbol) -> str:
    return symbol.string if symbol.type == clingo.SymbolType.String else str(symbol)


def _number(program: _BiasFile, atom: clingo.Symbol, place: int) -> int:
    value = atom.arguments[place]
    if value.type != clingo.SymbolType.Number or value.number < 0:
        cause = f"{atom} needs a whole number in place of {value}"
        raise SortalError(cause, program.file, program.line_of(atom))
    return value.number


def _report_unknown(program: _BiasFile, atoms: dict[str, list[clingo.Symbol]]) -> None:
    used = {word for rule in program.rules for word in _WORD.findall(rule.body)}
    for name, symbols in sorted(atoms.items(), key=lambda item: program.line_of(item[1][0])):
        line = program.line_of(symbols[0])
        if name in _HONOURED:
            for symbol in symbols:
                if len(symbol.arguments) != _HONOURED[name]:
                    cause = f"{symbol} should have {_HONOURED[name]} arguments"
                    raise SortalError(cause, program.file, program.line_of(symbol))
        elif name in _UNHONOURED:
            warn(f"{name} is not honoured", program.file, line)
        elif name not in used and name != "bad_body":
            close = suggestion(name, [*_HONOURED, *_UNHONOURED])
            cause = f"{name} is not a known setting, so it is ignored"
            warn(f"{cause}. {close}" if close else cause, program.file, line)


def _tuples(
    program: _BiasFile, atoms: Iterable[clingo.Symbol], bias: PopperBias
) -> dict[Indicator, Sequence[str]]:
    """The types or the directions of each predicate."""
    found: dict[Indicator, Sequence[str]] = {}
    predicates = bias.heads | bias.bodies
    for atom in atoms:
        name, value = _name(atom.arguments[0]), atom.arguments[1]
        is_tuple = value.type == clingo.SymbolType.Function and not value.name
        parts = [_name(part) for part in (value.arguments if is_tuple else [value])]
        if (name, len(parts)) not in predicates and any(name == other for other, _ in predicates):
            cause = f"{atom} does not fit the number of arguments that {name} is declared to have"
            raise SortalError(cause, program.file, program.line_of(atom))
        if atom.name == "direction":
            if not set(parts) <= {"in", "out"}:
                cause = f"each direction in {atom} must be in or out"
                raise SortalError(cause, program.file, program.line_of(atom))
            parts = ["+" if part == "in" else "-" for part in parts]
        found[name, len(parts)] = parts
    return found


def _type_limits(
    program: _BiasFile, signatures: Iterable[Sequence[str]]
) -> Iterator[tuple[dict[str, int], int]]:
    """For each constraint on `var_type`, the most variables of each type that satisfy it."""
    types = sorted({kind for signature in signatures for kind in signature})
    defined = {word for rule in program.rules for word in _WORD.findall(rule.head)}
    for rule in (rule for rule in program.rules if rule.head == "#false"):
        called = set(re.findall(r"(?<![#\w])([a-z]\w*)\(", rule.body)) - defined
        limits = {}
        if called - {"clause", "clause_var"} == {"var_type"}:
            limits = _most_variables(program, rule, types)
        if limits:
            yield limits, rule.line
        else:
            cause = "this constraint is not honoured: only a limit on the variables of a type is"
            warn(cause, program.file, rule.line)


def _bad_bodies(program: _BiasFile, bias: PopperBias) -> Iterator[tuple[dict[str, int], int]]:
    """Rules for `bad_body/2` that allow only the head's variable of a type make a limit of one."""
    lines = [rule.line for rule in program.rules if rule.head.startswith("bad_body(")]
    if not lines:
        return
    head = bias.types.get(next(iter(bias.heads)), ()) if len(bias.heads) == 1 else ()
    typed = {p: bias.types[p] for p in bias.bodies if p in bias.types and p[1] <= _WIDEST_BAD_BODY}
    # Popper numbers the variables of a clause from 0, the head's first.
    numbers = range(max(len(head) + 1, _WIDEST_BAD_BODY))
    rows = {arity: list(permutations(numbers, arity)) for _, arity in typed}
    control = program.grounded([f"vars({n}, {row})." for n in rows for row in rows[n]])
    atoms = (atom.symbol for atom in control.symbolic_atoms.by_signature("bad_body", 2))
    bad = {" ".join(map(str, atom.arguments)) for atom in atoms}
    limits, explained = {}, set()
    for place, kind in enumerate(head):
        others = {
            f"{name} {str(row).replace(' ', '')}"
            for (name, arity), types in typed.items()
            for row in rows[arity]
            if any(own == kind and number != place for own, number in zip(types, row, strict=True))
        }
        if others and others <= bad and head.count(kind) == 1 and len(typed) == len(bias.bodies):
            limits[kind] = 1
            explained |= others
    if limits:
        yield limits, lines[0]
    if not limits or bad - explained:
        cause = "bad_body is honoured only where it limits a type to the head's variable"
        warn(cause, program.file, lines[0])


def _most_variables(program: _BiasFile, rule: _ClingoRule, types: Sequence[str]) -> dict[str, int]:
    symbols = {kind: clingo.Function(kind) for kind in types if _WORD.fullmatch(kind)}
    choices = [f"{{ var_type(0, 1..{_MOST_VARIABLES}, {kind}) }}." for kind in symbols]
    clause = ["clause(0).", "clause_var(0, V) :- var_type(0, V, _)."]
    control = program.grounded([*clause, *choices, f"#false :- {rule.body}"])
    limits = {}
    for kind, symbol in symbols.items():
        atoms = [
            clingo.Function("var_type", [clingo.Number(0), clingo.Number(n + 1), symbol])
            for n in range(_MOST_VARIABLES)
        ]
        for count in range(_MOST_VARIABLES, -1, -1):
            assumptions = [(atom, n < count) for n, atom in enumerate(atoms)]
            if control.solve(assumptions).satisfiable:
                if count < _MOST_VARIABLES:
                    limits[kind] = count
                break
    return limits
