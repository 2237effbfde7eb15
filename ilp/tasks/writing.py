"""Writing a task as the files of Aleph or of Popper.

Popper has no constants, no negation and one mode for each predicate, so other modes become helper
predicates.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from ilp.tasks.formats.aleph import FIELDS
from ilp.tasks.formats.hierarchy_files import METARULES_FILE
from ilp.tasks.formats.popper import LIMITS
from ilp.tasks.formats.read_task import TestExamples
from ilp.tasks.mode_inference import connected
from ilp.tasks.modes import Argument, Mode, sort_tests
from ilp.tasks.probing import Row, Samples, head_samples, sample_outputs
from ilp.tasks.program import ALEPH_OPERATORS, Indicator, format_indicators, indicator
from ilp.tasks.sort_rules import isa_definition
from ilp.tasks.task import Task
from prolog.errors import SortalError, check_choice, warn
from prolog.support.files import FilePath, read_text
from prolog.support.output_files import write_text
from prolog.terms import (
    Clause,
    Compound,
    Var,
    compound,
    format_clause,
    format_term,
    quote_atom,
    subterms,
    variables,
)

DIALECTS = "aleph", "popper", "prolog"
_FEW_ANSWERS = 10
# For each strict comparison, a goal that binds Y to the tightest constant that X satisfies.
_BOUNDS = {
    "<": "( integer(X) -> Y is X + 1 ; Y is nexttoward(X, 1.0e308) )",
    ">": "( integer(X) -> Y is X - 1 ; Y is nexttoward(X, -1.0e308) )",
}
MAX_CONSTANTS = 200  # Predicates made from one mode.
THRESHOLDS = 10

_WORDS = {"=": "equals", "=<": "at_most", ">=": "at_least", "<": "less_than", ">": "more_than"}
_WORDS |= {"@=<": "not_after", "@>=": "not_before"}
_is_identifier = re.compile(r"(?!not$)[a-z][A-Za-z0-9_]*").fullmatch
_MODULE_FILE = re.compile(r"^:-\s*module\(", re.MULTILINE).search


class PlainNames:
    """Names that both Prolog and clingo read without quotes, one for each key."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = set(taken)
        self._given: dict[Hashable, str] = {}

    def name(self, wish: str, key: Hashable) -> str:
        if key not in self._given:
            stem = re.sub(r"[^A-Za-z0-9]+", "_", wish).strip("_")
            stem = stem if _is_identifier(stem) else f"p_{stem}".rstrip("_")
            options = (f"{stem}_{number}" if number > 1 else stem for number in count(1))
            self._given[key] = next(option for option in options if option not in self._taken)
            self._taken.add(self._given[key])
        return self._given[key]


def write_task(
    task: Task, folder: FilePath, dialect: str = "aleph", test: TestExamples | None = None
) -> Path:
    """Write the task, and any `test` examples, and return the path to give to that system.

    What the dialect cannot declare becomes helper predicates in the background knowledge, so
    judge a theory that the system learns against the written task. The dialect `prolog` is the
    background knowledge alone, which is what a saved theory needs in order to run.
    """
    check_choice("dialect", dialect, DIALECTS)
    folder = Path(folder)
    if task.source is not None and folder.resolve() == task.source.resolve().parent:
        raise SortalError("the task was read from here", folder, remedy="Choose another folder.")
    background = background_text(task) + isa_definition(task.background)
    if dialect == "prolog":
        write_text(folder / "background.pl", background)
        return folder / "background.pl"
    task = _without_subsorts(task)
    stem = re.sub(r"[^\w-]", "_", task.name)
    stem = "task" if stem.lower() in ("", "test") else stem
    if dialect == "aleph":
        files = _aleph_files(task, stem, background, test)
    else:
        files = _popper_files(task, background, test)
    if task.bias.metarules:
        files[METARULES_FILE] = "".join(f"{rule}.\n" for rule in task.bias.metarules)
    for name, text in files.items():
        write_text(folder / name, text)
    return folder / f"{stem}.b" if dialect == "aleph" else folder


