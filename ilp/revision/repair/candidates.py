"""The edits that the bias allows in a theory as it stands, from the quickest to find."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import chain, islice
from math import inf

from ilp.revision.bias.tables import TableRow, default_rows
from ilp.revision.drafts import Drafter, listing_operator, together
from ilp.revision.elements import Element, Fault
from ilp.revision.operators import OPERATORS
from ilp.revision.operators.climb_descend import MOST_RELATIVES
from ilp.revision.operators.reorder_table import tabling
from ilp.revision.operators.single_literals import MOST_LITERALS, single_clauses
from ilp.revision.proposals import Proposal
from ilp.revision.sites import Site
from ilp.revision.theory.induction import TheoryInducer
from ilp.revision.theory.screening import Screen
from ilp.tasks.program import Indicator, indicator
from prolog.deadline import check_deadline
from prolog.errors import SortalError
from prolog.support.grouping import grouped
from prolog.terms import Clause, format_indicator

BLAMED_EXAMPLES, BLAME_INFERENCES = 12, 400_000
BATCH = 400  # Clauses, times the predicates that they could call.
MOST_CLAUSES = 1000
# These list every edit that they can make. Any other operator may miss one.
EXHAUSTIVE = ("delete", "change_predicate", "change_variable", "swap_arguments", "reorder", "table")
_MOST = {"add_literal": MOST_LITERALS, "climb": MOST_RELATIVES, "descend": MOST_RELATIVES}


class Candidates:
    """Blame divides the clauses into suspects and others, and no edit depends on it."""

    def __init__(
        self,
        drafter: Drafter,
        screen: Screen,
        ignored: Collection[Indicator],
        edited: str | None = None,
    ) -> None:
        """No edit touches or calls an `ignored` predicate. The clause `edited` replaces blame."""
        assert isinstance(drafter.inducer, TheoryInducer)
        self.drafter, self._screen, self._inducer = drafter, screen, drafter.inducer
        self.rules = rules = screen.rules
        self._inducer.vocabulary.avoid(ignored)
        self._wrong = [rules.examples[number] for number in screen.wrong]
        targets = dict.fromkeys(indicator(example.goal or "") for example in self._wrong)
        self.predicates = [each for each in rules.beneath(targets) if each not in ignored]
        self._edited = edited
        self.least_unlisted = inf  # The lowest cost of an edit that may not have been listed.

    @cached_property
    def _blame(self) -> dict[tuple[Element, bool], list[tuple[Fault, bool]]]:
        """The faults of each element, each with whether its example needs other repairs too."""
        sample = self._wrong[:: 1 + len(self._wrong) // BLAMED_EXAMPLES]
        blames = (
            self.rules.blame(sample, BLAME_INFERENCES * (1 + len(self.rules.clauses) // 30))
            if self._edited is None
            else ()
        )
        return grouped((fault[:2], (fault, len(blame) > 1)) for blame in blames for fault in blame)

    @cached_property
    def batches(self) -> list[list[Element]]:
        """The clauses, the most blamed first, in lists whose edits are few enough to compare.

        The first list has only suspects, and may be empty.
        """
        shares = Counter(fault.example for faults in self._blame.values() for fault, _ in faults)
        blame: dict[Element, float] = defaultdict(float)
        for (element, _), faults in self._blame.items():
            blame[element.clause] += sum(1 / shares[fault.example] for fault, _ in faults)
        groups = (self.rules.groups.get(format_indicator(*each), ()) for each in self.predicates)
        clauses = sorted(chain(*groups), key=lambda clause: -blame[clause])
        suspects = [each for each in clauses if blame[each] or each.name == self._edited]
        predicates = len(self._inducer.vocabulary.background) + len(self.rules.defined)
        size = max(2, BATCH // predicates)
        others = [each for each in clauses if each not in suspects]
        return [*(_cut(suspects, size) or [[]]), *_cut(others, size)]

    def _sites(self, element: Element) -> Iterator[Site]:
        """For each direction, and first for the one in which the element is blamed."""
        for generalise in sorted((True, False), key=lambda g: (element, g) not in self._blame):
            faults = self._blame.get((element, generalise), [])
            joint = bool(faults) and all(is_joint for _, is_joint in faults)
            own = [fault for fault, _ in faults] or [Fault(element, generalise, self._wrong[0])]
            yield from self.drafter.sites(own, joint, is_blamed=bool(faults))

    def listed(self, clauses: Sequence[Element], additions: bool) -> list[Proposal]:
        """The edits that need no induction: either those that add a literal, or all the others."""
        found: dict[object, Proposal] = {}
        for element in (each for clause in clauses for each in (clause, *clause.children)):
            check_deadline()
            done: set[object] = set()
            for site in self._sites(element):
                for row in self._rows(site):
                    # A listing operator gives the same edits in either direction.
                    direction = None if listing_operator(row) else site.generalise
                    key = site.element, row, direction
                    if (row.call.name == "add_literal") == additions and key not in done:
                        done.add(key)
                        for draft in self._drafts(site, row):
                            same = found.setdefault(draft.edits, draft)
                            if (draft.confidence, draft.cost) < (same.confidence, same.cost):
                                found[draft.edits] = draft
        return [draft for draft in found.values() if not draft.asks]

    def _rows(self, site: Site) -> list[TableRow]:
        """Of a declared table, the first row that repairs something, or else the first with edits.

        A row that induces may repair something, so none after it is looked at here.
        """
        declared = self.drafter.table(site.element).rows
        if declared is None:
            return [row for row in default_rows() if _is_listed(row)]
        fallback: list[TableRow] = []
        for row in self.drafter.allowed(site, declared):
            edits = [draft.edits for draft in self._drafts(site, row)] if _is_listed(row) else []
            if any(outcome.fixes for _, outcome in self._screen.outcomes(edits)):
                return [row]
            if edits and not fallback:
                fallback = [row]
            if OPERATORS[row.call.name].induces and _may_induce(site, row):
                break
        return fallback

    def _drafts(self, site: Site, row: TableRow) -> list[Proposal]:
        name = row.call.name
        operator = listing_operator(row) or OPERATORS[name].changes
        changes = list(self.drafter.changes(site, row, operator))
        if name == "change_number":
            is_partial = any(isinstance(each.value, int | float) for each in site.arguments)
        else:
            is_partial = len(changes) >= _MOST.get(name, 1)
        if is_partial and name not in EXHAUSTIVE:
            self.least_unlisted = min(self.least_unlisted, self.drafter.bias.cost(name))
        return [self.drafter.draft(site, row, change) for change in changes]

    def mending(self, drafts: Sequence[Proposal]) -> set[Proposal]:
        """Those that leave a clause with fewer flaws of type and direction, and do not delete it.

        With two faults, neither edit may put an example right, but each mends such a flaw.
        """
        flaws = self._inducer.vocabulary.flaws
        clauses = {draft.elements[0].clause for draft in drafts}
        before = {each: flaws(each.node.clause) for each in clauses if each.node}
        own = [draft for draft in drafts if before.get(draft.elements[0].clause)]
        try:
            after = self.rules.source.clauses_after([draft.edits for draft in own]) if own else []
        except SortalError:  # An operator wrote something that is not Prolog.
            check_deadline()
            return set()
        pairs = zip(own, after, strict=True)
        return {
            d for d, new in pairs if len(new) == 1 and flaws(new[0]) < before[d.elements[0].clause]
        }

    def paths(self) -> list[Proposal]:
        found: dict[object, Proposal] = {}
        for site, row in self._allowing("find_path", self.batches[0]):
            if site.is_blamed:
                drafts = (draft for _, draft in self.drafter.drafts(site, row))
                found |= {draft.edits: draft for draft in drafts if draft.edits not in found}
        return list(found.values())

    @cached_property
    def open_predicates(self) -> dict[Indicator, tuple[Site, TableRow]]:
        """Those that may gain a clause, each with the least trusted element that allows it."""
        found: dict[str, tuple[Site, TableRow]] = {}
        for site, row in self._allowing("add_clause", list(chain(*self.batches))):
            if site.generalise and _may_induce(site, row):
                found.setdefault(site.element.calls or site.element.predicate, (site, row))
        named = {format_indicator(*each): each for each in self.predicates}
        return {named[name]: allowing for name, allowing in found.items() if name in named}

    def short_clauses(self) -> Iterator[Clause]:
        """For each predicate that may gain one, those with one literal."""
        words = self._inducer.vocabulary
        heads = filter(None, map(words.own_mode, self.open_predicates))
        return islice((c for head in heads for c in single_clauses(head, words)), MOST_CLAUSES)

    def completing(self, clauses: Sequence[Clause], tabled: Collection[Indicator]) -> Proposal:
        """One proposal that adds all these clauses."""
        drafts = []
        for clause in clauses:
            site, row = self.open_predicates[indicator(clause.head)]
            drafts.append(self.drafter.draft(site, row, self._inducer.adding(clause)))
        row = next(each for each in default_rows() if each.call.name == "table")
        for predicate in (each for each in tabled if each not in self.rules.version.tabled):
            change = tabling(self.rules, format_indicator(*predicate))
            drafts.insert(0, self.drafter.draft(site, row, change))
        return together(drafts, [edit for draft in drafts for edit in draft.edits])

    def _allowing(self, name: str, clauses: Sequence[Element]) -> list[tuple[Site, TableRow]]:
        """The sites whose bias allows an operator, the least trusted first."""
        elements = (each for clause in clauses for each in (clause, *clause.children))
        found = []
        for site in (site for element in elements for site in self._sites(element)):
            rows = self.drafter.allowed_rows(site)
            found += [(site, row) for row in rows if row.call.name == name and not row.asks]
        return sorted(found, key=lambda pair: self.drafter.table(pair[0].element).priority)


def _cut(clauses: list[Element], size: int) -> list[list[Element]]:
    return [clauses[start : start + size] for start in range(0, len(clauses), size)]


def _is_listed(row: TableRow) -> bool:
    operator = OPERATORS[row.call.name]
    return row.call.name == "add_literal" or not (operator.induces or operator.tidies)


def _may_induce(site: Site, row: TableRow) -> bool:
    if row.call.name in ("add_clause", "find_path"):
        return site.element.kind in ("clause", "intermediate") and not site.element.negated
    return row.call.name != "add_literal" or site.element.kind == "clause"
