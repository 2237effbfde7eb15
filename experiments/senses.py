"""Senses and the sorts of names: ./run python experiments/senses.py semcor|names FOLDER

`semcor` takes SemCor 3.0 as NLTK has it, and scores the senses that a document's words choose for
its nouns with several senses. It uses the corpus's lemmas and no parse, so no restriction helps,
and the content words on either side of a noun stand for its neighbours in the tree.
`names` takes any documents, and counts how often a repeated name has its commonest kind of sort.
"""

import argparse
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from case_frames.analysis import analyse
from case_frames.facts.entities import named_in
from case_frames.languages import DEFAULT
from case_frames.readers import read_documents
from case_frames.semantics.disambiguation import ranked_senses
from case_frames.semantics.identity import Tally, Vote, kind_of
from case_frames.semantics.senses import Senses
from sorts import wordnet


def score_senses(files: Sequence[Path]) -> str:
    senses, counts = Senses(wordnet(), {}), Counter[str]()
    for file in files:
        tags = re.findall("<wf ([^>]*)>", file.read_text(encoding="utf-8"))
        words = [dict(re.findall(r'(\w+)="([^"]*)"', tag)) for tag in tags]
        words = [w for w in words if "lemma" in w and "pn" not in w and w["pos"][0] in "NVJ"]
        nouns = [
            (w["lemma"], w.get("wnsn", "0").split(";")[0]) for w in words if w["pos"][0] == "N"
        ]
        context = Counter(word["lemma"] for word in words)
        near: dict[str, set[str]] = {noun: set() for noun, _ in nouns}
        for pair in pairwise(words):
            for one, other in pair, pair[::-1]:
                if one["pos"][0] == "N":
                    near[one["lemma"]].add(other["lemma"])
        ranked = ranked_senses(near, context, set(), senses)
        for noun, number in nouns:
            listed = wordnet().senses(noun, "n")
            if len(listed) > 1 and 0 < int(number) <= len(listed):
                gold, first, chosen = listed[int(number) - 1], listed[0], ranked[noun][0]
                counts.update(nouns=1, first=int(first == gold), chosen=int(chosen == gold))
                if chosen != first:
                    counts.update(moved=1, mended=int(chosen == gold), spoilt=int(first == gold))
    shares = (f"{name} {counts[name] / counts['nouns']:.1%}" for name in ("first", "chosen"))
    return f"{', '.join(shares)}; {dict(counts)}"


def score_names(folder: Path) -> None:
    analyses = analyse(read_documents(folder))
    vote = Vote(Tally(each for analysis in analyses for each in named_in(analysis)))
    for label in "documents", "collection":
        kinds: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        for analysis in analyses:
            for mention in (each for each in analysis.mentions if each.kind == "name"):
                sorts = wordnet().closure(mention.sorts[0]) if mention.sorts else ()
                if label == "collection" and (name := analysis.names.get(mention.entity)):
                    sorts = vote.sorts(name)
                text = analysis.document.text[mention.start : mention.end]
                kinds[DEFAULT.name_key(text)][kind_of(sorts)] += 1
        repeated = [own for own in kinds.values() if own.total() > 1]
        total = sum(own.total() for own in repeated)
        share = sum(max(own.values()) for own in repeated) / max(total, 1)
        print(f"{label}: {share:.1%} of {total} mentions of {len(repeated)} names")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["semcor", "names"])
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    if arguments.measure == "names":
        score_names(arguments.folder)
        return
    files = sorted(arguments.folder.glob("brown[12]/tagfiles/*.xml"))
    print("tuning half:", score_senses(files[0::2]))
    print("other half:", score_senses(files[1::2]))


if __name__ == "__main__":
    main()
