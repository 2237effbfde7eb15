"""Reading and checking the text of a Prolog model, without running any of it."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from case_frames.facts.optional import OPTIONAL
from case_frames.facts.tables import LONGEST_SPAN
from case_frames.knowledge import Knowledge, Text
from case_frames.languages import language_of
from case_frames.pipelines import adopted, current_label
from ilp.models.features.candidates import UNITS, Pairs, Shapes
from ilp.models.features.lexicon import LEXICON_FACTS, Entries, consulted
from ilp.models.features.modes import EVIDENCE, ModeBias
from ilp.models.features.stacked_predictions import STACKED_FACTS
from ilp.models.features.tuples import CONTEXT_FACTS, MOST_SLOTS, RECORD_FACTS, Pool, TupleShape
from ilp.models.rule_set import (
    DEFAULT_TEMPLATE,
    FORMAT_VERSION,
    Linking,
    RuleSet,
    Slot,
    SlotRule,
    is_declaration,
    label_of,
    vocabulary,
)
from ilp.patterns import parse_rules
from ilp.tasks.modes import declared_mode
from ilp.tasks.program import indicator
from prolog.errors import SortalError, suggestion, warn
from prolog.knowledge_base import KnowledgeBase
from prolog.reading import SourceTerm, loaded_files, read_program
from prolog.support.files import read_text
from prolog.terms import (
    Clause,
    Compound,
    Term,
    format_indicator,
    format_term,
    quote_atom,
    subterms,
)
from sorts import WORDNET_VERSION
from sorts.cache import SMALLEST_CACHED
from sorts.sorted_variables import plain_text

_Rules = TypeVar("_Rules", bound=RuleSet)
_FORMS = {
    "slot": "slot(Name, Predicate, one or many or distinct, a threshold from 0 to 1)",
    "rule": "rule(Label, confidence(0 to 1) or weight(Number), right(Count), wrong(Count))",
    "sortal_lexicon": "sortal_lexicon(Name, phrases(Atoms) or words(Atoms))",
    "sortal_evidence": f"sortal_evidence([{', '.join(EVIDENCE)}]), or with some of those",
    "sortal_relation": f"sortal_relation(Name, [2 to {MOST_SLOTS} different slots], Predicate, "
    "a threshold from 0 to 1)",
    "sortal_tuples": "sortal_tuples(Relation, [filled(Slots) or annotation(Labels), for each "
    "slot], Sentences)",
    "sortal_merge": "sortal_merge([different slots], Predicate, a threshold from 0 to 1)",
    "sortal_record": "sortal_record(Template, Predicate)",
}
_RANGES = {"confidence": (0, 1), "weight": (-1e6, 1e6)}
LONGEST_REACH = 1_000_000


def parse_rule_set(kind: type[_Rules], text: str, file: str) -> _Rules:
    text = plain_text(text, file, None)  # Its sorts may be given later.
    sources = read_program(text, file)
    reader = _Reader(file, _RecordReader(file))
    for source in sorted(sources, key=lambda source: indicator(source.term) != ("sortal_model", 1)):
        if source.clause is not None:
            reader.read(source.clause, source.line)
    clauses = [source.clause for source in sources if source.clause is not None]
    linkings = tuple(map(reader.with_rules, reader.records.linkings(list(reader.slots))))
    declares = bool(reader.slots or linkings)
    slots = list(reader.slots.values() if declares else _written_slots(clauses))
    clauses += imported_clauses(sources, file, {slot.predicate for slot in slots})
    if not slots and not linkings:
        remedy = "Run `sortal learn`, or write rules such as: who(Doc, X) :- mention(Doc, X), ..."
        raise SortalError("this is not a model: it has no slots", file, remedy=remedy)
    knowledge = Knowledge(
        tuple(reader.embedded["sorts"]), tuple(reader.embedded["valency"]), reader.pipeline
    )
    complete = tuple(map(reader.complete, slots))
    model = kind(text, file, complete, reader.template, knowledge, clauses, declares)
    if files := reader.rule_files:
        name, main = next(iter(files.items()))
        model = replace(model, annotator=parse_rules(main, f"{file}:{name}", files))
    model = replace(model, needs_facts=reader.needs_facts, linkings=linkings)
    model = replace(model, lexicon=tuple(reader.lexicon), bias=reader.bias)
    model = replace(model, program=_without_sorts(text, sources))
    _check_model(model, sources)
    return model


def _without_sorts(text: str, sources: Sequence[SourceTerm]) -> str:
    """Prolog needs no embedded sorts, and they may be most of the text."""
    for source in reversed(sources):
        if indicator(source.term) == ("sortal_sorts", 1):
            lines = "\n" * text.count("\n", source.start, source.end)
            text = text[: source.start] + lines + text[source.end :]
    return text


@dataclass
class _RecordReader:
    file: str
    found: dict[str | None, tuple[Linking, int]] = field(default_factory=dict)  # By template.
    shapes: dict[str, tuple[TupleShape, int]] = field(default_factory=dict)

    def declare(self, fact: Term, line: int) -> bool:
        """Note a declaration about records, and return whether it is valid."""
        match fact:
            case Compound("sortal_relation", (str(name), slots, str(head), int() | float() as t)):
                linking = Linking("relation", name, head, _names(slots), t)
                return 2 <= linking.arity <= MOST_SLOTS and self._add(name, linking, line)
            case Compound("sortal_merge", (slots, str(head), int() | float() as t)):
                linking = Linking("merge", head, head, _names(slots), t)
                return bool(linking.slots) and self._add(None, linking, line)
            case Compound("sortal_record", (str(name), str(head))):
                return self._add(name, Linking("record", name, head), line)
            case Compound("sortal_tuples", (str(name), tuple(terms), int(reach))):
                pools = tuple(filter(None, map(_pool, terms)))
                self.shapes[name] = TupleShape(pools, reach), line
                return len(pools) == len(terms) and 0 <= reach <= LONGEST_REACH
        return False

    def _add(self, name: str | None, linking: Linking, line: int) -> bool:
        if name in self.found:
            what = "sortal_merge" if name is None else f"the template {name}"
            raise SortalError(f"{what} is declared twice", self.file, line, "Keep one.")
        self.found[name] = linking, line
        return 0 <= linking.threshold <= 1

    def linkings(self, slots: Collection[str]) -> Iterator[Linking]:
        """The declared linkings, after checking that the slots and relations they name exist."""
        for name, (shape, line) in self.shapes.items():
            if name not in self.found or len(self.found[name][0].slots) != len(shape.pools):
                cause = f"there is no relation {name} with {len(shape.pools)} slots"
                raise SortalError(cause, self.file, line, "Make this agree with sortal_relation.")
            filled = [s for pool in shape.pools if pool.source == "filled" for s in pool.labels]
            self._check_slots(filled, slots, line)
        for key, (linking, line) in self.found.items():
            if linking.kind == "merge":
                self._check_slots(linking.slots, slots, line)
            elif linking.kind == "record" and None not in self.found:
                cause = f"nothing merges fills into the records of {linking.name}"
                raise SortalError(cause, self.file, line, f"Add {_FORMS['sortal_merge']}.")
            yield replace(linking, shape=self.shapes[key][0]) if key in self.shapes else linking

    def _check_slots(self, used: Collection[str], slots: Collection[str], line: int) -> None:
        for slot in used:
            if slot not in slots:
                remedy = suggestion(slot, slots) or "Declare it with a slot/4 fact."
                raise SortalError(f"{slot} is not a slot of this model", self.file, line, remedy)


def _names(term: Term) -> tuple[str, ...]:
    """The atoms of a list of distinct atoms, or an empty tuple for any other term."""
    items = term if isinstance(term, tuple) else ()
    names = tuple(dict.fromkeys(item for item in items if isinstance(item, str)))
    return names if len(names) == len(items) else ()


def _pool(term: Term) -> Pool | None:
    match term:
        case Compound("filled" | "annotation" as source, (labels,)) if _names(labels):
            return Pool(source, _names(labels))
    return None


@dataclass
class _Reader:
    file: str
    records: _RecordReader
    template: str = DEFAULT_TEMPLATE
    slots: dict[str, Slot] = field(default_factory=dict)
    strengths: dict[Term, SlotRule] = field(default_factory=dict)
    clauses: dict[tuple[str, int], list[tuple[Clause, int]]] = field(default_factory=dict)
    pairs: dict[tuple[str, str], Pairs] = field(default_factory=lambda: defaultdict(frozenset))
    longest: dict[str, int] = field(default_factory=dict)
    flags: set[tuple[str, Term]] = field(default_factory=set)
    lexicon: list[Entries] = field(default_factory=list)
    embedded: dict[str, list[Text]] = field(default_factory=lambda: defaultdict(list))
    rule_files: dict[str, str] = field(default_factory=dict)  # The main one first.
    needs_facts: bool = False
    pipeline: str = field(default_factory=current_label)
    bias: ModeBias = field(default=ModeBias(EVIDENCE))

    def read(self, clause: Clause, line: int) -> None:
        name, arity = indicator(clause.head)
        _check_not_reserved(clause, self.file, line)
        if is_declaration(clause):
            if clause.body or not self._declare(clause.head, line):
                remedy = f"Write it as {_FORMS[name]}." if name in _FORMS else None
                cause = f"{format_term(clause.head):.80} is not a valid declaration"
                raise SortalError(cause, self.file, line, remedy)
        else:
            self.clauses.setdefault((name, arity), []).append((clause, line))

    def _declare(self, fact: Term, line: int) -> bool:
        match fact:
            case Compound("sortal_model", (version,)):
                self._check_version(version, line)
            case Compound("sortal_made_with", (str(part), str(version))):
                self._read_resource(part, version, line)
            case Compound("sortal_requires", ("facts",)):
                self.needs_facts = True
            case Compound("sortal_evidence", (tuple(names),)):
                self.bias = replace(self.bias, evidence=tuple(map(str, names)))
                return all(name in EVIDENCE for name in names)
            case Compound("sortal_mode", (recall, literal)):
                declared_mode(recall, literal, self.file, line)
                self.bias = replace(self.bias, declared=(*self.bias.declared, (recall, literal)))
            case Compound("sortal_rules", (str(name), tuple(lines))):
                self.rule_files[name] = "\n".join(map(str, lines))
            case Compound("sortal_template", (str(name),)):
                self.template = name
            case Compound(
                "slot", (str(name), str(head), "one" | "many" | "distinct" as decoder, least)
            ):
                if name in self.slots:
                    raise SortalError(f"the slot {name} is declared twice", self.file, line)
                if not (isinstance(least, int | float) and 0 <= least <= 1):
                    return False
                self.slots[name] = Slot(name, head, str(decoder), least)
            case Compound("rule", (label, Compound(kind, (int() | float() as value,)), *counts)):
                if label in self.strengths:
                    cause = f"the label {format_term(label)} has two rule/4 facts"
                    raise SortalError(cause, self.file, line, "Give each its own label.")
                right, wrong = map(_count, counts)
                name = label if isinstance(label, str) else format_term(label)
                self.strengths[label] = SlotRule(
                    name, Clause(fact), line, kind, value, right, wrong
                )
                lowest, highest = _RANGES.get(kind, (1, 0))
                return lowest <= value <= highest
            case Compound("sortal_candidates", (str(slot), shape)):
                return self._declare_shape(slot, shape)
            case Compound("sortal_lexicon", (str(slot), Compound(part, (tuple(texts),)))):
                self.lexicon.append(Entries(slot, part, tuple(map(str, texts))))
                return part in ("phrases", "words") and all(isinstance(t, str) for t in texts)
            case Compound("sortal_sorts" | "sortal_valency" as name, (tuple(lines),)):
                text, file = "\n".join(map(str, lines)), self.file
                if len(text) < SMALLEST_CACHED:  # An error's line number is that of the model.
                    text = "\n" * line + text
                else:  # A large hierarchy is cached by its text, wherever that stands.
                    file = f"{file}:{name}"
                self.embedded[name.removeprefix("sortal_")].append((text, file))
                return all(isinstance(each, str) for each in lines)
            case _:
                return self.records.declare(fact, line)
        return True

    def _declare_shape(self, slot: str, shape: Term) -> bool:
        match shape:
            case "repeats" | "phrases" | "exclusive":
                self.flags.add((slot, shape))
            case Compound("every", (unit,)) if unit in UNITS:
                self.flags.add((slot, unit))
            case Compound("longest", (int(tokens),)) if 0 < tokens <= LONGEST_SPAN:
                self.longest[slot] = tokens
            case Compound("starts" | "continues" | "ends" as name, (tuple(items),)):
                for item in items:
                    match item:
                        case Compound("-", (str(own), str(neighbour))):
                            self.pairs[slot, name] |= {(own, neighbour)}
                        case _:
                            return False
            case _:
                return False
        return True

    def _check_version(self, version: Term, line: int) -> None:
        if version not in range(1, FORMAT_VERSION + 1):
            cause = f"this model has format {format_term(version)}, not 1 to {FORMAT_VERSION}"
            raise SortalError(cause, self.file, line, "Upgrade Sortal to read it.")

    def _read_resource(self, part: str, version: str, line: int) -> None:
        if part == "language_model":
            self.pipeline = adopted(version, self.file, line)
        elif part == "language":
            language_of(version, self.file, line)
        elif part == "wordnet" and version != WORDNET_VERSION:
            cause = f"learned with {part} {version}, but {WORDNET_VERSION} is installed"
            warn(f"{cause}: fills may differ", self.file, line)

    def complete(self, slot: Slot) -> Slot:
        shapes, flags = None, {flag for name, flag in self.flags if name == slot.name}
        if slot.name in self.longest:
            starts, continues, ends = (
                self.pairs[slot.name, n] for n in ("starts", "continues", "ends")
            )
            longest, units = self.longest[slot.name], frozenset(u for u in UNITS if u in flags)
            shapes = Shapes(starts, continues, ends, longest, "phrases" in flags, units)
        slot = replace(slot, repeats="repeats" in flags, exclusive="exclusive" in flags)
        return replace(slot, rules=self._rules(slot.predicate, 2), shapes=shapes)

    def with_rules(self, linking: Linking) -> Linking:
        return replace(linking, rules=self._rules(linking.predicate, 1 + linking.arity))

    def _rules(self, name: str, arity: int) -> tuple[SlotRule, ...]:
        return tuple(self._rule(*each) for each in self.clauses.get((name, arity), ()))

    def _rule(self, clause: Clause, line: int) -> SlotRule:
        if (label := label_of(clause)) is None:
            return SlotRule(f"line {line}", clause, line)
        if label not in self.strengths:
            cause = f"the label {format_term(label)} has no rule/4 fact"
            remedy = f"Add {_FORMS['rule']}, or remove the label to make the clause certain."
            raise SortalError(cause, self.file, line, remedy)
        return replace(self.strengths[label], clause=clause, line=line)


def _count(term: Term) -> int | None:
    match term:
        case Compound("right" | "wrong", (int(count),)):
            return count
    return None


def _written_slots(clauses: Sequence[Clause]) -> Iterator[Slot]:
    """With no slot/4 facts, each predicate of two arguments that no other one calls is a slot."""
    called = {
        part.indicator
        for clause in clauses
        for part in subterms(clause.body)
        if isinstance(part, Compound) and part.indicator != indicator(clause.head)
    }
    for name, arity in dict.fromkeys(indicator(clause.head) for clause in clauses if clause.body):
        if arity == 2 and (name, arity) not in called:
            yield Slot(name, name, "many", 0.0)


def _check_not_reserved(clause: Clause, file: str, line: int) -> None:
    """Refuse a user's clause for a predicate that Sortal defines."""
    if (predicate := indicator(clause.head)) in vocabulary() and predicate not in OPTIONAL:
        cause = f"{format_indicator(*predicate)} belongs to Sortal's facts, and cannot be extended"
        advice = "Put members in a .sorts file." if predicate == ("isa", 2) else "Rename it."
        raise SortalError(cause, file, line, advice)


def check_helpers(sources: Sequence[SourceTerm], file: str, slots: Collection[str] = ()) -> None:
    """A file that a model loads may not add declarations, or clauses of a slot's predicate."""
    for source in sources:
        if source.clause is not None:
            _check_not_reserved(source.clause, file, source.line)
            name, arity = indicator(source.clause.head)
            if is_declaration(source.clause) or (arity == 2 and name in slots):
                cause = f"{format_indicator(name, arity)} can be defined only in the model itself"
                raise SortalError(cause, file, source.line, "Move it there, or rename it.")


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


def _check_model(model: RuleSet, sources: Sequence[SourceTerm]) -> None:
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
    """Facts about records are made from fills: no clause defines them, and no slot tests them."""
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
                return (
                    f"{quote_atom(slot)} is not a slot, so it has no predictions. {remedy}".strip()
                )
        case Compound(name, (_, str(slot))) if (name, 2) in LEXICON_FACTS:
            if not consulted(model.lexicon, goal):
                return f"no sortal_lexicon/2 fact says what {name}/2 knows of {quote_atom(slot)}"
    return None
