"""The commands of the prompt. A predicate of the user's with the same name and arity wins."""

import re
from typing import NamedTuple

from ilp.queries.program import QueryProgram
from prolog.terms import Compound, String, Term, conjunction, format_term

# Each command as it is typed, with what it does.
USAGE = {
    "help": "This list. help(Name) says what a predicate means",
    "predicates": "The predicates, with their meanings. predicates(Word) keeps those with a word",
    "listing(Name)": "The clauses of Name or Name/Arity. listing alone gives all of yours",
    "why Goal": "The proof of the first answer to a goal",
    "why": "The same for the last goal. why(N) proves its Nth answer",
    "save(File)": "Run the last goal again, and write all its answers to a .csv or .jsonl file",
    "make": "Read the sources again",
    "halt": "End the session",
}
_SYNONYMS = {"apropos": "predicates", "reload": "make"}
_ARITIES = {
    **dict.fromkeys(["help", "predicates", "listing", "why", "halt"], (0, 1)),
    **dict.fromkeys(["save", "apropos"], (1,)),
    **dict.fromkeys(["make", "reload"], (0,)),
}
# As a prefix operator, a command needs no brackets. Another operator after it makes it an atom.
_START = re.compile(rf"({'|'.join(_ARITIES)})(?:\Z|(?P<call>\()|\s+(?=[\w'\"(\[]|\\\+))")


class Command(NamedTuple):
    name: str
    argument: Term | None = None  # As a goal is given to a workspace: a `str` is source text.

    @property
    def word(self) -> str:
        """The argument as the name of a file or a predicate, or as a word to look for."""
        match self.argument:
            case None:
                return ""
            case String(text):
                return text
            case str(text):
                return text[1:-1] if re.fullmatch(r"""(['"])[^'"]*\1""", text) else text
        return format_term(self.argument)


def is_command(name: str, program: QueryProgram) -> bool:
    return name in _ARITIES and not any(program.defines((name, n)) for n in _ARITIES[name])


def command_in(text: str, program: QueryProgram) -> Command | None:
    """The command that a goal's text spells, if it is one."""
    if not (start := _START.match(text)):
        return None
    name, rest = start[1], text[start.end() :]
    argument: Term | None = rest or None
    if start["call"]:
        call = program.read(text)
        if not (isinstance(call, Compound) and call.name == name and call.args):
            return None
        if program.defines((name, len(call.args))) or (len(call.args) > 1 and name != "why"):
            return None
        whole = conjunction(call.args)
        argument = whole if isinstance(whole, Compound) and name == "why" else rest.rstrip()[:-1]
        argument = argument.strip() if isinstance(argument, str) else argument
    elif not rest and program.defines((name, 0)):
        return None
    fits = (argument is not None) in _ARITIES[name]
    return Command(_SYNONYMS.get(name, name), argument) if fits else None
