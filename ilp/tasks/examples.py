"""Files of examples: Aleph's bare atoms, and Popper's `pos/1` and `neg/1`."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ilp.tasks.program import Indicator, PrologProgram, indicator
from prolog.calls import CallGraph
from prolog.deadline import until_deadline
from prolog.errors import Place, SortalError, suggestion, warn
from prolog.support.files import read_text
from prolog.support.grouping import grouped
from prolog.terms import (
    Clause,
    Compound,
    String,
    Term,
    format_indicator,
    format_term,
    subterms,
    variables,
)

MAX_SYNTAX_ERRORS = 20  # With more, a file of examples is refused.

_NAME = "[a-z][A-Za-z0-9_]*"
_CONSTANT = f"(?:{_NAME}|0|-?[1-9][0-9]{{0,17}})"
_FLAT = rf"({_NAME})\(({_CONSTANT}(?:, *+{_CONSTANT})*+)\)"
_FLAT_LINE = re.compile(rf"(?:(pos|neg)\()?+{_FLAT}(?(1)\))\.[ \t]*")
_EMPTY_LINE = re.compile(
    r"[ \t]*(?:%.*|:- ?(?:style_check\(-\w+\)|discontiguous (pos|neg)/1)\. *)?"
)
_LAYOUT = re.compile(r"(?:\s+|%[^\n]*|/\*.*?\*/)*+", re.DOTALL)
_EXAMPLE_LINE = re.compile(r"^[ \t]*(pos|neg)\(", re.MULTILINE)
_LAYOUT_DIRECTIVES = ("discontiguous", "dynamic", "multifile", "style_check", "encoding")


@dataclass
class Examples:
    file: Place = None
    atoms: list[Compound] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    others: list[tuple[Compound, int]] = field(default_factory=list)  # Of no target, with lines.

    def add(self, term: Term, line: int) -> None:
        if not isinstance(term, Compound) or term.name == ":-":
            cause = f"{format_term(term):.80} is not an example"
            raise SortalError(cause, self.file, line, "Write a fact with arguments, as in p(a).")
        if variables(term):
            cause = f"the example {format_term(term):.80} has a variable"
            raise SortalError(cause, self.file, line, "Quote a name that starts with a capital.")
        self.atoms.append(term)
        self.lines.append(line)


def bare_examples(program: PrologProgram, file: Path, sign: str) -> Examples:
    """The examples of a `.f` or `.n` file, and none if there is no such file."""
    if not file.exists():
        return Examples(file)
    text = read_text(file)
    flat = flat_examples(text, file)
    if flat and set(flat) == {""}:
        return flat[""]
    terms, problems = _read(program, text, file)
    for line, message, _, _ in problems:
        raise SortalError(message, file, line)
    return from_terms(terms, file, sign)


def from_terms(terms: Iterable[Any], file: Place, sign: str) -> Examples:
    """Examples from `Line-Term` pairs. A negative one may be written as a denial, `:- p(a)`."""
    examples = Examples(file)
    for line, term in (pair.args for pair in until_deadline(terms)):
        if sign == "neg" and (denied := _denied(term)):
            examples.add(denied, line)
        elif not _skip_directive(term, file, line):
            examples.add(term, line)
    return examples


def _denied(term: Term) -> Compound | None:
    match term:
        case Compound(":-", (Compound() as atom,) | ("false", Compound() as atom)):
            return None if atom.name in (*_LAYOUT_DIRECTIVES, ",") else atom
    return None


def _skip_directive(term: Term, file: Place, line: int) -> bool:
    """Whether the term is a directive. One that could have mattered is reported."""
    if not (isinstance(term, Compound) and term.indicator in ((":-", 1), ("?-", 1))):
        return False
    if indicator(term.args[0])[0] not in _LAYOUT_DIRECTIVES:
        warn(f"{format_term(term):.80} is not run: this file is read for examples", file, line)
    return True


def signed_examples(
    program: PrologProgram, file: Path, background: Collection[Indicator] = ()
) -> tuple[Examples, Examples]:
    """Popper consults its examples, so their file may have other clauses, and bad ones.

    The clauses of the `background` predicates, and of those that they call, join the program.
    """
    text = read_text(file)
    signs = {"pos": Examples(file), "neg": Examples(file)}
    flat = flat_examples(text, file)
    if flat and "" not in flat:
        signs |= flat
        return signs["pos"], signs["neg"]
    others = []
    for line, term in (
        pair.args for pair in until_deadline(_read_past_errors(program, text, file))
    ):
        if isinstance(term, Compound) and term.name in signs and len(term.args) == 1:
            signs[term.name].add(term.args[0], line)
        elif not _skip_directive(term, file, line):
            others.append((line, Clause.from_term(term)))
    if others:
        _take_helpers(program, others, file, background)
    return signs["pos"], signs["neg"]


def _take_helpers(
    program: PrologProgram,
    clauses: Sequence[tuple[int, Clause]],
    file: Path,
    background: Collection[Indicator],
) -> None:
    """Load the clauses that the background needs. Report those that no example needs either."""
    calls = CallGraph(
        (indicator(clause.head), part.indicator)
        for _, clause in clauses
        for part in subterms(clause.body)
        if isinstance(part, Compound)
    )
    missing = [(name, arity) for name, arity, *_ in program.undefined_calls(background)]
    needed = set(calls.reachable([*background, *missing]))
    used = needed | set(calls.reachable([("pos", 1), ("neg", 1)]))
    for predicate, lines in grouped((indicator(c.head), line) for line, c in clauses).items():
        if predicate not in used:
            name = format_indicator(*predicate)
            cause = f"{name} is neither pos/1 nor neg/1, and nothing uses it, so it is ignored"
            more = f", in {len(lines):,} clauses" if len(lines) > 1 else ""
            close = suggestion(name, ["pos/1", "neg/1"])
            warn(f"{cause}{more}. {close}" if close else cause + more, file, lines[0])
    by_line = grouped(
        (n, f"{format_term(c.term)}. ") for n, c in clauses if indicator(c.head) in needed
    )
    if by_line:
        lines_of_text = ("".join(by_line.get(line, ())) for line in range(1, max(by_line) + 1))
        program.add("\n".join(lines_of_text), str(file))


def flat_examples(text: str, file: Place) -> dict[str, Examples] | None:
    """A fast path, by sign, for a text of one example a line with only names and integers."""
    constants = _Constants().__getitem__
    signs: dict[str, Examples] = {}
    for line, row in enumerate(until_deadline(text.rstrip("\n").split("\n")), 1):
        if not (found := _FLAT_LINE.fullmatch(row)):
            if _EMPTY_LINE.fullmatch(row):
                continue
            return None
        sign, name, arguments = found.groups("")
        examples = signs.get(sign) or signs.setdefault(sign, Examples(file))
        examples.atoms.append(Compound(name, tuple(map(constants, arguments.split(",")))))
        examples.lines.append(line)
    return signs


class _Constants(dict[str, Term]):
    def __missing__(self, text: str) -> Term:
        word = text.lstrip()
        return self.setdefault(text, word if word[0].isalpha() else int(word))


def _read(program: PrologProgram, text: str, file: Path) -> tuple[Sequence[Any], Sequence[Any]]:
    goal = "sortal_source:read_examples(_Text, Terms, Problems)"
    try:
        answers: Any = program.using("source").solutions(goal, _Text=String(text))
    except SortalError as error:
        raise type(error)(error.cause, file, remedy=error.remedy) from None
    return answers[0]["Terms"], answers[0]["Problems"]


def _read_past_errors(program: PrologProgram, text: str, file: Path) -> Sequence[Any]:
    """Text with a syntax error is left out, up to its full stop or the next example's line."""
    skipped: list[SortalError] = []
    while True:
        terms, problems = _read(program, text, file)
        if not problems:
            break
        for line, message, start, end in problems:
            start = _LAYOUT.match(text, start).end()  # type: ignore[union-attr]
            example = _EXAMPLE_LINE.search(text, start + 1, end)
            end = example.start() if example else end
            lost = " ".join(text[start:end].split())
            line = min(line, text.count("\n", 0, start) + 1)
            skipped.append(SortalError(f"{message}, so this is left out: {lost:.80}", file, line))
            if len(skipped) > MAX_SYNTAX_ERRORS or not lost:
                raise SortalError(message, file, line, "Is this file in Prolog's syntax?")
            text = text[:start] + re.sub(".", " ", text[start:end]) + text[end:]
    for error in sorted(skipped, key=lambda error: error.line or 0):
        warn(error.cause, error.file, error.line)
    return terms


