"""An experiment's plan: its data sets, its learners, and the runs that it asks for.

A plan is read from a TOML file, or from the manifest that an earlier experiment left.
"""

import ast
import inspect
import json
import os
import re
import sys
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.machinery import PathFinder
from itertools import chain, product
from math import prod
from modulefinder import ModuleFinder
from pathlib import Path
from string import Template
from typing import Any

from case_frames.pipelines import (
    Pipeline,
    chosen_pipeline,
    current_pipeline,
    find_pipeline,
    using_pipeline,
)
from ilp.induction.limits import LIMITS, ValueType, whole
from ilp.induction.strategies import STRATEGIES
from ilp.learners.learning import LEARNER_NAMES, learn
from ilp.learners.winnow import WINNOW
from ilp.models.features.modes import LEVELS
from ilp.studies import peers
from ilp.studies.datasets import (
    Dataset,
    LoadedData,
    count_examples,
    data_digest,
    imported_files,
    open_dataset,
)
from ilp.studies.peers import PEERS
from ilp.studies.runs import LearnerSpec, Run
from ilp.studies.splits import check_folds, split
from ilp.tagging import strategies
from ilp.tagging.context import SOURCES
from ilp.tagging.features import COMBINATIONS
from prolog.errors import SortalError, suggestion, warn
from prolog.support.digests import digest, files_digest, versions
from prolog.support.files import FilePath, read_text
from prolog.support.output_files import write_text
from prolog.support.output_guard import Kind
from prolog.support.toml_text import parse_toml
from sorts.grammars import refuse

MAX_CHARACTERS = 200_000
Keys = tuple[str, ...]
PLAN_VERSION = 1
MAX_RUNS = 100_000
_SPLIT = "{split}"
MAX_COMBINATIONS = 1000


TEXT = ValueType(
    "text in quotes", lambda v: isinstance(v, str) and bool(v.strip()) and "\0" not in v
)
TABLE = ValueType("a table", lambda value: isinstance(value, dict))
FLAG = ValueType("true or false", lambda value: isinstance(value, bool))
SCALAR = ValueType("a number, a text, true or false", lambda v: isinstance(v, str | int | float))
SECONDS = ValueType(
    "a number of seconds above 0", lambda v: type(v) in (int, float) and 0 < v < 1e7
)
ANYTHING = ValueType("a value", lambda value: True)
_PATH = ValueType("a path", TEXT.fits)
_PIPELINE = ValueType("the name or the folder of a spaCy pipeline", TEXT.fits)
_PATHS = ValueType(
    "a path or a list of paths", lambda value: TEXT.fits(value) or TEXT.list.fits(value)
)
_ENTRIES = ValueType("a path or a table", lambda value: TEXT.fits(value) or TABLE.fits(value)).list
_SHARE = ValueType(
    "a share between 0 and 1", lambda value: isinstance(value, float) and 0 < value < 1
)
_SIZE = ValueType(
    "a count from 2 up or a share up to 1.0",
    lambda value: whole(2).fits(value) or (isinstance(value, float) and 0 < value <= 1),
)
_KEYS = {
    "version": ValueType(f"{PLAN_VERSION}, which this Sortal reads", lambda v: v == PLAN_VERSION),
    "tasks": _ENTRIES,
    "corpora": _ENTRIES,
    "learners": ValueType(
        "a list of names or a table", lambda v: TEXT.list.fits(v) or TABLE.fits(v)
    ),
    "folds": whole(2),
    "splits": whole(1),
    "test_share": _SHARE,
    "sizes": _SIZE.list,
    "seeds": whole(0).list,
    "timeout": SECONDS,
    "kill_after": SECONDS,
    "confidence": _SHARE,
    "pipeline": _PIPELINE,
}
_DEFAULTS = {"test_share": 0.3, "sizes": [1.0], "seeds": [0], "timeout": 60, "confidence": 0.95}
_DATASET_KEYS = {
    "tasks": {"name": TEXT, "path": TEXT, "target": TEXT, "wordnet": FLAG, "encoding": TEXT},
    "corpora": {"name": TEXT, "path": TEXT, "test": TEXT, "slots": TEXT.list, "format": TEXT}
    | {"encoding": TEXT, "splits": whole(1).list},
}
_INDUCE_OPTIONS = LIMITS | {
    "sorts": FLAG,
    "prove": FLAG,
    "inferences": whole(1),
    "start": _PATH,
    "metarules": _PATH,
}
_LEARNER_KEYS = {"use": TEXT, "path": TEXT, "settings": TABLE, "vary": TABLE}
MANIFEST = "manifest.json"
MANIFEST_VERSION = 1
_MANIFEST_FIELDS = {"plan": str, "folder": str, "paths": dict, "fingerprints": dict}


