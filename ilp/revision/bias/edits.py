"""Changing statements of a bias file, and leaving the rest of its text as it is."""

from collections.abc import Iterator, Sequence

from ilp.patterns.syntax.edits import Edit, apply
from ilp.revision.bias.language import STATEMENT, Cluster, parse_bias, parse_selector
from ilp.revision.bias.tables import Bias
from ilp.revision.elements import SYNTAX, Element, all_elements
from prolog.errors import SortalError

WrittenRow = tuple[str, str]  # An operator, and its preconditions with commas between them.


def statement(selector: str, confidence: float | None, rows: Sequence[WrittenRow] | None) -> str:
    """The checked text of a statement. None inherits the confidence, or the table."""
    text = f"{selector} : {'I' if confidence is None else _decimal(confidence)}"
    if rows is not None:
        written = (f"{operator} / ({given})" if given else operator for operator, given in rows)
        text += " {\n    " + ";\n    ".join(written) + " }"
    try:
        if len(parse_bias(f"{text}.").clusters) != 1:
            raise SortalError("a table cannot have a full stop in it")
    except SortalError as error:
        raise SortalError(error.cause, remedy=error.remedy) from None
    return f"{text}."


def declared_for(text: str, selector: str, file: str = "<bias>") -> Cluster | None:
    """The first statement that has exactly this selector."""
    return next((cluster for cluster, *_ in _with_selector(text, selector, file)), None)


def with_statement(text: str, selector: str, new: str, file: str = "<bias>") -> str:
    """A bias with `new`, which may be empty, in the place of each statement with this selector."""
    places = [(start, end) for _, start, _, end in _with_selector(text, selector, file)]
    if not places:
        gap = "" if text[-1:] in ("", "\n") else "\n"
        return f"{text}{gap}{new}\n" if new else text
    for start, end in reversed(places):
        put = new if start == places[0][0] else ""
        whole_lines = not put and text[:start][-1:] in ("", "\n") and text[end : end + 1] == "\n"
        text = text[:start] + put + text[end + whole_lines :]
    return text


def renumbered(text: str, bias: Bias, clauses: Sequence[Element]) -> str:
    """The text of a bias, with selectors that pick the same elements among revised clauses.

    A statement whose elements have all been deleted becomes a comment.
    """
    numbered = [s for s in _statements(text, "<bias>") if any(p.number for p in s[0].selector)]
    elements = all_elements(clauses) if numbered else []
    originals, edits = list(map(bias.original, elements)), []

    def picked(*clusters: Cluster) -> list[Element]:
        return [e for e in elements if any(bias.selects(cluster, e) for cluster in clusters)]

    for cluster, start, colon, end in numbered:
        own = [e for e, old in zip(elements, originals, strict=True) if bias.selects(cluster, old)]
        if picked(cluster) != own:
            moved = list(dict.fromkeys(_renumbered(cluster, element) for element in own))
            selectors = [" in ".join(map(str, each.selector)) for each in moved]
            if picked(*moved) != own:
                selectors = [element.name for element in own]
            new = "\n".join(f"{selector} {text[colon:end]}" for selector in selectors)
            comment = "% Deleted: " + text[start:end].replace("\n", "\n% ")
            comment += "\n" if text[end:].partition("\n")[0].strip() else ""
            edits.append(Edit(start, end, new or comment))
    return apply(text, edits)


def _renumbered(cluster: Cluster, element: Element) -> Cluster:
    """The same selector, with the numbers of an element and of those that it is in."""
    parts = []
    for part in cluster.selector:
        while part.name in SYNTAX and part.name not in element.classes and element.parent:
            element = element.parent
        parts.append(part._replace(number=part.number and element.number))
    return cluster._replace(selector=tuple(parts))


def _with_selector(text: str, selector: str, file: str) -> Iterator[tuple[Cluster, int, int, int]]:
    wanted = parse_selector(selector).selector
    return (each for each in _statements(text, file) if each[0].selector == wanted)


def _statements(text: str, file: str) -> Iterator[tuple[Cluster, int, int, int]]:
    """Each cluster, with the offsets of its start, its colon and its end."""
    clusters = iter(parse_bias(text, file).clusters)
    start = colon = None
    for token in STATEMENT.scan(text, file):
        start = token.lexpos if start is None else start
        colon = token.lexpos if token.type == ":" else colon
        if token.type == ".":
            if colon is not None:
                yield next(clusters), start, colon, token.lexpos + 1
            start = colon = None


def _decimal(number: float) -> str:
    return f"{number:.6f}".rstrip("0").rstrip(".")
