"""The one place where a ply lexer and parser are built.

A language is a table of token patterns and some functions marked with `rule`:

    @rule("sum : NUMBER", "sum : sum '+' NUMBER")
    def _sum(p: Production) -> None:
        p[0] = int(p[1]) if len(p) == 2 else p[1] + int(p[3])

    SUMS = Grammar(tokens={"NUMBER": r"\\d+"}, literals="+", rules=[_sum])
    SUMS.parse("1 + 2", file)

A token's value is its text, and `p.lineno(i)` is the line on which symbol `i` starts.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from types import SimpleNamespace
from typing import Any, NoReturn, TypeAlias

from ply import lex, yacc

from prolog.errors import Place, SortalError

Production: TypeAlias = Any
Token: TypeAlias = Any
Action = Callable[[Production], None]

MOST_CHARACTERS = 20_000_000  # Of a text in any of the languages.
MOST_PROBLEMS_SHOWN = 50
MOST_SYNTAX_ERRORS = 1000  # A text with so many is not in the language, and is read no further.
MOST_SUGGESTIONS = 5  # For one text. Each compares a name with thousands of others.
LONGEST_QUOTATION = 40
_STRAY = "$stray"


class Problems(SortalError):
    """Several errors in one input, one to a line. The attributes are those of the first."""

    def __init__(self, errors: Sequence[SortalError]) -> None:
        first = errors[0]
        super().__init__(first.cause, first.file, first.line, first.remedy)
        self.errors = tuple(errors)
        self.args = (self.errors,)

    def __str__(self) -> str:
        lines = [str(error) for error in self.errors[:MOST_PROBLEMS_SHOWN]]
        if hidden := len(self.errors) - len(lines):
            lines.append(f"... and {hidden} more")
        return "\n".join(lines)


class BadSyntax(SortalError):
    """A syntax error, with the details from which a language can write its own message."""

    offset: int  # In characters.
    found: str | None  # None at the end of the text.
    expected: frozenset[str]  # The kinds of token that could have come.


def refuse(errors: Iterable[SortalError]) -> None:
    """Raise all of the errors at once, in order of line, if there are any."""
    if ordered := sorted(errors, key=lambda error: error.line or 0):
        raise Problems(ordered)


def check_size(size: int, limit: int, unit: str, file: Place) -> None:
    if size > limit:
        cause = f"this has {size:,} {unit}, and the limit is {limit:,}"
        raise SortalError(cause, file, remedy="Leave out what the task does not need.")


def rule(*productions: str) -> Callable[[Action], Action]:
    """Mark a function as the action of some productions, each written `head : symbols`."""

    def mark(action: Action) -> Action:
        action.__doc__ = "\n".join(productions)
        return action

    return mark


@dataclass(frozen=True)
class Grammar:
    """A language. Its tables are built on first use, and never written to disk."""

    tokens: Mapping[str, str]
    """Token names to regular expressions, tried in this order and before the literals."""
    rules: Sequence[Action]
    """The head of the first rule is the start symbol."""
    literals: str = ""
    keywords: Mapping[str, str] = field(default_factory=dict)
    """Texts to token names: a token with exactly that text is of that kind."""
    ignore: str = r"\s+|%[^\n]*"
    precedence: Sequence[tuple[str, ...]] = ()
    descriptions: Mapping[str, str] = field(default_factory=dict)
    """What messages call a token, where its name in lower case will not do."""
    remedy: str | None = None
    """Added to the message of a syntax error."""
    tracking: bool = True
    """Whether `p.lineno(i)` is known for symbols other than tokens. That takes time."""

    def parse(self, text: str, file: Place = None) -> Any:
        """The value of the start symbol. The first error is raised."""
        return self._parse(list(self.scan(text, file)), file)

    def parse_each(self, text: str, file: Place = None) -> tuple[list[Any], list[SortalError]]:
        """Parse each statement, up to its full stop. Return the values, and all the errors."""
        values, errors = [], []
        for tokens in _statements(self.scan(text, file)):
            try:
                values.append(self._parse(tokens, file))
            except SortalError as error:
                errors.append(error)
            if len(errors) == MOST_SYNTAX_ERRORS:
                refuse(errors)
        return values, errors

    def conflicts(self) -> list[str]:
        """ply's warnings about the grammar: conflicts, unused tokens and unused rules."""
        complaints: list[str] = []

        def note(message: str, *args: object) -> None:
            complaints.append(message % args)

        log = SimpleNamespace(warning=note, error=note, info=lambda *_: None, debug=lambda *_: None)
        self._build_parser(debug=True, debuglog=yacc.NullLogger(), errorlog=log)
        return complaints

    def scan(self, text: str, file: Place = None) -> Iterator[Token]:
        """The tokens, each with its `type`, `value` and `lineno`."""
        check_size(len(text), MOST_CHARACTERS, "characters", file)
        lexer = self._lexer.clone()
        lexer.input(text.removeprefix("\ufeff"))
        yield from lexer

    def _parse(self, tokens: list[Token], file: Place) -> Any:
        parser, pending = copy(self._parser), iter(tokens)

        def fail(token: Token) -> NoReturn:
            kinds = [kind for kind in parser.action[parser.state] if _accepts(parser, kind)]
            raise self._bad_syntax(token, tokens[-1] if tokens else None, kinds, file)

        parser.errorfunc = fail
        source = SimpleNamespace(token=lambda: next(pending, None), lineno=1, lexpos=0)
        return parser.parse(lexer=source, tracking=self.tracking)

    def _bad_syntax(self, token: Token, last: Token, kinds: list[str], file: Place) -> BadSyntax:
        where, expected = token or last, " or ".join(sorted(set(map(self._describe, kinds))))
        cause = f"expected {expected}, but found {_found(token)}"
        error = BadSyntax(cause, file, where.lineno if where else 1, self.remedy)
        error.offset = token.lexpos if token else last.lexpos + len(last.value) if last else 0
        error.found, error.expected = token and token.value, frozenset(kinds)
        return error

    def _describe(self, kind: str) -> str:
        spellings = {name: repr(text) for text, name in self.keywords.items()}
        known = {"$end": "the end of the text", **spellings, **self.descriptions}
        return known.get(kind, repr(kind) if kind in self.literals else kind.lower())

    @property
    def _kinds(self) -> list[str]:
        return list(dict.fromkeys([*self.tokens, *self.keywords.values()]))

    @cached_property
    def _lexer(self) -> Any:
        # ply orders token functions by line, then by name. These all share a line.
        literals = [(literal, re.escape(literal)) for literal in self.literals]
        patterns = [(None, self.ignore), *self.tokens.items(), *literals, (_STRAY, r"[\s\S]")]
        actions = {
            f"t_{number:03}": _token_action(kind, pattern, self.keywords)
            for number, (kind, pattern) in enumerate(patterns)
        }
        module = _module(tokens=self._kinds, **actions)
        lexer = lex.lex(module=module, reflags=re.UNICODE, errorlog=lex.NullLogger())
        lexer.lexoptimize = True  # Lets a stray character through, for the parser to report.
        return lexer

    @cached_property
    def _parser(self) -> Any:
        return self._build_parser(debug=False, errorlog=yacc.NullLogger())

    def _build_parser(self, **options: Any) -> Any:
        module = _module(
            tokens=self._kinds,
            precedence=list(self.precedence),
            start=str(self.rules[0].__doc__).split()[0],
            p_error=lambda token: None,
            **{f"p_{number:03}": action for number, action in enumerate(self.rules)},
        )
        return yacc.yacc(module=module, write_tables=False, tabmodule=f"{__name__}.none", **options)


