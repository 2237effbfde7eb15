"""A task as the source of a query. Unlike a learner, a query needs neither examples nor modes."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from warnings import catch_warnings

from ilp.tasks.examples import Examples, predicates_of, sibling, signed_examples
from ilp.tasks.formats.hierarchy_files import files_in, hierarchy_files, split_files
from ilp.tasks.formats.read_task import (
    IS_ALEPH,
    ONTOLOGY_EXAMPLES,
    POSITIVES_FILE,
    Reader,
    is_single_file,
    main_file,
    ontology_files,
)
from ilp.tasks.modes import Mode
from ilp.tasks.program import AS_PROLOG, Indicator, PrologProgram, facts_text
from ilp.tasks.task import Task
from prolog.errors import SortalError, warn
from prolog.support.files import read_text
from prolog.support.grouping import grouped
from prolog.terms import Compound, compound, format_term, legible, substitute
from sorts.ontologies.ontology import ONTOLOGY_SUFFIXES

Usages = Iterable[tuple[Indicator, str]]

_CLAUSE = re.compile(r"^(?::-|[a-z]\w*\(.*(?:\)\.|:-))", re.MULTILINE)
_FOIL_HEADER = re.compile(r"^\*? *[^\s(]+ *\(.*\)[-#/ \t]*$", re.MULTILINE)
_FOIL_TYPE = re.compile(r"\s*[*#]?[^:(\n]+:")
_NOTE = re.compile(r"(?:readme|licen[cs]e)\b.*", re.IGNORECASE)


@dataclass
class LoadedTask:
    examples: dict[str, Examples]  # For `pos` and `neg`.
    modes: Callable[[], Usages] = tuple  # They are read only when they are to be shown.
    targets: list[Indicator] = field(default_factory=list)


def task_file(path: Path) -> Path | None:
    """The main file, which may be absent, if this is a task. A name alone does not make one."""
    if not path.is_dir():
        return path if _holds_task(path) else None
    try:
        files = [each for each in files_in(path) if not _NOTE.fullmatch(each.name)]
    except SortalError:
        return None
    names = {file.name.lower() for file in files}
    has_folders = any(each.is_dir() and each.name[0] != "." for each in path.iterdir())
    only_task_files = not has_folders and all(map(_may_be_of_task, files))
    if "bk.pl" in names and names & {"exs.pl", "bias.pl"}:
        return sibling(files[0], "bk.pl")
    mains = [f for f in files if (only_task_files or f.suffix.lower() != ".pl") and _holds_task(f)]
    if mains:
        return main_file(path) if len(mains) > 1 else mains[0]
    if any(path.glob("lp/*/pos.txt")) or any(path.glob("owl/lp/*/pos.txt")):
        return main_file(path)
    positives = path / POSITIVES_FILE
    has_examples = names & {"exs.pl", POSITIVES_FILE} or any(n.endswith(".f") for n in names)
    sorts = ontology_files(positives) if has_examples or only_task_files else []
    has_ontology = any(file.suffix.lower() != ".sorts" for file in sorts)
    if has_examples and sorts and (only_task_files or has_ontology or "exs.pl" in names):
        return main_file(path)
    if only_task_files and "bk.pl" in names:
        return sibling(files[0], "bk.pl")
    return positives if only_task_files and has_ontology else None


def task_hierarchies(main: Path) -> list[Path]:
    """The files that `read_task` takes for the hierarchy, each extending those before it."""
    if _format_of(main) == "ontology":
        own, ontologies = split_files(ontology_files(main))
        return [*ontologies, *own]
    own, others = split_files(hierarchy_files(main.parent, main))
    return own or (others if len(others) == 1 else [])


def _may_be_of_task(file: Path) -> bool:
    """By its name. A table or an XML file may as well hold documents."""
    suffixes = ".pl", ".b", ".f", ".n", ".d", ".sorts", *ONTOLOGY_SUFFIXES
    return file.suffix.lower() in suffixes or file.name.lower() in ONTOLOGY_EXAMPLES


def _holds_task(file: Path) -> bool:
    with suppress(SortalError, OSError), catch_warnings(action="ignore"):
        match file.suffix.lower():
            case ".pl":
                return is_single_file(file)
            case ".b":
                has_examples = sibling(file, f"{file.stem}.f").exists()
                return has_examples or bool(_CLAUSE.search(read_text(file)))
            case ".d":
                return bool(_FOIL_TYPE.match(text := read_text(file)) and _FOIL_HEADER.search(text))
    return False


def _format_of(file: Path) -> str:
    if by_name := {"bk.pl": "popper", POSITIVES_FILE: "ontology"}.get(file.name.lower()):
        return by_name
    by_suffix = {".d": "foil", ".b": "aleph"}.get(file.suffix.lower())
    return by_suffix or ("aleph" if IS_ALEPH.search(read_text(file)) else "metagol")


def load_task(program: PrologProgram, file: Path) -> LoadedTask:
    """Add a task's background to a program, with the line of every fact."""
    kind = _format_of(file)
    program.record_directives(aleph=kind == "aleph", lines=True)
    task = _LOADERS[kind](program, file)
    atoms = (atom for examples in task.examples.values() for atom in examples.atoms)
    task.targets = [key for key in predicates_of(atoms) if program.prolog.can_define(*key)]
    for target in task.targets:
        program.declare(*target)
    return task


