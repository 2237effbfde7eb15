"""Running a user's own installation of Aleph or Popper, and reading the program that it learns."""

import os
import re
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from prolog.errors import SortalError
from prolog.support.output_files import write_text
from prolog.swipl import installation
from prolog.terms import format_constant, quote_atom

PEERS = ("aleph", "popper")
_ALEPH_PROGRAM = re.compile(r"^% The theory begins\.\n(.*)^% The theory ends\.", re.M | re.S)
_POPPER_PROGRAM = re.compile(r"\*{10} SOLUTION \*{10}\n[^\n]*\n(.*?)^[^\n]*\*{30}", re.M | re.S)
_LOG_TIME = re.compile(r"^\d+\.\ds ", re.M)


def aleph_file(path: Path) -> Path:
    """Aleph's source, from that file or a folder that has it."""
    names = ("aleph_orig.pl", "prolog/aleph_orig.pl", "aleph.pl")
    for file in (path, *(path / name for name in names)):
        if file.is_file():
            return file.resolve()
    remedy = "Name aleph_orig.pl, or another Aleph 5 that reads .b files."
    raise SortalError("there is no Aleph here", path, remedy=remedy)


def aleph_command(
    aleph: Path,
    background: Path,
    examples: Path,
    settings: Mapping[str, object],
    scratch: Path,
    seed: int = 0,
) -> list[str]:
    """Learn from a .b file and `examples`.f and .n. `settings` override those of the file."""
    directives = [
        f"consult({quote_atom(str(background.resolve()))})",
        "noset(train_pos), noset(train_neg)",  # They would bring the held-out examples back.
        *(f"set({quote_atom(name)}, {format_constant(value)})" for name, value in settings.items()),
    ]
    write_text(scratch / "settings.b", "".join(f":- {goal}.\n" for goal in directives))
    stems = (quote_atom(str(stem.resolve())) for stem in (scratch / "settings", examples))
    goals = [
        f"consult({quote_atom(str(aleph_file(aleph)))})",
        f"set_random(seed({seed:d})), read_all({', '.join(stems)}), induce",
        # Aleph's own printer does not quote atoms.
        "format('~N% The theory begins.~n'),"
        "forall(('$aleph_global'(rules, rules(Last)), reverse(Last, Ids), member(Id, Ids),"
        "  '$aleph_global'(theory, theory(Id, _, Clause, _, _))), portray_clause(Clause)),"
        "format('% The theory ends.~n')",
    ]
    options = ["-q", "-f", "none", "--no-tty", "--on-error=print", "-t", "halt"]
    return [installation().path, *options, *(word for goal in goals for word in ("-g", goal))]


def aleph_program(output: str) -> str:
    if found := _ALEPH_PROGRAM.search(output):
        return found[1]
    raise SortalError(f"Aleph ended without a theory: {last_lines(output)}")


def popper_launcher(path: Path) -> list[str]:
    """An installed command, or a checkout's popper.py under its .venv or else python3."""
    script = (path / "popper.py" if path.is_dir() else path).absolute()
    if script.is_file() and script.suffix == ".py":
        python = script.parent / ".venv" / "bin" / "python"
        return [str(python) if python.exists() else "python3", str(script)]
    if script.is_file() and os.access(script, os.X_OK):
        return [str(script)]
    remedy = "Name the folder that has popper.py, or the popper-ilp command."
    raise SortalError("there is no Popper here", path, remedy=remedy)


def popper_usage(launcher: Sequence[str]) -> str:
    """What `--help` prints, which lists the options of this version."""
    try:
        return subprocess.check_output(
            [*launcher, "--help"], input="", stderr=subprocess.STDOUT, errors="replace", timeout=120
        )
    except (subprocess.CalledProcessError, subprocess.TimeoutExpired) as error:
        cause = f"Popper does not run: {last_lines(str(error.output or ''))}"
        remedy = "Install what it needs, in a .venv beside popper.py."
        raise SortalError(cause, remedy=remedy) from None


def popper_command(
    popper: Path, folder: Path, settings: Mapping[str, object], timeout: float
) -> list[str]:
    """Each setting is an option of Popper's: `noisy = true` is `--noisy`."""
    command = [*popper_launcher(popper), str(folder.resolve()), "--timeout", f"{timeout:g}"]
    for name, value in settings.items():
        if value is not False:
            command += [f"--{name.replace('_', '-')}", *([] if value is True else [str(value)])]
    return command


def popper_program(output: str) -> str:
    """The final program, which is empty if Popper says that it found none."""
    if found := _POPPER_PROGRAM.findall(output):
        return _LOG_TIME.sub("", found[-1])
    if re.search(r"^NO SOLUTION$", output, re.M):
        return ""
    raise SortalError(f"Popper ended without a program: {last_lines(output)}")


def last_lines(output: str) -> str:
    return " | ".join(output.strip().splitlines()[-3:])[-500:] or "it printed nothing"
