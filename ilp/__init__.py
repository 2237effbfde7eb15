"""Learning and using rules. Each command of `sortal` is one of these functions."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from case_frames.conversion import convert
    from ilp.extraction.explaining import explain
    from ilp.extraction.exporting import frames
    from ilp.extraction.extracting import evaluate, extract
    from ilp.extraction.model_reading import load_model
    from ilp.extraction.querying import Workspace, query
    from ilp.extraction.store import read_extractions, write_extractions
    from ilp.learners.demo import demo
    from ilp.learners.learning import learn
    from ilp.studies.exporting import corpus_task, export
    from ilp.studies.folds import cross_validate
    from ilp.studies.running import experiment

__all__ = [
    "Workspace",
    "convert",
    "corpus_task",
    "cross_validate",
    "demo",
    "evaluate",
    "experiment",
    "explain",
    "export",
    "extract",
    "frames",
    "learn",
    "load_model",
    "query",
    "read_extractions",
    "write_extractions",
]

_MODULES = {
    "extraction.explaining": ["explain"],
    "extraction.exporting": ["frames"],
    "extraction.extracting": ["evaluate", "extract"],
    "extraction.model_reading": ["load_model"],
    "extraction.querying": ["Workspace", "query"],
    "extraction.store": ["read_extractions", "write_extractions"],
    "learners.demo": ["demo"],
    "learners.learning": ["learn"],
    "studies.exporting": ["corpus_task", "export"],
    "studies.folds": ["cross_validate"],
    "studies.running": ["experiment"],
}


def __getattr__(name: str) -> object:
    """Import on first use, so that a command pays only for what it needs."""
    if name == "convert":
        return import_module("case_frames.conversion").convert
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"ilp.{module}"), name)
    raise AttributeError(f"module 'ilp' has no attribute {name!r}")
