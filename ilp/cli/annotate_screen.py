"""A document and its fills on a terminal. Nothing in them is read as markup or as a control."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from rich.text import Text

from ilp.cli.annotate_draft import Draft
from ilp.cli.tables import escaped, printable

_COLOURS = ("green", "cyan", "magenta", "yellow", "blue", "red")
_BLANK = re.compile("[\xa0\u2000-\u200a\u202f\u3000]")
_CONTEXT = 18  # Characters on each side of a fill.


def document_view(draft: Draft, slots: Sequence[str], with_numbers: bool) -> Text:
    """`[2 Ada King]` is the second fill, and `#7:` comes before the seventh token."""
    closing, opening = defaultdict[int, list[int]](list), defaultdict[int, list[int]](list)
    for number, fill in sorted(enumerate(draft.fills), key=lambda pair: -pair[1].end):
        opening[fill.start].append(number)
        closing[fill.end].append(number)
    starts = {start: n for n, (start, _) in enumerate(draft.tokens, 1) if with_numbers}
    styles = [_style(fill.slot, slots) for fill in draft.fills]
    view, inside = Text(), list[int]()
    for at, after in pairwise([*sorted({0, *opening, *closing, *starts}), len(draft.text)]):
        for number in [n for n in reversed(inside) if n in closing[at]]:
            view.append("]", styles[number])
            inside.remove(number)
        for number in opening[at]:
            view.append(f"[{number + 1} ", f"{styles[number]} reverse")
            inside.append(number)
        if at in starts:
            view.append(f"{' ' * bool(draft.text[at - 1 : at].strip())}#{starts[at]}:", "dim")
        view.append(_legible(draft.text[at:after]), styles[inside[-1]] if inside else "")
    view.rstrip()
    return view


def fills_view(draft: Draft, slots: Sequence[str]) -> list[Text]:
    """A line for each fill, with the tagger's confidence and the words around it on its line."""
    width = max((len(printable(fill.slot)) for fill in draft.fills), default=0)
    lines = []
    for number, fill in enumerate(draft.fills, 1):
        before = draft.text[max(fill.start - _CONTEXT, 0) : fill.start].rpartition("\n")[2]
        after = draft.text[fill.end : fill.end + _CONTEXT].partition("\n")[0]
        sure = f"{fill.confidence:4.0%}" if fill.confidence < 1 else "    "
        lines.append(
            Text.assemble(
                f"{number:3}  {printable(fill.slot):{width}}  {sure}  ",
                (_legible(re.sub(r"\s+", " ", before).lstrip()), "dim"),
                (f"[{printable(fill.text)}]", _style(fill.slot, slots)),
                (_legible(re.sub(r"\s+", " ", after).rstrip()), "dim"),
            )
        )
    return lines


def _style(slot: str, slots: Sequence[str]) -> str:
    return f"bold {_COLOURS[[*slots, slot].index(slot) % len(_COLOURS)]}"


def _legible(text: str) -> str:
    parts = re.split(r"([\n\t])", _BLANK.sub(" ", text))
    return "".join(part if number % 2 else escaped(part) for number, part in enumerate(parts))
