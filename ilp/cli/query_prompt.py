"""The prompt of `sortal query` on a terminal: editing, history, completion and paging."""

import os
import re
import shutil
import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from platformdirs import user_data_path
from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.filters import has_focus
from prompt_toolkit.history import FileHistory
from prompt_toolkit.input import create_input
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.output import create_output
from prompt_toolkit.utils import get_cwidth

from ilp.cli.query_dialogue import Dialogue, Enough
from ilp.cli.reporting import report
from ilp.cli.tables import escaped
from ilp.queries.goal_text import split_goals
from ilp.queries.query import Workspace
from prolog.errors import SortalError

_GREETING = "Type a goal, or help. Tab completes. Ctrl-D or halt ends the session."
_MORE = "-- Space or ; for more, a for all, Enter to stop --"
_CURSOR_REPORT = re.compile(rb"(\x1b\[\d+;\d+R)+")  # A late reply to the prompt, and no key.
_MOST_REMEMBERED = 5000  # Goals.


def converse(dialogue: Dialogue) -> None:
    """Read goals until the user ends the session."""
    session = _session(dialogue.workspace)
    pager = _Pager()
    print(_GREETING, file=sys.stderr)
    with _own_interrupts():
        while True:
            try:
                goals = split_goals(session.prompt())[0]
                for goal in goals:
                    if len(goals) > 1:
                        print(escaped(f"?- {' '.join(goal.split())}."), file=sys.stderr)
                    pager.start(dialogue)
                    if not _respond(dialogue, goal):
                        return
            except KeyboardInterrupt:
                continue
            except EOFError:
                return


def _respond(dialogue: Dialogue, goal: str) -> bool:
    try:
        return dialogue.respond(goal)
    except SortalError as error:
        report("error", error)
    except KeyboardInterrupt:  # It drops the goals that were pasted after this one, too.
        print("\ninterrupted", file=sys.stderr)
        raise
    finally:
        print(file=sys.stderr)
    return True


@contextmanager
def _own_interrupts() -> Iterator[None]:
    """Ctrl-C is part of a session, so it does not make the exit status 130."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


def _session(workspace: Workspace) -> PromptSession[str]:
    return PromptSession(
        "?- ",
        prompt_continuation="|  ",
        multiline=True,
        key_bindings=_keys(),
        history=_PrivateHistory(user_data_path("sortal") / "query_history"),
        enable_history_search=True,
        completer=_GoalCompleter(workspace),
        complete_while_typing=False,
        enable_suspend=True,
        output=create_output(always_prefer_tty=True),
    )


def _keys() -> KeyBindings:
    keys, editing = KeyBindings(), has_focus("DEFAULT_BUFFER")

    @keys.add("enter", filter=editing)
    def run_or_continue(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        if buffer.complete_state and buffer.complete_state.current_completion:
            buffer.complete_state = None
        elif split_goals(buffer.text)[1]:
            buffer.newline(copy_margin=False)
        else:
            buffer.validate_and_handle()

    @keys.add("escape", "enter", filter=editing)
    def break_line(event: KeyPressEvent) -> None:
        event.current_buffer.newline(copy_margin=False)

    return keys


class _GoalCompleter(Completer):
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def get_completions(self, document: Document, _: CompleteEvent) -> Iterator[Completion]:
        with suppress(SortalError):
            for text, replaces, *shown in self._workspace.complete(document.text_before_cursor):
                label, meaning = (escaped(each).replace("`", "") for each in shown)
                yield Completion(text, -replaces, label, meaning)


class _PrivateHistory(FileHistory):
    """Goals may quote private documents. If the file cannot be used, history lasts one session."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._path = path

    def load_history_strings(self) -> Iterable[str]:
        with suppress(OSError):
            return list(super().load_history_strings())[:_MOST_REMEMBERED]
        return ()

    def store_string(self, string: str) -> None:
        with suppress(OSError, UnicodeError):
            self._path.parent.mkdir(0o700, parents=True, exist_ok=True)
            self._path.touch(0o600)
            self._path.chmod(0o600)
            super().store_string(string)


class _Pager:
    """Waits for a key whenever a screenful has been printed."""

    def __init__(self) -> None:
        self._room: float = 0

    def start(self, dialogue: Dialogue) -> None:
        """Page the next response, whose answers are aligned a screenful at a time."""
        if sys.stdout.isatty():
            self._room = dialogue.block = _height()
            dialogue.write_line = self.write_line

    def write_line(self, line: str) -> None:
        if self._room <= 0:
            key = _key(_MORE)
            if key not in (" ", ";", "n", "\t", "a"):
                print("...", file=sys.stderr)
                raise Enough
            self._room = float("inf") if key == "a" else _height()
        self._room -= max(get_cwidth(line) - 1, 0) // shutil.get_terminal_size().columns + 1
        print(line)


def _height() -> int:
    return max(shutil.get_terminal_size().lines - 2, 1)


def _key(question: str) -> str:
    sys.stdout.flush()
    with create_input().raw_mode():
        print(question[: shutil.get_terminal_size().columns - 1], end="", flush=True)
        try:
            while _CURSOR_REPORT.fullmatch(typed := os.read(sys.stdin.fileno(), 64)):
                pass
            return typed[:1].decode(errors="replace")
        finally:
            print("\r\x1b[K", end="", flush=True)
