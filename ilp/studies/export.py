"""One slot of a tagged corpus as a relational task, for any ILP system."""

from pathlib import Path
from typing import Any, cast

import numpy as np

from case_frames.knowledge import Knowledge
from case_frames.pipelines import Choice, with_pipeline
from case_frames.readers import Source, read_corpus
from ilp.learners.examples import slot_examples
from ilp.models.features.modes import LEVELS, ModeBias
from ilp.models.rule_set import vocabulary
from ilp.tasks.formats.read_task import is_task, read_task, read_test
from ilp.tasks.modes import Mode, mode, sort_tests
from ilp.tasks.program import PrologProgram
from ilp.tasks.task import Task
from ilp.tasks.writing import DIALECTS, write_task
from prolog.errors import SortalError, check_choice
from prolog.interning import Ids, Tables
from prolog.support.files import FilePath, with_encoding
from prolog.support.output_files import replacing_files
from prolog.support.output_guard import Kind, guarded
from prolog.terms import Compound

SORTED_TYPES = ("span", "token", "word", "mention", "event")


@with_encoding
@with_pipeline
def corpus_task(
    corpus: Source,
    slot: str,
    *,
    evidence: str = "sorts",
    negatives: int | None = None,
    sorts: FilePath | None = None,
    valency: FilePath | None = None,
    format: str | None = None,
    encoding: str | None = None,
    pipeline: Choice = None,
    seed: int = 0,
) -> Task:
    """The task `slot(Span)`, whose examples are the candidates that `learn` would score.

    `negatives` keeps a random sample of that many wrong candidates. Sorts are `isa/2` facts.
    """
    check_choice("evidence", evidence, LEVELS)
    if negatives is not None and negatives < 0:
        raise SortalError(f"negatives must be 0 or more, not {negatives}")
    documents, (name,) = read_corpus(corpus, format=format, slots=[slot])
    facts = Knowledge().extended(sorts, valency).facts(documents)
    (examples,) = slot_examples(facts, [name])
    if not examples.positive.any():
        raise SortalError(f"no filler of {name} is a candidate", remedy="Tag shorter fillers.")
    modes = ModeBias.up_to(evidence).modes
    modes += sort_tests(SORTED_TYPES if evidence == "sorts" else ())
    program, modes = _background(facts.tables, modes)
    with_arity_one = (name, 1) in vocabulary() or not program.prolog.can_define(name, 1)
    target = f"{name}_slot" if with_arity_one else name
    program.close()

    def atoms(ids: Ids) -> tuple[Compound, ...]:
        return tuple(Compound(target, (facts.symbols.terms[one],)) for one in ids.tolist())

    right, wrong = (examples.candidates.ids[m] for m in (examples.positive, examples.negative))
    kept = np.sort(np.random.default_rng(abs(seed)).permutation(len(wrong))[:negatives])
    head = mode(target, "+span", determinate=True)
    return Task(name, (head,), tuple(modes), atoms(right), atoms(wrong[kept]), program)


def _background(tables: Tables, modes: list[Mode]) -> tuple[PrologProgram, list[Mode]]:
    """The facts that the modes can ask about, and the modes that have any."""
    used = Tables()
    used.symbols = tables.symbols
    wanted = {one.goal.indicator for one in modes} | {("text", 2)}
    used.rows = {key: rows for key, rows in tables.rows.items() if key in wanted and len(rows)}
    for one in modes:
        if one.constants and (rows := used.rows.get(one.goal.indicator)) is not None:
            # The commonest constants go first, for a dialect that can take only some of them.
            column = rows[:, one.places[one.constants[0]]]
            order = np.argsort(-np.bincount(column)[column], kind="stable")
            used.rows[one.goal.indicator] = rows[order]
    program = PrologProgram()
    program.add(":- encoding(utf8).\n" + "".join(used.source()))
    return program, [one for one in modes if one.goal.indicator in used or one.is_threshold]


def export(
    corpus: Source, slot: str | None, to: str, out: FilePath, *, force: bool = False, **options: Any
) -> Path:
    """Write `corpus_task` in the dialect `to`, and return the path to give to that system.

    Without a `slot`, `corpus` is a task in any format, and that task is written.
    """
    check_choice("dialect", to, DIALECTS)
    if slot is None and not is_task(corpus):
        raise SortalError("this is no task, so a slot is needed", remedy="Name it with --slot.")
    with (
        guarded(out, Kind("task", folder=True), corpus, force=force),
        read_task(cast(FilePath, corpus))
        if slot is None
        else corpus_task(corpus, slot, **options) as task,
        replacing_files(out) as draft,
    ):
        return Path(out, write_task(task, draft, to, read_test(task)).relative_to(draft))
