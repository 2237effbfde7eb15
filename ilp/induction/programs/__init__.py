"""The systematic search for a whole program, with recursion, invention and several targets."""
