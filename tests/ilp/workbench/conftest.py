"""One server on one demo folder, and one Chromium, for all the tests of the workbench."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright

PATIENCE = 60_000  # Milliseconds. Only a failing test waits so long.
OWN = "data:", "blob:", "http://127.0.0.1:"
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-smooth-scrolling",
]
# Without a graphics card, animations cost more than all else.
STILL = """addEventListener("DOMContentLoaded", () => document.head.insertAdjacentHTML("beforeend",
  "<style>*, ::before, ::after { transition: none !important; animation: none !important }"))"""


@dataclass
class Server:
    folder: Path
    address: str  # With the token.
    process: subprocess.Popen

    @property
    def origin(self):
        return self.address.partition("/?")[0]


@contextmanager
def _serving(folder, *options):
    command = [sys.executable, "-c", "from ilp.cli import main; main()", "workbench", folder]
    command += options
    environment = {name: v for name, v in os.environ.items() if not name.startswith("PYTEST_")}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            yield Server(folder, process.stdout.readline().split()[-1], process)
        finally:
            process.send_signal(signal.SIGINT)
            try:
                process.wait(30)
            finally:
                process.kill()


@pytest.fixture(scope="session")
def serving():
    """Starts a server of its own, for a test that cannot share one."""
    return _serving


@pytest.fixture(scope="session")
def server(tmp_path_factory, private_cache):
    """A test that writes uses file names of its own, and leaves the demo's files as they are."""
    import ilp

    folder = tmp_path_factory.mktemp("workbench") / "demo"
    ilp.demo(folder)
    with _serving(folder) as running:
        yield running


@pytest.fixture(scope="package")
def tab():
    """Playwright keeps an event loop running, so it ends with this folder's tests."""
    found = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
    if found is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("there is no Chromium on PATH")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=found, args=QUIET)
        context = chromium.new_context(viewport={"width": 1200, "height": 700})
        context.add_init_script(STILL)
        context.set_default_timeout(PATIENCE)
        yield context.new_page()
        chromium.close()


@pytest.fixture
def visit(server, tab):
    """`visit("/rules", rules="a.pl")` opens a page, and gives it once it is built.

    The test fails if a script raises an error or opens an alert, or anything is asked of
    another host.
    """
    faults = []
    listeners = {
        "pageerror": lambda error: faults.append(str(error)),
        "dialog": lambda d: d.accept() if d.type == "beforeunload" else _alerted(d, faults),
        "request": lambda r: r.url.startswith(OWN) or faults.append(r.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)

    def open_page(path="/", *, at=server, **query):
        welcome = tab.request.get(at.address, max_redirects=0)
        tab.goto(f"{at.origin}{welcome.headers['location'][:-1]}{path}?{urlencode(query)}")
        tab.wait_for_selector(".page[data-ready]", state="attached")
        return tab

    yield open_page
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert not faults


def _alerted(dialog, faults):
    faults.append(f"a script said {dialog.message}")
    dialog.dismiss()
