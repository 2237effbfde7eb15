"""`sortal compare`: several learners on one corpus."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import ilp
from ilp.cli.options import Facts, Format, Seed, Sorts, Valency
from ilp.cli.reporting import SKIPPED


def compare(
    corpus: Annotated[Path, Argument(help="A folder of tagged documents.")],
    learners: Annotated[str, Option(help="Those to compare, as a,b.")] = "foil,lp2,bwi,rapier,srv",
    test: Annotated[Path | None, Option(help="Tagged documents to score on.")] = None,
    splits: Annotated[
        int | None, Option(min=1, help="Without --test: random splits, each holding out 30%.")
    ] = None,
    slots: Annotated[str | None, Option(help="The slots to learn, as a,b. All by default.")] = None,
    out: Annotated[
        Path | None, Option(help="A folder that keeps the models and results. It resumes.")
    ] = None,
    sorts: Sorts = None,
    valency: Valency = None,
    background: Annotated[
        list[Path] | None, Option(help="Your own Prolog, with modes. May be repeated.")
    ] = None,
    rules: Annotated[
        Path | None, Option(help="DIAL rules, whose annotations clauses may test.")
    ] = None,
    evidence: Annotated[str | None, Option(help="tokens, frames or sorts, as for learn.")] = None,
    facts: Facts = None,
    format: Format = None,
    jobs: Annotated[int | None, Option(min=1, help="Runs at once. One a core by default.")] = None,
    seed: Seed = 0,
) -> None:
    """Run learners on a corpus, and table their F1, rules, features and time."""
    from ilp.studies.tables import as_text

    table = ilp.compare(
        corpus,
        _names(learners),
        test=test,
        splits=splits,
        slots=_names(slots) if slots else None,
        out=out,
        format=format,
        jobs=jobs,
        seed=seed,
        sorts=sorts,
        valency=valency,
        background=background,
        rules=rules,
        evidence=evidence,
        facts=facts,
    )
    print(as_text(table))
    if table["failed"].any():
        sys.exit(SKIPPED)


def _names(listed: str) -> list[str]:
    return [name.strip() for name in listed.split(",") if name.strip()]
