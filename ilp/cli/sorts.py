"""`sortal sorts`: check a sorts file, look up a word, and print or draw part of the hierarchy."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from ilp.cli.options import Force
from prolog.errors import SortalError
from prolog.support.output_guard import guarded

if TYPE_CHECKING:
    from sorts import Hierarchy

ANCESTORS_SHOWN = 4


def sorts(
    file: Annotated[Path | None, Argument(help="A .sorts file to check and show.")] = None,
    word: Annotated[str | None, Option(help="List the senses of this word or phrase.")] = None,
    sort: Annotated[list[str] | None, Option(help="Show this sort. May be repeated.")] = None,
    up: Annotated[int | None, Option(min=0, help="Levels of ancestors. All by default.")] = None,
    down: Annotated[
        int | None, Option(min=0, help="Levels of descendants. One under --sort by default.")
    ] = None,
    width: Annotated[int, Option(min=1, help="The most children or members for a sort.")] = 12,
    draw: Annotated[Path | None, Option(help="Draw to this .png, .svg or .pdf file.")] = None,
    wordnet: Annotated[bool, Option(help="Extend WordNet, or let FILE stand alone.")] = True,
    force: Force = False,
) -> None:
    """Check a sorts file, look up a word, or print or draw part of the hierarchy."""
    import sorts as library
    from sorts.drawing import DRAWING

    if file is None and not wordnet:
        raise SortalError("without WordNet there are no sorts", remedy="Name a .sorts file.")
    base = library.wordnet() if wordnet else library.Hierarchy()
    with guarded(draw, DRAWING, file, force=force):
        hierarchy = library.load_sorts(file, base) if file else base
    focus = list(sort or ())
    if word is not None:
        focus += _print_senses(hierarchy, word)
        if not sort and draw is None and up is None and down is None:
            return
    elif file and not sort:
        focus = _print_check(hierarchy, base, file)
    elif not sort:
        focus = ["entity"]
    if down is None:
        down = 1 if sort or (file is None and word is None) else 0
    part = library.part_of(hierarchy, focus, up, down, width)
    if draw is not None:
        library.draw(part, draw)
        print(f"Drew {len(part.graph)} sorts in {draw}", file=sys.stderr)
    elif focus:
        print(library.format_tree(part))


def _print_senses(hierarchy: "Hierarchy", word: str) -> list[str]:
    from sorts import look_up

    senses = look_up(hierarchy, word)
    if senses.empty:
        remedy = "Give its dictionary form, or make it a member of a sort in a .sorts file."
        raise SortalError(f"no noun or verb {word!r} is known", remedy=remedy)
    column = max(map(len, senses["sort"]))
    for pos, number, sort, ancestors in senses.itertuples(index=False):
        above = ", ".join(
            ancestors[:ANCESTORS_SHOWN] + (("...",) if ancestors[ANCESTORS_SHOWN:] else ())
        )
        print(f"{pos} {number:2}  {sort:{column}}  {above and '< '}{above}".rstrip())
    return list(senses["sort"])


def _print_check(hierarchy: "Hierarchy", base: "Hierarchy", file: Path) -> list[str]:
    from sorts.parts import written_sorts

    print(f"{file}: no problems. New sorts: {len(hierarchy.own_sorts)}.", end=" ")
    print(f"Members: {len(hierarchy.members)}.")
    for name, full in hierarchy.lexicon.renamed.items():
        parents = ", ".join(base.parents(name))
        print(f"{name} is a new sort. For WordNet's ({name} < {parents}), write {full}.")
    return list(written_sorts(hierarchy, base))
