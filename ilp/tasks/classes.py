"""Classes in the heads of a Popper task, whose bias cannot declare a constant.

An argument is a class if it takes a few constants that no body literal could bind or test. No
clause with a variable there can tell one of them from another, so the constants go in the head.
"""

from collections import Counter
from collections.abc import Sequence

from ilp.tasks.mode_inference import MAX_CATEGORIES, category_places, survey
from ilp.tasks.modes import Argument, Mode
from ilp.tasks.program import PrologProgram
from prolog.terms import Compound, subterms


def with_classes(
    program: PrologProgram, heads: Sequence[Mode], modes: list[Mode], examples: Sequence[Compound]
) -> tuple[list[Mode], list[Mode]]:
    """The head and body modes, which are flat. If there is a class, both get constants."""
    candidates = {head: _few_valued(head, examples) for head in heads}
    if not any(candidates.values()):
        return list(heads), modes
    kinds = program.predicate_kinds(list(dict.fromkeys(mode.goal.indicator for mode in modes)))
    used = {argument.type for mode in modes for argument in mode.arguments}
    computed = {a.type for m in modes if kinds[m.goal.indicator] == "rules" for a in m.arguments}
    found = []
    for head, arguments in candidates.items():
        classes = [a for a in arguments if _is_class(program, head, a, examples, used, computed)]
        if classes:
            found.append(head.redirected(classes, "#"))
        # A rule may make an atom that it never mentions, so the variable stays possible.
        if not classes or any(argument.type in computed for argument in classes):
            found.append(head)
    if found == list(heads):
        return found, modes
    facts = [mode for mode in modes if kinds[mode.goal.indicator] == "facts"]
    return found, modes + _with_categories(program, facts, examples)


def _few_valued(head: Mode, examples: Sequence[Compound]) -> list[Argument]:
    """The arguments with a few constants, which recur beside other values of the rest."""
    if len(head.arguments) < 2:
        return []
    name, arity = head.goal.indicator
    rows = [each.args for each in examples if each.name == name and len(each.args) == arity]
    return [
        argument
        for argument, column in zip(head.arguments, zip(*rows, strict=True), strict=True)
        if set(map(type, column)) <= {str, int}
        and len(set(column)) <= min(MAX_CATEGORIES, len(rows) - 1)
    ]


def _is_class(
    program: PrologProgram,
    head: Mode,
    argument: Argument,
    examples: Sequence[Compound],
    used: set[str],
    computed: set[str],
) -> bool:
    place = head.places[argument]
    own = [example for example in examples if example.indicator == head.goal.indicator]
    values = {example.args[place] for example in own}
    if argument.type in computed and not all(isinstance(value, str) for value in values):
        return False
    goal = "sortal_inspection:mentions_any(_Values)"
    if argument.type in used and program.using("inspection").holds(goal, _Values=tuple(values)):
        return False
    others = (example.args[:place] + example.args[place + 1 :] for example in own)
    inside = (part for rest in others for part in subterms(rest) if isinstance(part, str | int))
    typed_alike = Counter(other.type for other in head.arguments)[argument.type] > 1
    return (argument.type not in used and not typed_alike) or values.isdisjoint(inside)


def _with_categories(
    program: PrologProgram, modes: Sequence[Mode], examples: Sequence[Compound]
) -> list[Mode]:
    """The modes of facts again, with a constant for each category, and for all of them at once."""
    found = survey(program, examples, [mode.goal.indicator for mode in modes], {}, None)
    rows = program.own_predicates()
    made = []
    for mode in modes:
        places = category_places(found, mode.goal.indicator, rows[mode.goal.indicator])
        categories = [mode.arguments[place] for place in places]
        for chosen in [*([each] for each in categories), categories] if categories else ():
            made.append(mode.redirected(chosen, "#"))
    return list(dict.fromkeys(made))
