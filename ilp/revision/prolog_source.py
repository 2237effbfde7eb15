"""Prolog source as elements, and edits of it that keep the comments and the layout."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate, count

from ilp.patterns.syntax.edits import Edit, apply
from ilp.patterns.syntax.tree import Source
from ilp.revision.elements import Edits, Element
from ilp.tasks.program import Indicator, indicator
from prolog.calls import CONTROL, NEGATIONS
from prolog.errors import SortalError
from prolog.reading import Operator, Position, SourceTerm, declared_operators, read_program
from prolog.support.grouping import grouped
from prolog.terms import (
    ANONYMOUS,
    Clause,
    Term,
    Var,
    format_indicator,
    format_term,
    quote_atom,
    substitute,
    subterms,
    variables,
)

_COMMENT = r"%[^\n]*|/\*[\s\S]*?\*/"
_COMMA = re.compile(rf"(?:{_COMMENT}|[^,])*+,")
_BIAS = r"(?:%|/\*)\s*:\s*(\{(?:[^{}]|\{[^{}]*+\})*+\})"
_AFTER = re.compile(rf"[ \t]*(?:(?:,|\.|:-)[ \t]*)?({_BIAS}(?:\s*\*/)?)")
_TOKEN = re.compile(rf"""{_COMMENT}|0'(?:\\.|''|.)|(['"`])(?:\\[\s\S]|(?!\1)[^\\])*+\1|\w+""")
_LINE_END = re.compile(r"[ \t]*[,.]?([ \t]*(?:%[^\n]*)?)(?=\n|\Z)")
_COMMENT_LINES = re.compile(r"(?m)(?:^[ \t]*%.*\n)*+\Z")


def name_of(goal: Term) -> str:
    return format_indicator(*indicator(goal))


def is_anonymous(term: Term) -> bool:
    """True for a `_` as it was read, and for any other variable that is marked as unused."""
    return isinstance(term, Var) and term.name.startswith("_")


def is_editable(clause: Element) -> bool:
    """False for a stub, and for a grammar rule, whose text is not its clause."""
    return clause.node is not None and indicator(clause.node.term) != ("-->", 2)


def plain(position: Position) -> Position:
    """A literal without its negation."""
    return position.args[0] if indicator(position.term) in NEGATIONS else position


