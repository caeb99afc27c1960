"""The stated bounds: each is written once, in SymPy, with its hypotheses and constants."""
