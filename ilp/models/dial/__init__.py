"""DIAL rules as a model."""
