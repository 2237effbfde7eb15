"""Arguments and options that several commands share."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from prolog.support.files import decoding

Model = Annotated[Path, Argument(help="A learned model, or written Prolog or DIAL rules.")]
Documents = Annotated[Path, Argument(help="A document, or a folder of them.")]
Sorts = Annotated[Path | None, Option(help="A .sorts file or an ontology, which extends WordNet.")]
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
Force = Annotated[
    bool,
    Option("--force", help="Replace a file that is not an earlier output. Never an input."),
]
Seed = Annotated[int, Option(min=0, help="The same input and seed give the same output.")]
_Encoding = Annotated[
    str | None, Option(help="The encoding of files that are not UTF-8, such as latin2.")
]
_Pipeline = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="The spaCy pipeline that parses: an installed one, or a folder. "
        "By default that of the model or the store, or else en_core_web_sm.",
    ),
]


def with_encoding_option(command: Callable[..., None]) -> Callable[..., None]:
    """The command with `--encoding`, which holds for every file that it reads."""

    @wraps(command)
    def decoded(encoding: str | None, **options: Any) -> None:
        with decoding(encoding):
            command(**options)

    return _with_option(decoded, command, "encoding", _Encoding)


def with_pipeline_option(command: Callable[..., None]) -> Callable[..., None]:
    """The command with `--pipeline`, which holds for every text that it parses."""

    @wraps(command)
    def parsing(pipeline: str | None, **options: Any) -> None:
        from case_frames.pipelines import using_pipeline

        with using_pipeline(pipeline):
            command(**options)

    return _with_option(parsing, command, "pipeline", _Pipeline)


def _with_option(
    wrapper: Callable[..., None], command: Callable[..., None], name: str, annotation: object
) -> Callable[..., None]:
    own = signature(command)
    added = Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
    vars(wrapper)["__signature__"] = own.replace(parameters=[*own.parameters.values(), added])
    return wrapper


def listed(names: str) -> list[str]:
    """The names in an option such as `a, b`."""
    return [name.strip() for name in names.split(",") if name.strip()]


def load_plugins(paths: list[Path] | None) -> None:
    for path in paths or ():
        from ilp.patterns.run.plugins import load_plugin

        load_plugin(path)


def task_file(task: Path, out: Path | None) -> Path | None:
    """`out`, if its name makes it a file of the task. A theory may otherwise go beside them."""
    from ilp.tasks.formats.read_task import named_like_a_task_file

    beside = out and out.resolve().parent == (task if task.is_dir() else task.parent).resolve()
    return out if out and beside and named_like_a_task_file(out.resolve()) else None
