"""Aleph's tasks: `.b`, `.f` and `.n` files, or the single file of its SWI-Prolog pack."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ilp.tasks.examples import Examples, bare_examples, from_terms, keep_targets, sibling
from ilp.tasks.mode_inference import infer_modes, probing_time
from ilp.tasks.modes import Mode, declared_mode, flat_mode, is_marked
from ilp.tasks.probing import head_samples, with_constants_probed
from ilp.tasks.program import Declaration, Indicator, PrologProgram
from ilp.tasks.signature_modes import full_signatures, signature_types
from ilp.tasks.sort_rules import add_members
from ilp.tasks.task import Bias, Task, defined_predicates
from prolog.deadline import reading
from prolog.errors import SortalError, suggestion, warn
from prolog.support.files import read_text
from prolog.terms import Compound, Term, format_indicator, format_term, subterms, variables

if TYPE_CHECKING:
    from sorts import Hierarchy

_DIRECTIVES = ("modeh/2", "modeb/2", "mode/2", "determination/2", "set/2", "lazy_evaluate/1")
_NEGATIONS = (("not", 1), ("\\+", 1))

Declared = dict[Mode, Declaration]
Determined = dict[Indicator, dict[Indicator, Declaration]]
FIELDS = {
    "clauselength": "max_body",
    "newvars": "max_variables",
    "clauses": "max_clauses",
    "i": "depth",
    "noise": "noise",
    "minpos": "min_positives",
    "minacc": "min_precision",
}
_OTHERS = """
    abduce best cache_clauselength caching check_good check_redundant check_useless classes
    clauselength_distribution condition confidence construct_bottom dependent depth evalfn explore
    good goodfile gsamplesize interactive language lazy_negs lazy_on_contradiction lazy_on_cost
    lookahead m max_abducibles max_features mingain minposfrac minscore mode_overlap_threshold moves
    nodes nreduce_bottom openlist optimise_clauses permute_bottom portray_examples
    portray_hypothesis portray_literals portray_search print prior proof_strategy prooftime
    prune_tree record recordfile refine refineop resample rls_type rulefile samplesize
    scs_percentile scs_prob scs_sample search searchstrat searchtime skolemvars splitvars stage
    store_bottom subsample subsamplesize temperature test_neg test_pos threads train_neg train_pos
    tree_type tries typeoverlap uniform_sample updateback verbosity version walk
"""
_UNHONOURED = ("abducible", "commutative", "symmetric", "model", "positive_only")


def read_aleph(
    program: PrologProgram, file: Path, hierarchy: "Hierarchy | None", wanted: str | None
) -> Task:
    program.record_directives(aleph=True, lines=hierarchy is not None)
    if hierarchy is None or file.exists():  # Sorts and signatures may be all the background.
        load_aleph(program, file)
    positives = read_examples(program, "pos", sibling(file, f"{file.stem}.f"))
    negatives = read_examples(program, "neg", sibling(file, f"{file.stem}.n"))
    return declared_task(program, file.stem, positives, negatives, hierarchy, wanted, file)


def declared_task(
    program: PrologProgram,
    name: str,
    positives: Examples,
    negatives: Examples,
    hierarchy: "Hierarchy | None",
    wanted: str | None,
    file: Path | None,
    infer: Callable[..., tuple[list[Mode], list[Mode]]] = infer_modes,
) -> Task:
    """The task that Aleph's declarations, as recorded while the program loaded, describe.

    If they have no body mode, `infer` gives the modes. It takes the arguments of `infer_modes`.
    """
    noted = program.declarations()
    declared = _modes(noted, "modeh")
    targets = keep_targets(positives, negatives, {m.goal.indicator for m in declared}, wanted)
    program.declare_targets(targets, file)
    atoms = positives.atoms + negatives.atoms
    hierarchy = add_members(program, atoms)
    bodies = _modes(noted, "modeb", targets)
    heads = [head for target in targets for head in _heads(target, declared, hierarchy)]
    determined = _determined(noted, targets)
    allowed = {body: place for bodies in determined.values() for body, place in bodies.items()}
    if bodies and not heads:
        cause = f"there is no modeh for the target {format_indicator(*targets[0])}"
        example = f"{targets[0][0]}({', '.join(['+type'] * targets[0][1])})"
        raise SortalError(cause, file, remedy=f"Add one like :- modeh(1, {example}).")
    if bodies:
        with_modes = {*targets, *(mode.goal.indicator for mode in bodies)}
        signed = [p for p in allowed if p not in with_modes and signature_types(hierarchy, p)]
        kept = _filtered(bodies, heads, allowed, signed)
        modes = _usable(program, kept, noted, hierarchy, heads, atoms)
        modes += infer_modes(program, atoms, hierarchy, None, signed)[1] if signed else []
        heads = [_with_classes(head, modes) if hierarchy is None else head for head in heads]
    else:
        types = {h.goal.indicator: [a.type for a in h.arguments] for h in declared if h.is_flat}
        inferred, modes = infer(program, atoms, hierarchy, types, list(allowed) or None)
        heads = heads if any(head in declared for head in heads) else inferred
        modes += [head for head in heads if head.goal.indicator in allowed]
    bias = read_settings(noted, max(len(head.inputs + head.outputs) for head in heads))
    if len(targets) > 1 and determined:
        bias = replace(bias, recursive=_has_cycle(determined))
    examples = tuple(positives.atoms), tuple(negatives.atoms)
    task = Task(name, tuple(heads), tuple(modes), *examples, program, bias, hierarchy, file)
    return replace(task, infers_modes=not bodies, read=(positives, negatives))


def _heads(target: Indicator, declared: Declared, hierarchy: "Hierarchy | None") -> list[Mode]:
    """A target's declared head modes, or else those of its signatures."""
    name, arity = target
    signed = [flat_mode(name, "+" * arity, types) for types in full_signatures(hierarchy, target)]
    return [mode for mode in declared if mode.goal.indicator == target] or signed


