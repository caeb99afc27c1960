"""Derivations: chains of certified steps and textbook rules."""
