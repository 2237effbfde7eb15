"""The text of a Prolog model, read and checked. Nothing in it runs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from case_frames.facts.spans import LONGEST_SPAN
from case_frames.knowledge import Knowledge, Text
from case_frames.parsing import model_version
from ilp.models.clausal.checks import check_model, check_own, imported_clauses
from ilp.models.clausal.record_declarations import RECORD_FORMS, RecordReader
from ilp.models.features.candidates import Pairs, Shapes
from ilp.models.features.lexicon import Entries
from ilp.models.features.modes import EVIDENCE, ModeBias
from ilp.models.features.units import UNITS
from ilp.models.rule_set import (
    DEFAULT_TEMPLATE,
    FORMAT_VERSION,
    Linking,
    RuleSet,
    Slot,
    SlotRule,
    is_declaration,
    label_of,
)
from ilp.patterns import parse_rules
from ilp.tasks.modes import declared_mode
from ilp.tasks.program import indicator
from prolog.errors import SortalError, warn
from prolog.printing import format_term
from prolog.reading import read_program
from prolog.terms import Clause, Compound, Term, subterms
from sorts import WORDNET_VERSION

_Rules = TypeVar("_Rules", bound=RuleSet)
_FORMS = {
    "slot": "slot(Name, Predicate, one or many or distinct, a threshold from 0 to 1)",
    "rule": "rule(Label, confidence(0 to 1) or weight(Number), right(Count), wrong(Count))",
    "sortal_lexicon": "sortal_lexicon(Name, phrases(Atoms) or words(Atoms))",
    "sortal_evidence": f"sortal_evidence([{', '.join(EVIDENCE)}]), or with some of those",
    **RECORD_FORMS,
}
_RANGES = {"confidence": (0, 1), "weight": (-1e6, 1e6)}


def parse_rule_set(kind: type[_Rules], text: str, file: str) -> _Rules:
    sources = read_program(text, file)
    reader = _Reader(file, RecordReader(file))
    for source in sorted(sources, key=lambda source: not _is_version(source.term)):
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
    knowledge = Knowledge(tuple(reader.embedded["sorts"]), tuple(reader.embedded["valency"]))
    complete = tuple(map(reader.complete, slots))
    model = kind(text, file, complete, reader.template, knowledge, clauses, declares)
    if files := reader.rule_files:
        name, main = next(iter(files.items()))
        model = replace(model, annotator=parse_rules(main, f"{file}:{name}", files))
    lexicon, bias = tuple(reader.lexicon), ModeBias(reader.evidence, tuple(reader.modes))
    model = replace(model, bias=bias)
    model = replace(model, needs_facts=reader.needs_facts, linkings=linkings, lexicon=lexicon)
    check_model(model, sources)
    return model


@dataclass
class _Reader:
    file: str
    records: RecordReader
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
    evidence: tuple[str, ...] = EVIDENCE
    modes: list[tuple[Term, Term]] = field(default_factory=list)

    def read(self, clause: Clause, line: int) -> None:
        name, arity = indicator(clause.head)
        check_own(clause, self.file, line)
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
                self._compare_resource(part, version, line)
            case Compound("sortal_requires", ("facts",)):
                self.needs_facts = True
            case Compound("sortal_evidence", (tuple(names),)):
                self.evidence = tuple(map(str, names))
                return all(name in EVIDENCE for name in names)
            case Compound("sortal_mode", (recall, literal)):
                declared_mode(recall, literal, self.file, line)
                self.modes.append((recall, literal))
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
                # Blank lines in front make an error's line number that of the model.
                text = "\n" * line + "\n".join(map(str, lines))
                self.embedded[name.removeprefix("sortal_")].append((text, self.file))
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

    def _compare_resource(self, part: str, version: str, line: int) -> None:
        here = {"wordnet": lambda: WORDNET_VERSION, "language_model": model_version}.get(part)
        if here is not None and here() != version:
            cause = f"learned with {part} {version}, but {here()} is installed: fills may differ"
            warn(cause, self.file, line)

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


def _is_version(term: Term) -> bool:
    return indicator(term) == ("sortal_model", 1)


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
