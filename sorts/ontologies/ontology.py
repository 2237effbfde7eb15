"""What every reader of an ontology gives."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from prolog.errors import Place
from prolog.terms import Compound
from sorts.statements import Statement, Subsorts

ONTOLOGY_SUFFIXES = ".owl", ".ttl", ".rdf", ".obo", ".nt", ".rdfs", ".n3", ".turtle", ".skos"
MISSING = "import with no local file: "  # A kind of what is left out, with the IRI after it.
NAMES_IN_A_STATEMENT = 6


@dataclass
class Ontology:
    statements: list[Statement]
    left_out: Counter[str] = field(default_factory=Counter)
    """How many axioms of each kind neither the statements nor the facts express."""
    names: Mapping[str, str] = field(default_factory=dict)
    """The name for each IRI of a class, an individual or a property."""
    assertions: int = 0
    """How many of the facts are asserted, and not only entailed."""
    unmerged: list[Statement] = field(default_factory=list)
    """The axioms of disjointness one by one, each with its own line, if lines were asked for."""
    find_facts: Callable[[], list[Compound]] = list

    @cached_property
    def facts(self) -> list[Compound]:
        """The property assertions, with those that they entail, in a fixed order."""
        return self.find_facts()


def new_sorts(names: Sequence[str], file: Place) -> Iterator[Subsorts]:
    """Declare these alone, which makes them new sorts where WordNet has the same names."""
    for start in range(0, len(names), NAMES_IN_A_STATEMENT):
        yield Subsorts(tuple(names[start : start + NAMES_IN_A_STATEMENT]), file=file)
