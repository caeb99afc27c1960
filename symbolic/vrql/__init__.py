"""Derivations for variance-reduced Q-learning."""
