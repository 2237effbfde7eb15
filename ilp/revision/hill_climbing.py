"""Hill climbing: accept the best proposals, round after round, until none is left.

The loop is Figure 1 of Feldman et al., "A framework for specifying explicit bias for revision of
approximate information extraction rules".
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

from ilp.patterns.syntax.edits import shifted
from ilp.revision.elements import Example, Rules
from ilp.revision.proposals import Proposal
from ilp.revision.search import SHARE, RepairSearch
from prolog.support.grouping import grouped

KEPT = 0.6  # The share of its gain that a proposal must keep after others have been accepted.


class Session(Protocol):
    """What a search needs of the `Reviser` that it works for."""

    rules: Rules
    steps: list[Proposal]
    search: RepairSearch  # For the rules as they now stand.

    @property
    def wrong(self) -> tuple[Example, ...]: ...

    def accept(self, proposal: Proposal) -> None: ...

    def undo(self) -> Proposal | None: ...

    def attempt(self, draft: Proposal) -> bool: ...

    def go_to(self, steps: Sequence[Proposal]) -> None: ...


class HillClimbing:
    """Each step lowers the weight of the wrong examples, or is a deletion that the bias forces.

    There are no more of those than elements at the start, so the loop ends.
    """

    def __init__(self, session: Session) -> None:
        self.session, self.rules = session, session.rules
        self._forced_left = sum(1 + len(clause.children) for clause in self.rules.clauses)

    def run(self, incremental: bool) -> list[Proposal]:
        """Returns the proposals that the bias leaves to the user."""
        done, questions = -1, list[Proposal]()
        while len(self.session.steps) > done:
            done, questions = len(self.session.steps), []
            for examples in self._batches(incremental):
                if pending := [each for each in examples if each in self.rules.wrong]:
                    questions += self._round(pending)
        return list({each.edits: each for each in questions}.values())

    def _batches(self, incremental: bool) -> list[list[Example]]:
        """Each wrong example alone, or those of each slot together."""
        batches = grouped((each if incremental else each.slot, each) for each in self.session.wrong)
        return sorted(batches.values(), key=lambda batch: -len(batch))

    def _round(self, examples: Sequence[Example]) -> list[Proposal]:
        """Accept the best proposal, and then each good one that keeps most of its gain."""
        found = self.session.search.proposals(examples, thorough=False)
        pending = [p for p in found if not p.asks and (p.gain > 0 or self._forced_left > 0)]
        if found and found[0].asks:  # The user's choice comes before a worse repair.
            pending = [p for p in pending if set(p.fixes).isdisjoint(found[0].fixes)]
        best = pending[0] if pending else None
        while pending and best:
            old = pending.pop(0)
            if old.confidence > best.confidence or old.gain < min(best.gain, SHARE * best.gain):
                continue
            still = len(self.rules.wrong.intersection(old.fixes)) >= KEPT * len(old.fixes)
            new = self.session.search.tried(old) if still else None
            if new and new.gain >= min(old.gain, KEPT * old.gain):
                self._forced_left -= new.gain <= 0
                self.session.accept(new)
                # One that adds a variable of the same name waits for the next round.
                apart = (p for p in pending if p.new_variables.isdisjoint(new.new_variables))
                moved = ((p, shifted(p.edits, new.edits + new.refits)) for p in apart)
                pending = [replace(p, edits=edits) for p, edits in moved if edits]
        return [proposal for proposal in found if proposal.asks]
