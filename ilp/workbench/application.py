"""The web application: its pages, and the navigation bar above each."""

import asyncio
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from fastapi import FastAPI, Request
from nicegui import app, ui
from nicegui.logging import log

from ilp.workbench.shell.jobs import collect_warnings, stop_workers
from ilp.workbench.shell.project import Project
from ilp.workbench.shell.session import PageSession
from prolog.errors import SortalError

HERE = Path(__file__).parent
RECONNECT_SECONDS = 15  # A tab that is silent for longer is taken as closed.

_ICON = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><rect width="16" height="16" '
    'rx="3" fill="#2f5d8a"/><path d="M4 12l4-8 4 8" fill="none" stroke="#fff" stroke-width="2"/>'
    "</svg>"
)


class Page(NamedTuple):
    path: str
    title: str
    module: str  # It has `async def page(session: PageSession) -> None`.


PAGES = (
    Page("/", "Documents", "documents"),
    Page("/rules", "Rules", "rules"),
    Page("/revision", "Revision", "revision"),
    Page("/maps", "Event maps", "maps"),
    Page("/sorts", "Sorts", "sorts"),
    Page("/queries", "Queries", "queries"),
)


def application(project: Project, mount_path: str) -> FastAPI:
    collect_warnings()
    _set_defaults()
    for page in PAGES:
        _register(project, page)
    app.on_shutdown(stop_workers)
    log.addFilter(lambda record: not isinstance(record.msg, SortalError))  # The page shows those.
    server = FastAPI(openapi_url=None)
    ui.run_with(
        server,
        mount_path=mount_path,
        favicon=_ICON,
        language="en-US",
        tailwind=False,
        binding_refresh_interval=None,
        reconnect_timeout=RECONNECT_SECONDS,
        gzip_middleware_factory=None,
        show_welcome_message=False,
    )
    return server


def _set_defaults() -> None:
    app.colors(primary="#2f5d8a", positive="#2b7a4b", negative="#b3372f", warning="#9a6700")
    for sheet in (HERE / "shell" / "shell.css", *sorted(HERE.glob("*/page.css"))):
        ui.add_css(sheet, shared=True)
    script = (HERE / "shell" / "shell.js").read_text(encoding="utf-8")
    ui.add_head_html(f'<script type="module">{script}</script>', shared=True)
    ui.button.default_props("no-caps unelevated")
    ui.toggle.default_props("no-caps unelevated")
    ui.tabs.default_props("no-caps dense align=left")
    ui.table.default_props("flat dense")
    ui.checkbox.default_props("dense")
    for field in ui.input, ui.number, ui.select, ui.textarea:
        field.default_props("outlined dense")
    ui.select.default_props("options-dense")


def _register(project: Project, page: Page) -> None:
    build = import_module(f"ilp.workbench.{page.module}.page").page

    @ui.page(page.path, title=f"{page.title} · Sortal")
    async def show(request: Request) -> None:
        _navigation(project, page)
        session = PageSession(project, request.query_params)
        ui.on_exception(session.show)
        # Waiting for the browser sends it the header, and the page is built while that loads.
        connecting = asyncio.create_task(session.client.connected())
        with ui.element("div").classes("page") as main:
            try:
                session.contents = await session.in_thread(project.contents)
                await build(session)
            except Exception as error:
                session.show(error)
                log.exception(error)
        await connecting
        main.props("data-ready")


def _navigation(project: Project, current: Page) -> None:
    with ui.element("header").classes("masthead"):
        ui.label("Sortal").classes("brand")
        with ui.element("nav"):
            for page in PAGES:
                ui.link(page.title, page.path).props("aria-current=page" if page == current else "")
        ui.label(project.relative(project.root.name)).classes("folder")
