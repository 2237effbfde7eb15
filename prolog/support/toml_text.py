"""Reading the TOML of plans and schemas, with errors that give the line."""

import re
import tomllib
from typing import Any

from prolog.errors import SortalError
from prolog.support.files import FilePath

_NO_BREAK = re.compile(r"""("[^"\n]*"|'[^'\n]*')|\xa0""")  # Outside quotes, it is a plain space.


def parse_toml(text: str, file: FilePath | None, what: str, most: int) -> dict[str, Any]:
    """`what` is the kind of file, which has at `most` so many characters."""
    if len(text) > most:
        raise SortalError(f"a {what} has at most {most:,} characters", file)
    try:
        return tomllib.loads(_NO_BREAK.sub(lambda found: found[1] or " ", text))
    except (ValueError, RecursionError) as error:
        line = int(found[1]) if (found := re.search(r"at line (\d+)", str(error))) else None
        remedy = "Put text in straight quotes, a path with \\ in 'single' ones, and a list in []."
        raise SortalError(f"this is not TOML: {error}", file, line, remedy) from error
