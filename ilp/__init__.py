"""Learning and using rules. Each command of `sortal` is one of these functions."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from case_frames.conversion import convert
    from ilp.extraction.explaining import explain
    from ilp.extraction.exporting import frames
    from ilp.extraction.extracting import evaluate, evaluation, extract
    from ilp.extraction.model_reading import load_model
    from ilp.extraction.querying import Workspace, query
    from ilp.extraction.rewriting import rewrite
    from ilp.extraction.store import read_extractions, write_extractions
    from ilp.induction.bottom import bottom_clause
    from ilp.induction.checking import check_clause
    from ilp.induction.inducing import induce
    from ilp.induction.subsumption import lgg, subsumes
    from ilp.learners.demo import demo
    from ilp.learners.learning import learn
    from ilp.learners.rounds import learn_more
    from ilp.learners.taking import take
    from ilp.patterns.checking import check
    from ilp.revision.revising import revise, reviser
    from ilp.studies.comparing import compare
    from ilp.studies.exporting import corpus_task, export
    from ilp.studies.folds import cross_validate
    from ilp.studies.running import experiment
    from ilp.tasks.frames import task_from_frames
    from ilp.tasks.judging import evaluate_theory
    from ilp.tasks.reading import read_task

__all__ = [
    "Workspace",
    "bottom_clause",
    "check",
    "check_clause",
    "compare",
    "convert",
    "corpus_task",
    "cross_validate",
    "demo",
    "evaluate",
    "evaluate_theory",
    "evaluation",
    "experiment",
    "explain",
    "export",
    "extract",
    "frames",
    "induce",
    "learn",
    "learn_more",
    "lgg",
    "load_model",
    "query",
    "read_extractions",
    "read_task",
    "revise",
    "reviser",
    "rewrite",
    "subsumes",
    "take",
    "task_from_frames",
    "write_extractions",
]

_MODULES = {
    "case_frames.conversion": ["convert"],
    "ilp.extraction.explaining": ["explain"],
    "ilp.extraction.exporting": ["frames"],
    "ilp.extraction.extracting": ["evaluate", "evaluation", "extract"],
    "ilp.extraction.rewriting": ["rewrite"],
    "ilp.patterns.checking": ["check"],
    "ilp.extraction.model_reading": ["load_model"],
    "ilp.extraction.querying": ["Workspace", "query"],
    "ilp.extraction.store": ["read_extractions", "write_extractions"],
    "ilp.induction.bottom": ["bottom_clause"],
    "ilp.induction.checking": ["check_clause"],
    "ilp.induction.inducing": ["induce"],
    "ilp.induction.subsumption": ["lgg", "subsumes"],
    "ilp.tasks.frames": ["task_from_frames"],
    "ilp.tasks.judging": ["evaluate_theory"],
    "ilp.tasks.reading": ["read_task"],
    "ilp.learners.demo": ["demo"],
    "ilp.learners.learning": ["learn"],
    "ilp.revision.revising": ["revise", "reviser"],
    "ilp.learners.rounds": ["learn_more"],
    "ilp.learners.taking": ["take"],
    "ilp.studies.comparing": ["compare"],
    "ilp.studies.exporting": ["corpus_task", "export"],
    "ilp.studies.folds": ["cross_validate"],
    "ilp.studies.running": ["experiment"],
}


def __getattr__(name: str) -> object:
    """Import on first use, so that a command pays only for what it needs."""
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module 'ilp' has no attribute {name!r}")
