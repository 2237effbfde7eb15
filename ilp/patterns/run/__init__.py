"""Matching compiled DIAL rules against documents."""
