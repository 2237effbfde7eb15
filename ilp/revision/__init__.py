"""Theory revision under a declared bias: the loop, and the proposals that it makes."""
