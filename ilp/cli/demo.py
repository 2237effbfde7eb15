"""`sortal demo`: learn, extract and query on the corpus in the package."""

from itertools import count
from pathlib import Path
from shlex import quote
from typing import Annotated

from typer import Argument

import ilp
from ilp.cli.query import print_answers
from ilp.cli.tables import print_table


def demo(
    folder: Annotated[
        Path | None, Argument(help="A new folder for the files. The default is sortal-demo.")
    ] = None,
) -> None:
    """Learn, extract and query on a small model-written corpus."""
    from ilp.learners.demo import GOAL

    if folder is None:
        names = (Path("sortal-demo" if n == 1 else f"sortal-demo-{n}") for n in count(1))
        folder = next(name for name in names if not name.exists())
    result = ilp.demo(folder)
    here = quote(str(folder))
    print(
        f"$ cat {here}/train/01.txt\n{(folder / 'train' / '01.txt').read_text('utf-8').strip()}\n"
    )
    print(f"$ sortal learn {here}/train --out {here}/rules.pl")
    print(result.model.listing(1), end="")
    print(f"$ sortal evaluate {here}/rules.pl {here}/test")
    print_table(result.scores.rename(columns={"f": "F1"}), decimals=3)
    print(f"\n$ sortal extract {here}/rules.pl {here}/test --out {here}/found.jsonl")
    print(f"$ sortal query {here}/found.jsonl --goal '\n{GOAL}'")
    print_answers(result.answers)
    print(f"\nNext, try: sortal explain {here}/rules.pl {here}/test/41.txt")
    print(f"Or see it all in a browser: sortal workbench {here}")
