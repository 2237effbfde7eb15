"""The Sorts page, for searching and browsing the sort hierarchy."""