def choose_targets(known: Sequence[Indicator], wanted: str | None, file: Place) -> list[Indicator]:
    """The predicate that `wanted` names, as `name` or `name/arity`, or else all of them."""
    if wanted is None:
        return list(known)
    for name, arity in known:
        if wanted in (name, f"{name}/{arity}"):
            return [(name, arity)]
    names = [name for name, _ in known]
    remedy = suggestion(wanted, names) or f"Choose from {', '.join(names)}."
    raise SortalError(f"there is no target named {wanted}", file, remedy=remedy)


def predicates_of(examples: Iterable[Compound]) -> list[Indicator]:
    return list(dict.fromkeys([(atom.name, len(atom.args)) for atom in examples]))


def keep_targets(
    positives: Examples, negatives: Examples, heads: Collection[Indicator], wanted: str | None
) -> list[Indicator]:
    """Choose the predicates to learn, and set aside the examples of any other.

    A target has a positive example. It is also one of the declared `heads`, unless none of those
    has one, which is for the caller to report.
    """
    if not positives.atoms:
        raise SortalError("there are no positive examples", positives.file)
    learnable = predicates_of(positives.atoms)
    known = list(dict.fromkeys(learnable + predicates_of(negatives.atoms)))
    if wanted is None:
        targets = [predicate for predicate in learnable if predicate in heads] or learnable
    elif (targets := choose_targets(known, wanted, positives.file))[0] not in learnable:
        raise SortalError(f"there are no positive examples of {wanted}", positives.file)
    for examples in (positives, negatives) if len(known) > len(targets) else ():
        rows = list(zip(examples.atoms, examples.lines, strict=True))
        if wanted is None:
            examples.others = [(atom, line) for atom, line in rows if atom.indicator not in targets]
        examples.atoms = [atom for atom, _ in rows if atom.indicator in targets]
        examples.lines = [line for atom, line in rows if atom.indicator in targets]
    return targets


def sibling(file: Path, name: str) -> Path:
    """The file of that name beside `file`, in whatever letter case it was saved."""
    exact = file.with_name(name)
    others = (path for path in sorted(file.parent.iterdir()) if path.name.lower() == name.lower())
    return exact if exact.exists() else next(others, exact)
