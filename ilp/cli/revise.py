"""`sortal revise`: repair rules from the examples that they get wrong."""

import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

import ilp
from ilp.cli.options import Force, Format, Plugins, Target, load_plugins, task_file
from ilp.cli.startup import INTERRUPTED
from ilp.cli.tables import escaped
from prolog.errors import SortalError, counted
from prolog.support.files import read_text
from prolog.support.output_files import write_edited
from prolog.support.output_guard import REVISION, guarded

if TYPE_CHECKING:
    from ilp.revision.proposals import Proposal
    from ilp.revision.result import Revision
    from ilp.revision.revise import Reviser

Rules = Annotated[Path, Argument(help="A Prolog theory, DIAL rules, or a learned model.")]
BiasFile = Annotated[Path | None, Option(help="A bias file.")]
OFFERED, LISTED = 5, 50
_KEYS = "number or a(ccept), r(eject) [number], s(kip), u(ndo), q(uit and save)"


def revise(
    rules: Rules,
    examples: Annotated[Path, Argument(help="A task, or tagged documents.")],
    out: Annotated[Path | None, Option(help="Where the revised rules go.")] = None,
    in_place: Annotated[bool, Option("--in-place", help="Replace the rule file.")] = False,
    bias: BiasFile = None,
    interactive: Annotated[bool, Option("--interactive", help="Choose each repair.")] = False,
    incremental: Annotated[bool, Option("--incremental", help="One example at a time.")] = False,
    tidy: Annotated[bool, Option("--tidy", help="Fold and unfold a theory at the end.")] = False,
    target: Target = None,
    support: Annotated[int, Option(min=1, help="The fewest examples that an edit must fix.")] = 1,
    timeout: Annotated[
        float, Option(min=0.001, help="Seconds, after which the work so far is kept.")
    ] = 600,
    plugin: Plugins = None,
    format: Format = None,
    force: Force = False,
) -> None:
    """Make the smallest repairs that the bias allows, and explain each one."""
    end = time.monotonic() + timeout
    from ilp import revise as revise_rules  # The time for its imports counts too.
    from ilp.tasks.formats.read_task import is_task

    if out and in_place:
        raise SortalError("--out and --in-place name two outputs", remedy="Give one of them.")
    load_plugins(plugin)
    data = task_file(examples, out) if out and is_task(examples) else examples
    with guarded(out, REVISION, rules, data, bias, force=force):
        options: dict[str, Any] = {
            "bias": bias,
            "support": support,
            "format": format,
            "target": target,
        }
        if interactive:
            with ilp.reviser(rules, examples, **options) as session:
                result = _converse(session)
                if tidy and not result.stopped:
                    session.tidy()
                    result = session.result()
        else:
            left = max(end - time.monotonic(), timeout / 2)
            result = revise_rules(
                rules, examples, incremental=incremental, tidy=tidy, timeout=left, **options
            )
        if written := rules if in_place else out:
            result.save(written)
    for number, step in enumerate(() if interactive else result.steps, 1):
        _show(f"{number}. {step}\n")
    _summarise(result, written)
    if bias and written and result.bias != read_text(bias):
        _renumber(bias, result.bias, written, in_place)
    if result.stopped == "interrupt":
        raise Exit(INTERRUPTED)


def _renumber(bias: Path, text: str, rules: Path, in_place: bool) -> None:
    """The bias file stays true of the rule file that it was given with."""
    if in_place:
        write_edited(bias, text, bias)
        print(escaped(f"Renumbered the selectors in {bias}"), file=sys.stderr)
    else:
        _show(f"Elements have other numbers in {rules}. For that file, the bias is:\n{text}")


def _show(text: str) -> None:
    print("\n".join(escaped(line.expandtabs()) for line in text.split("\n")))


def _summarise(result: "Revision", target: Path | None) -> None:
    for question in result.questions[:OFFERED]:
        _show(f"The bias leaves this to you, with --interactive: {question}\n")
    if result.stopped:
        cause = "The time limit" if result.stopped == "deadline" else "An interrupt"
        print(f"{cause} cut the revision short.")
    edits, before, left = len(result.steps), result.wrong_before, len(result.unrepaired)
    if result.was_run:
        print(f"{counted(edits, 'edit')}. Wrong examples: {before} before, {left} after.")
    for note in result.notes:
        print(note)
    if left:
        print("Unrepaired (+ is missed, - should not hold):")
    unfinished = set(result.unfinished)
    for example in result.unrepaired[:LISTED]:
        _show(f"  {example} does not finish" if example in unfinished else f"  {example}")
    if left > LISTED:
        print(f"  ... and {left - LISTED} more")
    written = f"Wrote {target}" if target else "Nothing was written: add --out FILE or --in-place."
    print(escaped(written), file=sys.stderr)


def _converse(session: "Reviser") -> "Revision":
    """Offer the proposals for each wrong example in turn. The end of the input keeps the work."""
    skipped, offered = set[object](), list["Proposal"]()
    try:
        while True:
            example = next((each for each in session.wrong if each not in skipped), None)
            offered = session.proposals(example)[:OFFERED] if example else []
            if example and not offered:
                skipped.add(example)
                continue
            if example is None and not session.steps:
                break
            _show(f"\nWrong: {example}" if example else "\nNothing more to propose.")
            for number, proposal in enumerate(offered, 1):
                _show(f"{number}. {proposal}")
            answer = input(f"{_KEYS if offered else 'u(ndo), q(uit and save)'}> ").strip().lower()
            if answer[:1] == "q" or (not offered and answer[:1] != "u"):
                break
            if answer[:1] == "s":
                skipped.add(example)
            elif answer[:1] == "u":
                undone = session.undo()
                skipped.clear()
                _show(f"Undid: {undone.title}" if undone else "There is nothing to undo.")
            else:
                _decide(session, offered, answer)
    except EOFError:
        print()
    except KeyboardInterrupt:
        return session.result(stopped="interrupt")
    return session.result()


def _decide(session: "Reviser", offered: list["Proposal"], answer: str) -> None:
    digits = "".join(filter(str.isdecimal, answer))[:3]
    number, verb = int(digits or 1), answer[:1]
    if not 1 <= number <= len(offered) or not (verb.isdecimal() or verb in ("a", "y", "r", "n")):
        print(f"Answer with a {_KEYS}.")
    elif verb in ("r", "n"):
        session.reject(offered[number - 1])
    else:
        session.accept(offered[number - 1])
        _show(f"Accepted: {offered[number - 1].title}")
