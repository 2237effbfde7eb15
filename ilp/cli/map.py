"""`sortal map`: the entities that an event type links, as a table, an image or GraphML."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from ilp.cli.options import Force, listed
from ilp.cli.reporting import report_written
from ilp.cli.tables import print_table, printable
from prolog.errors import SortalError, warn
from prolog.support.output_guard import guarded

if TYPE_CHECKING:
    from ilp.maps.drawing import EventMap


def map(
    extractions: Annotated[Path, Argument(help="A store, or a .jsonl, .csv or .pl file.")],
    out: Annotated[
        Path | None, Option(help="A .png, .svg, .pdf or .graphml file. By default, a table.")
    ] = None,
    template: Annotated[
        str | None, Option(help="The event type. The commonest by default.")
    ] = None,
    support: Annotated[int, Option(min=1, help="The documents that a link needs.")] = 1,
    polarity: Annotated[
        str | None, Option(help="positive, or negative: denied or called off. Both by default.")
    ] = None,
    slots: Annotated[
        str | None, Option(help="The slots to link, as a,b. By default, those of entities.")
    ] = None,
    entity: Annotated[str | None, Option(help="Show only this entity's neighbourhood.")] = None,
    steps: Annotated[int, Option(min=1, help="The links from --entity to its farthest.")] = 1,
    links: Annotated[
        int | None, Option(min=1, help="The most links. By default 40, and all in GraphML.")
    ] = None,
    types: Annotated[bool, Option("--types", help="List the event types instead.")] = False,
    search: Annotated[
        str | None, Option(help="List the entities with these words instead.")
    ] = None,
    sentences: Annotated[
        list[str] | None,
        Option(help="List the sentences about an entity instead. Give it twice for a link."),
    ] = None,
    force: Force = False,
) -> None:
    """Map the entities that an event type links."""
    from ilp.maps import drawing, events

    chosen = listed(slots) if slots else None
    if sum(bool(each) for each in (out, types, search is not None, sentences)) > 1:
        cause = "--out, --types, --search and --sentences do not go together"
        raise SortalError(cause, remedy="Give one of them.")
    if types:
        table = events.event_types(extractions)
        print_table(table.assign(**{c: table[c].map(",".join) for c in ("slots", "linked")}))
    elif search is not None:
        print_table(events.find_entities(extractions, search, template, slots=chosen))
    elif sentences:
        _print_evidence(extractions, sentences, template, polarity, chosen)
    else:
        whole = out is not None and drawing.kind_of(out) == "graphml"
        with guarded(out, drawing.MAP, extractions, force=force):
            found = events.event_map(
                extractions,
                template,
                support=support,
                polarity=polarity,
                slots=chosen,
                entity=entity,
                steps=steps,
                links=links or (None if whole else events.LINKS),
            )
            _show(found, out)


def _show(found: "EventMap", out: Path | None) -> None:
    if not found.total:
        linked = f"the slots {', '.join(found.slots)}" if found.slots else "no slot"
        warn(f"the map is empty: it links {linked}. `--types` lists the others")
    summary = printable(f"{found.title}: {found.caption}")
    if out is None:
        print_table(found.links)
        print(summary, file=sys.stderr)
    else:
        found.save(out)
        report_written(f"a map ({summary})", out, 0)


def _print_evidence(
    path: Path, ends: list[str], template: str | None, polarity: str | None, slots: list[str] | None
) -> None:
    from ilp.maps.events import evidence

    if len(ends) > 2:
        raise SortalError("a link has two ends", remedy="Give --sentences once or twice.")
    other = ends[1] if len(ends) > 1 else None
    table = evidence(path, ends[0], other, template, polarity=polarity, slots=slots)
    for row in table.fillna("").itertuples():
        print(printable(f"{row.document}:{row.start}-{row.end} {row.polarity} {row.title}"))
        if row.sentence:
            print(f"    {printable(str(row.sentence))}")
