"""The learners that a plan names, each with one combination of its settings, checked."""

import ast
import inspect
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from importlib.machinery import PathFinder
from itertools import product
from math import prod
from modulefinder import ModuleFinder
from pathlib import Path
from typing import Any

from ilp.induction.induce import STRATEGIES
from ilp.induction.limits import LIMITS
from ilp.learners.learning import LEARNER_NAMES, learn
from ilp.learners.winnow import WINNOW
from ilp.models.features.modes import LEVELS
from ilp.studies import peers
from ilp.studies.peers import PEERS
from ilp.studies.plan_file import (
    ANYTHING,
    FLAG,
    SCALAR,
    TABLE,
    TEXT,
    Keys,
    Kind,
    PlanFile,
    choices,
    whole,
)
from ilp.studies.processes import run_process
from ilp.studies.runs import LearnerSpec
from ilp.tagging import strategies
from ilp.tagging.combinations import COMBINATIONS
from ilp.tagging.context import SOURCES
from prolog.errors import SortalError, suggestion
from prolog.support.digests import digest, files_digest
from prolog.support.files import read_text

MAX_COMBINATIONS = 1000
_KEYS = {"use": TEXT, "path": TEXT, "settings": TABLE, "vary": TABLE}
_PATH = Kind("a path", TEXT.fits)
_PATHS = Kind("a path or a list of paths", lambda value: TEXT.fits(value) or TEXT.list.fits(value))


def read_specs(plan: PlanFile, kind: str, name: str, table: dict[str, Any]) -> list[LearnerSpec]:
    keys = "learners", name
    given = plan.checked(table, _KEYS, keys)
    use = given.get("use", name)
    with plan.noting((*keys, "path" if "path" in given else "use" if "use" in given else name)):
        path, code, kinds = _resolve(plan, kind, use, given.get("path"))
        combinations = _combinations(plan, given, kinds, keys)
        return [
            LearnerSpec(name, varied, use, path and str(path), settings, digest([use, code, stamp]))
            for varied, settings, stamp in combinations
        ]
    return []


def _resolve(
    plan: PlanFile, kind: str, use: str, written: str | None
) -> tuple[Any, str, Mapping[str, Kind] | None]:
    """A learner's path, the digest of its code, and its settings, or None if it takes any."""
    known = (*STRATEGIES, *PEERS) if kind == "tasks" else LEARNER_NAMES
    if ":" not in use and use not in known:
        own = 'For one of your own, write use = "file.py:function".'
        raise SortalError(
            f"there is no learner {use} for {kind}", remedy=f"{choices(use, known)} {own}"
        )
    if use not in PEERS:
        if written is not None:
            raise SortalError("only aleph and popper take a path")
        if ":" in use:
            return _own(plan, use)
        return None, "", _induce_options() if kind == "tasks" else _learn_options(use)
    if written is None:
        remedy = f'Add path = "${use}" under [learners.NAME], and give --path {use}=PATH.'
        raise SortalError(f"{use} needs the path of your own installation", remedy=remedy)
    return (_aleph if use == "aleph" else _popper)(plan.path(written))


def _induce_options() -> dict[str, Kind]:
    limits = {name: Kind(*limit) for name, limit in LIMITS.items()}
    return limits | {"sorts": FLAG, "inferences": whole(1), "start": _PATH}


def _learn_options(learner: str) -> dict[str, Kind]:
    parameters = inspect.signature(learn).parameters
    kinds = {
        name: _PATHS if name == "facts" or "PathLike" in str(parameter.annotation) else ANYTHING
        for name, parameter in parameters.items()
        if name not in ("corpus", "learner", "slots", "format", "encoding", "seed", "tagging")
    }
    kinds["clauses"] = whole(1)
    if learner == WINNOW:
        kinds = {name: kinds[name] for name in ("sorts", "valency", "template")} | _tagger_options()
    return kinds | {"evidence": _one_of(LEVELS), "count": _one_of(("one", "all"))}


def _tagger_options() -> dict[str, Kind]:
    source = _one_of(SOURCES)
    sources = Kind(
        f"{source.description}, or a list of them",
        lambda value: all(map(source.fits, value if isinstance(value, list) else [value])),
    )
    return {
        "strategy": _one_of(strategies.STRATEGIES),
        "combination": _one_of(COMBINATIONS),
        "classifier": TEXT,
        "without": sources,
        "passes": whole(1),
        "incremental": FLAG,
    }


def _one_of(names: Iterable[str]) -> Kind:
    return Kind(f"one of {', '.join(names)}", tuple(names).__contains__)


