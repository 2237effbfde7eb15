"""Revising DIAL rules against a tagged corpus."""
