"""Revision of Prolog theories: corrupted student-loan theories, and the promoter theory.

    ./run python experiments/revision_theories.py DATA [loan] [promoters]

DATA holds `revision/student-loan` and `revision/promoters`, from the UCI repository. Test
accuracy comes from running each theory in SWI-Prolog on examples that were not used.
"""

import argparse
import random
import re
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import pandas as pd

import ilp
from ilp.tasks.judging import judge
from prolog import Clause, Compound, Var, format_clause, read_program
from prolog.terms import variables

FAULTS = ("delete clause", "delete literal", "add literal", "add clause", "replace", "number")
TESTS = ("male", "disabled", "unemployed", "filed_for_bankrupcy")
BASES = """
purine, pyrimidine < nucleotide.
a, g : purine.
c, t : pyrimidine.
"""


def loan_task(data: Path, folder: Path) -> list[Clause]:
    """Write the facts and examples as a task, and return the correct theory."""
    apart = ("domain-theory.pl", "no_payment_due.pl")
    facts = (file.read_text() for file in sorted(data.glob("*.pl")) if file.name not in apart)
    (folder / "bk.pl").write_text("\n".join(facts))
    labels = re.findall(r"no_payment_due\((\w+),\s*(pos|neg)\)", (data / apart[1]).read_text())
    (folder / "exs.pl").write_text("".join(f"{sign}(no_payment_due({s})).\n" for s, sign in labels))
    return [source.clause for source in read_program((data / apart[0]).read_text())]


def with_fault(theory: list[Clause], chance: random.Random) -> tuple[list[Clause], str] | None:
    """The theory with one random fault, and the predicate that has it."""
    at, fault = chance.randrange(len(theory)), chance.choice(FAULTS)
    head, body = theory[at].head, list(theory[at].body)
    place, test = chance.randrange(len(body)), Compound(chance.choice(TESTS), head.args[:1])
    numbers = [n for n, argument in enumerate(body[place].args) if isinstance(argument, int)]
    if fault == "delete clause":
        new = []
    elif fault == "add clause":
        new = [
            theory[at],
            Clause(
                Compound(head.name, (head.args[0], *[Var("_")] * (len(head.args) - 1))), (test,)
            ),
        ]
    elif fault == "add literal":
        new = [Clause(head, (*body, test))]
    elif fault == "number" and numbers:
        arguments = list(body[place].args)
        arguments[numbers[0]] += chance.choice([-4, -3, -2, 2, 3, 4])
        body[place] = Compound(body[place].name, tuple(arguments))
        new = [Clause(head, tuple(body))]
    elif fault == "replace" or (fault == "delete literal" and len(body) > 1):
        if not set(variables(body[place])) <= set(variables((head, *body[:place]))):
            return None  # Later literals need what this one binds.
        body[place : place + 1] = [test] * (fault == "replace")
        new = [Clause(head, tuple(body))]
    else:
        return None
    return [*theory[:at], *new, *theory[at + 1 :]], "{}/{}".format(*head.indicator)


def text_of(theory: list[Clause], original: list[Clause]) -> str:
    gone = {c.head.indicator for c in original} - {c.head.indicator for c in theory}
    declarations = [f":- dynamic {name}/{arity}." for name, arity in sorted(gone)]
    return "\n".join([*declarations, *map(format_clause, theory)]) + "\n"


def corrupted(task, correct: list[Clause], seed: int) -> tuple[str, list[str]]:
    """One to four faults, each of which makes the theory worse on the whole data."""
    chance, theory, places, accuracy = random.Random(seed), correct, [], 1.0
    for _ in range(200):  # A theory can be too bad to be made worse.
        if len(places) < 1 + seed % 4 and (found := with_fault(theory, chance)):
            verdict = judge(task, text_of(found[0], correct))
            if verdict.accuracy < accuracy and not verdict.errors:
                theory, accuracy = found[0], verdict.accuracy
                places.append(found[1])
    return text_of(theory, correct), places


def part(task, examples):
    positives = tuple(goal for goal, sign in examples if sign)
    return replace(task, positives=positives, negatives=tuple(g for g, s in examples if not s))


def shuffled(task, seed: int) -> list:
    examples = [(g, True) for g in task.positives] + [(g, False) for g in task.negatives]
    random.Random(seed).shuffle(examples)
    return examples


def suspecting(predicates: list[str], text: str) -> str:
    """A bias that doubts these predicates and the calls to them, and trusts the rest."""
    present = [name for name in dict.fromkeys(predicates) if f"{name.partition('/')[0]}(" in text]
    lines = (f"element in {name} : 0.2.\nliteral of {name} : 0.2.\n" for name in present)
    return "".join(lines) + "element : 0.9.\n"


def revised(task, text: str, bias: str = ""):
    with ilp.reviser("theory.pl", task, text=text) as session:
        session.set_bias(bias)
        return session.run()


