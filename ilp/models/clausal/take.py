"""The text that adds some of a model's clauses to a file of Prolog rules."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import TypeVar, cast

from ilp.models.clausal.reader import parse_rule_set
from ilp.models.clausal.writer import ascii_rule
from ilp.models.features.lexicon import consulted
from ilp.models.features.stacked_predictions import stacked_slots
from ilp.models.rule_set import Linking, Part, RuleSet, Slot, SlotRule, is_declaration
from ilp.tasks.program import indicator
from prolog.calls import CallGraph
from prolog.errors import SortalError, warn
from prolog.interning import Indicator
from prolog.reading import SourceTerm, loaded_files, read_program
from prolog.support.grouping import grouped
from prolog.terms import (
    Clause,
    Compound,
    Term,
    compound,
    format_clause,
    format_indicator,
    format_term,
    subterms,
)

_META = ("call", "maplist", "include", "exclude", "partition", "foldl", "phrase", "\\+", "once")

Definitions = Mapping[str, list[Clause]]
_Chosen = Mapping[Part, Sequence[SlotRule]]
_Part = TypeVar("_Part", bound=Part)


def prolog_addition(
    model: RuleSet, labels: Sequence[str], text: str, file: str
) -> tuple[list[str], list[str]]:
    own = _own_rules(text, file)
    chosen = _by_part(model, labels, own)
    theirs, ours = _definitions(model.clauses), _definitions(own.clauses)
    needed = _reached([rule.conditions for rules in chosen.values() for rule in rules], theirs)
    heads = _part_predicates(model, own, chosen, needed)
    names = _with_helpers(heads, needed, theirs, ours)
    used = {rule.label for part in own.parts for rule in part.rules}
    used |= {str(c.head.args[0]) for c in ours.get("rule", ()) if isinstance(c.head, Compound)}
    rules = [
        _labelled(rule, part, used)
        for part, wanted in chosen.items()
        for rule in _new_rules(part, wanted, _namesake(own, part), names)
    ]
    lacking = (name for name in needed if name not in heads and names[name] not in ours)
    helpers = [_renamed_clause(clause, names) for name in lacking for clause in theirs[name]]
    bodies = tuple(clause.body for clause in (*(rule.clause for rule in rules), *helpers))
    blocks = [
        "\n".join([*_slots(own, chosen, names), *_linkings(own, chosen, names)]),
        *map(ascii_rule, rules),
        "\n".join([*_directives(model, needed, names), *map(format_clause, helpers)]),
        "\n".join(_declarations(model, own, chosen, bodies)),
    ]
    return list(filter(None, blocks)), [rule.label for rule in rules]


def _by_part(model: RuleSet, labels: Sequence[str], own: RuleSet) -> _Chosen:
    """The chosen rules, and the whole of each part that their records need and the file lacks."""
    named = {part: [rule for rule in part.rules if rule.label in labels] for part in model.parts}
    chosen = {part: rules for part, rules in named.items() if rules}
    pending = [part for part in chosen if isinstance(part, Linking)]
    for linking in pending:
        for part in _needs(model, linking, chosen[linking], own):
            if part not in chosen and not _namesake(own, part):
                chosen[part] = list(part.rules)
                pending += [part] if isinstance(part, Linking) else []
    whole = {part.name for part, rules in chosen.items() if len(rules) == len(part.rules)}
    whole |= {slot.name for slot in model.slots if _has_base_rules(own, model, slot)}
    return dict(_supported(model, p, chosen[p], whole) for p in model.parts if p in chosen)


def _needs(
    model: RuleSet, linking: Linking, rules: Sequence[SlotRule], own: RuleSet
) -> Iterator[Part]:
    """The slots whose fills some rules about records link or test. Templates compete for each
    merged record, so a file that merges nothing yet needs them all."""
    goals = [g for rule in rules for g in subterms(rule.conditions) if isinstance(g, Compound)]
    tested = {g.args[1] for g in goals if g.indicator in (("filled", 2), ("label_between", 2))}
    counts_all = any(goal.indicator == ("fills_between", 2) for goal in goals)
    namesake = _namesake(own, linking)
    shape = (namesake and namesake.shape) or linking.shape
    pools = (pool.labels for pool in (shape.pools if shape else ()) if pool.source == "filled")
    tested = tested.union(*pools, linking.slots if linking.kind == "merge" else ())
    called = set(_reached([rule.conditions for rule in rules], _definitions(model.clauses)))
    yield from (s for s in model.slots if counts_all or s.name in tested or s.predicate in called)
    if linking.kind != "relation" and not any(each.kind == "merge" for each in own.linkings):
        yield from (each for each in model.linkings if each.kind != "relation")


def _has_base_rules(own: RuleSet, model: RuleSet, slot: Slot) -> bool:
    """Whether the file already has all the clauses of this slot that are not stacked."""
    namesake = _namesake(own, slot)
    base = [rule for rule in slot.rules if not model.is_stacked(rule)]
    return namesake is not None and _votes(base) <= _votes(namesake.rules)


def _votes(rules: Iterable[SlotRule]) -> set[tuple[str, str, float]]:
    return {(format_term(rule.conditions), rule.kind, rule.strength) for rule in rules}


def _supported(
    model: RuleSet, part: Part, rules: list[SlotRule], whole: set[str]
) -> tuple[Part, list[SlotRule]]:
    """The rules that can be taken. Stacked weights need the whole of each slot that they test."""
    stacked = [rule for rule in rules if rule.kind == "weight" and model.is_stacked(rule)]
    needed = {part.name, *stacked_slots(tuple(rule.conditions for rule in stacked))}
    is_partial = len(rules) < len(part.rules)
    if not stacked or (needed <= whole and not is_partial):
        return part, rules
    names = ", ".join(sorted(needed))
    if is_partial:
        cause = f"{stacked[0].label} corrects the predictions of other clauses, and needs them"
        raise SortalError(cause, model.file, remedy=f"Take the whole of {names}.")
    warn(f"the stacked clauses of {part.name} are left out: they need the slots {names}")
    base = [rule for rule in rules if rule not in stacked]
    return replace(part, rules=tuple(base)), base


def _part_predicates(
    model: RuleSet, own: RuleSet, chosen: _Chosen, needed: Sequence[str]
) -> dict[str, str]:
    """What the predicate of each part is called in the file."""
    names, taken = {}, _definitions(own.clauses)
    for part in model.parts:
        if any(each.predicate == part.predicate for each in chosen) or part.predicate in needed:
            _check_same_slots(part, own)
        if namesake := _namesake(own, part):
            names[part.predicate] = namesake.predicate
        elif any(each.predicate == part.predicate for each in chosen):
            names[part.predicate] = next(n for n in _variants(part.predicate) if n not in taken)
        elif part.predicate in needed:
            cause = f"a chosen rule calls the {_kind(part)} {part.name}"
            raise SortalError(cause, model.file, remedy=f"Take rules of that {_kind(part)} too.")
    return names


def _check_same_slots(part: Part, own: RuleSet) -> None:
    if isinstance(part, Linking) and (namesake := _namesake(own, part)):
        order = sorted if part.kind == "merge" else list
        if order(namesake.slots) != order(part.slots):
            ours, theirs = ", ".join(namesake.slots), ", ".join(part.slots)
            cause = f"{namesake.name} has the slots {ours} in this file, and {theirs} in the model"
            raise SortalError(cause, own.file, remedy="Make them agree, or use another file.")


def _slots(own: RuleSet, chosen: _Chosen, names: Mapping[str, str]) -> Iterator[str]:
    """Once a file declares a slot or a relation, it must declare the slots it left implicit."""
    heads = (format_indicator(names[part.predicate], 1 + part.arity) for part in chosen)
    yield f":- discontiguous slot/4, rule/4, sortal_candidates/2, {', '.join(heads)}."
    lacking = (part for part in chosen if isinstance(part, Slot) and not _namesake(own, part))
    new = [replace(slot, predicate=names[slot.predicate]) for slot in lacking]
    for slot in (*(() if own.declares_slots else own.slots), *new):
        yield slot.declaration


def _linkings(own: RuleSet, chosen: _Chosen, names: Mapping[str, str]) -> Iterator[str]:
    """The declarations of new records, and the candidate tuples of a relation that had none."""
    facts: list[Term] = []
    apart = {slot.name for slot in own.slots}.difference(*(each.slots for each in own.linkings))
    for linking in (part for part in chosen if isinstance(part, Linking)):
        declarations = list(replace(linking, predicate=names[linking.predicate]).declarations)
        if (namesake := _namesake(own, linking)) is None:
            facts += declarations
        elif namesake.shape is None:
            facts += declarations[1:]
        for slot in sorted(apart.intersection(linking.slots)):
            warn(f"the slot {slot} is now extracted only inside records", own.file)
            apart.remove(slot)
    if facts:
        kinds = dict.fromkeys(format_indicator(*indicator(fact)) for fact in facts)
        yield f":- discontiguous {', '.join(kinds)}."
        yield from (f"{format_term(fact)}." for fact in facts)


def _own_rules(text: str, file: str) -> RuleSet:
    """The rules of the target file, which may have no slot yet."""
    clauses = [source.clause for source in read_program(text, file) if source.clause]
    heads = [(indicator(clause.head), clause.body) for clause in clauses]
    if any(
        head in (("slot", 4), ("sortal_relation", 4)) or (head[1] == 2 and body)
        for head, body in heads
    ):
        return parse_rule_set(RuleSet, text, file)
    return RuleSet(text, file, (), clauses=clauses)


def _kind(part: Part) -> str:
    return part.kind if isinstance(part, Linking) else "slot"


def _namesake(own: RuleSet, part: _Part) -> _Part | None:
    """The file's part of the same kind and name. A file merges in one way, whatever its name."""
    same = (each for each in own.parts if _kind(each) == _kind(part))
    found = (each for each in same if each.name == part.name or _kind(part) == "merge")
    return cast("_Part | None", next(found, None))


