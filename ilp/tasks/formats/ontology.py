"""An ontology as a task: its classes are sorts, its properties are facts, and `pos.txt` and
`neg.txt` name the individuals of a concept."""

from collections import Counter
from collections.abc import Container
from pathlib import Path

from ilp.tasks.examples import Examples, sibling
from ilp.tasks.formats.aleph import declared_task
from ilp.tasks.formats.individuals import Individuals, Row
from ilp.tasks.formats.properties import Properties, unused_name
from ilp.tasks.program import AS_PROLOG, PrologProgram, facts_text
from ilp.tasks.task import Task
from prolog.deadline import reading
from prolog.errors import SortalError, counted, warn
from prolog.support.files import read_text
from prolog.support.grouping import grouped
from prolog.terms import Compound
from sorts import Hierarchy, read_ontology

TARGET = "target"


def read_ontology_task(
    ontology_file: Path,
    program: PrologProgram,
    file: Path,
    hierarchy: Hierarchy | None,
    wanted: str | None,
) -> Task:
    """`file` has the positives. `wanted` is a name for the target."""
    assert hierarchy is not None
    ontology = read_ontology(ontology_file, lines=False)
    tables = dict(grouped((fact.name, fact.args) for fact in ontology.facts))
    predicates = {*tables, *(name for name, _ in hierarchy.signatures)}
    names = {
        iri: name
        for iri, name in ontology.names.items()
        if name not in predicates or name in hierarchy.members or name in hierarchy
    }
    rules = sibling(file, "bk.pl")
    program.record_directives(aleph=True, lines=rules.exists())
    subjects = {str(subject) for rows in tables.values() for subject, _ in rows}
    individuals = Individuals(hierarchy, names, subjects)
    properties = Properties(tables, individuals.names, hierarchy, rules.exists())
    program.add(properties.text(), f"{ontology_file}{AS_PROLOG}")
    if rules.exists():
        program.add(read_text(rules), str(rules))
    positives, negatives = _examples(individuals, file, wanted, tables)
    if any(a not in individuals.names for e in positives.atoms + negatives.atoms for a in e.args):
        # The examples are classes, as in most OBO files. Each class then stands for a member.
        classes = [(sort, sort) for sort in hierarchy.own_sorts if sort not in individuals.names]
        program.add(":- multifile isa/2.\n" + facts_text("isa", 2, classes), "the classes")
    folders = file.resolve().parents
    name = ontology_file.stem if folders[0].name.isdigit() else folders[0].name
    return declared_task(
        program, name, positives, negatives, hierarchy, None, file, properties.modes
    )


def _examples(
    individuals: Individuals, file: Path, wanted: str | None, properties: Container[str]
) -> list[Examples]:
    files = file, sibling(file, "neg.txt")
    sides: list[dict[Row, int]] = []
    for each in files:
        with reading(each):
            sides.append(individuals.rows(each) if each.exists() else {})
    if not sides[0]:
        raise SortalError("there are no positive examples", file, remedy="Name one on each line.")
    arity = Counter(map(len, sides[0])).most_common(1)[0][0]
    for each, rows in zip(files, sides, strict=True):
        for row in (row for row in rows if len(row) != arity):
            cause = f"this line names {counted(len(row), 'individual')}, but most name {arity}"
            raise SortalError(cause, each, rows[row], "Put one example on each line.")
    if both := [row for row in sides[1] if row in sides[0]]:
        named, line = " ".join(map(str, both[0])), sides[0][both[0]]
        cause = f"{named} is also a positive example, at line {line} of {file.name}"
        more = f", and so are {len(both) - 1} more" if both[1:] else ""
        warn(f"{cause}{more}, so no theory can be right about all", files[1], sides[1][both[0]])
    name = unused_name(TARGET, properties if arity == 2 else ())
    name = wanted.removesuffix(f"/{arity}") if wanted else name
    return [
        Examples(each, [Compound(name, row) for row in rows], list(rows.values()))
        for each, rows in zip(files, sides, strict=True)
    ]
