"""`sortal compare`: several learners on one corpus."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import ilp
from ilp.cli.options import (
    Background,
    Facts,
    Force,
    Format,
    Jobs,
    Rules,
    Scheduler,
    Seed,
    Slots,
    Sorts,
    Valency,
    listed,
)
from ilp.cli.reporting import SKIPPED
from ilp.cli.tables import print_table


def compare(
    corpus: Annotated[Path, Argument(help="A folder of tagged documents.")],
    learners: Annotated[str, Option(help="Those to compare, as a,b.")] = "foil,lp2,bwi,rapier,srv",
    test: Annotated[Path | None, Option(help="Tagged documents to score on.")] = None,
    splits: Annotated[
        int | None, Option(min=1, help="Without --test: random splits, each holding out 30%.")
    ] = None,
    slots: Slots = None,
    out: Annotated[
        Path | None, Option(help="A folder that keeps the models and results. It resumes.")
    ] = None,
    sorts: Sorts = None,
    valency: Valency = None,
    background: Background = None,
    rules: Rules = None,
    evidence: Annotated[str | None, Option(help="tokens, frames or sorts, as for learn.")] = None,
    facts: Facts = None,
    format: Format = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    seed: Seed = 0,
    force: Force = False,
) -> None:
    """Run learners on a corpus, and table their F1, rules, features and time."""
    from ilp.studies.reports import decimals

    table = ilp.compare(
        corpus,
        listed(learners),
        test=test,
        splits=splits,
        slots=listed(slots) if slots else None,
        out=out,
        format=format,
        jobs=jobs,
        scheduler=scheduler,
        seed=seed,
        force=force,
        sorts=sorts,
        valency=valency,
        background=background,
        rules=rules,
        evidence=evidence,
        facts=facts,
    )
    print_table(table, decimals)
    if table["failed"].any():
        sys.exit(SKIPPED)
