"""Applying a model to a collection, in batches and on workers."""