def _without_subsorts(task: Task) -> Task:
    """Types that are overlapping sorts become one type, and each gets a mode for `isa/2`."""
    if (hierarchy := task.hierarchy) is None:
        return task
    used = (argument.type for one in (*task.heads, *task.modes) for argument in one.arguments)
    sorts = sorted({kind: None for kind in used if kind in hierarchy}, key=hierarchy.depth)
    links = [
        (a, b)
        for a, one in enumerate(sorts)
        for b, other in enumerate(sorts)
        if task.comparable(one, other)
    ]
    merged = {sort: group[0] for group in connected(sorts, links) for sort in group}

    def retyped(old: Mode) -> Mode:
        arguments = (replace(a, type=merged.get(a.type, a.type)) for a in old.arguments)
        return replace(old, arguments=tuple(arguments))

    modes = tuple(dict.fromkeys([*map(retyped, task.modes), *sort_tests(merged.values())]))
    return replace(task, heads=tuple(map(retyped, task.heads)), modes=modes)


def _aleph_files(
    task: Task, stem: str, background: str, test: TestExamples | None
) -> dict[str, str]:
    names = PlainNames(name for name, _ in task.background.own_predicates())
    helpers: dict[str, str] = {}
    modes = [made for one in task.modes for made in _aleph_modes(task, one, names, helpers)]
    called = dict.fromkeys(("not", 1) if one.negated else one.goal.indicator for one in modes)
    lazy = dict.fromkeys(one.goal.indicator for one in modes if one.computed)
    directives = [
        *_settings(task),
        *(f"modeh({_recall(head)}, {head})" for head in task.heads),
        *dict.fromkeys(f"modeb({_recall(one)}, {one})" for one in modes),
        *(f"determination({_named(a)}, {_named(b)})" for a, b in _determinations(task, called)),
        *(f"lazy_evaluate({_named(predicate)})" for predicate in lazy),
        "style_check(-discontiguous)",
    ]
    header = "".join(f":- {directive}.\n" for directive in directives)
    examples = {f"{stem}.f": task.positives, f"{stem}.n": task.negatives}
    examples |= {"test.f": test[0], "test.n": test[1]} if test else {}
    files = {name: "".join(f"{atom}.\n" for atom in atoms) for name, atoms in examples.items()}
    return {f"{stem}.b": "\n".join([header, background, *helpers.values()])} | files


def _determinations(task: Task, called: Iterable[Indicator]) -> Iterator[tuple[Indicator, ...]]:
    """Without recursion, a target may call only the targets before it."""
    for place, target in enumerate(task.targets):
        barred = () if task.bias.recursive else task.targets[place:]
        yield from ((target, predicate) for predicate in called if predicate not in barred)


def _named(predicate: tuple[str, int]) -> str:
    name, arity = predicate
    plain = format_term(compound("/", name, arity)) == f"{name}/{arity}" and name.isidentifier()
    return f"{name}/{arity}" if plain else f"({quote_atom(name)})/{arity}"


def _recall(declared: Mode) -> int | str:
    return 1 if declared.determinate else declared.recall or "*"


def _settings(task: Task) -> Iterator[str]:
    in_head = max(len(head.inputs + head.outputs) for head in task.heads)
    offsets = {"clauselength": 1, "newvars": -in_head}
    for setting, field in FIELDS.items():
        if (value := getattr(task.bias, field)) is not None:
            yield f"set({setting}, {max(0, value + offsets.get(setting, 0))})"


def _aleph_modes(
    task: Task, old: Mode, names: PlainNames, helpers: dict[str, str]
) -> Sequence[Mode]:
    """Modes for Aleph, where a threshold must bind its constant and a literal needs an input."""
    prolog = task.background.prolog
    if old.orders_atoms:
        name = names.name(_WORDS[old.goal.name], old.goal.name)
        helpers[name] = f"{name}(X, Y) :- ( var(Y) -> Y = X ; X {old.goal.name} Y ).\n"
        return [replace(old, goal=Compound(name, old.goal.args))]
    if old.comparison and not _gives_constant(task, old):
        bound = _BOUNDS.get(old.comparison, "Y = X")
        name = names.name(_WORDS[old.comparison], old.comparison)
        body = f"number(X), ( var(Y) -> {bound} ; X {old.comparison} Y )"
        helpers[name] = f"{name}(X, Y) :- {body}.\n"
        arguments = old.inputs + old.constants
        goal = Compound(name, tuple(argument.variable for argument in arguments))
        return [replace(old, goal=goal, arguments=arguments, computed=False)]
    if old.inputs or not old.outputs:
        return [old]
    joined = [old.redirected([chosen], "+") for chosen in old.outputs]
    outputs = [argument.variable for argument in old.outputs]
    (outcome,) = prolog.solve_each(old.goal, [], [()], outputs, _FEW_ANSWERS + 1)
    return [*joined, old] if len(outcome.answers) <= _FEW_ANSWERS else joined


