"""A user's own Prolog for the learner: clauses to embed in the model, and modes to search with."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ilp.models.clausal.reader import check_helpers
from ilp.models.features.modes import FRAME_MODES, TOKEN_MODES
from ilp.models.rule_set import vocabulary
from ilp.tasks.modes import Mode, declared_mode
from ilp.tasks.program import PrologProgram, indicator
from prolog.errors import SortalError, suggestion, warn
from prolog.reading import SourceTerm, loaded_files, read_program
from prolog.support.files import FilePath, read_text
from prolog.terms import Clause, Compound, Term, format_indicator


@dataclass
class UserProlog:
    text: str = ""
    program: PrologProgram = field(default_factory=PrologProgram)
    clauses: list[Clause] = field(default_factory=list)
    modes: tuple[tuple[Term, Term], ...] = ()  # The arguments of each modeb/2.


def read_background(paths: Sequence[FilePath]) -> UserProlog:
    background = UserProlog()
    declared: list[tuple[Mode, str, int]] = []
    for path in map(str, paths):
        text = read_text(path)
        sources = read_program(text, path, operators=[(500, "fy", "#")])
        check_helpers(sources, path)
        modes = [(source, pair) for source in sources if (pair := _mode(source, path))]
        if not modes and len(paths) == 1:
            warn("there is no `:- modeb(...)` here, so no learned clause will call it", path)
        for source, _ in reversed(modes):
            text = _commented_out(text, source)
        declared += [(declared_mode(*pair, path, s.line), path, s.line) for s, pair in modes]
        background.modes += tuple(pair for _, pair in modes)
        clauses = [source.clause for source in sources if source.clause]
        background.program.add(text, path, clauses)
        background.clauses += clauses
        background.text += text.strip() + "\n\n"
    modes_so_far = [*TOKEN_MODES, *FRAME_MODES, *(mode for mode, _, _ in declared)]
    types = {"span", *(output.type for mode in modes_so_far for output in mode.outputs)}
    for mode, path, line in declared:
        _check(mode, types, background.program, path, line)
    return background


def _commented_out(text: str, source: SourceTerm) -> str:
    remark = "% " + text[source.start : source.end].replace("\n", "\n% ")
    rest = text[source.end :]
    gap = "" if rest.lstrip(" \t")[:1] in ("", "\n", "%") else "\n"
    return text[: source.start] + remark + gap + rest


def _mode(source: SourceTerm, path: str) -> tuple[Term, Term] | None:
    match source.directive:
        case Compound("modeb", (recall, literal)):
            return recall, literal
        case Compound("modeh" | "modeb" | "determination" | "set" as name, _):
            cause = f"this {name} directive has no meaning in learning from documents"
            raise SortalError(cause, path, source.line, "Only modeb(Recall, Literal) is needed.")
        case directive if loaded_files(directive) or indicator(directive or "") == ("module", 2):
            cause = "a model is one file, so its background cannot be a module or load other files"
            raise SortalError(cause, path, source.line, "Give each file its own --background.")
    return None


def _check(mode: Mode, types: set[str], program: PrologProgram, path: str, line: int) -> None:
    predicate = mode.goal.indicator
    if predicate not in vocabulary() and not program.prolog.defines(*predicate):
        known = [*program.prolog.predicates()["name"], *(name for name, _ in vocabulary())]
        cause = f"the mode's predicate {format_indicator(*predicate)} is not defined"
        raise SortalError(cause, path, line, suggestion(predicate[0], known))
    if not mode.inputs:
        raise SortalError("this mode has no +input", path, line, "Start it from +span or +token.")
    for argument in mode.inputs:
        if argument.type not in types:
            remedy = suggestion(argument.type, types) or "Use span, token, mention or event."
            raise SortalError(f"nothing has the type {argument.type}", path, line, remedy)