def add_examples(program: PrologProgram, sign: str, examples: Examples) -> None:
    """Each becomes a fact of `pos/1` or `neg/1`, on the line that it was read from."""
    program.declare(sign, 1)
    if not examples.lines:
        program.prolog.add_facts(sign, [(atom,) for atom in examples.atoms], 1)
        return
    facts = (f"{format_term(compound(sign, atom))}. " for atom in examples.atoms)
    by_line = grouped(zip(examples.lines, facts, strict=True))
    lines = ("".join(by_line.get(line, ())) for line in range(1, max(by_line) + 1))
    program.add_own("\n".join(lines), str(examples.file))


def _load_popper(program: PrologProgram, file: Path) -> LoadedTask:
    if file.exists():  # Sorts and signatures may be all the background.
        program.add(read_text(file), str(file))
    given, bias = sibling(file, "exs.pl"), sibling(file, "bias.pl")
    own = program.own_predicates()
    signed = signed_examples(program, given, own) if given.exists() else (Examples(), Examples())
    text = read_text(bias) if bias.exists() else ""
    return _with_examples(signed, lambda: _popper_modes(bias, text))


def _popper_modes(file: Path, text: str) -> Iterator[tuple[Indicator, str]]:
    from ilp.tasks.formats.popper import read_bias

    try:
        with catch_warnings(action="ignore"):  # They are about learning.
            bias = read_bias(file, text)
    except SortalError as error:
        warn(f"the modes cannot be shown: {error.cause}", error.file, error.line)
        return
    for name, arity in bias.types.keys() | bias.directions.keys():
        marks = bias.directions.get((name, arity), [""] * arity)
        kinds = bias.types.get((name, arity), ["any"] * arity)
        yield (name, arity), f"{name}({', '.join(map(str.__add__, marks, kinds))})"


def _load_aleph(program: PrologProgram, file: Path) -> LoadedTask:
    from ilp.tasks.formats.aleph import load_aleph, read_examples

    if file.exists():
        load_aleph(program, file)
    files = {"pos": sibling(file, f"{file.stem}.f"), "neg": sibling(file, f"{file.stem}.n")}
    has_none = not (files["pos"].exists() or program.prolog.holds("sortal_source:block(pos, _, _)"))
    signed = [
        Examples() if sign == "pos" and has_none else read_examples(program, sign, each)
        for sign, each in files.items()
    ]
    noted = (each.term for each in program.declarations())
    literals = [term.args[1] for term in noted if term.name in ("mode", "modeh", "modeb")]
    modes = [(each.indicator, _printed(each)) for each in literals if isinstance(each, Compound)]
    return _with_examples(signed, lambda: modes)


def _load_foil(program: PrologProgram, file: Path) -> LoadedTask:
    from ilp.tasks.formats.foil import parse_foil, read_foil

    relations = parse_foil(read_text(file), file)[1]
    if any(relation.is_target and relation.positives for relation in relations):
        task = read_foil(program, file, program.hierarchy, None)
        signed = [Examples(atoms=list(atoms)) for atoms in (task.positives, task.negatives)]
        return _with_examples(signed, lambda: _usages(task))
    facts = (facts_text(each.name, len(each.types), each.positives) for each in relations)
    program.add("".join(facts), f"{file}{AS_PROLOG}")
    return _with_examples((Examples(), Examples()), tuple)


def _load_metagol(program: PrologProgram, file: Path) -> LoadedTask:
    from ilp.tasks.formats.metagol import read_metagol

    task = _read_leniently(read_metagol, program, file, file)
    return _with_examples(task.read if task else (Examples(), Examples()), tuple)


def _load_ontology(program: PrologProgram, file: Path) -> LoadedTask:
    from ilp.tasks.formats.ontology import read_ontology_task

    ontology = task_hierarchies(file)[0]
    reader = partial(read_ontology_task, ontology)
    if file.exists() and (task := _read_leniently(reader, program, file, ontology)):
        return _with_examples(task.read, lambda: _usages(task))
    return _with_examples((Examples(), Examples()), tuple)


def _read_leniently(
    reader: Reader, program: PrologProgram, file: Path, background: Path
) -> Task | None:
    """An error that comes after the background has loaded is only a warning."""
    try:
        return reader(program, file, program.hierarchy, None)
    except SortalError as error:
        loaded = {name for _, name in program.sources}
        is_in_rules = error.file and Path(error.file).name.lower() == "bk.pl"
        if str(background) not in loaded or is_in_rules:
            raise
        warn(f"there are no examples to query: {error.cause}", error.file, error.line)
        return None


def brings_assertions(main: Path) -> bool:
    """Whether loading this task adds the property assertions of its ontology."""
    return _format_of(main) == "ontology" and main.exists()


def _usages(task: Task) -> Usages:
    return [(mode.goal.indicator, _usage(mode)) for mode in (*task.heads, *task.modes)]


def _with_examples(signed: Sequence[Examples], modes: Callable[[], Usages]) -> LoadedTask:
    return LoadedTask(dict(zip(("pos", "neg"), signed, strict=True)), modes)


def _usage(mode: Mode) -> str:
    marks = {each.variable: compound(each.direction, each.type) for each in mode.arguments}
    return "" if mode.negated else _printed(substitute(mode.goal, marks))


def _printed(literal: object) -> str:
    """A mode as it is declared, with `+car` for `+(car)`."""
    return re.sub(r"('?)([-+#])\1\('?([^()']+)'?\)", r"\2\3", legible(str(literal)))


_LOADERS = {
    "popper": _load_popper,
    "aleph": _load_aleph,
    "foil": _load_foil,
    "metagol": _load_metagol,
    "ontology": _load_ontology,
}
