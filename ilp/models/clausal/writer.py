"""Learned slots as the text of a model. `docs/reference/models.md` describes the format."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from case_frames.knowledge import Knowledge
from case_frames.pipelines import label_to_record, language_in
from ilp.models.features.lexicon import Entries, consulted
from ilp.models.features.modes import ModeBias
from ilp.models.rule_set import FORMAT_VERSION, Linking, Part, Slot, SlotRule, format_fact
from ilp.patterns import RuleBase
from ilp.tasks.program import indicator
from prolog.reading import read_program
from prolog.terms import (
    Term,
    compound,
    format_clause,
    format_indicator,
    format_term,
    legible,
    quote_atom,
)
from sorts import WORDNET_VERSION

_HEADER = """\
% A Sortal model. Change, delete or add clauses freely.
%
% slot(Name, Predicate, Decoder, Threshold): a slot takes its `one` best span, or all (`many`) that
% do not overlap, from the threshold up. rule(Label, Strength, right(R), wrong(W)) belongs to the
% clause that starts with rule(Label), which covered R right and W wrong candidates in training.
% A negative weight speaks against a span. A clause with no label is certain.
"""
_RECORDS = {
    "relation": "Each tuple that these clauses give, from the threshold up, is a record.",
    "merge": "A fill joins the record of the earlier fill that these clauses link it to best.",
    "record": "A merged record has the template that its fills are most confident of.",
}
_WIDTH = 100


def model_text(
    slots: Sequence[Slot],
    learner: str,
    template: str,
    knowledge: Knowledge,
    bias: ModeBias,
    background: str,
    annotator: RuleBase | None = None,
    needs_facts: bool = False,
    linkings: Sequence[Linking] = (),
    lexicon: Sequence[Entries] = (),
) -> str:
    scattered = ["slot/4", "rule/4", *map(_indicator, slots), *map(_indicator, linkings)]
    facts = (indicator(fact) for linking in linkings for fact in linking.declarations)
    scattered += dict.fromkeys(format_indicator(*each) for each in facts)
    lines = [
        _HEADER,
        ":- encoding(utf8).",
        f":- discontiguous {', '.join(scattered)}.",
        "",
        format_fact("sortal_model", FORMAT_VERSION),
        format_fact("sortal_made_with", "learner", learner),
        format_fact("sortal_made_with", "wordnet", WORDNET_VERSION),
        pipeline_facts(label_to_record(knowledge.pipeline)),
        format_fact("sortal_template", template),
        format_fact("sortal_evidence", bias.evidence),
        *(legible(format_fact("sortal_mode", *declared)) for declared in bias.declared),
        *([format_fact("sortal_requires", "facts")] if needs_facts else []),
    ]
    for slot in slots:
        lines += [*_heading(f"Slot {quote_atom(slot.name)}"), slot.declaration, *_clauses(slot)]
    for linking in linkings:
        lines += _linking(linking)
    if background.strip():
        lines += [*_heading("Background knowledge"), background.strip()]
    lines += _heading("Candidates: pairs of a token's class and its neighbour's")
    for slot in slots:
        lines += _shapes(slot)
    if used := _used(lexicon, slots, background):
        lines += _heading("Lexicon: what known_phrase/2 and known_word/2 know")
        lines += [_listed("sortal_lexicon", *entries) for entries in used]
    for name, texts in ("sorts", knowledge.sorts), ("valency", knowledge.valency):
        if texts:
            lines += _heading(f"The user's {name}, line by line")
            lines += [_embedded(f"sortal_{name}", text) for text, _ in texts]
    if annotator is not None:
        main = annotator.tree.source
        files = {Path(main.file).name: main.text, **annotator.files.texts}
        lines += _heading("The DIAL rules whose annotations the clauses test, line by line")
        lines += [_embedded("sortal_rules", text, name) for name, text in files.items()]
    return "\n".join(lines) + "\n"


def pipeline_facts(label: str) -> str:
    parts = {"language": language_in(label).code, "language_model": label}
    return "\n".join(format_fact("sortal_made_with", *each) for each in parts.items())


def _used(lexicon: Sequence[Entries], slots: Sequence[Slot], background: str) -> list[Entries]:
    """The lexicon entries that the slots' clauses or the background clauses may consult."""
    clauses = [rule.clause for slot in slots for rule in slot.rules]
    clauses += [each.clause for each in read_program(background if lexicon else "") if each.clause]
    return consulted(lexicon, tuple(clause.body for clause in clauses))


def _indicator(part: Part) -> str:
    return format_term(compound("/", part.predicate, 1 + part.arity))


def _linking(linking: Linking) -> Iterator[str]:
    yield from _heading(f"{linking.kind.title()} {quote_atom(linking.name)}")
    yield f"% {_RECORDS[linking.kind]}"
    yield from (legible(f"{format_term(fact)}.") for fact in linking.declarations)
    yield from _clauses(linking)


def _clauses(slot: Part) -> Iterator[str]:
    if not slot.rules:
        yield f":- dynamic {_indicator(slot)}."
    for rule in slot.rules:
        yield "\n" + format_rule(rule)


def format_rule(rule: SlotRule) -> str:
    """A learned clause under its rule/4 fact."""
    return legible(ascii_rule(rule))


def ascii_rule(rule: SlotRule) -> str:
    counts = compound("right", rule.right or 0), compound("wrong", rule.wrong or 0)
    fact = format_fact("rule", rule.label, compound(rule.kind, rule.strength), *counts)
    return f"{fact}\n{format_clause(rule.clause)}"


def _shapes(slot: Slot) -> Iterator[str]:
    if (shapes := slot.shapes) is None:
        return
    yield format_fact("sortal_candidates", slot.name, compound("longest", shapes.longest))
    flags = {"repeats": slot.repeats, "phrases": shapes.phrases, "exclusive": slot.exclusive}
    yield from (format_fact("sortal_candidates", slot.name, flag) for flag in flags if flags[flag])
    for unit in sorted(shapes.units):
        yield format_fact("sortal_candidates", slot.name, compound("every", unit))
    for name in "starts", "continues", "ends":
        pairs = [compound("-", *pair) for pair in sorted(getattr(shapes, name))]
        yield _listed("sortal_candidates", slot.name, name, pairs)


def _listed(predicate: str, slot: str, name: str, items: Sequence[Term]) -> str:
    rows = [f"{predicate}({quote_atom(slot)}, {name}(["]
    for number, item in enumerate(format_term((item,))[1:-1] for item in items):
        if len(rows[-1]) + len(item) + 5 > _WIDTH:
            rows.append("    ")
        rows[-1] += item + (", " if number + 1 < len(items) else "")
    return legible("\n".join(row.rstrip() for row in rows) + "])).")


def _embedded(name: str, text: str, *keys: str) -> str:
    lines = ",\n".join(f"    {quote_atom(line)}" for line in text.rstrip().split("\n"))
    opening = "".join(f"{quote_atom(key)}, " for key in keys)
    return legible(f"{name}({opening}[\n{lines}\n]).")


def _heading(title: str) -> list[str]:
    return ["", f"% ---- {title} ".ljust(_WIDTH, "-"), ""]