def loan(data: Path, folder: Path, seeds: int, show: bool) -> pd.DataFrame:
    correct, rows = loan_task(data / "revision/student-loan", folder), []
    names = sorted({"{}/{}".format(*clause.head.indicator) for clause in correct})
    with ilp.read_task(folder) as task:
        for seed in range(seeds):
            text, places = corrupted(task, correct, seed)
            examples = shuffled(task, seed)
            test = part(task, examples[100:])
            innocent = random.Random(seed).sample(
                [n for n in names if n not in places], len(places)
            )
            biases = {"helpful": suspecting(places, text), "misleading": suspecting(innocent, text)}
            rows.append(("corrupted", 0, judge(test, text).accuracy, 0, 0))
            runs = [(20, "no", ""), (50, "no", ""), (100, "no", "")]
            for size, name, bias in runs + [(100, name, bias) for name, bias in biases.items()]:
                began = time.monotonic()
                result = revised(part(task, examples[:size]), text, bias)
                seconds, accuracy = time.monotonic() - began, judge(test, result.text).accuracy
                rows.append((f"revised, {name} bias", size, accuracy, len(result.steps), seconds))
                if show and (size, name) == (100, "no"):
                    print(seed, places, f"{accuracy:.3f}", [step.title for step in result.steps])
            for size in 20, 50, 100:
                began = time.monotonic()
                theory = ilp.induce(part(task, examples[:size]), timeout=20)
                seconds = time.monotonic() - began
                rows.append(("induced", size, judge(test, theory.text).accuracy, 0, seconds))
    table = pd.DataFrame(rows, columns=["theory", "examples", "accuracy", "edits", "seconds"])
    return table.groupby(["theory", "examples"]).mean()


def promoter_task(data: Path, folder: Path) -> str:
    """Write the sequences as a task, and return the theory in Prolog. There is no position 0."""
    facts, examples = [], []
    for number, line in enumerate((data / "promoters.data").read_text().split("\n")):
        if line.strip():
            sign, _, bases = (part.strip() for part in line.split(","))
            places = [*range(-50, 0), *range(1, 8)]
            facts += [f"base(s{number}, {at}, {b}).\n" for at, b in zip(places, bases, strict=True)]
            examples.append((sign, f"promoter(s{number}).\n"))
    modes = (
        ":- modeh(1, promoter(+sequence)).\n"
        ":- modeb(*, base(+sequence, #position, #nucleotide)).\n"
        ":- modeb(*, base(+sequence, #position, -nucleotide)).\n"
    )
    (folder / "promoter.b").write_text(modes + "".join(facts))
    for suffix, wanted in ("f", "+"), ("n", "-"):
        (folder / f"promoter.{suffix}").write_text("".join(e for s, e in examples if s == wanted))
    (folder / "bases.sorts").write_text(BASES)
    text = re.sub(r"%.*", "", (data / "promoters.theory").read_text())
    clauses = []
    for head, body in re.findall(r"(\w+)\s*:-([^.]*)\.", text):
        tests = [f"base(S, {at}, {b})" for at, b in re.findall(r"p(-\d+)[= ]([acgt])", body)]
        tests = tests or [f"{name}(S)" for name in re.findall(r"\w+", body)]
        clauses.append(f"{head}(S) :- {', '.join(tests)}.\n")
    return "".join(clauses)


def promoters(data: Path, folder: Path, folds: int, show: bool) -> pd.DataFrame:
    text, rows = promoter_task(data / "revision/promoters", folder), []
    with ilp.read_task(folder) as task:
        examples = sorted(shuffled(task, 0), key=lambda example: example[1])
        for fold in range(folds):
            test = part(task, examples[fold::10])
            train = part(task, [each for n, each in enumerate(examples) if n % 10 != fold])
            result, size = revised(train, text), len(examples[fold::10])
            theories = {"original": text, "revised": result.text}
            theories["induced"] = ilp.induce(train, timeout=20).text
            for name, theory in theories.items():
                rows.append((name, size, round(size * (1 - judge(test, theory).accuracy))))
            if show:
                print(fold, rows[-2], [(step.title, step.gain) for step in result.steps])
    table = pd.DataFrame(rows, columns=["theory", "examples", "errors"]).groupby("theory").sum()
    return table.assign(accuracy=1 - table["errors"] / table["examples"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("which", nargs="*", default=["loan", "promoters"])
    parser.add_argument("--seeds", type=int, default=30)
    parser.add_argument("--folds", type=int, default=10, help="Run only the first few of the ten.")
    parser.add_argument("--show", action="store_true", help="Print each revision's edits.")
    options = parser.parse_args()
    for name, run, count in ("loan", loan, options.seeds), ("promoters", promoters, options.folds):
        if name in options.which:
            with tempfile.TemporaryDirectory() as folder:
                print(run(options.data, Path(folder), count, options.show).round(3).to_string())


if __name__ == "__main__":
    main()
