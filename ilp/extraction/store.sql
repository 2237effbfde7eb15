-- Version 2 of the store. Version 1 had only the table `extraction`.

CREATE TABLE IF NOT EXISTS extraction (
    [document] TEXT NOT NULL, [template] TEXT NOT NULL, [record] INTEGER NOT NULL,
    [slot] TEXT NOT NULL, [text] TEXT NOT NULL, [start] INTEGER NOT NULL, [end] INTEGER NOT NULL,
    [confidence] REAL NOT NULL, [rule] TEXT NOT NULL
);

CREATE INDEX sortal_extraction_document ON extraction (document);

CREATE INDEX sortal_extraction_text ON extraction (text, document);

-- A digest is NULL where the store lacks that part, and empty where its origin is not known.
CREATE TABLE sortal_document (
    id INTEGER PRIMARY KEY, document TEXT NOT NULL UNIQUE, title TEXT,
    extractions_digest TEXT, facts_digest TEXT
);

CREATE TABLE sortal_text (id INTEGER PRIMARY KEY, text TEXT NOT NULL);

CREATE TABLE sortal_context (
    template TEXT NOT NULL, document TEXT NOT NULL, record INTEGER NOT NULL, slot TEXT NOT NULL,
    start INTEGER NOT NULL, [end] INTEGER NOT NULL,
    entity TEXT NOT NULL, kind TEXT NOT NULL, core TEXT NOT NULL, form TEXT NOT NULL,
    polarity TEXT, sentence_start INTEGER, sentence_end INTEGER,
    PRIMARY KEY (template, document, record, slot, start, [end])
) WITHOUT ROWID;

CREATE INDEX sortal_context_entity ON sortal_context (core, form, kind);

CREATE TRIGGER sortal_extraction_deleted AFTER DELETE ON extraction BEGIN
    DELETE FROM sortal_context WHERE (template, document, record, slot, start, [end])
        = (old.template, old.document, old.record, old.slot, old.start, old.[end]);
END;

-- The documents that have gained a row which may lack its context.
CREATE TABLE sortal_edited (document TEXT PRIMARY KEY) WITHOUT ROWID;

CREATE TRIGGER sortal_extraction_inserted AFTER INSERT ON extraction BEGIN
    INSERT INTO sortal_edited SELECT new.document
        WHERE NOT EXISTS (SELECT 1 FROM sortal_edited WHERE document = new.document);
END;

CREATE TRIGGER sortal_extraction_updated
AFTER UPDATE OF template, document, record, slot, start, [end], text ON extraction BEGIN
    DELETE FROM sortal_context WHERE (template, document, record, slot, start, [end])
        = (old.template, old.document, old.record, old.slot, old.start, old.[end]);
    INSERT INTO sortal_edited SELECT new.document
        WHERE NOT EXISTS (SELECT 1 FROM sortal_edited WHERE document = new.document);
END;

CREATE TABLE sortal_facts (id INTEGER PRIMARY KEY, shared INTEGER NOT NULL, data BLOB NOT NULL);

CREATE INDEX sortal_facts_shared ON sortal_facts (shared);

CREATE TABLE sortal_shared (id INTEGER PRIMARY KEY, data BLOB NOT NULL UNIQUE);

CREATE TABLE sortal_predicate (
    name TEXT NOT NULL, arity INTEGER NOT NULL, columns TEXT NOT NULL, PRIMARY KEY (name, arity)
) WITHOUT ROWID;

-- The documents whose facts have an atom.
CREATE VIRTUAL TABLE sortal_value USING fts5(
    keys, content='', detail=none, columnsize=0, tokenize=ascii
);
