"""The reference operators and algorithms."""
