"""The elements that read facts directly: words, word classes, sorts, roles and markup."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from case_frames.facts.tokens import split
from case_frames.semantics.structures import MODALITIES, ROLES
from ilp.patterns.compile.clauses import PREFIX, Body, Context, Definition, P, Q, arguments
from ilp.patterns.compile.scope import Scope
from ilp.patterns.facts import TOKEN_FEATURES
from ilp.patterns.syntax.tree import Node, Source
from prolog.errors import SortalError, suggestion
from prolog.terms import Clause, Term, Var, compound

PARTS_OF_SPEECH = (
    *("adj", "adp", "adv", "aux", "cconj", "det", "intj", "noun", "num", "part", "pron"),
    *("propn", "punct", "sconj", "sym", "verb"),
)
MENTION_KINDS = ("name", "nominal", "pronoun", "value", "clause")
TOKEN_TESTS = {
    "Lemma": "lemma",
    "Tag": "tag",
    "Shape": "shape",
    "Dependency": "dependency",
    "Entity": "entity_type",
    "Regex": "text",
}
LONGEST_PHRASE = 60
_X = Var("X")


def token(body: Body, at: Term) -> tuple[Var, Var]:
    """The token at a position, and the position after it."""
    it, after = body.fresh("T"), body.fresh()
    body.add("dial_token", at, it, after)
    body.require_visible(at)
    return it, after


def words(body: Body, at: Term, texts: Sequence[Term], fact: str = "word") -> Term:
    for index, text in enumerate(texts):
        it, at = token(body, body.pass_over(at) if index else at)
        body.add(fact, it, text)
    return at


def tokens_of(node: Node, text: str) -> list[str]:
    if not 0 < len(found := split(text)) <= LONGEST_PHRASE:
        raise node.problem(f"a phrase has from 1 to {LONGEST_PHRASE} tokens, not {len(found)}")
    return found


def is_token_test(body: Body, node: Node) -> bool:
    """Whether an element looks at one token, and so at the first of a phrase in `a & b`."""
    if node.kind == "feature":
        return node.value[1:] in TOKEN_FEATURES
    known = {"name": PARTS_OF_SPEECH, "call": tuple(TOKEN_TESTS)}.get(node.kind, ())
    return node.value in known and node.value not in body.scope.arities


def token_test(body: Body, node: Node, at: Term) -> Term:
    it, after = token(body, at)
    if node.kind == "name":
        body.add("pos", it, node.value)
    elif node.kind == "feature":
        if node.value != "@Any":
            body.add(node.value, at, after)
    elif node.value == "Regex":
        text = body.fresh("X")
        body.add("text", it, text)
        python(body, node, "Matches", [text, regex(body, *arguments(node, 1, 1, '"..."'))], "true")
    else:
        value = body.scope.word(*arguments(node, 1, 1, "value"))
        body.add(TOKEN_TESTS[node.value], it, value if node.value == "Shape" else value.lower())
    return after


def regex(body: Body, node: Node) -> str:
    try:
        return re.compile(body.scope.word(node)).pattern
    except (re.error, OverflowError, RecursionError) as error:
        raise node.problem(f"this is not a regular expression: {error}") from None


def python(body: Body, node: Node, function: str, inputs: Sequence[Term], result: Term) -> None:
    name = f"{PREFIX}python {function}/{len(inputs)}"
    body.context.definitions[name] = Definition(name, len(inputs) + 1, "python", node)
    body.add(name, *inputs, result)


def sort_name(body: Body, node: Node) -> str:
    hierarchy = body.scope.files.knowledge.hierarchy
    if (name := hierarchy.canonical(body.scope.word(node))) not in hierarchy:
        close = body.scope.hint(lambda: hierarchy.suggest(name))
        remedy = close or 'Declare it, and import "mine.sorts";'
        raise node.problem(f"there is no sort {name}", remedy)
    return name


def role_code(body: Body, node: Node) -> str:
    codes = {name.replace(" ", "_"): code for code, name in ROLES.items()}
    name = body.scope.word(node)
    if name not in ROLES and name not in codes:
        remedy = suggestion(name, [*ROLES, *codes]) or f"Use one of {', '.join(codes)}."
        raise node.problem(f"there is no case role {name}", remedy)
    return codes.get(name, name)


def modality_name(body: Body, node: Node) -> str:
    if (name := body.scope.word(node)) not in MODALITIES:
        remedy = suggestion(name, MODALITIES) or f"Use one of {', '.join(MODALITIES)}."
        raise node.problem(f"there is no modality {name}", remedy)
    return name


def _spanning(body: Body, at: Term) -> tuple[Var, Var]:
    """A token, mention or annotated span that starts at a position, and the position after it."""
    body.add("dial_extent", thing := body.fresh("M"), at, after := body.fresh())
    return thing, after


def _exact(body: Body, node: Node, at: Term) -> Term:
    (text,) = arguments(node, 1, 1, '"Text"')
    return words(body, at, tokens_of(text, body.scope.word(text)), "text")


def _sort(body: Body, node: Node, at: Term) -> Term:
    thing, after = _spanning(body, at)
    body.add("isa", thing, sort_name(body, *arguments(node, 1, 1, "sort")))
    return after


def _concept(body: Body, node: Node, at: Term) -> Term:
    word = body.scope.word(*arguments(node, 1, 1, '"word"')).lower()
    hierarchy = body.scope.files.knowledge.hierarchy
    senses = (*hierarchy.senses(word, "n"), *hierarchy.senses(word, "v"))
    if not (senses := (*senses, *([hierarchy.canonical(word)] if word in hierarchy else []))):
        raise node.problem(f"no noun, verb or sort {word!r} is known", "Give its dictionary form.")

    def clauses(name: str) -> Iterator[Clause]:
        for test in (compound("lemma", _X, word), *(compound("isa", _X, s) for s in senses)):
            yield Clause(compound(name, P, Q), (compound("dial_extent", _X, P, Q), test))

    body.add(body.context.helper(node.text, "stored", node, clauses), at, after := body.fresh())
    return after


def _mention(body: Body, node: Node, at: Term) -> Term:
    kind: Term = body.fresh("K")
    for given in arguments(node, 0, 1, "kind"):
        if (kind := body.scope.word(given)) not in MENTION_KINDS:
            raise given.problem(f"no mention is a {kind}", f"Use {', '.join(MENTION_KINDS)}.")
    thing, after = _spanning(body, at)
    body.add("mention_kind", thing, kind)
    return after


def _role(body: Body, node: Node, at: Term) -> Term:
    role, *frame = arguments(node, 1, 2, 'role, "verb" or sort')
    thing, after = _spanning(body, at)
    body.add("role", event := body.fresh("E"), role_code(body, role), thing)
    for verb in frame:
        if verb.kind == "call" and verb.value == "Sort":
            body.add("isa", event, sort_name(body, *arguments(verb, 1, 1, "sort")))
        else:
            body.add("predicate", event, body.scope.word(verb).lower())
    return after


def _label(body: Body, node: Node, at: Term) -> Term:
    thing, after = _spanning(body, at)
    body.add("annotation", thing, body.scope.word(*arguments(node, 1, 1, "label")))
    return after


def _prolog(body: Body, node: Node, at: Term) -> Term:
    predicate = body.scope.word(*arguments(node, 1, 1, "predicate"))
    if (predicate, 2) not in body.scope.prolog:
        remedy = suggestion(predicate, (name for name, _ in body.scope.prolog))
        cause = f"no imported Prolog file defines {predicate}(Doc, Span)"
        raise node.problem(cause, remedy or 'Add import "mine.pl";')
    calls = compound("document", Var("Doc")), compound(predicate, Var("Doc"), _X)
    helper = Body(body.context, [*calls, compound("dial_extent", _X, P, Q)])
    body.add(helper.as_helper(node.text, node, P, Q), at, after := body.fresh())
    return after


def _element(body: Body, node: Node, at: Term) -> Term:
    path, *attribute = arguments(node, 1, 3, '"parent/name", attribute, "value"')
    element, after = body.fresh("E"), body.fresh()
    body.add("dial_element", element, at, after)
    if attribute:
        key, *values = map(body.scope.word, attribute)
        body.add("dial_has", element, key.lower(), values[0] if values else body.fresh("X"))
    for level, name in enumerate(reversed(body.scope.word(path).lower().split("/"))):
        if level:
            body.add("dial_parent", element, element := body.fresh("E"))
        if name != "*":
            body.add("dial_named", element, name)
    return after


def _tag(body: Body, node: Node, at: Term) -> Term:
    name = body.scope.word(*arguments(node, 1, 1, "name")).lower()
    body.add(f"dial_{node.value.lower()}", name, at, after := body.fresh())
    return after


PRIMITIVES: dict[str, Callable[[Body, Node, Term], Term]] = {
    "Exact": _exact,
    "Sort": _sort,
    "Concept": _concept,
    "Mention": _mention,
    "Role": _role,
    "Label": _label,
    "Prolog": _prolog,
    "Element": _element,
    "Open": _tag,
    "Close": _tag,
}


class Phrase(NamedTuple):
    words: tuple[str, ...]  # Its tokens, in lower case.
    node: Node  # In the rule file, or a line of a word list.


def phrases(scope: Scope, name: str, problems: list[SortalError]) -> Iterator[Phrase]:
    for statement in scope.classes[name]:
        for member in statement.node.children:
            try:
                is_phrase = member.kind == "phrase"
                for node in [member] if is_phrase else _file(scope, member, statement.key):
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
    """The definition that matches a class's phrases, given what is hidden."""
    return context.name(f"words {name}")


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
