"""Derivations for variance-dependent regret."""
