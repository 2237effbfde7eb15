"""Word classes: a table of phrases for each length, and one clause that reads it."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ilp.patterns.compile.clauses import PREFIX, Body, Context, Definition, arguments
from ilp.patterns.compile.primitives import tokens_of, words
from ilp.patterns.compile.scope import Scope
from ilp.patterns.syntax.tree import Node, Source
from prolog.errors import SortalError
from prolog.terms import Term


class Phrase(NamedTuple):
    words: tuple[str, ...]  # Its tokens, in lower case.
    node: Node  # In the rule file, or a line of a word list.


def phrases(scope: Scope, name: str, problems: list[SortalError]) -> Iterator[Phrase]:
    for statement in scope.classes[name]:
        for member in statement.node.children:
            try:
                listed = (
                    [member] if member.kind == "phrase" else _file(scope, member, statement.key)
                )
                for node in listed:
                    yield Phrase(tuple(word.lower() for word in tokens_of(node, node.value)), node)
            except SortalError as error:
                problems.append(error)


def _file(scope: Scope, call: Node, beside: str) -> Iterator[Node]:
    """One phrase a line. Empty lines and comments are left out."""
    if call.value != "file":
        raise call.problem("this is not a phrase", 'Write a word, a "string" or file("words.txt").')
    _, (text, path) = scope.files.read(arguments(call, 1, 1, '"words.txt"')[0], beside)
    source, at = Source(path, text), 0
    for line in text.split("\n"):
        if line.strip() and not line.lstrip().startswith("//"):
            yield Node("phrase", line.strip(), (), source, at, at + len(line))
        at += len(line) + 1


def class_name(context: Context, name: str) -> str:
    """The definition that matches a class's phrases in this view."""
    return f"{PREFIX}words {name}" + "".join(f" hiding {node.text}" for node in context.hidden)


def compile_class(context: Context, name: str) -> None:
    by_length: dict[int, dict[tuple[Term, ...], None]] = defaultdict(dict)
    for phrase in phrases(context.scope, name, context.problems):
        by_length[len(phrase.words)][phrase.words] = None
    origin, own, clauses = context.scope.classes[name][0].node, class_name(context, name), []
    for length, rows in sorted(by_length.items()):
        table = f"{PREFIX}phrases {name}/{length}"
        context.definitions[table] = Definition(table, length, "facts", origin, rows=tuple(rows))
        body, start = Body.opening(context)
        texts = [body.fresh("W") for _ in range(length)]
        end = words(body, start, texts)
        body.add(table, *texts)
        clauses.append(body.clause(own, start, end))
    context.definitions[own] = Definition(own, 2, "stored", origin, tuple(clauses))
