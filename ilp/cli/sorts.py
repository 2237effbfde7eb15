"""`sortal sorts`: check or convert a hierarchy, look up a word, and print or draw a part."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from ilp.cli.options import Force
from prolog.errors import SortalError, counted
from prolog.support.output_guard import guarded

if TYPE_CHECKING:
    from sorts import Hierarchy
    from sorts.sources import Loaded

ANCESTORS_SHOWN = 4
MOST_LISTED = 10
MOST_KINDS_SHOWN = 40
MOST_SORTS_SHOWN = 200


def sorts(
    file: Annotated[Path | None, Argument(help="A .sorts file or an ontology.")] = None,
    word: Annotated[str | None, Option(help="List the senses of this word or phrase.")] = None,
    sort: Annotated[
        list[str] | None, Option(help="Show this sort. Several are also compared.")
    ] = None,
    up: Annotated[int | None, Option(min=0, help="Levels of ancestors. All by default.")] = None,
    down: Annotated[
        int | None, Option(min=0, help="Levels of descendants. One under --sort by default.")
    ] = None,
    width: Annotated[int, Option(min=1, help="The most children or members for a sort.")] = 12,
    draw: Annotated[Path | None, Option(help="Draw to this .png, .svg or .pdf file.")] = None,
    out: Annotated[Path | None, Option(help="Write FILE as .sorts, .ttl or .pl.")] = None,
    wordnet: Annotated[bool, Option(help="Extend WordNet, or let FILE stand alone.")] = True,
    force: Force = False,
) -> None:
    """Check or convert a hierarchy, look up a word, or print or draw a part."""
    import sorts as library
    from sorts.drawing import DRAWING
    from sorts.parts import overview, written_sorts
    from sorts.saving import output_kind
    from sorts.sources import load_with_counts

    if file is None and not wordnet:
        raise SortalError("without WordNet there are no sorts", remedy="Name a .sorts file.")
    if file is None and out is not None:
        raise SortalError("there is nothing to write", remedy="Name a .sorts file or an ontology.")
    base = library.wordnet() if wordnet else library.Hierarchy()
    with (
        guarded(draw, DRAWING, file, force=force),
        guarded(out, output_kind(out), file, force=force),
    ):
        loaded = load_with_counts(file, base) if file else None
        hierarchy = loaded.hierarchy if loaded else base
        if out is not None:
            library.save_sorts(hierarchy, out, force)
    focus = list(sort or ())
    shows_the_file = False
    if word is not None:
        focus += _print_senses(hierarchy, word)
    elif file and loaded and not sort:
        _print_check(loaded, base, file)
        focus, shows_the_file = list(written_sorts(hierarchy, base)), True
    elif not sort:
        focus = ["entity"]
    if out is not None:
        print(f"Wrote {out}", file=sys.stderr)
    if (word is not None or out) and not sort and draw is None and up is None and down is None:
        return
    if shows_the_file and len(focus) > MOST_SORTS_SHOWN:
        part = overview(hierarchy, tuple(focus), width, MOST_SORTS_SHOWN)
        if up is not None or down is not None:
            part = library.part_of(hierarchy, part.focus, up or 0, down or 0, width)
        print(f"Here are {len(part.graph):,} of the sorts. --sort NAME shows those around another.")
    else:
        if down is None:
            down = 1 if sort or (file is None and word is None) else 0
        part = library.part_of(hierarchy, focus, up, down, width)
    if draw is not None:
        library.draw(part, draw)
        print(f"Drew {len(part.graph)} sorts in {draw}", file=sys.stderr)
    elif focus:
        print(library.format_tree(part))
    if sort and len(sort) > 1:
        _print_comparison(hierarchy, sort)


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


def _print_check(loaded: "Loaded", base: "Hierarchy", file: Path) -> None:
    from sorts.clashes import clashes

    hierarchy, left_out, assertions = loaded
    problems = clashes(hierarchy)
    counts = {
        "Other names": len(hierarchy.aliases),
        "Disjoint groups": len(hierarchy.disjoint_groups),
        "Signatures": len(hierarchy.axioms.signatures),
        "Labels": sum(map(len, hierarchy.labels.values())),
        "Property assertions": assertions,
    }
    print(
        f"{file}: {counted(len(problems), 'problem') if problems else 'no problems'}.",
        f"New sorts: {len(hierarchy.own_sorts):,}. Members: {len(hierarchy.members):,}.",
        *(f"{what}: {number:,}." for what, number in counts.items() if number),
    )
    for problem in problems[:MOST_LISTED]:
        print(problem)
    if problems[MOST_LISTED:]:
        print(f"... and {counted(len(problems) - MOST_LISTED, 'more problem')}")
    kinds = sorted(left_out.items(), key=lambda item: (-item[1], item[0]))
    if kinds[MOST_KINDS_SHOWN:]:
        rest = [number for _, number in kinds[MOST_KINDS_SHOWN - 1 :]]
        kinds[MOST_KINDS_SHOWN - 1 :] = [(f"of {len(rest)} other kinds", sum(rest))]
    if kinds:
        print("Left out:", *(f"{number:9,}  {kind}" for kind, number in kinds), sep="\n")
    renamed = hierarchy.lexicon.renamed
    if len(renamed) > MOST_LISTED:
        (name, full), names = next(iter(renamed.items())), ", ".join(list(renamed)[:MOST_LISTED])
        print(f"{len(renamed):,} new sorts have names that WordNet has too: {names}, ...")
        print(f"For WordNet's {name}, write {full}.")
        return
    for name, full in renamed.items():
        parents = ", ".join(base.parents(name))
        print(f"{name} is a new sort. For WordNet's ({name} < {parents}), write {full}.")


def _print_comparison(hierarchy: "Hierarchy", sorts: list[str]) -> None:
    from sorts.language import format_name

    def listed(names: tuple[str, ...]) -> str:
        rest = [f"and {len(names) - MOST_LISTED:,} more"] if names[MOST_LISTED:] else []
        return ", ".join([*map(format_name, names[:MOST_LISTED]), *rest]) or "none"

    print(f"Least common sorts: {listed(hierarchy.least_common(sorts))}")
    print(f"Greatest common subsorts: {listed(hierarchy.greatest_common(sorts))}")
    pair = hierarchy.clash(sorts)
    print(f"Disjoint: yes, by `disjoint {listed(pair)}.`" if pair else "Disjoint: not declared so")
