"""Relational learning tasks: background knowledge, modes, examples, and judging a theory."""
