"""The interactive session in which a user corrects a tagger that learns meanwhile."""
