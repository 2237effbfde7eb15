"""`sortal query`: Prolog goals over documents, sorts, rules and extractions."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

import ilp
from ilp.cli.options import Facts, Format, Plugins, load_plugins
from ilp.cli.reporting import FAILED, report
from ilp.cli.tables import print_table
from prolog.errors import SortalError

if TYPE_CHECKING:
    from pandas import DataFrame

BLOCK = 1000  # Answers that are aligned together.


def query(
    sources: Annotated[
        list[Path], Argument(help="Documents, a model, extractions, sorts and Prolog files.")
    ],
    goal: Annotated[str | None, Option(help="The goal. Without it, there is a prompt.")] = None,
    model: Annotated[
        Path | None, Option(help="A file to take as the model, such as rules with no slot/4.")
    ] = None,
    first: Annotated[int | None, Option(min=1, help="Stop after this many answers.")] = None,
    timeout: Annotated[float, Option(help="The seconds that a goal may take.")] = 60,
    answers: Annotated[int, Option(min=1, help="The limit on a goal's answers.")] = 1_000_000,
    facts: Facts = None,
    plugin: Plugins = None,
    format: Format = None,
) -> None:
    """Run Prolog goals over frames, sorts, rules and extractions together."""
    load_plugins(plugin)
    limits = {"first": first, "seconds": timeout, "answers": answers}
    models = [ilp.load_model(model)] if model else []
    with ilp.Workspace(*models, *sources, facts=facts, format=format) as workspace:
        if goal is not None:
            _print_stream(workspace, goal, limits)
            return
        failed = False
        for typed in _typed_goals():
            try:
                _print_stream(workspace, typed, limits)
            except (SortalError, KeyboardInterrupt) as error:
                report("error", str(error) or "interrupted")
                failed = True
        if failed and not sys.stdin.isatty():
            raise Exit(FAILED)


def _print_stream(workspace: "ilp.Workspace", goal: str, limits: dict[str, Any]) -> None:
    """A terminal gets answers as they come. Elsewhere their layout must not depend on timing."""
    from prolog.tables import data_frame

    held: list[tuple[Any, ...]] = []
    names: list[str] = []
    widths: list[int] = []

    def show(count: int) -> None:
        widths[:] = print_table(data_frame(names, held[:count]), after=widths)
        del held[:count]
        sys.stdout.flush()

    def take(answers: "DataFrame") -> None:
        names[:] = answers.columns
        held.extend(answers.itertuples(index=False, name=None))
        while len(held) >= (1 if sys.stdout.isatty() else BLOCK):
            show(BLOCK)

    try:
        count = workspace.stream(goal, take, **limits)
    except SortalError as error:
        for limit, option in ("`seconds`", "--timeout"), ("`answers`", "--answers"):
            error.remedy = error.remedy and error.remedy.replace(limit, option)
        raise
    if held:
        show(BLOCK)
    elif not names:
        print("true" if count else "false")


def print_answers(answers: "DataFrame") -> None:
    if len(answers) and len(answers.columns):
        print_table(answers)
    else:
        print("true" if len(answers) else "false")


def _typed_goals() -> Iterator[str]:
    """A goal is a line, and goes on while the line ends in a comma, semicolon or open bracket."""
    if interactive := sys.stdin.isatty():
        import readline  # noqa: F401 (It gives `input` a history.)

        print("Type a goal. Ctrl-D or halt ends the session.", file=sys.stderr)
    lines: list[str] = []
    while True:
        try:
            line = input(("|  " if lines else "?- ") if interactive else "").strip()
        except EOFError:
            break
        if not lines and line.rstrip(".") == "halt":
            break
        if line and not line.startswith("%"):
            lines.append(line.removeprefix("?-"))
            if not line.endswith((",", ";", "(", "[", "->")):
                yield "\n".join(lines)
                lines.clear()
    if lines:
        yield "\n".join(lines)
