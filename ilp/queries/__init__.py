"""Prolog goals over documents, sorts, models and stores."""
