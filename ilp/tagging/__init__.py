"""Extraction as token classification, trained in a batch or one document at a time.

After Siefkes, "An incrementally trainable statistical approach to information extraction based on
token classification and rich context models".
"""

from ilp.tagging.context import TreeContext
from ilp.tagging.features import Values
from ilp.tagging.fills import Fill, Proposal
from ilp.tagging.strategies import Strategy
from ilp.tagging.tagger import Tagger
from ilp.tagging.winnow import Winnow

__all__ = ["Fill", "Proposal", "Strategy", "Tagger", "TreeContext", "Values", "Winnow"]
