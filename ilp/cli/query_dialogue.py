"""What `sortal query` prints for a goal or a command, with or without a prompt."""

import math
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import groupby
from typing import Any

from ilp.cli.reporting import report_written
from ilp.cli.tables import escaped, table_lines
from ilp.queries.commands import USAGE, Command, command_in, is_command
from ilp.queries.meanings import meanings
from ilp.queries.predicates import Predicate, named, predicates
from ilp.queries.query import Workspace
from ilp.queries.running import Row
from prolog.errors import SortalError, counted
from prolog.support.files import FilePath
from prolog.terms import Term

BLOCK = 1000  # Answers that are aligned together.

_KEYS = """\
A goal ends at a full stop, or with its line if nothing is left open. X:sort is a sorted variable.
Tab completes a predicate, a sort or a role. Up and Ctrl-R search earlier goals.
Ctrl-C stops a goal or clears the line, and Ctrl-D ends the session."""
_WIDEST_COLUMN = 44
_OPTIONS = {
    "`seconds`": "--timeout",
    "`answers`": "--answers",
    "the `first`": "the --first",
    ", or raise `inferences`": "",
    ", or raise `stack`": "",
}


class Enough(Exception):
    """The user wants no more of this output."""


class Dialogue:
    def __init__(self, workspace: Workspace, limits: dict[str, Any], force: bool) -> None:
        self.workspace, self._limits, self._force = workspace, limits, force
        self.write_line: Callable[[str], None] = print  # A pager may raise `Enough`.
        self.block = BLOCK
        self._last: Term | None = None

    def respond(self, text: str) -> bool:
        """Answer a goal or obey a command. Say whether the session goes on."""
        command = command_in(text.strip().removesuffix(".").rstrip(), self.workspace.program)
        if command and command.name == "halt":
            if command.word.isdecimal() and int(command.word):
                sys.exit(int(command.word))
            return False
        with suppress(Enough), _naming_options():
            if command:
                self._obey(command)
            else:
                self._answer(text)
        sys.stdout.flush()
        return True

    def prove(self, goal: Term, number: int | None = None) -> None:
        """The proof of one answer, or else of the first few that `--first` asks for."""
        first = number or self._limits["first"] or 1
        with _naming_options():
            proofs = self.workspace.why(goal, first=first, seconds=self._limits["seconds"])
        if number and len(proofs) < number:
            raise SortalError(f"the goal has {counted(len(proofs), 'answer')}")
        self._write("\n\n".join(map(str, proofs[-1:] if number else proofs)) or "false")

    def save(self, goal: Term, out: FilePath) -> None:
        with _naming_options():
            count = self.workspace.write(goal, out, force=self._force, **self._limits)
        report_written(counted(count, "answer"), out, 0)

    def _answer(self, goal: str) -> None:
        """A terminal gets answers as they come. Elsewhere layout must not depend on timing."""
        held: list[Row] = []
        header: list[str] = []
        widths: list[int] = []
        room = shutil.get_terminal_size().columns if sys.stdout.isatty() else math.inf

        def show(least: int) -> None:
            while len(held) >= least:
                rows, held[: self.block] = held[: self.block], []
                lines, widths[:] = table_lines(header, rows, widths, room)
                self._write_lines(lines)
            sys.stdout.flush()

        def take(names: Sequence[str], rows: Sequence[Row]) -> None:
            header[:] = names
            held.extend(rows if names else ())
            show(1 if sys.stdout.isatty() else BLOCK)

        self._last = goal
        try:
            count = self.workspace.stream_rows(goal, take, **self._limits)
        except (SortalError, KeyboardInterrupt):
            if not sys.stdout.isatty():
                show(1)
            raise
        show(1)
        if not header:
            self._write("true" if count else "false")

    def _obey(self, command: Command) -> None:
        program = self.workspace.program
        match command.name:
            case "help" if command.word and not is_command(command.word, program):
                self._describe(named(program, command.word))
            case "help":
                self._write_lines(_in_columns(USAGE.items()))
                self._write(f"\n{_KEYS}")
            case "predicates":
                if not (found := predicates(program, command.word)):
                    self._write(f"No predicate has {command.word or 'been defined'}.")
                self._describe(found)
            case "listing":
                self._write(self.workspace.listing(command.word or None).rstrip("\n"))
            case "make":
                try:
                    self.workspace.reload()
                except SortalError as error:
                    error.remedy = f"{error.remedy or ''} The sources stay as they were.".strip()
                    raise
                print("Read the sources again.", file=sys.stderr)
            case "save":
                self.save(self._last_goal(), command.word)
            case "why" if command.word.isdecimal():
                self.prove(self._last_goal(), max(int(command.word), 1))
            case "why":
                self._last = self._last_goal() if command.argument is None else command.argument
                self.prove(self._last)

    def _last_goal(self) -> Term:
        if self._last is None:
            raise SortalError("no goal has been run yet")
        if self.workspace.has_effects(self._last):
            raise SortalError("the last goal may change the program, so it is not run again")
        return self._last

    def _describe(self, found: Sequence[Predicate]) -> None:
        for source, group in groupby(found, lambda each: each.source):
            self._write(source)
            rows = dict.fromkeys(map(_described, group))
            self._write_lines(f"  {line}" for line in _in_columns(rows))

    def _write(self, text: str) -> None:
        self._write_lines(escaped(line.expandtabs()) for line in text.split("\n"))

    def _write_lines(self, lines: Iterable[str]) -> None:
        for line in lines:
            self.write_line(line)


def _described(predicate: Predicate) -> tuple[str, str]:
    """Built-in predicates that the manual describes together share a row."""
    if predicate.clauses is None:
        return meanings()[predicate[:2]].calls, predicate.meaning.replace("`", "")
    count = counted(predicate.clauses, "clause")
    meaning = f"{predicate.meaning} ({count})" if predicate.meaning else count
    return predicate.usage or predicate.indicator, meaning


def _in_columns(pairs: Iterable[tuple[str, str]]) -> Iterator[str]:
    rows = [(escaped(left), escaped(right)) for left, right in pairs]
    columns = shutil.get_terminal_size((100, 24)).columns - 3
    widest = min(_WIDEST_COLUMN, columns // 2)
    width = max((len(left) for left, _ in rows if len(left) <= widest), default=4) + 2
    for left, right in rows:
        if len(left) > widest:
            yield from textwrap.wrap(left, max(columns, 20), subsequent_indent="  ")
            left = ""
        for line in textwrap.wrap(right, max(columns - width, 20)):
            yield left.ljust(width) + line
            left = ""


@contextmanager
def _naming_options() -> Iterator[None]:
    """A remedy names the command's options, and not the arguments of a function."""
    try:
        yield
    except SortalError as error:
        for argument, option in _OPTIONS.items():
            error.remedy = error.remedy and error.remedy.replace(argument, option)
        raise
