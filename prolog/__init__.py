"""Prolog terms, and knowledge bases held by SWI-Prolog."""

from prolog.errors import SortalError, SortalWarning
from prolog.knowledge_base import KnowledgeBase
from prolog.reading import Position, SourceTerm, read_program, read_term
from prolog.solving import Limits, Outcome
from prolog.swi.session import LimitExceeded, PrologError
from prolog.swipl import Installation, installation
from prolog.terms import (
    Clause,
    Compound,
    String,
    Term,
    Var,
    compound,
    format_clause,
    format_term,
    quote_atom,
)

__all__ = [
    "Clause",
    "Compound",
    "Installation",
    "KnowledgeBase",
    "LimitExceeded",
    "Limits",
    "Outcome",
    "Position",
    "PrologError",
    "SortalError",
    "SortalWarning",
    "SourceTerm",
    "String",
    "Term",
    "Var",
    "compound",
    "format_clause",
    "format_term",
    "installation",
    "quote_atom",
    "read_program",
    "read_term",
]
