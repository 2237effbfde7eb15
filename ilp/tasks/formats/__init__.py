"""Tasks in the formats of Aleph, Popper and FOIL, and as DataFrames."""
