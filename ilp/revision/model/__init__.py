"""Revising a model of Prolog clauses against a tagged corpus."""
