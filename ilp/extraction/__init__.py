"""Extractions as rows: their files, their store, their judge and their scores."""
