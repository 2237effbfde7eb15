"""Learning and using rules. Each command of `sortal` is one of these functions."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from case_frames.conversion import convert as convert
    from case_frames.installation import check_installation as check_installation
    from case_frames.repair import repair as repair
    from ilp.extraction.evaluating import evaluate as evaluate
    from ilp.extraction.evaluating import evaluation as evaluation
    from ilp.extraction.explaining import explain as explain
    from ilp.extraction.exporting import frames as frames
    from ilp.extraction.extracting import extract as extract
    from ilp.extraction.model_reading import load_model as load_model
    from ilp.extraction.outputs import read_extractions as read_extractions
    from ilp.extraction.outputs import write_extractions as write_extractions
    from ilp.extraction.querying import Workspace as Workspace
    from ilp.extraction.querying import query as query
    from ilp.extraction.rewriting import rewrite as rewrite
    from ilp.extraction.store import Store as Store
    from ilp.extraction.streaming import extract_to as extract_to
    from ilp.extraction.streaming import frames_to as frames_to
    from ilp.induction.bottom import bottom_clause as bottom_clause
    from ilp.induction.checking import check_clause as check_clause
    from ilp.induction.induce import induce as induce
    from ilp.induction.subsumption import lgg as lgg
    from ilp.induction.subsumption import subsumes as subsumes
    from ilp.learners.annotation import annotator as annotator
    from ilp.learners.demo import demo as demo
    from ilp.learners.learn_more import learn_more as learn_more
    from ilp.learners.learning import learn as learn
    from ilp.learners.taking import take as take
    from ilp.maps.events import event_map as event_map
    from ilp.patterns.checking import check as check
    from ilp.revision.revising import revise as revise
    from ilp.revision.revising import reviser as reviser
    from ilp.studies.comparing import compare as compare
    from ilp.studies.exporting import corpus_task as corpus_task
    from ilp.studies.exporting import export as export
    from ilp.studies.folds import cross_validate as cross_validate
    from ilp.studies.running import experiment as experiment
    from ilp.tasks.frames import task_from_frames as task_from_frames
    from ilp.tasks.judging import evaluate_theory as evaluate_theory
    from ilp.tasks.reading import read_task as read_task
    from ilp.workbench.server import serve as serve

_MODULES = {
    "case_frames.conversion": ["convert"],
    "case_frames.installation": ["check_installation"],
    "case_frames.repair": ["repair"],
    "ilp.extraction.store": ["Store"],
    "ilp.extraction.evaluating": ["evaluate", "evaluation"],
    "ilp.extraction.explaining": ["explain"],
    "ilp.extraction.exporting": ["frames"],
    "ilp.extraction.extracting": ["extract"],
    "ilp.extraction.model_reading": ["load_model"],
    "ilp.extraction.querying": ["Workspace", "query"],
    "ilp.extraction.rewriting": ["rewrite"],
    "ilp.extraction.outputs": ["read_extractions", "write_extractions"],
    "ilp.extraction.streaming": ["extract_to", "frames_to"],
    "ilp.induction.bottom": ["bottom_clause"],
    "ilp.induction.checking": ["check_clause"],
    "ilp.induction.induce": ["induce"],
    "ilp.induction.subsumption": ["lgg", "subsumes"],
    "ilp.learners.annotation": ["annotator"],
    "ilp.learners.demo": ["demo"],
    "ilp.learners.learning": ["learn"],
    "ilp.learners.learn_more": ["learn_more"],
    "ilp.learners.taking": ["take"],
    "ilp.maps.events": ["event_map"],
    "ilp.patterns.checking": ["check"],
    "ilp.revision.revising": ["revise", "reviser"],
    "ilp.studies.comparing": ["compare"],
    "ilp.studies.exporting": ["corpus_task", "export"],
    "ilp.studies.folds": ["cross_validate"],
    "ilp.studies.running": ["experiment"],
    "ilp.tasks.frames": ["task_from_frames"],
    "ilp.tasks.judging": ["evaluate_theory"],
    "ilp.tasks.reading": ["read_task"],
    "ilp.workbench.server": ["serve"],
}
__all__ = sorted(name for names in _MODULES.values() for name in names)


def __getattr__(name: str) -> object:
    """Import on first use, so that a command pays only for what it needs."""
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module 'ilp' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
