"""Progress of long work. The library reports it, and whoever listens decides how to show it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")
Listener = Callable[[str, int, int], None]

_listener: ContextVar[Listener] = ContextVar("listener", default=lambda stage, done, total: None)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Call `listener(stage, done, total)` as the work inside this block advances."""
    previous = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(previous)


def report(stage: str, done: int, total: int) -> None:
    _listener.get()(stage, done, total)


def track(items: Iterable[Item], stage: str, total: int) -> Iterator[Item]:
    report(stage, 0, total)
    for done, item in enumerate(items, 1):
        yield item
        report(stage, done, total)