class PrologText:
    """A clause's node is its `SourceTerm`, and that of a literal or an argument its `Position`."""

    def __init__(self, text: str, file: str, operators: Sequence[Operator] = ()) -> None:
        self.text, self.file, self._source = text, file, Source(file, text)
        self.terms = read_program(text, file, operators=operators)
        self._counts = Counter(name_of(term.clause.head) for term in self.terms if term.clause)
        self._ends = [term.end for term in self.terms]
        self._operators = [*operators, *declared_operators(self.terms)]

    def elements(
        self, revisable: Callable[[Clause], bool], kind_of: Callable[[Term], str | None]
    ) -> list[Element]:
        """The clauses. A literal for which `kind_of` gives None is never revised."""
        found, numbers = [], Counter[str]()
        for index, term in enumerate(self.terms):
            if term.clause is None or not revisable(term.clause):
                continue
            numbers[name := name_of(term.clause.head)] += 1
            head, *body = term.literal_positions
            own = name, numbers[name], self.text[term.start : term.end], term.start, term.end
            clause = Element("clause", *own, term.line, node=term)
            clause.inline = self._before(index) or self._after(head.end)
            for number, position in enumerate(body, 1):
                if kind := kind_of(plain(position).term):
                    self._literal(clause, kind, number, position)
            found.append(clause)
        return found

    def _part(self, parent: Element, kind: str, number: int, at: Position) -> Element:
        place = self.text[at.start : at.end], at.start, at.end, self._source.place(at.start)[0]
        return Element(kind, parent.predicate, number, *place, parent, node=at)

    def _literal(self, clause: Element, kind: str, number: int, position: Position) -> None:
        literal, inner = self._part(clause, kind, number, position), plain(position)
        literal.calls, literal.negated = name_of(inner.term), inner is not position
        literal.inline = self._after(position.end)
        for place, at in enumerate(inner.args, 1):
            argument = self._part(literal, "argument", place, at)
            argument.value = at.term if isinstance(at.term, str | int | float) else None
            argument.inline = self._after(at.end) if at.end < position.end else ""

    def _after(self, end: int) -> str:
        found = _AFTER.match(self.text, end)
        return found[2] if found else ""

    def _before(self, index: int) -> str:
        """An annotation on a line of its own above a clause."""
        gap = self.text[self._ends[index - 1] if index else 0 : self.terms[index].start]
        found = re.findall(rf"\n[ \t]*{_BIAS}", gap if index else "\n" + gap)
        return str(found[-1]) if found else ""

    def edited(self, edits: Edits) -> tuple[list[tuple[str, int]], list[Clause]]:
        """The predicates that some edits change, and all the clauses of the edited text."""
        changed = self._changed(edits)
        old = [self.terms[index].clause for index in changed if index < len(self.terms)]
        new = [clause for clauses in changed.values() for clause in clauses]
        predicates = dict.fromkeys(indicator(c.head) for c in (*old, *new) if c is not None)
        kept = {index: [term.clause] for index, term in enumerate(self.terms) if term.clause}
        in_order = sorted((kept | changed).items())
        return list(predicates), [clause for _, clauses in in_order for clause in clauses]

    def _changed(self, edits: Edits) -> dict[int, list[Clause]]:
        """The clauses that take the place of each term that the edits touch."""
        return {
            index: [t.clause for t in read_program(text, operators=self._operators) if t.clause]
            for index, text in self._pieces(edits)
        }

    def clauses_after(self, each: Sequence[Edits]) -> list[list[Clause]]:
        """The clauses that each set of edits would write, from one reading of them all."""
        texts = ["\n".join(text for _, text in self._pieces(edits)) + "\n" for edits in each]
        ends = list(accumulate(map(len, texts)))
        terms = read_program("".join(texts), operators=self._operators)
        found = grouped((bisect_left(ends, t.end), t.clause) for t in terms if t.clause)
        return [found[number] for number in range(len(each))]

    def rewritten(self, edits: Edits) -> list[tuple[Indicator, int, str]]:
        """Each clause that the edits touch, by predicate and number, with the text in its place.

        Text that replaces no clause has the number 0.
        """
        return [(*self._places.get(at, (("", 0), 0)), text) for at, text in self._pieces(edits)]

    @cached_property
    def _places(self) -> dict[int, tuple[Indicator, int]]:
        heads = grouped(
            (indicator(t.clause.head), at) for at, t in enumerate(self.terms) if t.clause
        )
        return {at: (own, n) for own, each in heads.items() for n, at in enumerate(each, 1)}

    def _pieces(self, edits: Edits) -> Iterator[tuple[int, str]]:
        """The index of each term that the edits touch, and the edited text that ends with it."""
        for index, group in grouped((bisect_left(self._ends, e.end), e) for e in edits).items():
            start = self._ends[index - 1] if index else 0
            end = self._ends[index] if index < len(self._ends) else len(self.text)
            if any(edit.start < start for edit in group):
                raise SortalError("an edit runs over several clauses", self.file)
            moved = (Edit(edit.start - start, edit.end - start, edit.text) for edit in group)
            yield index, apply(self.text[start:end], moved)

    def removal(self, elements: Sequence[Element], declares: bool = True) -> Edits:
        """A predicate that loses its last clause is declared, so that it fails and is no error."""
        edits: list[Edit] = []
        gone = Counter(each.predicate for each in elements if each.kind == "clause")
        for clause in dict.fromkeys(each.clause for each in elements if each.clause.node):
            if clause in elements:
                last = declares and gone.pop(clause.predicate, 0) == self._counts[clause.predicate]
                start = len(self.text[: clause.start].rstrip(" \t"))
                start -= not last and self.text[start - 1 : start] == "\n"
                declared = f":- dynamic {clause.predicate}." if last else ""
                own_line = self.text[clause.end :].partition("\n")[0].strip() == ""
                edits += self._unannotated(clause)
                edits.append(Edit(start if own_line else clause.start, clause.end, declared))
            else:
                edits += self._without(clause, {e.number for e in elements if e.parent is clause})
        return tuple(sorted(edits))

    def _unannotated(self, clause: Element) -> Iterator[Edit]:
        """Remove the annotation above a clause, which would otherwise apply to the next one."""
        index = bisect_left(self._ends, clause.end)
        if annotation := self._before(index):
            colon = self.text.rindex(":", 0, at := self.text.rindex(annotation, 0, clause.start))
            yield Edit(colon, at + len(annotation), "")

    def _without(self, clause: Element, numbers: set[int]) -> Iterator[Edit]:
        head, *body = clause.node.literal_positions
        spans = [self._bracketed(position) for position in body]
        kept = [n for n in range(1, len(body) + 1) if n not in numbers]
        if not kept:
            comments = re.findall(_COMMENT, self.text[head.end : clause.end])
            rest = "".join(f" {each}\n" for each in comments if not re.match(_BIAS, each))
            yield self._new_ending(head.end, clause, "." + rest.removesuffix("\n"))
            return
        gone: set[int] = set()
        for number in numbers:
            start, end = spans[number - 1]
            gone.update(range(start, end))
            if annotation := _AFTER.match(self.text, end):
                gone.update(range(*annotation.span(1)))
            # Each literal takes the comma after it. After the last one kept, the comma before.
            comma = _COMMA.match(self.text, spans[number - 1 - (number > kept[-1])][1])
            assert comma is not None
            gone.add(comma.end() - 1)
        yield self._erased(clause, gone, spans[kept[-1] - 1][1] if len(body) in numbers else None)

    def _erased(self, clause: Element, gone: set[int], stop: int | None) -> Edit:
        """A clause without some characters or the space that they leave, and ending at `stop`."""
        end = clause.end
        marked = "".join("\0" if at in gone else self.text[at] for at in range(clause.start, end))
        if stop is not None:
            marked = f"{marked[: stop - clause.start]}.{marked[stop - clause.start : -1]}"
        text = re.sub(r"\n[ \t]*\0[\0 \t]*(?=\n|\Z)|[ \t]*\0[\0 \t]*(?=\n|\Z)", "", marked)
        text = re.sub(r"\0[\0 \t]*", "", text)
        same = next(
            (n for n, (a, b) in enumerate(zip(text, clause.text, strict=False)) if a != b), 0
        )
        return self._new_ending(clause.start + same, clause, text[same:])

    def _new_ending(self, start: int, clause: Element, text: str) -> Edit:
        """Replace the end of a clause. A final comment must not swallow the rest of its line."""
        last_line = (self.text[clause.start : start] + text).rpartition("\n")[2]
        following = self.text[clause.end :].partition("\n")[0].strip()
        swallows = "%" in last_line and following[:1] not in ("", "%")
        return Edit(start, clause.end, text + "\n" if swallows else text)

    def _bracketed(self, position: Position) -> tuple[int, int]:
        """A literal's place, with the brackets around it."""
        start, end = position.start, position.end
        while (before := self.text[max(0, start - 80) : start]).rstrip().endswith("(") and (
            closing := re.compile(r"\s*\)").match(self.text, end)
        ):
            start, end = start - len(before) + before.rindex("("), closing.end()
        return start, end

    def replacing(self, literals: Sequence[Element], text: str) -> Edits:
        """Put a text in the place of the first of a clause's literals, and remove the others."""
        first, *others = literals
        start, end = self._bracketed(first.node)
        if not others:
            return (Edit(start, end, text),)
        (rest,) = self.removal(others)  # It starts after the first literal, which stays.
        return Edit(start, end, text), rest

    def with_literals(self, element: Element, goals: Iterable[Term]) -> tuple[Edits, str]:
        """The edit that adds literals to a clause or replaces a literal by them, and its title."""
        texts, clause = list(map(literal_text, goals)), element.clause
        text = ", ".join(texts)
        if element is clause:
            return (self._appended(clause, texts),), f"add {text} to {clause.name}"
        edit = Edit(*self._bracketed(element.node), text)
        return (edit,), f"replace {element.brief} with {text} in {clause.name}"

    def _appended(self, clause: Element, texts: Sequence[str]) -> Edit:
        """More literals at the end of a clause, laid out like those before them."""
        head, *body = clause.node.literal_positions
        if not body:
            return Edit(head.end, head.end, " :- " + ", ".join(texts))
        start, end = self._bracketed(body[-1])
        gap = self._gap(start)
        if annotation := _AFTER.match(self.text, end):  # It stays with its literal.
            if annotation.end() >= clause.end:  # It follows the full stop.
                return Edit(start, start, ", ".join([*texts, ""]))
            end = annotation.end() + (annotation[1][0] == "%")
        return Edit(end, end, "".join(gap + text for text in texts))

    def inserted(self, clause: Element, place: int, text: str) -> Edit:
        """A literal that goes after so many of a clause's own."""
        body = clause.node.literal_positions[1:]
        if place == len(body):
            return self._appended(clause, [text])
        start = self._bracketed(body[place])[0]
        return Edit(start, start, text + self._gap(start))

    def _gap(self, start: int) -> str:
        """What divides the literal that starts here from another beside it."""
        indent = self.text[self.text.rfind("\n", 0, start) + 1 : start]
        return ",\n" + indent if indent.isspace() else ", "

    def moved(self, literal: Element, place: int) -> Edits:
        """Put a literal after so many of its clause's. Each keeps its annotation and comment."""
        body, at = literal.clause.node.literal_positions[1:], literal.number - 1
        slots = list(range(min(at, place), max(at + 1, place)))
        others = [slot for slot in slots if slot != at]
        order = [at, *others] if place < at else [*others, at]
        spans = {slot: self._bracketed(body[slot]) for slot in slots}
        notes = {slot: _AFTER.match(self.text, spans[slot][1]) for slot in slots}
        ends = {slot: _LINE_END.match(self.text, spans[slot][1]) for slot in slots}
        comments = {s: found for s, found in ends.items() if found and not notes[s]}
        edits = [Edit(*found.span(1), "") for found in notes.values() if found]
        for slot, new in zip(slots, order, strict=True):
            annotation = f" /*:{found[2]}*/" if (found := notes[new]) else ""
            edits.append(Edit(*spans[slot], self.text[slice(*spans[new])] + annotation))
            if len(comments) == len(slots):
                edits.append(Edit(*comments[slot].span(1), comments[new][1]))
        return tuple(
            sorted(edit for edit in edits if edit.text != self.text[edit.start : edit.end])
        )

    def moved_before(self, clause: Element, other: Element) -> Edits:
        """Put a clause, with the comments above it and on its last line, before another."""
        start, line_end = self._top(clause), _LINE_END.match(self.text, clause.end)
        stop = line_end.end() if line_end else clause.end
        gone = [
            Edit(start - (self.text[start - 1] == "\n"), clause.end, ""),
            Edit(clause.end, stop, ""),
        ]
        return self.preceding(other, self.text[start:stop]), *(e for e in gone if e.start < e.end)

    def preceding(self, clause: Element, text: str) -> Edit:
        """A clause or a directive before another clause and the comments above it."""
        return Edit(self._top(clause), self._top(clause), f"{text}\n")

    def _top(self, clause: Element) -> int:
        """Where the comments just above a clause start. Those of the first may be the file's."""
        index = bisect_left(self._ends, clause.end)
        after = self._ends[index - 1] if index else 0
        line = self.text.rfind("\n", 0, clause.start) + 1
        if index and line <= after:
            return clause.start
        comments = _COMMENT_LINES.search(self.text, after, line)
        return comments.start() if comments and (index or self._before(index)) else line

    def has_comments(self, clause: Element) -> bool:
        line_end = _LINE_END.match(self.text, clause.end)
        own = self.text[self._top(clause) : line_end.end() if line_end else clause.end]
        return any(token[0][0] in "%/" for token in _TOKEN.finditer(own))

    def singletons(self, clause: Element) -> Iterator[Position]:
        """The variables of a clause that occur once, and that Prolog would warn of."""
        parts = [clause.node.position]
        for part in parts:
            parts += part.args
        uses = Counter(part.term for part in parts if isinstance(part.term, Var))
        named = (p for p in parts if isinstance(p.term, Var) and not is_anonymous(p.term))
        return (part for part in named if uses[part.term] == 1)

    def following(self, clause: Element | None, text: str) -> Edit:
        """A new clause after another one, or at the end."""
        if clause is None or clause.node is None:
            gap = "\n" if self.text and not self.text.endswith("\n") else ""
            return Edit(len(self.text), len(self.text), f"{gap}{text}\n")
        rest = re.compile(r"[ \t]*%[^\n]*").match(self.text, clause.end)
        at = rest.end() if rest else clause.end
        return Edit(at, at, "\n" + text)

    def renaming(self, element: Element, name: str, is_member: bool) -> Edits:
        if element.kind != "argument":
            inner = plain(element.node)
            inside = ", ".join(self.text[at.start : at.end] for at in inner.args)
            text = name.rpartition("/")[0] + (f"({inside})" if inside else "")
            return (Edit(inner.start, inner.end, text),)
        if not is_member:
            return (Edit(element.start, element.end, quote_atom(name)),)
        assert element.parent is not None
        new = fresh("Member", variables(element.clause.node.term)).name
        inner, negated = plain(element.parent.node), element.parent.negated
        goal = self.text[inner.start : element.start] + new + self.text[element.end : inner.end]
        shared = f" /*:{element.parent.inline}*/" if element.parent.inline and not negated else ""
        text = f"{goal}{shared}, isa({new}, {quote_atom(name)})"
        return (Edit(inner.start, inner.end, f"({text})" if negated else text),)


