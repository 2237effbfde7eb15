"""Changing one statement of a bias file, and leaving the rest of its text as it is."""

from collections.abc import Iterator, Sequence

from ilp.revision.bias_language import STATEMENT, Cluster, parse_bias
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
    return next((cluster for cluster, _, _ in _statements(text, selector, file)), None)


def with_statement(text: str, selector: str, new: str, file: str = "<bias>") -> str:
    """A bias with `new`, which may be empty, in the place of each statement with this selector."""
    places = [(start, end) for _, start, end in _statements(text, selector, file)]
    if not places:
        gap = "\n" * (text[-1:] not in ("", "\n"))
        return f"{text}{gap}{new}\n" if new else text
    for start, end in reversed(places):
        put = new if start == places[0][0] else ""
        whole_lines = not put and text[:start][-1:] in ("", "\n") and text[end : end + 1] == "\n"
        text = text[:start] + put + text[end + whole_lines :]
    return text


def _statements(text: str, selector: str, file: str) -> Iterator[tuple[Cluster, int, int]]:
    wanted = parse_bias(f"{selector} : I.", "the selector").clusters[0].selector
    clusters = iter(parse_bias(text, file).clusters)
    start, is_cluster = None, False
    for token in STATEMENT.scan(text, file):
        start = token.lexpos if start is None else start
        is_cluster |= token.type == ":"
        if token.type == ".":
            if is_cluster and (cluster := next(clusters)).selector == wanted:
                yield cluster, start, token.lexpos + 1
            start, is_cluster = None, False


def _decimal(number: float) -> str:
    return f"{number:.6f}".rstrip("0").rstrip(".")
