"""Popper's tasks: `bk.pl`, `exs.pl` and, if there is one, `bias.pl`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ilp.tasks.checks import check_sorts, defined_predicates
from ilp.tasks.examples import keep_target, signed_examples
from ilp.tasks.mode_inference import infer_modes, survey
from ilp.tasks.modes import Mode, flat_mode
from ilp.tasks.probes import safe_modes
from ilp.tasks.program import Program
from ilp.tasks.source import declare_target, sibling, watch
from ilp.tasks.task import Task
from prolog.errors import SortalError, warn
from prolog.printing import format_indicator
from prolog.support.files import read_text
from prolog.terms import Compound

if TYPE_CHECKING:
    from ilp.tasks.formats.popper_bias import PopperBias
    from sorts import Hierarchy


def read_popper(
    program: Program, file: Path, hierarchy: "Hierarchy | None", wanted: str | None
) -> Task:
    from ilp.tasks.formats.popper_bias import PopperBias, read_bias

    bias_file = sibling(file, "bias.pl")
    bias = read_bias(bias_file) if bias_file.exists() else PopperBias()
    watch(program, aleph=False, lines=hierarchy is not None)
    program.add(read_text(file), str(file))
    positives, negatives = signed_examples(program, sibling(file, "exs.pl"))
    target = keep_target(positives, negatives, wanted)
    if bias.heads and target not in bias.heads:
        cause = f"the examples are of {format_indicator(*target)}, which has no head_pred"
        remedy = f"Write head_pred({target[0]},{target[1]})."
        raise SortalError(cause, bias_file, min(bias.heads.values()), remedy)
    declare_target(program, *target, file)
    atoms = positives.atoms + negatives.atoms
    if bias.bodies:
        types, modes = _declared_modes(program, bias, bias_file, atoms, hierarchy)
    else:
        if bias_file.exists():
            warn("there is no body_pred, so every background predicate is used", bias_file)
        inferred, modes = infer_modes(program, atoms, hierarchy, bias.types)
        types = [argument.type for argument in inferred.arguments]
    head = flat_mode(target[0], bias.directions.get(target, "+" * target[1]), types)
    if bias.recursive or target in bias.bodies:
        modes.append(head)
    examples = tuple(positives.atoms), tuple(negatives.atoms)
    name = file.resolve().parent.name
    task = Task(name, (head,), tuple(modes), *examples, program, bias.limits, hierarchy, file)
    check_sorts(task, [positives, negatives])
    return task


def _declared_modes(
    program: Program,
    bias: "PopperBias",
    file: Path,
    examples: Sequence[Compound],
    hierarchy: "Hierarchy | None",
) -> tuple[Sequence[str], list[Mode]]:
    """The types of the head, and the modes of the body predicates other than the target."""
    target = examples[0].indicator
    places = {p: (file, line) for p, line in bias.bodies.items() if p != target}
    kinds = defined_predicates(program, places, hierarchy is not None)
    facts = [predicate for predicate, kind in kinds.items() if kind == "facts"]
    types = dict(bias.types)
    if not types and len(facts) < len(kinds) and kinds.keys() <= bias.directions.keys():
        # Samples cannot show all that a rule accepts, so take one type, as Popper does.
        types = {predicate: ("term",) * predicate[1] for predicate in (target, *kinds)}
    unsure = [p for p in kinds if p not in facts and not (p in bias.directions and p in types)]
    tried = {}
    if unsure or not {target, *facts} <= types.keys():
        found = survey(program, examples, facts, types, hierarchy)
        types |= found.types
        tried = safe_modes(
            program, {p: types.get(p) for p in unsure}, found.samples, bias.directions
        )
    modes = []
    for predicate in kinds:
        name, arity = predicate
        if arity and predicate not in tried:
            directions = bias.directions.get(predicate, "-" * arity)
            modes.append(flat_mode(name, directions, types[predicate]))
        elif arity and tried[predicate]:
            modes += tried[predicate]
        else:
            cause = f"no way was found to use {format_indicator(name, arity)}"
            remedy = ". Declare its type and direction" if arity else ", which has no arguments"
            warn(cause + remedy, *places[predicate])
    return types[target], modes
