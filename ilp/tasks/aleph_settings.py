"""Aleph's `set/2`: the settings that bound clauses, and a report on the others."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from ilp.tasks.source import Declaration
from ilp.tasks.task import Bias
from prolog.errors import SortalError, suggestion, warn
from prolog.printing import format_term
from prolog.terms import Compound, Term

FIELDS = {
    "clauselength": "max_body",
    "newvars": "max_variables",
    "clauses": "max_clauses",
    "i": "depth",
    "noise": "noise",
    "minpos": "min_positives",
    "minacc": "min_precision",
}
_OTHERS = """
    abduce best cache_clauselength caching check_good check_redundant check_useless classes
    clauselength_distribution condition confidence construct_bottom dependent depth evalfn explore
    good goodfile gsamplesize interactive language lazy_negs lazy_on_contradiction lazy_on_cost
    lookahead m max_abducibles max_features mingain minposfrac minscore mode_overlap_threshold moves
    nodes nreduce_bottom openlist optimise_clauses permute_bottom portray_examples
    portray_hypothesis portray_literals portray_search print prior proof_strategy prooftime
    prune_tree record recordfile refine refineop resample rls_type rulefile samplesize
    scs_percentile scs_prob scs_sample search searchstrat searchtime skolemvars splitvars stage
    store_bottom subsample subsamplesize temperature test_neg test_pos threads train_neg train_pos
    tree_type tries typeoverlap uniform_sample updateback verbosity version walk
"""
_UNHONOURED = ("abducible", "commutative", "symmetric", "model", "positive_only")


def read_settings(noted: Sequence[Declaration], head_variables: int) -> Bias:
    values: dict[str, Any] = {}
    declared: dict[str, str] = {}
    ignored: dict[str, dict[str, int]] = defaultdict(dict)
    known = [*FIELDS, *_OTHERS.split()]
    for place in noted:
        match place.term:
            case Compound("set" | "aleph_set", (str(name), value)) if name in FIELDS:
                values[FIELDS[name]] = _value(name, value, head_variables, place)
                declared[FIELDS[name]] = f"{format_term(place.term)} at {place.file}:{place.line}"
            case Compound("noset", (str(name),)) if name in FIELDS:
                values[FIELDS[name]] = None
            case Compound("set" | "aleph_set", (str(name), _)) if name in known:
                ignored[place.file].setdefault(name, place.line)
            case Compound("set" | "aleph_set", (setting, _)):
                name = format_term(setting)
                close = suggestion(name, known)
                cause = f"Aleph has no setting {name}, so it is ignored"
                warn(f"{cause}. {close}" if close else cause, place.file, place.line)
            case Compound("hook", (name, arity)):
                ignored[place.file].setdefault(f"{name}/{arity}", place.line)
            case Compound(name, _) if name in _UNHONOURED:
                ignored[place.file].setdefault(name, place.line)
    for file, lines in ignored.items():
        names = ", ".join(f"{name} (line {line})" for name, line in lines.items())
        warn(f"ignored, having no counterpart here: {names}", file)
    return Bias(**values, declared={k: v for k, v in declared.items() if values[k] is not None})


def _value(name: str, value: Term, head_variables: int, place: Declaration) -> float | None:
    if name == "minacc":
        if isinstance(value, int | float) and 0 <= value <= 1:
            return float(value)
        expected = "a number from 0 to 1"
    else:
        least = 1 if name in ("clauselength", "clauses") else 0
        if value in ("inf", float("inf")):
            return None
        if isinstance(value, int) and value >= least:
            return value + {"clauselength": -1, "newvars": head_variables}.get(name, 0)
        expected = f"an integer of at least {least}, or inf"
    cause = f"{name} is set to {format_term(value)}"
    raise SortalError(cause, place.file, place.line, f"It must be {expected}.")