class PlanFile:
    """A plan's TOML text. Its problems are collected, so that `check` reports them all at once."""

    def __init__(
        self, text: str, file: Path | None, folder: Path, paths: Mapping[str, str]
    ) -> None:
        self.text, self.file, self.folder, self.paths = text, file, folder, dict(paths)
        self._problems: list[SortalError] = []
        self.table = parse_toml(text, file, "plan", MAX_CHARACTERS)

    def problem(self, keys: Keys, cause: str, remedy: str | None = None) -> None:
        line = self._line(keys) if self.file else None
        self._problems.append(SortalError(cause, self.file, line, remedy))

    @contextmanager
    def noting(self, keys: Keys) -> Iterator[None]:
        """An error in this block becomes a problem at these keys."""
        try:
            yield
        except SortalError as error:
            self.problem(keys, str(SortalError(error.cause, error.file, error.line)), error.remedy)

    def check(self) -> None:
        refuse({str(problem): problem for problem in self._problems}.values())

    def checked(
        self, table: Mapping[str, Any], kinds: Mapping[str, ValueType], keys: Keys = ()
    ) -> dict[str, Any]:
        """The entries that are known and of the right kind."""
        good = {}
        for name, value in table.items():
            if name not in kinds:
                cause = f"there is no setting {name} here"
                self.problem((*keys, name), cause, choices(name, kinds))
            elif not kinds[name].fits(value):
                cause = f"{name} must be {kinds[name].description}, not {value!r:.60}"
                self.problem((*keys, name), cause)
            else:
                good[name] = value
        return good

    def path(self, written: str) -> Path:
        """An existing path, with `$name` filled in, relative to the plan's folder."""
        template = Template(written)
        for name in template.get_identifiers():
            if name not in self.paths:
                raise SortalError(f"${name} has no value", remedy=f"Give --path {name}=PATH.")
        path = self.folder / Path(template.safe_substitute(self.paths)).expanduser()
        if not path.exists():
            near = (other.name for other in path.parent.glob("*"))
            raise SortalError(f"there is no {path}", remedy=suggestion(path.name, near))
        return path.resolve()

    def pipeline(self, written: str) -> Pipeline:
        """An installed pipeline, or else a folder as `path` finds it."""
        is_name = re.fullmatch(r"\w+", written) and not (self.folder / written).exists()
        return find_pipeline(written if is_name else self.path(written))

    def _line(self, keys: Keys) -> int | None:
        """The line of the last key that is found, each being sought after the one before."""
        text = re.sub(r"(?m)(?:^|(?<=\s))#[^\n]*", "", self.text)
        line, start = None, 0
        for key in keys:
            word = re.escape(key)
            pattern = re.compile(rf"(?<![\w/$-]){word}(?=[ \t]*[=.\]])|[\"']{word}[\"']")
            if found := pattern.search(text, start):
                line, start = text.count("\n", 0, found.start()) + 1, found.end()
        return line


def choices(name: str, known: Collection[str]) -> str:
    return suggestion(name.lower(), known) or f"Use one of {', '.join(known)}."


@dataclass(frozen=True)
class Plan:
    source: PlanFile
    kind: str
    runs: tuple[Run, ...]
    confidence: float
    fingerprints: dict[str, str]  # Of each version, data set and learner.


