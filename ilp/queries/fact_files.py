"""Files of facts as the sources of a query, and the predicates that such a file leaves out."""

import re
from collections.abc import Collection, Iterable
from typing import Any

from case_frames.facts.tables import DENOTES
from ilp.extraction.fact_files import (
    DOCUMENT,
    FACTS_VERSION,
    SUBSORT,
    TEXT,
    Selection,
    group_of,
    selection_of,
    without_rules,
)
from ilp.extraction.stored_rows import ROW_TABLES
from ilp.models.model import Model
from ilp.queries.sources import OWN_FORMATS
from ilp.tasks.program import PrologProgram
from prolog.errors import SortalError, warn
from prolog.interning import Indicator
from prolog.support.files import FilePath, read_text
from prolog.terms import Compound, Var, compound, format_indicator, format_term

_DENOTES = ":- forall(sortal_denotes(M, Member), assertz(denotes(M, Member))).\n"
_FILLS = re.compile(r"^:- dynamic.dial_(fill|predicate)/", re.MULTILINE)


class FactFiles:
    """A goal that calls a predicate which a file left out gets an error, or else a warning.

    It is a warning if another source has the predicate, since the goal may be about that one.
    """

    def __init__(self) -> None:
        self._selections: dict[str, Selection] = {}
        self._elsewhere: set[Indicator] = set()
        self._has_denotes = False

    def add(self, path: FilePath, model: Model | None, program: PrologProgram) -> None:
        text = read_text(path)
        if (found := OWN_FORMATS["facts"].search(text)) and not 1 <= int(found[1]) <= FACTS_VERSION:
            cause = f"these facts have format {found[1]}, and the newest known is {FACTS_VERSION}"
            raise SortalError(cause, path, remedy="Write them again with `sortal frames`.")
        selection = selection_of(text)
        lacks_candidates = "\n:- dynamic(candidate/3)." not in text
        if model and model.adds_facts and lacks_candidates and selection.predicates is None:
            cause = "these facts do not have the model's candidates, lexicon or stacked predictions"
            raise SortalError(cause, path, remedy="Write them with `sortal frames --model`.")
        if model and model.fills_are_facts and not _FILLS.search(text):
            cause = "these facts were written without this model's fills, so fill/5 has none"
            warn(f"{cause}. Write them with `sortal frames --model`", path)
        if DOCUMENT in selection:
            self._selections[str(path)] = selection
        # It keeps another name until it is known whether the user has a predicate of this one.
        text = text.replace("\ndenotes(", "\nsortal_denotes(")
        text = text.replace("\n:- dynamic(denotes/2).", "\n:- dynamic(sortal_denotes/2).")
        self._has_denotes |= "\nsortal_denotes(" in text
        program.add(without_rules(text), str(path))

    def watch(
        self,
        program: PrologProgram,
        expected: Iterable[Indicator],
        elsewhere: Collection[Indicator],
    ) -> None:
        """Give each `expected` predicate that a file lacks a clause that calls `report`."""
        expected = [key for key in expected if key != SUBSORT and key not in ROW_TABLES]
        selections = self._selections.values()
        self._elsewhere = {k for k in expected if k in elsewhere or any(k in s for s in selections)}
        clauses = [_DENOTES] if self._has_denotes and DENOTES in expected else []
        for file, selection in self._selections.items():
            for name, arity in expected:
                head = Compound(name, tuple(Var(f"A{place}") for place in range(arity)))
                call = format_term(compound("left_out", file, name, arity))
                if (name, arity) not in selection:
                    clauses.append(f"{format_term(head)} :- sortal_stored:{call}.\n")
                elif (name, arity) == TEXT and not selection.token_texts:
                    call = format_term(compound("token_text", file, *head.args))
                    clauses.append(f"{format_term(head)} :- sortal_stored:{call}.\n")
        if clauses:
            program.add("".join(clauses))

    def report(self, call: Any) -> str:
        """Answer the `left_out/3` that `stored.pl` sends."""
        file, name, arity = call.args
        shown = format_indicator(name, arity)
        if (name, arity) == TEXT and TEXT in self._selections[file]:
            cause = "this file has the texts of spans, but not those of tokens"
            warn(f"{cause}. To have both, add `text` to --only", file)
        elif (name, arity) in self._elsewhere:
            warn(f"this file was written without {shown}, so its documents have none", file)
        else:
            cause = f"the goal, or a rule that it calls, needs {shown}, which this file leaves out"
            group = group_of(name)
            remedy = f"Write it again, and add `{name}` or `{group}` to --only, or omit --only."
            raise SortalError(cause, file, remedy=remedy)
        return "[]"
