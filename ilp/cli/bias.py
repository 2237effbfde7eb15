"""`sortal bias`: the elements of some rules, their effective bias, and the rule graph."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import ilp
from ilp.cli.options import Force, Plugins, load_plugins
from ilp.cli.revise import BiasFile, Rules
from ilp.cli.tables import print_table, printable
from prolog.support.output_guard import guarded


def bias(
    rules: Rules,
    element: Annotated[
        str | None, Argument(help='A selector, such as "literal 2 in clause 1 in remote/1".')
    ] = None,
    bias: BiasFile = None,
    task: Annotated[
        Path | None, Option(help="A theory's task, which tells stubs from facts.")
    ] = None,
    draw: Annotated[Path | None, Option(help="Draw the rule graph: .png, .svg or .pdf.")] = None,
    plugin: Plugins = None,
    force: Force = False,
) -> None:
    """List the elements of rules, or show an element's bias table and where each cell is from."""
    from sorts.drawing import DRAWING

    load_plugins(plugin)
    with (
        guarded(draw, DRAWING, rules, bias, force=force),
        ilp.reviser(rules, task, bias=bias) as session,
    ):
        if draw:
            session.graph.draw(draw)
        for each in session.select(element) if element else ():
            print(printable(f"{each.name}, line {each.line}: {each.brief}"))
            print_table(session.bias_table(each))
            print()
        if not element and not draw:
            table = session.elements()
            print_table(table.assign(text=table["text"].map(lambda text: text[:60])))
