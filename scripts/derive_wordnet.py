"""Derive Sortal's default hierarchy from the WordNet 3.0 database.

    apt-get download wordnet-base && dpkg -x wordnet-base_*.deb unpacked
    ./run python scripts/derive_wordnet.py unpacked/usr/share/wordnet sorts/data

The database format is described in wndb(5WN). The same input gives the same bytes.
"""

import argparse
import json
import lzma
import re
from dataclasses import dataclass
from pathlib import Path

import networkx as nx

from sorts.princeton import DATA, FORMAT, WORDNET_VERSION

FILES = {"n": "noun", "v": "verb"}
HYPERNYMS = {"@", "@i"}
DERIVATION = "+"
# A noun nominalises a verb if one of its commonest senses is under one of these and links to it.
HAPPENINGS = ["event", "process.n.06", "statement"]
COMMON_SENSES = 3
DOER = "causal_agent"

Key = tuple[str, str]  # A part of speech and a byte offset.
Index = dict[str, list[Key]]


@dataclass(frozen=True)
class Synset:
    lemmas: list[str]
    pointers: list[tuple[str, Key, int, int]]
    """The kind, the target, and the numbers of the source's and the target's lemmas."""


def records(path: Path) -> list[list[str]]:
    lines = path.read_text(encoding="utf-8").splitlines()
    return [line.partition(" | ")[0].split() for line in lines if not line.startswith(" ")]


def notice(path: Path) -> str:
    lines = path.read_text(encoding="utf-8").splitlines()
    return "".join(line.strip().partition(" ")[2] + "\n" for line in lines if line.startswith(" "))


def read_synset(fields: list[str]) -> Synset:
    end = 4 + 2 * int(fields[3], 16)
    pointers = []
    for start in range(end + 1, end + 1 + 4 * int(fields[end]), 4):
        kind, offset, pos, words = fields[start : start + 4]
        pointers.append((kind, (pos, offset), int(words[:2], 16), int(words[2:], 16)))
    return Synset([word.lower() for word in fields[4:end:2]], pointers)


def read_index(path: Path) -> Index:
    return {row[0]: [(row[1], offset) for offset in row[-int(row[2]) :]] for row in records(path)}


def name(key: Key, synset: Synset, index: Index) -> str:
    lemma = synset.lemmas[0]
    sense = index[lemma].index(key) + 1
    return lemma if (key[0], sense) == ("n", 1) else f"{lemma}.{key[0]}.{sense:02}"


def hypernyms(synsets: dict[Key, Synset], names: dict[Key, str]) -> "nx.DiGraph[str]":
    """Links from child to parent, without any that would close a cycle."""
    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_nodes_from(names.values())
    for key, synset in synsets.items():
        for kind, target, _, _ in synset.pointers:
            if kind in HYPERNYMS and not nx.has_path(graph, names[target], names[key]):
                graph.add_edge(names[key], names[target])
    return graph


def derivations(keys: list[Key], synsets: dict[Key, Synset]) -> list[tuple[str, str]]:
    """The (noun, verb) pairs that these synsets link."""
    return [
        (synsets[key].lemmas[noun - 1], synsets[target].lemmas[verb - 1])
        for key in keys
        for kind, target, noun, verb in synsets[key].pointers
        if (kind, target[0]) == (DERIVATION, "v")
    ]


def consonants(word: str) -> str:
    return re.sub(r"(.)\1+", r"\1", re.sub("[aeiou]", "", word))


def derived_verbs(noun: str, senses: list[Key], synsets: dict[Key, Synset]) -> list[str]:
    """WordNet misses some changes of vowel. `sale` reaches `sell` through its parent, `selling`."""
    verbs = [verb for source, verb in derivations(senses, synsets) if source == noun]
    above = [to for key in senses for kind, to, _, _ in synsets[key].pointers if kind in HYPERNYMS]
    near = [verb for _, verb in derivations(senses + above, synsets)]
    return list(dict.fromkeys(verbs or [v for v in near if consonants(v) == consonants(noun)]))


def derive(folder: Path) -> dict[str, object]:
    indexes = {pos: read_index(folder / f"index.{file}") for pos, file in FILES.items()}
    synsets = {
        (pos, fields[0]): read_synset(fields)
        for pos, file in FILES.items()
        for fields in records(folder / f"data.{file}")
    }
    names = {key: name(key, synset, indexes[key[0]]) for key, synset in synsets.items()}
    graph = hypernyms(synsets, names)
    happenings = set(HAPPENINGS).union(*(nx.ancestors(graph, sort) for sort in HAPPENINGS))
    doers = nx.ancestors(graph, DOER)
    verbs = {
        noun: derived_verbs(
            noun, [key for key in senses[:COMMON_SENSES] if names[key] in happenings], synsets
        )
        for noun, senses in indexes["n"].items()
        if names[senses[0]] not in doers
    }
    return {
        "format": FORMAT,
        "wordnet": WORDNET_VERSION,
        "notice": notice(folder / "data.noun"),
        "parents": {sort: " ".join(graph.successors(sort)) for sort in graph},
        "senses": {
            pos: {word: " ".join(names[key] for key in keys) for word, keys in index.items()}
            for pos, index in indexes.items()
        },
        "verbs": {noun: " ".join(lemmas) for noun, lemmas in verbs.items() if lemmas},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description="Derive the default hierarchy from WordNet 3.0.")
    parser.add_argument("database", type=Path, help="the folder that holds data.noun")
    parser.add_argument("out", type=Path, help="the folder to write to")
    arguments = parser.parse_args()
    content = derive(arguments.database)
    packed = lzma.compress(json.dumps(content, separators=(",", ":")).encode())
    (arguments.out / DATA.name).write_bytes(packed)
    (arguments.out / "WORDNET-LICENSE").write_text(str(content["notice"]), encoding="utf-8")


if __name__ == "__main__":
    main()
