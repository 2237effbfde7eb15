"""Conditions and actions in Python. Their answers become facts, so Prolog never calls back."""

import math
import re
import runpy
from collections.abc import Callable, Iterator, Mapping
from functools import wraps
from pathlib import Path
from typing import TypeVar

from case_frames.languages import DEFAULT
from ilp.patterns.syntax.tree import Node
from prolog.errors import SortalError
from prolog.sandbox import sandbox_folder
from prolog.support.files import FilePath
from prolog.support.output_guard import PLUGINS
from prolog.terms import Term

Function = Callable[..., object]
Registered = TypeVar("Registered", bound=Function)

REGISTERED: dict[str, Function] = {}


def condition(function: Registered) -> Registered:
    """Let rules call `verify(name(x, ...))`. It gets texts and numbers, and says yes or no."""

    @wraps(function)
    def holds(*arguments: object) -> bool:
        return bool(function(*arguments))

    REGISTERED[function.__name__] = holds
    return function


def action(function: Registered) -> Registered:
    """Let rules call `{ Slot = name(x) }` for a value, or `{ name(x) }` for an effect."""
    REGISTERED[function.__name__] = function
    return function


def load_plugin(path: FilePath) -> None:
    """Run a Python file, which registers conditions and actions."""
    if sandbox_folder():
        raise SortalError("the sandbox does not allow plug-ins to be loaded", path)
    PLUGINS.add(Path(path).absolute())
    try:
        runpy.run_path(str(path))
    except Exception as error:
        raise SortalError(f"this plug-in failed: {type(error).__name__}: {error}", path) from error


BUILT_IN: dict[str, Function] = {
    "Lower": lambda text: str(text).lower(),
    "Upper": lambda text: str(text).upper(),
    "Number": lambda x: x if isinstance(x, int | float) else DEFAULT.first_number(x),
    "Matches": lambda text, pattern: re.fullmatch(pattern, str(text)) is not None,
}


def missing_plugins(required: Mapping[str, Node]) -> Iterator[SortalError]:
    remedy = "Give --plugin a Python file that marks it @ilp.patterns.condition or .action."
    for name, node in required.items():
        if name not in REGISTERED:
            yield node.problem(f"no Python function {name} is registered", remedy)


def call(name: str, arguments: tuple[Term, ...], origin: Node) -> object:
    try:
        return (BUILT_IN.get(name) or REGISTERED[name])(*arguments)
    except Exception as error:
        cause = f"{name}{arguments!r:.80} raised {type(error).__name__}: {error}"
        raise origin.problem(cause) from error


class PluginResults(dict[str, dict[tuple[Term, ...], tuple[Term] | None]]):
    """What each function has answered so far, by the name of its definition."""

    def function(self, definition: str, origin: Node) -> Callable[..., tuple[Term] | None]:
        name, answers = definition.split()[-1].partition("/")[0], self.setdefault(definition, {})

        def answer(*arguments: Term) -> tuple[Term] | None:
            if arguments not in answers:
                answers[arguments] = _as_term(call(name, arguments, origin), name, origin)
            return answers[arguments]

        return answer


def _as_term(result: object, name: str, origin: Node) -> tuple[Term] | None:
    if result is None or isinstance(result, bool):
        return ("true",) if result else None
    if isinstance(result, str | int) or (isinstance(result, float) and math.isfinite(result)):
        return (result,)
    remedy = "Return a text, a finite number, or None to reject the match."
    raise origin.problem(f"{name} returned {result!r:.60}", remedy)
