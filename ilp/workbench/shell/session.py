"""One open page: its folder, its address, its messages, and the work that it waits for."""

import asyncio
from collections.abc import Callable, Coroutine, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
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


class Visit:
    def __init__(self, project: Project, query: Mapping[str, str]) -> None:
        self.project, self.query = project, dict(query)
        self.client = ui.context.client
        self._bar = ui.element("div").classes("busy").props("role=progressbar aria-label=Working")
        self._bar.visible = False
        self._messages = ui.element("div").classes("messages")
        self._error: ui.element | None = None
        self._warned: set[str] = set()
        self._waiting = 0
        self._jobs: set[asyncio.Task[Any]] = set()
        self.client.on_delete(self._cancel_jobs)

    async def work(
        self,
        function: Callable[Arguments, Result],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Result:
        """Call a function in a thread. Its warnings are shown in the page."""
        with self._busy() as said:
            return await in_thread(partial(function, *args, **kwargs), said)

    async def job(self, job: Callable[[], Result], progress: Listener) -> Result:
        """Like `work`, in a process. Cancelling the caller, or closing the page, kills it."""
        await self.client.connected()  # A page that no browser shows needs no worker.
        if self.client.is_deleted:
            raise asyncio.CancelledError
        with self._busy() as said:
            running = asyncio.create_task(in_process(job, said, progress))
            return await self._owned(running)

    def start(self, steps: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Run these in the background while the page is open, and show their error in it."""

        async def run() -> None:
            with self.client:
                try:
                    await steps
                except Exception as error:
                    app.handle_exception(error)

        task = self._owned(asyncio.create_task(run()))
        task.add_done_callback(lambda _: steps.close())  # It may be cancelled before it begins.
        return task

    async def names(self, *kinds: Kind) -> list[str]:
        return await self.work(self.project.names, *kinds)

    def picker(
        self, key: str, label: str, names: Sequence[str], default: str | None = None
    ) -> ui.select:
        """A choice that the address can make, and that other pages with this key start from."""
        asked = self.query.get(key)
        if asked and asked not in names:
            self.show(SortalError("the folder has nothing of this name to show here", asked))
        wishes = asked, self.project.chosen.get(key), default, *names[:1]
        value = next((wish for wish in wishes if wish in names), None)
        select = ui.select(list(names), label=label, value=value).classes("picker")
        select.on_value_change(lambda event: self._choose(key, event.value))
        if asked and asked == value:
            self.project.choose(key, asked)
        return select

    def remember(self, **query: object) -> None:
        """Put these in the address, so that reloading the page comes back to them."""
        merged = {**self.query, **query}
        self.query = {name: str(v) for name, v in merged.items() if v not in (None, "")}
        address = urlencode(self.query, errors="replace")  # Which leaves no quote in it.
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
        """Show those that this page has not shown yet."""
        said = [text for text in dict.fromkeys(warnings) if text not in self._warned]
        self._warned.update(said)
        if (more := len(said) - MOST_WARNINGS) > 0:
            said = [*said[:MOST_WARNINGS], f"There are {more:,} more warnings."]
        if said:
            self._message("warning", said)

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
        said: list[str] = []
        self._waiting += 1
        self._bar.visible = True
        try:
            yield said
        finally:
            self._waiting -= 1
            if not self.client.is_deleted:
                self._bar.visible = self._waiting > 0
                self.warn(said)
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
