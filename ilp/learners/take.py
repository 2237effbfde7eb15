"""Chosen rules of a model, added to the end of the user's own rule file.

The step from learned rules to an application, in Kluegl et al., "A framework for semi-automatic
development of rule-based information extraction applications" (2009).
"""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from case_frames.pipelines import label_to_record, same_pipeline
from ilp.models.load_model import check_same_language, load_model, parse_any_model
from ilp.models.model import Model
from prolog.errors import SortalError, suggestion, warn
from prolog.support.files import FilePath, read_text
from prolog.support.output_files import write_edited

if TYPE_CHECKING:
    from pandas import DataFrame


def take(model: FilePath | Model, rules: str | Iterable[str], into: FilePath) -> "DataFrame":
    """Append rules, named by label, slot or template, and all that they need. The file may be new.

    Gives the rows of `Model.rules` that the file has gained. Rules that it has are not repeated.
    """
    model, path = load_model(model), Path(into)
    text = read_text(path) if path.exists() else ""
    names = [rules] if isinstance(rules, str) else list(rules)
    more, added = addition(model, names, text, str(path))
    whole = parse_any_model(text + more, str(path))
    table = whole.rules()
    if more and not same_pipeline(model.knowledge.pipeline, whole.knowledge.pipeline):
        theirs, ours = (label_to_record(each.knowledge.pipeline) for each in (model, whole))
        warn(f"the rules were learned with the pipeline {theirs}, and this file uses {ours}", path)
    if missing := set(added).difference(table["rule"]):
        cause = f"{min(missing)} would have no effect at the end of this file"
        raise SortalError(cause, path, remedy="Remove end_of_file, or declare its template.")
    if more:
        write_edited(path, text + more, path)
    return table[table["rule"].isin(added)].reset_index(drop=True)


def addition(model: Model, names: list[str], text: str, file: str) -> tuple[str, list[str]]:
    """What to put after the text of a rule file, and the labels that the new rules have there."""
    copier, labels = model.rule_copier(), _chosen(model, names)
    check_same_language(model, text, file)
    blocks, added = copier(labels, text, file)
    if added and not text.strip() and not same_pipeline(model.knowledge.pipeline, ""):
        blocks.append(model.pipeline_record())
    gap = "\n" * (2 - text.endswith("\n")) if text else ""
    return (gap + "\n\n".join(blocks) + "\n" if added else ""), added


def _chosen(model: Model, names: list[str]) -> list[str]:
    table, templates = model.rules(), model.template_rules()
    known = [*table["rule"], *table["slot"], *templates]
    if not names:
        raise SortalError(
            "no rule is chosen", remedy="Give the labels of rules, or slots or templates."
        )
    for name in names:
        if name not in known:
            remedy = suggestion(name, known) or "`sortal evaluate --by-rule` lists the labels."
            raise SortalError(
                f"there is no rule, slot or template called {name}", model.file, None, remedy
            )
    labels = [*names, *(label for name in names for label in templates.get(name, ()))]
    return list(
        dict.fromkeys(table["rule"][table["rule"].isin(labels) | table["slot"].isin(names)])
    )
