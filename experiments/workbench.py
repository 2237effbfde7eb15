"""Seconds from an action in Chromium to its result.

./run python experiments/workbench.py STORE CORPUS

STORE is a large one, as `experiments/store.py --keep` makes. It is served beside the demo's files,
and its documents are also written out as a folder. CORPUS is tagged, and large enough to keep the
learners busy. Each figure is a median of wall times, with the pause that a field waits for typing.
"""

import argparse
import shutil
import signal
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from pandas import DataFrame
from playwright.sync_api import Page, sync_playwright

import ilp
from ilp.extraction.store import Store

RUNS = 3
QUIET = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]

Steps = dict[str, tuple[Callable[[], object], str]]  # An action, and the element that it changes.


def prepare(store: Path, corpus: Path, folder: Path) -> int:
    ilp.demo(folder)
    shutil.copyfile(store, folder / "large.db")
    shutil.copytree(corpus, folder / "tagged")
    (folder / "large").mkdir()
    with Store(store) as large:
        names = list(large.names())
        for number, name in enumerate(names):
            if document := large.document(name):
                (folder / "large" / f"{number}.txt").write_text(document.text, encoding="utf-8")
    return len(names)


def seconds(page: Page, action: Callable[[], object], watched: str) -> float:
    """Until the text of an element is new, and not empty."""
    text = "s => document.querySelector(s)?.textContent"
    before, start = page.evaluate(text, watched), time.perf_counter()
    action()
    changed = f"([s, old]) => ![old, undefined, '', 'Reading…'].includes(({text})(s))"
    page.wait_for_function(changed, arg=[watched, before])
    taken = time.perf_counter() - start
    page.wait_for_timeout(100)
    page.wait_for_selector(".busy.hidden", state="attached")
    return taken


def documents(page: Page, home: str, source: str) -> Steps:
    return {
        "open Documents": (partial(page.goto, f"{home}?source={source}"), ".text-view"),
        "open a document": (page.locator(".document-list .item").nth(3).click, ".text-view"),
        "next page": (page.get_by_label("Next page").click, ".pager"),
        "search": (partial(page.get_by_placeholder("Search").fill, "buy mln"), ".pager"),
    }


def maps(page: Page, home: str) -> Steps:
    first, picture = page.locator(".map-side .item").first.click, ".columns > .panel"
    return {
        "open Event maps": (partial(page.goto, f"{home}maps?store=large.db"), ".event-map"),
        "find an entity": (partial(page.get_by_label("Find an entity").fill, "a"), ".map-side"),
        "its neighbours": (first, picture),
        "a link's sentences": (first, ".sentence"),
        "whole map": (page.get_by_role("button", name="Whole map").click, picture),
        "negative links": (page.get_by_role("button", name="Negative", exact=True).click, picture),
        "least support": (partial(page.get_by_label("Least support").fill, "11"), picture),
    }


def others(page: Page, home: str) -> Steps:
    return {
        "open Rules": (partial(page.goto, f"{home}rules?corpus=test"), ".cm-content"),
        "open Sorts": (partial(page.goto, f"{home}sorts"), ".sort-details"),
        "open Queries": (partial(page.goto, f"{home}queries?sources=large.db"), ".answers"),
    }


def measure(page: Page, steps: Steps, runs: int = RUNS) -> DataFrame:
    def run() -> dict[str, float]:
        page.goto("about:blank")
        return {name: seconds(page, *step) for name, step in steps.items()}

    return DataFrame([run() for _ in range(runs)])


def while_learning(page: Page, home: str, steps: Steps) -> DataFrame:
    address, meter = f"{home}rules?train=tagged&corpus=test", page.locator(".meter:visible")
    page.goto(address)
    page.get_by_role("tab", name="Learn").click()
    for learner in "boost", "lp2", "rapier":
        page.get_by_role("checkbox", name=learner).click()
    page.get_by_role("button", name="Learn", exact=True).click()
    meter.filter(has_text="foil").wait_for()
    runs = measure(page, steps)
    page.goto(address)
    meter.filter(has_text=" · ").get_by_role("button", name="Cancel").click()  # It was still busy.
    return runs


def report(page: Page, home: str) -> None:
    stored = documents(page, home, "large.db") | maps(page, home) | others(page, home)
    files = documents(page, home, "large")
    table = {
        "store, first time": measure(page, stored, 1).median(),
        "store": measure(page, stored).median(),
        "folder, first time": measure(page, files, 1).median(),
        "folder": measure(page, files).median(),
        "store, while learning": while_learning(page, home, stored).median(),
    }
    print(DataFrame(table).loc[list(stored)].round(2).to_string(na_rep=""))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store", type=Path)
    parser.add_argument("corpus", type=Path)
    given = parser.parse_args()
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        print(f"{prepare(given.store, given.corpus, Path(folder)):,} documents")
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_page(viewport={"width": 1400, "height": 900})
        page.set_default_timeout(60_000)
        with subprocess.Popen(["sortal", "workbench", folder], stdout=subprocess.PIPE) as server:
            try:
                assert server.stdout is not None
                page.goto(server.stdout.readline().split()[-1].decode())
                page.wait_for_selector(".text-view .label.right")  # The worker has started.
                report(page, page.url.partition("?")[0])
            finally:
                server.send_signal(signal.SIGINT)


if __name__ == "__main__":
    main()
