"""Experiments: plans, splits, runs, and the statistics that compare learners."""
