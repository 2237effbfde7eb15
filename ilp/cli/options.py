"""Arguments and options that several commands share, and the check on where they write."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from prolog.errors import SortalError

Model = Annotated[Path, Argument(help="A learned model, or written Prolog or DIAL rules.")]
Documents = Annotated[Path, Argument(help="A document, or a folder of them.")]
Sorts = Annotated[Path | None, Option(help="A .sorts file that extends WordNet.")]
Valency = Annotated[Path | None, Option(help="A valency file, or a folder of VerbNet classes.")]
Format = Annotated[
    str | None,
    Option(
        help="inline, plain (tags are text), brat, conll, jsonl, docbin, xmi, html, xml, "
        "templates or csv. By default each file is recognised."
    ),
]
Facts = Annotated[
    Path | None,
    Option(
        help="A tagger's file, or another tagger's annotations of the documents: "
        "a corpus, or stored extractions."
    ),
]
Plugins = Annotated[
    list[Path] | None,
    Option(help="A Python file that registers conditions and actions. May be repeated."),
]
Slots = Annotated[str | None, Option(help="The slots to learn, as a,b. All by default.")]
Background = Annotated[
    list[Path] | None, Option(help="Your own Prolog, with modes. May be repeated.")
]
Rules = Annotated[Path | None, Option(help="DIAL rules, whose annotations clauses may test.")]
Target = Annotated[str | None, Option(help="The predicate to learn, if a task has several.")]
WordNet = Annotated[bool, Option(help="Put WordNet under the sorts of a task.")]
Jobs = Annotated[
    int | None, Option(min=1, help="Processes at work at once. One for each core by default.")
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Work on the Dask cluster that has this scheduler.")
]
Replace = Annotated[
    bool,
    Option("--replace", help="Make a .db hold only these documents, whatever else it holds now."),
]
Seed = Annotated[int, Option(min=0, help="The same input and seed give the same output.")]


def listed(names: str) -> list[str]:
    """The names in an option such as `a, b`."""
    return [name.strip() for name in names.split(",") if name.strip()]


def load_plugins(paths: list[Path] | None) -> None:
    for path in paths or ():
        from ilp.patterns.plugins import load_plugin

        load_plugin(path)


def check_out(out: Path | None, *inputs: Path | None) -> None:
    """Refuse, before any long work, an output that would replace an input or become one."""
    if out is None:
        return
    if out.is_dir():
        raise SortalError("this is a folder", out, remedy="Give --out the name of a file.")
    for path in filter(None, inputs):
        if out.resolve().is_relative_to(path.resolve()):
            relation = f"is inside the input {path}" if path.is_dir() else "is also an input"
            raise SortalError(f"this output {relation}", out, remedy="Write somewhere else.")
