"""Sorts that can have no member and members of disjoint sorts, with the declarations at fault."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import pairwise, product

from prolog.errors import Place, SortalError, counted
from sorts.hierarchy import Hierarchy
from sorts.language import format_name, format_statement
from sorts.statements import Constant, Disjoint, Equivalent, Members, Statement, Subsorts


class SortClash(SortalError):
    """A problem of sorts. Its `chain` has the declarations that show it, one to a line."""

    def __init__(
        self,
        cause: str,
        file: Place = None,
        line: int | None = None,
        chain: Iterable[Statement] = (),
    ) -> None:
        super().__init__(cause, file, line)
        self.chain = tuple(dict.fromkeys(chain))
        self.args = cause, file, line, self.chain

    def __str__(self) -> str:
        steps = [(format_statement(each), _place(each)) for each in self.chain]
        width = max((len(text) for text, _ in steps), default=0)
        lines = (f"    {text:{width}}  % {place}" for text, place in steps)
        return "\n".join([super().__str__(), *lines])


def _place(statement: Statement) -> str:
    if statement.file is None:
        return f"line {statement.line}" if statement.line else "WordNet"
    return f"{statement.file}:{statement.line}" if statement.line else str(statement.file)


def clashes(hierarchy: Hierarchy) -> list[SortalError]:
    """The highest sorts that can have no member, and the members of disjoint sorts."""
    if not hierarchy.disjoint_groups:
        return []
    return [*_empty_sorts(hierarchy, Chains(hierarchy)), *member_clashes(hierarchy)]


def member_clashes(hierarchy: Hierarchy) -> Iterator[SortalError]:
    chains = Chains(hierarchy)
    for member, sorts in hierarchy.members.items() if hierarchy.disjoint_groups else ():
        if pair := hierarchy.clash(sorts):
            own = [next(s for s in sorts if hierarchy.subsumes(side, s)) for side in pair]
            sides = [
                [chains.membership(member, s), *chains.up(s, side)]
                for s, side in zip(own, pair, strict=True)
            ]
            last = max((side[0] for side in sides), key=chains.order)
            cause = f"{format_name(member)} is a member of {_both(pair)}"
            chain = [*sides[0], *sides[1], chains.disjointness(*pair)]
            yield SortClash(cause, last.file, last.line, chain)


def _empty_sorts(hierarchy: Hierarchy, chains: "Chains") -> Iterator[SortClash]:
    """A sort that only WordNet puts below two disjoint sorts is not the user's concern."""
    grouped = {sort for group in hierarchy.disjoint_groups for sort in group}
    for sort, parents in hierarchy.links.items():
        if not (parents[1:] or sort in grouped) or not (pair := hierarchy.clash([sort])):
            continue
        if any(hierarchy.disjoint(parent, parent) for parent in parents):
            continue
        chain = chains.apart(sort, sort)
        written = [each for each in chain if each.file or each.line]
        if sort in grouped or len(written) > 1:
            cause = (
                f"the sort {format_name(sort)} can have no member, as it is a kind of {_both(pair)}"
            )
            if below := len(hierarchy.descendants(sort)):
                cause += f". That holds for {counted(below, 'sort')} below it too"
            own = (
                each
                for each in written
                if isinstance(each, Subsorts) and hierarchy.canonical(each.sorts[0]) == sort
            )
            at = max(own, key=chains.order, default=written[0])
            yield SortClash(cause, at.file, at.line, chain)


def _both(pair: tuple[str, str]) -> str:
    one, other = map(format_name, pair)
    if one == other:
        return f"{one}, which is disjoint from itself"
    return f"both {one} and {other}, which are disjoint"


class Chains:
    """The declarations behind a hierarchy's answers. Each is cut down to the part that matters."""

    def __init__(self, hierarchy: Hierarchy) -> None:
        self.hierarchy = hierarchy

    def up(self, sort: str, general: str) -> list[Statement]:
        """The fewest links from a sort to one above it."""
        paths, queue = {sort: [sort]}, [sort]
        for below in queue:
            for parent in self.hierarchy.parents(below):
                if parent not in paths and self.hierarchy.subsumes(general, parent):
                    paths[parent] = [*paths[below], parent]
                    queue.append(parent)
        chain: list[Statement] = []
        for child, parent in pairwise(paths[general]):
            link = self._written.get(("<", child, parent)) or Subsorts((child,), (parent,))
            assert isinstance(link, Subsorts)
            chain += [link, *self._equivalences(link.sorts + link.parents)]
        return chain

    def membership(self, member: Constant, sort: str) -> Statement:
        return self._written.get((":", member, sort)) or Members((member,), (sort,))

    def disjointness(self, one: str, other: str) -> Statement:
        for each in self.hierarchy.declarations:
            if isinstance(each, Disjoint):
                names = [
                    name for name in each.sorts if self.hierarchy.canonical(name) in (one, other)
                ]
                if names[1:] and {one, other} <= set(map(self.hierarchy.canonical, names)):
                    return Disjoint(tuple(names), file=each.file, line=each.line)
        return Disjoint((one, other))

    def apart(self, one: str, other: str) -> list[Statement]:
        """Why two sorts are disjoint."""
        pair = self.hierarchy.clash([one, other])
        assert pair is not None
        if not self.hierarchy.subsumes(pair[0], one) or not self.hierarchy.subsumes(pair[1], other):
            pair = pair[1], pair[0]
        sides = (
            (next(s for s in order if self.hierarchy.subsumes(side, s)), side)
            for side, order in zip(pair, [(one, other), (other, one)], strict=True)
        )
        disjoint = self.disjointness(*pair)
        assert isinstance(disjoint, Disjoint)
        links = [each for side in sides for each in self.up(*side)]
        return [*links, disjoint, *self._equivalences(disjoint.sorts)]

    def declared(self, statement: Statement) -> Statement:
        """The same statement, with the place where it is written."""
        return self._whole.get(statement, statement)

    def order(self, statement: Statement) -> tuple[int, int]:
        """A key that puts statements in the order in which they were read."""
        return self._files.get(statement.file, -1), statement.line or 0

    def _equivalences(self, names: Iterable[str]) -> list[Statement]:
        found = (
            self._written.get(("=", name, name)) for name in names if name in self.hierarchy.aliases
        )
        return [each for each in found if each]

    @cached_property
    def _files(self) -> dict[Place, int]:
        files = dict.fromkeys(each.file for each in self.hierarchy.declarations)
        return {file: number for number, file in enumerate(files)}

    @cached_property
    def _whole(self) -> dict[Statement, Statement]:
        return {each: each for each in reversed(self.hierarchy.declarations)}

    @cached_property
    def _written(self) -> dict[tuple[str, Constant, str], Statement]:
        """Each link, membership and equivalent name, from the first statement that has it."""
        found: dict[tuple[str, Constant, str], Statement] = {}
        spelt = self.hierarchy.canonical
        for each in reversed(self.hierarchy.declarations):
            match each:
                case Subsorts(sorts, parents):
                    for child, parent in product(sorts, parents):
                        link = Subsorts((child,), (parent,), file=each.file, line=each.line)
                        found["<", spelt(child), spelt(parent)] = link
                case Members(members, sorts):
                    for member, sort in product(members, sorts):
                        one = Members((member,), (sort,), file=each.file, line=each.line)
                        found[":", member, spelt(sort)] = one
                case Equivalent(sorts):
                    found |= {("=", name, name): each for name in sorts}
        return found
