"""Load every corpus of a data folder, and check its counts against the files themselves.

    ./run python experiments/corpora.py DATA

DATA holds `corpora/`. The second count of each pair uses the standard library alone.
"""

import argparse
import json
import re
import sys
import time
import warnings
from collections import Counter
from pathlib import Path

import pandas as pd

from case_frames.readers import read_documents
from prolog.errors import SkippedDocument


def lines(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8-sig").split("\n")


def count_tags(folder: Path) -> tuple[int, int, int]:
    files = list(folder.iterdir())
    return len(files), sum(len(re.findall(rb"</\w+>", file.read_bytes())) for file in files), 0


def count_standoff(folder: Path) -> tuple[int, int, int]:
    files = list(folder.rglob("*.ann"))
    kinds = Counter(line[:1] for file in files for line in lines(file))
    return len(files), kinds["T"], kinds["R"] + kinds["E"]


def count_columns(folder: Path) -> tuple[int, int, int]:
    texts = [file.read_text(encoding="utf-8").strip() for file in folder.iterdir()]
    sentences = sum(len(re.split(r"\n\s*\n", text)) for text in texts)
    return sentences, sum(text.count("\tB-") for text in texts), 0


def count_token_records(folder: Path) -> tuple[int, int, int]:
    loaded = (json.loads(file.read_bytes()) for file in folder.iterdir())
    records = [record for each in loaded if isinstance(each, list) for record in each]
    entities = sum(tag[0] in "BU" for record in records for tag in record["tags"])
    return len(records), entities, sum(len(record["relations"]) for record in records)


def count_templates(folder: Path) -> tuple[int, int, int]:
    records = [json.loads(line) for file in folder.iterdir() for line in lines(file) if line]
    templates = [template for record in records for template in record["templates"]]
    slots = [value for each in templates for value in each.values() if isinstance(value, list)]
    return len(records), sum(map(len, slots)), len(templates)


def count_value_lists(folder: Path) -> tuple[int, int, int]:
    rows = [line.split("\t") for file in folder.glob("*.txt") for line in lines(file)[2:] if line]
    return len(list(folder.rglob("*.htm"))), sum(int(row[1]) for row in rows), 0


def spans(document) -> int:
    return len(document.annotations) + len(document.unaligned)


def arguments(document) -> int:
    return sum(len(relation.arguments) for relation in document.relations)


def values(document) -> int:
    texts = {
        (a.slot, " ".join(document.text[a.start : a.end].lower().split()))
        for a in document.annotations
    }
    return len(texts) + len(document.unaligned)


CORPORA = {
    "acquisitions": (count_tags, spans),
    "books": (count_value_lists, values),
    "conll04": (count_token_records, spans),
    "muc4": (count_templates, arguments),
    "ncbi_disease": (count_standoff, spans),
    "seminars": (count_tags, spans),
    "wnut17": (count_columns, spans),
}


def checked(folder: Path) -> dict[str, object]:
    count_files, fillers = CORPORA[folder.name]
    started = time.process_time()
    with warnings.catch_warnings(record=True, action="always") as caught:
        documents = read_documents(folder)
    seconds = time.process_time() - started
    read = len(documents), sum(map(fillers, documents)), sum(len(d.relations) for d in documents)
    expected = count_files(folder)
    names = "documents", "fillers", "relations"
    return {
        "corpus": folder.name,
        **{name: f"{a}/{b}" for name, a, b in zip(names, read, expected, strict=True)},
        "unaligned": sum(len(document.unaligned) for document in documents),
        "skipped": sum(warning.category is SkippedDocument for warning in caught),
        "warnings": len(caught),
        "seconds": round(seconds, 1),
        "matches": read == expected,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    parser.add_argument("data", type=Path)
    corpora = parser.parse_args().data / "corpora"
    table = pd.DataFrame([checked(corpora / name) for name in CORPORA])
    print(table.to_string(index=False))
    sys.exit(0 if table["matches"].all() else 1)


if __name__ == "__main__":
    main()
