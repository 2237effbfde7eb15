"""Revising a Prolog theory against the examples of a task."""
