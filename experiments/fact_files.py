"""The size of files of facts, and their times in plain swipl, as ratios to plain facts.

    ./run python experiments/fact_files.py CORPUS

It takes every second document. The baseline has one clause for each fact, as version 1 of the
format did. Each time is the least CPU time of three runs, and the files take turns.
"""

import argparse
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import ilp
from case_frames.knowledge import Knowledge
from case_frames.readers import read_documents
from prolog.swipl import installation

RUNS = 3
# Each goal calls isa/2 and role/3 in another mode.
GOALS = (
    "forall(frame(E, _, _, _, _, _), forall((role(E, _, M), isa(M, _)), true))",
    "forall(subsort(S, _), forall(isa(_, S), true))",
    "forall(isa(M, organization), forall((role(E, _, M), isa(E, 'get.v.01')), true))",
)
ANSWERS = (
    "findall(G, (member(G, [isa(_, _), subsort(_, _), frame(_, _, _, _, _, _), predicate(_, _),"
    " tense(_, _), polarity(_, _), filler(_, _, _), role(_, _, _)]), G), Gs),"
    " msort(Gs, Sorted), variant_sha1(Sorted, Digest)"
)


def measured(file: Path) -> tuple[float, float, str]:
    """The seconds to load, the seconds for the goals, and a digest of all answers."""
    goal = (
        f"A is cputime, consult('{file}'), B is cputime, {', '.join(GOALS)}, C is cputime,"
        f" {ANSWERS}, Load is B - A, Run is C - B, format('~w ~w ~w', [Load, Run, Digest])"
    )
    command = [str(installation().path), "-f", "none", "-g", goal, "-t", "halt"]
    load, run, digest = subprocess.check_output(command, text=True).split()
    return float(load), float(run), digest


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    documents = read_documents(parser.parse_args().corpus)[::2]
    with TemporaryDirectory() as folder:
        plain, every, few, store = (Path(folder, n) for n in ("p.pl", "a.pl", "f.pl", "s.db"))
        plain.write_text("".join(Knowledge().facts(documents).tables.source()), encoding="utf-8")
        ilp.frames_to(documents, every)
        ilp.frames_to(documents, store)
        ilp.frames_to(store, few, only="frames,sorts")
        files = {"Plain facts": plain, "All predicates": every, "`--only frames,sorts`": few}
        runs = [[measured(file) for file in files.values()] for _ in range(RUNS)]
        sizes = [file.stat().st_size for file in files.values()]
    print(f"{len(documents)} documents, {sum(len(each.text) for each in documents):,} characters\n")
    print("| File | MB | Times smaller | Load, s | Times faster | Goals, s | As the full file |")
    print("|---|---:|---:|---:|---:|---:|---|")
    times = [[min(run[at][part] for run in runs) for part in (0, 1)] for at in range(len(files))]
    for name, size, (load, goals), (*_, digest) in zip(files, sizes, times, runs[0], strict=True):
        cells = f"{size / 1e6:.1f} | {sizes[0] / size:.1f} | {load:.2f} | {times[0][0] / load:.1f}"
        # The plain facts have each document's own sorts, and not those of the collection's vote.
        same = "" if name == "Plain facts" else "yes" if digest == runs[0][1][2] else "no"
        print(f"| {name} | {cells} | {goals:.2f} | {same} |")


if __name__ == "__main__":
    main()
