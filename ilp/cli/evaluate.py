"""`sortal evaluate`: score a model against tagged documents, or a theory on a task."""

import sys
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, BadParameter, Exit, Option

import ilp
from ilp.cli.options import Facts, Format, Model, Plugins, Target, WordNet, load_plugins
from ilp.cli.tables import print_table, printable

BELOW = 4  # The exit status for a score under --fail-below.


def evaluate(
    model: Model,
    examples: Annotated[Path, Argument(help="Tagged documents, or a task.")],
    count: Annotated[
        Literal["one", "all", "record", "filler"] | None,
        Option(
            help="One answer for each slot, all occurrences, whole records, or the fillers of "
            "paired records. The default is one, unless the rules make records."
        ),
    ] = None,
    beta: Annotated[float, Option(help="Above 1 favours recall, and below 1 precision.")] = 1.0,
    by_rule: Annotated[bool, Option("--by-rule", help="Score each rule too.")] = False,
    causes: Annotated[
        bool, Option("--causes", help="Count each slot's mistakes by their cause.")
    ] = False,
    errors: Annotated[int, Option(min=0, help="Show this many errors in their context.")] = 0,
    fail_below: Annotated[
        float | None, Option(help="Exit with status 4 if the micro F or accuracy is below this.")
    ] = None,
    facts: Facts = None,
    plugin: Plugins = None,
    format: Format = None,
    target: Target = None,
    wordnet: WordNet = False,
) -> None:
    """Print precision, recall and F-beta for each slot, or a theory's accuracy on a task."""
    from ilp.tasks.formats.read_task import is_task

    load_plugins(plugin)
    if fail_below is not None and not 0 <= fail_below <= 1:
        raise BadParameter("give a score from 0 to 1, such as 0.85", param_hint="--fail-below")
    if format is None and is_task(examples):
        if count or by_rule or causes or errors or facts or beta != 1:
            raise BadParameter(
                "--count, --beta, --by-rule, --causes, --errors and --facts are for documents"
            )
        scores = ilp.evaluate_theory(model, examples, target=target, wordnet=wordnet)
        print_table(scores, decimals=3)
        _require("Accuracy", scores["accuracy"].iloc[-1], fail_below)
        return
    result = ilp.evaluation(
        model, examples, count=count, beta=beta, facts=facts, format=format, causes=causes
    )
    print_table(result.scores.rename(columns={"f": f"F{beta:g}"}), decimals=3)
    if by_rule:
        print()
        print_table(result.rules, decimals=3)
    if result.causes is not None:
        print()
        print_table(result.causes)
    if errors:
        print()
        for error in result.errors.head(errors).itertuples():
            print(_in_context(error))
        print(f"Showed {min(errors, len(result.errors))} of {len(result.errors)} errors.")
    _require(f"Micro F{beta:g}", result.scores["f"].iloc[-1], fail_below)


def _require(name: str, score: float, least: float | None) -> None:
    if least is not None and score < least - 1e-12:
        print(f"{name} is {score:.4f}, which is below {least:g}.", file=sys.stderr)
        raise Exit(BELOW)


def _in_context(error: Any) -> str:
    title = f"{error.document}:{error.line}: {error.error} {error.slot}"
    by = f", from {error.rule}" if error.rule else ""
    by += f" ({error.cause})" if hasattr(error, "cause") else ""
    if hasattr(error, "sentence"):
        lines = [f"[{error.text}]", *filter(None, [error.sentence])]
    else:
        lines = [f"{error.before}[{error.text}]{error.after}"]
    return "\n    ".join(map(printable, [title + by, *lines]))
