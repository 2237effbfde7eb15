"""The tables of a store that hold documents' facts, and the index from atoms to documents."""

import sqlite3
from collections.abc import Sequence

from ilp.extraction.packed_facts import VALUE, PackedFacts, Unpacked, value_key

RARE = 2000  # Documents. It is quicker to look in all than to sort more than these at each page.


def put_facts(database: sqlite3.Connection, packed: Sequence[tuple[int, PackedFacts]]) -> None:
    """Store the facts of documents that have none, by their numbers."""
    found = database.execute("SELECT name, arity, columns FROM sortal_predicate")
    columns = {(name, arity): kinds for name, arity, kinds in found}
    shared = {}
    for data in dict.fromkeys(facts.shared for _, facts in packed):
        database.execute("INSERT OR IGNORE INTO sortal_shared (data) VALUES (?)", [data])
        found = database.execute("SELECT id FROM sortal_shared WHERE data = ?", [data])
        shared[data] = found.fetchone()[0]
    for number, facts in packed:
        row = number, shared[facts.shared], facts.data
        database.execute("INSERT INTO sortal_facts VALUES (?, ?, ?)", row)
        database.execute(
            "INSERT INTO sortal_value (rowid, keys) VALUES (?, ?)", (number, facts.values)
        )
        for indicator, kinds in facts.columns.items():
            columns[indicator] = agreed(columns.get(indicator, ""), kinds)
    rows = [(*indicator, kinds) for indicator, kinds in columns.items()]
    database.executemany("REPLACE INTO sortal_predicate VALUES (?, ?, ?)", rows if packed else [])


def remove_facts(database: sqlite3.Connection, number: int) -> None:
    found = database.execute("SELECT data FROM sortal_facts WHERE id = ?", [number]).fetchone()
    if found:
        database.execute(
            "INSERT INTO sortal_value (sortal_value, rowid, keys) VALUES ('delete', ?, ?)",
            (number, Unpacked(found[0]).values()),
        )
        database.execute("DELETE FROM sortal_facts WHERE id = ?", [number])


def documents_with(
    database: sqlite3.Connection, atoms: Sequence[str], start: str, most: int
) -> list[str]:
    """The ids, from `start` on, of the documents whose facts may have all of these atoms."""
    query = "SELECT document FROM {} WHERE facts_digest NOTNULL AND document >= ?"
    source, values = "sortal_document", [start]
    if keys := " ".join(f'"{value_key(atom)}"' for atom in atoms if "#" not in atom):
        having = "SELECT rowid AS id FROM sortal_value WHERE sortal_value MATCH ?"
        count = database.execute(f"SELECT count(*) FROM ({having} LIMIT {RARE})", [keys])
        if count.fetchone()[0] < RARE:
            source, values = f"({having}) CROSS JOIN sortal_document USING (id)", [keys, start]
    found = database.execute(f"{query.format(source)} ORDER BY document LIMIT {most}", values)
    return [name for (name,) in found]


def forget_unused(database: sqlite3.Connection) -> None:
    database.execute(
        "DELETE FROM sortal_shared WHERE NOT EXISTS"
        " (SELECT 1 FROM sortal_facts WHERE shared = sortal_shared.id)"
    )
    database.execute("DELETE FROM sortal_predicate WHERE NOT EXISTS (SELECT 1 FROM sortal_facts)")


def agreed(old: str, new: str) -> str:
    """A column leads to a document only if it does so in every document."""
    if not old or not new or old == new:
        return old or new
    return "".join(a if a == b else VALUE for a, b in zip(old, new, strict=True))
