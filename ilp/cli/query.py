"""`sortal query`: Prolog goals over tasks, documents, sorts, rules and extractions."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

import ilp
from ilp.cli.options import Facts, Force, Format, Plugins, load_plugins
from ilp.cli.reporting import FAILED, report, tidy_on_termination
from ilp.cli.tables import print_table
from prolog.errors import SortalError

if TYPE_CHECKING:
    from pandas import DataFrame


@tidy_on_termination()
def query(
    sources: Annotated[
        list[Path],
        Argument(help="A task, documents, a model, extractions, sorts and Prolog files."),
    ],
    goal: Annotated[str | None, Option(help="The goal. Without it, there is a prompt.")] = None,
    out: Annotated[
        Path | None, Option(help="A .csv or .jsonl file for the answers to --goal.")
    ] = None,
    why: Annotated[
        bool, Option("--why", help="Prove the first answer to --goal, or the --first few.")
    ] = False,
    model: Annotated[
        Path | None, Option(help="A file to take as the model, such as rules with no slot/4.")
    ] = None,
    first: Annotated[int | None, Option(min=1, help="Stop after this many answers.")] = None,
    timeout: Annotated[float, Option(help="The seconds that a goal may take.")] = 60,
    answers: Annotated[int, Option(min=1, help="The limit on a goal's answers.")] = 1_000_000,
    wordnet: Annotated[
        bool | None, Option(help="Put WordNet under the sorts. The default, but for a task.")
    ] = None,
    facts: Facts = None,
    plugin: Plugins = None,
    format: Format = None,
    force: Force = False,
) -> None:
    """Run Prolog goals over tasks, frames, sorts, rules and extractions together."""
    from ilp.cli.query_dialogue import Dialogue
    from ilp.queries.goal_text import goals_in

    _check_options(goal, out, why)
    load_plugins(plugin)
    if out:
        from ilp.queries.answer_files import check_answer_file

        check_answer_file(out, *sources, model, facts, force=force)
    with ilp.Workspace(
        *sources, model=model, facts=facts, format=format, wordnet=wordnet
    ) as workspace:
        limits = {"first": first, "seconds": timeout, "answers": answers}
        dialogue = Dialogue(workspace, limits, force)
        if goal is not None and out:
            dialogue.save(goal, out)
        elif goal is not None and why:
            dialogue.prove(goal)
        elif goal is not None:
            dialogue.respond(goal)
        elif sys.stdin.isatty():
            from ilp.cli.query_prompt import converse

            converse(dialogue)
        else:
            failed = False
            for typed in goals_in(sys.stdin):
                try:
                    if not dialogue.respond(typed):
                        break
                except SortalError as error:
                    report("error", error)
                    failed = True
            if failed:
                raise Exit(FAILED)


def _check_options(goal: str | None, out: Path | None, why: bool) -> None:
    if out and why:
        raise SortalError("a proof is not written as a table", remedy="Leave out --out or --why.")
    if goal is None and (out or why):
        option, command = ("--out", "save('answers.csv')") if out else ("--why", "why")
        remedy = f"At the prompt, type {command} after a goal."
        raise SortalError(f"{option} needs --goal", remedy=remedy)


def print_answers(answers: "DataFrame") -> None:
    if len(answers) and len(answers.columns):
        print_table(answers)
    else:
        print("true" if len(answers) else "false")