def _with_classes(head: Mode, modes: Sequence[Mode]) -> Mode:
    """An output that no literal can bind is a class to predict, as in Aleph's trees."""
    arguments = [*head.inputs, *(argument for mode in modes for argument in mode.arguments)]
    bindable = {argument.type for argument in arguments if argument.direction != "#"}
    return head.redirected([a for a in head.outputs if a.type not in bindable], "#")


def load_aleph(program: PrologProgram, file: Path) -> None:
    try:
        program.add(read_text(file), str(file))
    except SortalError as error:
        unknown = re.fullmatch("unknown predicate (.*)", error.cause)
        if unknown and (remedy := suggestion(unknown[1], _DIRECTIVES)):
            raise SortalError(error.cause, error.file, error.line, remedy) from None
        raise


def _named(noted: Sequence[Declaration], *names: str) -> list[tuple[Any, Declaration]]:
    return [(d.term.args, d) for d in noted if d.term.name in names]


def read_examples(program: PrologProgram, sign: str, file: Path) -> Examples:
    blocks: Any = program.prolog.solutions("sortal_source:block(_Sign, Terms, File)", _Sign=sign)
    if blocks:
        terms = (term for block in blocks for term in block["Terms"])
        return from_terms(terms, program.given_name(blocks[0]["File"]), sign)
    if sign == "pos" and not file.exists():
        remedy = "Put the positive examples there, or between begin_in_pos and end_in_pos."
        raise SortalError("there is no such file", file, remedy=remedy)
    with reading(file):
        return bare_examples(program, file, sign)


def _modes(noted: Sequence[Declaration], name: str, targets: Sequence[Indicator] = ()) -> Declared:
    """The modes declared by `name`/2 or `mode/2`. `mode/2` gives the targets no body mode."""
    modes: Declared = {}
    for (recall, literal), place in _named(noted, name, "mode"):
        if name == "modeb" and not any(map(is_marked, subterms(literal))):
            cause = f"the mode {format_term(literal)} marks no argument, and is ignored"
            warn(cause, place.file, place.line)
            continue
        if isinstance(literal, Compound) and _is_ground(literal):
            mode = Mode(literal, (), True)  # A head such as `even(0)` may be learned as a fact.
        else:
            recall = "*" if recall == "inf" else recall
            mode = declared_mode(recall, literal, place.file, place.line)
        if not (place.term.name == "mode" and mode.goal.indicator in targets):
            modes.setdefault(mode, place)
    return modes


def _is_ground(literal: Term) -> bool:
    return not variables(literal) and not any(map(is_marked, subterms(literal)))


def _indicator(term: Term, place: Declaration) -> Indicator:
    match term:
        case Compound("/", (str(name), int(arity))):
            return name, arity
    cause = f"{format_term(term)} does not name a predicate"
    raise SortalError(cause, place.file, place.line, "Write it as name/arity.")


def _determined(noted: Sequence[Declaration], targets: Sequence[Indicator]) -> Determined:
    """The predicates that each target may call, or nothing if every mode is to be used."""
    rows = [
        (_indicator(head, place), _indicator(body, place), place)
        for (head, body), place in _named(noted, "determination")
    ]
    if not rows:
        return {}
    determined = {t: {body: place for head, body, place in rows if head == t} for t in targets}
    where = rows[0][2].file, rows[0][2].line
    for target, bodies in determined.items():
        if not bodies:
            cause = f"no determination is for the target {format_indicator(*target)}"
            warn(f"{cause}, so every mode is used", *where)
            return {}
    if len({frozenset(bodies.keys() - targets) for bodies in determined.values()}) > 1:
        warn("the targets have different determinations, but each may use those of all", *where)
    return determined


