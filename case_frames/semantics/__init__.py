"""What no language owns: trees, phrases, senses, frames and the case analyser."""