def _gives_constant(task: Task, threshold: Mode) -> bool:
    given, wanted = threshold.inputs[0].variable, threshold.constants[0].variable
    prolog = task.background.prolog
    outcomes = prolog.solve_each(threshold.goal, [given], [(1,), (1.5,)], [wanted], 1)
    return any(isinstance(answer[0], int | float) for o in outcomes for answer in o.answers)


def only_target(task: Task) -> Indicator:
    """The task's target, for Popper, which learns one."""
    if len(task.targets) > 1:
        cause = f"Popper learns one target, and this task has {format_indicators(task.targets)}"
        raise SortalError(cause, task.source, remedy="Choose one with `target`.")
    return task.targets[0]


def _popper_files(task: Task, background: str, test: TestExamples | None) -> dict[str, str]:
    only_target(task)
    called = (mode.goal.indicator for mode in (*task.heads, *task.modes))
    names = PlainNames(name for name, _ in [*task.background.own_predicates(), *called])
    head = task.heads[0]
    target = head.goal.name if _is_identifier(head.goal.name) else names.name(head.goal.name, head)
    marked = {argument.variable: argument for argument in head.arguments}
    other = Argument(Var("_"), "+", "term")
    arguments = [marked.get(a, other) if isinstance(a, Var) else other for a in head.goal.args]
    bodies, helpers = _bodies(task, names)
    bias = [f"head_pred({target},{len(arguments)})."]
    bias += [f"body_pred({name},{arity})." for name, arity in bodies]
    bias += _declarations(task, {(target, len(arguments)): arguments} | bodies)
    files = {
        "bk.pl": "\n".join([":- style_check(-discontiguous).", background, *helpers, ""]),
        "bias.pl": "\n".join([*bias, ""]),
        "exs.pl": popper_examples(target, task.positives, task.negatives),
    }
    return files | ({"test.pl": popper_examples(target, *test)} if test else {})


def popper_examples(name: str, positives: Sequence[Compound], negatives: Sequence[Compound]) -> str:
    signed = (("pos", positives), ("neg", negatives))
    return "".join(f"{s}({Compound(name, a.args)}).\n" for s, atoms in signed for a in atoms)


def _declarations(task: Task, predicates: dict[Indicator, Sequence[Argument]]) -> Iterator[str]:
    types = PlainNames()
    for (name, _), arguments in predicates.items():
        yield f"type({name},{_tuple([types.name(a.type, a.type) for a in arguments])})."
    # Popper takes directions for every predicate or for none.
    if task.heads[0].outputs or any(m.inputs for m in task.modes if m not in task.heads):
        for (name, _), arguments in predicates.items():
            words = ["out" if argument.direction == "-" else "in" for argument in arguments]
            yield f"direction({name},{_tuple(words)})."
    if task.may_recur:
        yield "enable_recursion."
    if task.bias.invent:
        yield "enable_pi."
    for setting, field in LIMITS.items():
        if (value := getattr(task.bias, field)) is not None:
            yield f"{setting}({value})."
    for kind, most in task.bias.variables_of_type.items():
        yield f":- clause(C), #count{{V : var_type(C,V,{types.name(kind, kind)})}} > {most}."


def _tuple(parts: Sequence[str]) -> str:
    return f"({','.join(parts)}{',' * (len(parts) == 1)})"


def _bodies(task: Task, names: PlainNames) -> tuple[dict[Indicator, Sequence[Argument]], list[str]]:
    """The body predicates, and the clauses that define those that stand for a mode."""
    bodies: dict[Indicator, Sequence[Argument]] = {}
    helpers = []
    modes = [mode for mode in task.modes if mode.goal.indicator not in task.targets]
    samples = _values(task) if any(mode.constants for mode in modes) else Samples()
    for mode in modes:
        free = [argument for argument in mode.arguments if argument.direction != "#"]
        flat = mode.is_flat and not mode.constants
        plain = flat and _is_identifier(mode.goal.name) and not mode.negated
        if plain and mode.goal.indicator not in bodies:
            bodies[mode.goal.indicator] = free
            continue
        for row in _constants(task, mode, samples) if free else ():
            goal = mode.literal(dict(zip((a.variable for a in mode.constants), row, strict=True)))
            words = ["not"] if mode.negated else []
            words.append(_WORDS.get(goal.name, goal.name))
            words += [format_term(a).replace("-", "minus") for a in goal.args if not variables(a)]
            name = names.name("_".join(words), (mode, format_term(row)))
            head = Compound(name, tuple(argument.variable for argument in free))
            body = compound("\\+", goal) if mode.negated else goal
            helpers.append(format_clause(Clause(head, (body,))))
            bodies[head.indicator] = free
    return bodies, helpers


