"""The theory after some edits, and which of two such repairs is the better."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from math import floor

from ilp.induction.description_length import DescriptionLength
from ilp.patterns.syntax.edits import Edit, apply, shifted
from ilp.revision.elements import Edits, Example, all_elements
from ilp.revision.hill_climbing import Session
from ilp.revision.induction import FEW_EXAMPLES
from ilp.revision.proposals import Proposal
from ilp.revision.repair.ties import Ties
from ilp.revision.theory.screening import Screen
from ilp.tasks.program import Indicator, indicator
from prolog.deadline import DeadlinePassed
from prolog.errors import SortalError
from prolog.terms import Clause, format_indicator

TRUST = 8  # An edit's price is this many times higher at each higher confidence.
USELESS = 1.5  # What a small edit costs more if its clause is then of no use, and could be deleted.
OVERWRITING = 3.0  # What an edit costs more if it loses a clause that was right.
COST_BITS = 2.5  # A unit of cost, against the errors of a repair that is not exact.
VISIT = 40_000  # What Python spends on a node, in inferences.
_REWRITING = ("change_predicate", "change_variable", "change_constant", "swap_arguments", "replace")


@dataclass(frozen=True, eq=False)
class Node:
    steps: tuple[Proposal, ...]  # With those that were made before the search.
    wrong: frozenset[Example]
    error: float
    least_error: float  # Its own, or that of a node before it.
    price: float = 0.0  # The cost of its edits, weighted by confidence.
    surcharge: float = 0.0  # For the edited clauses that no right example needs.
    beside: float = 0.0  # For an old clause that an added one has made useless.
    is_progress: bool = True  # Whether its last edit gave the lowest error yet, or mended a flaw.
    justified: "Node | None" = None  # The last node before it whose edits the examples justify.
    overwrites: Clause | None = None  # The last edit wrote this in the place of a right clause.
    parent: "Node | None" = None
    mends: bool = False  # Whether its last edit mended a flaw of type or direction.

    @property
    def total(self) -> float:
        return self.price + self.surcharge + self.beside


class Repairs:
    """It makes nodes by moving the session to them, and keeps the best."""

    def __init__(
        self,
        session: Session,
        screen: Screen,
        part: Collection[Indicator],
        ignored: Collection[Indicator],
    ) -> None:
        self._session, self._screen, self._rules = session, screen, screen.rules
        rules, (wrong, error) = self._rules, self._errors()
        self.root = self.best = Node(tuple(session.steps), wrong, error, error)
        self._targets = [p for p in rules.above(part) if p in rules.numbers and p not in ignored]
        signs = [rules.expected[n] for target in self._targets for n in rules.numbers[target]]
        self.mdl = DescriptionLength(signs.count("p"), signs.count("f"), literal_bits=COST_BITS)
        clauses = [c for each in part for c in rules.groups.get(format_indicator(*each), ())]
        self._levels = {session.search.drafter.table(e).priority for e in all_elements(clauses)}
        self._work_before = rules.runner.work
        self._given = Counter(clause.text for clause in rules.clauses)
        self._counts = Counter(clause.predicate for clause in rules.clauses if clause.node)
        self._made = {rules.text: self.root}  # The cheapest node with each text.
        self._visits = 0
        self._ties, self._bits = Ties(rules), dict[Node, float]()

    @property
    def work(self) -> int:
        return VISIT * self._visits + self._rules.runner.work - self._work_before

    def price(self, draft: Proposal) -> float:
        """The part of a cost that is under a half only breaks ties."""
        return floor(2 * draft.cost + 1e-9) / 2 * self._trust(draft.confidence)

    def _trust(self, confidence: float) -> float:
        return float(TRUST ** sum(level < confidence for level in self._levels))

    def child(self, node: Node, draft: Proposal, mends: bool = False) -> Node | None:
        """The node after an edit, unless the user rejected it or it was made before for no more.

        An edit that `mends` a flaw of type or direction makes progress if it does no harm.
        """
        price = node.price + self.price(draft)
        self._session.go_to(node.steps)
        try:
            text = apply(self._rules.text, draft.edits)
            if text in self._made and self._made[text].price <= price:
                return None
            self._visits += 1
            if not self._session.attempt(draft):
                return None
            wrong, error = self._errors()
            is_lowest = error < node.least_error - 1e-9
            may_win = self._rank(price, wrong) <= self._rank(self.best.total, self.best.wrong)
            matters = is_lowest or may_win
            if overwrites := self._overwritten(draft) if matters else None:
                price += OVERWRITING * self._trust(draft.confidence)
            surcharge, beside = self._surcharge() if matters else (node.surcharge, 0)
        except DeadlinePassed:
            raise
        except SortalError:  # The edit makes no sense.
            return None
        state = tuple(self._session.steps), wrong, error, min(error, node.least_error)
        justified = node if self._is_justified(node) else node.justified
        is_progress = (is_lowest and surcharge <= node.surcharge) or (
            mends and error < node.error + 1e-9
        )
        child = Node(
            *state, price, surcharge, beside, is_progress, justified, overwrites, node, mends
        )
        if text in self._made and self._made[text].price <= price:
            return None
        self._made[text] = child
        if self._is_justified(child) and self._beats_best(child):
            self.best = child
        return child

    def without_one(self, last: Node) -> Iterator[Node]:
        """New nodes with a node's edits but one, which the later ones may have made needless."""
        node = last.parent
        while node is not None and node.parent is not None:
            current: Node | None = node.parent
            undoing = _inverse(node.steps[-1])
            for step in last.steps[len(node.steps) :]:
                edits, undoing = shifted(step.edits, undoing), shifted(undoing, step.edits)
                if current is None or not edits or not undoing or _renumbers(node.steps[-1], step):
                    break
                text = current.steps[-1].after if current.steps else last.steps[0].before
                if child := self.child(current, replace(step, edits=edits)):
                    yield child
                current = child or self._made.get(apply(text, edits))
            node = node.parent

    def _overwritten(self, draft: Proposal) -> Clause | None:
        """The edited clause, if the old one did no harm and proved positives that this does not.

        Such an edit deletes a clause that was right, because other clauses cover its examples.
        """
        rules, element = self._rules, draft.elements[0].clause
        if element.node is None or draft.operator not in _REWRITING:
            return None
        old: Clause = element.node.clause
        clauses = rules.defined[own := indicator(old.head)]
        if not rules.wrong_with({own: [*clauses, old]}) <= rules.wrong:
            return None
        new = clauses[element.number - 1]
        lost = rules.wrong_with({own: [new]}) - rules.wrong_with({own: [old]})
        return new if any(example.positive for example in lost) else None

    def _surcharge(self) -> tuple[float, float]:
        """For the useless clauses that are new or edited, and for those beside an added one.

        Making a clause fail, or repeat another, is a deletion that leaves a wrong clause. So is
        adding a clause that does the work of an old one.
        """
        rules, table = self._rules, self._session.search.drafter.table
        new = Counter(clause.text for clause in rules.clauses) - self._given
        grown = Counter(c.predicate for c in rules.clauses if c.node) - self._counts
        charges = [0.0, 0.0]
        for text, clause in {each.text: each for each in rules.clauses if each.node}.items():
            if (text in new or clause.predicate in grown) and not rules.trial(
                rules.removal([clause])
            ).breaks:
                own = table(clause)
                charges[text not in new] += (
                    USELESS * self._trust(own.priority) * (own.confidence < 1)
                )
        return charges[0], min(charges[1], USELESS)

    def _is_justified(self, node: Node) -> bool:
        """The edits since the last justified node count as one, which needs all their support."""
        if (last := node.justified) is None:
            return True
        steps = node.steps[len(last.steps) :]
        supports = [step.support for step in steps]
        support = max(supports) if len(self._rules.examples) < FEW_EXAMPLES else sum(supports)
        fixes, breaks = tuple(last.wrong - node.wrong), tuple(node.wrong - last.wrong)
        gain = len(fixes) - len(breaks)
        together = replace(steps[-1], fixes=fixes, breaks=breaks, gain=gain, support=support)
        return gain > 0 and together.is_justified

    def _beats_best(self, node: Node) -> bool:
        """An exact repair beats any other. Among those with errors, description length decides."""
        new, old = self._rank(node.total, node.wrong), self._rank(self.best.total, self.best.wrong)
        return new < old or (new == old and self.bits(node) < self.bits(self.best))

    def _rank(self, price: float, wrong: Collection[Example]) -> tuple[bool, float]:
        missed = sum(example.positive for example in wrong)
        return bool(wrong), self.mdl.bits(price, missed, len(wrong) - missed)

    def bits(self, node: Node) -> float:
        """What breaks ties. Lower is better."""
        if node not in self._bits:
            self._session.go_to(node.steps)
            self._bits[node] = (
                self._ties.bits(self._targets) + sum(s.cost for s in node.steps) / 100
            )
        return self._bits[node]

    def _errors(self) -> tuple[frozenset[Example], float]:
        """The wrong examples of the theory as it stands, and their weight."""
        numbers = self._screen.wrong
        return frozenset(self._rules.examples[n] for n in numbers), self._screen.error(numbers)


def _inverse(step: Proposal) -> Edits:
    """The edits that take a step back."""
    edits, shift = [], 0
    for start, end, text in sorted(step.edits):
        edits.append(Edit(start + shift, start + shift + len(text), step.before[start:end]))
        shift += len(text) - (end - start)
    return tuple(edits)


def _renumbers(earlier: Proposal, later: Proposal) -> bool:
    """Whether the later step's title and elements may be wrong without the earlier one."""
    is_whole = earlier.operator in ("delete", "reorder") and earlier.elements[0].kind == "clause"
    return is_whole and earlier.elements[0].predicate == later.elements[0].predicate
