"""The search over sets of edits for the smallest repair of a Prolog theory."""
