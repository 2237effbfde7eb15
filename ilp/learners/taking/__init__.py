"""Chosen rules of a model, added to the end of the user's own rule file.

The step from learned rules to an application, in Kluegl et al., "A framework for semi-automatic
development of rule-based information extraction applications" (2009).
"""

from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from ilp.extraction.model import Model, RuleModel
from ilp.extraction.model_reading import load_model, parse_any_model
from ilp.extraction.pattern_model import PatternModel, is_dial
from ilp.learners.taking.dial import dial_addition
from ilp.learners.taking.prolog import prolog_addition
from prolog.errors import SortalError, suggestion
from prolog.files import FilePath, read_text, replacing

if TYPE_CHECKING:
    from pandas import DataFrame

_MARKS = {BOM_UTF8: "utf-8", BOM_UTF16_LE: "utf-16-le", BOM_UTF16_BE: "utf-16-be"}


def take(model: FilePath | Model, rules: str | Iterable[str], into: FilePath) -> "DataFrame":
    """Append rules, named by label or by slot, and all that they need. The file may be new.

    Gives the rows of `Model.rules` that the file has gained. Rules that it has are not repeated.
    """
    model, path = load_model(model), Path(into)
    text = read_text(path) if path.exists() else ""
    labels = _chosen(model, [rules] if isinstance(rules, str) else list(rules))
    more, added = addition(model, labels, text, str(path))
    table = parse_any_model(text + more, str(path)).rules()
    if missing := set(added).difference(table["rule"]):
        cause = f"{min(missing)} would have no effect at the end of this file"
        raise SortalError(cause, path, remedy="Remove end_of_file, or declare its template.")
    if more:
        _append(path, more)
    return table[table["rule"].isin(added)].reset_index(drop=True)


def addition(model: Model, labels: list[str], text: str, file: str) -> tuple[str, list[str]]:
    """What to put after the text of a rule file, and the labels that the new rules have there."""
    _check_language(isinstance(model, PatternModel), text, file)
    if isinstance(model, PatternModel):
        blocks, added = dial_addition(model, labels, text, file)
    else:
        assert isinstance(model, RuleModel)
        blocks, added = prolog_addition(model, labels, text, file)
    gap = "\n" * (2 - text.endswith("\n")) if text else ""
    return (gap + "\n\n".join(blocks) + "\n" if added else ""), added


def _check_language(dial: bool, text: str, file: str) -> None:
    """A file with no rules yet may become either, unless its name says which."""
    blank = all(line.lstrip().startswith("//") for line in text.split("\n") if line.strip())
    undecided = blank and Path(file).suffix.lower() not in (".pl", ".dial")
    if not undecided and is_dial(text, file) != dial:
        ours, theirs = ("DIAL", "Prolog") if dial else ("Prolog", "DIAL")
        remedy = f"Keep them in a {ours} file, or choose a learner that writes {theirs}."
        raise SortalError(f"this file is {theirs}, and the rules are {ours}", file, None, remedy)


def _chosen(model: Model, names: list[str]) -> list[str]:
    table = model.rules()
    known = [*table["rule"], *table["slot"]]
    if not names:
        raise SortalError("no rule is chosen", remedy="Give the labels of rules, or slots.")
    for name in names:
        if name not in known:
            remedy = suggestion(name, known) or "`sortal evaluate --rules` lists the labels."
            raise SortalError(f"there is no rule or slot called {name}", model.file, None, remedy)
    return list(dict.fromkeys(table["rule"][table["rule"].isin(names) | table["slot"].isin(names)]))


def _append(path: Path, text: str) -> None:
    """In the file's own encoding and line ends."""
    data = path.read_bytes() if path.exists() else b""
    plain = "utf-8" if data.decode("utf-8", "ignore").encode() == data else "cp1252"
    encoding = next((name for mark, name in _MARKS.items() if data.startswith(mark)), plain)
    ending = "\r\n" if "\r\n".encode(encoding) in data else "\n"
    try:
        more = text.replace("\n", ending).encode(encoding)
    except UnicodeEncodeError as error:
        cause = f"a rule has {error.object[error.start]!r}, which this file's encoding lacks"
        raise SortalError(cause, path, remedy="Save it as UTF-8 text.") from error
    with replacing(path) as scratch:
        scratch.write_bytes(data + more)
