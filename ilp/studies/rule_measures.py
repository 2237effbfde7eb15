"""How many rules a model has, how long they are, and which features they test."""

from collections import Counter

from ilp.models.model import Model


def rule_measures(model: Model) -> dict[str, int | str]:
    """`features` has a name and a count for each, as "word:12 shape:3", the commonest first."""
    if (rules := model.rule_features()) is None:
        return {}
    features = Counter(name for rule in rules for name in rule if name)
    listed = " ".join(f"{name}:{n}" for name, n in features.most_common())
    return {"rules": len(rules), "conditions": sum(map(len, rules)), "features": listed}