def _aleph(path: Path) -> tuple[Path, str, dict[str, Kind]]:
    file = peers.aleph_file(path)
    names = re.findall(r"\b(?:set_def|setting)\(([a-z]\w*),", read_text(file))
    return file, files_digest([file]), dict.fromkeys(sorted(names), SCALAR)


def _popper(path: Path) -> tuple[Path, str, dict[str, Kind]]:
    launcher = peers.popper_launcher(path)
    usage = run_process([*launcher, "--help"], 120)
    if usage.status:
        remedy = "Install what it needs, in a .venv beside popper.py."
        raise SortalError(f"Popper does not run: {peers.last_lines(usage.output)}", remedy=remedy)
    options = set(re.findall(r"--([a-z][\w-]*)", usage.output)) - {"help", "timeout"}
    script = Path(launcher[-1])
    code = files_digest([script, script.with_name("popper")])
    return (
        path,
        digest([code, usage.output]),
        {o.replace("-", "_"): SCALAR for o in sorted(options)},
    )


def _own(plan: PlanFile, use: str) -> tuple[Path, str, dict[str, Kind] | None]:
    """The module is read and not run: whatever it does on import is left to the runs."""
    module, _, function = use.rpartition(":")
    file, root = _module_file(plan, module)
    finder = ModuleFinder([str(root)])
    try:
        tree = ast.parse(file.read_bytes(), file)
        finder.run_script(str(file))
    except SyntaxError as error:
        raise SortalError(error.msg, error.filename, error.lineno) from error
    imported = (getattr(found, "__file__", None) for found in finder.modules.values())
    code = files_digest(sorted(Path(name) for name in imported if name))
    defined = {node.name: node.args for node in tree.body if isinstance(node, ast.FunctionDef)}
    if function not in defined:
        remedy = suggestion(function, defined) or "Define it with def, at the top level."
        raise SortalError(f"there is no function {function}", file, remedy=remedy)
    names = [argument.arg for argument in (*defined[function].args, *defined[function].kwonlyargs)]
    kinds = {name: ANYTHING for name in names[1:] if name not in ("seed", "timeout")}
    return root, code, None if defined[function].kwarg else kinds


def _module_file(plan: PlanFile, module: str) -> tuple[Path, Path]:
    """The source of a module, and the folder that it is imported from."""
    if module.endswith(".py"):
        file = plan.path(module)
        return file, file.parent
    top, *inner = module.split(".")
    spec = PathFinder.find_spec(top, [str(plan.folder), *sys.path])
    if spec is not None:
        base = Path([*(spec.submodule_search_locations or ()), str(spec.origin)][0])
        stem = base.with_suffix("").joinpath(*inner)
        for file in stem.with_suffix(".py"), stem / "__init__.py":
            if file.is_file():
                return file, base.parent
    raise SortalError(
        f"there is no module {module}", remedy="Put it beside the plan, or install it."
    )


def _combinations(
    plan: PlanFile, given: Mapping[str, Any], kinds: Mapping[str, Kind] | None, keys: Keys
) -> Iterator[tuple[str, dict[str, Any], dict[str, Any]]]:
    """A label, the settings, and the same with a digest in the place of each path."""
    fixed, grid = given.get("settings", {}), given.get("vary", {})
    kinds = dict.fromkeys([*fixed, *grid], ANYTHING) if kinds is None else kinds
    fixed = plan.checked(fixed, kinds, (*keys, "settings"))
    grid = plan.checked(grid, {name: kind.list for name, kind in kinds.items()}, (*keys, "vary"))
    for name in fixed.keys() & grid.keys():
        plan.problem((*keys, "vary", name), f"{name} is both fixed and varied", "Keep one of them.")
    if prod(map(len, grid.values())) > MAX_COMBINATIONS:
        raise SortalError(f"these settings make more than {MAX_COMBINATIONS:,} combinations")
    for values in product(*grid.values()):
        chosen = dict(zip(grid, values, strict=True))
        settings, stamp = fixed | chosen, fixed | chosen
        for name, value in settings.items():
            if kinds[name] in (_PATH, _PATHS):
                with plan.noting((*keys, name)):
                    paths = list(map(plan.path, [value] if isinstance(value, str) else value))
                    settings[name] = str(paths[0]) if isinstance(value, str) else [*map(str, paths)]
                    stamp[name] = files_digest(paths)
        yield ", ".join(f"{name}={value}" for name, value in chosen.items()), settings, stamp