def read_plan(source: PlanFile) -> Plan:
    """Read the data too, and raise one error that lists every problem."""
    given: dict[str, Any] = _DEFAULTS | source.checked(source.table, _KEYS)
    _check_choices(source)
    kind = "corpora" if "corpora" in source.table else "tasks"
    pipeline = chosen_pipeline()
    if pipeline is None and "pipeline" in given:
        with source.noting(("pipeline",)):
            pipeline = source.pipeline(given["pipeline"])
    with using_pipeline(pipeline):
        specs = _specs(source, kind, given.get("learners", {}))
    datasets = _datasets(source, kind, given)
    protocol = next((name for name in ("folds", "splits") if name in given), "test")
    count = given.get(protocol, 1)
    if len(datasets) * len(specs) * len(given["sizes"]) * len(given["seeds"]) * count > MAX_RUNS:
        source.problem((), f"the plan asks for more than {MAX_RUNS:,} runs", "Divide it.")
    source.check()
    software, timeout = versions(), given["timeout"]
    kill_after = given.get("kill_after", 2 * timeout + 60 if kind == "tasks" else 3600)
    shared = protocol, count, given["test_share"], timeout, kill_after
    axes = datasets, specs, given["sizes"], given["seeds"], range(count)
    runs = tuple(
        Run(dataset, spec, amount, seed, index, *shared, digest([software, data, spec.digest]))
        for (dataset, data), spec, amount, seed, index in product(*axes)
    )
    fingerprints = software | {f"data {dataset.label}": data for dataset, data in datasets}
    fingerprints |= {f"learner {e.name} {e.varied}".strip(): e.digest for e in specs}
    if chosen := chosen_pipeline():  # The plan's text does not have it.
        fingerprints["pipeline"] = chosen.label
    return Plan(source, kind, runs, given["confidence"], fingerprints)


def _check_choices(source: PlanFile) -> None:
    table = source.table
    for one, other in ("tasks", "corpora"), ("folds", "splits"):
        if one in table and other in table:
            source.problem((other,), f"a plan has {one} or {other}, not both", "Write two plans.")
    if "tasks" not in table and "corpora" not in table:
        remedy = 'Add tasks = ["folder"] or corpora = ["folder"], above any [table].'
        source.problem((), "the plan has no data", remedy)
    if table.get("learners", {}) == {}:
        source.problem((), "the plan has no learners", 'Add learners = ["foil"].')
    if "test_share" in table and "splits" not in table:
        source.problem(("test_share",), "test_share is for splits", "Add splits = 5, or remove it.")


def _specs(source: PlanFile, kind: str, learners: Any) -> list[LearnerSpec]:
    if isinstance(learners, list):
        learners = {name: {} for name in learners}
    tables = source.checked(learners, dict.fromkeys(learners, TABLE), ("learners",))
    for name, table in tables.items():
        for key in sorted(table.keys() & _KEYS.keys()):
            cause = f"{key} is for the whole plan, but stands under a learner"
            source.problem(("learners", name, key), cause, "Move it above the first [table].")
        tables[name] = {key: value for key, value in table.items() if key not in _KEYS}
    return [one for name in tables for one in read_specs(source, kind, name, tables[name])]


def _datasets(source: PlanFile, kind: str, given: Mapping[str, Any]) -> list[tuple[Dataset, str]]:
    datasets = []
    for entry in given.get(kind, ()):
        entry = {"path": entry} if isinstance(entry, str) else entry
        keys: Keys = kind, str(entry.get("path", entry.get("name")))
        options = source.checked(entry, _DATASET_KEYS[kind], (kind,))
        with source.noting(keys):
            if "path" not in options:
                raise SortalError(f"an entry of {kind} has no path")
            for number in _ready_splits(options, given):
                dataset = _dataset(source, kind, options, number)
                with open_dataset(dataset) as examples:
                    datasets.append((dataset, data_digest(dataset, examples)))
                    _check_division(source, dataset, examples, given)
    for name, times in Counter(dataset.label for dataset, _ in datasets).items():
        if times > 1:
            remedy = 'Name each: { name = "...", path = "..." }.'
            source.problem((kind,), f"{times} data sets are called {name}", remedy)
    return datasets


def _ready_splits(options: Mapping[str, Any], given: Mapping[str, Any]) -> list[int | None]:
    if "splits" not in options:
        return [None]
    if "name" not in options or any(_SPLIT not in options.get(key, "") for key in ("path", "test")):
        raise SortalError(f"ready-made splits need a name, and {_SPLIT} in both path and test")
    if "folds" in given or "splits" in given:
        remedy = "Remove the plan's own folds or splits."
        raise SortalError("ready-made splits are not divided again", remedy=remedy)
    return list(options["splits"])


def _dataset(source: PlanFile, kind: str, entry: Mapping[str, Any], split: int | None) -> Dataset:
    paths = {
        key: source.path(entry[key].replace(_SPLIT, str(split)) if split else entry[key])
        for key in ("path", "test")
        if key in entry
    }
    name = paths["path"].name if paths["path"].is_dir() else paths["path"].stem
    options: dict[str, Any] = {"name": name, **entry}
    options |= {key: str(path) for key, path in paths.items()}
    options.pop("splits", None)
    return Dataset(kind, **options, split=split)


