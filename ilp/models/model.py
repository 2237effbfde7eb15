"""What every kind of model can do. Other code calls these methods, and never tests the kind.

The kinds are Prolog clauses, DIAL rules, a tagger, and the empty model that only analyses.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self, TypeAlias, TypeVar, cast

from case_frames.documents import Annotation, Document
from case_frames.facts.tables import Facts
from case_frames.knowledge import Knowledge
from ilp.extraction.fact_files import Printed, Selection, printed
from ilp.extraction.judge import Count
from ilp.extraction.rows import Extraction
from ilp.models.reasons import Question, Reason
from ilp.tasks.program import PrologProgram
from prolog.errors import SortalError
from prolog.interning import Tables
from prolog.reading import read_program
from prolog.support.files import FilePath
from prolog.support.output_files import write_text
from prolog.terms import Clause, legible

if TYPE_CHECKING:
    from pandas import DataFrame

    from ilp.models.rule_set import RuleSet
    from ilp.patterns import RuleBase
    from ilp.tagging import Tagger

RUNTIME = (Path(__file__).parent / "runtime.pl").read_text(encoding="utf-8")
NO_SLOTS = ":- dynamic slot/4.\n"

Labels: TypeAlias = dict[str, list[Annotation]] | None  # Outside annotations, by document id.
# Given rule labels and a file's text and name, it gives the blocks to append and the new labels.
RuleCopier: TypeAlias = Callable[[Sequence[str], str, str], tuple[list[str], list[str]]]
Editor = TypeVar("Editor")


class RuleRow(NamedTuple):
    slot: str
    rule: str
    kind: str
    strength: float
    right: int | None
    wrong: int | None
    clause: str


class Applied:
    """A model applied to a batch of documents. This base class has facts and extracts nothing."""

    runtime = RUNTIME  # The Prolog that proves `fill/5` from its tables.

    def __init__(self, knowledge: Knowledge, documents: Sequence[Document], labels: Labels) -> None:
        self.knowledge, self.documents, self.labels = knowledge, documents, labels or {}

    @cached_property
    def facts(self) -> Facts:
        """The facts of the documents, with their outside annotations."""
        facts = self.knowledge.facts(self.documents)
        if self.labels:
            named = enumerate(facts.names)
            facts.annotate((n, each) for n, name in named for each in self.labels.get(name, ()))
        return facts

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def extractions(self) -> list[Extraction]:
        return []

    def occurrences(self) -> list[Extraction]:
        """The extractions, and any other occurrences of their fillers that the model finds."""
        return self.extractions()

    def tables(self) -> Tables:
        """The facts that a query can use, in addition to the Prolog that `Model.add_to` gives."""
        return self.facts.tables

    def export(self, selection: Selection) -> Printed:
        """The facts that plain `swipl` needs, with the `runtime`, to prove `fill/5`."""
        tables = self.tables()
        self.facts.provide(selection.predicates)
        return printed(self.facts.without_members(tables), selection)


class Model(ABC):
    """Each kind is a frozen dataclass. The defaults are those of a model that has no rules."""

    text: str
    file: str
    knowledge: Knowledge
    language: ClassVar[str]  # Its name in messages.
    suffix: ClassVar[str]  # The extension of a new model file.
    exports_in_batches: ClassVar[bool] = True  # Whether the exports of two batches can be joined.
    fills_are_facts: ClassVar[bool] = False  # Whether `fill/5` only looks up what `apply` found.

    # What it extracts.

    @property
    def slot_names(self) -> tuple[str, ...]:
        return ()

    @property
    def templates(self) -> tuple[str, ...]:
        """The names of the records that it makes."""
        return ()

    @property
    def single_slots(self) -> frozenset[str]:
        """The slots that take one fill in each document."""
        return frozenset()

    @property
    def repeated_slots(self) -> frozenset[str]:
        """The single slots whose filler was tagged at every occurrence in training."""
        return frozenset()

    @property
    def record_templates(self) -> tuple[str, ...]:
        """The templates whose records hold several fills together."""
        return ()

    def default_count(self, gold: Sequence[Document]) -> Count:
        """How its answers are counted against these labels, unless the user says otherwise."""
        return "one"

    @property
    def needs_facts(self) -> bool:
        """Whether it reads the annotations of an outside tagger."""
        return False

    @property
    def adds_facts(self) -> bool:
        """Whether its Prolog tests facts that only `frames --model` writes."""
        return False

    # Running it.

    def apply(self, documents: Sequence[Document], labels: Labels = None) -> Applied:
        return Applied(self.knowledge, documents, labels)

    def reasons(self, question: Question, labels: Labels) -> list[Reason]:
        """Why it filled the slots of a document as it did."""
        return []

    def candidates(self, facts: Facts) -> dict[str, set[tuple[int, int, int]]]:
        """For each slot that has candidates, the document number, start and end of each."""
        return {}

    def rewriter(self) -> Callable[[Sequence[Document], Labels], list[str]]:
        """A function that gives the texts of documents after the model's edits."""
        raise SortalError("only DIAL rules can rewrite text", self.file)

    def as_annotator(self) -> "Tagger":
        """The tagger that annotates documents when this model is given as `--facts`."""
        remedy = "Extract with these rules, and give the extractions."
        raise SortalError("only a tagger can be given as facts", self.file, remedy=remedy)

    def add_to(self, program: PrologProgram) -> None:
        """Add the Prolog that a query needs."""
        program.add(NO_SLOTS)
        add_runtime(program)

    def with_knowledge(self, knowledge: Knowledge) -> Self:
        return cast(Self, replace(cast(Any, self), knowledge=knowledge))

    def with_pipeline(self, label: str) -> Self:
        """A copy that parses with another pipeline. Its text still records its own."""
        return self.with_knowledge(replace(self.knowledge, pipeline=label))

    # Describing it.

    def rules(self) -> "DataFrame":
        """The columns slot, rule, kind, strength, right, wrong and clause."""
        from pandas import DataFrame

        return DataFrame(list(self.rule_rows()), columns=list(RuleRow._fields))

    def rule_rows(self) -> Iterable[RuleRow]:
        return ()

    def template_rules(self) -> dict[str, list[str]]:
        """The labels of the rules that make the records of each of the `record_templates`."""
        return {}

    def rule_lines(self) -> dict[str, int]:
        """The line of each rule in the model's own file, by label."""
        return {}

    def rule_features(self) -> list[list[str]] | None:
        """For each rule and helper rule, the feature that each condition tests, or "" for none."""
        return None

    def listing(self, most: int) -> str:
        """The first few rules of each slot that have a positive strength, for printing."""
        clauses = self.rules().groupby("slot").head(most)["clause"]
        return "".join(f"{text}\n\n" for text in dict.fromkeys(map(legible, clauses)))

    def summary(self) -> str:
        """The model's size as a noun phrase, such as "12 clauses"."""
        return f"{len({row.rule for row in self.rule_rows()})} clauses"

    # Storing it, and sending it to workers.

    def save(self, path: FilePath) -> None:
        write_text(path, self.text)

    @abstractmethod
    def loader(self) -> Callable[[str], "Model"]:
        """A function that can be pickled, and that rebuilds the model given a path for its file."""

    @property
    def imports(self) -> Mapping[str, str]:
        """The text of each file that the model imports, by name."""
        return {}

    def prolog_files(self) -> list[Path]:
        """The files that SWI-Prolog will open when it loads the model."""
        return []

    @property
    def patterns(self) -> "RuleBase | None":
        """The DIAL rules that it runs, which may call plug-ins and test markup."""
        return None

    # Changing it. This package cannot import learners or revisers, so callers pass them in.

    def editor(
        self, clauses: Callable[["RuleSet"], Editor], patterns: Callable[["RuleBase"], Editor]
    ) -> Editor:
        """Call `clauses` or `patterns` on the model's rules, according to their language."""
        raise SortalError("this model has no rules to revise", self.file)

    def learned_further(
        self, add_rules: Callable[[], "Model"], train: Callable[["Tagger"], "Model"]
    ) -> "Model":
        """The model after more learning: by `train` if it is a tagger, and else by `add_rules`."""
        return add_rules()

    def pipeline_record(self) -> str:
        """Text that records its pipeline in another file of its language."""
        return ""

    def rule_copier(self) -> RuleCopier:
        """A function that writes chosen rules, and all that they need, for another file."""
        raise SortalError("this model has no rules to take", self.file)


def add_runtime(program: PrologProgram, text: str = RUNTIME, called: Sequence[str] = ()) -> None:
    """`called` names the predicates that the runtime calls indirectly, so that they are loaded."""
    clauses = [source.clause for source in read_program(text) if source.clause]
    program.add(text, "runtime.pl", [*clauses, Clause("sortal_ranked", tuple(called))])
