"""Documents, and their analysis into case frames and facts."""
