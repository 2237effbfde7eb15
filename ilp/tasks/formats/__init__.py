"""Reading tasks in the formats of Aleph, Popper, FOIL and Metagol, and from DataFrames."""
