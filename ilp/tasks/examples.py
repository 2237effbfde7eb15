"""Files of examples: Aleph's bare atoms, and Popper's `pos/1` and `neg/1`."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ilp.tasks.program import Indicator, PrologProgram, format_indicators
from prolog.errors import Place, SortalError, suggestion, warn
from prolog.support.files import read_text
from prolog.terms import Compound, String, Term, format_term, variables

_NAME = "[a-z][A-Za-z0-9_]*"
_CONSTANT = f"(?:{_NAME}|0|-?[1-9][0-9]{{0,17}})"
_FLAT = rf"({_NAME})\(({_CONSTANT}(?:,{_CONSTANT})*+)\)"
_FLAT_LINE = re.compile(rf"^(?:(pos|neg)\()?+{_FLAT}(?(1)\))\.$", re.MULTILINE)


@dataclass
class Examples:
    file: Place = None
    atoms: list[Compound] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)

    def add(self, term: Term, line: int) -> None:
        if not isinstance(term, Compound) or term.name == ":-":
            cause = f"{format_term(term):.80} is not an example"
            raise SortalError(cause, self.file, line, "Write a fact with arguments, as in p(a).")
        if variables(term):
            cause = f"the example {format_term(term):.80} has a variable"
            raise SortalError(cause, self.file, line, "Quote a name that starts with a capital.")
        self.atoms.append(term)
        self.lines.append(line)


def bare_examples(program: PrologProgram, file: Path) -> Examples:
    """The examples of a `.f` or `.n` file, and none if there is no such file."""
    if not file.exists():
        return Examples(file)
    text = read_text(file)
    flat = flat_examples(text, file)
    if flat and set(flat) == {""}:
        return flat[""]
    return from_terms(_read(program, text, file), file)


def from_terms(terms: Iterable[Any], file: Place) -> Examples:
    """Examples from `Line-Term` pairs."""
    examples = Examples(file)
    for line, term in (pair.args for pair in terms):
        if not _is_directive(term):
            examples.add(term, line)
    return examples


def signed_examples(program: PrologProgram, file: Path) -> tuple[Examples, Examples]:
    text = read_text(file)
    signs = {"pos": Examples(file), "neg": Examples(file)}
    flat = flat_examples(text, file)
    if flat and "" not in flat:
        signs |= flat
        return signs["pos"], signs["neg"]
    for line, term in (pair.args for pair in _read(program, text, file)):
        if isinstance(term, Compound) and term.name in signs and len(term.args) == 1:
            signs[term.name].add(term.args[0], line)
        elif not _is_directive(term):
            cause = f"{format_term(term):.80} is neither pos(Example) nor neg(Example)"
            raise SortalError(cause, file, line, "Background knowledge belongs in bk.pl.")
    return signs["pos"], signs["neg"]


def flat_examples(text: str, file: Place) -> dict[str, Examples] | None:
    """A fast path, by sign, for a text of one example a line with only names and integers."""
    found = _FLAT_LINE.findall(text)
    if len(found) != text.rstrip("\n").count("\n") + 1:
        return None
    constants = _Constants().__getitem__
    signs = {sign: Examples(file) for sign in {row[0] for row in found}}
    for line, (sign, name, arguments) in enumerate(found, 1):
        examples = signs[sign]
        examples.atoms.append(Compound(name, tuple(map(constants, arguments.split(",")))))
        examples.lines.append(line)
    return signs


class _Constants(dict[str, Term]):
    def __missing__(self, text: str) -> Term:
        return self.setdefault(text, text if text[0].isalpha() else int(text))


def _read(program: PrologProgram, text: str, file: Path) -> Sequence[Any]:
    goal = "sortal_source:read_examples(_Text, Terms, Problem)"
    try:
        answers: Any = program.using("source").solutions(goal, _Text=String(text))
    except SortalError as error:
        raise SortalError(error.cause, file, remedy=error.remedy) from None
    if (problem := answers[0]["Problem"]) != "none":
        raise SortalError(problem.args[1], file, problem.args[0])
    terms: Sequence[Any] = answers[0]["Terms"]
    return terms


def _is_directive(term: Term) -> bool:
    return isinstance(term, Compound) and term.indicator == (":-", 1)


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
    """Choose the predicates to learn, and drop the examples of any other.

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
        others = [(atom, line) for atom, line in rows if atom.indicator not in targets]
        if others and wanted is None:
            subject = "the target is" if len(targets) == 1 else "the targets are"
            cause = f"{subject} {format_indicators(targets)}, so {others[0][0]} is left out"
            more = f", with {len(others) - 1} more" if len(others) > 1 else ""
            warn(cause + more, examples.file, others[0][1])
        examples.atoms = [atom for atom, _ in rows if atom.indicator in targets]
        examples.lines = [line for atom, line in rows if atom.indicator in targets]
    return targets


def sibling(file: Path, name: str) -> Path:
    """The file of that name beside `file`, in whatever letter case it was saved."""
    exact = file.with_name(name)
    others = (path for path in sorted(file.parent.iterdir()) if path.name.lower() == name.lower())
    return exact if exact.exists() else next(others, exact)
