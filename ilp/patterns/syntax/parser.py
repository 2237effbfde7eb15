"""A rule file as a tree. Statements are parsed one by one, so an error hides no other."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from ilp.patterns.syntax.grammar import BIAS, COMMENT, COUNT, NAME, ORIGIN, STATEMENT, STRING
from ilp.patterns.syntax.tree import DialError, Node, Source
from sorts.grammars import MOST_CHARACTERS, MOST_SYNTAX_ERRORS, BadSyntax, check_size, refuse

DEEPEST = 60  # Levels of the tree of one statement, and of blocks.
_LAYOUT = re.compile(rf"(?:[\s\ufeff]+|{COMMENT})*+")
_MARKS = re.compile(
    rf"{STRING}|{COMMENT}|{BIAS}|{COUNT}|(?P<mark>[;{{}}()]|:-|\.(?!\S))"
    rf"|(?P<fresh>^(?=\$?{NAME}[ \t]*=(?!=)))",
    re.MULTILINE,
)
_DEFINES = re.compile(rf"(?:{NAME}\s*:(?![-{{])\s*)?(\$?{NAME})")
_ELEMENT = {"STRING", "VERIFY", "CALL", "NAME", "FEATURE", "MARKER", "VARIABLE", "NUMBER", "(", "!"}
_SPELT = {"NAME": "a name", "NECK": "':-'", "COMPARE": "a comparison", "IF": "'if'"}


@dataclass
class Parsed:
    tree: Node
    problems: list[DialError]
    unreadable: set[str] = field(default_factory=set)  # What the broken statements define.


def parse(text: str, file: str = "<rules>") -> Node:
    """The tree of a rule file. All of its syntax errors are raised together."""
    parsed = parse_leniently(Source(file, text))
    refuse(parsed.problems)
    return parsed.tree


def parse_leniently(source: Source) -> Parsed:
    check_size(len(source.text), MOST_CHARACTERS, "characters", source.file)
    parsed = Parsed(Node("file", "", (), source, 0, len(source.text)), [])
    opened: list[tuple[Node, list[Node]]] = [(parsed.tree, [])]

    def close(end: int) -> None:
        block, inside = opened.pop()
        opened[-1][1].append(replace(block, children=(*block.children, *inside), end=end))

    for start, end in _statements(source.text):
        if len(parsed.problems) >= MOST_SYNTAX_ERRORS:
            return parsed
        if source.text[start] == "}":
            if len(opened) > 1:
                close(end)
            else:
                parsed.problems.append(DialError("this } closes no block", source, start))
        elif (node := _statement(source, start, end, parsed)) is None:
            continue
        elif node.kind != "block":
            opened[-1][1].append(node)
        elif len(opened) <= DEEPEST:
            opened.append((node, []))
        else:
            parsed.problems.append(node.problem(f"blocks nest more than {DEEPEST} deep here"))
            return parsed
    while len(opened) > 1:
        parsed.problems.append(opened[-1][0].problem("this block is not closed", "Add a }."))
        close(len(source.text))
    for found in re.finditer(f"{STRING}|{COMMENT}", source.text):
        if found[0].startswith("/*") and not found[0][2:].endswith("*/"):
            cause = "this comment is not closed"
            parsed.problems.append(DialError(cause, source, found.start(), "Add */ after it."))
    parsed.tree = replace(parsed.tree, children=tuple(opened[0][1]))
    return parsed


def _statements(text: str) -> Iterator[tuple[int, int]]:
    at = 0
    while (layout := _LAYOUT.match(text, at)) and (start := layout.end()) < len(text):
        at = start + 1 if text[start] in "};" else _statement_end(text, start)
        if text[start] != ";":
            yield start, at


def _statement_end(text: str, start: int) -> int:
    """Where a statement ends: after its `;` or a block's `{`, or before a line starting another."""
    depth, brackets, neck = 0, 0, None
    defines = re.compile(rf"\$?{NAME}\s*(?:{BIAS}\s*)?=").match(text, start)
    for found in _MARKS.finditer(text, start + 1 if defines else start):
        mark = found["mark"]
        brackets += (mark == "(") - (mark == ")")
        if found["fresh"] is not None and depth == brackets == 0:
            return found.start()
        if mark == ":-":
            line_start = text.rfind("\n", start, found.start()) + 1
            if line_start > (neck or start) and (neck is not None or defines):
                return line_start
            neck = found.start()
        elif mark == "{" and neck is None and not defines:
            return found.end()
        elif mark == "{" or (mark == "}" and depth):
            depth += 1 if mark == "{" else -1
        elif mark == "}":
            return found.start()
        elif depth == 0 and (mark == ";" or (mark == "." and neck is not None)):
            return found.end()
    return len(text)


def _statement(source: Source, start: int, end: int, parsed: Parsed) -> Node | None:
    origin = ORIGIN.set((source, start))
    try:
        node: Node = STATEMENT.parse(source.text[start:end])
        _check_depth(node)
        return node
    except BadSyntax as error:
        parsed.problems.append(_syntax_problem(error, source, start, end))
    except DialError as problem:
        parsed.problems.append(problem)
    finally:
        ORIGIN.reset(origin)
    if defined := _DEFINES.match(source.text, start):
        parsed.unreadable.add(defined[1])
    if source.text[end - 1] == "{":  # Keep the block, so that its } is no second error.
        return Node("block", "", (Node("sequence", "", (), source, end, end),), source, start, end)
    return None


def _check_depth(node: Node) -> None:
    level = [node]
    for _ in range(DEEPEST):
        if not (level := [child for parent in level for child in parent.children]):
            return
    raise level[0].problem("this is nested too deeply", "Give a part of it a rule of its own.")


def _syntax_problem(error: BadSyntax, source: Source, start: int, end: int) -> DialError:
    expected, at = error.expected, start + error.offset
    if error.found is None and (";" in expected or "}" in expected):
        missing = "}" if "}" in expected else ";"
        return DialError("this statement does not end", source, at, f"Add {missing} after it.")
    if error.found in ('"', "“"):
        return DialError("this string is not closed", source, at, "Add a closing quotation mark.")
    names = {_SPELT.get(kind, f"'{kind}'") for kind in expected if len(kind) == 1 or kind in _SPELT}
    if expected >= _ELEMENT:
        names -= {"a name", "'('", "'!'", "'.'"} | ({"'+'"} if "ARROW" in expected else set())
        names.add("an element")
    found = "the end of the statement" if error.found is None else repr(error.found[:40])
    remedy = None
    if "STRING" in expected and error.found and not error.found[0].isalnum():
        remedy = "To match punctuation, put it in double quotes."
    if error.found in ("%", "#", "'"):
        remedy = "Comments start with //, and strings take double quotes."
    if ")" in expected and error.found in (";", "{", None):
        remedy = "Close the bracket."
    return DialError(
        f"expected {' or '.join(sorted(names))}, but found {found}", source, at, remedy
    )
