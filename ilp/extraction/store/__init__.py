"""The SQLite store of documents, facts and extractions."""