def _new_rules(
    part: Part, wanted: Sequence[SlotRule], own: Part | None, names: Mapping[str, str]
) -> list[SlotRule]:
    """The wanted rules that the file lacks, with their predicates renamed for it."""

    def bare(rule: SlotRule, names: Mapping[str, str]) -> Clause:
        return _renamed_clause(Clause(rule.clause.head, rule.conditions), names)

    present = {format_clause(bare(rule, {})) for rule in (own.rules if own else ())}
    renamed = [replace(rule, clause=bare(rule, names)) for rule in wanted]
    rules = [rule for rule in renamed if format_clause(rule.clause) not in present]
    if len(wanted) < len(part.rules):
        rules = [_standing_alone(rule) if rule.kind == "weight" else rule for rule in rules]
    elif own and any(rule.kind == "weight" for rule in rules):
        _check_room_for_weights(part, renamed, own)
    least = (own or part).threshold
    if rules and all(rule.kind == "confidence" and rule.strength < least for rule in rules):
        warn(f"each new rule of {part.name} is under the threshold, so alone it fills nothing")
    return rules


def _check_room_for_weights(part: Part, wanted: Sequence[SlotRule], own: Part) -> None:
    name = f"the {_kind(part)} {part.name}"
    if not _votes(r for r in own.rules if r.kind == "weight") <= _votes(wanted):
        cause = f"{name} already has weights, which these would upset"
        raise SortalError(cause, remedy="Take single rules, or those of a covering learner.")
    if own.threshold == 0 < part.threshold:
        cause = f"{name} has no threshold, so weights would fill it with any span"
        remedy = f"Give it the threshold {part.threshold}."
        if isinstance(part, Slot):
            fact = replace(part, predicate=own.predicate).declaration
            remedy = f"Declare the file's slots, and this one as {fact}"
        raise SortalError(cause, remedy=remedy)


