"""`sortal experiment`: run a plan, and print its tables."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

import ilp
from ilp.cli.options import Force, Jobs, Scheduler
from ilp.cli.reporting import SKIPPED
from ilp.cli.tables import print_table


def experiment(
    plan: Annotated[Path, Argument(help="A TOML plan, or the manifest.json of an experiment.")],
    out: Annotated[
        Path | None, Option(help="The folder of results, PLAN-results by default. It resumes.")
    ] = None,
    path: Annotated[
        list[str] | None, Option(metavar="NAME=PATH", help="What $NAME means. May be repeated.")
    ] = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    retry: Annotated[bool, Option("--retry", help="Run the recorded failures again.")] = False,
    check: Annotated[bool, Option("--check", help="Check the plan, and run nothing.")] = False,
    force: Force = False,
) -> None:
    """Run learners on tasks or corpora, and compare them."""
    from ilp.studies.plans import load_plan
    from ilp.studies.reports import decimals

    if wrong := [entry for entry in path or () if not all(entry.partition("="))]:
        raise BadParameter(f"write NAME=PATH, not {wrong[0]}", param_hint="--path")
    paths = dict(entry.split("=", 1) for entry in path or ())
    if check:
        print(f"The plan is sound, and has {len(load_plan(plan, paths).runs)} runs.")
        return
    result = ilp.experiment(
        plan, out=out, paths=paths, jobs=jobs, scheduler=scheduler, retry=retry, force=force
    )
    print_table(result.summary, decimals)
    if len(result.comparisons):
        print()
        print_table(result.comparisons, decimals)
    failed = int(result.summary["failed"].sum())
    counts = f"{len(result.runs)} runs, {result.reused} reused, {failed} failed"
    print(f"Wrote {result.folder}: {counts}", file=sys.stderr)
    if failed:
        sys.exit(SKIPPED)
