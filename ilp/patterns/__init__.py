"""DIAL, a pattern language that compiles to clauses. `docs/reference/dial.md` is its reference."""

from ilp.patterns.compile.rule_base import RuleBase, load_rules, parse_rules
from ilp.patterns.run.matcher import Matcher
from ilp.patterns.run.plugins import action, condition
from ilp.patterns.run.results import Fill, Match, matches
from ilp.patterns.syntax.edits import Edit, apply, delete, insert, parent_of, replace
from ilp.patterns.syntax.parser import parse
from ilp.patterns.syntax.tree import Node, print_tree, quote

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
