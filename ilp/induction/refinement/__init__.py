"""Refinement operators: `chains` for the extraction learners, and `relational` for tasks."""
