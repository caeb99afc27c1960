"""The derivations, one folder per source."""
