"""Goals as they are typed or pasted: where each ends, and what the cursor is inside."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_TOKEN = re.compile(
    r"""(?P<newline>\n) | (?P<layout>[^\S\n]+ | %.* | /\*(?s:.*?)\*/)
    | (?P<character>0'(?:\\(?:x[0-9a-fA-F]+\\|[0-7]+\\|.)|''|.) | \d+'\w+)
    | (?P<word>\w+)
    | (?P<quoted>(?P<mark>['"`])
        (?:(?!(?P=mark))[^\\] | \\(?:x[0-9a-fA-F]+\\|[0-7]+\\|(?s:.)) | (?P=mark){2})*+ (?P=mark))
    | (?P<unclosed>(?:/\*|['"`])(?s:.*))
    | (?P<end>\.(?=\s|%|\Z))
    | (?P<symbol>[-+*/\\^<>=~:.?@\#&$]+)
    | (?P<open>[(\[{]) | (?P<close>[)\]}]) | (?P<other>.)""",
    re.VERBOSE,
)
# Those of SWI-Prolog, with or without a number, and that of GNU Prolog and SICStus.
_PROMPT = re.compile(r"(?:\d+ |\| )?\?-")
_CONTINUATION = re.compile(r"\|(?=\s)")
_LEADING_OPERATOR = re.compile(r"(?:\s|%.*)*+(?:[,;]|\*?->|\|(?! \?-)\s|\.(?:\s|\Z))")
_AWAITING = {",", ";", "|", "\\+"}
_INFIX_WORDS = {"is", "mod", "rem", "xor", "div"}


class Token(NamedTuple):
    kind: str
    text: str
    start: int


class Bracket(NamedTuple):
    """A bracket that is open. `name` is the functor before it, or else the bracket itself."""

    name: str
    place: int = 0  # The number of the argument that the text is in, from 0.


def tokens(text: str, start: int = 0) -> Iterator[Token]:
    for found in _TOKEN.finditer(text, start):
        yield Token(str(found.lastgroup), found[0], found.start())


def open_brackets(text: str) -> list[Bracket]:
    """The brackets that are open at the end of the text, the innermost last."""
    brackets: list[Bracket] = []
    before = Token("layout", "", 0)
    for token in tokens(text):
        if token.kind == "open":
            is_call = token.text == "(" and before.kind in ("word", "quoted")
            brackets.append(Bracket(before.text.strip("'") if is_call else token.text))
        elif token.kind == "close":
            del brackets[-1:]
        elif token.kind == "end":
            brackets.clear()
        elif token.text == "," and brackets:
            brackets[-1] = Bracket(brackets[-1].name, brackets[-1].place + 1)
        before = token
    return brackets


def split_goals(text: str) -> tuple[list[str], str]:
    """The whole goals of a text, without prompts or full stops, and the start of one more.

    A goal ends at a full stop. It also ends with its line, if no bracket, quote or comment is
    open there, and no operator joins the line to the next.
    """
    goals, start = list[str](), 0
    while start < len(text):
        goal, end = _next_goal(text, start)
        if end is None:
            return goals, text[start:]
        goals += [goal] if goal else []
        start = end
    return goals, ""


def goals_in(lines: Iterable[str]) -> Iterator[str]:
    """Each goal as soon as its last line is read. One that the lines leave unfinished is last."""
    rest = ""
    for line in lines:
        goals, rest = split_goals(rest + line.removeprefix("\ufeff"))
        yield from goals
    if rest:
        yield _next_goal(rest, 0)[0]


def _next_goal(text: str, start: int) -> tuple[str, int | None]:
    """A goal, which is empty for a blank line, and its end, if the text has that."""
    parts: list[str] = []
    seen: list[Token] = []  # Those that are not layout.
    brackets: list[str] = []
    prompted, skipped = False, start
    for token in tokens(text, start):
        end = token.start + len(token.text)
        if not seen and (prompt := _PROMPT.match(text, token.start)):
            prompted, skipped = True, prompt.end()
        if token.start < skipped:
            if end > skipped:  # The prompt ran into an operator, as in `?-\+ p`.
                return _next_goal(text, skipped)
            continue
        if token.kind == "end":
            return "".join(parts).strip(), end
        if token.kind == "newline":
            joined = seen and _LEADING_OPERATOR.match(text, end)
            if not (brackets or joined or _awaits_more(seen)):
                return "".join(parts).strip(), end
            # In a list, a bar after an item starts the tail.
            is_tail = brackets[-1:] == ["["] and not (prompted or _awaits_more(seen))
            if not is_tail and _CONTINUATION.match(text, end):
                skipped = end + 1
        elif token.kind != "layout":
            seen.append(token)
            brackets += [token.text] if token.kind == "open" else []
            brackets = brackets[:-1] if token.kind == "close" else brackets
        parts += [token.text] if seen else []
    return "".join(parts).strip(), None if brackets or _awaits_more(seen) else len(text)


def _awaits_more(seen: list[Token]) -> bool:
    if not seen:
        return False
    if seen[-1].text in _AWAITING or seen[-1].kind in ("open", "unclosed"):
        return True
    is_operator = seen[-1].kind == "symbol" or seen[-1].text in _INFIX_WORDS
    return is_operator and len(seen) > 1 and seen[-2].kind != "symbol"  # Not as in `X = *`.