def literal_text(goal: Term) -> str:
    text = format_term(goal)
    return f"({text})" if indicator(goal) in CONTROL and indicator(goal) not in NEGATIONS else text


def fresh(stem: str, taken: Container[Term]) -> Var:
    """The first of Stem, Stem2, Stem3 and so on that is not taken."""
    names = (Var(f"{stem}{number}" if number > 1 else stem) for number in count(1))
    return next(name for name in names if name not in taken)


def renamed(terms: tuple[Term, ...], names: dict[Var, Term], beside: Term = ()) -> list[Term]:
    """Induced terms under `names`. Other variables get names that `beside` lacks, or `_`."""
    uses = Counter(part for part in subterms(terms) if isinstance(part, Var))
    for var in (var for var in uses if var not in names and var != ANONYMOUS):
        # A variable is named after its type, unless that was inferred and has no name.
        stem = "Value" if "Arg" in var.name else var.name.rstrip("0123456789")
        taken = {*variables(beside), *names.values()}
        names[var] = fresh(stem, taken) if uses[var] > 1 else ANONYMOUS
    return [substitute(term, names) for term in terms]


def new_variables(clause: Element, edits: Edits) -> set[tuple[int, str]]:
    """The variables that some edits bring into a Prolog clause, each with the clause's offset."""
    if not isinstance(clause.node, SourceTerm):
        return set()
    own = (edit.text for edit in edits if clause.start <= edit.start < clause.end)
    names = {token[0] for text in own for token in _TOKEN.finditer(text) if token[0][0].isupper()}
    return {(clause.start, name) for name in names if Var(name) not in variables(clause.node.term)}


def renamed_apart(parts: Iterable[tuple[Element, Edits]]) -> Iterator[Edit]:
    """Separate edits, each of one clause, renamed so that they have no new variable in common."""
    taken: set[tuple[int, str]] = set()
    for clause, edits in parts:
        own, names = new_variables(clause, edits), {}
        clashes, taken = sorted(own & taken), taken | own
        for at, name in clashes:
            used = {*variables(clause.node.term), *(Var(n) for start, n in taken if start == at)}
            names[name] = fresh(name.rstrip("0123456789"), used).name
            taken.add((at, names[name]))
        yield from (_with_names(edit, names) if names else edit for edit in edits)


def _with_names(edit: Edit, names: dict[str, str]) -> Edit:
    return edit._replace(text=_TOKEN.sub(lambda token: names.get(token[0], token[0]), edit.text))