def _has_cycle(determined: Determined) -> bool:
    try:
        TopologicalSorter(determined).prepare()
    except CycleError:
        return True
    return False


def _filtered(
    bodies: Declared,
    heads: Sequence[Mode],
    allowed: dict[Indicator, Declaration],
    signed: Sequence[Indicator],
) -> Declared:
    """The modes that determinations allow. Warn of a predicate that has only one of the two,
    unless it is `signed`, which gives it modes."""
    if not allowed:
        return bodies
    negation = any(name in allowed for name in _NEGATIONS)
    kept = {
        mode: place
        for mode, place in bodies.items()
        if mode.goal.indicator in allowed or (mode.negated and negation)
    }
    modeless_targets = allowed.keys() - {mode.goal.indicator for mode in kept}
    calls = (head for head in heads if head.arguments and head.goal.indicator in modeless_targets)
    kept |= {head: allowed[head.goal.indicator] for head in calls}
    used = {mode.goal.indicator for mode in kept}
    idle = {m.goal.indicator: place for m, place in bodies.items() if m.goal.indicator not in used}
    modeless = {p: place for p, place in allowed.items() if p not in {*used, *signed, *_NEGATIONS}}
    faults = {"a mode but no determination": idle, "a determination but no mode": modeless}
    for fault, predicates in faults.items():
        for predicate, place in predicates.items():
            cause = f"{format_indicator(*predicate)} has {fault}, so no clause will use it"
            warn(cause, place.file, place.line)
    return kept


def _usable(
    program: PrologProgram,
    bodies: Declared,
    noted: Sequence[Declaration],
    hierarchy: "Hierarchy | None",
    heads: Sequence[Mode],
    examples: Sequence[Compound],
) -> list[Mode]:
    if hierarchy is not None:  # Every sort test is tried, with or without a mode.
        bodies = {mode: place for mode, place in bodies.items() if not mode.tests_sort}
    places = {mode.goal.indicator: (place.file, place.line) for mode, place in bodies.items()}
    kinds = defined_predicates(program, places, hierarchy is not None)
    lazy = {_indicator(args[0], place) for args, place in _named(noted, "lazy_evaluate")}
    modes = [
        replace(mode, computed=mode.goal.indicator in lazy)
        for mode in bodies
        if mode.goal.indicator in kinds
    ]
    facts = [predicate for predicate, kind in kinds.items() if kind == "facts"]
    with probing_time():
        return with_constants_probed(program, modes, facts, head_samples(heads, examples))


def read_settings(noted: Sequence[Declaration], head_variables: int) -> Bias:
    values: dict[str, Any] = {}
    declared: dict[str, str] = {}
    ignored: dict[str, dict[str, int]] = defaultdict(dict)
    known = [*FIELDS, *_OTHERS.split()]
    for place in noted:
        match place.term:
            case Compound("set" | "aleph_set", (str(name), value)) if name in FIELDS:
                values[FIELDS[name]] = _value(name, value, head_variables, place)
                declared[FIELDS[name]] = f"{format_term(place.term)} at {place.file}:{place.line}"
            case Compound("noset", (str(name),)) if name in FIELDS:
                values[FIELDS[name]] = None
            case Compound("set" | "aleph_set", (str(name), _)) if name in known:
                ignored[place.file].setdefault(name, place.line)
            case Compound("set" | "aleph_set", (setting, _)):
                name = format_term(setting)
                close = suggestion(name, known)
                cause = f"Aleph has no setting {name}, so it is ignored"
                warn(f"{cause}. {close}" if close else cause, place.file, place.line)
            case Compound("hook", (name, arity)):
                ignored[place.file].setdefault(f"{name}/{arity}", place.line)
            case Compound(name, _) if name in _UNHONOURED:
                ignored[place.file].setdefault(name, place.line)
    for file, lines in ignored.items():
        names = ", ".join(f"{name} (line {line})" for name, line in lines.items())
        warn(f"ignored, having no counterpart here: {names}", file)
    in_force = {name: text for name, text in declared.items() if values[name] is not None}
    return Bias(**values, declared=in_force, depth_bounds_tests="depth" in in_force)


def _value(name: str, value: Term, head_variables: int, place: Declaration) -> float | None:
    if name == "minacc":
        if isinstance(value, int | float) and 0 <= value <= 1:
            return float(value)
        expected = "a number from 0 to 1"
    else:
        least = 1 if name in ("clauselength", "clauses") else 0
        if value in ("inf", float("inf")):
            return None
        if isinstance(value, int) and value >= least:
            return value + {"clauselength": -1, "newvars": head_variables}.get(name, 0)
        expected = f"an integer of at least {least}, or inf"
    cause = f"{name} is set to {format_term(value)}"
    raise SortalError(cause, place.file, place.line, f"It must be {expected}.")
