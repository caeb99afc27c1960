"""Derivations: chains of certified steps and named textbook rules."""
