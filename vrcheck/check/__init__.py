"""Picks the methods for a claim and merges their evidence into a verdict."""
