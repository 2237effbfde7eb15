"""Mistakes in users' Prolog that would otherwise pass in silence. Nothing in it runs."""

import os
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from ilp.models.features.lexicon import LEXICON_FACTS, consulted
from ilp.models.features.pairs import CONTEXT_FACTS
from ilp.models.features.stacked_predictions import STACKED_FACTS
from ilp.models.features.tuples import RECORD_FACTS
from ilp.models.rule_set import Linking, RuleSet, is_declaration, vocabulary
from ilp.tasks.program import indicator
from prolog.errors import SortalError, suggestion, warn
from prolog.knowledge_base import KnowledgeBase
from prolog.printing import format_indicator, quote_atom
from prolog.reading import SourceTerm, read_program
from prolog.support.files import read_text
from prolog.terms import Clause, Compound, String, Term, subterms

_LOADERS = ("consult", "include", "ensure_loaded", "use_module", "load_files")


def check_own(clause: Clause, file: str, line: int) -> None:
    """Refuse a user's clause for a predicate that Sortal defines."""
    if (predicate := indicator(clause.head)) in vocabulary():
        cause = f"{format_indicator(*predicate)} belongs to Sortal's facts, and cannot be extended"
        advice = "Put members in a .sorts file." if predicate == ("isa", 2) else "Rename it."
        raise SortalError(cause, file, line, advice)


def check_helpers(sources: Sequence[SourceTerm], file: str, slots: Collection[str] = ()) -> None:
    """A file that serves a model may not add to its declarations, or to its slots' predicates."""
    for source in sources:
        if source.clause is not None:
            check_own(source.clause, file, source.line)
            name, arity = indicator(source.clause.head)
            if is_declaration(source.clause) or (arity == 2 and name in slots):
                cause = f"{format_indicator(name, arity)} can be defined only in the model itself"
                raise SortalError(cause, file, source.line, "Move it there, or rename it.")


def loaded_files(directive: Term | None) -> list[str]:
    """The files that a directive loads, apart from libraries."""
    match directive:
        case Compound(",", goals):
            return [name for goal in goals for name in loaded_files(goal)]
        case Compound(name, (files, *_)) if name in _LOADERS:
            return loaded_files(files if isinstance(files, tuple) else (files,))
        case tuple(files):
            return list(filter(None, map(_path, files)))
    return []


def _path(term: Term) -> str | None:
    match term:
        case str(name) | String(name):
            return name
        case Compound("/", (folder, file)):
            return f"{_path(folder)}/{_path(file)}"
    return None


def imported_clauses(
    sources: Sequence[SourceTerm], file: str, slots: Collection[str] = ()
) -> Iterator[Clause]:
    """The clauses of the files that these sources load, directly or not."""
    pending, seen = [(sources, file)], {os.path.realpath(file)}
    for terms, importer in pending:
        for source in terms:
            for name in loaded_files(source.directive):
                path = _find(name, importer, source.line)
                if (real := os.path.realpath(path)) not in seen:
                    seen.add(real)
                    more = read_program(read_text(path), path)
                    check_helpers(more, path, slots)
                    pending.append((more, path))
                    yield from (each.clause for each in more if each.clause)


def _find(name: str, importer: str, line: int) -> str:
    for path in (Path(importer).parent / f"{name}.pl", Path(importer).parent / name):
        if path.is_file():
            return str(path)
    raise SortalError(f"there is no file {name} to load", importer, line, "Put it beside this one.")


def check_model(model: RuleSet, sources: Sequence[SourceTerm]) -> None:
    for source in sources:
        for goal in subterms(source.clause.body) if source.clause else ():
            if doubt := _never_holds(goal, model):
                warn(doubt, model.file, source.line)
    if model.has_records:
        _check_records(model, sources)
    declared = {part for s in sources if s.directive for part in subterms(s.directive)}
    for slot in model.parts:
        if not slot.rules and slot.predicate not in declared:
            what = slot.kind if isinstance(slot, Linking) else "slot"
            predicate = format_indicator(slot.predicate, 1 + slot.arity)
            warn(f"the {what} {slot.name} has no clause for {predicate}", model.file)
    if written := [slot for slot in model.parts if slot.rules and slot.name not in model.shapes]:
        with KnowledgeBase() as prolog:
            for slot in written:
                if not prolog.can_define(slot.predicate, arity := 1 + slot.arity):
                    cause = f"{format_indicator(slot.predicate, arity)} is built into Prolog"
                    remedy = "Rename it. A slot/4 fact can give the slot its name back."
                    raise SortalError(cause, model.file, slot.rules[0].line, remedy)


def _check_records(model: RuleSet, sources: Sequence[SourceTerm]) -> None:
    """The facts of records are Sortal's, and are made from the fills of slots."""
    for source in sources:
        if source.clause and (predicate := indicator(source.clause.head)) in RECORD_FACTS:
            cause = f"{format_indicator(*predicate)} is one of Sortal's facts about records"
            raise SortalError(cause, model.file, source.line, "Rename it.")
    for rule in (rule for slot in model.slots for rule in slot.rules):
        for goal in subterms(rule.clause.body):
            if isinstance(goal, Compound) and goal.indicator in RECORD_FACTS - CONTEXT_FACTS:
                cause = f"{format_indicator(*goal.indicator)} is known only after slots are filled"
                raise SortalError(cause, model.file, rule.line, "Test it in a relation's clause.")


def _never_holds(goal: Term, model: RuleSet) -> str | None:
    match goal:
        case Compound("isa", (_, str(sort))):
            hierarchy = model.knowledge.hierarchy
            if sort not in hierarchy:
                return f"{quote_atom(sort)} is not a sort. {hierarchy.suggest(sort) or ''}".strip()
            if (spelling := hierarchy.canonical(sort)) != sort:
                return f"the facts call {quote_atom(sort)} {quote_atom(spelling)}. Write that"
        case Compound("candidate", (_, str(slot), _)) if slot not in model.shapes:
            remedy = suggestion(slot, model.shapes) or "Use mention/2 or token/2."
            return f"{quote_atom(slot)} is not a learned slot, so it has no candidates. {remedy}"
        case Compound(name, (_, str(slot), _)) if (name, 3) in STACKED_FACTS:
            if slot not in model.slot_names:
                remedy = suggestion(slot, model.slot_names) or ""
                return f"{quote_atom(slot)} is not a slot, so it has no guesses. {remedy}".strip()
        case Compound(name, (_, str(slot))) if (name, 2) in LEXICON_FACTS:
            if not consulted(model.lexicon, goal):
                return f"no sortal_lexicon/2 fact says what {name}/2 knows of {quote_atom(slot)}"
    return None
