"""The positive and negative examples that a tagged corpus gives for slots and records."""
