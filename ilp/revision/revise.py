"""Rules and examples in, revised rules out."""

import math
from collections.abc import Sequence
from os import PathLike
from typing import TYPE_CHECKING, cast

from case_frames.documents import Document
from ilp.revision.bias.language import parse_bias
from ilp.revision.elements import Rules
from ilp.revision.proposals import Revision
from ilp.revision.reviser import Reviser
from ilp.revision.theory.rules import TheoryRules
from ilp.tasks.formats.read_task import is_task, read_task
from ilp.tasks.task import Task
from prolog.errors import SortalError
from prolog.support.files import FilePath, read_text, with_encoding

if TYPE_CHECKING:
    from typing import TypeAlias

    from case_frames.readers import Source

Examples: "TypeAlias" = FilePath | Task | Sequence[Document]
TIMEOUT = 600.0


@with_encoding
def revise(
    rules: FilePath,
    examples: Examples,
    *,
    bias: FilePath | None = None,
    incremental: bool = False,
    support: int = 1,
    timeout: float = TIMEOUT,
    format: str | None = None,
    encoding: str | None = None,
) -> Revision:
    """Make the smallest repairs that the bias allows. No file is written until `save`.

    `incremental` takes one wrong example at a time, and not the best repair for any of them.
    `support` is the fewest examples that an edit must fix.
    """
    if not 0 < timeout <= math.inf:
        raise SortalError(f"the time limit must be above 0, not {timeout}")
    with reviser(rules, examples, bias=bias, support=support, format=format) as session:
        return session.run(incremental=incremental, timeout=timeout)


@with_encoding
def reviser(
    rules: FilePath,
    examples: Examples | None = None,
    *,
    bias: FilePath | None = None,
    support: int = 1,
    format: str | None = None,
    encoding: str | None = None,
    text: str | None = None,
) -> Reviser:
    """A revision to steer step by step. `text` stands in for what the file `rules` holds.

    The rules are a Prolog theory if the examples are a task, and a model if they are a corpus.
    """
    if support < 1:
        raise SortalError(f"an edit must fix at least 1 example, not {support}")
    given = ("", "<bias>") if bias is None else (read_text(bias), str(bias))
    parse_bias(*given)  # Its errors come before the slow work.
    opened = _opened(read_text(rules) if text is None else text, str(rules), examples, format)
    try:
        return Reviser(opened, given, support)
    except BaseException:
        opened.close()
        raise


def _opened(text: str, file: str, examples: Examples | None, format: str | None) -> Rules:
    from ilp.models.load_model import is_prolog, parse_any_model

    on_task = isinstance(examples, Task) or (format is None and is_task(examples))
    if is_prolog(text, file):
        if isinstance(examples, Task) or (examples is None and "\nsortal_model(" not in text):
            return TheoryRules(text, file, examples)
        if on_task and isinstance(examples, str | PathLike):
            with read_task(examples) as task:
                return TheoryRules(text, file, task)
    from ilp.revision.dial.rules import PatternRules
    from ilp.revision.model.rules import ModelRules

    model = parse_any_model(text, file)
    if on_task:
        cause = f"{model.language} rules are revised on tagged documents, and not on a task"
        raise SortalError(cause, file)
    corpus = cast("Source | None", examples)
    return model.editor(
        clauses=lambda rules: cast(Rules, ModelRules(rules, corpus, format)),
        patterns=lambda rules: PatternRules(rules, corpus, format),
    )
