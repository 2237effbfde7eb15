"""The revision operators (Feldman et al., section 4.2), and the table of their costs."""

from collections import ChainMap

from ilp.revision.operators.add_delete_replace import add_clause, add_literal, delete, replace
from ilp.revision.operators.change_number import change_number
from ilp.revision.operators.climb_descend import climb, descend
from ilp.revision.operators.find_path import find_path
from ilp.revision.operators.fold_unfold import fold, unfold
from ilp.revision.operators.m_of_n import m_of_n
from ilp.revision.operators.reorder_table import reorder, table
from ilp.revision.operators.small_edits import (
    change_constant,
    change_predicate,
    change_variable,
    swap_arguments,
)
from ilp.revision.operators.word_classes import add_phrase, remove_phrase
from ilp.revision.sites import USER_OPERATORS, Operator

_BUILT_IN = {
    "delete": Operator(delete, cost=3),
    "add_literal": Operator(add_literal, cost=3, induces=True),
    "add_clause": Operator(add_clause, cost=4, induces=True),
    "replace": Operator(replace, cost=4, induces=True),
    "change_number": Operator(change_number, cost=1),
    "climb": Operator(climb, cost=2),
    "descend": Operator(descend, cost=2),
    "m_of_n": Operator(m_of_n, cost=8, induces=True),
    "change_predicate": Operator(change_predicate, cost=3, lists=True),
    "change_variable": Operator(change_variable, cost=3, lists=True),
    "change_constant": Operator(change_constant, cost=3, lists=True),
    "swap_arguments": Operator(swap_arguments, cost=3, lists=True),
    "reorder": Operator(reorder, cost=2, lists=True),
    "table": Operator(table, cost=2, lists=True),
    "find_path": Operator(find_path, cost=3, induces=True),
    "fold": Operator(fold, cost=1, tidies=True),
    "unfold": Operator(unfold, cost=1, tidies=True),
    "add_phrase": Operator(add_phrase, cost=1),
    "remove_phrase": Operator(remove_phrase, cost=1),
}
OPERATORS = ChainMap(USER_OPERATORS, _BUILT_IN)
