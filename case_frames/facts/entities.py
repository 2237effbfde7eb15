"""`refers_to/2`, and the facts that a collection's vote on its names decides.

The facts of a batch have what each document shows by itself. Queries and files of facts see the
whole collection, and apply its vote.
"""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from case_frames.facts.names import mention_names
from case_frames.semantics.identity import Named, Tally, Vote
from case_frames.semantics.structures import Analysis
from prolog.interning import Indicator, Tables
from prolog.support.grouping import grouped
from prolog.terms import Term
from sorts import Hierarchy

REFERS_TO = "refers_to", 2
VOTED = REFERS_TO, ("isa", 2)


def named_in(analysis: Analysis) -> tuple[Named, ...]:
    pairs = zip(mention_names(analysis), analysis.mentions, strict=True)
    of_entity = grouped((each.entity, (id, each.sorts)) for id, each in pairs if not each.members)
    found = []
    for main, name in analysis.names.items():
        own = dict(of_entity[main])
        guessed = () if name.stated else tuple(id for id in own if own[id] == name.sorts[:1])
        found.append(Named(analysis.document.id, name, tuple(own), guessed))
    return tuple(found)


def references(analysis: Analysis, _: Hierarchy) -> Iterator[tuple[Term, ...]]:
    """The rows of `refers_to/2` in a collection of this one document."""
    named = named_in(analysis)
    atoms = voted_values(REFERS_TO, named, Vote(Tally(named)))
    for id, mention in zip(mention_names(analysis), analysis.mentions, strict=True):
        yield from ((id, entity) for entity in mention.members[:1] or atoms.get(id, ()))


def voted_values(
    key: Indicator, named: Iterable[Named], vote: Vote | None
) -> dict[str, tuple[str, ...]]:
    """The mentions whose facts of a `VOTED` predicate the vote decides, with their values."""
    values: dict[str, tuple[str, ...]] = {}
    for document, name, mentions, guessed in named:
        if key == REFERS_TO:
            atom = (vote.atom(vote.key(name.core, name.form, document)),) if vote else ()
            values |= dict.fromkeys(mentions, atom)
        elif guessed:
            values |= dict.fromkeys(guessed, vote.sorts(name) if vote else ())
    return values


def apply_vote(
    tables: Tables, keys: Iterable[Indicator], named: Sequence[Named], vote: Vote | None
) -> None:
    """Replace the facts that the vote decides. Without a vote, only remove them."""
    for key in keys:
        if key in tables:
            values, rows = voted_values(key, named, vote), tables.rows[key]
            tables.rows[key] = rows[~np.isin(rows[:, 0], tables.symbols.ids(values))]
            tables.add_terms(*key, [(id, each) for id in values for each in values[id]])
