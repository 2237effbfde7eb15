"""The CPU time and memory of loading a generated ontology, afresh and from the cache.

    python experiments/ontology_loading.py [--classes 100000]

Each figure is that of a whole new process, which also starts Python and loads WordNet. For
comparison, rdflib parses the same RDF files into a graph, and does nothing more.
"""

import argparse
import os
import random
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

SPACE = "http://purl.obolibrary.org/obo/GEN_"
NAMESPACES = {
    "owl": "http://www.w3.org/2002/07/owl#",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
}
LOAD = """
import sys, time, sorts
base, start = sorts.wordnet(), time.process_time()
hierarchy = sorts.load_sorts(sys.argv[1], base)
print(time.process_time() - start)
print(len(hierarchy.own_sorts), sum(len(hierarchy.links[sort]) for sort in hierarchy.own_sorts))
"""
SAVE = "import sys, sorts; sorts.save_sorts(sorts.load_sorts(sys.argv[1]), sys.argv[2])"
PARSE = "import sys, rdflib; rdflib.Graph().parse(sys.argv[1])"


class Class(NamedTuple):
    id: str
    label: str
    parents: list[str]


def generate(count: int) -> list[Class]:
    """Eight children to a class, a second parent for one in ten, and labels of three words."""
    rng = random.Random(0)
    words = ["".join(rng.choices("abcdefghilmnoprstu", k=rng.randint(4, 9))) for _ in range(3000)]
    classes = []
    for number in range(count):
        parents = {(number - 1) // 8} if number else set()
        if number and number % 10 == 0:
            parents.add(rng.randrange(number // 8 + 1))
        label = " ".join(rng.sample(words, 3))
        classes.append(Class(f"{number:07}", label, [f"{each:07}" for each in sorted(parents)]))
    return classes


def as_rdf_xml(classes: list[Class]) -> str:
    spaces = " ".join(f'xmlns:{prefix}="{iri}"' for prefix, iri in NAMESPACES.items())
    lines = ['<?xml version="1.0"?>', f"<rdf:RDF {spaces}>"]
    for each in classes:
        lines.append(f'<owl:Class rdf:about="{SPACE}{each.id}">')
        lines.append(f'  <rdfs:label xml:lang="en">{each.label}</rdfs:label>')
        lines += (f'  <rdfs:subClassOf rdf:resource="{SPACE}{p}"/>' for p in each.parents)
        lines.append("</owl:Class>")
    return "\n".join([*lines, "</rdf:RDF>\n"])


def as_turtle(classes: list[Class]) -> str:
    lines = [f"@prefix {name}: <{iri}> ." for name, iri in {**NAMESPACES, "gen": SPACE}.items()]
    for each in classes:
        links = "".join(f" ;\n  rdfs:subClassOf gen:{parent}" for parent in each.parents)
        lines.append(f'gen:{each.id} a owl:Class ;\n  rdfs:label "{each.label}"@en{links} .')
    return "\n".join(lines)


def as_obo(classes: list[Class]) -> str:
    lines = ["format-version: 1.2", "ontology: gen"]
    for each in classes:
        lines += ["", "[Term]", f"id: GEN:{each.id}", f"name: {each.label}"]
        lines += (f"is_a: GEN:{parent}" for parent in each.parents)
    return "\n".join(lines)


def measure(program: str, *paths: Path) -> tuple[float, int, str]:
    """The CPU seconds, megabytes and output of a new process."""
    process = subprocess.Popen([sys.executable, "-c", program, *paths], stdout=subprocess.PIPE)
    with process.stdout as stream:
        output = stream.read().decode()
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"{paths[0]} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss // 1024, output


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--classes", type=int, default=100_000)
    classes = generate(parser.parse_args().classes)
    expected = [str(len(classes)), str(sum(len(each.parents) for each in classes))]
    print("| Format | File | First load | Memory | Next load | In `load_sorts` | rdflib alone |")
    print("|---|---:|---:|---:|---:|---:|---:|")
    with TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["SORTAL_CACHE"] = str(folder / "cache")
        files = {"RDF/XML": "g.owl", "Turtle": "g.ttl", "OBO": "g.obo", "`.sorts`": "g.sorts"}
        for file, writer in zip(files.values(), (as_rdf_xml, as_turtle, as_obo), strict=False):
            (folder / file).write_text(writer(classes), "utf-8")
        measure(SAVE, folder / "g.obo", folder / "g.sorts")
        for title, file in files.items():
            path = folder / file
            first, second = measure(LOAD, path), measure(LOAD, path)
            if not first[2].split()[1:] == second[2].split()[1:] == expected:
                raise SystemExit(f"{file} has the wrong number of sorts or links")
            parse = measure(PARSE, path) if path.suffix in (".owl", ".ttl") else None
            print(
                f"| {title} | {path.stat().st_size / 1e6:.0f} MB | {first[0]:.1f} s",
                f"| {first[1]} MB | {second[0]:.2f} s",
                f"| {float(second[2].split()[0]):.2f} s |",
                f"{parse[0]:.1f} s, {parse[1]} MB |" if parse else "|",
                flush=True,
            )


if __name__ == "__main__":
    main()
