"""DIAL's grammar, its syntax tree, and edits to its source."""
