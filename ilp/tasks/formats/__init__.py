"""Reading tasks in the formats of Aleph, Popper and FOIL, and from DataFrames."""