def _labelled(rule: SlotRule, part: Part, used: set[str]) -> SlotRule:
    """The rule with a label: its own if that is unused in the file, and else a new one."""
    numbered = (f"{part.name}_{number}" for number in count(1))
    keeps = rule.right is not None and rule.label not in used
    used.add(label := rule.label if keeps else next(n for n in numbered if n not in used))
    clause = Clause(rule.clause.head, (compound("rule", label), *rule.clause.body))
    return replace(rule, label=label, clause=clause)


def _standing_alone(rule: SlotRule) -> SlotRule:
    """A weight means nothing without the others of its slot, so the counts give a confidence."""
    if rule.strength <= 0:
        cause = f"{rule.label} speaks against a span, and means nothing without the other weights"
        raise SortalError(cause, remedy="Take its whole slot or template.")
    right, wrong = rule.right or 0, rule.wrong or 0
    return replace(rule, kind="confidence", strength=round((right + 1) / (right + wrong + 2), 3))


def _declarations(model: RuleSet, own: RuleSet, chosen: _Chosen, bodies: Term) -> Iterator[str]:
    """The candidates, lexicon, sorts, valency entries and annotators that the file lacks."""
    present = {clause.head for clause in own.clauses}
    kinds = {indicator(head)[0] for head in present}
    slots = [part.name for part in chosen if isinstance(part, Slot)]
    # Annotations are among the candidates of records, and among what lies between two fills.
    annotated = len(slots) < len(chosen)
    annotated |= any(name.startswith("annotation") for name in _goal_names(bodies))
    looked_in = {entries[:2] for entries in consulted(model.lexicon, bodies)}
    rivals = [{slot.name for slot in each.slots if slot.exclusive} for each in (own, model)]
    for source in read_program(model.text, model.file):
        if source.term in present:
            continue
        match source.term:
            case Compound("sortal_candidates", (str(slot), Compound("longest", (int(most),)))):
                wanted = slot in slots and (
                    slot not in own.shapes or own.shapes[slot].longest < most
                )
            case Compound("sortal_candidates", (slot_name, "exclusive")):
                wanted = slot_name in slots and rivals[0] <= rivals[1]
            case Compound("sortal_candidates", (slot_name, _)):
                wanted = slot_name in slots
            case Compound("sortal_lexicon", (slot_name, Compound(part, _))):
                wanted = (slot_name, part) in looked_in
            case Compound("sortal_mode", (_, Compound(name, _))):
                wanted = name in _goal_names(bodies)
            case Compound("sortal_rules", _) if annotated and "sortal_rules" in kinds:
                cause = "this file embeds other DIAL rules than those that the chosen rules test"
                raise SortalError(cause, own.file, remedy="Learn again, with the same --rules.")
            case Compound("sortal_rules" | "sortal_requires", _):
                wanted = annotated
            case Compound("sortal_model" | "sortal_template" as name, _):
                wanted = name not in kinds and (name == "sortal_model" or not own.slots)
            case Compound(name, _):
                wanted = name in ("sortal_sorts", "sortal_valency")
            case _:
                wanted = False
        if wanted:
            if indicator(source.term)[0] in kinds - {"sortal_candidates"}:
                yield f":- discontiguous {format_indicator(*indicator(source.term))}."
            yield _as_written(source, model.text)