def _check_division(
    source: PlanFile, dataset: Dataset, examples: LoadedData, given: Mapping[str, Any]
) -> None:
    available = count_examples(examples.strata)
    if "folds" in given:
        if examples.task is not None:
            check_folds(examples.task, given["folds"])
        elif given["folds"] > available:
            raise SortalError(f"{available} documents cannot be cut into {given['folds']} folds")
        available = available * (given["folds"] - 1) // given["folds"]
    elif "splits" in given:
        train, test = split(examples.strata, given["test_share"], 0, 0)
        if not count_examples(test):
            raise SortalError(f"{dataset.name} has too few examples to hold any out")
        available = count_examples(train)
    elif examples.test is None and not source.table.keys() & {"folds", "splits"}:
        remedy = "Add folds = 10 or splits = 5, or give it test examples."
        raise SortalError(f"{dataset.name} has no test examples", remedy=remedy)
    if (most := max(given["sizes"])) > available:
        cause = f"{dataset.name} has {available} examples to train on, not {most}"
        source.problem(("sizes",), cause, "Use a smaller count, or a share such as 1.0.")


def read_specs(plan: PlanFile, kind: str, name: str, table: dict[str, Any]) -> list[LearnerSpec]:
    keys = "learners", name
    given = plan.checked(table, _LEARNER_KEYS, keys)
    use = given.get("use", name)
    with plan.noting((*keys, "path" if "path" in given else "use" if "use" in given else name)):
        path, code, kinds = _resolve(plan, kind, use, given.get("path"))
        combinations = _combinations(plan, given, kinds, keys)
        specs = []
        for varied, settings, stamp in combinations:
            is_own = isinstance(settings.get("pipeline"), Pipeline)
            pipeline = settings.pop("pipeline") if is_own else chosen_pipeline()
            basis = digest([use, code, stamp, *([pipeline.key] if pipeline else [])])
            specs.append(
                LearnerSpec(name, varied, use, path and str(path), settings, basis, pipeline)
            )
        return specs
    return []


def _resolve(
    plan: PlanFile, kind: str, use: str, written: str | None
) -> tuple[Any, str, Mapping[str, ValueType] | None]:
    """A learner's path, the digest of its code, and its settings, or None if it takes any."""
    known = (*STRATEGIES, *PEERS) if kind == "tasks" else LEARNER_NAMES
    if ":" not in use and use not in known:
        own = 'For one of your own, write use = "file.py:function".'
        remedy = f"{choices(use, known)} {own}"
        raise SortalError(f"there is no learner {use} for {kind}", remedy=remedy)
    if use not in PEERS:
        if written is not None:
            raise SortalError("only aleph and popper take a path")
        if ":" in use:
            return _own(plan, use)
        return None, "", _INDUCE_OPTIONS if kind == "tasks" else _learn_options(use)
    if written is None:
        remedy = f'Add path = "${use}" under [learners.NAME], and give --path {use}=PATH.'
        raise SortalError(f"{use} needs the path of your own installation", remedy=remedy)
    return (_aleph if use == "aleph" else _popper)(plan.path(written))


def _learn_options(learner: str) -> dict[str, ValueType]:
    parameters = inspect.signature(learn).parameters
    kinds = {
        name: _PATHS if name == "facts" or "PathLike" in str(parameter.annotation) else ANYTHING
        for name, parameter in parameters.items()
        if name not in ("corpus", "learner", "slots", "format", "encoding", "seed", "tagging")
    }
    kinds |= {"clauses": whole(1), "pipeline": _PIPELINE}
    if learner == WINNOW:
        kinds = {
            name: kinds[name] for name in ("sorts", "valency", "template", "pipeline")
        } | _tagger_options()
    return kinds | {"evidence": _one_of(LEVELS), "count": _one_of(("one", "all"))}


