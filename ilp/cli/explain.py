"""`sortal explain`: why a slot was filled, and why not."""

from numbers import Integral
from pathlib import Path
from textwrap import indent
from typing import Annotated, Any

from typer import Argument, Option

import ilp
from ilp.cli.options import Facts, Format, Model, Plugins, load_plugins


def explain(
    model: Model,
    document: Annotated[Path, Argument(help="One document. Its tags show what was missed.")],
    slot: Annotated[str | None, Option(help="Only this slot or template.")] = None,
    text: Annotated[str | None, Option(help="Ask about these words of the document.")] = None,
    show: Annotated[int, Option(min=1, help="The clauses to print for each span.")] = 2,
    facts: Facts = None,
    plugin: Plugins = None,
    format: Format = None,
) -> None:
    """Print the clause and proof for each fill, and the first failing literal for each miss."""
    load_plugins(plugin)
    table = ilp.explain(model, document, slot=slot, text=text, facts=facts, format=format)
    for _, group in table.groupby(["slot", "start", "end", "text"], sort=False, dropna=False):
        reasons: list[Any] = list(group.itertuples())
        first = reasons[0]
        print(_verdict(first), end="\n\n")
        for reason in reasons[:show] if first.rule else ():
            print(indent(_account(reason), "  "), end="\n\n")
        if len(reasons) > show:
            print(f"  --show prints more: there are {len(reasons)} clauses.\n")


def _verdict(reason: Any) -> str:
    if not reason.text:
        return f"{reason.slot} is empty: {reason.why}."
    verb = "is" if reason.outcome == "fill" else "is not"
    place = f" ({reason.start}-{reason.end}, confidence {reason.confidence})"
    span = repr(reason.text) + (place if isinstance(reason.start, Integral) else "")
    verdict = f"{reason.slot} {verb} {span}: {reason.why}."
    return f"{verdict} By the document's tags, that is WRONG." if reason.wrong else verdict


def _account(reason: Any) -> str:
    lines = [f"% {reason.rule}, strength {reason.strength}", reason.clause]
    lines += [f"holds  {line}" for line in reason.proof]
    return "\n".join([*lines, f"FAILS  {reason.failed}"] if reason.failed else lines)
