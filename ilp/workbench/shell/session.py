"""The session of one open page: its address, its messages, and its background tasks."""

import asyncio
from collections.abc import Callable, Coroutine, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import PurePosixPath
from typing import Any, ParamSpec, TypeVar
from urllib.parse import urlencode

from nicegui import app, ui

from ilp.workbench.shell.jobs import in_process, in_thread
from ilp.workbench.shell.project import Kind, Project
from prolog.errors import SortalError
from prolog.progress import Listener

Result = TypeVar("Result")
Arguments = ParamSpec("Arguments")

MOST_WARNINGS = 20


def url(path: str, **query: object) -> str:
    """The address of a page, for `ui.link` and `ui.navigate.to`."""
    given = {name: value for name, value in query.items() if value not in (None, "")}
    return f"{path}?{urlencode(given, errors='replace')}" if given else path


def document_url(
    source: str, document: str, start: int | None = None, end: int | None = None
) -> str:
    """A document of a corpus or a store, with one span highlighted."""
    return url("/", source=source, document=document, start=start, end=end)


class PageSession:
    def __init__(self, project: Project, query: Mapping[str, str]) -> None:
        self.project, self.query = project, dict(query)
        self.contents: dict[Kind, list[str]] = {}  # What the folder held when the page was opened.
        self.client = ui.context.client
        self._bar = ui.element("div").classes("busy").props("role=progressbar aria-label=Working")
        self._bar.visible = False
        self._messages = ui.element("div").classes("messages")
        self._error: ui.element | None = None
        self._warned: set[str] = set()
        self._waiting = 0
        self._jobs: set[asyncio.Task[Any]] = set()
        self._latest: dict[str, asyncio.Task[None]] = {}
        self._turn: asyncio.Task[Any] | None = None
        self.client.on_delete(self._cancel_jobs)

    async def in_thread(
        self,
        function: Callable[Arguments, Result],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Result:
        """Call a function in a thread. Its warnings are shown in the page."""
        with self._busy() as warnings:
            return await in_thread(partial(function, *args, **kwargs), warnings)

    async def in_process(self, job: Callable[[], Result], progress: Listener) -> Result:
        """Run a job in the worker. Cancelling the caller, or closing the page, kills it."""
        await self.client.connected()  # A page that no browser shows needs no worker.
        if self.client.is_deleted:
            raise asyncio.CancelledError
        with self._busy() as warnings:
            running = asyncio.create_task(in_process(job, warnings, progress))
            return await self._owned(running)

    async def in_turn(
        self, job: Callable[[], Result], progress: Listener, seconds: float | None = None
    ) -> Result:
        """Run a job in the worker once the page's last such job is over.

        If the caller is cancelled, a job that has begun is left to finish, so that the worker
        keeps what it has loaded. Only `kill_turn` and the time limit kill it.
        """
        while self._turn is not None and not self._turn.done():
            await asyncio.wait([self._turn])
        limited = asyncio.wait_for(self.in_process(job, progress), seconds)
        self._turn = running = asyncio.create_task(limited)
        running.add_done_callback(lambda done: done.cancelled() or done.exception())
        return await asyncio.shield(running)

    def kill_turn(self) -> None:
        if self._turn is not None:
            self._turn.cancel()

    def start(self, purpose: str, steps: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Run a background task in place of the last one with this purpose. Its error is shown."""

        async def run() -> None:
            with self.client:
                try:
                    await steps
                except Exception as error:
                    app.handle_exception(error)

        self.cancel(purpose)
        task = self._latest[purpose] = self._owned(asyncio.create_task(run()))
        task.add_done_callback(lambda _: steps.close())  # It may be cancelled before it begins.
        return task

    def cancel(self, purpose: str) -> bool:
        """Cancel the task with this purpose, and say whether it was still running."""
        return purpose in self._latest and self._latest.pop(purpose).cancel()

    def is_running(self, purpose: str) -> bool:
        return purpose in self._latest and not self._latest[purpose].done()

    def picker(
        self, key: str, label: str, names: Sequence[str], default: str = "", *, starting: str = ""
    ) -> ui.select:
        """A choice of file. The address decides it, or else the last choice under this key.

        Failing those it is `default`, or the first file whose base name starts with `starting`.
        """
        asked = self.query.get(key)
        if asked and asked not in names:
            self.show(SortalError("the folder has nothing of this name to show here", asked))
        similar = (n for n in names if PurePosixPath(n).name.lower().startswith(starting))
        preferred = asked, self.project.chosen.get(key), default, *similar, *names
        value = next((name for name in preferred if name in names), None)
        select = ui.select(list(names), label=label, value=value).classes("picker")
        select.on_value_change(lambda event: self._choose(key, event.value))
        if asked and asked == value:
            self.project.choose(key, asked)
        return select

    def remember(self, **query: object) -> None:
        """Put these in the address, so that reloading the page comes back to them."""
        merged = {**self.query, **query}
        self.query = {name: str(v) for name, v in merged.items() if v not in (None, "")}
        address = urlencode(self.query, errors="replace")  # This escapes every quote.
        self.client.run_javascript(f'history.replaceState(null, "", "?{address}")')

    def show(self, error: Exception) -> None:
        """Show an error above the page, in place of the last one."""
        self.clear_error()
        known = isinstance(error, SortalError)
        self._error = self._message("error", [error if known else f"Sortal failed with {error!r}"])

    def clear_error(self) -> None:
        if self._error is not None and not self._error.is_deleted:
            self._error.delete()
        self._error = None

    def warn(self, warnings: Sequence[str]) -> None:
        """Show the warnings that this page has not shown yet."""
        new = [text for text in dict.fromkeys(warnings) if text not in self._warned]
        self._warned.update(new)
        if (more := len(new) - MOST_WARNINGS) > 0:
            new = [*new[:MOST_WARNINGS], f"There are {more:,} more warnings."]
        if new:
            self._message("warning", new)

    def _choose(self, key: str, name: str | None) -> None:
        self.clear_error()
        self.project.choose(key, name or "")
        self.remember(**{key: name})

    def _owned(self, task: asyncio.Task[Result]) -> asyncio.Task[Result]:
        self._jobs.add(task)
        task.add_done_callback(self._jobs.discard)
        return task

    def _cancel_jobs(self) -> None:
        for job in self._jobs:
            job.cancel()

    @contextmanager
    def _busy(self) -> Iterator[list[str]]:
        warnings: list[str] = []
        self._waiting += 1
        self._bar.visible = True
        try:
            yield warnings
        finally:
            self._waiting -= 1
            if not self.client.is_deleted:
                self._bar.visible = self._waiting > 0
                self.warn(warnings)
        if self.client.is_deleted:
            raise asyncio.CancelledError  # There is no page left to show the result in.

    def _message(self, kind: str, lines: Sequence[object]) -> ui.element:
        with (
            self._messages,
            ui.element("div").classes(f"message {kind}").props("role=alert") as box,
        ):
            ui.icon("error_outline" if kind == "error" else "warning_amber")
            ui.label("\n".join(map(self.project.relative, lines))).classes("grow")
            ui.button(icon="close", on_click=box.delete).props("flat round aria-label=Dismiss")
        return box
