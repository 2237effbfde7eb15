"""`sortal learn`: rules from a tagged corpus."""

import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import ilp
from ilp.cli.options import (
    Background,
    Facts,
    Format,
    Plugins,
    Rules,
    Seed,
    Slots,
    Sorts,
    Valency,
    check_out,
    listed,
    load_plugins,
)
from ilp.cli.verifying import ask

if TYPE_CHECKING:
    from ilp.extraction.model import Model


def learn(
    corpus: Annotated[Path, Argument(help="A tagged document, or a folder of them.")],
    out: Annotated[Path, Option(help="The model to write: a Prolog or DIAL file.")],
    learner: Annotated[
        str, Option(help="foil, boost, lp2, bwi, rapier, srv, whisk, crystal, wien or fex.")
    ] = "foil",
    slots: Slots = None,
    sorts: Sorts = None,
    valency: Valency = None,
    background: Background = None,
    rules: Rules = None,
    start: Annotated[
        Path | None, Option(help="Your own rules, which are kept. Only what they miss is learned.")
    ] = None,
    evidence: Annotated[
        str, Option(help="What clauses may test: tokens, frames as well, or sorts too.")
    ] = "sorts",
    template: Annotated[str, Option(help="The name of the template that is filled.")] = "main",
    show: Annotated[int, Option(min=0, help="The clauses to print for each slot.")] = 1,
    schema: Annotated[
        Path | None, Option(help="For fex: a description of the slots, in place of tags.")
    ] = None,
    verify: Annotated[
        int, Option(min=0, help="For fex with --schema: the questions to ask you about each slot.")
    ] = 0,
    precision: Annotated[float | None, Option(help="For fex: the least precision.")] = None,
    recall: Annotated[float | None, Option(help="For fex: the recall to stop at.")] = None,
    facts: Facts = None,
    plugin: Plugins = None,
    format: Format = None,
    seed: Seed = 0,
) -> None:
    """Learn Prolog rules from tagged documents."""
    load_plugins(plugin)
    check_out(out, corpus, sorts, valency, rules, schema, facts, *background or (), *plugin or ())
    check_out(out, start)
    model = (partial(ilp.learn_more, start) if start else ilp.learn)(
        corpus,
        learner=learner,
        slots=listed(slots) if slots else None,
        sorts=sorts,
        valency=valency,
        background=background or (),
        rules=rules,
        evidence=evidence,
        template=template,
        facts=facts,
        format=format,
        seed=seed,
        schema=schema,
        verify=ask if verify else None,
        questions=verify or None,
        precision=precision,
        recall=recall,
    )
    model.save(out)
    print_rules(model, show)
    print(f"Wrote {model.rules()['rule'].nunique()} clauses to {out}", file=sys.stderr)


def print_rules(model: "Model", most: int) -> None:
    from ilp.extraction.model_writing import leading_rules

    for text in leading_rules(model, most):
        print(text, end="\n\n")
