"""The worker's jobs for the Rules page: checking, scoring and learning rules."""

import time
from dataclasses import dataclass
from pathlib import Path

from pandas import DataFrame

import ilp
from ilp.evaluations.evaluate import Evaluation
from ilp.models.load_model import parse_any_model
from ilp.studies.splits import split
from ilp.workbench.shell.project import project_at
from prolog.errors import SortalError
from sorts.grammars import Problems

HELD_OUT = 0.3  # Of a corpus that is both learned from and scored on.


@dataclass(frozen=True)
class LearningData:
    """What to learn from, and what to score on."""

    train: str
    test: str
    slots: tuple[str, ...] = ()
    sorts: str | None = None
    version: int = 0  # Of those files. Learners are compared only on the same data.


@dataclass(frozen=True)
class Learned:
    text: str
    suffix: str  # For its file.
    scores: DataFrame
    rules: DataFrame  # The columns rule, slot and clause, and the held-out right and answered.
    seconds: float


def checked(path: Path, text: str) -> tuple[list[SortalError], dict[str, int]]:
    """The problems of a rule file's text or, if it has none, the line of each rule."""
    try:
        return [], parse_any_model(text, str(path)).rule_lines()
    except Problems as problems:
        return list(problems.errors), {}
    except SortalError as problem:
        return [problem], {}


def scored(root: Path, name: str, text: str, corpus: str) -> Evaluation:
    project = project_at(root)
    return ilp.evaluation(parse_any_model(text, str(project.path(name))), project.documents(corpus))


def learned(root: Path, learner: str, data: LearningData) -> Learned:
    project = project_at(root)
    train, test = project.documents(data.train), project.documents(data.test)
    if data.train == data.test:
        if len(train) < 2:
            raise SortalError("one document is too few to learn from and score on", data.train)
        train, test = (list(part[0]) for part in split([train], HELD_OUT, 0, 0))
    if not any(document.annotations or document.unaligned for document in test):
        raise SortalError("there are no tags to score on", data.test, remedy="Choose others.")
    sorts = project.path(data.sorts) if data.sorts else None
    start = time.monotonic()
    model = ilp.learn(train, learner=learner, slots=data.slots or None, sorts=sorts)
    seconds = time.monotonic() - start
    scores, by_rule, *_ = ilp.evaluation(model, test)
    counts = by_rule.groupby("rule")[["right", "answered"]].sum()
    rules = model.rules().drop_duplicates("rule")[["rule", "slot", "clause"]].join(counts, "rule")
    rules = rules[rules["rule"].isin(model.rule_lines())].fillna(0)
    return Learned(model.text, model.suffix, scores, rules, seconds)
