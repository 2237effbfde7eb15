"""Derive what tells the senses of nouns apart from the WordNet 3.0 database.

    apt-get download wordnet-base && dpkg -x wordnet-base_*.deb unpacked
    ./run python scripts/derive_senses.py unpacked/usr/share/wordnet sorts/data

A synset's signature is the weighted words of its gloss and of its neighbours' glosses. Latent
semantic analysis of the signatures gives each common word a vector. The random seed is fixed, but
another BLAS may round a few components the other way.
"""

import argparse
import re
from collections import Counter
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from derive_wordnet import DERIVATION, Index, Key, Synset, name, read_index, read_synset, records
from scipy import sparse
from spacy.lang.en.stop_words import STOP_WORDS

from sorts.sense_evidence import DATA, MOST_SENSES

FILES = {"n": "noun", "v": "verb", "a": "adj"}
POS_OF_TYPE = {"1": "n", "2": "v", "3": "a", "4": "r", "5": "a"}
ENDINGS = ("s", ""), ("es", ""), ("ies", "y"), ("ed", ""), ("ed", "e"), ("ing", ""), ("ing", "e")
# How much a neighbour's gloss counts. Regions and usages say nothing of the subject.
LINKS = {"@": 1, "@i": 1, "+": 1, ";c": 2, ";r": 0, ";u": 0, "-r": 0, "-u": 0}
OTHER_LINK = 0.5
EXAMPLES = 0.5  # The weight of a whole gloss, where that of its definition alone is 1.
FEWEST_GLOSSES = 8  # A rarer word has no vector.
DIMENSIONS = 256
LEVELS = 3  # A component is an integer from -3 to 3.
SIGNATURE = 20  # Words.

Matrix = Any


class Database:
    def __init__(self, folder: Path) -> None:
        self.indexes: dict[str, Index] = {}
        self.synsets: dict[Key, Synset] = {}
        self.glosses: dict[Key, str] = {}
        for pos, file in FILES.items():
            self.indexes[pos] = read_index(folder / f"index.{file}")
            for line in (folder / f"data.{file}").read_text(encoding="utf-8").splitlines():
                if not line.startswith(" "):
                    fields, _, gloss = line.partition(" | ")
                    self.synsets[pos, line[:8]] = read_synset(fields.split())
                    self.glosses[pos, line[:8]] = gloss
        self.counts, self._totals = Counter[tuple[str, str, int]](), Counter[str]()
        for key, number, count in records(folder / "cntlist.rev"):
            word, _, kind = key.partition("%")
            self.counts[word, POS_OF_TYPE[kind[0]], int(number) - 1] += int(count)
            self._totals[word] += int(count)
        irregular = (row for file in ("noun", "verb") for row in records(folder / f"{file}.exc"))
        self._irregular = {row[0]: row[1] for row in irregular}
        self._lemma = cache(self._commonest_lemma)

    def words(self, text: str) -> list[str]:
        lemmas = map(self._lemma, re.findall("[a-z]+", text.lower()))
        return list(dict.fromkeys(filter(None, lemmas)))

    def domains(self, key: Key, steps: int = 6) -> set[Key]:
        """The topic domains of a synset and of those above it."""
        pointers = self.synsets[key].pointers
        above = (self.domains(to, steps - 1) for kind, to, *_ in pointers if kind == "@" and steps)
        return {to for kind, to, *_ in pointers if kind == ";c"}.union(*above)

    def _commonest_lemma(self, word: str) -> str:
        stems = (word.removesuffix(end) + new for end, new in ENDINGS if word.endswith(end))
        forms = () if word in STOP_WORDS else (word, self._irregular.get(word, ""), *stems)
        known = (f for f in forms if len(f) > 2 and any(f in i for i in self.indexes.values()))
        return max(known, key=self._totals.__getitem__, default="")


def matrix(cells: list[tuple[int, int, float]], rows: int, columns: int) -> Matrix:
    row, column, value = zip(*cells, strict=True)
    return sparse.csr_matrix((value, (row, column)), (rows, columns), np.float32)


def scaled(rows: Matrix, power: int = 2) -> Matrix:
    """With rows of length 1 or, if `power` is 1, of sum 1."""
    if isinstance(rows, np.ndarray):
        return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9)
    return sparse.diags(1 / np.maximum(rows.power(power).sum(1).A1, 1e-9) ** (1 / power)) @ rows


def largest(rows: Matrix, most: int) -> Matrix:
    """With only the largest values of each row."""
    rows = rows.tocsr()
    row = np.repeat(np.arange(rows.shape[0]), np.diff(rows.indptr))
    order = np.lexsort([rows.indices, -rows.data, row])
    kept = order[np.arange(len(order)) - rows.indptr[row] < most]
    return sparse.csr_matrix((rows.data[kept], (row[kept], rows.indices[kept])), rows.shape)


