"""One module for each learner of extraction rules, and the commands that run them."""