def _module(**contents: Any) -> SimpleNamespace:
    return SimpleNamespace(__file__=__file__, **contents)


def _token_action(kind: str | None, pattern: str, keywords: Mapping[str, str]) -> Any:
    @lex.TOKEN(pattern)  # type: ignore[untyped-decorator]
    def action(token: Token) -> Token:
        token.lexer.lineno += token.value.count("\n")
        token.type = keywords.get(token.value, kind)
        return token if kind else None

    return action


def _accepts(parser: Any, kind: str) -> bool:
    """Whether this token could come next. LALR tables also list tokens that fail later."""
    states = list(parser.statestack)
    while (action := parser.action[states[-1]].get(kind)) is not None and action < 0:
        production = parser.productions[-action]
        del states[len(states) - production.len :]
        states.append(parser.goto[states[-1]][production.name])
    return action is not None


def _found(token: Token) -> str:
    if token is None:
        return "the end of the text"
    if token.type == _STRAY and token.value in "\"'“‘":
        return f"a quotation mark, {token.value}, that is not closed"
    return repr(token.value[:LONGEST_QUOTATION])


def _statements(tokens: Iterable[Token]) -> Iterator[list[Token]]:
    statement = []
    for token in tokens:
        statement.append(token)
        if token.type == ".":
            yield statement
            statement = []
    if statement:
        yield statement
