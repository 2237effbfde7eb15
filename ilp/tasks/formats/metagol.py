"""Metagol's tasks, each one Prolog file that calls `learn/2`, and files of metarules."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ilp.tasks.examples import Examples, keep_targets, predicates_of
from ilp.tasks.modes import flat_mode
from ilp.tasks.program import Declaration, Indicator, PrologProgram, indicator
from ilp.tasks.signature_modes import full_signatures
from ilp.tasks.sort_rules import add_members
from ilp.tasks.task import MAX_BODY, Bias, Task, defined_predicates
from prolog.errors import Place, SortalError, counted, suggestion, warn
from prolog.reading import read_program
from prolog.support.files import FilePath, read_text
from prolog.terms import (
    ANONYMOUS,
    Clause,
    Compound,
    Term,
    Var,
    compound,
    format_indicator,
    format_term,
    fresh_variables,
    variables,
)

if TYPE_CHECKING:
    from sorts import Hierarchy

MAX_CLAUSES = 10  # Metagol's own default.
WRONG_OUTPUTS = 100  # The most negatives that `functional` gives for each positive.

_OPERATOR = (950, "fx", "@")
_LEARNER = """
:- op(950, fx, @).
learn(Pos, Neg) :- sortal_metagol:learned([Pos/Neg]).
learn(Pos, Neg, []) :- sortal_metagol:learned([Pos/Neg]).
learn_seq(Sequence, []) :- sortal_metagol:learned(Sequence).
pprint(_).
"""
_UNHONOURED = ("min_clauses", "max_inv_preds", "timeout", "unfold_program")
_EXAMPLE = "Write it like this: metarule([P,Q,R], [P,A,B], [[Q,A,C],[R,C,B]])."

Noted = Sequence[tuple[Clause, Declaration]]


@dataclass(frozen=True)
class _Lesson:
    """The examples of one call of the learner. `learn_seq/2` has several steps."""

    positives: Examples
    negatives: Examples
    steps: int
    line: int


def read_metagol(
    program: PrologProgram, file: Path, hierarchy: "Hierarchy | None", wanted: str | None
) -> Task:
    program.record_directives(aleph=False, lines=hierarchy is not None)
    program.support(Path(__file__).with_suffix(".pl"))
    program.support(_LEARNER)
    program.add(read_text(file), str(file))
    noted = [(Clause.from_term(place.term), place) for place in program.declarations()]
    lesson = _chosen(list(_lessons(program, noted, file)), wanted, file)
    targets = keep_targets(lesson.positives, lesson.negatives, (), wanted)
    program.declare_targets(targets, file)
    positives, negatives = lesson.positives.atoms, lesson.negatives.atoms
    hierarchy = add_members(program, positives + negatives)
    places = {p: at for p, at in _body_predicates(program, noted, file) if p not in targets}
    called = [*defined_predicates(program, places, hierarchy is not None), *targets]
    bias = _bias(noted, lesson.steps, file)
    types = {predicate: full_signatures(hierarchy, predicate) for predicate in called}
    if bias.metarules or not all(types.values()):  # A metarule takes no notice of types.
        types = {(name, arity): [["term"] * arity] for name, arity in called}
    heads = tuple(flat_mode(p[0], "+" * p[1], each) for p in targets for each in types[p])
    modes = tuple(flat_mode(p[0], "-" * p[1], each) for p in called for each in types[p])
    negatives += _functional(program, noted, positives)
    examples = tuple(positives), tuple(negatives)
    read = lesson.positives, lesson.negatives
    return Task(file.stem, heads, modes, *examples, program, bias, hierarchy, file, read=read)


def _lessons(program: PrologProgram, noted: Noted, file: Path) -> Iterator[_Lesson]:
    """The calls that the directives make, or else the one in the first rule that has one."""
    line = 1
    for _, place in _named(noted, "initialization"):
        _run(program, place.term.args[0], file, line := place.line)
    if not program.prolog.holds("sortal_metagol:lesson(_, _, _)"):
        rows: Any = program.prolog.solutions("sortal_metagol:entry(Name, Line)")
        for line, name in sorted((row["Line"], row["Name"]) for row in rows)[:1]:
            if len(rows) > 1:
                warn(f"no directive calls learn/2, so the task is this rule's, {name}", file, line)
            _run(program, name, file, line)
    for row in program.prolog.solutions("sortal_metagol:lesson(Sequence, _, Line)"):
        yield _lesson(row["Sequence"], file, row["Line"] if isinstance(row["Line"], int) else line)


def _run(program: PrologProgram, goal: Term, file: Path, line: int) -> None:
    try:
        program.prolog.holds(compound("ignore", goal))
    except SortalError as error:
        raise type(error)(error.cause, file, line, error.remedy) from None


def _lesson(sequence: Term, file: Path, line: int) -> _Lesson:
    signed = Examples(file), Examples(file)
    steps = sequence if isinstance(sequence, tuple) else (sequence,)
    for step in steps:
        match step:
            case Compound("/", (tuple(), tuple()) as lists):
                for examples, atoms in zip(signed, lists, strict=True):
                    for atom in atoms if isinstance(atoms, tuple) else ():
                        if variables(atom):
                            cause = f"the example {format_term(atom):.80} has a variable"
                            raise SortalError(cause, file, line, "Sortal's examples are ground.")
                        examples.add(atom, line)
            case _:
                cause = "the learner is not given a list of positives and a list of negatives"
                raise SortalError(cause, file, line, "Call it like this: learn([p(a)], [p(b)]).")
    return _Lesson(*signed, len(steps), line)


def _chosen(lessons: Sequence[_Lesson], wanted: str | None, file: Path) -> _Lesson:
    if not lessons:
        remedy = "End it with a directive like :- learn([p(a)], [p(b)])."
        raise SortalError("this file never calls learn/2", file, remedy=remedy)
    for lesson in lessons:
        if any(
            wanted in (name, f"{name}/{n}") for name, n in predicates_of(lesson.positives.atoms)
        ):
            return lesson
    for other in lessons[1:] if wanted is None else ():
        warn(
            "only the first call of the learner is read, so this one is left out", file, other.line
        )
    return lessons[0]


def _named(noted: Noted, *names: str) -> Noted:
    return [(clause, place) for clause, place in noted if indicator(clause.head)[0] in names]


def _body_predicates(
    program: PrologProgram, noted: Noted, file: Path
) -> Iterator[tuple[Indicator, tuple[Place, int | None]]]:
    """`prim/1` is the name that earlier versions of Metagol have for `body_pred/1`."""
    own = program.own_predicates()
    for name in ("body_pred", "prim"):
        places = {clause.head: (at.file, at.line) for clause, at in _named(noted, name)}
        for row in program.prolog.solutions(f"{name}(P)") if (name, 1) in own else ():
            place = places.get(compound(name, row["P"]), (file, None))
            match row["P"]:
                case Compound("/", (str(predicate), int(arity))) if arity > 0:
                    yield (predicate, arity), place
                case other:
                    cause = f"{format_term(other)} is not a name/arity with arguments"
                    warn(f"{cause}, so no clause will use it", *place)


def _bias(noted: Noted, steps: int, file: Path) -> Bias:
    metarules = _metarules((c, at.file, at.line) for c, at in _named(noted, "metarule"))
    if not metarules:
        warn("there is no metarule, so clauses of any form are tried", file)
    for names, what in (
        (("ibk", "interpreted"), "interpreted background knowledge"),
        (("head_pred",), "head_pred/1"),
    ):
        for _, place in _named(noted, *names)[:1]:
            warn(f"{what} is not honoured", place.file, place.line)
    most, declared = MAX_CLAUSES, f"Metagol's default of {MAX_CLAUSES} clauses"
    for setting, place in _settings(noted):
        match setting:
            case Compound("max_clauses", (int(number),)) if number > 0:
                most, declared = number, f"{setting} at {place.file}:{place.line}"
            case Compound("max_clauses", _):
                raise SortalError(f"{setting} needs a positive integer", place.file, place.line)
            case "functional":
                pass
            case _:
                name = indicator(setting)[0]
                close = name not in _UNHONOURED and suggestion(name, ["max_clauses", "functional"])
                cause = f"metagol:{format_term(setting)} is not honoured"
                warn(f"{cause}. {close}" if close else cause, place.file, place.line)
    longest = max((len(b) for m in metarules if isinstance(b := m.args[2], tuple)), default=0)
    return Bias(
        max_body=longest if longest > MAX_BODY else None,
        max_clauses=most * steps,
        invent=True,
        metarules=metarules,
        declared={"max_clauses": declared},
    )


def _settings(noted: Noted) -> Iterator[tuple[Term, Declaration]]:
    for clause, place in _named(noted, ":"):
        if isinstance(clause.head, Compound):
            yield clause.head.args[1], place


def _functional(
    program: PrologProgram, noted: Noted, positives: Sequence[Compound]
) -> list[Compound]:
    """Negatives that stand for `metagol:functional`: the positives with other outputs."""
    place = next((at for setting, at in _settings(noted) if setting == "functional"), None)
    if place is None:
        return []
    if ("func_test", 3) not in program.own_predicates():
        warn("functional is not honoured: there is no func_test/3", place.file, place.line)
        return []
    goal = f"sortal_metagol:wrong_outputs(_Positives, {WRONG_OUTPUTS}, Negatives)"
    answers: Any = program.prolog.solutions(goal, _Positives=tuple(positives))
    true = set(positives)
    negatives = [atom for atom in dict.fromkeys(answers[0]["Negatives"]) if atom not in true]
    cause = f"functional is honoured only as {counted(len(negatives), 'negative example')}"
    warn(f"{cause}, with outputs taken from the positives", place.file, place.line)
    return negatives


def read_metarules(path: FilePath) -> tuple[Compound, ...]:
    """The `metarule/3` and `metarule/4` clauses of a file, as `Bias.metarules` holds them.

    Its other clauses are passed over, so a whole Metagol task will do.
    """
    sources = read_program(read_text(path), path, operators=[_OPERATOR])
    clauses = [(Clause.from_term(source.term), path, source.line) for source in sources]
    for clause, _, line in clauses:
        name, arity = indicator(clause.head)
        if name != "metarule" and arity in (3, 4) and suggestion(name, ["metarule"]):
            warn(f"{format_indicator(name, arity)} is ignored. Did you mean metarule?", path, line)
    if metarules := _metarules(row for row in clauses if indicator(row[0].head)[0] == "metarule"):
        return metarules
    raise SortalError("there is no metarule in this file", path, remedy=_EXAMPLE)


def _metarules(clauses: Iterable[tuple[Clause, Place, int]]) -> tuple[Compound, ...]:
    return tuple(_metarule(*row) for row in clauses)


def _parts(metarule: Term) -> Sequence[Term]:
    """Its last three arguments. Earlier versions of Metagol write two of them as `Head :- Body`."""
    arguments = metarule.args if isinstance(metarule, Compound) else ()
    for place, argument in enumerate(arguments[1:]):
        if isinstance(argument, Compound) and argument.indicator == (":-", 2):
            return arguments[place], *argument.args
    return arguments[-3:]


def _metarule(clause: Clause, file: Place, line: int) -> Compound:
    match _parts(clause.head):
        case (tuple(symbols), head, tuple(body)):
            pass
        case _:
            cause = "a metarule is a list of variables, a head and a list of body literals"
            raise SortalError(cause, file, line, _EXAMPLE)
    literals = [head, *(each for each in body if indicator(each) != ("@", 1))]
    rows = [_literal(each, file, line) for each in literals]
    used = variables(tuple(rows))
    symbols = tuple(symbol for symbol in symbols if symbol in used and symbol != ANONYMOUS)
    if any(isinstance(row[0], Var) and row[0] not in symbols for row in rows):
        cause = "the first list of a metarule must have every variable that stands for a predicate"
        raise SortalError(cause, file, line, _EXAMPLE)
    if clause.body not in ((), ("true",)):
        warn("the condition on this metarule is not honoured", file, line)
    if len(literals) <= len(body):
        warn("the @ test in this metarule is not honoured", file, line)
    fresh = fresh_variables(used)
    named = [tuple(next(fresh) if part == ANONYMOUS else part for part in row) for row in rows]
    return compound("metarule", symbols, named[0], tuple(named[1:]))


def _literal(term: Term, file: Place, line: int) -> tuple[Term, ...]:
    if not (isinstance(term, tuple) and term and isinstance(term[0], Var | str)):
        cause = f"{format_term(term):.80} is not a list of a predicate and its arguments"
        raise SortalError(cause, file, line, _EXAMPLE)
    return term
