import re

import pytest

from ilp import induce
from ilp.induction.limits import broken_limits


@pytest.fixture
def task(tmp_path_factory, open_task):
    """An Aleph task from the text of its background, and its examples without their full stops."""

    def make(background, positives, negatives=(), sorts=None):
        folder = tmp_path_factory.mktemp("task")
        (folder / "t.b").write_text(background)
        for name, examples in ("t.f", positives), ("t.n", negatives):
            (folder / name).write_text("".join(f"{example}.\n" for example in examples))
        if sorts:
            (folder / "t.sorts").write_text(sorts)
        return open_task(folder)

    return make


@pytest.fixture
def learn(swipl):
    """`induce`, with a check that the theory obeys the bias and has its counts in plain swipl."""

    def checked(task, **options):
        theory = induce(task, **options)
        assert [reason for c in theory.clauses for reason in broken_limits(task, c)] == []
        declaration = r":- (mode[hb]|set|determination|lazy_evaluate)\(.*\n"
        counts = "".join(
            f":- aggregate_all(count, (member(E, [{', '.join(map(str, examples))}]), once(E)), N),"
            " print(N), nl.\n"
            for examples in (task.positives, task.negatives)
        )
        printed = swipl(
            "true", re.sub(declaration, "", task.source.read_text()), theory.text, counts
        )
        reported = theory.verdict.true_positives, theory.verdict.false_positives
        assert tuple(map(int, printed.split())) == reported
        return theory

    return checked
