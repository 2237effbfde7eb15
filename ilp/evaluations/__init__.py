"""How good a model is and why it errs: `evaluate`, `explain` and the causes of errors."""
