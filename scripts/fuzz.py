"""Fuzz Sortal's own parsers. A crash is any exception but SortalError, or a hang.

    ./run python scripts/fuzz.py [PARSER...] [--seconds 60] [--seed 0] [--out fuzz-crashes]

The seeds are the repository's own files in each language, and the strings of its tests. An input
that reaches a new line joins them. Each distinct crash is shrunk and written to a file.
"""

import argparse
import ast
import re
import signal
import sys
import time
import traceback
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sized
from contextlib import suppress
from pathlib import Path
from random import Random
from types import CodeType
from typing import NamedTuple

from case_frames.documents import Document
from case_frames.inline_tags import passage_names, slot_names, with_tags, without_tags
from case_frames.repair import MARKUP_FORMATS, repaired
from case_frames.repair.tags import is_well_formed
from case_frames.valency import parse_valency
from ilp.patterns import parse_rules
from ilp.revision.bias.language import parse_bias, parse_inline
from ilp.tasks.formats.foil import parse_foil
from prolog.errors import SortalError
from sorts import parse_sorts, wordnet

ROOT = Path(__file__).resolve().parent.parent
PACKAGES = tuple(str(ROOT / name) for name in ("prolog", "sorts", "case_frames", "ilp"))
ACCEPTED, REFUSED = "accepted", "refused"
LONGEST_SEED, LONGEST_INPUT = 600, 60_000  # Characters.
HANG_SECONDS = 3  # Of CPU.
SHRINKING_SECONDS = 2
TOKEN = re.compile(r'"[^"\n]*"|</?\w+>|[@$]?\w+|\s+|:-|->|[<>!=]=|.', re.DOTALL)
BRACKETS = {"(": ")", "[": "]", "{": "}"}
ODD = [
    *("0", "-1", "1.5", "1e999", "9" * 400, "9" * 5000, "0." + "1" * 400, "²", "٣", "nan", "_"),
    *('""', '" "', "''", '"', "'", "“", "\\", "\0", "\ufeff", "\u2028", "\x1c", "\u0301", "İ", "ß"),
    *("😀", "/*", "*/", "//", "%", "\n", "\r", "<!--", "<![CDATA[", "<?", "&#0;", "&#x110000;"),
]


class Hang(BaseException):
    """Not an Exception, so that no parser can catch it."""


def dial(text: str) -> None:
    assert parse_rules(text, files={}).outputs is not None


def bias(text: str) -> None:
    if text.startswith("{") and text.endswith("}"):
        parse_inline(text, "<inline>", 1)
    else:
        parse_bias(text)


def tags(text: str) -> None:
    with_tags(without_tags(Document("d", text), slot_names([text]), passage_names([text])))


def repair(text: str) -> None:
    for format in MARKUP_FORMATS:
        assert is_well_formed(repaired(text, format, slot_names([text]) - {"p", "b"}).xml)


class Parser(NamedTuple):
    read: Callable[[str], object]
    mark: str  # A pattern that every seed has.
    sources: list[str]


PARSERS = {
    "dial": Parser(dial, r":-.*;|= .*;", ["experiments/rules/*", "tests/ilp/patterns/*.py"]),
    "sorts": Parser(parse_sorts, r" [<:] .*\.", ["tests/sorts/*.py", "docs/reference/sorts.md"]),
    "valency": Parser(
        lambda text: parse_valency(text, wordnet()),
        r"(: n\d|->|=|support|version).*\.",
        ["case_frames/english/data/*.valency", "tests/case_frames/test_valency.py"],
    ),
    "bias": Parser(
        bias, r": *[\dI{]|^\{\d|^(class|cost) ", ["tests/ilp/revision/*.py", "docs/**/revision*.md"]
    ),
    "tags": Parser(tags, r"</\w+>", ["ilp/learners/data/demo/*/*", "tests/case_frames/test_*s.py"]),
    "repair": Parser(
        repair, r"<[\w/!?]", ["tests/case_frames/test_repair.py", "tests/*/formats/test_markup.py"]
    ),
    "foil": Parser(
        parse_foil, r"(?m)^\.$|: .*\.$", ["tests/ilp/tasks/test_foil.py", "docs/**/task*.md"]
    ),
}


