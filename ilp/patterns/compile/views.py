"""Views. A hidden token matches nothing, and may stand between any two elements."""

from collections.abc import Iterator

from ilp.patterns.compile.clauses import PREFIX, Body, Context
from prolog.terms import Clause, Term, Var, compound

_P, _Q, _R = Var("P"), Var("Q"), Var("R")


def hidden_name(context: Context) -> str:
    """The matches of what the view hides. The block's compiler defines it."""
    return f"{PREFIX}hidden " + " | ".join(node.text for node in context.hidden)


def covered(context: Context, position: Term) -> Term:
    """The goal that the token at a position is hidden."""

    def clauses(name: str) -> Iterator[Clause]:
        body = compound(hidden_name(context), _Q, _R), compound("dial_between", _Q, _P, _R)
        yield Clause(compound(name, _P), body)

    return compound(context.helper("covered", "stored", context.hidden[0], clauses), position)


def pass_over(body: Body, at: Term) -> Term:
    """The same position, or the one after the hidden tokens that start there."""
    context = body.context
    if not context.hidden:
        return at

    def runs(name: str) -> Iterator[Clause]:
        step = covered(context, _P), compound("dial_token", _P, Var("T"), _Q)
        yield Clause(compound(name, _P, _Q), (*step, compound("\\+", covered(context, _Q))))
        yield Clause(compound(name, _P, _R), (*step, compound(name, _Q, _R)))

    def gaps(name: str) -> Iterator[Clause]:
        run = context.helper("run", "stored", context.hidden[0], runs)
        yield Clause(compound(name, _P, _P), (compound("dial_position", _P),))
        yield Clause(compound(name, _P, _Q), (compound(run, _P, _Q),))

    after = body.fresh()
    body.add(context.helper("gap", "stored", context.hidden[0], gaps), at, after)
    return after


def shown(body: Body, at: Term) -> None:
    if body.context.hidden:
        body.deny(covered(body.context, at))


def trim(body: Body, start: Term, end: Term) -> None:
    """A range neither starts nor ends with a hidden token."""
    if body.context.hidden:
        last, filled = body.fresh(), compound("<", start, end)
        body.deny(filled, covered(body.context, start))
        ending = compound("dial_token", last, body.fresh("T"), end)
        body.deny(filled, ending, covered(body.context, last))
