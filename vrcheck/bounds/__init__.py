"""The stated bounds, with their hypotheses and constants."""