def principal_axes(rows: Matrix) -> Matrix:
    """A vector for each column, by randomised singular value decomposition."""
    rows = rows @ sparse.diags((rows.power(2).sum(0).A1 + 1e-3) ** -0.25)
    basis = np.random.default_rng(0).standard_normal((rows.shape[1], DIMENSIONS + 20), np.float32)
    for _ in range(4):
        basis = np.linalg.qr(rows.T @ (rows @ basis))[0]
    projected = rows @ basis
    # They are left unsorted: a rotation spreads the variance, so that few levels are enough.
    axes = basis @ np.linalg.eigh(projected.T @ projected)[1][:, -DIMENSIONS:]
    return axes @ np.linalg.qr(np.random.default_rng(1).standard_normal((DIMENSIONS,) * 2))[0]


def derive(base: Database) -> dict[str, Any]:
    place = {key: at for at, key in enumerate(base.synsets)}
    lemmas = {
        k: " ".join(re.sub(r"\(.*", "", w) for w in s.lemmas) for k, s in base.synsets.items()
    }
    bags = [base.words(f"{lemmas[key]} {base.glosses[key]}") for key in place]
    glosses = Counter(word for bag in bags for word in bag)
    words = {
        w: at for at, w in enumerate(sorted(w for w in glosses if glosses[w] >= FEWEST_GLOSSES))
    }
    rarity = np.log(len(place) / np.array([glosses[word] for word in words]))

    def weighted(texts: list[list[str]]) -> Matrix:
        cells = [
            (n, words[w], rarity[words[w]]) for n, t in enumerate(texts) for w in t if w in words
        ]
        return scaled(matrix(cells, len(place), len(words)))

    defined = [base.words(lemmas[key] + " " + base.glosses[key].partition('"')[0]) for key in place]
    own = scaled(weighted(defined) + EXAMPLES * weighted(bags))
    topics = weighted(
        [[w for d in base.domains(k) for w in base.words(lemmas[d])[:1]] for k in place]
    )
    pointers = ((key, kind, to) for key in place for kind, to, *_ in base.synsets[key].pointers)
    cells = [
        (place[k], place[to], LINKS.get(p, OTHER_LINK)) for k, p, to in pointers if to in place
    ]
    links = scaled(matrix(cells, len(place), len(place)), 1)
    near = links @ own
    signatures = scaled(own + 1.5 * near + 0.4 * topics + largest(links @ largest(near, 30), 30))
    cells = [
        (words[word], place[key], base.counts[word, pos, number] + 0.5 / (number + 1))
        for pos, index in base.indexes.items()
        for word in index
        if word in words
        for number, key in enumerate(index[word])
    ]
    terms = scaled(principal_axes(scaled(own + 1.5 * near))).astype(np.float32)
    synsets = signatures @ terms
    of_words = scaled(matrix(cells, len(words), len(place)), 1) @ scaled(synsets - synsets.mean(0))
    vectors = scaled(scaled(of_words) + terms)
    levels = np.clip(np.rint(1.4 * vectors / vectors.std()), -LEVELS, LEVELS) + LEVELS
    return {
        "words": text(list(words)),
        "rarity": np.rint(10 * rarity).astype(np.uint8),
        "vectors": (16 * levels[:, 0::2] + levels[:, 1::2]).astype(np.uint8),
        **nouns(base, words, largest(signatures, SIGNATURE), place),
    }


def nouns(
    base: Database, words: dict[str, int], signatures: Matrix, place: dict[Key, int]
) -> dict[str, Any]:
    """The first senses of each noun that has several, and that has a vector or was ever counted."""
    index, lines, rows = base.indexes["n"], [], []
    for noun, keys in index.items():
        if len(keys) > 1 and (noun in words or base.counts[noun, "n", 0]):
            senses = []
            for number, key in enumerate(keys[:MOST_SENSES]):
                pointers = base.synsets[key].pointers
                derived = (to for kind, to, *_ in pointers if (kind, to[0]) == (DERIVATION, "v"))
                verbs = sorted({name(to, base.synsets[to], base.indexes["v"]) for to in derived})
                senses.append(" ".join([str(base.counts[noun, "n", number]), *verbs]))
            lines.append("\t".join([noun, str(len(rows)), *senses]))
            rows += [place[key] for key in keys[:MOST_SENSES]]
    chosen = signatures[rows].tolil()
    terms, weights = (np.zeros((len(rows), SIGNATURE), kind) for kind in (np.uint16, np.uint8))
    for at, (columns, values) in enumerate(zip(chosen.rows, chosen.data, strict=True)):
        terms[at, : len(columns)] = columns
        weights[at, : len(columns)] = np.rint(15 * np.array(values) / max(values, default=1))
    return {"nouns": text(lines), "terms": terms, "weights": weights}


def text(lines: list[str]) -> Matrix:
    return np.frombuffer("\n".join(lines).encode(), np.uint8)


def main() -> None:
    parser = argparse.ArgumentParser(description="Derive the evidence for senses from WordNet 3.0.")
    parser.add_argument("database", type=Path, help="the folder that holds data.noun")
    parser.add_argument("out", type=Path, help="the folder to write to")
    arguments = parser.parse_args()
    np.savez_compressed(arguments.out / DATA.name, **derive(Database(arguments.database)))


if __name__ == "__main__":
    main()
