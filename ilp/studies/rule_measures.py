"""How many rules a model has, how long they are, and which features they test."""

from collections import Counter
from collections.abc import Iterator

from ilp.extraction.model import Model, RuleModel, is_declaration, vocabulary
from ilp.extraction.pattern_model import PatternModel
from ilp.tasks.program import indicator
from prolog.terms import Compound, Term

_CONTROL = (",", ";", "->", "\\+")
_BOOKKEEPING = (("rule", 1), ("candidate", 3), ("shortlisted", 3))
_ONLY_REACH = frozenset(
    {"first_token", "last_token", "next_token", "token_before", "token_after", "contains"}
)
_PATTERN_PARTS = ("sequence", "choice", "both", "group", "not", "repeat")


def rule_measures(model: Model) -> dict[str, int | str]:
    """`features` has a name and a count for each, as "word:12 shape:3", the commonest first."""
    if not isinstance(model, RuleModel | PatternModel):
        return {}
    rules = list(_patterns(model) if isinstance(model, PatternModel) else _clauses(model))
    features = Counter(name for rule in rules for name in rule if name)
    listed = " ".join(f"{name}:{n}" for name, n in features.most_common())
    return {"rules": len(rules), "conditions": sum(map(len, rules)), "features": listed}


def _clauses(model: RuleModel) -> Iterator[list[str]]:
    """For each rule, helpers too, each goal's feature. One that tests nothing has ""."""
    for clause in model.clauses:
        if clause.body and not is_declaration(clause):
            goals = (indicator(goal) for part in clause.body for goal in _literals(part))
            yield [
                name if (name, arity) in vocabulary() and name not in _ONLY_REACH else ""
                for name, arity in goals
                if (name, arity) not in _BOOKKEEPING
            ]


def _literals(goal: Term) -> Iterator[Term]:
    if isinstance(goal, Compound) and goal.name in _CONTROL:
        for part in goal.args:
            yield from _literals(part)
    else:
        yield goal


def _patterns(model: PatternModel) -> Iterator[list[str]]:
    for rule in model.base.all_rules():
        elements, pending = [], [rule.node.children[1]]
        for node in pending:
            if node.kind in _PATTERN_PARTS:
                pending += node.children
            elif node.kind == "bind":
                pending.append(node.children[0])
            else:
                elements.append("word" if node.kind == "string" else node.value or node.kind)
        yield elements
