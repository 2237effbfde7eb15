"""DIAL, a pattern language that compiles to clauses. `docs/dial.md` is its reference."""

from ilp.patterns.editing import Edit, apply, delete, insert, parent_of, replace
from ilp.patterns.matcher import Matcher
from ilp.patterns.parsing import parse
from ilp.patterns.plugins import action, condition
from ilp.patterns.results import Fill, Match, matches
from ilp.patterns.rule_base import RuleBase, load_rules, parse_rules
from ilp.patterns.tree import Node, print_tree, quote

__all__ = [
    "Edit",
    "Fill",
    "Match",
    "Matcher",
    "Node",
    "RuleBase",
    "action",
    "apply",
    "condition",
    "delete",
    "insert",
    "load_rules",
    "matches",
    "parent_of",
    "parse",
    "parse_rules",
    "print_tree",
    "quote",
    "replace",
]
