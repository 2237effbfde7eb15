"""A model applied to the facts of a batch of documents."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from case_frames.documents import Document
from ilp.extraction.annotating import Labels, annotated_facts
from ilp.extraction.candidates import Classes, add_candidates
from ilp.extraction.decoding import Places, Ranking, choose, rank
from ilp.extraction.model import RUNTIME, RuleModel, Slot, SlotRule
from ilp.extraction.proving import WaryDatabase
from ilp.extraction.rows import Extraction
from ilp.induction.bindings import Bindings, match
from ilp.tasks.program import Program
from prolog.errors import SortalError
from prolog.interning import Ids, Tables, number_rows
from prolog.printing import format_term
from prolog.reading import read_program
from prolog.terms import Clause, Compound, Term, Var, compound, substitute, subterms

_DOC, _SPAN = Var("Doc#"), Var("Span#")  # No clause can have variables of these names.


def runtime_text(models: Sequence[RuleModel]) -> str:
    """The runtime, and the declarations that a file of written rules leaves out."""
    implied = (
        f"{format_term(compound('slot', s.name, s.predicate, s.decoder, s.threshold))}.\n"
        for model in models
        if not model.declares_slots
        for s in model.slots
    )
    return RUNTIME + "".join(implied)


def add_runtime(program: Program, models: Sequence[RuleModel]) -> None:
    clauses = [source.clause for source in read_program(RUNTIME) if source.clause]
    called_by_name = tuple(slot.predicate for model in models for slot in model.slots)
    program.add(runtime_text(models), "runtime.pl", [*clauses, Clause("fill", called_by_name)])


class Application:
    """SWI-Prolog starts only if a clause has a goal that is not a fact or a comparison."""

    def __init__(
        self, model: RuleModel, documents: Sequence[Document], labels: Labels = None
    ) -> None:
        self.model, self.documents = model, documents
        self.facts = facts = annotated_facts(model.knowledge, documents, labels, model.annotator)
        add_candidates(facts, Classes(facts.tokens), model.shapes)
        program = Program()
        model.add_to(program)
        add_runtime(program, [model])
        self.database = WaryDatabase(facts.tables, program)
        self._openings: dict[Term, Bindings] = {}

    def __enter__(self) -> "Application":
        return self

    def __exit__(self, *_: object) -> None:
        self.database.program.close()

    def extractions(self) -> list[Extraction]:
        """The fills, by document, then slot, then position."""
        rows = [(number, row) for slot in self.model.slots for number, row in self._fills(slot)]
        return [row for _, row in sorted(rows, key=lambda pair: pair[0])]

    def tables(self) -> Tables:
        return self.facts.tables

    def program(self) -> Iterator[str]:
        yield from self.facts.tables.source()
        yield "\n" + runtime_text([self.model])

    def votes(self, slot: Slot) -> tuple[Places, list[Ids], Ranking]:
        """The spans that a slot's rules cover, the ones that each covers, and their ranking."""
        covered = [self._covered(rule) for rule in slot.rules]
        spans = np.unique(np.concatenate([np.empty(0, np.intp), *covered]))
        document = self.facts.document_of(spans)
        start, end, text = self.facts.extents(spans)
        # A token and a span of the same extent are one place.
        first, place = number_rows([document, start, end], len(spans))
        places = Places(document[first], start[first], end[first], text[first])
        votes = [place[np.searchsorted(spans, ids)] for ids in covered]
        return places, votes, rank(places, slot.rules, votes, slot.decoder)

    def _fills(self, slot: Slot) -> Iterator[tuple[int, Extraction]]:
        places, _, ranking = self.votes(slot)
        for place in np.sort(choose(places, ranking, slot.decoder, slot.threshold)):
            number = int(places.document[place])
            start, end = int(places.start[place]), int(places.end[place])
            document, rule = self.documents[number], slot.rules[ranking.rule[place]]
            confidence = float(ranking.confidence[place])
            fill = slot.name, document.text[start:end], start, end, confidence, rule.label
            yield number, Extraction(document.id, self.model.template, 1, *fill)

    def _covered(self, rule: SlotRule) -> Ids:
        """The spans for which a clause holds."""
        try:
            found = match(self.database, *self._opened(anchored(rule, _DOC, _SPAN)), [_SPAN])
        except SortalError as error:
            if error.file is not None:
                raise
            raise SortalError(error.cause, self.model.file, rule.line, error.remedy) from None
        self._check_spans(found, rule)
        return found.columns[_SPAN]

    def _opened(self, body: tuple[Term, ...]) -> tuple[Bindings, tuple[Term, ...]]:
        """Bindings and the goals that remain. A learned slot's clauses share their first join."""
        if not body or not _is_candidate_test(body[0]) or "!" in subterms(body):
            return self._start, body
        if body[0] not in self._openings:
            self._openings[body[0]] = match(self.database, self._start, body[:1], [_DOC, _SPAN])
        return self._openings[body[0]], body[1:]

    def _check_spans(self, found: Bindings, rule: SlotRule) -> None:
        remedy = "Its second argument must be a mention, a candidate or a token of the document."
        if _SPAN not in found.columns:
            cause = "this clause leaves its filler unbound"
            raise SortalError(cause, self.model.file, rule.line, remedy)
        spans = found.columns[_SPAN]
        foreign = self.facts.document_of(spans) != found.example
        if foreign.any():
            value = format_term(self.facts.symbols.terms[spans[foreign][0]])
            name = self.documents[found.example[foreign][0]].id
            cause = f"this clause fills {name} with {value:.60}, which is not one of its spans"
            raise SortalError(cause, self.model.file, rule.line, remedy)

    @cached_property
    def _start(self) -> Bindings:
        return Bindings.of({_DOC: self.facts.document_ids})


def _is_candidate_test(goal: Term) -> bool:
    match goal:
        case Compound("candidate", (document, str(), span)):
            return (document, span) == (_DOC, _SPAN)
    return False


def anchored(rule: SlotRule, document: Term, span: Term) -> tuple[Term, ...]:
    """A rule's conditions, for these arguments of its head."""
    assert isinstance(rule.clause.head, Compound)
    values: dict[Var, Term] = {}
    equations = []
    for argument, value in zip(rule.clause.head.args, (document, span), strict=True):
        if isinstance(argument, Var) and argument not in values:
            values[argument] = value
        else:
            equations.append(compound("=", value, argument))
    return tuple(substitute(goal, values) for goal in (*equations, *rule.conditions))