def seeds(parser: Parser) -> list[str]:
    paths = (path for pattern in parser.sources for path in sorted(ROOT.glob(pattern)))
    found = (text for path in paths for text in passages(path) if re.search(parser.mark, text))
    return list(dict.fromkeys(text for text in found if len(text) <= LONGEST_SEED))


def passages(path: Path) -> list[str]:
    text = path.read_text("utf-8")
    if path.suffix == ".py":
        constants = (node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Constant))
        return [node.value for node in constants if isinstance(node.value, str)]
    if path.suffix == ".md":
        blocks = re.findall(r"^```(\w*)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
        text = "\n".join(block for language, block in blocks if not language)
    return [*text.split("\n\n"), *text.splitlines()]


def kind(token: str) -> str:
    """Tokens of one kind can mostly stand for each other."""
    first = token[0]
    if first.isalnum():
        return "0" if first.isdigit() else "A" if first.isupper() else "a"
    return first if first in '"@$<' and len(token) > 1 else " " if first.isspace() else "."


def groups(tokens: list[str]) -> Iterator[tuple[int, int]]:
    """The bracketed stretches, with any name before them."""
    opened: list[int] = []
    for at, token in enumerate(tokens):
        if token in BRACKETS:
            opened.append(at)
        elif opened and token == BRACKETS[tokens[opened[-1]]]:
            start = opened.pop()
            yield start - (start > 0 and tokens[start - 1].isalnum()), at + 1


class Mutator:
    def __init__(self, texts: list[str], random: Random) -> None:
        self.random = random
        self.pool = [TOKEN.findall(text) for text in texts]
        self.kinds = defaultdict[str, list[str]](list)
        for token in dict.fromkeys(token for tokens in self.pool for token in tokens):
            self.kinds[kind(token)].append(token)

    def text(self) -> str:
        tokens = self.random.choice(self.pool)
        for _ in range(self.random.choice([1, 1, 1, 2, 2, 4])):
            tokens = self.changed(tokens) or ["a"]
        if self.random.random() < 0.01:
            tokens = self.grown(tokens)
        return "".join(tokens)[:LONGEST_INPUT]

    def stretch(self, tokens: list[str]) -> tuple[int, int]:
        if self.random.random() < 0.3 and (bracketed := list(groups(tokens))):
            return self.random.choice(bracketed)
        start = self.random.randrange(len(tokens))
        return start, start + self.random.choice([1, 1, 1, 2, 3, 6])

    def changed(self, tokens: list[str]) -> list[str]:
        choice = self.random.choice
        start, end = self.stretch(tokens)
        other = choice(self.pool)
        borrowed = other[slice(*self.stretch(other))]
        before, own, after = tokens[:start], tokens[start:end], tokens[end:]
        alike = choice(self.kinds[kind(own[0])] or ODD)
        if self.random.random() < 0.1:
            return choice([[*tokens, "\n", *other], before, [*before, *other, *own, *after]])
        replacements = [[], own * 2, borrowed, [*borrowed, " ", *own], [choice(ODD)]]
        replacements += [[alike, *own[1:]], [alike], [choice(tokens)]]
        return [*before, *choice(replacements), *after]

    def grown(self, tokens: list[str]) -> list[str]:
        """A long run, a deep nest, or a chain of copies in which each names the next."""
        times = self.random.choice([30, 300, 1200, 20_000])
        start, end = self.stretch(tokens)
        own, way = tokens[start:end], self.random.randrange(3)
        names = [token for token in tokens if token.isalpha()]
        if way == 0 and names:
            this, following = names[0], self.random.choice(names)
            return [
                {following: f"{this}{n + 1}", this: f"{this}{n}"}.get(token, token)
                for n in range(min(times, LONGEST_INPUT // len("".join(tokens)) // 2))
                for token in [*tokens, "\n"]
            ]
        times = min(times, LONGEST_INPUT // len("".join(own)) // 2)
        middle = own * times if way == 1 else own[:2] * times + own[2:-1] + own[-1:] * times
        return [*tokens[:start], *middle, *tokens[end:]]


def outcome(parser: Parser, text: str) -> str:
    """ACCEPTED, REFUSED, or the kind and the place of a crash."""
    try:
        signal.setitimer(signal.ITIMER_PROF, HANG_SECONDS)
        try:
            parser.read(text)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
    except SortalError:
        return REFUSED
    except (Exception, Hang) as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [f for f in frames if f.filename.startswith(PACKAGES)] or frames
        return f"{type(error).__name__} in {Path(own[-1].filename).stem}.{own[-1].name}"
    return ACCEPTED


def lines_reached() -> set[tuple[CodeType, int]]:
    """A set that grows as Sortal's code runs. Each line is reported once, so it costs nothing."""
    lines, watch = set[tuple[CodeType, int]](), sys.monitoring

    def reached(code: CodeType, line: int) -> object:
        if code.co_filename.startswith(PACKAGES):
            lines.add((code, line))
        return watch.DISABLE

    watch.use_tool_id(watch.COVERAGE_ID, "fuzz")
    watch.register_callback(watch.COVERAGE_ID, watch.events.LINE, reached)
    watch.set_events(watch.COVERAGE_ID, watch.events.LINE)
    return lines


def shrunk(parser: Parser, text: str, crash: str) -> str:
    tokens, deadline = TOKEN.findall(text), time.process_time() + SHRINKING_SECONDS
    size = len(tokens)
    while size := size // 2:
        for at in reversed(range(0, len(tokens), size)):
            fewer = tokens[:at] + tokens[at + size :]
            if time.process_time() < deadline and outcome(parser, "".join(fewer)) == crash:
                tokens = fewer
    return "".join(tokens)


def fuzz(name: str, given: argparse.Namespace, lines: Sized) -> int:
    """The number of distinct crashes."""
    parser, outcomes = PARSERS[name], Counter({ACCEPTED: 0, REFUSED: 0})
    texts = seeds(parser)
    for text in texts:  # This also loads what the parser needs, which is not a hang.
        with suppress(SortalError):
            parser.read(text)
    mutator, deadline = Mutator(texts, Random(given.seed)), time.process_time() + given.seconds
    while time.process_time() < deadline:
        text, known = mutator.text(), len(lines)
        if (answer := outcome(parser, text)) not in outcomes:
            given.out.mkdir(parents=True, exist_ok=True)
            path = given.out / f"{name}-{given.seed}-{len(outcomes) - 1}.txt"
            path.write_text(shrunk(parser, text, answer), "utf-8", newline="")
            print(f"{path}: {answer}", flush=True)
        elif len(lines) > known and len(text) <= LONGEST_SEED:
            mutator.pool.append(TOKEN.findall(text))
        outcomes[answer] += 1
    counts = f"{outcomes.total():,} inputs, {outcomes[ACCEPTED]:,} accepted"
    print(f"{name}: {len(texts)} seeds, {counts}, {len(outcomes) - 2} crashes", flush=True)
    return len(outcomes) - 2


def hang(*_: object) -> None:
    raise Hang


def main() -> None:
    options = argparse.ArgumentParser(description="Fuzz Sortal's own parsers.")
    options.add_argument("parsers", nargs="*", help=f"any of {', '.join(PARSERS)}; by default all")
    options.add_argument("--seconds", type=float, default=60, help="of CPU, for each parser")
    options.add_argument("--seed", type=int, default=0)
    options.add_argument("--out", type=Path, default=Path("fuzz-crashes"), help="for the crashes")
    given = options.parse_args()
    if unknown := set(given.parsers) - set(PARSERS):
        options.error(f"there is no parser called {min(unknown)}")
    warnings.simplefilter("ignore")
    signal.signal(signal.SIGPROF, hang)
    lines = lines_reached()
    crashes = [fuzz(name, given, lines) for name in given.parsers or PARSERS]
    sys.exit(1 if any(crashes) else 0)


if __name__ == "__main__":
    main()