def _as_written(source: SourceTerm, text: str) -> str:
    """A term's source text in ASCII, which reads the same whatever the file's encoding."""
    written = text[source.start : source.end]
    return written if written.isascii() else f"{format_term(source.term)}."


def _definitions(clauses: Sequence[Clause]) -> Definitions:
    return dict(grouped((indicator(clause.head)[0], clause) for clause in clauses))


def _reached(bodies: Sequence[Term], defined: Definitions) -> list[str]:
    """The predicates that these goals may reach."""
    own = {name: clauses for name, clauses in defined.items() if not is_declaration(clauses[0])}
    graph = CallGraph((name, b) for name in own for c in own[name] for b in _goal_names(c.body))
    starts = (name for body in bodies for name in _goal_names(body))
    return [name for name in graph.reachable(starts) if name in own]


def _goal_names(term: Term) -> Iterator[str]:
    for part in subterms(term):
        if isinstance(part, Compound):
            yield part.name
            if part.name in _META and isinstance(part.args[0], str):
                yield part.args[0]
    if isinstance(term, tuple):
        yield from (goal for goal in term if isinstance(goal, str))


def _with_helpers(
    names: Mapping[str, str], needed: Sequence[str], theirs: Definitions, ours: Definitions
) -> dict[str, str]:
    """A helper keeps its name, unless the file has another predicate of that name."""
    names = dict(names)
    for name in [name for name in reversed(needed) if name not in names]:
        for variant in _variants(name):
            names[name] = variant
            same = [_renamed_clause(clause, names) for clause in theirs[name]]
            free = variant == name or variant not in theirs
            if free and _texts(ours.get(variant, same)) == _texts(same):
                break
    return names


def _variants(name: str) -> Iterator[str]:
    yield name
    yield from (f"{name}_{number}" for number in count(2))


def _texts(clauses: Sequence[Clause]) -> list[str]:
    return list(map(format_clause, clauses))


def _renamed(term: Term, names: Mapping[str, str]) -> Term:
    if isinstance(term, Compound):
        args = [_renamed(arg, names) for arg in term.args]
        if term.name in _META and isinstance(args[0], str):
            args[0] = names.get(args[0], args[0])
        return Compound(names.get(term.name, term.name), tuple(args))
    return term


def _renamed_clause(clause: Clause, names: Mapping[str, str]) -> Clause:
    head, *body = (
        names.get(goal, goal) if isinstance(goal, str) else _renamed(goal, names)
        for goal in (clause.head, *clause.body)
    )
    return Clause(head, tuple(body))


def _directives(model: RuleSet, needed: Sequence[str], names: Mapping[str, str]) -> Iterator[str]:
    """The libraries that the model loads, and what it declares about helpers."""
    slots = {part.predicate for part in model.parts}
    for source in read_program(model.text, model.file):
        match source.directive:
            case Compound("use_module" | "ensure_loaded", _) as goal if not loaded_files(goal):
                yield f":- {format_term(goal)}."
            case Compound("dynamic" | "table" as kind, (listed,)):
                for name, arity in _indicators(listed):
                    if name not in slots and (kind == "dynamic" or name in needed):
                        yield f":- {kind} {format_indicator(names.get(name, name), arity)}."


def _indicators(listed: Term) -> Iterator[Indicator]:
    for part in subterms(listed):
        match part:
            case Compound("/", (str(name), int(arity))):
                yield name, arity
