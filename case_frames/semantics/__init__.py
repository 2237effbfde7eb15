"""The structures that no language owns: dependency trees, phrases, senses and frames."""
