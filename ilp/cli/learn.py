"""`sortal learn`: rules from a tagged corpus."""

import sys
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import ilp
from ilp.cli.options import (
    Background,
    Facts,
    Force,
    Format,
    Plugins,
    Rules,
    Seed,
    Slots,
    Sorts,
    Valency,
    listed,
    load_plugins,
)
from ilp.cli.verification import ask
from prolog.support.output_guard import MODEL, guarded


def _winnow(text: str, default: str | bool = False) -> Any:
    return Option(help=text, show_default=default, rich_help_panel="For winnow")


def learn(
    corpus: Annotated[Path, Argument(help="A tagged document, or a folder of them.")],
    out: Annotated[Path, Option(help="The model to write: Prolog, DIAL or a tagger.")],
    learner: Annotated[
        str | None,
        Option(
            help="foil, boost, lp2, bwi, rapier, srv, whisk, crystal, wien, fex or winnow.",
            show_default="foil",
        ),
    ] = None,
    slots: Slots = None,
    sorts: Sorts = None,
    valency: Valency = None,
    background: Background = None,
    rules: Rules = None,
    start: Annotated[
        Path | None,
        Option(help="Rules to keep, learning only what they miss. Or a tagger to train further."),
    ] = None,
    evidence: Annotated[
        str, Option(help="What clauses may test: tokens, frames as well, or sorts too.")
    ] = "sorts",
    clauses: Annotated[
        int | None, Option(min=1, help="For foil and boost: the most clauses for each slot.")
    ] = None,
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
    strategy: Annotated[
        str | None, _winnow("Tags: triv, iob1, iob2, bie, bia or be.", "bie")
    ] = None,
    combination: Annotated[str | None, _winnow("Feature combination: osb or none.", "osb")] = None,
    classifier: Annotated[
        str | None, _winnow("winnow, or one of scikit-learn's, such as SGDClassifier.", "winnow")
    ] = None,
    without: Annotated[
        str | None,
        _winnow("Leave out some of layout, form, neighbours, syntax, tree, sorts, frames, as a,b."),
    ] = None,
    passes: Annotated[int | None, _winnow("The most passes over the corpus.", "5")] = None,
    incremental: Annotated[bool, _winnow("Learn from each document once, in order.")] = False,
    facts: Facts = None,
    plugin: Plugins = None,
    format: Format = None,
    seed: Seed = 0,
    force: Force = False,
) -> None:
    """Learn rules, or train a tagger, from tagged documents."""
    from ilp.tagging.storage import holds_tagger

    load_plugins(plugin)
    first: Any = start
    if start and holds_tagger(start) and out.exists() and out.samefile(start):
        first, force = ilp.load_model(start), True  # A tagger is trained further in place.
    inputs = corpus, first, sorts, valency, rules, schema, facts, *(background or ())
    given: dict[str, Any] = {
        "learner": learner,
        "strategy": strategy,
        "combination": combination,
        "classifier": classifier,
        "without": without and listed(without),
        "passes": passes,
        "incremental": incremental or None,
    }
    learning = partial(
        partial(ilp.learn_more, first) if first else ilp.learn,
        corpus,
        slots=listed(slots) if slots else None,
        sorts=sorts,
        valency=valency,
        background=background or (),
        rules=rules,
        evidence=evidence,
        clauses=clauses,
        template=template,
        facts=facts,
        format=format,
        seed=seed,
        schema=schema,
        verify=ask if verify else None,
        questions=verify or None,
        precision=precision,
        recall=recall,
        **{name: value for name, value in given.items() if value is not None},
    )
    with guarded(out, MODEL, *inputs, force=force):
        model = learning()
        model.save(out)
    print(model.listing(show), end="")
    print(f"Wrote {model.summary()} to {out}", file=sys.stderr)
