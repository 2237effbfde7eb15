"""One module for each learner of extraction rules, and the functions that run them."""
