"""A task as the files of Aleph or of Popper."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ilp.tasks.checks import own_predicates
from ilp.tasks.formats.aleph import FIELDS
from ilp.tasks.formats.popper_export import Names, popper_files
from ilp.tasks.formats.read_task import TestExamples
from ilp.tasks.isa import isa_block
from ilp.tasks.mode_inference import connected
from ilp.tasks.modes import Mode, mode
from ilp.tasks.source import plain_text
from ilp.tasks.task import Task
from prolog.errors import SortalError
from prolog.printing import format_term, quote_atom
from prolog.support.files import FilePath
from prolog.support.output_files import write_text
from prolog.terms import Compound, compound

_FEW_ANSWERS = 10
# For each comparison: a name, and the tightest constant that X satisfies.
_BOUNDS = {
    "=<": ("at_most", "Y = X"),
    ">=": ("at_least", "Y = X"),
    "<": ("less_than", "( integer(X) -> Y is X + 1 ; Y is nexttoward(X, 1.0e308) )"),
    ">": ("more_than", "( integer(X) -> Y is X - 1 ; Y is nexttoward(X, -1.0e308) )"),
}


def background_text(task: Task) -> str:
    """The background knowledge as one text for plain `swipl`, without `isa_block`."""
    return plain_text(task.background)


def write_task(
    task: Task, folder: FilePath, dialect: str = "aleph", test: TestExamples | None = None
) -> Path:
    """Write the task, and any `test` examples, and return the path to give to that system.

    What the dialect cannot declare becomes helper predicates in the background knowledge, so
    judge a theory that the system learns against the written task.
    """
    if dialect not in ("aleph", "popper"):
        raise SortalError(f"there is no dialect {dialect!r}", remedy="Choose aleph or popper.")
    folder = Path(folder)
    if task.source is not None and folder.resolve() == task.source.resolve().parent:
        raise SortalError("the task was read from here", folder, remedy="Choose another folder.")
    background = background_text(task)
    if task.hierarchy is not None:
        background += isa_block(task.hierarchy)
    task = _without_subsorts(task)
    stem = re.sub(r"[^\w-]", "_", task.name)
    stem = "task" if stem.lower() in ("", "test") else stem
    if dialect == "aleph":
        files = _aleph_files(task, stem, background, test)
    else:
        files = popper_files(task, background, test)
    for name, text in files.items():
        write_text(folder / name, text)
    return folder / f"{stem}.b" if dialect == "aleph" else folder


def _without_subsorts(task: Task) -> Task:
    """Types that are related sorts become one type, and each gets a mode for `isa/2`."""
    if (hierarchy := task.hierarchy) is None:
        return task
    used = (argument.type for one in (*task.heads, *task.modes) for argument in one.arguments)
    sorts = sorted({kind: None for kind in used if kind in hierarchy}, key=hierarchy.depth)
    links = [
        (a, b)
        for a, general in enumerate(sorts)
        for b, specific in enumerate(sorts)
        if hierarchy.subsumes(general, specific)
    ]
    merged = {sort: group[0] for group in connected(sorts, links) for sort in group}

    def retyped(old: Mode) -> Mode:
        arguments = (replace(a, type=merged.get(a.type, a.type)) for a in old.arguments)
        return replace(old, arguments=tuple(arguments))

    tests = [mode("isa", f"+{sort}", "#sort") for sort in dict.fromkeys(merged.values())]
    modes = tuple(dict.fromkeys([*map(retyped, task.modes), *tests]))
    return replace(task, heads=tuple(map(retyped, task.heads)), modes=modes)


def _aleph_files(
    task: Task, stem: str, background: str, test: TestExamples | None
) -> dict[str, str]:
    names = Names(name for name, _ in own_predicates(task.background))
    helpers: dict[str, str] = {}
    modes = [made for one in task.modes for made in _aleph_modes(task, one, names, helpers)]
    called = dict.fromkeys(("not", 1) if one.negated else one.goal.indicator for one in modes)
    lazy = dict.fromkeys(one.goal.indicator for one in modes if one.computed)
    directives = [
        *_settings(task),
        *(f"modeh({_recall(head)}, {head})" for head in task.heads),
        *dict.fromkeys(f"modeb({_recall(one)}, {one})" for one in modes),
        *(f"determination({_named(task.target)}, {_named(predicate)})" for predicate in called),
        *(f"lazy_evaluate({_named(predicate)})" for predicate in lazy),
        "style_check(-discontiguous)",
    ]
    header = "".join(f":- {directive}.\n" for directive in directives)
    examples = {f"{stem}.f": task.positives, f"{stem}.n": task.negatives}
    examples |= {"test.f": test[0], "test.n": test[1]} if test else {}
    files = {name: "".join(f"{atom}.\n" for atom in atoms) for name, atoms in examples.items()}
    return {f"{stem}.b": "\n".join([header, background, *helpers.values()])} | files


def _named(predicate: tuple[str, int]) -> str:
    name, arity = predicate
    plain = format_term(compound("/", name, arity)) == f"{name}/{arity}" and name.isidentifier()
    return f"{name}/{arity}" if plain else f"({quote_atom(name)})/{arity}"


def _recall(declared: Mode) -> int | str:
    return 1 if declared.determinate else declared.recall or "*"


def _settings(task: Task) -> Iterator[str]:
    head = task.heads[0]
    offsets = {"clauselength": 1, "newvars": -len(head.inputs + head.outputs)}
    for setting, field in FIELDS.items():
        if (value := getattr(task.bias, field)) is not None:
            yield f"set({setting}, {max(0, value + offsets.get(setting, 0))})"


def _aleph_modes(task: Task, old: Mode, names: Names, helpers: dict[str, str]) -> Sequence[Mode]:
    """Aleph finds constants by calling the goal, and joins a literal on through its inputs."""
    prolog = task.background.prolog
    if old.comparison and not _gives_constant(task, old):
        stem, bound = _BOUNDS[old.comparison]
        name = names.name(stem, old.comparison)
        body = f"number(X), ( var(Y) -> {bound} ; X {old.comparison} Y )"
        helpers[name] = f"{name}(X, Y) :- {body}.\n"
        arguments = old.inputs + old.constants
        goal = Compound(name, tuple(argument.variable for argument in arguments))
        return [replace(old, goal=goal, arguments=arguments, computed=False)]
    if old.inputs or not old.outputs:
        return [old]
    joined = [
        replace(
            old,
            arguments=tuple(replace(a, direction="+") if a == chosen else a for a in old.arguments),
        )
        for chosen in old.outputs
    ]
    outputs = [argument.variable for argument in old.outputs]
    (outcome,) = prolog.solve_each(old.goal, [], [()], outputs, _FEW_ANSWERS + 1)
    return [*joined, old] if len(outcome.answers) <= _FEW_ANSWERS else joined


def _gives_constant(task: Task, threshold: Mode) -> bool:
    given, wanted = threshold.inputs[0].variable, threshold.constants[0].variable
    outcomes = task.background.prolog.solve_each(
        threshold.goal, [given], [(1,), (1.5,)], [wanted], 1
    )
    return any(isinstance(answer[0], int | float) for o in outcomes for answer in o.answers)