def _values(task: Task) -> Samples:
    """The values of each type: in the examples and the facts, or else in some answers."""
    samples = head_samples(task.heads, task.positives + task.negatives, 10_000)
    for mode in task.modes:
        for argument, place in mode.places.items():
            samples.add(argument.type, task.background.column(mode.goal.indicator, place + 1))
    wanted = {argument.type for mode in task.modes for argument in mode.inputs}
    sample_outputs(task.background, task.modes, samples, wanted)
    return samples


def _constants(task: Task, mode: Mode, samples: Samples) -> Sequence[Row]:
    if not mode.constants:
        return [()]
    if mode.comparison:
        values: Iterable[Any] = samples.values[mode.inputs[0].type]
        kind = str if mode.orders_atoms else int | float
        numbers = sorted(value for value in values if isinstance(value, kind))
        cuts = (numbers[len(numbers) * n // (THRESHOLDS + 1)] for n in range(1, THRESHOLDS + 1))
        return [(cut,) for cut in dict.fromkeys(cuts)] if numbers else []
    rows = _enumerated(task, mode, samples)
    if len(rows) > MAX_CONSTANTS:
        warn(f"Popper is given {MAX_CONSTANTS} of the {len(rows):,} constants of {mode}")
    return rows[:MAX_CONSTANTS]


def _enumerated(task: Task, mode: Mode, samples: Samples) -> list[Row]:
    program, predicate = task.background, mode.goal.indicator
    if mode.lazy:
        return samples.rows([argument.type for argument in mode.constants], MAX_CONSTANTS)
    if task.hierarchy is not None and predicate == ("isa", 2):
        own = (s for v in samples.values[mode.inputs[0].type] for s in task.hierarchy.sorts_of(v))
        return list({(sort,): None for one in own for sort in task.hierarchy.closure(one)})
    inputs = () if program.predicate_kinds([predicate])[predicate] == "facts" else mode.inputs
    rows = samples.rows([argument.type for argument in inputs], 2000)
    given, wanted = ([a.variable for a in part] for part in (inputs, mode.constants))
    outcomes = program.prolog.solve_each(mode.goal, given, rows, wanted)
    return list({row: None for o in outcomes for row in o.answers if not variables(row)})


def background_text(task: Task) -> str:
    """The background as one text, with consulted files in place and without Aleph's directives."""
    program = task.background
    edits: dict[str, list[Any]] = defaultdict(list)
    for row in program.using("source").solutions("sortal_source:edit(File, Start, End, By)"):
        edits[program.given_name(row["File"])].append((row["Start"], row["End"], row["By"]))

    def edited(text: str, file: str | None) -> Iterator[str]:
        done = 0
        for start, end, replacement in sorted(edits.pop(file or "", ()), key=lambda edit: edit[0]):
            yield text[done:start]
            yield from replaced(replacement.name, replacement.args[0])
            done = end
        yield text[done:] + "\n"

    def replaced(how: str, content: Any) -> Iterator[str]:
        if how == "text":
            if any(isinstance(part, str) and part != "true" for part in subterms(content)):
                yield f":- {format_term(content)}."
            return
        for file in content:
            text = program.consulted.get(file) or read_text(file)
            if how == "modules" or _MODULE_FILE(text):
                yield f":- use_module({quote_atom(file)}).\n"
            else:
                yield from edited(text, file)

    whole = "".join(part for text, file in program.sources for part in edited(text, file))
    if program.hierarchy is not None and "isa(" in whole:  # `isa_definition` stands for these.
        terms = program.read(whole, task.source)
        own = [t for t in terms if t.clause and indicator(t.clause.head) == ("isa", 2)]
        ends, starts = [0, *(t.end for t in own)], [*(t.start for t in own), len(whole)]
        whole = "".join(whole[end:start] for end, start in zip(ends, starts, strict=True))
    if re.search("#|because", whole) and program.prolog.holds("sortal_source:option(aleph)"):
        return ALEPH_OPERATORS + whole
    return whole
