"""Learning and using rules. Each command of `sortal` is one of these functions."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from case_frames.convert import convert as convert
    from case_frames.repair import repair as repair
    from ilp.annotation.annotator import annotator as annotator
    from ilp.checks import check as check
    from ilp.engine.subsumption import lgg as lgg
    from ilp.engine.subsumption import subsumes as subsumes
    from ilp.evaluations.evaluate import evaluate as evaluate
    from ilp.evaluations.evaluate import evaluation as evaluation
    from ilp.evaluations.explain import explain as explain
    from ilp.extraction.outputs import read_extractions as read_extractions
    from ilp.extraction.outputs import write_extractions as write_extractions
    from ilp.extraction.store import Store as Store
    from ilp.induction.bottom_clause import bottom_clause as bottom_clause
    from ilp.induction.check import check_clause as check_clause
    from ilp.induction.induce import induce as induce
    from ilp.installation import check_installation as check_installation
    from ilp.learners.demo import demo as demo
    from ilp.learners.learn_more import learn_more as learn_more
    from ilp.learners.learning import learn as learn
    from ilp.learners.take import take as take
    from ilp.maps.events import event_map as event_map
    from ilp.models.load_model import load_model as load_model
    from ilp.pipeline.extract import extract as extract
    from ilp.pipeline.extract import extract_to as extract_to
    from ilp.pipeline.frames import frames as frames
    from ilp.pipeline.frames import frames_to as frames_to
    from ilp.pipeline.rewrite import rewrite as rewrite
    from ilp.queries.query import Workspace as Workspace
    from ilp.queries.query import query as query
    from ilp.revision.revise import revise as revise
    from ilp.revision.revise import reviser as reviser
    from ilp.studies.compare import compare as compare
    from ilp.studies.experiment import experiment as experiment
    from ilp.studies.export import corpus_task as corpus_task
    from ilp.studies.export import export as export
    from ilp.studies.splits import cross_validate as cross_validate
    from ilp.tasks.formats.dataframes import task_from_frames as task_from_frames
    from ilp.tasks.formats.read_task import read_task as read_task
    from ilp.tasks.judging import evaluate_theory as evaluate_theory
    from ilp.workbench.server import serve as serve

_MODULES = {
    "case_frames.convert": ["convert"],
    "ilp.installation": ["check_installation"],
    "case_frames.repair": ["repair"],
    "ilp.extraction.store": ["Store"],
    "ilp.evaluations.evaluate": ["evaluate", "evaluation"],
    "ilp.evaluations.explain": ["explain"],
    "ilp.pipeline.frames": ["frames", "frames_to"],
    "ilp.pipeline.extract": ["extract", "extract_to"],
    "ilp.models.load_model": ["load_model"],
    "ilp.queries.query": ["Workspace", "query"],
    "ilp.pipeline.rewrite": ["rewrite"],
    "ilp.extraction.outputs": ["read_extractions", "write_extractions"],
    "ilp.induction.bottom_clause": ["bottom_clause"],
    "ilp.induction.check": ["check_clause"],
    "ilp.induction.induce": ["induce"],
    "ilp.engine.subsumption": ["lgg", "subsumes"],
    "ilp.annotation.annotator": ["annotator"],
    "ilp.learners.demo": ["demo"],
    "ilp.learners.learning": ["learn"],
    "ilp.learners.learn_more": ["learn_more"],
    "ilp.learners.take": ["take"],
    "ilp.maps.events": ["event_map"],
    "ilp.checks": ["check"],
    "ilp.revision.revise": ["revise", "reviser"],
    "ilp.studies.compare": ["compare"],
    "ilp.studies.export": ["corpus_task", "export"],
    "ilp.studies.splits": ["cross_validate"],
    "ilp.studies.experiment": ["experiment"],
    "ilp.tasks.formats.dataframes": ["task_from_frames"],
    "ilp.tasks.judging": ["evaluate_theory"],
    "ilp.tasks.formats.read_task": ["read_task"],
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
