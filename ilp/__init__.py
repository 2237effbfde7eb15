"""Learning and using rules. Each command of `sortal` is one of these functions."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from case_frames.repair import repair

    from case_frames.conversion import convert
    from ilp.extraction.database import Store
    from ilp.extraction.evaluating import evaluate, evaluation
    from ilp.extraction.explaining import explain
    from ilp.extraction.exporting import frames
    from ilp.extraction.extracting import extract
    from ilp.extraction.model_reading import load_model
    from ilp.extraction.querying import Workspace, query
    from ilp.extraction.rewriting import rewrite
    from ilp.extraction.store import read_extractions, write_extractions
    from ilp.extraction.streaming import extract_to, frames_to
    from ilp.induction.bottom import bottom_clause
    from ilp.induction.checking import check_clause
    from ilp.induction.inducing import induce
    from ilp.induction.subsumption import lgg, subsumes
    from ilp.learners.annotation import annotator
    from ilp.learners.demo import demo
    from ilp.learners.learning import learn
    from ilp.learners.rounds import learn_more
    from ilp.learners.taking import take
    from ilp.maps.events import event_map
    from ilp.patterns.checking import check
    from ilp.revision.revising import revise, reviser
    from ilp.studies.comparing import compare
    from ilp.studies.exporting import corpus_task, export
    from ilp.studies.folds import cross_validate
    from ilp.studies.running import experiment
    from ilp.tasks.frames import task_from_frames
    from ilp.tasks.judging import evaluate_theory
    from ilp.tasks.reading import read_task
    from ilp.workbench.serving import serve

__all__ = [
    "Store",
    "Workspace",
    "annotator",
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
    "event_map",
    "experiment",
    "explain",
    "export",
    "extract",
    "extract_to",
    "frames",
    "frames_to",
    "induce",
    "learn",
    "learn_more",
    "lgg",
    "load_model",
    "query",
    "read_extractions",
    "read_task",
    "repair",
    "revise",
    "reviser",
    "rewrite",
    "serve",
    "subsumes",
    "take",
    "task_from_frames",
    "write_extractions",
]

_MODULES = {
    "ilp.workbench.serving": ["serve"],
    "ilp.extraction.database": ["Store"],
    "ilp.extraction.streaming": ["extract_to", "frames_to"],
    "ilp.maps.events": ["event_map"],
    "ilp.learners.annotation": ["annotator"],
    "case_frames.repair": ["repair"],
    "case_frames.conversion": ["convert"],
    "ilp.extraction.explaining": ["explain"],
    "ilp.extraction.exporting": ["frames"],
    "ilp.extraction.evaluating": ["evaluate", "evaluation"],
    "ilp.extraction.extracting": ["extract"],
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