def _tagger_options() -> dict[str, ValueType]:
    source = _one_of(SOURCES)
    sources = ValueType(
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


def _one_of(names: Iterable[str]) -> ValueType:
    return ValueType(f"one of {', '.join(names)}", tuple(names).__contains__)


def _aleph(path: Path) -> tuple[Path, str, dict[str, ValueType]]:
    file = peers.aleph_file(path)
    names = re.findall(r"\b(?:set_def|setting)\(([a-z]\w*),", read_text(file))
    return file, files_digest([file]), dict.fromkeys(sorted(names), SCALAR)


def _popper(path: Path) -> tuple[Path, str, dict[str, ValueType]]:
    launcher = peers.popper_launcher(path)
    usage = peers.popper_usage(launcher)
    options = set(re.findall(r"--([a-z][\w-]*)", usage)) - {"help", "timeout"}
    script = Path(launcher[-1])
    code = files_digest([script, script.with_name("popper")])
    settings = {option.replace("-", "_"): SCALAR for option in sorted(options)}
    return path, digest([code, usage]), settings


def _own(plan: PlanFile, use: str) -> tuple[Path, str, dict[str, ValueType] | None]:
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
    remedy = "Put it beside the plan, or install it."
    raise SortalError(f"there is no module {module}", remedy=remedy)


def _combinations(
    plan: PlanFile, given: Mapping[str, Any], kinds: Mapping[str, ValueType] | None, keys: Keys
) -> Iterator[tuple[str, dict[str, Any], dict[str, Any]]]:
    """For each combination: its label, its settings, and those with digests in place of paths."""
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
            if kinds[name] is _PIPELINE:
                with plan.noting((*keys, name)):
                    settings[name], stamp[name] = plan.pipeline(value), None
            elif kinds[name] in (_PATH, _PATHS):
                with plan.noting((*keys, name)):
                    paths = list(map(plan.path, [value] if isinstance(value, str) else value))
                    settings[name] = str(paths[0]) if isinstance(value, str) else [*map(str, paths)]
                    stamp[name] = files_digest(chain(paths, *map(imported_files, paths)))
        yield ", ".join(f"{name}={value}" for name, value in chosen.items()), settings, stamp


def _has_results(folder: Path) -> bool:
    visible = any(folder.glob("[!.]*"))
    return not visible or '"sortal_manifest"' in read_text(folder / MANIFEST)


RESULTS = Kind("results", _has_results, folder=True)


def write_manifest(plan: Plan, folder: Path) -> None:
    """Paths are relative to the manifest, so that a project can move with its results."""
    source, here = plan.source, folder.resolve()
    manifest = {
        "sortal_manifest": MANIFEST_VERSION,
        "plan": source.text,
        "folder": os.path.relpath(source.folder, here),
        "paths": {name: os.path.relpath(path, here) for name, path in source.paths.items()},
        "fingerprints": plan.fingerprints,
    }
    write_text(folder / MANIFEST, json.dumps(manifest, indent=2) + "\n")


def load_plan(file: Path, paths: Mapping[str, FilePath]) -> Plan:
    """The plan in a TOML file or in a manifest. What has changed since a manifest is a warning."""
    text, here = read_text(file), file.resolve().parent
    given = {name: str(Path(path).expanduser().resolve()) for name, path in paths.items()}
    if not text.lstrip().startswith("{"):
        return read_plan(PlanFile(text, file, here, given))
    manifest = _parsed_manifest(text, file)
    recorded = {name: str((here / str(path)).resolve()) for name, path in manifest["paths"].items()}
    folder = (here / manifest["folder"]).resolve()
    then = manifest["fingerprints"]
    with using_pipeline(current_pipeline(str(then["pipeline"])) if "pipeline" in then else None):
        plan = read_plan(PlanFile(manifest["plan"], file, folder, recorded | given))
    now = plan.fingerprints
    if changed := [name for name in then | now if then.get(name) != now.get(name)]:
        warn(f"results may differ, as these have changed: {'; '.join(changed)}", file)
    return plan


def _parsed_manifest(text: str, file: Path) -> dict[str, Any]:
    remedy = f"Give a TOML plan, or the {MANIFEST} of an experiment."
    try:
        manifest: dict[str, Any] = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise SortalError(f"this is not a manifest: {error}", file, remedy=remedy) from error
    if (version := manifest.get("sortal_manifest", MANIFEST_VERSION)) != MANIFEST_VERSION:
        cause = (
            f"this manifest has version {version}, and this Sortal knows only {MANIFEST_VERSION}"
        )
        raise SortalError(cause, file, remedy="Upgrade Sortal.")
    for name, kind in (_MANIFEST_FIELDS | {"sortal_manifest": int}).items():
        if not isinstance(manifest.get(name), kind):
            raise SortalError(f"this is not a manifest: it has no {name}", file, remedy=remedy)
    return manifest
